"""Every file of MDAnalysisTests in a format that mdtug reads, against MDAnalysis.

docs/files.md gives the reason for each difference that is allowed here.
"""

import re
import shutil
import subprocess
from pathlib import Path

import pytest
from product import MDTUG, mdtug
from samples import DATA, np, read_structure, sample

mda = pytest.importorskip("MDAnalysis")
pytestmark = pytest.mark.filterwarnings("ignore")

# By suffix: MDAnalysis's names for its parser and its reader.
FORMATS = {
    "psf": ("PSF", None),
    "prmtop|parm7|(?<=Amber/anti.)top|(?<=Amber/posfor.)top": ("TOP", None),
    "tpr": ("TPR", "TPR"),
    "pdb|ent": ("PDB", "PDB"),
    "gro": ("GRO", "GRO"),
    "xyz": ("XYZ", "XYZ"),
    "data2?": ("DATA", "DATA"),
    "lammpstrj(_long)?|dump": ("LAMMPSDUMP", "LAMMPSDUMP"),
    "dcd": (None, "DCD"),
    "xtc": (None, "XTC"),
    "trr": (None, "TRR"),
    "nc|ncdf": (None, "NCDF"),
    "coor": (None, "COOR"),
}
FILES = {
    name: formats
    for name in sorted(str(path.relative_to(DATA)) for path in DATA.rglob("*"))
    for suffix, formats in FORMATS.items()
    if re.search(rf"\.({suffix})(\.gz|\.bz2)?$", name)
    if not re.search(r"_then_.*bz2", name)  # tar archives, whatever their names say
}
# MDAnalysis reads these, and mdtug refuses them with these words.
REFUSED = {
    "cryst_then_model.pdb.gz": "not text",  # a tar archive
    "model_then_cryst.pdb.gz": "not text",
    "lammps/spce_no_coords.lammpstrj.bz2": "no columns x y z",
}
# These differ in one thing.
DIFFERS = {
    "5digitResid.pdb": "resids",
    "adk_oplsaa.pdb": "resids",
    "residwrap.gro": "resids",
    "residwrap_0base.gro": "resids",
    "conect_parsing.pdb": "bonds",
    "namd_cgenff.psf": "types",
    "coordinates/test_incomplete_vel.gro": "velocities",
    "grovels.gro": "velocities",
    "two_water_gro_multiframe.gro": "frames",
}
STYLES = {
    "lammps/albite_triclinic.data": "id type x y z",
}


def local(name: str, folder: Path) -> Path:
    """MDAnalysis leaves an index beside some trajectories."""
    path = sample(name, folder) if name.endswith(".bz2") else DATA / name
    return Path(shutil.copy(path, folder)) if path.suffix in {".xtc", ".trr"} else path


def assert_no_crash(*arguments: object) -> None:
    done = subprocess.run([MDTUG, *map(str, arguments)], capture_output=True, timeout=60)
    assert done.returncode in {0, 2}, done.stderr


@pytest.mark.parametrize("name", [name for name in FILES if FILES[name][0]])
def test_structure(name: str, tmp_path: Path) -> None:
    path, kind = local(name, tmp_path), FILES[name][0]
    try:
        parser = mda.topology.core.get_parser_for(str(path), format=kind)
        with parser(str(path)) as reading:
            options = {"atom_style": STYLES[name]} if name in STYLES else {}
            theirs = mda.Universe(reading.parse(**options), to_guess=()).atoms
    except Exception:
        return assert_no_crash("select", "-s", path, "index 0")
    if name in REFUSED:
        assert REFUSED[name] in mdtug("select", "-s", path, "all", status=2).stderr
        return
    ours = read_structure(path, "given")
    assert len(ours.names) == len(theirs)
    for key in ["names", "resnames"] + ["types"] * (kind not in {"PDB", "GRO", "XYZ"}):
        if hasattr(theirs, key) and DIFFERS.get(name) != key:
            assert getattr(ours, key) == [str(label) for label in getattr(theirs, key)], key
    for key in ["charges"] + ["masses"] * (kind != "LAMMPSDUMP" or bool(ours.masses.any())):
        if hasattr(theirs, key):
            assert np.allclose(getattr(ours, key), getattr(theirs, key), atol=1e-5), key
    if kind != "TPR" and DIFFERS.get(name) != "resids":
        assert np.array_equal(ours.resids, theirs.resids)
    if hasattr(theirs, "bonds") and DIFFERS.get(name) != "bonds":
        bonds = {tuple(sorted(bond)) for bond in theirs.bonds.indices.tolist()}
        assert bonds <= ours.bonds
        assert all(ours.masses[list(bond)].min() < 0.5 for bond in ours.bonds - bonds)


@pytest.mark.parametrize("name", [name for name in FILES if FILES[name][1]])
def test_frames(name: str, tmp_path: Path) -> None:
    path, kind, copy = local(name, tmp_path), FILES[name][1], tmp_path / "copy of it.trr"
    try:
        options = {"atom_style": STYLES[name]} if name in STYLES else {}
        if kind in {"DATA", "TPR"}:
            reader = mda.Universe(str(path), format=kind, to_guess=(), **options).trajectory
        else:
            reader = mda.coordinates.core.reader(str(path), format=kind)
        theirs = [ts.copy() for ts in reader if ts.has_positions]
    except Exception:
        return assert_no_crash("convert", "-f", path, "-o", copy)
    if name in REFUSED:
        assert REFUSED[name] in mdtug("convert", "-f", path, "-o", copy, status=2).stderr
        return
    notes = mdtug("convert", "-f", path, "-o", copy).stderr
    with mda.coordinates.core.reader(str(copy)) as copied:
        ours = [ts.copy() for ts in copied]
    assert len(ours) == len(theirs) + (DIFFERS.get(name) == "frames")
    for our, their in zip(ours, theirs, strict=False):
        mine, other = our.positions.astype(float), their.positions.astype(float)
        if kind == "LAMMPSDUMP":
            mine, other = mine - mine[0], other - other[0]
        if "rotated" in notes:
            mine, other = (np.linalg.norm(x - x[0], axis=1) for x in (mine, other))
        assert np.allclose(mine, other * (10 if kind == "TPR" else 1), atol=1e-4)
        if their.dimensions is not None:
            assert our.dimensions == pytest.approx(their.dimensions, rel=1e-4)
        if kind in {"XTC", "TRR", "NCDF"} and "time" in their.data:
            assert our.time == pytest.approx(their.time)
        if kind in {"XTC", "TRR", "LAMMPSDUMP"}:
            assert our.data["step"] == their.data["step"]
        for key in ["velocities", "forces"] * (kind in {"TRR", "NCDF", "GRO"}):
            if getattr(their, f"has_{key}") and DIFFERS.get(name) != key:
                assert np.allclose(getattr(our, key), getattr(their, key), rtol=1e-5, atol=1e-5)
