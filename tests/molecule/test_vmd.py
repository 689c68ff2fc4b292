"""Selections and our DCD files, against VMD itself: TUG_VMD, or `vmd` on the path."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest
from product import mdtug
from samples import DATA, dump, sample

VMD = os.environ.get("TUG_VMD", "vmd")
if not shutil.which(VMD):
    pytest.skip("VMD is not installed", allow_module_level=True)

BY_NAME = [
    *("all", "protein", "nucleic", "backbone", "sidechain", "water", "ions", "hydrogen", "noh"),
    *("carbon", "nitrogen", "oxygen", "sulfur", "alpha", "hetero", "solvent", "lipid", "acidic"),
    *("basic", "charged", "aliphatic", "aromatic", "hydrophobic", "polar", "purine", "pyrimidine"),
    "name CA N or resid 3 and name O",
    "not name CA and resid 1 to 4 9",
    "not acidic name CA or name N",
    'name "C[A-C]" "H.[12]" "O\\d"',
    "name O5' 'C1*' or resname ALA to GLY",
    'name =~ "G" and name ne CG',
    'resid =~ "^1.$" or serial 1 5 to 9 || index 20 && index < 30',
    "residue 2 10 to 12",
    "same residue as name SG OG P",
    "same resname as index 30",
    "same chain as index 0",
    "chain X A",
    "index % 7 == 3",
]
BY_PLACE = [
    "x > 3.0005 and y <= 20.0005 or z 1.0005 to 9.0005",
    "sqrt(sqr(x - 3) + y^2 + z**2) < 30",
    "(abs(x) + 1) * 2 > -y / 3",
    "within 5 of residue 1 and name CA",
    "name O and within 7.5 of residue 1 or residue 20",
    "exwithin 3.3 of residue 4 to 9",
    "not within 40 of index 0",
    "same residue as exwithin 4 of residue 5",
    "protein within 6 of index 100",
]
BY_TOPOLOGY = [
    "mass 12 or mass > 15.5",
    'charge 0.09 "-0.51" or charge < -0.605',
    "same type as index 4",
    "same segname as index 0",
    "fragment 0 2",
    "same fragment as index 50",
    "numbonds 3",
]
SYSTEMS = [
    ("adk.psf", "adk_dims.dcd", [*BY_PLACE, *BY_TOPOLOGY]),
    ("adk_closed_NAMD.psf", "adk_closed.pdb", [*BY_TOPOLOGY, "beta > 30.005", "occupancy 1"]),
    ("analysis/1k5i_c36.psf.gz", "analysis/1k5i_c36.pdb.gz", [*BY_PLACE, *BY_TOPOLOGY]),
    ("1a2c_ins_code.psf", None, [*BY_TOPOLOGY, "insertion A"]),
    ("watdyn.psf", "watdyn.dcd", [*BY_TOPOLOGY, "pbwithin 24.9 of index 0"]),
    ("1hvr.pdb", None, [*BY_PLACE, "element S", "same fragment as index 50"]),
    ("nmr_neopetrosiamide.pdb", None, ['altloc ""', "element H"]),
    ("nucl_res.pdb", None, []),
    ("1a28.pdb.gz", None, ["chain B", "beta > 40.005"]),
    ("namd_cgenff.psf", None, ["type CG2O1"]),
    ("cobrotoxin.pdb", None, ["name OW and pbwithin 9 of index 1000 2000 3000"]),
]


def vmd(script: str, folder: Path) -> list[list[str]]:
    """The lines that the script prints after `answer`."""
    (folder / "script.tcl").write_text(script + "\nquit\n")
    command = [VMD, "-dispdev", "text", "-e", str(folder / "script.tcl")]
    done = subprocess.run(command, input="", capture_output=True, text=True, timeout=120)
    return [line.split()[1:] for line in done.stdout.splitlines() if line.startswith("answer")]


@pytest.mark.parametrize(("structure", "coordinates", "more"), SYSTEMS, ids=[s[0] for s in SYSTEMS])
def test_selections(
    structure: str, coordinates: str | None, more: list[str], tmp_path: Path
) -> None:
    files = ["-s", sample(structure, tmp_path)]
    script = f"mol new {{{files[1]}}} waitfor all\n"
    if coordinates:
        files += ["-f", sample(coordinates, tmp_path)]
        script += f"mol addfile {{{files[3]}}} last 0 waitfor all\n"
    texts = BY_NAME + more
    script += "\n".join(f'puts "answer [[atomselect top {{{text}}}] list]"' for text in texts)
    wrong = {}
    for text, theirs in zip(texts, vmd(script, tmp_path), strict=True):
        # An extra atom keeps an empty answer from being an error.
        ours = mdtug("select", *files, f"index 0 or ({text})").stdout.split()
        if differing := (set(ours) ^ set(theirs)) - {"0"}:
            wrong[text] = sorted(map(int, differing))[:8]
    assert not wrong, wrong


def test_our_triclinic_dcd_opens(tmp_path: Path) -> None:
    dump("frames", DATA / "SiN_tric_namd.dcd", tmp_path / "copy.dcd")
    report = 'puts "answer [molinfo top get {numframes a b c alpha beta gamma}] '
    report += '[join [[atomselect top "index 0 77"] get {x y z}]]"'
    paths = [DATA / "SiN_tric_namd.dcd", tmp_path / "copy.dcd"]
    script = "\n".join(f"mol new {{{path}}} waitfor all\n{report}" for path in paths)
    original, copy = ([float(word) for word in line] for line in vmd(script, tmp_path))
    assert copy == pytest.approx(original, rel=1e-6)
    assert copy[6] == pytest.approx(60, abs=0.1)
