"""Small files as other programs write them, with values read off by eye."""

from pathlib import Path

import pytest
from product import mdtug
from xyz_frames import read_xyz

SAMPLES = Path(__file__).parent / "files"


def chosen(structure: Path | str, selection: str, *flags: str) -> list[int]:
    return [
        int(word) for word in mdtug("select", "-s", structure, *flags, selection).stdout.split()
    ]


def refusal(structure: str, text: str, selection: str = "all", *flags: str) -> str:
    Path(structure).write_text(text)
    return mdtug("select", "-s", structure, *flags, selection, status=2).stderr


def pdb(*atoms: tuple[str, str, int], flags: str = "  1.00  0.00") -> str:
    return "".join(
        f"ATOM  {i + 1:5} {name:^4} {resname:3}  {resid:4}    {3 * i:8.3f}   0.000   0.000{flags}\n"
        for i, (name, resname, resid) in enumerate(atoms)
    )


def gro(resname: str, names: str) -> str:
    lines = [f"    1{resname:5}{name:>5}    1   0.100   0.100   0.100" for name in names.split()]
    return "\n".join(["title", str(len(lines)), *lines, "3 3 3", ""])


def test_prmtop() -> None:
    path = SAMPLES / "small.prmtop"
    assert chosen(path, "resname WAT and resid 2 and name H1 H2 and type HW") == [2, 3]
    assert chosen(path, "charge -0.834 and element O and numbonds 2") == [1]
    assert chosen(path, "mass 22.99 and numbonds 0 and name 'Na+'") == [0]
    text = path.read_text()
    assert "ATOM_NAME has 3 values" in refusal("a.top", text.replace("H1  H2  ", "H1  "))
    assert "not atoms" in refusal("a.top", text.replace("       3       9", "       3      90"))


def test_tpr_of_gromacs_2026() -> None:
    """The restraint between the chain and the first ion is no bond."""
    path = SAMPLES / "small.tpr"
    assert chosen(path, "resid 3") == chosen(path, "molecule 1") == [4]
    assert chosen(path, "molecule 0 and mass 0 and name VS and x > 11.9") == [3]


def test_netcdf_keeps_its_times() -> None:
    Path("a.psf").write_text("PSF\n0 !NTITLE\n2 !NATOM\n" + "1 A 1 X C C 0 12 0\n" * 2)
    Path("a.nc").write_bytes((SAMPLES / "small.nc").read_bytes()[:-5])
    assert "frame 2 is truncated" in mdtug("convert", "-f", "a.nc", "-o", "o.dcd").stderr
    mdtug("convert", "-s", "a.psf", "-f", "o.dcd", "-o", "o.xyz")
    assert [(frame.time, frame.x[1, 2]) for frame in read_xyz("o.xyz")] == [(10, 6), (10.5, 7)]


def test_lammps_data_with_labels_and_gaps_in_its_ids() -> None:
    path = SAMPLES / "data.small"
    assert chosen(path, "type OW and charge -0.8 and mass 16 and numbonds 2 and x == 1") == [0]
    assert chosen(path, "resid 7 and name HW") == [1, 2]
    mdtug("convert", "-s", path, "-o", "o.xyz")
    assert read_xyz("o.xyz")[0].cell.flatten().tolist() == [10, 0, 0, 1, 11, 0, 2, 3, 12]
    text = path.read_text()
    assert "header says 4" in refusal("a.data", text.replace("3 atoms", "4 atoms"))
    assert "two atoms have the ID 5" in refusal("a.data", text.replace("\n40 7", "\n5 7"))
    assert "style hybrid is not read" in refusal("a.data", text.replace("# full", "# hybrid"))


@pytest.mark.parametrize(
    ("style", "row", "selection"),
    [
        ("", "1 1 4 5 6", "x == 4"),
        ("", "1 1 -0.5 4 5 6 0 0 1", "x == 4 and charge -0.5"),
        ("", "1 1 0 4 5 6", "x == 4 and charge 0"),
        ("", "1 9 1 4 5 6", "x == 4 and resid 9"),
        (" # charge", "1 1 1 4 5 6", "x == 4 and charge 1"),
    ],
)
def test_lammps_atom_styles(style: str, row: str, selection: str) -> None:
    box = "".join(f"0 9 {c}lo {c}hi\n" for c in "xyz")
    Path("a.data").write_text(f"title\n1 atoms\n{box}\nAtoms{style}\n\n{row}\n")
    assert chosen("a.data", selection) == [0]


def test_lammps_dump_is_sorted_and_unscaled() -> None:
    mdtug("convert", "-f", SAMPLES / "small.lammpstrj", "-o", "o.xyz", "--dt", "2fs")
    first, second = read_xyz("o.xyz")
    assert (first.step, second.step, second.time) == (0, 50, 0.1)
    assert first.cell.flatten().tolist() == [10, 0, 0, -2, 10, 0, 0, 0, 10]
    assert first.x.tolist() == second.x.tolist() == [[-1, 0, 0], [3, 5, 5]]
    text = (SAMPLES / "small.lammpstrj").read_text()
    Path("a.dump").write_text(text[: text.rindex("9 2")] + "8 2 0 0 0\n")
    assert "other atoms" in mdtug("convert", "-f", "a.dump", "-o", "o.xyz", status=2).stderr
    for kept in range(text.rindex("ITEM: TIMESTEP") + 1, len(text) - 4, 7):
        Path("a.dump").write_text(text[:kept])
        assert "frame 1 is truncated" in mdtug("convert", "-f", "a.dump", "-o", "o.xyz").stderr


def test_mmcif_has_the_authors_numbers() -> None:
    path = SAMPLES / "small.cif"
    assert chosen(path, "chain H and resid 59 and insertion A and beta 16.5") == [0]
    assert chosen(path, 'name "O5\'" and element O and altloc B and y == 2') == [1]
    assert chosen(path, "all") == [0, 1, 2]
    assert "first model" in mdtug("convert", "-s", path, "-o", "o.xyz").stderr
    assert read_xyz("o.xyz")[0].cell.diagonal().tolist() == [20, 30, 40]
    assert "inside a row" in refusal("a.txt", path.read_text().replace(" CA 2\n", " CA\n"))


def test_index_groups() -> None:
    Path("a.pdb").write_text(pdb(*[("C", "LIG", 1)] * 5))
    index = "-n", str(SAMPLES / "small.ndx")
    assert chosen("a.pdb", "group Protein-H or (group r_5_&_!CA)", *index) == [0, 1, 4]
    assert chosen("a.pdb", "group 'two words' and not group protein-h", *index) == [3]
    assert chosen("a.pdb", "group 0", *index) == chosen("a.pdb", "group System", *index)
    for selection, words in {
        "group Lig": "groups 4 and 5 are both named",
        "group Beyond": "has atom 9, but the structure has only 5",
        "group Water": "only System, Protein-H,",
    }.items():
        assert words in mdtug("select", "-s", "a.pdb", *index, selection, status=2).stderr
    assert "give it with -n" in mdtug("select", "-s", "a.pdb", "group 0", status=2).stderr
    Path("c.yaml").write_text(
        f"index: {index[1]}\nclients: [{{type: stream, select: group Protein-H, dcd: a.dcd}}]"
    )
    assert "2 atoms" in mdtug("check", "c.yaml", "-s", "a.pdb").stderr
    Path("bad.ndx").write_text("[ A ]\n1 2 0\n")
    message = mdtug("select", "-s", "a.pdb", "-n", "bad.ndx", "all", status=2).stderr
    assert "bad.ndx: line 2: '0' is not an atom's number" in message


def test_hydrogens_that_are_listed_last_belong_to_their_residues() -> None:
    heavy = [(name, "GLY", resid) for resid in (1, 2) for name in ("N", "CA", "C", "O")]
    Path("a.pdb").write_text(pdb(*heavy, ("H", "GLY", 1), ("H", "GLY", 2), *heavy))
    assert len(chosen("a.pdb", "protein")) == 18
    assert chosen("a.pdb", "same residue as index 0") == [0, 1, 2, 3, 8]


def test_a_column_refuses_only_what_uses_it() -> None:
    Path("a.pdb").write_text(pdb(("C", "LIG", 1), flags="   inf   nan"))
    assert chosen("a.pdb", "occupancy > 99 and not beta > 0") == [0]
    assert "beta on line 1" in refusal(
        "a.pdb", pdb(("C", "LIG", 1), flags="  1.00  1,50"), "beta 1"
    )
    assert chosen("a.pdb", "name C") == [0]


def test_a_psf_with_blank_fields() -> None:
    row = "       1      1         1    1      0.000000       72.0000           0\n"
    Path("a.psf").write_text(f"PSF\n\n       0 !NTITLE\n\n       1 !NATOM\n{row}")
    assert chosen("a.psf", "mass 72 and resid 1 and name 1 and resname ''") == [0]


def test_a_psf_keeps_long_names() -> None:
    Path("a.psf").write_text("PSF\n0 !NTITLE\n1 !NATOM\n1 A 1 LIGAND_01 C opls_287 0 12 0\n")
    Path("a.xyz").write_text("1\n\nC 0 0 0\n")
    assert "VMD reads none" in mdtug("convert", "-s", "a.psf", "-f", "a.xyz", "-o", "o.psf").stderr
    assert chosen("o.psf", "resname LIGAND_01 and type opls287") == [0]


@pytest.mark.parametrize(
    ("resname", "names", "massless"),
    [
        ("HO4", "OW HW1 HW2 MW", [3]),
        ("XYZ", "OW HW1 HW2 MW", [3]),
        ("ALA", "MN1 MN2 N CA MCB1 MCB2 CB", [0, 1, 4, 5]),
        ("OEX", "MW CA1 MN1 MN2 MN3 O1", [0]),
    ],
)
def test_sites_and_dummy_masses_weigh_nothing(
    resname: str, names: str, massless: list[int]
) -> None:
    Path("a.gro").write_text(gro(resname, names))
    assert chosen("a.gro", "mass < 0.5") == massless
