"""What the plugin hands over and takes back: IDs, images, cells, units, fields and ranks."""

from pathlib import Path

import gas
import numpy as np
import pytest
from geometry import coordination
from numpy.testing import assert_allclose
from product import BUILD
from stock_lammps import dump, frames, load, run, steer, thermo

NVE = "fix nve all nve\n" + thermo("f_mdtug pe ke")


@pytest.mark.parametrize("units", gas.UNITS)
def test_units_ids_and_images_in_a_shearing_box(units: str) -> None:
    shear = "fix deform all deform 1 xy delta 9 z scale 1.1 remap x units box\n"
    energy, _ = gas.UNITS[units]
    (expected,) = run(gas.script(units) + gas.tether(0.2 / energy) + shear + NVE + "run 200")
    config = gas.spring(0.2).replace("}", ", table: pull.dat}")
    (found,) = steer(gas.script(units) + load() + shear + NVE + "run 200", config)
    assert expected[-1, 1] * energy > 50
    assert_allclose(found * energy, expected * energy, rtol=0, atol=1e-8)
    assert_allclose(np.loadtxt("pull.dat")[-1, :2], [200, 0.4])  # the step, and the time in ps


@pytest.mark.parametrize("ranks", [2, 3])
def test_several_ranks_give_what_one_gives_as_atoms_migrate(ranks: int) -> None:
    script = gas.script() + load() + NVE + dump("mol proc xu yu zu", 20) + "run 200"
    config = gas.spring(0.2) + "- {type: stream, every: 100, xyz: all.xyz}"
    (alone,) = steer(script, config)
    (together,) = steer(script, config, ranks)
    assert_allclose(together, alone, rtol=0, atol=1e-8)
    atoms = frames("atoms.dump")
    holders = atoms[:, atoms[0, :, 0] == 1, 1]
    assert np.ptp(holders, axis=0).all() and np.ptp(holders, axis=1).any()
    last = Path("all.xyz").read_text().splitlines()[-atoms.shape[1] :]
    assert_allclose(np.loadtxt(last, usecols=(1, 2, 3)), atoms[-1, :, 2:], rtol=0, atol=2e-3)


def test_a_stream_of_some_atoms_follows_them_between_ranks() -> None:
    script = gas.script() + load() + NVE + dump("mol proc xu yu zu", 20) + "run 200"
    stream = "- {type: stream, every: 20, select: resid 1 or index 3 to 41, xyz: a.xyz}"
    steer(script, gas.spring(0.2) + stream, 3)
    atoms = frames("atoms.dump")
    chosen = atoms[0, :, 0] == 1  # these are pulled too
    chosen[3:42] = True
    atoms = atoms[:, chosen]
    assert np.ptp(atoms[:, :, 1], axis=0).any()
    lines = np.reshape(Path("a.xyz").read_text().splitlines(), (len(atoms), -1))
    found = np.loadtxt(lines[:, 2:].ravel(), usecols=(1, 2, 3))
    assert_allclose(found, atoms[:, :, 2:].reshape(-1, 3), rtol=0, atol=2e-3)


@pytest.mark.parametrize("units", gas.UNITS)
def test_the_virial_is_the_energys_derivative_by_strain(units: str) -> None:
    strains = [
        "x scale {}",
        "y scale {}",
        "z scale {}",
        "xy delta {}",
        "xz delta {}",
        "yz delta {}",
    ]
    script = gas.script(units, cell=24 * np.eye(3)) + load() + "compute w all pressure NULL fix\n"
    script += thermo("f_mdtug c_w[*]") + "run 0\n"
    script += "displace_atoms pulled move 1 -2 3 units box\nrun 0\n"
    small = 1e-5
    for strain in strains:
        amounts = [1 + small, (1 - small) / (1 + small), 1 / (1 - small)]
        for amount in amounts if "scale" in strain else [24 * small, -48 * small, 24 * small]:
            script += f"change_box all {strain.format(amount)} remap units box\nrun 0\n"
    rows = np.vstack(steer(script, gas.spring(3), 2))
    slopes = (rows[2::3, 1] - rows[3::3, 1]) / (2 * small)
    pressure_unit = {"real": 68568.415, "metal": 1.6021765e6}[units]
    assert abs(slopes).min() > 1
    assert_allclose(rows[1, 2:] * 24**3 / pressure_unit, -slopes, rtol=1e-6)


def test_every_field_reaches_a_client_whose_lists_change() -> None:
    """The formulas are those of tests/system/probe.h. Nothing moves, so only the bias changes."""
    script = gas.script() + dump("xu yu zu vx vy vz ix iy iz fx fy fz mass q", 1)
    run(script + "run 0")
    (atoms,) = frames("atoms.dump")
    x, v, images, own = np.split(atoms[:, :12], 4, axis=1)
    read = x + 0.5 * (1000 * v) + 3 * images + (0.25 * atoms[:, 12] - 2 * atoms[:, 13])[:, None]
    probe = BUILD / "bin" / "probe_sidecar"
    steer(script + load() + "run 6", "clients:\n- {type: probe, size: 12}", 2, probe)
    totals = np.zeros_like(own)
    for step, frame in enumerate(frames("atoms.dump")):
        epoch = step // 2
        reads, summed, pushes = (
            (np.arange(12 - (epoch + kind) % 3) ** 2 + 5 * epoch + 11 * kind) % len(x)
            for kind in range(3)
        )
        forces = own.copy()
        for j, atom in enumerate(pushes):
            forces[atom] += read[reads[j % len(reads)]] + 0.01 * totals[summed[j % len(summed)]]
        assert_allclose(frame[:, 9:12], forces, rtol=0, atol=1e-9)
        totals = forces
    assert step == 6


def test_a_molecule_that_the_image_flags_split_is_made_whole() -> None:
    script = gas.script() + "variable x equal xcm(pulled,x)\n" + thermo("v_x") + "run 0\n"
    script += "set group pulled image 2 -1 3\n" + load() + "run 0"
    whole, split = steer(script, gas.spring(1).replace("}", ", output: smd.log}"))
    assert abs(whole[0, 1] - split[0, 1]) > 5
    assert float(Path("smd.log").read_text().split()[-6]) == pytest.approx(whole[0, 1], abs=1e-3)


def test_the_traffic_does_not_grow_with_the_system(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv("OMPI_MCA_pml", "ob1,monitoring")
    monkeypatch.setenv("OMPI_MCA_pml_monitoring_enable", "2")
    monkeypatch.setenv("OMPI_MCA_pml_monitoring_enable_output", "3")
    monkeypatch.setenv("OMPI_MCA_pml_monitoring_filename", "traffic")

    def collective_bytes(side: int, steps: int) -> int:
        config = gas.spring(1) + "- {type: stream, every: 10, select: resid 1, xyz: a.xyz}"
        Path("a.xyz").unlink(missing_ok=True)
        steer(gas.script(side=side) + load() + f"run {steps}", config, 2)
        lines = [line for f in Path().glob("traffic*") for line in f.read_text().splitlines()]
        return sum(int(line.split()[3]) for line in lines if line.startswith("I\t"))

    small, large = (collective_bytes(side, 110) - collective_bytes(side, 10) for side in (3, 12))
    assert 100 * 8 * 24 < large < 100 * 1000
    assert 0 <= large - small < 10 * 8 * 8  # the chain's IDs make up to 8 ranges, in 10 frames


def test_the_virial_of_a_spring_across_the_boundary() -> None:
    """Atoms at 1 and 19 in a box of 20, on two ranks, with U = 1.5 d^2."""
    script = "units real\nregion all block 0 20 0 20 0 20\nprocessors 2 1 1\ncreate_box 1 all\n"
    script += "mass 1 1\ncreate_atoms 1 single 1 5 5\ncreate_atoms 1 single 19 5 5\n" + load()
    script += "compute w all pressure NULL fix\n" + thermo("pe c_w[1]") + dump("fx", 1) + "run 0"
    config = "clients:\n- {type: distance, select: index 0, from: index 1, image: nearest,\n"
    (found,) = steer(script, config + "   k: 3, target: 0}", 2)
    assert_allclose(found[0, 1:] * [1, 20**3 / 68568.415], [6, -12])
    assert_allclose(frames("atoms.dump"), [[-6, 6]])


def test_many_atom_variables_on_two_ranks_under_a_barostat() -> None:
    config = """variables:
  rg: {type: gyration, select: resid 1}
  wet: {type: coordination, select: resid 1, with: not resid 1, r0: 4, cutoff: 9}
clients:
- {type: harmonic, variables: [rg, wet], k: [5, 0.1], target: [2, 30], output_every: 1, table: t}
"""
    script = gas.script() + load() + "compute rg pulled gyration\n" + dump("mol xu yu zu", 200)
    script += "fix npt all npt temp 300 300 100 iso 500 500 200\n" + thermo("f_mdtug c_rg lx")
    (found,) = steer(script + "run 200", config, 2)
    rg, wet = np.loadtxt("t", usecols=(2, 5), unpack=True)
    assert_allclose(rg, found[:, 2], rtol=1e-7)
    assert_allclose(found[:, 1], 2.5 * (rg - 2) ** 2 + 0.05 * (wet - 30) ** 2, rtol=1e-6)
    last, scale = frames("atoms.dump")[-1], found[-1, 3] / 24
    chain, others = (last[(last[:, 0] == 1) == inside, 1:] for inside in (True, False))
    assert abs(scale - 1) > 0.01 and rg.min() < 0.8 * rg[0]
    assert wet[-1] == pytest.approx(coordination(chain, others, scale * gas.CELL, 4, 9), rel=1e-7)
