"""A mistake in a config with variables gets one message that names it, and nothing is written."""

from pathlib import Path

import pytest
from product import mdtug
from replays import replay, torsion, write_system

CLEAN = """\
variables:
  d: {type: distance, groups: [index 1, index 2]}
  a: {type: angle, groups: [index 0, index 1, index 2]}
  phi: {type: dihedral, groups: [index 0, index 1, index 2, index 3]}
  gap: {type: sum, terms: {d: 2, a: -0.5}}
clients:
  - {type: record, variables: [gap], table: r.dat}
  - {type: harmonic, variables: [d, phi], k: 1, target: [2, -60]}
  - {type: wall, variables: a, k: 1, upper: 120}
"""


def test_what_check_prints_reads_back_the_same() -> None:
    Path("c.yaml").write_text(CLEAN)
    printed = mdtug("check", "c.yaml").stdout
    Path("c.yaml").write_text(printed)
    assert "terms: {d: 2, a: -0.5}" in printed and mdtug("check", "c.yaml").stdout == printed


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("type: angle", "type: bend", "line 3: type: 'bend' is not one of distance, angle"),
        ("type: angle, ", "", "line 3: a variable needs a type"),
        ("  a: {", "  D: {", "line 3: 'D' is given twice"),
        ("  a: {", "  2a: {", "line 3: '2a' cannot name a variable"),
        ("  a: {", "  a b: {", "line 3: 'a b' cannot name a variable"),
        ("  a: {", "  '': {", "line 3: '' cannot name a variable"),
        ("  a: {", "  time: {", "line 3: the name 'time' is reserved"),
        (CLEAN.split("clients")[0], "variables: [d]\n", "line 1: variables takes"),
        (CLEAN.split("clients")[0], "", "line 2: variables: "),
        (", index 3]", "]", "line 4: phi: 'groups' takes 4 selections, and has 3"),
        ("[index 1, index 2]", "[index 1]", "line 2: d: give two groups"),
        ("[index 1, index 2]", "[index 1, index 2], point: [0, 0, 0]", "line 2: d: 'point' takes"),
        ("[index 1, index 2]", "index 1, point: [0, 0]", "'point' takes three numbers"),
        ("[index 1, index 2]", "[]", "line 2: "),
        ("[index 1, index 2]", "[all, all, all]", "line 2: d: 'groups' takes at most 2"),
        ("[index 1, index 2]", "[index 1, nmae CA]", "'nmae'"),
        ("[index 1, index 2]", "[index 1, [index 2]]", "line 2: groups: "),
        ("[index 1, index 2]", "index 1, direction: [0, 0, 0]", "direction has no length"),
        ("type: angle", "type: angle, image: nearest", "line 3: unknown key: 'image'"),
        ("{d: 2, a: -0.5}", "{d: 2, b: 1}", "line 5: terms: "),
        ("{d: 2, a: -0.5}", "{d: 2, d: 1}", "twice"),
        ("{d: 2, a: -0.5}", "{d: two}", "line 5: terms: 'two'"),
        ("{d: 2, a: -0.5}", "{d: 2,5}", "line 5: terms: "),
        ("{d: 2, a: -0.5}", "[d, a]", "line 5: terms: "),
        ("{d: 2, a: -0.5}", "{}", "line 5: terms: "),
        ("{d: 2, a: -0.5}", "{gap: 1}", "line 5: gap: it depends on itself"),
        ("[d, phi]", "[d, psi]", "line 8: variables: 'psi' is not defined"),
        ("[d, phi]", "[d, d]", "twice"),
        ("[d, phi]", "[]", "line 8: variables: "),
        ("variables: [d, phi], ", "", "line 8: 'variables' is missing"),
        ("[2, -60]", "[2, -60, 0]", "target: 3 numbers are given for 2 variables"),
        ("[2, -60]", "[-2, -60]", "target: -2 is less than 0, which d never is"),
        ("[2, -60]", "[2, 60 deg]", "line 8: target: '60 deg'"),
        ("[2, -60]", "[]", "line 8: target: "),
        ("k: 1, target", "k: [1, -1], target", "line 8: k: -1 is less than 0"),
        ("k: 1, target", "k: 1, start: [0, 5], target", "start: it takes one value"),
        ("k: 1, target", "k: 1, steps: 0, target", "steps: 0 is less than 1"),
        ("upper: 120", "upper: 120, lower: 130", "'lower', 130, is above 'upper', 120"),
        ("upper: 120", "upper: none", "give 'lower', 'upper' or both"),
        ("upper: 120", "upper: 120, select: all", "with 'variables'"),
        ("upper: 120", "upper: 120, each: true", "'each'"),
        ("variables: a, ", "", "'select' is missing; give it, or 'variables'"),
        ("table: r.dat", "k: 1", "line 7: unknown key: 'k'"),
        # These need the structure.
        (", index 3]", ", index 4]", "phi: "),
        (", index 3]", ", name XX]", "phi: "),
        (", index 3]", ", index 0]", "phi: groups 1 and 4 are the same atoms"),
    ],
    ids=lambda text: text[:24],
)
def test_a_mistake_gets_one_message(old: str, new: str, words: str) -> None:
    assert old in CLEAN
    write_system([torsion(0)])
    messages = replay(CLEAN.replace(old, new, 1), status=2).splitlines()
    assert [line for line in messages if "error" in line] == messages[-1:]
    assert words in messages[-1]
    assert not Path("r.dat").exists()
