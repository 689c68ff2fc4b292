"""Runs the bundled engine as a user would, and reads what it writes."""

import contextlib
import struct
import subprocess
from collections import namedtuple
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from product import BACKEND, BUILD, MDTUG, Done

COMMAND = [str(BUILD / "bin" / "mdtug-engine"), "--backend", BACKEND]
Row = namedtuple("Row", "step time kelvin kinetic potential bias total")
State = namedtuple("State", "position velocity transform")
Process = Any  # a Popen, whose pipes a type checker takes to be optional


def engine(flags: str, status: int = 0, **options: Any) -> Done:
    done = subprocess.run(
        COMMAND + flags.split(), capture_output=True, text=True, timeout=120, **options
    )
    assert done.returncode == status, done.stderr
    return done


@contextlib.contextmanager
def running(flags: str, **options: Any) -> Iterator[Process]:
    pipes: dict[str, Any] = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(COMMAND + flags.split(), **pipes, **options) as process:
        try:
            yield process
        finally:
            process.kill()


def rows(log: str) -> list[Row]:
    return [Row(*map(float, line.split())) for line in log.splitlines() if line[0] != "#"]


def first_row(process: Process) -> Row:
    """Waits until a running engine has done its first step."""
    return rows(process.stdout.readline() + process.stdout.readline())[0]


def states(path: str) -> list[State]:
    """A checkpoint's atoms, by the layout in docs/engine.md."""
    records = struct.iter_unpack("=6d3q", Path(path).read_bytes()[72:])
    return [State(r[:3], r[3:6], r[6:]) for r in records]


def smd(select: str, outputs: str = "output: /dev/null") -> str:
    spring = "k: 20, velocity: 0.015, direction: [0, 3, 4], output_every: 100"
    return f"  - {{type: smd, select: {select}, {spring}, {outputs}}}\n"


@contextlib.contextmanager
def steered(flags: str, clients: str, settings: str = "") -> Iterator[tuple[Process, Process]]:
    Path("pull.yaml").write_text(f"simulation: pulled\n{settings}\nclients:\n{clients}")
    with running(f"--name pulled --wait 60 --box 18 {flags}") as engine:
        assert "'pulled' has" in engine.stderr.readline()
        command = [str(MDTUG), "attach", "pull.yaml"]
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as sidecar:
            try:
                yield engine, sidecar
            finally:
                sidecar.kill()
