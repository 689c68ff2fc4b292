"""The config's `replicas:`, as `check`, `replay` and `attach` take it."""

import re
from pathlib import Path

import pytest
from product import mdtug
from smallfiles import write_dcd, write_psf

BIAS = """simulation: set
variables:
  a: {type: distance, groups: [index 0, index 1]}
  b: {type: distance, groups: [index 0, index 2]}
clients:
  - {type: harmonic, variables: [a, b], k: 2, target: [0, 0], table: w.dat, output_every: 1}
"""


def write(replicas: str, more: str = "") -> None:
    Path("c.yaml").write_text(f"replicas: {replicas}\n{BIAS}{more}")


def listed(*flags: str) -> list[str]:
    return re.findall(r"^# replica \d+: (.*)", mdtug("check", "c.yaml", *flags).stdout, re.M)


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ("{from: 12, to: 14, step: 1}", "12 13 14"),
        ("{from: 0.3, to: 0, step: -0.1}", "0.3 0.2 0.1 0"),
        ("{FROM: 3, to: 0.5, step: -1}", "3 2 1"),
        ("[5, [1, 2]]", "5 1,2"),
    ],
)
def test_values(values: str, expected: str) -> None:
    write(f"{{windows: {{target: {values}}}}}")
    assert [line.split("target=")[1] for line in listed()] == expected.split()


def test_order_and_a_greater_count_renumbers_none() -> None:
    write("{seed: 7, grid: {target.1: [1, 2], target.2: [3, 4, 5]}, windows: {k: [8, 9]}}")
    windows = [
        f"target.1={a} target.2={b} k={k}" for k in (8, 9) for a in (1, 2) for b in (3, 4, 5)
    ]
    assert listed() == [f"seed={7 + i} {window}" for i, window in enumerate(windows)]
    assert listed("--set", "replicas.count=2") == [
        f"seed={7 + i} {window}" for i, window in enumerate(2 * windows)
    ]


def test_a_replay_has_the_windows_energy_in_a_table_of_its_own() -> None:
    write("{windows: {k: [2, 4], target: [[1, 1], [2, 7]]}}")
    write_psf("s.psf", [(1, "C", 12)] * 3)
    write_dcd("t.dcd", [[(0, 0, 0), (3, 0, 0), (0, 4, 0)]], [50])
    for replica in (0, 1):
        mdtug("replay", "c.yaml", "-s", "s.psf", "-f", "t.dcd", "--replica", replica)
    energies = [float(Path(f"w-{i}.dat").read_text().split()[-2]) for i in (0, 1)]
    assert energies == [2 / 2 * (4 + 9), 4 / 2 * (1 + 9)]


def test_a_check_says_each_thing_once() -> None:
    write("{windows: {b.groups.2: [index 1, index 1, index 1 to 2]}}")
    write_psf("s.psf", [(1, "C", 12)] * 3)
    notes = mdtug("check", "c.yaml", "-s", "s.psf").stderr
    assert re.findall(r"b: group 2 has (\d)", notes) == ["1", "2"]


def test_names_outputs_and_ports() -> None:
    Path("a.b").mkdir()
    stream = "dcd: a.b/frames, xyz: /dev/null, imd: {}, publish: {port: 0}"
    write("{count: 12}", f"  - {{type: stream, every: 1, {stream}}}\n")
    shown = mdtug("check", "c.yaml", "--replica", 11, "--simulation", "x").stdout
    for text in (
        "simulation: x-11",
        "/w-11.dat",
        "/a.b/frames-11",
        " /dev/null",
        "8899",
        "port: 0",
    ):
        assert f"{text}\n" in shown
    assert "'set-3'" in mdtug("attach", "c.yaml", "--replica", 3, "--wait", 0, status=1).stderr


def test_an_alias_is_varied_in_one_place() -> None:
    Path("c.yaml").write_text(
        "replicas: {windows: {1.k: [3]}}\n"
        "clients: [&w {type: distance, select: index 0, from: index 1, k: 1}, *w]"
    )
    assert re.findall(r" k: (\d)", mdtug("check", "c.yaml").stdout) == ["3", "1"]


@pytest.mark.parametrize(
    ("replicas", "words", "cause"),
    [
        ("4", "check", "line 1: expected 'key: value' pairs, such as 'count: ...'"),
        ("{count: 0}", "check", "count: 0 is less than 1"),
        ("{count: 1e15, windows: {k: [1, 2]}}", "check", "at most 10000 replicas"),
        ("{grid: {k: {from: 0, to: 1e300, step: 1e-300}}}", "check", "at most 10000 replicas"),
        ("{grid: {k: &r {from: 0, to: 100, step: 1}, target: *r}}", "check", "at most 10000"),
        ("{windows: {k: {from: 2, to: 1, step: 1}}}", "check", "do not lead from 2 to 1"),
        ("{windows: {k: {from: 1, to: 2, step: 0}}}", "check", "steps of 0"),
        ("{windows: {k: []}}", "check", "give a list of values"),
        ("{windows: [1, 2]}", "check", "keys with their values"),
        ("{windows: {k: [1, 2], target: [1]}}", "check", "2 values and another 1"),
        ("{windows: {kk: [1]}}", "check", "line 1: kk: 'kk' is neither a key"),
        ("{windows: {simulation: [x]}}", "check", "only the keys of clients and variables"),
        ("{windows: {k: [1], harmonic.k: [2]}}", "check", "gives this key twice"),
        ("{windows: {k: [1, 2, -3]}}", "check", "replica 2: c.yaml: line 1: k: -3 is less"),
        ("{windows: {k: [1, 2]}}", "check --set k=3", "--set cannot give one"),
        ("{count: 2}", "check --replica 2", "no replica 2; they count from 0 to 1"),
        ("{count: 2}", "attach", "it has 2 replicas; choose one"),
        ("{count: 2}", "check --set replicas=null --replica 0", "it has no 'replicas:'"),
        ("{count: 3}", "check", "8888 and 8890 must be at least 3 apart"),
        ("{count: 2}", "check --set stream.imd.port=65535", "would pass port 65535"),
    ],
)
def test_mistakes(replicas: str, words: str, cause: str) -> None:
    ports = "apart" in cause or "port" in cause
    write(replicas, "  - {type: stream, every: 1, imd: {}, publish: {}}\n" if ports else "")
    assert cause in mdtug(*words.split(), "c.yaml", status=2).stderr
