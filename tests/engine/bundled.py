"""Runs the bundled engine as a user would, and reads what it writes."""

import contextlib
import struct
import subprocess
from collections import namedtuple
from pathlib import Path

from product import BACKEND, BUILD

COMMAND = [BUILD / "bin" / "mdtug-engine", "--backend", BACKEND]
Row = namedtuple("Row", "step time kelvin kinetic potential bias total")
State = namedtuple("State", "position velocity transform")


def engine(flags, status=0, **options):
    done = subprocess.run(
        COMMAND + flags.split(), capture_output=True, text=True, timeout=120, **options
    )
    assert done.returncode == status, done.stderr
    return done


@contextlib.contextmanager
def running(flags, **options):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(COMMAND + flags.split(), **pipes, **options) as process:
        try:
            yield process
        finally:
            process.kill()


def rows(log):
    return [Row(*map(float, line.split())) for line in log.splitlines() if line[0] != "#"]


def first_row(process):
    """Waits until a running engine has done its first step."""
    return rows(process.stdout.readline() + process.stdout.readline())[0]


def states(path):
    """A checkpoint's atoms, by the layout in docs/engine.md."""
    records = struct.iter_unpack("=6d3q", Path(path).read_bytes()[72:])
    return [State(r[:3], r[3:6], r[6:]) for r in records]
