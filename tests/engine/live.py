"""Following a live run of the bundled engine, as a user would."""

import json
import signal
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from bundled import Process, Row, rows, smd
from product import mdtug

ENDLESS = "--steps 100000000 --output-every 1000000"
EACH_STEP = "output: /dev/null, table: table"
PAIRS = [
    f"placement: {p}\nsignal: {s}" for p in ("in-place", "mailbox") for s in ("zmq", "doorbell")
]


def status() -> Any:
    return json.loads(mdtug("status", "--json").stdout)


def until(condition: Callable[[Any], bool]) -> Any:
    """The first status that meets the condition."""
    deadline = time.monotonic() + 60
    while not condition(now := status()):
        assert time.monotonic() < deadline, now
        time.sleep(0.01)
    return now


def advance(steps: int) -> Any:
    first = until(lambda now: "step" in now)["step"]
    return until(lambda now: now.get("step", 0) >= first + steps)


def pause() -> Any:
    """Returns the step that is held."""
    mdtug("pause")
    steps = [None]
    while steps[-3:] != [steps[-1]] * 3:
        steps.append(status()["step"])
        time.sleep(0.1)
    return steps[-1]


def finish(engine: Process, sidecar: Process) -> tuple[list[Row], str]:
    engine.send_signal(signal.SIGTERM)
    log, messages = engine.communicate(timeout=60)[0], sidecar.communicate(timeout=60)[1]
    assert (engine.returncode, sidecar.returncode) == (0, 0), messages
    return rows(log), messages


def table() -> list[list[float]]:
    lines = Path("table").read_text().splitlines()
    return [[float(word) for word in line.split()] for line in lines if line[0] != "#"]


def pulling(outputs: str = EACH_STEP) -> str:
    return smd("protein", outputs).replace("output_every: 100", "output_every: 1")
