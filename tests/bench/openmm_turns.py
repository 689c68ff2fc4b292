"""Lets workers set up side by side, and gives the GPU to one row at a time."""

import multiprocessing
import os
import signal
import time
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import wait

from openmm_rows import ROWS
from openmm_timer import Setup
from openmm_worker import Options, Task, work

SHARERS = 3  # workers for the plain DHFR, so that one starts its sidecar while another is timed
PATIENCE = 7  # seconds that a row may overrun its budget


def deal(tasks: list[Task], sharers: int = SHARERS) -> list[list[Task]]:
    hands: dict[object, list[Task]] = {}
    for i, task in enumerate(tasks):
        setup = ROWS[task.row].setup
        on_plain_dhfr = setup == Setup(force=setup.force)
        hand = (bool(setup.force), i % sharers) if on_plain_dhfr else setup
        hands.setdefault(hand, []).append(task)
    return list(hands.values())


class Process:
    """A worker, as its parent sees it. `tasks` are those that it has yet to finish."""

    def __init__(self, tasks: list[Task], options: Options) -> None:
        self.tasks, self.options = tasks, options
        self.start()

    def start(self) -> None:
        spawn = multiprocessing.get_context("spawn")
        self.pipe, end = spawn.Pipe()
        self.process = spawn.Process(target=work, args=(self.tasks, self.options, end))
        self.process.start()
        end.close()
        self.state = "starting"

    def dismiss(self) -> None:
        """One that has no rows left then ends by itself, since a kill can harm others under MPS."""
        if not self.tasks:
            with suppress(BrokenPipeError):
                self.pipe.send(False)

    def end(self) -> None:
        assert self.process.pid
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.kill()

    def fail(self, cause: str, fatal: bool) -> None:
        for _ in range(len(self.tasks) if self.state == "starting" else 1):
            print(f"{self.tasks.pop(0)} FAILED: {cause}", flush=True)
            cause = "the same"
        self.state = "set up"
        if fatal:
            self.end()
            if self.tasks:
                self.start()

    def listen(self, remark: str) -> bool:
        """Takes one message, and returns whether it was of a failure."""
        try:
            word, text = self.pipe.recv()
        except (EOFError, OSError):
            self.process.join(1)
            self.fail(f"its process ended with status {self.process.exitcode}", True)
            return True
        if word == "failed":
            self.fail(text, self.state in ("timing", "timed"))
            return True
        if word == "timed":
            print(f"{self.tasks[0]}{text}{remark}", flush=True)
        if word == "done":
            self.tasks.pop(0)
        self.state = word
        return False


def take_turns(processes: list[Process], may_start: Callable[[], bool], end: float) -> bool:
    """Stops at `end` by the monotonic clock. Returns whether every row gave a figure."""
    failed, began, overdue, remark = False, False, 0.0, ""
    while (busy := [p for p in processes if p.tasks]) and time.monotonic() < end:
        heard = wait([p.pipe for p in busy], 0.1)
        for process in busy:
            if process.pipe in heard:
                failed |= process.listen(remark)
        now = time.monotonic()
        if timing := [p for p in busy if p.state == "timing"]:
            if now > overdue:
                timing[0].fail("it did not end in time", True)
                failed = True
            continue
        began = began or may_start()
        if began and (ready := [p for p in busy if p.state == "ready"]):
            first = min(ready, key=lambda p: p.tasks[0].number)
            budget = ROWS[first.tasks[0].row].seconds * first.options.scale
            overdue = end if first.options.rehearsal else now + budget + PATIENCE
            remark = "  (during a set-up)" if any(p.state == "starting" for p in busy) else ""
            first.state = "timing"
            with suppress(BrokenPipeError):  # which listen() reports
                first.pipe.send(True)
    left = [task for p in processes for task in p.tasks[p.state == "timed" :]]
    if left:
        names = (task.name for task in sorted(left, key=lambda task: task.number))
        print("Out of time for:", ", ".join(names), flush=True)
    return not failed and not left
