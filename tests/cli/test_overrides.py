"""--set and --simulation: each must give what the same edit of the file gives."""

from pathlib import Path

import pytest
from product import mdtug

CONFIG = """\
simulation: one
clients:
  - {type: smd, select: name CA, k: 7, velocity: 0.5, direction: &axis [0, 0, 1]}
  - &first {type: distance, select: index 0, from: index 1, k: 2, target: 3, direction: *axis}
  - {<<: *first, target: 4}
  - {type: stream, dcd: a.dcd, wrap: {compound: fragment}}
"""


def checked(text: str, *flags: str, status: int = 0) -> str:
    Path("c.yaml").write_text(text)
    done = mdtug("check", "c.yaml", *flags, status=status)
    return done.stderr if status else done.stdout


@pytest.mark.parametrize(
    ("change", "old", "new"),
    [
        ("timeout=5", "clients:", "timeout: 5\nclients:"),
        ("clients.1.k=9", "k: 7", "k: 9"),
        ("clients.smd.k=9", "k: 7", "k: 9"),
        ("SMD.K=9", "k: 7", "k: 9"),
        ("3.k=9", "target: 4", "target: 4, k: 9"),
        ("dcd=b.dcd", "a.dcd", "b.dcd"),
        ("velocity=1e-3", "0.5", "0.001"),
        ("every=7", "a.dcd", "a.dcd, every: 7"),
        ("smd.select=name CA and resid 1", "name CA", "name CA and resid 1"),
        ("wrap.center=[1, 2, 3]", "fragment", "fragment, center: [1, 2, 3]"),
        ("stream.wrap={compound: residue}", "fragment", "residue"),
        ("wrap=null", ", wrap: {compound: fragment}", ""),
        ("clients.3=null", "  - {<<: *first, target: 4}\n", ""),
        ("3.direction.1=2", "target: 4", "target: 4, direction: [2, 0, 1]"),
    ],
)
def test_a_set_is_an_edit_of_the_file(change: str, old: str, new: str) -> None:
    edited = CONFIG.replace(old, new)
    assert checked(CONFIG, "--set", change) == checked(edited) != checked(CONFIG)


@pytest.mark.parametrize("key", ["variables.d.image", "d.image", "image"])
def test_a_variable_can_be_set(key: str) -> None:
    text = """variables: {d: {type: distance, groups: [index 0, index 1], image: unwrapped}}
clients: [{type: harmonic, variables: d, k: 1, target: 2}]"""
    edited = text.replace("unwrapped", "nearest").replace("k: 1", "k: 3")
    assert checked(text, "--set", f"{key}=nearest", "--set", "k=3") == checked(edited)


def test_sets_apply_in_order_and_the_name_stays_text() -> None:
    flags = ("--set", "smd.k=8", "--set=smd.k=9", "--set", "simulation=two", "--simulation", "007")
    assert checked(CONFIG, *flags) == checked(CONFIG.replace("k: 7", "k: 9").replace("one", "007"))
    assert "--simulation: " in checked(CONFIG, "--simulation", "a/b", status=2)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ("smd.k", "write KEY=VALUE"),
        ("smd.k=", "the value is missing"),
        ("smd..k=1", "a part of the key is missing"),
        ("smd.k=stiff", "k: 'stiff'"),
        ("smd.kk=1", "unknown key"),
        ("smd.k.x=1", "'7' is one value"),
        ("smd.direction=[1, 2", "did not find expected"),
        ("k=1", "clients.1.k or clients.2.k or clients.3.k"),
        ("distance.k=1", "2 clients have the type 'distance'"),
        ("clients.0.k=1", "they count from 1 to 4"),
        ("clients.wall.k=1", "nothing there has the type 'wall'"),
        ("colour=red", "'colour' is neither"),
        ("smd.table=null", "there is no 'table' to take out"),
    ],
)
def test_an_error_names_its_flag(change: str, cause: str) -> None:
    message = checked(CONFIG, "--set", "timeout=5", "--set", change, status=2)
    assert f"c.yaml: --set {change}: " in message and cause in message


def test_an_error_in_the_file_keeps_its_line() -> None:
    message = checked(CONFIG.replace("k: 7", "k: x"), "--set", "timeout=5", status=2)
    assert "c.yaml, with --set: line 3: k: " in message
