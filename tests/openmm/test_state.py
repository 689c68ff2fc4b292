"""What scripts do to a Context's state and to its System: rewrap, replace, save and copy."""

import copy
import subprocess
from pathlib import Path
from typing import Any

import pytest
from product import MDTUG, attached
from smallfiles import read_dcd

mm = pytest.importorskip("openmm")
np = pytest.importorskip("numpy")
adapter = pytest.importorskip("openmm_adapter").adapter
argon = pytest.importorskip("argon")

STREAM = "{type: stream, every: 1, dcd: all.dcd}"
TRICLINIC = np.array([[3, 0, 0], [1, 3, 0], [-1, 1.2, 3]])


def frames() -> Any:
    return np.array(read_dcd(Path("all.dcd"))[1]) / 10


def flying(cell: Any = None) -> tuple[Any, Any]:
    """Atoms that cross the cell about once in 100 steps, each its own way, and their velocities."""
    system, topology = argon.bare()
    if cell is not None:
        system.setDefaultPeriodicBoxVectors(*cell)
    context = argon.context_of(argon.hook(system, topology))
    velocities = np.random.default_rng(2).uniform(-15, 15, argon.START.shape)
    context.setVelocities(velocities)
    argon.energy_of(context)
    return context, velocities


@pytest.mark.parametrize("placement", ["mailbox", "in-place"])
@pytest.mark.parametrize("way", ["positions", "state", "rounded"])
def test_positions_stay_continuous_through_rewraps(way: str, placement: str) -> None:
    context, velocities = flying(TRICLINIC)
    spring = argon.smd("index 0 to 3", k=1e-12)  # several molecules, which wrap at different steps
    with attached(".", argon.config(spring, STREAM, settings=f"placement: {placement}")):
        for _ in range(8):
            context.getIntegrator().step(70)  # the CUDA platform wraps too, every 250 steps
            state = context.getState(getPositions=True, getVelocities=True, enforcePeriodicBox=True)
            if way == "state":
                context.setState(state)
            else:
                positions = state.getPositions(asNumpy=True)._value
                context.setPositions(positions.round(4) if way == "rounded" else positions)
    path = argon.START + 0.002 * np.arange(560)[:, None, None] * velocities
    assert np.abs(path[-1] - argon.positions_of(context)).max() > 2 * argon.BOX
    assert np.abs(frames() - path).max() < 1e-3
    height = 10 * path[:, :4, 2].mean(axis=1)
    assert np.loadtxt("pull.dat")[:, 2] == pytest.approx(height - height[0], abs=1e-2)


def test_a_sidecar_that_comes_late_sees_every_image() -> None:
    context, velocities = flying()
    context.getIntegrator().step(300)
    context.setPositions(argon.positions_of(context, wrapped=True))
    context.getIntegrator().step(300)
    with attached(".", argon.config(STREAM)):
        context.getIntegrator().step(1)
        argon.positions_of(context)
    assert frames()[0] == pytest.approx(argon.START + 600 * 0.002 * velocities, abs=1e-4)


def test_a_new_configuration_is_taken_as_it_is_and_an_edited_one_goes_on() -> None:
    context, _ = flying()
    context.getIntegrator().step(200)
    continuous, wrapped = argon.positions_of(context), argon.positions_of(context, wrapped=True)
    assert np.abs(continuous - wrapped)[0].max() > 1
    edit = np.zeros_like(wrapped)
    edit[0] = 0.7
    new = np.random.default_rng(3).uniform(-3, 6, wrapped.shape)
    context.setVelocities(0 * wrapped)
    context.setPositions(wrapped)
    with attached(".", argon.config(STREAM)):
        for positions in (wrapped + edit, new):
            context.setPositions(positions)
            context.getIntegrator().step(1)
        argon.positions_of(context)
    assert frames() == pytest.approx(np.array([continuous + edit, new]), abs=1e-4)


def test_positions_set_before_the_first_step_are_taken_as_they_are() -> None:
    context, _ = flying()
    context.setPositions(argon.START + argon.BOX)
    with attached(".", argon.config(STREAM)):
        context.getIntegrator().step(1)
        argon.positions_of(context)
    assert frames()[0] == pytest.approx(argon.START + argon.BOX, abs=1e-5)


def bonds(*triples: tuple[int, int, float], periodic: bool = False) -> Any:
    force = mm.HarmonicBondForce()
    force.setUsesPeriodicBoundaryConditions(periodic)
    for triple in triples:
        force.addBond(*triple, 0)
    return force


def test_bonds_that_only_the_system_has_join_fragments_and_restraints_do_not() -> None:
    system, topology = argon.bare()
    atoms = list(topology.atoms())
    topology.addBond(atoms[4], atoms[5])
    topology.addBond(atoms[6], atoms[7])
    system.addForce(bonds((0, 1, 0.15), (5, 6, 1.0)))
    system.addConstraint(1, 2, 0.15)
    line = np.array([[1 + 0.15 * i, 1, 1] for i in range(argon.COUNT)])
    context = argon.context_of(argon.hook(system, topology), positions=line)
    argon.energy_of(context)
    streams = [
        f"{{type: stream, every: 1, select: same fragment as index {i}, dcd: {i}.dcd}}"
        for i in (0, 3, 4)
    ]
    with attached(".", argon.config(*streams)):
        context.getIntegrator().step(1)
        argon.positions_of(context)
    assert [len(read_dcd(Path(f"{i}.dcd"))[1][0]) for i in (0, 3, 4)] == [3, 1, 2]


def test_a_molecule_that_periodic_bonds_leave_split_is_made_whole() -> None:
    system, topology = argon.bare()
    topology.addBond(*list(topology.atoms())[:2])
    system.addForce(bonds((0, 1, 0.15), periodic=True))
    positions = argon.START.copy()
    positions[:2] = [1, 1, 0.1], [1, 1, argon.BOX - 0.05]
    context = argon.context_of(argon.hook(system, topology), positions=positions)
    argon.energy_of(context)
    client = "{type: smd, select: index 0 1, k: 1, velocity: 0, direction: [0,0,1], output: s.log}"
    with attached(".", argon.config(client)):
        context.getIntegrator().step(1)
        argon.positions_of(context)
    height = float(Path("s.log").read_text().splitlines()[-1].split()[4])
    assert height % (10 * argon.BOX) == pytest.approx(0.25, abs=1e-3)


@pytest.mark.parametrize("save", ["checkpoint", "state"])
def test_a_loss_is_raised_before_an_unbiased_step_is_saved(save: str) -> None:
    context = argon.context_of(argon.hook(*argon.bare(), wait=60))
    Path("c.yaml").write_text(argon.config(argon.smd(), settings="on_loss: stop"))
    with subprocess.Popen([MDTUG, "attach", "c.yaml"], stdout=subprocess.DEVNULL) as sidecar:
        context.getIntegrator().step(3)
        argon.positions_of(context)
        sidecar.kill()
    with pytest.raises(mm.OpenMMException, match="no bias from step 3 on"):
        context.getIntegrator().step(1)
        if save == "checkpoint":
            context.createCheckpoint()
        else:
            context.getState(getPositions=True, getVelocities=True)


def test_a_copied_system_shares_the_name(capfd: pytest.CaptureFixture[str]) -> None:
    system = argon.hook(*argon.bare())
    first, second = argon.context_of(system), argon.context_of(copy.deepcopy(system))
    second.getIntegrator().step(2)
    assert capfd.readouterr().err.count("another Context") == 1
    del first
    second.getIntegrator().step(1)
    with attached(".", argon.config(STREAM)):
        second.getIntegrator().step(2)
        argon.positions_of(second)
    assert len(frames()) == 2


def test_a_notebook_cell_can_run_again() -> None:
    for _ in range(2):  # the first Context goes only once the second is made
        context = argon.context_of(argon.hook(*argon.bare()))
        context.getIntegrator().step(1)
    other = argon.context_of(argon.hook(*argon.bare()))
    with pytest.raises(mm.OpenMMException, match=r"already running.*del simulation"):
        other.getIntegrator().step(1)


def test_a_system_can_be_saved_without_its_hook() -> None:
    system, topology = argon.bare()
    before = mm.XmlSerializer.serialize(system)
    system.getForce(adapter.hook(system, topology, "omm")).setName("renamed")
    assert mm.XmlSerializer.serialize(adapter.without_hook(system)) == before
    assert "MdtugHookForce" in mm.XmlSerializer.serialize(system)
    with pytest.raises(TypeError, match="takes a System"):
        adapter.without_hook(topology)
