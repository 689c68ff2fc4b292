"""ASE's dynamics and optimisers under a bias."""

import contextlib
from pathlib import Path

import numpy as np
import pytest
from crystal import (
    EPSILON,
    KCAL,
    PULL,
    SIGMA,
    SPRING,
    argon,
    sidecar,
    spring_energy,
    strained,
    table,
)
from mdtug import InputError

adapter = pytest.importorskip("mdtug.ase")
from ase import io, units  # noqa: E402
from ase.calculators.lj import LennardJones  # noqa: E402
from ase.filters import FrechetCellFilter  # noqa: E402
from ase.md import Langevin, VelocityVerlet  # noqa: E402
from ase.md.nose_hoover_chain import IsotropicMTKNPT, NoseHooverChainNVT  # noqa: E402
from ase.optimize import BFGS  # noqa: E402

pytestmark = pytest.mark.filterwarnings("ignore::FutureWarning", "ignore::DeprecationWarning")
DT = 4 * units.fs


class Counted(LennardJones):
    calls = 0

    def calculate(self, *arguments, **options):
        self.calls += 1
        super().calculate(*arguments, **options)


def crystal():
    atoms = argon()
    atoms.calc = Counted(sigma=SIGMA, epsilon=EPSILON, rc=5, smooth=True)
    return atoms


@pytest.mark.parametrize("wraps", [False, True])
def test_the_energy_that_a_pull_adds_is_its_work(wraps):
    atoms = crystal()
    atoms.positions -= 0.3  # so that the pull takes atom 0 through the boundary
    dynamics = VelocityVerlet(atoms, DT, trajectory="a.traj")
    if wraps:
        dynamics.attach(atoms.wrap, 7)
    with sidecar(PULL), adapter.hook(dynamics, "argon", wait=60):
        before = atoms.get_total_energy()
        dynamics.run(150)
        dynamics.run(150)
        gained = atoms.get_total_energy() - before
    rows = table()
    assert rows[:, 0].tolist() == list(range(301)) and rows[-1, 1] == pytest.approx(1.2)
    assert gained > 0.1 and gained == pytest.approx(KCAL * rows[-1, 6], rel=3e-3)
    assert io.read("a.traj").get_total_energy() == pytest.approx(before + gained)
    assert isinstance(atoms.calc, Counted) and atoms.calc.calls <= (345 if wraps else 301)


def test_energy_forces_and_stress_have_the_bias_and_agree_with_finite_differences():
    atoms = crystal()
    own = atoms.get_potential_energy(), atoms.get_stress(voigt=False)
    with sidecar(SPRING), adapter.hook(VelocityVerlet(atoms, DT), "argon", wait=60):
        energy = atoms.calc.get_potential_energy
        assert energy(atoms) - own[0] == pytest.approx(spring_energy(atoms), rel=1e-5)
        stress, forces = atoms.get_stress(voigt=False), atoms.get_forces()
        assert abs(stress - own[1]).max() > 1e-4
        for a, b in np.ndindex(3, 3):
            slope = (
                energy(strained(atoms, a, b, 1e-5)) - energy(strained(atoms, a, b, -1e-5))
            ) / 2e-5
            assert stress[a, b] == pytest.approx(slope / atoms.get_volume(), abs=1e-9)
        ahead, behind = atoms.copy(), atoms.copy()
        ahead.positions[13, 1] += 1e-5
        behind.positions[13, 1] -= 1e-5
        assert forces[13, 1] == pytest.approx((energy(behind) - energy(ahead)) / 2e-5, abs=1e-7)


def test_a_killed_sidecar_changes_nothing():
    def run(kills):
        Path("pull.dat").unlink(missing_ok=True)
        atoms = crystal()
        dynamics = Langevin(
            atoms, DT, temperature_K=50, friction=0.01, rng=np.random.default_rng(1)
        )
        with contextlib.ExitStack() as sidecars, adapter.hook(dynamics, "argon", wait=60):
            for _ in range(3):
                if kills or not dynamics.nsteps:
                    process = sidecars.enter_context(sidecar(PULL))
                dynamics.run(15)
                if kills and dynamics.nsteps < 45:
                    process.kill()
                    process.wait()
        return atoms.positions.tolist(), table().tolist()

    assert run(kills=True) == run(kills=False)


@pytest.mark.parametrize(
    "make",
    [
        lambda atoms: NoseHooverChainNVT(atoms, DT, 50, 50 * DT),
        lambda atoms: IsotropicMTKNPT(atoms, DT, 50, 0, 50 * DT, 200 * DT),
    ],
)
def test_each_step_of_other_integrators_has_its_row_and_its_frame(make):
    atoms = crystal()
    dynamics, seen = make(atoms), []
    dynamics.nsteps = 1000
    dynamics.attach(lambda: seen.append(atoms.get_distance(0, 13)))
    stream = "- {type: stream, every: 10, xyz: a.xyz}\n"
    with sidecar(SPRING + stream), adapter.hook(dynamics, "argon", wait=60):
        dynamics.run(20)
    assert table()[:, 0].tolist() == list(range(1000, 1021))
    assert table()[1:, 2] == pytest.approx(seen, abs=1e-5)
    frames = io.read("a.xyz", ":")
    assert len(frames) == 3 and frames[-1].get_chemical_formula() == "Ar32"
    assert np.allclose(frames[-1].positions, atoms.positions, atol=1e-3)


@pytest.mark.parametrize("moved", [lambda atoms: atoms, FrechetCellFilter])
def test_an_optimiser_feels_the_bias_and_makes_no_step(moved):
    atoms = crystal()
    distance = atoms.get_distance(0, 13)
    optimiser = BFGS(moved(atoms), logfile=None)
    with sidecar(SPRING), adapter.hook(optimiser, "argon", wait=60):
        optimiser.run(fmax=0.02, steps=15)
    assert atoms.get_distance(0, 13) < distance - 0.3
    assert all(line[0] == "#" for line in Path("pull.dat").read_text().splitlines())


def test_mistakes_are_named():
    atoms = crystal()
    dynamics = VelocityVerlet(atoms, DT)
    with pytest.raises(TypeError, match="dynamics or optimiser"), adapter.hook(atoms, "argon"):
        pass
    with adapter.hook(dynamics, "argon"):
        with pytest.raises(InputError, match="twice"), adapter.hook(dynamics, "other"):
            pass
        with pytest.raises(InputError, match="31 atoms"):
            atoms.calc.get_forces(atoms[1:])
        atoms.calc = LennardJones()
        with pytest.raises(InputError, match="was replaced"):
            dynamics.run(1)
