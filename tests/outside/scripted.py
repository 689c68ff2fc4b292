"""An engine whose positions follow from the step, with variables, and sidecars on it.

Groups 0 to 3 are one molecule, and group 4 drifts away from it, past half the cell. With `wraps`,
each group is put back into the cell by itself, and the engine keeps no image counts.
"""

import contextlib
import subprocess
import time
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import mdtug
import numpy as np
import pytest
from product import BACKEND, MDTUG

SIZE, COUNT = 30, 150
CELL = np.array([[20.0, 0, 0], [6, 18, 0], [-3, 4, 22]])
RANDOM = np.random.default_rng(3)
MASSES = RANDOM.uniform(1, 32, COUNT)
CENTERS = np.array([[20, 8, 8], [18, 8, 8], [18, 8, 11], [16, 8.4, 11], [21, 10, 9]])
START = np.repeat(CENTERS, SIZE, axis=0) + RANDOM.normal(0, 0.4, (COUNT, 3))
DRIFT = np.repeat([[0.3, 0, 0]] * 3 + [[0.3, -0.03, 0], [0.7, 0, 0]], SIZE, axis=0)
G = [f"index {SIZE * g} to {SIZE * g + SIZE - 1}" for g in range(5)]
VARIABLES = f"""variables:
  d: {{type: distance, groups: [{G[0]}, {G[2]}]}}
  far: {{type: distance, groups: [{G[1]}, {G[4]}]}}
  a: {{type: angle, groups: [{G[0]}, {G[1]}, {G[3]}]}}
  phi: {{type: dihedral, groups: [{G[0]}, {G[1]}, {G[2]}, {G[3]}]}}
  psi: {{type: dihedral, groups: [{G[3]}, {G[1]}, {G[2]}, {G[0]}]}}
  turn: {{type: sum, terms: {{psi: 1, phi: -1}}}}
  gap: {{type: sum, terms: {{far: 1, d: -1}}}}
  mix-1: {{type: sum, terms: {{d: 2, a: -0.5}}}}
"""
ATTACH = (MDTUG, "attach", "c.yaml")


def configure(clients: str, settings: str = "") -> None:
    listed = f"clients: [{clients}]" if clients else ""
    Path("c.yaml").write_text(f"simulation: s\n{settings}\n{VARIABLES}{listed}\n")


def said() -> str:
    return Path("said").read_text()


class Run(contextlib.AbstractContextManager["Run"]):
    """`commands` are a sidecar, and any program that goes with it."""

    def __init__(self, *commands: Sequence[object], wraps: bool = True) -> None:
        self.commands, self.wraps = commands or (ATTACH,), wraps
        self.processes: list[subprocess.Popen[bytes]] = []
        self.x, self.forces = np.zeros((COUNT, 3)), np.zeros((COUNT, 3))
        bonds = [(i, i + 1) for i in range(4 * SIZE - 1)]
        self.hook = mdtug.Hook("s", COUNT, masses=MASSES, bonds=bonds)
        self.cupy = pytest.importorskip("cupy") if BACKEND == "cuda" else None
        if self.cupy:
            self.stream = self.cupy.cuda.Stream(non_blocking=True)
            self.on_gpu = [self.cupy.empty((COUNT, 3)) for _ in range(2)]
            self.hook.set_arrays(*self.on_gpu, stream=self.stream.ptr)
        else:
            self.hook.set_arrays(self.x, self.forces)

    def __enter__(self) -> "Run":
        self.evaluate(0, trial=True)
        self.attach()
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        self.hook.close()
        try:
            assert failure or all(process.wait(60) == 0 for process in self.processes)
        finally:
            self.kill()
            print(said())

    def attach(self) -> None:
        with Path("said").open("w") as output:
            self.processes = [
                subprocess.Popen(list(map(str, command)), stderr=output)
                for command in self.commands
            ]
        deadline = time.monotonic() + 120
        while " 's' (" not in said():
            assert self.processes[0].poll() is None and time.monotonic() < deadline, said()
            time.sleep(0.005)

    def order(self, *arguments: str) -> None:
        """Repeats the last step until the sidecar has carried out a command."""
        with subprocess.Popen([MDTUG, *arguments]) as command:
            while command.poll() is None:
                self.evaluate(self.step)
                time.sleep(0.005)
        assert command.returncode == 0

    def kill(self) -> None:
        for process in self.processes:
            process.kill()
            process.wait(60)
        self.processes = []

    def evaluate(self, step: int, scale: float = 1, trial: bool = False, shift: Any = 0) -> Any:
        """Gives the energy, the virial and the forces, in a row."""
        x = START + step * DRIFT + np.random.default_rng(step).normal(0, 0.1, START.shape) + shift
        images = np.floor(x[::SIZE] @ np.linalg.inv(CELL)) * self.wraps
        self.x[:] = scale * (x - np.repeat(images @ CELL, SIZE, axis=0))
        self.forces[:], self.step = 0, step
        if self.cupy:
            for device, host in zip(self.on_gpu, (self.x, self.forces), strict=True):
                device.set(host, stream=self.stream)
        self.hook.post(step, scale * CELL, dt=0.002, trial=trial)
        bias = self.hook.collect()
        if self.cupy:
            self.stream.synchronize()
            self.forces[:] = self.on_gpu[1].get()
        return np.concatenate([[bias.energy], bias.virial.ravel(), self.forces.ravel()])

    def steps(self, steps: Iterable[int]) -> list[Any]:
        return [self.evaluate(step) for step in steps]

    def eventful(self, kills: bool = False) -> Any:
        """A minimiser's trial, steps, a barostat's trial with the step again, and more steps."""
        rows = [self.evaluate(0, 1.001, trial=True), *self.steps(range(9))]
        rows += [self.evaluate(8, 1.01, trial=True), self.evaluate(8), *self.steps(range(9, 26))]
        if kills:
            self.kill()
            self.attach()
        return np.array(rows + self.steps(range(26, 33)))


def eventful(clients: str, *commands: Sequence[object], **options: Any) -> Any:
    configure(clients, options.get("settings", ""))
    with Run(*commands, wraps=options.get("wraps", True)) as run:
        return run.eventful(options.get("kills", False))


def assert_same(found: Any, expected: Any, tolerance: float = 1e-10) -> None:
    for part in (np.s_[:, 0], np.s_[:, 1:10], np.s_[:, 10:]):
        largest = np.abs(np.asarray(expected)[part]).max()
        assert largest > 1e-3
        assert np.abs(np.subtract(found, expected)[part]).max() <= tolerance * largest
