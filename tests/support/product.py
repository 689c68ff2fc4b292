"""The built programs, for tests that run them as a user would."""

import os
import signal
import subprocess
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("TUG_BUILD", ROOT / "build"))
BACKEND = os.environ.get("TUG_BACKEND", "cpu")
MDTUG = BUILD / "bin" / "mdtug"
Done = subprocess.CompletedProcess[str]


def mdtug(*arguments: object, status: int = 0, **options: Any) -> Done:
    """Runs the command, and checks its exit status."""
    done = subprocess.run(
        [MDTUG, *map(str, arguments)], capture_output=True, text=True, timeout=120, **options
    )
    assert done.returncode == status, done.stderr
    return done


@contextmanager
def joined(command: list[object], messages: Path, status: int = 0) -> Iterator[Path]:
    """Runs a sidecar that is in the simulation's next force evaluation, and detaches it after.

    The simulation must have made one evaluation already. Gives the file of the sidecar's messages.
    """
    with messages.open("w") as stderr:
        sidecar = subprocess.Popen(
            list(map(str, command)), stdout=subprocess.DEVNULL, stderr=stderr
        )
    try:
        deadline = time.monotonic() + 60
        while "joining" not in messages.read_text():
            assert sidecar.poll() is None and time.monotonic() < deadline, messages.read_text()
            time.sleep(0.005)
        yield messages
        sidecar.send_signal(signal.SIGINT)
        assert sidecar.wait(60) == status, messages.read_text()
    finally:
        if sidecar.poll() is None:
            sidecar.terminate()
            sidecar.wait(60)


def attached(
    folder: Path | str, config: str, program: Path = MDTUG
) -> AbstractContextManager[Path]:
    path = Path(folder) / "sidecar.yaml"
    path.write_text(config)
    return joined([program, "attach", path], path.with_suffix(".err"))
