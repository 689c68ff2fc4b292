"""LAMMPS's solvated peptide, steered by mdtug and by LAMMPS's own fixes."""

from pathlib import Path

import gas
import numpy as np
import pytest
from numpy.testing import assert_allclose
from stock_lammps import PEPTIDE, SHAKE, dump, frames, load, run, steer, thermo

# The Coulomb table rounds distances to floats, which would magnify rounding errors.
NVT = "pair_modify table 0\n" + SHAKE
NVT += "fix nvt all nvt temp 275 275 100 tchain 1\n" + thermo("f_mdtug pe ke")


@pytest.mark.parametrize("ranks", [1, 2])
def test_a_spring_matches_fix_spring(ranks: int) -> None:
    (expected,) = run(PEPTIDE + gas.tether(200) + NVT + "run 100", ranks)
    (found,) = steer(PEPTIDE + load() + NVT + "run 100", gas.spring(200), ranks)
    assert len(found) == 101 and expected[:, 1].max() > 0.05
    assert_allclose(found, expected, rtol=0, atol=1e-8)


def test_a_pull_matches_fix_colvars() -> None:
    (start,) = run(PEPTIDE + "variable z equal xcm(pulled,z)\n" + thermo("v_z") + "run 0")
    z = float(start[0, 1])
    Path("pull.colvars").write_text(f"""
colvar {{
  name z
  distanceZ {{
    main {{ atomNumbersRange 1-84 }}
    ref {{ dummyAtom (0, 0, {z!r}) }}
  }}
}}
harmonic {{
  colvars z
  centers 0
  targetCenters 1
  targetNumSteps 100
  forceConstant 50
}}
""")
    (expected,) = run(PEPTIDE + "fix mdtug all colvars pull.colvars\n" + NVT + "run 100")
    pull = "clients:\n- {type: smd, select: resid 1, k: 50, velocity: 0.01, direction: [0, 0, 1]}"
    (found,) = steer(PEPTIDE + load() + NVT + "run 100", pull)
    assert expected[-1, 1] > 5
    assert_allclose(found[:, [1, 3]], expected[:, [1, 3]], rtol=0, atol=1e-8)


@pytest.mark.parametrize("ranks", [1, 2])
def test_the_virial_under_npt(ranks: int) -> None:
    """The barostat feels the force times the lever from the box's centre, about which it scales."""
    script = PEPTIDE + load() + "timestep 0.5\nfix npt all npt temp 275 275 100 aniso 1 1 200\n"
    script += "compute bias all pressure NULL fix\n"
    script += "".join(f"variable {a} equal xcm(pulled,{a})\n" for a in "xyz")
    columns = "v_x v_y v_z xlo ylo zlo xhi yhi zhi c_bias[1] c_bias[2] c_bias[3] vol"
    script += thermo(columns, 4) + "fix_modify mdtug virial {}\nrun 40"
    pull = (
        "clients:\n"
        "- {type: smd, select: resid 1, k: 500, k2: 500, velocity: 0.03, direction: [2, -1, 2]}"
    )
    (found,) = steer(script.replace("virial {}", "virial yes"), pull, ranks)
    center, volume = found[:, 1:4], found[:, 13]
    force = 500 * (center[0] + found[:, :1] * [0.02, -0.01, 0.02] - center)
    virial = force * (center - (found[:, 4:7] + found[:, 7:10]) / 2)
    assert np.ptp(volume) > 10 and abs(virial).max() > 100
    assert_allclose(found[:, 10:13] * volume[:, None] / 68568.415, virial, rtol=0, atol=1e-6)
    (blind,) = steer(script.replace("virial {}", "virial no"), pull, ranks)
    assert abs(blind[-1, 13] - volume[-1]) > 0.1


def test_a_wrapped_stream() -> None:
    config = "clients:\n- {type: stream, every: 10, xyz: wrapped.xyz,\n"
    config += "   wrap: {compound: fragment, center: resid 1}}"
    script = PEPTIDE + load() + NVT + dump("xu yu zu mol mass", 10) + thermo("lx") + "run 20"
    edge = steer(script, config, 2)[0][0, 1]
    lines = Path("wrapped.xyz").read_text().splitlines()
    assert len(lines) == 3 * 2006
    for f, truth in enumerate(frames("atoms.dump")):
        wrapped = np.loadtxt(lines[2006 * f + 2 : 2006 * (f + 1)], usecols=(1, 2, 3))
        molecule, mass = truth[:, 3].astype(int) - 1, truth[:, 4]
        sums = np.array([np.bincount(molecule, mass * x) for x in truth[:, :3].T]).T
        centers = sums / np.bincount(molecule, mass)[:, None]
        shifts = np.round((centers - centers[0]) / edge)
        assert shifts.any()
        assert_allclose(wrapped, truth[:, :3] - edge * shifts[molecule], rtol=0, atol=2e-3)
