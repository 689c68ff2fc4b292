"""Only integration makes a step, and each integrator feels a moving spring at the right time."""

import contextlib
import signal
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pytest
from product import attached, joined
from smallfiles import read_dcd

mm = pytest.importorskip("openmm")
np = pytest.importorskip("numpy")
pytest.importorskip("openmm_adapter")
argon = pytest.importorskip("argon")

DT, K, VELOCITY = 0.002, 10, 0.01  # ps, kcal/mol/A^2, A a step
STEPS = 270 if argon.GPU else 40  # the CUDA platform re-sorts its atoms every 250 steps
STREAM = "{type: stream, every: 1, dcd: all.dcd}"
KICK, HALF_KICK = ("v", "v + dt * f / m"), ("v", "v + dt * f / m / 2")
DRIFT, HALF_DRIFT = ("x", "x + dt * v"), ("x", "x + dt * v / 2")


def custom(*computations: tuple[str, str], update: bool = True) -> Any:
    integrator = mm.CustomIntegrator(DT)
    if update:
        integrator.addUpdateContextState()
    for computation in computations:
        integrator.addComputePerDof(*computation)
    return integrator


def splitting() -> Any:
    """As openmmtools writes V R R V: a block that runs once, and constraints after each part."""
    integrator = custom()
    integrator.addGlobalVariable("fresh", 1)
    integrator.beginIfBlock("fresh = 1")
    integrator.addComputeGlobal("fresh", "0")
    integrator.endBlock()
    for computation in (HALF_KICK, HALF_DRIFT, HALF_DRIFT, HALF_KICK):
        integrator.addComputePerDof(*computation)
        if computation == HALF_DRIFT:
            integrator.addConstrainPositions()
        integrator.addConstrainVelocities()
    return integrator


def metropolis() -> Any:
    """Velocity Verlet that sums its error in the energy, and takes every third step back."""
    integrator = custom()
    for name in ("count", "kinetic", "error"):
        integrator.addGlobalVariable(name, 0)
    integrator.addPerDofVariable("old", 0)
    integrator.addComputePerDof("old", "x")
    integrator.addComputeSum("kinetic", "m * v * v / 2")
    integrator.addComputeGlobal("error", "error - kinetic - energy")
    for computation in (HALF_KICK, DRIFT, HALF_KICK):
        integrator.addComputePerDof(*computation)
    integrator.addComputeSum("kinetic", "m * v * v / 2")
    integrator.addComputeGlobal("error", "error + kinetic + energy")
    integrator.addComputeGlobal("count", "count + 1")
    integrator.beginIfBlock("count = 3")
    integrator.addComputePerDof("x", "old")
    integrator.addComputeGlobal("count", "0")
    integrator.endBlock()
    return integrator


def compound() -> Any:
    integrator = mm.CompoundIntegrator()
    integrator.addIntegrator(mm.VerletIntegrator(DT))
    integrator.addIntegrator(custom(HALF_KICK, DRIFT, HALF_KICK))
    return integrator


# These evaluate the hook's force group, 0, only at whole steps.
AT_WHOLE_STEPS: dict[str, Callable[[], Any]] = {
    "leapfrog": lambda: mm.VerletIntegrator(DT),
    "langevin": lambda: mm.LangevinMiddleIntegrator(0, 0, DT),
    "nose-hoover": lambda: mm.NoseHooverIntegrator(DT),
    "custom leapfrog": lambda: custom(KICK, DRIFT),
    "drift first": lambda: custom(DRIFT, KICK),
    "velocity verlet": lambda: custom(HALF_KICK, DRIFT, HALF_KICK),
    "no context update": lambda: custom(HALF_KICK, DRIFT, HALF_KICK, update=False),
    "mts": lambda: mm.MTSIntegrator(DT, [(0, 1), (1, 3)]),
    "mts langevin": lambda: mm.MTSLangevinIntegrator(0, 0, DT, [(0, 1), (1, 2)]),
    "splitting": splitting,
    "compound": compound,
}
INTEGRATORS = AT_WHOLE_STEPS | {
    "mts, hook inside": lambda: mm.MTSIntegrator(DT, [(1, 1), (0, 2)]),
    "position verlet": lambda: custom(HALF_DRIFT, KICK, HALF_DRIFT),
    "metropolis": metropolis,
}


def in_a_well() -> tuple[Any, Any]:
    """Atom 0 has a force of the System's own, along z and in force group 1."""
    system, topology = argon.bare()
    well = mm.CustomExternalForce(f"1000 * (z - {argon.START[0, 2] - 0.05})^2")
    well.addParticle(0)
    well.setForceGroup(1)
    system.addForce(well)
    return system, topology


def advance(context: Any, step: int) -> None:
    integrator = context.getIntegrator()
    if isinstance(integrator, mm.CompoundIntegrator):
        integrator.setCurrentIntegrator(step // 7 % 2)
        context.setVelocities(context.getState(getVelocities=True).getVelocities())
    integrator.step(1)


def towed(integrator: Any, lead: float = 0) -> Any:
    """Atom 0's z at each step, in A, with OpenMM's own spring to a target that is a particle.

    The target is `lead` steps ahead.
    """
    system, _ = in_a_well()
    target = system.addParticle(1e15)  # too heavy to be slowed
    system.getForce(0).addParticle(0, 0.3, 0)
    spring = mm.CustomCompoundBondForce(2, f"{argon.KCAL_PER_A2 * K} * (z1 - z2)^2 / 2")
    spring.addBond([0, target])
    system.addForce(spring)
    context = mm.Context(system, integrator, mm.Platform.getPlatformByName("Reference"))
    context.setPositions(np.vstack([argon.START, argon.START[0] + [0.3, 0, lead * VELOCITY / 10]]))
    context.setVelocities(np.vstack([0 * argon.START, [0, 0, VELOCITY / 10 / DT]]))
    heights = []
    for step in range(STEPS):
        heights.append(10 * argon.positions_of(context)[0, 2])
        advance(context, step)
    return np.array(heights)


def interrupt(context: Any, step: int) -> None:
    """What scripts do between steps. Each spoils the forces that an integrator has kept."""
    if step % 9 == 2:
        argon.energy_of(context)
    elif step % 9 == 4:
        context.getState(getForces=True, groups={1})
    elif step % 9 == 6:
        context.loadCheckpoint(context.createCheckpoint())


def pulled(name: str, disturbed: bool) -> tuple[Any, Any]:
    """The Context, and its positions in A at each step, once table and frames agree with them."""
    system = argon.hook(*in_a_well())
    if disturbed:  # by a barostat too, which leaves z alone and rejects many of its moves
        system.addForce(mm.MonteCarloAnisotropicBarostat([300] * 3, 300, True, False, False, 3))
    context = argon.context_of(system, INTEGRATORS[name]())
    argon.energy_of(context)
    states = []
    with attached(".", argon.config(argon.smd(k=K, velocity=VELOCITY), STREAM)):
        for step in range(STEPS):
            if disturbed:
                interrupt(context, step)
            states.append(10 * argon.positions_of(context))
            advance(context, step)
        argon.energy_of(context)
    path, rows = np.array(states), np.loadtxt("pull.dat")
    assert rows[:, 0].tolist() == list(range(STEPS))
    assert rows[:, 1] == pytest.approx(DT * rows[:, 0])
    assert rows[:, 2] == pytest.approx(path[:, 0, 2] - path[0, 0, 2], abs=1e-5)
    first, frames, _ = read_dcd(Path("all.dcd"))
    assert first == 0
    assert np.array(frames)[:, :, 2] == pytest.approx(path[:, :, 2], abs=1e-5)
    return context, path


@pytest.mark.parametrize("disturbed", [False, True], ids=["quiet", "disturbed"])
@pytest.mark.parametrize("name", AT_WHOLE_STEPS)
def test_a_pull_equals_openmms_own_spring(name: str, disturbed: bool) -> None:
    # A target that is a step late in every other half kick puts the atom off by 1e-3 A.
    tolerance = 1e-4 if argon.GPU else 1e-7
    expected = towed(INTEGRATORS[name]())
    assert pulled(name, disturbed)[1][:, 0, 2] == pytest.approx(expected, abs=tolerance)


@pytest.mark.parametrize(("name", "lead"), [("mts, hook inside", 0.25), ("position verlet", 0.5)])
def test_a_force_within_a_step_has_the_next_steps_target(name: str, lead: float) -> None:
    expected = towed(INTEGRATORS[name](), lead)
    assert pulled(name, False)[1][:, 0, 2] == pytest.approx(expected, abs=1e-4)


def test_a_program_that_compares_energies_meets_one_bias_in_a_step() -> None:
    context, _ = pulled("metropolis", False)
    work = 4.184 * np.loadtxt("pull.dat")[-1, -1]
    assert work > 1
    assert abs(context.getIntegrator().getGlobalVariableByName("error")) < 0.02 * work


@pytest.mark.parametrize("name", INTEGRATORS)
def test_the_hook_adds_no_force_evaluation(name: str) -> None:
    def evaluations(system: Any, clients: str = "") -> int:
        calls: list[object] = []

        def count(state: Any) -> tuple[float, Any]:
            calls.append(state)
            return 0.0, 0 * argon.START

        system.addForce(mm.PythonForce(count))
        context = argon.context_of(system, INTEGRATORS[name]())
        argon.energy_of(context)
        with attached(".", argon.config(clients)) if clients else contextlib.nullcontext():
            for step in range(20):
                advance(context, step)
            argon.positions_of(context)
        return len(calls)

    bare = evaluations(in_a_well()[0])
    assert bare > 20
    assert evaluations(argon.hook(*in_a_well())) == bare
    if name != "metropolis":
        assert evaluations(argon.hook(*in_a_well()), argon.smd()) == bare


@pytest.mark.parametrize("name", ["langevin", "velocity verlet"])
def test_a_pull_starts_at_the_first_integrated_step(name: str) -> None:
    context = argon.context_of(argon.hook(*in_a_well()), INTEGRATORS[name]())
    context.getIntegrator().step(2)
    with attached(".", argon.config(argon.smd(velocity=VELOCITY), STREAM)):
        mm.LocalEnergyMinimizer.minimize(context, 0.01)
        context.setVelocitiesToTemperature(1)
        context.setStepCount(5000)
        context.getState(getForces=True)
        minimum = argon.positions_of(context)[0, 2]
        context.getIntegrator().step(3)
        argon.energy_of(context)
    assert minimum == pytest.approx(argon.START[0, 2] - 0.05, abs=1e-3)
    rows = np.loadtxt("pull.dat")
    assert rows[:, 0].tolist() == [5000, 5001, 5002]
    assert rows[0, 2:4] == pytest.approx(0, abs=1e-9)
    first, frames, _ = read_dcd(Path("all.dcd"))
    assert (first, len(frames)) == (5000, 3)


def test_forces_kept_from_before_a_sidecar_came_are_not_used() -> None:
    context = argon.context_of(argon.hook(*argon.bare()), INTEGRATORS["velocity verlet"]())
    context.getIntegrator().step(2)
    with attached(
        ".", argon.config("{type: force, select: index 0, force: 1, direction: [0,0,1]}")
    ):
        context.getIntegrator().step(1)
        speed = context.getState(getVelocities=True).getVelocities(asNumpy=True)._value[0, 2]
    assert speed == pytest.approx(41.84 * DT / 40, rel=1e-5)


@pytest.mark.parametrize("name", ["leapfrog", "velocity verlet", "mts"])
def test_a_force_group_that_is_left_out_is_named(
    name: str, capfd: pytest.CaptureFixture[str]
) -> None:
    def step(wait: float) -> None:
        integrator = INTEGRATORS[name]()
        integrator.setIntegrationForceGroups({0, 1})
        context = argon.context_of(argon.hook(*argon.bare(), group=5, wait=wait), integrator)
        context.getIntegrator().step(3)

    step(wait=0)
    assert capfd.readouterr().err.count("leaves out force group 5") == 1
    with pytest.raises(mm.OpenMMException, match="leaves out force group 5"):
        step(wait=60)


TOTALS = """
import mdtug, numpy as np
sidecar = mdtug.Sidecar()

@sidecar.bias([0], reads=["total_forces"])
def push(frame):
    if frame.new_step and frame.total_forces is not None:
        with open("totals.dat", "a") as file:
            print(frame.total_forces_step, frame.total_forces[0, 2], file=file)
    return -frame.positions[0, 2], np.array([[0, 0, 1.0]])

sidecar.attach("omm")
"""


@pytest.mark.skipif(not argon.GPU, reason="only the CUDA platform offers total forces")
@pytest.mark.parametrize("name", ["leapfrog", "velocity verlet", "mts", "position verlet"])
def test_total_forces_are_those_of_all_groups_at_the_step(name: str) -> None:
    context = argon.context_of(argon.hook(*in_a_well()), INTEGRATORS[name]())
    argon.energy_of(context)
    heights = []
    with joined([sys.executable, "-c", TOTALS], Path("script.err"), -signal.SIGINT):
        for step in range(12):
            heights.append(argon.positions_of(context)[0, 2])
            advance(context, step)
        argon.positions_of(context)
    steps, totals = np.loadtxt("totals.dat").T
    assert steps.tolist() == list(range(11))
    well = -2000 * (np.array(heights[:11]) - argon.START[0, 2] + 0.05) / 41.84
    assert totals == pytest.approx(well + 1, abs=1e-4)
