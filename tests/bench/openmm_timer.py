"""Times one way of steering or streaming against the same OpenMM Context without it.

Two Contexts of one System differ by 2% for as long as they live, so the hook and OpenMM's centroid
force sit in force groups, which are switched on for every other round. A figure is the median
of the paired differences, with its standard error.
"""

import copy
import statistics
import time
from collections.abc import Callable

import mdtug.openmm
import openmm as mm
import proteins

HOOK, CENTROID = 1, 2
Way = Callable[[int], object]  # makes that many steps


class Timer:
    def __init__(self, name: str, platform: str, steps: int, rounds: int) -> None:
        self.platform, self.steps, self.rounds = platform, steps, rounds
        self.pdb, self.system = proteins.load(name)
        self.group = proteins.spread_group(self.pdb.topology)
        self.height = float(self.pdb.getPositions(asNumpy=True)._value[self.group, 2].mean())
        self.context = self.make_context(self.add_forces)
        self.way(HOOK)(1)
        print(f"\n{name}, {self.system.getNumParticles()} atoms")
        print(f"{'':52}{'bare us':>9}{'added us':>10}{'error':>7}{'added':>9}")

    def add_forces(self, system: mm.System) -> None:
        system.getForce(mdtug.openmm.hook(system, self.pdb.topology, "bench")).setForceGroup(HOOK)
        force = mm.CustomCentroidBondForce(1, f"500 * (z1 - ({self.height}))^2")
        force.addBond([force.addGroup(self.group)])
        force.setForceGroup(CENTROID)
        system.addForce(force)

    def make_context(self, add: Callable[[mm.System], object]) -> mm.Context:
        system = copy.deepcopy(self.system)
        add(system)
        return proteins.make_context(system, self.pdb.positions, self.platform)

    def way(self, group: int = 0, context: mm.Context | None = None) -> Way:
        context = context or self.context

        def run(steps: int) -> None:
            context.getIntegrator().setIntegrationForceGroups({0, group})
            context.getIntegrator().step(steps)
            context.getState(getEnergy=True, groups={0})  # which waits for the GPU

        return run

    def time(self, way: Way) -> float:
        time.sleep(0.003)  # for a sidecar to finish the last round's frames
        start = time.perf_counter()
        way(self.steps)
        return 1e6 * (time.perf_counter() - start) / self.steps

    def compare(self, label: str, way: Way, baseline: Way | None = None) -> None:
        baseline = baseline or self.way()
        rounds: list[tuple[float, float]] = []
        baseline(10)
        way(10)
        bare = added = error = 0.0
        # A large cost needs few rounds to show it.
        while len(rounds) < self.rounds:
            plain = self.time(baseline)
            rounds.append((plain, self.time(way) - plain))
            bare, added = (statistics.median(column) for column in zip(*rounds, strict=True))
            spread = 1.48 * statistics.median(abs(extra - added) for _, extra in rounds)
            error = 1.25 * spread / len(rounds) ** 0.5
            if len(rounds) >= (3 if added > bare / 2 else 9) and error < added / 20:
                break
        print(f"{label:52}{bare:9.1f}{added:+10.1f}{error:7.1f}{added / bare:+9.1%}", flush=True)
