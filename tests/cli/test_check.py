"""`mdtug check`: configs as people write them, and as they get them wrong."""

import itertools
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
# Of CLEAN's pull: a whole row, and one that a crash has torn.
STATE = f"# mdtug smd state, version 1, pull 17ab248fbadbe569\n0 0 9{' 0.5' * 21} ;\n100 0 9 0.5\n"


def check(text: str | bytes, *flags: object, status: int = 0) -> Done:
    Path("c.yaml").write_bytes(text if isinstance(text, bytes) else text.encode())
    return mdtug("check", "c.yaml", *flags, status=status)


@pytest.mark.parametrize("path", sorted((ROOT / "conf").glob("*.yaml")), ids=lambda path: path.name)
def test_shipped_configs_are_valid(path: Path) -> None:
    assert "- type: " in mdtug("check", path).stdout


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
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(": ", ":\t", 5).replace("\n", "\t\n"),
        CLEAN.replace("0.00002", "2E-5").replace("k: 7", "k: !!float 7"),
        CLEAN.replace("name C0", ">\n      name\n      C0"),
        CLEAN.replace("[0, 0, 1]", "[0, 0, &one 1]").replace("[1, 2, 3]", "[*one, 2, 3]"),
        CLEAN.replace("k: 7", "<<: [{K: 7, velocity: 1}, {k: 8}]"),
    ],
    ids=itertools.count(),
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
        ("k: 7", "k = 7", "line 5: could not find expected ':'"),
        ("    k: 7", "   k: 7", "line 5: did not find"),
        ("name C0", "'name C0", "line 4: found unexpected end"),
        ("k: 7", "k: 7 kcal", "no unit"),
        ("k: 7", "k: 7\n    steps: 100_000", "thousands unparted"),
        ("0.00002", "\u22120.00002", "typographic dash"),
        ("name C0", "name C0\u00a0C1", "line 4: 'name C0\u00a0C1' holds a no-break"),
        ("k: 7", "k:\u00a07", "no-break"),
        ("name C0", "\u201cname C0\u201d", "curly quotes"),
        ("k: 7", "k: 7\n    table: null", "no file name"),
        ("k: 7", "k: 7\n    table: Off", "no file name"),
        ("k: 7", "k: 7\n    table: $SCRATCH", "not expanded"),
        ("k: 7", "k: 7\n    table: !include more", "tags such as"),
        ("a: b #c", "C:\\data", "single quotes"),
        ("{compound: fragment, center: [1, 2, 3]}", "no", "wrap: it takes keys"),
        ("simulation: dhfr", "```yaml", "remove the ```"),
        ("k: 7", "k: *k", "needs an &name"),
        ("k: 7", "<<: 7", "<< takes a mapping"),
        ("k: 7", "a" + "\u529b" * 30 + ": 7", "\u529b??'"),
        ("k: 7", "k: &loop [*loop]", "aliases written out"),
        (
            "k: 7",
            "k: [&a0 x" + "".join(f", &a{i + 1} [*a{i}, *a{i}, *a{i}]" for i in range(12)) + "]",
            "aliases written out",
        ),
        ("k: 7", "k: [&a " + "x" * 2**20 + ", *a" * 4 + "]", "aliases written out"),
        (
            "simulation",
            "".join(f"%TAG !a{i}! x\n" for i in range(200000)) + "---\nsimulation",
            "tags",
        ),
    ],
    ids=itertools.count(),
)
def test_a_mistake_gets_one_message(old: str, new: str, words: str) -> None:
    done = check(CLEAN.replace(old, new), status=2)
    assert words in done.stderr
    assert done.stderr.count("\n") == 1
    assert not done.stdout


def test_a_client_can_be_a_changed_copy_of_another() -> None:
    first = "{type: smd, select: all, k: 7, direction: [0, 0, 1]}"
    merged = f"clients: [&a {first}, &b {{<<: *a, k: 2}}, {{k2: 1, <<: *b}}]"
    spelled = f"clients: [{first}, {first.replace('7', '2')}, {first.replace('7', '2, k2: 1')}]"
    assert check(merged).stdout == check(spelled).stdout


def test_another_encoding_is_named_with_its_line() -> None:
    done = check(CLEAN.replace("k: 7", "k: 7 # per \u00c5").encode("cp1252"), status=2)
    assert "line 5" in done.stderr and "UTF-8" in done.stderr


def test_a_state_file_is_read_as_saved_or_refused() -> None:
    write_psf("s.psf", [12, 1])
    config = CLEAN.replace("k: 7", "k: 7\n    state: s.state")
    Path("s.state").write_text(STATE, newline="\r\n")
    check(config, "-s", "s.psf")
    Path("s.state").write_text(STATE, newline="\r")
    assert "CR alone" in check(config, "-s", "s.psf", status=2).stderr
    Path("s.state").write_text(STATE.replace("0.5", "0,5", 1))
    assert "line 2 is not 24 numbers" in check(config, "-s", "s.psf", status=2).stderr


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


def test_too_many_streams_are_refused_without_a_structure() -> None:
    streams = [f"{{type: stream, xyz: {number}.xyz}}" for number in range(17)]
    Path("c.yaml").write_text(f"clients: [{', '.join(streams[:16])}]")
    mdtug("check", "c.yaml")
    Path("c.yaml").write_text(f"clients: [{', '.join(streams)}]")
    assert "16 of them streams" in mdtug("check", "c.yaml", status=2).stderr
