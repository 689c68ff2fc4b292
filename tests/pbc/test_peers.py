"""One pass of mdtug against the calls of gmx trjconv and MDAnalysis that do the same, on a protein
in a rhombic dodecahedron; and GROMACS, VMD and MDAnalysis on what mdtug writes."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

data = pytest.importorskip("MDAnalysisTests.datafiles")
GMX, VMD = os.environ.get("TUG_GMX", "gmx"), os.environ.get("TUG_VMD", "vmd")
if not shutil.which(GMX):
    pytest.skip("neither TUG_GMX nor the PATH gives gmx", allow_module_level=True)

import MDAnalysis as mda  # noqa: E402
import numpy as np  # noqa: E402
from MDAnalysis.analysis.align import alignto  # noqa: E402
from MDAnalysis.lib.formats.libmdaxdr import XTCFile  # noqa: E402
from product import mdtug  # noqa: E402

pytestmark = pytest.mark.filterwarnings("ignore")
SYSTEM = "-s", data.TPR, "-f", "in.xtc"


@pytest.fixture(autouse=True)
def trajectory() -> None:
    shutil.copy(data.XTC, "in.xtc")


def gmx(*arguments: object, groups: str = "") -> str:
    command = [GMX, "-nobackup", *map(str, arguments)]
    done = subprocess.run(command, input=groups, capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stderr
    return done.stdout


def frames(name: str) -> list:
    with mda.coordinates.core.reader(name) as reader:
        return [ts.copy() for ts in reader]


def assert_same(ours: str, theirs: str, tolerance: float, stamps: bool = True) -> None:
    for our, their in zip(frames(ours), frames(theirs), strict=True):
        assert np.abs(our.positions - their.positions).max() <= tolerance
        assert our.dimensions == pytest.approx(their.dimensions, abs=0.01)
        if stamps:
            assert (our.data["step"], our.time) == (their.data["step"], pytest.approx(their.time))


def test_a_range_every_second_frame_and_an_index_group() -> None:
    gmx("make_ndx", "-f", data.TPR, "-o", "a.ndx", groups="r 5-40 & ! a CA\nq\n")
    group = Path("a.ndx").read_text().rsplit("[", 1)[1].split()[0]
    flags = "-b", 150, "-e", 810, "-n", "a.ndx"
    gmx("trjconv", *SYSTEM, *flags, "-skip", 2, "-o", "gmx.xtc", groups=f"{group}\n")
    mdtug("convert", *SYSTEM, *flags, "--every", 2, "--write", f"group {group}", "-o", "o.xtc")
    assert len(frames("o.xtc")) == 4
    assert_same("o.xtc", "gmx.xtc", 0)


def test_segments_are_joined_as_by_trjcat() -> None:
    gmx("trjconv", "-f", "in.xtc", "-e", 610, "-o", "a.xtc")
    gmx("trjconv", "-f", "in.xtc", "-b", 390, "-trans", 1, 0, 0, "-o", "b.xtc")
    gmx("trjcat", "-f", "b.xtc", "a.xtc", "-o", "gmx.xtc")
    mdtug("convert", "-f", "b.xtc", "a.xtc", "-o", "o.xtc")
    assert_same("o.xtc", "gmx.xtc", 0)


def test_whole_fitted_and_stripped() -> None:
    """trjconv weighs by mass, which for alpha carbons alone is to weigh equally."""
    gmx("trjconv", *SYSTEM, "-pbc", "whole", "-o", "whole.trr", groups="System\n")
    fit = "-fit", "rot+trans", "-o", "gmx.trr"
    gmx("trjconv", "-s", data.TPR, "-f", "whole.trr", *fit, groups="C-alpha\nProtein\n")
    flags = "--fit", "name CA", "--reference", data.TPR, "--write", "protein"
    mdtug("join", *SYSTEM, *flags, "-o", "o.trr")
    for our, their in zip(frames("o.trr"), frames("gmx.trr"), strict=True):
        apart = our.positions - their.positions  # the whole reference may be in any image
        assert np.ptp(apart, axis=0).max() < 0.002
    mdtug("join", *SYSTEM, "--fit", "backbone", "--write", "protein", "-o", "o.dcd")
    moving, first = (mda.Universe(data.TPR, "whole.trr") for _ in range(2))
    backbone = "index " + " ".join(mdtug("select", "-s", data.TPR, "backbone").stdout.split())
    for our, _ in zip(frames("o.dcd"), moving.trajectory, strict=True):
        alignto(moving, first, select=backbone)
        assert np.abs(our.positions - moving.atoms.positions[:3341]).max() < 0.002


@pytest.mark.parametrize(("ur", "shape"), [("tric", "parallelepiped"), ("compact", "compact")])
def test_centred_in_the_box(ur: str, shape: str) -> None:
    """trjconv centres on the middle of a group's extent, which for one atom is that atom."""
    Path("a.ndx").write_text(
        "[ One ]\n1000\n[ All ]\n" + "\n".join(map(str, range(1, 47682))) + "\n"
    )
    flags = "-pbc", "atom", "-ur", ur, "-center", "-n", "a.ndx"
    gmx("trjconv", *SYSTEM, *flags, "-o", "gmx.trr", groups="One\nAll\n")
    flags = "--center-select", "group One", "--in-box", "--cell", shape, "-n", "a.ndx"
    mdtug("wrap", *SYSTEM, *flags, "-o", "o.trr")
    for our, their in zip(frames("o.trr"), frames("gmx.trr"), strict=True):
        apart = np.abs(our.positions - their.positions).max(axis=1)
        assert np.count_nonzero(apart > 0.002) < 30  # those that rounding puts on the boundary


@pytest.mark.parametrize("suffix", ["xtc", "trr", "gro", "pdb"])
def test_gromacs_opens_what_is_written(suffix: str) -> None:
    mdtug("convert", *SYSTEM, "--write", "protein", "-o", f"o.{suffix}")
    gmx("trjconv", *SYSTEM, "-o", "gmx.xtc", groups="Protein\n")
    structure = "o.gro" if suffix == "gro" else "o.pdb"
    gmx("trjconv", "-s", structure, "-f", f"o.{suffix}", "-o", "again.xtc", groups="System\n")
    assert_same("again.xtc", "gmx.xtc", 1e-4)


@pytest.mark.parametrize("suffix", ["xtc", "trr", "gro", "pdb", "dcd", "xyz"])
def test_vmd_and_mdanalysis_open_what_is_written(suffix: str) -> None:
    if not shutil.which(VMD):
        pytest.skip("VMD is not installed")
    mdtug("convert", *SYSTEM, "--write", "protein", "-o", "o.psf")
    mdtug("convert", *SYSTEM, "--write", "protein", "-o", f"a.{suffix}")
    expected = frames("in.xtc")
    Path("s.tcl").write_text(
        f"mol new o.psf\nmol addfile a.{suffix} waitfor all\n"
        'puts "answer [molinfo top get numframes] '
        '[join [[atomselect top "resid 214 and name CA"] get {index x y z}]]"\nquit\n'
    )
    command = [VMD, "-dispdev", "text", "-e", "s.tcl"]
    said = subprocess.run(command, input="", capture_output=True, text=True, timeout=120).stdout
    count, index, *x = map(float, said.split("\nanswer")[1].splitlines()[0].split())
    assert count == 10 and x == pytest.approx(expected[9].positions[int(index)], abs=1e-3)
    seen = mda.Universe("o.psf", f"a.{suffix}").trajectory
    assert len(seen) == (1 if suffix == "gro" else 10)  # MDAnalysis reads a GRO's first frame
    for our, their in zip(seen, expected, strict=False):
        assert np.abs(our.positions - their.positions[:3341]).max() < 1e-3


@pytest.mark.parametrize("count", [9, 10, 11, 500])
@pytest.mark.parametrize("spread", [0, 0.03, 1, 400, 3000, 9e4])
def test_xtc_packing_in_both_directions(count: int, spread: float) -> None:
    """From atoms on top of each other to a box too large for one number, in groups of any size."""
    random = np.random.default_rng(count)
    jumps = random.normal(0, 0.08, (count, 3)) * random.choice([0.1, 1, 1, 9], (count, 1))
    far = random.uniform(-spread, spread, (count, 3)) * (random.random((count, 1)) < 0.15)
    x = (np.cumsum(jumps, axis=0) * bool(spread) + far).astype(np.float32)
    with XTCFile("theirs.xtc", "w") as file:
        file.write(x, np.eye(3) * 5, 7, 1.5, 1000)
    mdtug("convert", "-f", "theirs.xtc", "-o", "o.trr")
    mdtug("convert", "-f", "o.trr", "-o", "o.xtc")
    theirs = frames("theirs.xtc")[0].positions
    for name in "o.trr", "o.xtc":
        assert frames(name)[0].positions == pytest.approx(theirs, rel=5e-7, abs=1e-6)


def test_a_tpr_of_the_installed_gromacs() -> None:
    """With CMAP, virtual sites, position restraints, and a restraint between two molecules."""
    mdtug("convert", "-s", data.PDB_helix, "--write", "noh", "-o", "helix.pdb")
    flags = "-ff", "charmm27", "-water", "tip4p", "-vsite", "hydrogens", "-ignh"
    gmx("pdb2gmx", "-f", "helix.pdb", *flags, "-o", "a.gro")
    gmx("editconf", "-f", "a.gro", "-box", 6, "-o", "a.gro")
    gmx("solvate", "-cp", "a.gro", "-cs", "tip4p", "-maxsol", 2, "-o", "a.gro", "-p", "topol.top")
    count = int(Path("a.gro").read_text().splitlines()[1])
    with Path("topol.top").open("a") as topology:
        topology.write(f"[ intermolecular_interactions ]\n[ bonds ]\n1 {count - 3} 6 0.3 100\n")
    Path("a.mdp").write_text("define = -DPOSRES\nconstraints = all-bonds\n")
    gmx("grompp", "-f", "a.mdp", "-c", "a.gro", "-r", "a.gro", "-o", "a.tpr", "-maxwarn", 9)
    gmx("editconf", "-f", "a.tpr", "-o", "gmx.gro")
    mdtug("convert", "-s", "a.tpr", "-o", "o.gro")
    ours, theirs = (Path(name).read_text().splitlines()[1:] for name in ("o.gro", "gmx.gro"))
    assert [line[:44] for line in ours] == [line[:44] for line in theirs]
    assert len(mdtug("select", "-s", "a.tpr", "molecule 0").stdout.split()) == count - 8
    assert mdtug("select", "-s", "a.tpr", "molecule 2 and mass 0").stdout == f"{count - 1}\n"
    dummies = mdtug("select", "-s", "a.tpr", 'name "M[CN].*" and mass > 1').stdout
    assert dummies == mdtug("select", "-s", "a.gro", 'name "M[CN].*" and mass 0').stdout
