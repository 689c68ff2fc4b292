"""An engine whose next positions follow from its positions, the bias and the step number alone, so
that a run from any checkpoint repeats an unbroken one bit for bit."""

import contextlib
import subprocess
from collections.abc import Iterator
from pathlib import Path

import mdtug
import numpy as np
from product import MDTUG

COUNT = 12
CELL = np.array([[20.0, 0, 0], [6, 18, 0], [-3, 4, 22]])
START = np.cumsum(np.random.default_rng(5).normal(0.6, 0.6, (COUNT, 3)), axis=0) + 17
BONDS = [(i, i + 1) for i in range(COUNT - 1)]


class Walk:
    def __init__(self, clients, positions=START, step=0, wait=60, bonds=BONDS, name="walk"):
        Path("c.yaml").write_text(f"simulation: {name}\n{clients}")
        self.x, self.cell, self.step = np.array(positions, float), CELL.copy(), step
        self.forces = np.zeros_like(self.x)
        masses = 1 + np.arange(len(self.x)) % 3
        self.hook = mdtug.Hook(name, len(self.x), masses=masses, bonds=bonds, wait=wait)
        self.hook.set_arrays(self.x, self.forces)
        self.checkpoints, self.sidecar = {}, None
        Path("said").write_text("")

    def attach(self):
        joins = self.said().count(" atoms on the ")
        with Path("said").open("a") as said:
            self.sidecar = subprocess.Popen([MDTUG, "attach", "c.yaml"], stderr=said)
        while self.said().count(" atoms on the ") == joins and self.sidecar.poll() is None:
            with contextlib.suppress(subprocess.TimeoutExpired):
                self.sidecar.wait(0.002)

    def kill(self):
        self.sidecar.kill()
        self.sidecar.wait()

    def said(self):
        return Path("said").read_text()

    def evaluate(self, trial=False):
        self.forces[:] = 0
        self.hook.post(self.step, self.cell, time=self.step / 500, trial=trial)
        return self.hook.collect().energy

    def run(self, until):
        while self.step < until:
            self.checkpoints[self.step] = self.x.copy()
            self.evaluate()
            noise = np.random.default_rng(abs(self.step)).normal(0, 0.004, self.x.shape)
            self.x += 0.002 * self.forces + noise
            self.step += 1
        self.checkpoints[self.step] = self.x.copy()

    def load(self, step):
        self.x[:], self.step = self.checkpoints[step], step


@contextlib.contextmanager
def walking(clients, *arguments, attach=True, status=0, **options) -> Iterator[Walk]:
    walk = Walk(clients, *arguments, **options)
    try:
        if attach:
            walk.attach()
        yield walk
        walk.hook.close()
        assert walk.sidecar.wait(60) == status, walk.said()
    finally:
        walk.hook.close()
        if walk.sidecar:
            walk.kill()


def rows(name):
    return np.loadtxt(name, ndmin=2)
