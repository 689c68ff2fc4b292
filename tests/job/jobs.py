"""A job under `mdtug run`, in the working folder, whose engine a test moves on step by step."""

import contextlib
import mmap
import os
import re
import select
import signal
import subprocess
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from product import BUILD, MDTUG

GATE = BUILD / "lib" / "libtug_test_gate.so"
LIMIT, HELD, PROCESS = range(3)  # as in gate.c
NO_LIMIT = 2**62


def under_run(engine: Sequence[object], *flags: object) -> list[object]:
    return [MDTUG, "run", "job.yaml", *flags, "--", "env", f"LD_PRELOAD={GATE}", *engine]


class Job:
    """It starts held at its first step, in a process group of its own."""

    def __init__(self, command: Sequence[object], **variables: str) -> None:
        Path("gate").write_bytes(bytes(24))
        with open("gate", "r+b") as file:
            self.gate = memoryview(mmap.mmap(file.fileno(), 24)).cast("q")
        self.gate[HELD] = -1
        # Every process of the job inherits one end, so the other tells when all have ended.
        self.lifeline, inherited = os.pipe()
        with open("job.log", "w") as log:
            self.process = subprocess.Popen(
                ["env", "--default-signal", *map(str, command)],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                env={**os.environ, "TUG_TEST_GATE": os.path.abspath("gate"), **variables},
                pass_fds=[inherited],
                start_new_session=True,
            )
        os.close(inherited)

    def log(self) -> str:
        return Path("job.log").read_text()

    def ended(self, patience: float = 0) -> bool:
        return bool(select.select([self.lifeline], [], [], patience)[0])

    def until(self, condition: Callable[[], object]) -> bool:
        """Returns False if the job ends first."""
        deadline = time.monotonic() + 200
        while not condition():
            if self.ended(0.001):
                return False
            assert time.monotonic() < deadline, self.log()
        return True

    @property
    def step(self) -> int:
        return self.gate[HELD]

    @property
    def engine(self) -> int:
        return self.gate[PROCESS]

    def sidecars(self) -> list[int]:
        return [int(found) for found in re.findall(r"sidecar of .* is process (\d+)", self.log())]

    def release(self, step: int) -> None:
        self.gate[LIMIT] = step

    def reach(self, step: int = 0) -> bool:
        self.release(step)
        return self.until(lambda: self.step >= step)

    def kill_sidecar(self) -> None:
        """Returns once another has been started, or the job has ended."""
        started = self.sidecars()
        os.kill(started[-1], signal.SIGKILL)
        self.until(lambda: self.sidecars() != started)

    def order(self, verb: str, *words: object) -> bool:
        """Repeats an order until some sidecar has taken it. Returns False if the job ends first."""

        def taken() -> bool:
            command = [MDTUG, verb, "job", *map(str, words)]
            done = subprocess.run(command, capture_output=True, text=True, timeout=120)
            assert done.returncode in (0, 1), done.stderr
            return done.returncode == 0

        return self.until(taken)

    def signal_all(self, number: int) -> None:
        os.killpg(self.process.pid, number)

    def wait(self) -> int:
        self.until(lambda: False)
        return self.process.wait(60)

    def finish(self) -> int:
        self.release(NO_LIMIT)
        return self.wait()

    def close(self) -> None:
        self.release(NO_LIMIT)
        if not self.ended():
            self.signal_all(signal.SIGKILL)
        self.process.wait(60)
        os.close(self.lifeline)


@contextlib.contextmanager
def started(command: Sequence[object], **variables: str) -> Iterator[Job]:
    with contextlib.closing(Job(command, **variables)) as job:
        yield job


def rows(path: Path | str) -> list[str]:
    return [line for line in Path(path).read_text().splitlines() if line[0] != "#"]
