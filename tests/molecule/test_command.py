"""`mdtug select`, as a user runs it."""

from pathlib import Path

import pytest
from product import mdtug

PSF = "PSF\n2 !NATOM\n1 A 1 LIG C1 C 0 12 0\n2 A 1 LIG O1 O 0 16 0\n1 !NBOND\n1 2\n"
MODEL = """\
ATOM      1  C1  LIG A   1       {}.000   0.000   0.000  1.00  0.00
ATOM      2  O1  LIG A   1       2.000   0.000   0.000  1.00  9.00
END
"""


@pytest.fixture(autouse=True)
def files(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.psf").write_text(PSF)
    (tmp_path / "a.pdb").write_text(MODEL.format(1) + MODEL.format(3))


def test_coordinates_and_beta_come_from_the_second_file() -> None:
    select = ["select", "-s", "a.psf", "-f", "a.pdb"]
    assert mdtug(*select, "x > 1.5").stdout == "1\n"
    assert mdtug(*select, "--frame", 1, "x > 1.5").stdout == "0\n1\n"
    assert mdtug(*select, "beta 9").stdout == "1\n"
    assert "has 2 frames" in mdtug(*select, "--frame", 2, "all", status=2).stderr


def test_an_empty_selection_is_an_error() -> None:
    done = mdtug("select", "-s", "a.psf", "water", status=2)
    assert not done.stdout
    assert "'water' is empty" in done.stderr


def test_what_is_derived_is_said() -> None:
    done = mdtug("select", "-s", "a.pdb", "mass > 13 and fragment 0")
    assert done.stdout == "1\n"
    assert "no masses" in done.stderr
    assert "no bonds" in done.stderr


def test_atom_counts_must_agree(tmp_path: Path) -> None:
    (tmp_path / "one.pdb").write_text(MODEL.format(1).split("\n", 1)[1])
    done = mdtug("select", "-s", "a.psf", "-f", "one.pdb", "all", status=2)
    assert "one.pdb has 1 atoms, but the structure has 2" in done.stderr
