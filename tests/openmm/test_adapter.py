"""Stock OpenMM, steered by a real sidecar, against OpenMM's own CustomCentroidBondForce."""

import copy
import functools
import subprocess
from pathlib import Path
from typing import Any

import pytest
from product import BACKEND, BUILD, MDTUG, attached

mm = pytest.importorskip("openmm")
np = pytest.importorskip("numpy")
adapter = pytest.importorskip("openmm_adapter").adapter
proteins = pytest.importorskip("proteins")
app, unit = mm.app, mm.unit

GPU = BACKEND == "cuda"
PLATFORM = "CUDA" if GPU else "CPU"
PAIRS = [(p, s) for p in ("in-place", "mailbox") for s in ("zmq", "doorbell")]
CASES = [(*pair, "mixed") for pair in PAIRS]
if GPU:
    CASES += [(*pair, precision) for pair in PAIRS[::3] for precision in ("single", "double")]
BIAS = 31  # its force group
K, K2, VELOCITY = 300, 20, 0.004
STEPS = 520 if GPU else 4  # the CUDA platform re-sorts its atoms every 250 steps


@functools.cache
def protein() -> Any:
    name = "dhfr" if GPU and proteins.FILES["dhfr"].exists() else "villin"
    return proteins.load(name, app.PME if GPU else app.CutoffPeriodic)


def positions_of(context: Any) -> Any:
    return context.getState(getPositions=True).getPositions(asNumpy=True)._value


def hooked(system: Any, topology: Any, **options: Any) -> Any:
    system = copy.deepcopy(system)
    system.getForce(adapter.hook(system, topology, "omm", **options)).setForceGroup(BIAS)
    return system


def smd(group: list[int]) -> str:
    return (
        f"- type: smd\n  select: index {' '.join(map(str, group))}\n  k: {K}\n  k2: {K2}\n"
        f"  velocity: {VELOCITY}\n  direction: [0, 0, 1]\n  table: pull.dat\n"
    )


class Spring:
    """The same bias as an OpenMM force, in a double-precision Context of its own."""

    def __init__(self, context: Any, group: list[int]) -> None:
        self.context, self.group, self.origin = context, group, context.getStepCount()
        system = mm.System()
        for index in group:
            system.addParticle(context.getSystem().getParticleMass(index))
        self.masses = [system.getParticleMass(j)._value for j in range(len(group))]
        self.start = x0, y0, z0 = self.center().tolist()
        force = mm.CustomCentroidBondForce(
            1,
            f"418.4 * ({K} * (z1 - ({z0}) - travel)^2"
            f" + {K2} * ((x1 - ({x0}))^2 + (y1 - ({y0}))^2)) / 2",
        )
        force.addGlobalParameter("travel", 0)
        force.addBond([force.addGroup(list(range(len(group))))])
        system.addForce(force)
        self.oracle = proteins.make_context(system, positions_of(context)[group], "Reference")

    def center(self) -> Any:
        return np.average(positions_of(self.context)[self.group], axis=0, weights=self.masses)

    def check(self) -> None:
        self.oracle.setPositions(positions_of(self.context)[self.group])
        self.oracle.setParameter(
            "travel", VELOCITY / 10 * (self.context.getStepCount() - self.origin)
        )
        expected = self.oracle.getState(getForces=True, getEnergy=True)
        # Forces first and alone: the adapter takes a more careful path if asked for the energy.
        forces = self.context.getState(getForces=True, groups={BIAS}).getForces(asNumpy=True)._value
        energy = self.context.getState(getEnergy=True, groups={BIAS}).getPotentialEnergy()._value
        wanted = np.zeros_like(forces)
        wanted[self.group] = expected.getForces(asNumpy=True)._value
        assert np.linalg.norm(wanted) > 0.01
        assert np.linalg.norm(forces - wanted) <= 1e-5 * np.linalg.norm(wanted)
        assert energy == pytest.approx(expected.getPotentialEnergy()._value, rel=1e-5)


def near_a_boundary(pdb: Any) -> tuple[Any, list[int], float]:
    """Positions whose protein is just short of leaving its periodic image, two boxes out."""
    positions = pdb.getPositions(asNumpy=True)._value.copy()
    chain = [
        atom.index for atom in next(pdb.topology.chains()).atoms() if atom.residue.name != "HOH"
    ]
    boundary = 2 * pdb.topology.getPeriodicBoxVectors()._value[2][2]
    positions[:, 2] += boundary - 0.05 - positions[chain, 2].mean()
    return positions, chain, boundary


@pytest.mark.parametrize(("placement", "signal", "precision"), CASES)
def test_bias_equals_openmms_own(
    tmp_path: Path, placement: str, signal: str, precision: str
) -> None:
    pdb, base = protein()
    system = hooked(base, pdb.topology)
    barostat = mm.MonteCarloBarostat(1, 300, 0)
    system.addForce(barostat)
    barostat.setFrequency(5 * STEPS // 2)  # it comes in after the checks at constant volume
    positions, chain, boundary = near_a_boundary(pdb)
    context = proteins.make_context(system, positions, PLATFORM, precision)
    step = context.getIntegrator().step
    step(2)
    group = proteins.spread_group(pdb.topology)
    spring = Spring(context, group)
    config = f"simulation: omm\nplacement: {placement}\nsignal: {signal}\nclients:\n{smd(group)}"
    with attached(tmp_path, config):
        step(STEPS)
        seen = {context.getStepCount(): spring.center()[2] - spring.start[2]}
        step(1)
        spring.check()
        assert not GPU or positions_of(context)[chain, 2].mean() > boundary

        checkpoint = context.createCheckpoint()
        step(2)
        context.setPositions(positions_of(context) + 0.01)
        spring.check()
        context.loadCheckpoint(checkpoint)
        spring.check()

        barostat.setFrequency(2 if not GPU else 7)
        volumes = set()
        for _ in range(12):
            step(STEPS // 10 or 2)
            spring.check()
            volumes.add(context.getState().getPeriodicBoxVolume()._value)
        assert len(volumes) > 1
        last = context.getStepCount()

    # The integrator's own evaluations: one row a step, whatever else was evaluated.
    rows = np.loadtxt(tmp_path / "pull.dat")
    steps = [int(s) for s in rows[:, 0]]
    assert sorted(set(steps)) == list(range(2, last + 1))
    assert len(steps) - len(set(steps)) == 3  # those that the checkpoint took back
    for at, extension in seen.items():
        assert rows[steps.index(at), 2] == pytest.approx(10 * extension, abs=1e-6)


def test_a_pulled_protein_is_streamed_whole(tmp_path: Path) -> None:
    mda = pytest.importorskip("MDAnalysis")
    pdb, base = protein()
    context = proteins.make_context(hooked(base, pdb.topology), near_a_boundary(pdb)[0], PLATFORM)
    every = 100 if GPU else 2
    context.getIntegrator().step(every)
    wrap = "{compound: fragment, center: protein}"
    stream = f"- {{type: stream, every: {every}, wrap: {wrap}, dcd: w.dcd}}"
    config = f"simulation: omm\nclients:\n{smd(proteins.spread_group(pdb.topology))}{stream}"
    states = []
    with attached(tmp_path, config) as messages:
        for _ in range(6):
            states.append(10 * positions_of(context))
            context.getIntegrator().step(every)
    assert ("over CUDA IPC" in messages.read_text()) == GPU

    universe = mda.Universe(pdb.topology, str(tmp_path / "w.dcd"), topology_format="OPENMMTOPOLOGY")
    bonds, solute = universe.bonds.indices, universe.select_atoms("protein")
    assert len(universe.trajectory) == 6
    for frame, state in zip(universe.trajectory, states, strict=True):
        x, box = frame.positions, frame.dimensions[:3]
        assert np.linalg.norm(x[bonds[:, 0]] - x[bonds[:, 1]], axis=1).max() < 2.2
        images = (x - state) / box
        assert np.abs(images - images.round()).max() < 1e-5
        centers = universe.atoms.center_of_mass(compound="fragments") - solute.center_of_mass()
        assert (np.abs(centers) <= box / 2 + 0.01).all()


def small_water(model: str = "tip3p") -> tuple[Any, Any]:
    modeller = app.Modeller(app.Topology(), [])
    field = app.ForceField(f"{model}.xml")
    modeller.addSolvent(field, model=model, boxSize=mm.Vec3(2, 2, 2))
    system = field.createSystem(modeller.topology, nonbondedMethod=app.PME, nonbondedCutoff=0.9)
    return modeller, system


def test_a_bias_on_a_massless_site_reaches_its_parents_once(tmp_path: Path) -> None:
    modeller, base = small_water("tip4pew")
    context = proteins.make_context(hooked(base, modeller.topology), modeller.positions, PLATFORM)
    context.getState(getEnergy=True)
    site = base.getVirtualSite(7)
    config = "simulation: omm\nclients:\n- {type: probe, push: 7}"
    with attached(tmp_path, config, BUILD / "bin" / "probe_sidecar"):
        forces = context.getState(getForces=True, groups={BIAS}).getForces(asNumpy=True)._value
    push = 41.84 * np.array([1, 2, 3])
    for parent in range(3):
        assert forces[site.getParticle(parent)] == pytest.approx(
            site.getWeight(parent) * push, rel=1e-6
        )
    massive = [i for i in range(len(forces)) if not base.isVirtualSite(i)]
    assert forces[massive].sum(axis=0) == pytest.approx(push, rel=1e-6)


def test_a_lost_sidecar_raises_in_the_script(tmp_path: Path) -> None:
    modeller, base = small_water()
    context = proteins.make_context(
        hooked(base, modeller.topology, wait=60), modeller.positions, PLATFORM
    )
    (tmp_path / "c.yaml").write_text(f"simulation: omm\non_loss: stop\nclients:\n{smd([0])}")
    with subprocess.Popen(
        [MDTUG, "attach", tmp_path / "c.yaml"], stdout=subprocess.DEVNULL
    ) as sidecar:
        context.getIntegrator().step(3)
        context.getState(getPositions=True)
        sidecar.kill()
    with pytest.raises(mm.OpenMMException, match="no bias from step 3 on"):
        context.getIntegrator().step(100)
    context.getIntegrator().step(3)
    assert context.getState(getEnergy=True, groups={BIAS}).getPotentialEnergy()._value == 0


def test_a_saved_system_keeps_its_hook_and_a_new_context_takes_the_name(
    tmp_path: Path, capfd: pytest.CaptureFixture[str]
) -> None:
    modeller, base = small_water()
    next(modeller.topology.atoms()).name = 'O"<&>'
    system = mm.XmlSerializer.deserialize(
        mm.XmlSerializer.serialize(hooked(base, modeller.topology))
    )
    first = proteins.make_context(system, modeller.positions, PLATFORM)
    second = proteins.make_context(system, modeller.positions, PLATFORM)
    mm.LocalEnergyMinimizer.minimize(second, maxIterations=2)
    assert "another Context" in capfd.readouterr().err
    del first
    second.getIntegrator().step(1)
    stream = "- {type: stream, every: 1, select: name O and resid 1 to 3, xyz: o.xyz}"
    with attached(tmp_path, f"simulation: omm\nclients:\n{stream}"):
        second.getIntegrator().step(1)
    assert [line.split()[::4] for line in (tmp_path / "o.xyz").read_text().splitlines()[2:]] == [
        ["O", "3"],
        ["O", "6"],
    ]


def test_bad_arguments_are_named() -> None:
    modeller, base = small_water()
    with pytest.raises(TypeError, match="in that order"):
        adapter.hook(modeller.topology, base, "omm")
    adapter.hook(base, modeller.topology, "no/slash")
    with pytest.raises(mm.OpenMMException, match="cannot name a simulation"):
        proteins.make_context(base, modeller.positions, PLATFORM)
