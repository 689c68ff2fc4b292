"""A process that holds Contexts, and times its rows one by one, each when it is told to."""

import gc
import json
import math
import os
import signal
import sys
import tempfile
import time
import traceback
from contextlib import ExitStack, chdir
from dataclasses import dataclass
from multiprocessing.connection import Connection
from pathlib import Path
from typing import NamedTuple
from unittest import mock

from openmm_configs import indices
from openmm_rows import ROWS, Row
from openmm_systems import Protein
from openmm_timer import Setup, Simulation, against_itself, against_others
from product import MDTUG, ROOT, joined

HEADER = f"{'bare us':>9}{'added us':>10}{'error':>7}{'added':>10}{'rounds':>7}{'kcal/mol':>10}"


class Options(NamedTuple):
    folder: str  # for the sidecars' files
    rehearsal: bool
    scale: float  # of each row's budget


@dataclass(frozen=True)
class Task:
    """A row, under settings that are each [engine:|sidecar:|config:]NAME=VALUE."""

    number: int
    row: str
    settings: tuple[str, ...] = ()

    def of(self, *scopes: str) -> dict[str, str]:
        pairs = (setting.split("=", 1) for setting in self.settings)
        named = ((name.rpartition(":"), value) for name, value in pairs)
        return {name: value for (scope, _, name), value in named if scope in scopes}

    @property
    def name(self) -> str:
        return " ".join([self.row, *self.settings])

    def __str__(self) -> str:
        return f"{self.number:3} {self.name:36}"


class Worker:
    def __init__(self, tasks: list[Task], rehearsal: bool, scale: float) -> None:
        self.rehearsal, self.scale = rehearsal, scale
        self.protein = Protein(ROWS[tasks[0].row].setup.system, rehearsal)
        self.simulations: dict[Setup, tuple[list[Simulation], list[Simulation]] | Exception] = {}
        for number, setup in enumerate(dict.fromkeys(ROWS[task.row].setup for task in tasks)):
            try:
                self.simulations[setup] = self.make(setup, f"bench-{number}")
            except Exception as error:  # which fails only the rows that need this setup
                self.simulations[setup] = error

    def make(self, setup: Setup, name: str) -> tuple[list[Simulation], list[Simulation]]:
        platform = "CPU" if self.rehearsal else "CUDA"
        bare, biased = [], []
        for i in range(min(setup.fresh, 2) if self.rehearsal else setup.fresh):
            bare.append(Simulation(self.protein, setup, platform))
            biased.append(Simulation(self.protein, setup, platform, f"{name}-{i}"))
        return bare, biased or [Simulation(self.protein, setup, platform, name)]

    def start_sidecar(self, task: Task, name: str, stack: ExitStack) -> None:
        row, group = ROWS[task.row], self.protein.group
        command: list[object] = ["env", *(f"--unset={key}" for key in task.of("engine"))]
        command += [f"{key}={value}" for key, value in task.of("sidecar").items()]
        if row.config:
            # With the default time-out, a lost sidecar would hold up every row for a minute.
            keys = {"simulation": name, "timeout": 60 if self.rehearsal else 5}
            config = keys | row.config(self.protein) | task.of("config")
            Path(f"{name}.yaml").write_text(json.dumps(config))
            command += [MDTUG, "attach", f"{name}.yaml"]
            stack.enter_context(joined(command, Path(f"{name}.err")))
        elif row.example:
            command += [sys.executable, ROOT / "examples" / "python" / row.example, name]
            command += [indices(group[:128]), indices(group[128:]), "--k", 0.01]
            stack.enter_context(joined(command, Path(f"{name}.err"), -signal.SIGINT))

    def measure(self, row: Row, bare: list[Simulation], biased: list[Simulation]) -> str:
        rounds = (
            (2, 2, 0.0) if self.rehearsal else (row.steps, row.period, row.seconds * self.scale)
        )
        first = biased[0]
        with ExitStack() as stack:
            if bare:
                figure = against_others([s.bare for s in bare], [s.biased for s in biased], *rounds)
            else:
                way = stack.enter_context(row.way(self.protein, first)) if row.way else first.biased
                figure = against_itself(first.bare, way, *rounds)
        plain, added, error, count = figure
        energy = first.energy()
        return f"{plain:9.1f}{added:+10.1f}{error:7.1f}{added / plain:+10.2%}{count:7}" + (
            "" if math.isnan(energy) else f"{energy:10.3g}"
        )

    def serve(self, task: Task, parent: Connection) -> bool:
        """Returns whether the Contexts are still fit for use."""
        row, stepped = ROWS[task.row], False
        try:
            with ExitStack() as stack:
                if isinstance(made := self.simulations[row.setup], Exception):
                    raise made
                stack.enter_context(mock.patch.dict(os.environ, task.of("", "engine")))
                for simulation in made[1]:
                    self.start_sidecar(task, simulation.name, stack)
                parent.send(("ready", ""))
                stepped = parent.recv()
                parent.send(("timed", self.measure(row, *made)))
        except Exception as error:
            traceback.print_exc()
            cause = " | ".join(str(error).strip().splitlines()[-3:])[-240:]
            parent.send(("failed", f"{type(error).__name__}: {cause}"))
            return not stepped
        finally:
            for path in sorted(Path().glob("*.err"))[:1]:
                lines = [line[:200] for line in path.read_text().splitlines()]
                del lines[12:-6]
                print(f"{task}", *lines, sep="\n    ", file=sys.stderr, flush=True)
        parent.send(("done", ""))
        return True


def work(tasks: list[Task], options: Options, parent: Connection) -> None:
    os.setpgid(0, 0)  # so that the parent can end this process together with its sidecars
    gc.disable()  # A collection among a large Topology's objects would outlast a round.
    os.environ["MDTUG_RUNTIME_DIR"] = tempfile.mkdtemp(dir=options.folder)
    start = time.monotonic()
    worker = Worker(tasks, options.rehearsal, options.scale)
    print(
        f"{tasks[0]} is set up after {time.monotonic() - start:.1f} s", file=sys.stderr, flush=True
    )
    parent.send(("set up", ""))
    for task in tasks:
        with tempfile.TemporaryDirectory(dir=options.folder) as files, chdir(files):
            if not worker.serve(task, parent):
                break
    parent.recv()  # Destroying the Contexts sooner would disturb the row that is being timed.
