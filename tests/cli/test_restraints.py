"""The built-in restraints in `mdtug replay` and `mdtug check`, against values worked by hand."""

from collections.abc import Sequence
from pathlib import Path

import pytest
from product import mdtug
from systems import Frame, write_dcd, write_pdb, write_psf

BOND = "select: index 1, from: index 0"
NAN = float("nan")


def replay(
    keys: str, frames: Sequence[Frame], *flags: object, boxes: Sequence[float] = (), status: int = 0
) -> str:
    write_psf("s.psf", [12, 4, 4][: len(frames[0])])
    write_dcd("t.dcd", frames, boxes or [20] * len(frames))
    Path("c.yaml").write_text(f"clients:\n- {{table: r.dat, type: {keys}}}\n")
    return mdtug("replay", "c.yaml", "-s", "s.psf", "-f", "t.dcd", *flags, status=status).stderr


def check(**expected: Sequence[float]) -> None:
    names = ["step", "time", "position", "target", "force", "energy", "work"]
    rows = [line.split() for line in Path("r.dat").read_text().splitlines() if line[0] != "#"]
    for name, values in expected.items():
        found = [float(row[names.index(name)]) for row in rows]
        assert found == pytest.approx(values, nan_ok=True), name


def apart(*distances: float) -> list[Frame]:
    return [[(1, 0, 0), (1 + distance, 0, 0)] for distance in distances]


def test_a_late_start_and_its_restart() -> None:
    keys = f"distance, {BOND}, k: 2, target: 0, velocity: 0.005, start: 1000, steps: 2000"
    replay(keys, apart(1, 1, 1, 1, 1), "--stride", 1000)
    check(target=[0, 0, 5, 10, 10], force=[-2, -2, 8, 18, 18], work=[0, 0, 15, 80, 80])
    replay(keys, apart(1), "--first-step", 2000)
    check(target=[5], energy=[16])


def test_the_target_and_the_start_default_to_the_first_step() -> None:
    keys = f"distance, {BOND}, k: 2, velocity: 0.5, output_every: 2"
    assert "the target is 3 at step 10" in replay(keys, apart(3, 4, 5), "--first-step", 10)
    check(step=[10, 12], position=[3, 5], target=[3, 4])


def test_groups_in_different_images() -> None:
    keys = f"distance, {BOND}, k: 3, target: 0"
    assert "18.0 A apart, but 2.0 A with 'image: nearest'" in replay(keys, apart(18))
    check(position=[18])
    assert "warning" not in replay(keys + ", image: nearest", apart(18))
    check(position=[2], energy=[6])
    assert "warning" not in replay(keys, apart(8, 16, 4))
    check(position=[8, 16, 24])


def test_centres_that_coincide_get_finite_values() -> None:
    replay(f"distance, {BOND}, k: 2, target: 1", apart(0))
    check(position=[0], energy=[1])


def test_groups_may_overlap() -> None:
    replay("distance, select: index 1, from: all, k: 2, target: 0", apart(4))
    check(position=[3])


def test_a_constant_force_works_along_the_way() -> None:
    replay("force, select: index 1, force: 3, direction: [2, 0, 0]", apart(1, 2, 4))
    check(position=[2, 3, 5], target=[NAN] * 3, energy=[-6, -9, -15], work=[0, 3, 9])


def test_walls_act_only_outside() -> None:
    replay(f"wall, {BOND}, k: 2, lower: 2, upper: 5", apart(1, 3, 4, 7))
    check(target=[2, 2, 5, 5], force=[2, 0, 0, -4], energy=[1, 0, 0, 4], work=[0] * 4)
    replay("wall, select: all, each: true, direction: [1, 0, 0], k: 2, upper: 3", apart(4))
    check(position=[3], force=[-4], energy=[4])


def test_a_reference_file_may_be_wrapped_otherwise() -> None:
    write_pdb("r.pdb", [(5, 5, 5), (19, 0, 0), (0, -40, 0)], [0, 0, 0])
    keys = "position, select: index 1 2, file: r.pdb, k: 2"
    frame = [(0, 0, 0), (0, 0, 0), (0, 0, 7)]
    replay(keys, [frame])
    check(position=[5], force=[-8], energy=[50])
    replay(keys + ", axes: xy", [frame])
    check(energy=[1])


@pytest.mark.parametrize(("scale", "energy"), [("true", 0), ("false", 1)])
def test_the_reference_can_follow_the_cell(scale: str, energy: float) -> None:
    keys = f"position, select: all, k: 2, scale: {scale}"
    replay(keys, [[(10, 0, 0)], [(11, 0, 0)]], boxes=[20, 22])
    check(energy=[0, energy])


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ("distance, select: all, k: 1", "give 'from', 'direction' or both"),
        ("distance, select: all, from: index 0 1, k: 1", "are the same atoms"),
        ("distance, select: all, from: index 2, k: 1", "index"),
        ("distance, select: all, from: name, k: 1", "line 2: distance"),
        (f"distance, {BOND}", "'k' is missing"),
        (f"distance, {BOND}, k: -1", "less than 0"),
        (f"distance, {BOND}, k: 1, target: -1", "target: -1 is less than 0"),
        (f"distance, {BOND}, k: 1, target: nan", "target: 'nan' is not a finite number"),
        (f"distance, {BOND}, k: 1, start: 1.5", "start: '1.5' is not a whole number"),
        ("force, select: all, force: 1, direction: [0, 0, 0]", "direction has no length"),
        ("force, select: all, force: 1, direction: up", "direction: 'up' is not three numbers"),
        ("force, select: all, force: 1, direction: [0, 0, 1], image: nearest", "'from'"),
        (f"wall, {BOND}, k: 1", "give 'lower', 'upper' or both"),
        (f"wall, {BOND}, k: 1, lower: 3, upper: 2", "is above 'upper'"),
        (f"wall, {BOND}, k: 1, upper: 2, each: true", "'each' takes a 'direction'"),
        ("position, select: all, k: 1, file: r.pdb", "has 1 atoms, but the system has 2"),
        ("position, select: all, k: 1, file: s.psf", "has no coordinates"),
    ],
)
def test_bad_input_is_named_and_writes_nothing(keys: str, words: str) -> None:
    write_pdb("r.pdb", [(0, 0, 0)], [1])
    assert words in replay(keys, apart(1), status=2)
    assert not Path("r.dat").exists()
