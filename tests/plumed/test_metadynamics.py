"""The shipped example in stock OpenMM, against `plumed driver` on the same frames."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from oracle import plumed, table
from product import MDTUG, ROOT, attached, mdtug

mm = pytest.importorskip("openmm")
np = pytest.importorskip("numpy")
app = pytest.importorskip("openmm.app")
adapter = pytest.importorskip("openmm_adapter").adapter

EXAMPLE = ROOT / "examples" / "plumed"
CONFIG = "simulation: alanine\nclients:\n- {type: plumed, input: plumed.dat}\n"
EVERY, STEPS, BIAS = 50, 3000, 31


@pytest.mark.parametrize("name", ["plumed.dat", "named.dat"])
def test_it_matches_the_driver_across_a_restart(tmp_path: Path, name: str) -> None:
    config = CONFIG if name == "plumed.dat" else (EXAMPLE / "named.yaml").read_text()
    driver = tmp_path / "driver"
    driver.mkdir()
    for path in (tmp_path / name, driver / "plumed.dat"):
        path.write_text((EXAMPLE / path.name).read_text().replace("=COLVAR", "=COLVAR FMT=%.10f"))
    pdb = app.PDBFile(str(EXAMPLE / "alanine.pdb"))
    field = app.ForceField("amber14/protein.ff14SB.xml")
    system = field.createSystem(pdb.topology, constraints=app.HBonds)
    system.getForce(adapter.hook(system, pdb.topology, "alanine")).setForceGroup(BIAS)
    integrator = mm.LangevinMiddleIntegrator(300, 1, 0.002)
    integrator.setRandomNumberSeed(7)
    context = mm.Context(system, integrator, mm.Platform.getPlatformByName("CPU"), {"Threads": "1"})
    context.setPositions(pdb.positions)
    context.getState(getEnergy=True)

    frames, forces, energies = [], [], []
    for last in (STEPS // 2 + EVERY, STEPS):
        with attached(tmp_path, config):
            while context.getStepCount() < last:
                state = context.getState(
                    getPositions=True, getForces=True, getEnergy=True, groups={BIAS}
                )
                frames.append(state.getPositions(asNumpy=True)._value)
                forces.append(state.getForces(asNumpy=True)._value)
                energies.append(state.getPotentialEnergy()._value)
                integrator.step(EVERY)

    with (driver / "frames.xyz").open("w") as file:
        for frame in frames:
            file.write("22\n0 0 0\n")
            np.savetxt(file, frame, fmt="X %.17g %.17g %.17g")
    plumed(
        driver,
        *("driver", "--ixyz", "frames.xyz", "--timestep", 0.002, "--trajectory-stride", EVERY),
        *("--dump-forces", "forces.xyz", "--dump-forces-fmt", "%.12f"),
    )
    colvar, expected = np.array(table("COLVAR")), np.array(table(driver / "COLVAR"))
    assert colvar.shape == (STEPS // EVERY, 4) and colvar[:, 3].max() > 2
    np.testing.assert_allclose(colvar, expected, rtol=0, atol=1e-8)
    np.testing.assert_allclose(energies, expected[:, 3], rtol=0, atol=1e-8)
    assert len(table("HILLS")) == STEPS // 100 - 1
    np.testing.assert_allclose(table("HILLS"), table(driver / "HILLS"), rtol=0, atol=1e-8)
    rows = (driver / "forces.xyz").read_text().splitlines()
    pushed = np.loadtxt([row[1:] for row in rows if row.startswith("X")])
    assert np.abs(pushed).max() > 10
    np.testing.assert_allclose(np.concatenate(forces), pushed, rtol=0, atol=1e-6)

    for folder in (tmp_path, driver):
        plumed(folder, "sum_hills", "--hills", "HILLS", "--bin", "30,30")
    surface = np.array(table("fes.dat"))
    assert surface[:, 2].min() < -5
    np.testing.assert_allclose(surface, table(driver / "fes.dat"), rtol=0, atol=1e-6)

    # The driver restarts from our hills, and reads our variables.
    Path("read.dat").write_text(
        "RESTART\n"
        + "".join(f"{v}: READ FILE=COLVAR VALUES={v} IGNORE_FORCES\n" for v in ("phi", "psi"))
        + "m: METAD ARG=phi,psi SIGMA=1,1 HEIGHT=0 PACE=1000000 BIASFACTOR=8 TEMP=300\n"
        + "PRINT ARG=m.bias FILE=READ\n"
    )
    plumed(
        tmp_path,
        *("driver", "--noatoms", "--plumed", "read.dat"),
        *("--timestep", 0.002 * EVERY),
    )
    assert table("READ")[-1][1] == pytest.approx(colvar[-1, 3], abs=0.02)


def test_the_example_runs_as_shipped(tmp_path: Path) -> None:
    outputs = shutil.ignore_patterns("HILLS", "COLVAR", "*.journal")
    folder = shutil.copytree(EXAMPLE, tmp_path / "examples" / "plumed", ignore=outputs)
    Path("conf").mkdir()
    shutil.copy(ROOT / "conf" / "plumed.yaml", "conf")
    mdtug("check", "conf/plumed.yaml", "-s", folder / "alanine.pdb")
    with subprocess.Popen([MDTUG, "attach", "conf/plumed.yaml", "--wait", "100"]) as sidecar:
        subprocess.run([sys.executable, folder / "simulate.py", "301"], check=True, timeout=200)
        assert sidecar.wait(60) == 0
    assert len(table(folder / "HILLS")) == 3
