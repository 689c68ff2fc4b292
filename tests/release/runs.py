"""Engines and sidecars of either build, run in the working folder."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import scripted_engine
from builds import Build, run
from product import BACKEND
from systems import write_pdb

STORED = Path(__file__).with_name("stored")


class Process(subprocess.Popen[str]):
    """A program whose messages go to a file."""

    def __init__(self, command: Iterable[object], variables: dict[str, Path]) -> None:
        self.messages = Path(f"process-{len(list(Path().glob('*.err')))}.err").resolve()
        environment = os.environ | {name: str(value) for name, value in variables.items()}
        pipes: dict[str, Any] = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        with self.messages.open("w") as stderr:
            super().__init__(list(map(str, command)), stderr=stderr, env=environment, **pipes)

    def said(self) -> str:
        return self.messages.read_text()

    def await_words(self, words: str) -> None:
        deadline = time.monotonic() + 120
        while words not in self.said():
            assert self.poll() is None and time.monotonic() < deadline, self.said()
            time.sleep(0.005)

    def finish(self) -> str:
        """Closes its input, waits for it to end well, and gives its output."""
        output = self.communicate(timeout=120)[0]
        assert self.returncode == 0, self.said()
        return output


@contextmanager
def started(*command: object, **variables: Path) -> Iterator[Process]:
    with Process(command, variables) as process:
        try:
            yield process
        finally:
            process.kill()
            print(process.args, process.said(), sep="\n")


def sidecar(build: Build, config: str) -> AbstractContextManager[Process]:
    return started(build.mdtug, "attach", config, "--wait", 120)


def bundled(build: Build, flags: str, **variables: Path) -> AbstractContextManager[Process]:
    fixed_flags = ["--name", "pulled", "--wait", 120, "--backend", BACKEND]
    return started(build.engine, *fixed_flags, *flags.split(), **variables)


def job(engine: Build, attaching: Build, config: str, flags: str, **variables: Path) -> str:
    """Runs the bundled engine to its end under a sidecar, and gives the sidecar's messages."""
    with bundled(engine, flags, **variables) as running, sidecar(attaching, config) as steering:
        steering.finish()
        running.finish()
    return steering.said()


def scripted(python_path: Path) -> AbstractContextManager[Process]:
    """Starts scripted_engine.py with the mdtug package in this folder."""
    return started(sys.executable, scripted_engine.__file__, PYTHONPATH=python_path)


def evaluate(engine: Process, steps: Iterable[int]) -> np.ndarray:
    """For each step of the scripted engine, a row of the bias energy and the forces."""
    rows = []
    for step in steps:
        print(step, file=engine.stdin, flush=True)
        line = engine.stdout.readline()
        assert line, engine.said()
        rows.append(json.loads(line))
    return np.array(rows)


def write_reference() -> None:
    """Writes reference.pdb, whose occupancies select the scripted engine's first 20 atoms."""
    occupancies = np.arange(scripted_engine.COUNT) < 20
    write_pdb("reference.pdb", scripted_engine.positions(-3), occupancies.tolist())


def order(build: Build, words: str) -> str:
    return run(build.mdtug, *words.split())
