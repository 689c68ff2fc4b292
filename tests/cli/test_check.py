"""`mdtug check`: configs as people write them, and as they get them wrong."""

from pathlib import Path

import pytest
from product import ROOT, Done, mdtug
from systems import write_psf

CLEAN = """\
simulation: dhfr
clients:
  - type: smd
    select: name C0
    k: 7
    velocity: 0.00002
    direction: [0, 0, 1]
  - type: stream
    wrap: {compound: fragment, center: [1, 2, 3]}
    dcd: "a: b #c.dcd"
"""


def check(text: str | bytes, *flags: object, status: int = 0) -> Done:
    Path("c.yaml").write_bytes(text if isinstance(text, bytes) else text.encode())
    return mdtug("check", "c.yaml", *flags, status=status)


@pytest.mark.parametrize("path", sorted((ROOT / "conf").glob("*.yaml")), ids=lambda path: path.name)
def test_shipped_configs_are_valid(path: Path) -> None:
    assert "- type: " in mdtug("check", path).stdout


def test_the_reference_names_every_key() -> None:
    reference = (ROOT / "conf" / "reference.yaml").read_text()
    for text in (
        "x: 1",
        "clients: [{type: smd, x: 1}]",
        "clients: [{type: plugin, x: 1}]",
        *(
            f"clients: [{{type: {name}, x: 1}}]"
            for name in ("distance", "force", "position", "wall")
        ),
        "clients: [{type: stream, x: 1}]",
        "clients: [{type: remote, x: 1}]",
        "clients: [{type: stream, wrap: {x: 1}}]",
    ):
        for key in check(text, status=2).stderr.split("is not one of ")[1].strip().split(", "):
            assert f" {key}:" in reference.replace("\n", " ")


def test_it_prints_the_defaults_as_a_config() -> None:
    printed = check(CLEAN).stdout
    for line in (
        "timeout: 60",
        "k2: 0",
        "velocity: 2e-05",
        "output_every: 1",
        "cell: parallelepiped",
    ):
        assert line in printed
    assert check(printed).stdout == printed


@pytest.mark.parametrize(
    "text",
    [
        CLEAN.replace("\n", "\r\n"),
        "\ufeff" + CLEAN,
        CLEAN.encode("utf-16"),
        CLEAN.replace("\n", "  \n"),
        "---\n" + CLEAN + "---\n",
        CLEAN.replace("k: 7", "K: '7.0' # stiff")
        .replace("smd", "SMD")
        .replace("fragment", "Fragment"),
        CLEAN.replace("[0, 0, 1]", "0 0 1"),
        CLEAN.replace("[0, 0, 1]", "\n      - 0\n      - 0\n      - +1"),
    ],
    ids=range(8),
)
def test_the_form_does_not_matter(text: str | bytes) -> None:
    assert check(text).stdout == check(CLEAN).stdout


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("k: 7", "kk: 7", "line 5: unknown key: 'kk'"),
        ("k: 7", "k: 7\n    K: 8", "line 6: 'k' is given twice"),
        ("    k: 7\n", "", "'k' is missing"),
        ("k: 7", "k:", "k: the value is missing"),
        ("k: 7", "k: -7", "-7 is less than 0"),
        ("k: 7", "k: 7,5", "decimals with a point"),
        ("k: 7", "k: nan", "not a finite number"),
        ("k: 7", "k: [7]", "one value"),
        ("k: 7", "k: 7\n    output_every: 0", "less than 1"),
        ("k: 7", "k: 7\n    output_every: 2.5", "whole number"),
        ("k: 7", "k: 7\n    file: r.pdb", "either 'select' or 'file'"),
        ("    k: 7", "\tk: 7", "indent with spaces"),
        ("[0, 0, 1]", "[0, 0, 0]", "no length"),
        ("[0, 0, 1]", "[0, 1]", "three numbers"),
        ("name C0", "nmae C0", "'nmae'"),
        ("type: smd", "type: tmd", "'tmd' is not one of smd, stream"),
        ("fragment", "molecules", "not one of atom, residue, fragment"),
        ("    wrap:", "    select: within 5 of name C0\n    wrap:", "write 'xyz' instead"),
        ("dhfr", "a/b", "cannot name a simulation"),
        ("simulation: dhfr", "version: 2\nnew: 1", "has version 2"),
        ("simulation: dhfr", "version: 2", "has version 2"),
        ("clients:", "---\nclients:", "a second document"),
        ("k: 7", "k: " + "[" * 100000, "more than 16 levels"),
        ("k: 7", "k: 7 #" + "x" * 2**22, "larger than"),
        (CLEAN, "", "empty"),
        (CLEAN, "clients: smd", "must be a list"),
    ],
    ids=range(26),
)
def test_a_mistake_gets_one_message(old: str, new: str, words: str) -> None:
    done = check(CLEAN.replace(old, new), status=2)
    assert words in done.stderr
    assert done.stderr.count("\n") == 1
    assert not done.stdout


def test_a_structure_checks_the_atoms_and_nothing_is_written() -> None:
    write_psf("s.psf", [12, 1])
    assert "1 atoms of 12 amu" in check(CLEAN, "-s", "s.psf").stderr
    assert "is empty" in check(CLEAN.replace("C0", "CA"), "-s", "s.psf", status=2).stderr
    assert (
        "index 2 is out of range"
        in check(CLEAN.replace("name C0", "index 0 2"), "-s", "s.psf", status=2).stderr
    )
    assert sorted(path.name for path in Path().iterdir()) == ["c.yaml", "s.psf"]


def test_paths_are_relative_to_the_config() -> None:
    Path("in").mkdir()
    write_psf("in/s.psf", [12])
    Path("in/c.yaml").write_text("structure: s.psf\n" + CLEAN)
    assert f"{Path('in').resolve()}/a: b #c.dcd" in mdtug("check", "in/c.yaml").stdout
