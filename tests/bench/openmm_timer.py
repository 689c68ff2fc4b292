"""Times steps of OpenMM with one way of steering or streaming, against steps without it.

Two Contexts of one System differ by 2% for as long as they live. So the hook, or one of OpenMM's
own forces, sits in a force group that is switched on for every other round, and a figure is the
median of the paired differences. No Context has more than one such force, since a force that is
switched off may still enlarge OpenMM's kernels. To show what the switch hides, or where an
integrator has no such switch, several Contexts with the hook are compared with several without.
"""

import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import mdtug.openmm
import openmm as mm
import proteins
from openmm_systems import Protein

BIAS, EMPTY = 2, 3  # force groups; 0 and 1 are the slow and the fast forces
Way = Callable[[int], object]  # makes that many steps


@dataclass(frozen=True)
class Setup:
    """The Contexts that a row needs."""

    system: str = "dhfr"
    force: Callable[[Protein], mm.Force] | None = None  # in place of the hook
    barostat: bool = False
    mts: bool = False
    fresh: int = 0  # Contexts on each side; with 0, one Context is compared with itself


class Figure(NamedTuple):
    """In microseconds a step. The error is the standard one, and NaN after a single round."""

    bare: float
    added: float
    error: float
    rounds: int


class Simulation:
    """A Context, hooked under `name`. With no name it has no bias."""

    def __init__(self, protein: Protein, setup: Setup, platform: str, name: str = "") -> None:
        self.name, self.switched = name, not setup.fresh
        system = protein.make_system()
        integrator = None
        if setup.mts:
            for force in system.getForces():
                force.setForceGroup(0 if isinstance(force, mm.NonbondedForce) else 1)
            integrator = mm.MTSLangevinIntegrator(300, 1, 0.002, [(0, 1), (1, 2)])
        if setup.barostat:
            system.addForce(mm.MonteCarloBarostat(1, 300, 25))
        self.group = BIAS if self.switched else 0
        if name and setup.force:
            system.getForce(system.addForce(setup.force(protein))).setForceGroup(self.group)
        elif name:
            index = mdtug.openmm.hook(system, protein.topology, name)
            system.getForce(index).setForceGroup(self.group)
        self.context = proteins.make_context(
            system, protein.positions, platform, integrator=integrator
        )
        self.context.setVelocitiesToTemperature(300, 1)
        self.biased(26 if setup.barostat else 1)  # which compiles every kernel

    def run(self, steps: int, groups: set[int]) -> None:
        if self.switched:
            self.context.getIntegrator().setIntegrationForceGroups(groups)
        self.context.getIntegrator().step(steps)
        self.context.getState(getEnergy=True, groups={EMPTY})  # which waits for the GPU

    def bare(self, steps: int) -> None:
        self.run(steps, {0})

    def biased(self, steps: int) -> None:
        self.run(steps, {0, BIAS})

    def energy(self) -> float:
        """Of the bias, in kcal/mol, or NaN if it has no force group to itself."""
        if not self.switched:
            return float("nan")
        state = self.context.getState(getEnergy=True, groups={BIAS})
        return float(state.getPotentialEnergy()._value / 4.184)


def step_time(way: Way, steps: int) -> float:
    time.sleep(0.003)  # for a sidecar to finish the last round's frames
    start = time.perf_counter()
    way(steps)
    return 1e6 * (time.perf_counter() - start) / steps


def against_itself(bare: Way, way: Way, steps: int, period: int, seconds: float) -> Figure:
    """A way that is twice as slow as the bare step may get shorter rounds, of whole periods."""
    way(period)
    end = time.perf_counter() + seconds
    affordable = int(1e6 * seconds / 4 / min(step_time(way, period) for _ in range(2)))
    slow = affordable < steps and affordable * step_time(bare, period) < 1e6 * seconds / 8
    way_steps = max(affordable // period, 1) * period if slow else steps
    rounds: list[tuple[float, float]] = []
    half_round = 0.0
    while not rounds or time.perf_counter() + half_round < end:
        start = time.perf_counter()
        plain = step_time(bare, steps)
        rounds.append((plain, step_time(way, way_steps) - plain))
        half_round = (time.perf_counter() - start) / 2
    plain, added = (statistics.median(column) for column in zip(*rounds, strict=True))
    spread = 1.48 * statistics.median(abs(extra - added) for _, extra in rounds)
    error = 1.25 * spread / len(rounds) ** 0.5 if len(rounds) > 1 else float("nan")
    return Figure(plain, added, error, len(rounds))


def against_others(
    bare: list[Way], ways: list[Way], steps: int, period: int, seconds: float
) -> Figure:
    """The error is from the spread between Contexts."""
    for way in (*bare, *ways):
        way(period)
    end = time.perf_counter() + seconds
    rounds: list[list[float]] = []
    while not rounds or time.perf_counter() < end:
        pairs = zip(bare, ways, strict=True)
        rounds.append([step_time(way, steps) for pair in pairs for way in pair])
    medians = [statistics.median(column) for column in zip(*rounds, strict=True)]
    plain, biased = medians[0::2], medians[1::2]
    error = ((statistics.variance(plain) + statistics.variance(biased)) / len(bare)) ** 0.5
    mean = statistics.mean(plain)
    return Figure(mean, statistics.mean(biased) - mean, error, len(rounds))
