"""Files that real programs wrote, against MDAnalysis."""

from pathlib import Path
from typing import Any

import pytest
from product import mdtug
from samples import DATA, dump, np, read_structure, sample

mda = pytest.importorskip("MDAnalysis")
distances = pytest.importorskip("MDAnalysis.lib.distances")
pytestmark = pytest.mark.filterwarnings("ignore")


def bonds_of(universe: Any) -> set[tuple[int, ...]]:
    return {tuple(sorted(bond)) for bond in universe.bonds.indices.tolist()}


@pytest.mark.parametrize(
    "name",
    [
        "adk.psf",
        "adk_closed_NAMD.psf",
        "nosegid.psf",
        "parmed_ala3.psf",
        "SiN_tric_namd.psf",
        "tip125_tric_C36.psf",
        "analysis/1k5i_c36.psf.gz",
        "tprs/2lyz_gmx_4.5.5.tpr",
        "tprs/2lyz_gmx_2021_double.tpr",
        "tprs/2lyz_gmx_2023.tpr",
    ],
)
def test_topology(name: str, tmp_path: Path) -> None:
    path = sample(name, tmp_path)
    ours, theirs = read_structure(path), mda.Universe(path)
    for key in ["names", "types", "resnames"]:
        assert getattr(ours, key) == list(getattr(theirs.atoms, key))
    for key in ["masses", "charges", "resids"]:
        assert getattr(ours, key) == pytest.approx(getattr(theirs.atoms, key), abs=1e-5)
    assert ours.bonds == bonds_of(theirs)


def test_tpr_numbers_residues_as_gromacs_does() -> None:
    ours, theirs = read_structure(DATA / "adk_oplsaa.tpr"), read_structure(DATA / "adk_oplsaa.gro")
    assert np.array_equal(ours.resids, theirs.resids)
    assert np.array_equal(ours.residues, theirs.residues)
    assert ours.cell == pytest.approx(theirs.cell, abs=1e-3)


@pytest.mark.parametrize(
    "name",
    [
        "1hvr.pdb",
        "1osm.pdb.gz",
        "4E43.pdb",
        "adk_open.pdb",
        "cryst_then_model.pdb",
        "model_then_cryst.pdb",
        "nmr_neopetrosiamide.pdb",
        "xl_serial.pdb",
        "grovels.gro",
        "huge_box.gro",
        "bigbox.gro.bz2",
        "sameresid_diffresname.gro",
        "two_water_gro_widebox.gro",
    ],
)
def test_coordinate_file(name: str, tmp_path: Path) -> None:
    path = sample(name, tmp_path)
    ours, theirs = read_structure(path), mda.Universe(path)
    assert ours.names == list(theirs.atoms.names)
    assert ours.resnames == list(theirs.atoms.resnames)
    assert np.array_equal(ours.resids, theirs.atoms.resids)
    assert np.allclose(ours.positions, theirs.atoms.positions, atol=1e-4)
    if theirs.dimensions is None:
        assert not ours.cell.any()
    else:
        assert np.allclose(ours.cell, theirs.trajectory.ts.triclinic_dimensions, atol=1e-3)


@pytest.mark.parametrize(
    ("bare", "full"),
    [
        ("adk_open.pdb", "adk.psf"),
        ("adk_oplsaa.gro", "adk_oplsaa.tpr"),  # triclinic, split over the boundary, TIP4P
        ("cobrotoxin.pdb", "cobrotoxin.tpr"),
        ("analysis/1k5i_c36.pdb.gz", "analysis/1k5i_c36.psf.gz"),
    ],
)
def test_derived_masses_and_bonds_are_the_force_field_s(
    bare: str, full: str, tmp_path: Path
) -> None:
    ours, truth = (read_structure(sample(name, tmp_path)) for name in (bare, full))
    assert np.allclose(ours.masses, truth.masses, atol=0.011)
    # CHARMM's rigid water also bonds its hydrogens.
    assert ours.bonds == {bond for bond in truth.bonds if truth.masses[list(bond)].max() > 2}
    assert np.array_equal(ours.fragments, truth.fragments)


def test_pbwithin_in_a_real_triclinic_cell() -> None:
    files = DATA / "SiN_tric_namd.psf", DATA / "SiN_tric_namd.dcd"
    ours = mdtug("select", "-s", files[0], "-f", files[1], "pbwithin 9 of index 0 700 4000").stdout
    universe = mda.Universe(*files)
    positions = universe.atoms.positions
    apart = distances.distance_array(positions, positions[[0, 700, 4000]], universe.dimensions)
    assert [int(word) for word in ours.split()] == np.flatnonzero(apart.min(axis=1) < 9).tolist()


def frames_of(path: Path) -> tuple[list[Any], Any]:
    reader = mda.coordinates.core.reader(str(path))
    return [ts.copy() for ts in reader], reader


@pytest.mark.parametrize(
    "name",
    [
        "adk_dims.dcd",  # CHARMM, no cell, a stale count
        "adk_gbis_tmd-fast1_NAMD.dcd",
        "SiN_tric_namd.dcd",
        "watdyn.dcd",
        "coordinates/test.dcd",
        "coordinates/test.xtc",  # too few atoms to be packed
        "coordinates/test.trr",
        "adk_oplsaa.xtc",
        "cobrotoxin.trr",
        "nmr_neopetrosiamide.pdb",
        "cryst_then_model.pdb",
        "model_then_cryst.pdb",
    ],
)
def test_copy_opens_as_the_original_does(name: str, tmp_path: Path) -> None:
    dump("frames", DATA / name, tmp_path / "copy.dcd")
    (ours, copy), (theirs, original) = frames_of(tmp_path / "copy.dcd"), frames_of(DATA / name)
    for our, their in zip(ours, theirs, strict=True):
        assert np.allclose(our.positions, their.positions, atol=1e-4)
        if their.dimensions is None:
            assert our.dimensions is None
        else:
            assert our.dimensions == pytest.approx(their.dimensions, rel=1e-5)
    if len(ours) > 1 and not name.endswith("pdb"):
        assert copy.dt == pytest.approx(original.dt, rel=1e-5)


def test_lammps_s_dcd_has_its_time_step_in_the_run_s_unit(tmp_path: Path) -> None:
    path = DATA / "lammps/ifabp_apo_100mM.dcd"
    assert "taken as 2 fs" in dump("frames", path, tmp_path / "copy.dcd").stderr
    theirs = mda.coordinates.core.reader(str(path), format="LAMMPS")
    assert frames_of(tmp_path / "copy.dcd")[1].dt == pytest.approx(theirs.dt)


def test_charmm_s_turned_cell_keeps_its_packing(tmp_path: Path) -> None:
    """No two oxygens of the liquid overlap across the boundary, as they would in a wrong cell."""
    done = dump("frames", DATA / "tip125_tric_C36.dcd", tmp_path / "copy.dcd")
    assert "rotated" in done.stderr
    ours, theirs = frames_of(tmp_path / "copy.dcd")[0], frames_of(DATA / "tip125_tric_C36.dcd")[0]
    for our, their in zip(ours, theirs, strict=True):
        assert our.dimensions == pytest.approx(their.dimensions, rel=1e-5)
        pairs = distances.self_distance_array
        assert np.allclose(pairs(our.positions), pairs(their.positions), atol=1e-4)
        assert pairs(our.positions[::3], our.dimensions).min() > 2.4


@pytest.mark.parametrize("name", ["cobrotoxin.xtc", "cobrotoxin.trr"])
@pytest.mark.parametrize("kept", [2, 40, 90, 5000])
def test_torn_gromacs_frame_is_named(name: str, kept: int, tmp_path: Path) -> None:
    whole = (DATA / name).read_bytes()
    torn = tmp_path / name
    torn.write_bytes(whole + whole[:kept])
    assert "frame 3 is truncated" in dump("frames", torn, tmp_path / "copy.dcd").stderr
    assert len(frames_of(tmp_path / "copy.dcd")[0]) == 3


@pytest.mark.parametrize(("name", "word"), [("cobrotoxin.xtc", 21), ("cobrotoxin.trr", 14)])
def test_damaged_gromacs_header_is_refused(name: str, word: int, tmp_path: Path) -> None:
    damaged = bytearray((DATA / name).read_bytes())
    damaged[4 * word] = 0x40
    (tmp_path / name).write_bytes(damaged)
    done = mdtug("select", "-s", DATA / "cobrotoxin.pdb", "-f", tmp_path / name, "all", status=2)
    assert "frame 0 is damaged" in done.stderr


def test_trr_frames_without_positions_are_passed_over(tmp_path: Path) -> None:
    with mda.lib.formats.libmdaxdr.TRRFile(str(tmp_path / "mixed.trr"), "w") as trr:
        for step in range(5):
            values = np.full((4, 3), step, np.float32)
            positions = None if step % 2 else values
            trr.write(positions, values, None, np.eye(3) * 9, step, step / 2, 0, 4)
    done = dump("frames", tmp_path / "mixed.trr", tmp_path / "copy.dcd")
    assert done.stdout.split() == ["0", "2", "0.5"]
    assert [ts.positions[0, 0] for ts in frames_of(tmp_path / "copy.dcd")[0]] == [0, 20, 40]
