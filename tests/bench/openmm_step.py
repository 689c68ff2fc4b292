"""The time that steering adds to a step of stock OpenMM, beside OpenMM's own ways to do it.

    PYTHONPATH=build/python:tests/support python tests/bench/openmm_step.py dhfr apoa1

Each figure is the median over rounds that alternate with the bare engine, so that drift cancels.
"""

import argparse
import copy
import statistics
import tempfile
import time
from collections.abc import Callable

import mdtug.openmm
import numpy as np
import openmm as mm
import proteins
from product import attached

PAIRS = [(p, s) for p in ("mailbox", "in-place") for s in ("doorbell", "zmq")]


class Bench:
    def __init__(self, name: str, options: argparse.Namespace) -> None:
        self.options = options
        self.pdb, self.system = proteins.load(name)
        self.group = proteins.spread_group(self.pdb.topology)
        self.height = float(self.pdb.getPositions(asNumpy=True)._value[self.group, 2].mean())
        self.bare = self.context(lambda system: None)
        self.hooked = self.context(
            lambda system: mdtug.openmm.hook(system, self.pdb.topology, "bench")
        )
        print(f"\n{name}, {self.system.getNumParticles()} atoms")
        print(f"{'':44}{'bare us':>9}{'added us':>10}{'added':>9}  range of rounds")

    def context(self, add: Callable[[mm.System], object]) -> mm.Context:
        system = copy.deepcopy(self.system)
        add(system)
        context = proteins.make_context(system, self.pdb.positions, self.options.platform)
        self.time(context, self.options.steps)
        return context

    @staticmethod
    def time(context: mm.Context, steps: int) -> float:
        start = time.perf_counter()
        context.getIntegrator().step(steps)
        context.getState(getEnergy=True)
        return 1e6 * (time.perf_counter() - start) / steps

    def compare(self, label: str, context: mm.Context) -> None:
        steps = self.options.steps
        rounds: list[tuple[float, float]] = []
        self.time(context, max(steps // 10, 1))
        # A way that doubles the step needs few rounds to show it.
        while len(rounds) < (2 if rounds and rounds[0][1] > rounds[0][0] else self.options.rounds):
            bare = self.time(self.bare, steps)
            rounds.append((bare, self.time(context, steps) - bare))
        bare, added = (statistics.median(column) for column in zip(*rounds, strict=True))
        low, high = min(a for _, a in rounds), max(a for _, a in rounds)
        print(
            f"{label:44}{bare:9.1f}{added:+10.1f}{added / bare:+9.1%}  {low:+.1f} to {high:+.1f}",
            flush=True,
        )

    def centroid(self, system: mm.System) -> None:
        force = mm.CustomCentroidBondForce(1, f"500 * (z1 - ({self.height}))^2")
        force.addBond([force.addGroup(self.group)])
        system.addForce(force)

    def with_sidecar(self, label: str, settings: str, client: str) -> None:
        config = f"simulation: bench\n{settings}\nclients:\n- {client}"
        with tempfile.TemporaryDirectory(dir="/dev/shm") as folder, attached(folder, config):
            self.compare(label, self.hooked)

    def steer(self, placement: str, signal: str, select: str, count: int) -> None:
        self.with_sidecar(
            f"mdtug {placement}, {signal}, {count} atoms",
            f"placement: {placement}\nsignal: {signal}",
            f"{{type: smd, select: {select}, k: 2.4, velocity: 2e-5,"
            f" direction: [0, 0, 1], output_every: 100}}",
        )

    def run(self) -> None:
        if "peers" in self.options.parts:
            self.compare("CustomCentroidBondForce", self.context(self.centroid))
            force = mm.PythonForce(OnHost(self.group, self.height))
            self.compare("PythonForce", self.context(lambda system: system.addForce(force)))
            self.compare("mdtug hook, no sidecar", self.hooked)
        for pair in PAIRS if "pairs" in self.options.parts else []:
            self.steer(*pair, "index " + " ".join(map(str, self.group)), len(self.group))
        for count in self.options.sizes:
            for placement in ("mailbox", "in-place"):
                self.steer(placement, "doorbell", f"index 0 to {count - 1}", count)
        for every in (100, 10) if "streams" in self.options.parts else []:
            client = f"{{type: stream, every: {every}, wrap: {{compound: fragment}}, dcd: w.dcd}}"
            self.with_sidecar(f"mdtug wrapped DCD every {every}", "", client)


class OnHost:
    def __init__(self, group: list[int], height: float) -> None:
        self.group, self.height = group, height

    def __call__(self, state: mm.State) -> tuple[float, object]:
        x = state.getPositions(asNumpy=True)._value
        forces, lag = np.zeros_like(x), x[self.group, 2].mean() - self.height
        forces[self.group, 2] = -1000 * lag / len(self.group)
        return 500 * lag * lag, forces


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("systems", nargs="+", choices=proteins.FILES)
    parts = ["peers", "pairs", "streams"]
    parser.add_argument("--parts", nargs="*", choices=parts, default=parts)
    parser.add_argument("--sizes", nargs="*", type=int, default=[], help="groups to sweep over")
    parser.add_argument(
        "--steps", type=int, default=500, help="a multiple of 250, as OpenMM re-sorts"
    )
    parser.add_argument("--rounds", type=int, default=9)
    parser.add_argument("--platform", default="CUDA")
    options = parser.parse_args()
    for name in options.systems:
        Bench(name, options).run()


if __name__ == "__main__":
    main()
