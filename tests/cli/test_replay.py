"""`mdtug replay`, against values worked by hand from SMD's formulas."""

import math
from collections.abc import Sequence
from pathlib import Path

import pytest
import smallfiles
from product import Done, mdtug
from systems import Frame, numbers, write_dcd, write_pdb, write_psf

PICONEWTONS = 69.479


def replay(
    keys: str,
    frames: Sequence[Frame],
    *flags: object,
    masses: Sequence[float] = (12,),
    bonds: Sequence[Sequence[int]] = (),
    box: float | list[float] = 100,
    status: int = 0,
) -> Done:
    write_psf("s.psf", masses, bonds)
    write_dcd("t.dcd", frames, box if isinstance(box, list) else [box] * len(frames))
    Path("c.yaml").write_text(f"clients:\n- {{type: smd, table: pull.dat, {keys}}}\n")
    return mdtug("replay", "c.yaml", "-s", "s.psf", "-f", "t.dcd", *flags, status=status)


def table() -> list[dict[str, float]]:
    names = ["step", "time", "position", "target", "force", "energy", "work"]
    return [dict(zip(names, row, strict=True)) for row in numbers(Path("pull.dat").read_text())]


def along_x(*places: float) -> list[Frame]:
    return [[(x, 0, 0)] for x in places]


def test_the_formula_and_namds_lines() -> None:
    write_pdb("r.pdb", [(0, 0, 0)], [1])
    keys = "file: r.pdb, k: 7, k2: 2, velocity: 0.001, direction: [0, 0, 2], output_every: 10"
    assert replay(keys, [[(0.1, -0.2, 0.4)]], "--first-step", 1000).stdout == (
        "SMDTITLE: TS   CURRENT_POSITION         FORCE\n"
        "SMD  1000 0.1 -0.2 0.4 -13.8958 27.7916 291.812\n"
    )
    assert table()[0]["energy"] == pytest.approx(1.31)
    assert table()[0]["time"] == pytest.approx(2)


def test_an_atom_keeps_its_image_through_a_flip_of_the_cell() -> None:
    """b goes from (10, 16, 0) to (-10, 16, 0), while the atom, three cells up, stays."""
    b, gamma = math.hypot(10, 16), math.degrees(math.atan2(16, 10))
    cells = [(20, b, 30, 90, 90, gamma)] * 10 + [(20, b, 30, 90, 90, 180 - gamma)] * 2
    climb = [(1 - 10 * (y // 16), y % 16, 0) for y in range(0, 55, 6)]
    write_psf("s.psf", [12], [])
    smallfiles.write_dcd("t.dcd", [[x] for x in [*climb, (11, 6, 0), (-9, 6, 0)]], cells)
    pull = "type: smd, table: pull.dat, select: all, k: 1, direction: [1, 1, 0]"
    Path("c.yaml").write_text(f"clients:\n- {{{pull}}}\n")
    mdtug("replay", "c.yaml", "-s", "s.psf", "-f", "t.dcd")
    assert [row["position"] for row in table()[-3:]] == pytest.approx([54 / math.sqrt(2)] * 3)


def test_lines_and_titles_keep_their_rhythm() -> None:
    out = replay(
        "select: all, k: 1, direction: [1, 0, 0], output_every: 2", along_x(*[0] * 402)
    ).stdout
    assert [row[0] for row in numbers(out, "SMD  ")] == list(range(0, 402, 2))
    assert [i for i, line in enumerate(out.splitlines()) if "TITLE" in line] == [0, 101, 202]


def test_a_restarted_run_carries_on() -> None:
    write_pdb("r.pdb", [(10, 0, 0)], [1])
    replay(
        "file: r.pdb, k: 5, velocity: 0.0001, direction: [1, 0, 0]",
        along_x(14.6),
        "--first-step",
        50000,
    )
    assert (table()[0]["force"], table()[0]["energy"]) == pytest.approx((2, 0.4), rel=1e-5)


def test_a_selection_starts_its_schedule_at_the_first_step() -> None:
    keys = "select: all, k: 1, velocity: 0.005, steps: 2000, direction: [1, 0, 0]"
    replay(keys, along_x(3, 3, 3, 3), "--first-step", 1000, "--stride", 1000)
    assert [row["target"] for row in table()] == [0, 5, 10, 10]


def test_work_stays_once_the_target_stops() -> None:
    replay("select: all, k: 2, velocity: 0.1, steps: 30, direction: [1, 0, 0]", along_x(*[0] * 131))
    assert [row["work"] for row in table()[30:]] == pytest.approx([9] * 101)


@pytest.mark.parametrize("bonds", [[], [(0, 1)]])
@pytest.mark.parametrize("group", ["select: all", "file: r.pdb"])
def test_a_split_group_is_made_whole(bonds: Sequence[Sequence[int]], group: str) -> None:
    frame = [(29, 0, 0), (1, 0, 0)]
    write_pdb("r.pdb", frame, [1, 0.5])
    keys = f"{group}, k: 8, velocity: 1, direction: [1, 0, 0]"
    out = replay(keys, [frame] * 2, masses=(12, 4), bonds=bonds, box=30).stdout
    assert numbers(out, "SMD  ")[1] == pytest.approx(
        [1, 29.5, 0, 0, 8 * PICONEWTONS, 0, 0], rel=1e-5
    )


def test_a_chain_longer_than_the_box_is_made_whole() -> None:
    frame = [(x, 0, 0) for x in (1, 3, 5, 7, 9, 1)]
    bonds = [(i, i + 1) for i in range(5)]
    out = replay(
        "select: all, k: 1, direction: [1, 0, 0]", [frame], masses=[12] * 6, bonds=bonds, box=10
    )
    assert numbers(out.stdout, "SMD  ")[0][1] == 6


def test_atoms_spread_through_the_box_stay_where_they_are() -> None:
    frame = [(x, 0, 0) for x in (5, 30, 60, 85)]
    out = replay("select: all, k: 1, direction: [1, 0, 0]", [frame], masses=[12] * 4)
    assert numbers(out.stdout, "SMD  ")[0][1] == 45


def test_a_pull_goes_past_the_box_which_may_change() -> None:
    frames = along_x(*[(5 + 4 * i) % 20 for i in range(11)], 5.05)
    replay("select: all, k: 1, direction: [1, 0, 0]", frames, box=[20] * 11 + [20.2])
    assert [row["position"] for row in table()] == pytest.approx([*range(0, 41, 4), 40.45])


def test_the_reference_selects_by_record_and_weighs_with_the_structure() -> None:
    frame = [(0, 0, 0), (1, 0, 0), (2, 0, 0), (5, 0, 0)]
    write_pdb("r.pdb", frame, [0, 1, 0, -1], ["99999", "A0000", "A000G", "*****"])
    out = replay("file: r.pdb, k: 1, direction: [1, 0, 0]", [frame], masses=(1, 3, 9, 1)).stdout
    assert numbers(out, "SMD  ")[0][1:5] == [2, 0, 0, 0]


def test_a_reference_in_another_image_is_warned_of() -> None:
    write_pdb("r.pdb", [(1, 0, 0)], [1])
    keys = "file: r.pdb, k: 1, direction: [1, 0, 0]"
    assert "another periodic image" in replay(keys, along_x(21), box=20).stderr
    assert table()[0]["force"] == -20
    assert "warning" not in replay(keys, along_x(2), box=20).stderr


@pytest.mark.parametrize(
    ("occupancies", "masses", "words"),
    [([1, 1], (12,), "has 2 atoms, but the system has 1"), ([0], (12,), "nonzero occupancy")],
)
def test_a_bad_reference_is_named(
    occupancies: list[float], masses: Sequence[float], words: str
) -> None:
    write_pdb("r.pdb", [(0, 0, 0)] * len(occupancies), occupancies)
    done = replay("file: r.pdb, k: 1, direction: [1, 0, 0]", along_x(0), masses=masses, status=2)
    assert words in done.stderr
    assert not Path("pull.dat").exists()


def test_a_massless_group_is_refused() -> None:
    done = replay(
        "select: index 1, k: 1, direction: [1, 0, 0]", [[(0, 0, 0)] * 2], masses=(16, 0), status=2
    )
    assert "no mass" in done.stderr


def test_no_input_and_no_earlier_output_is_lost() -> None:
    Path("pull.dat").write_text("a live run's\n")
    replay("select: all, k: 1, direction: [1, 0, 0]", along_x(0))
    assert Path("pull.dat.BAK").read_text() == "a live run's\n"
    for name in ("t.dcd", "s.psf", "c.yaml", "pull.dat"):
        done = replay(
            f"select: all, k: 1, direction: [1, 0, 0], output: {name}", along_x(0), status=2
        )
        assert "give the output its own name" in done.stderr


def test_a_stream_wraps_and_thins_a_file() -> None:
    write_psf("s.psf", [12, 12, 12], [(0, 1)])
    write_dcd("t.dcd", [[(9.5, 0, 0), (0.5, 0, 0), (i, 0, 0)] for i in range(8)], [10] * 8)
    Path("c.yaml").write_text(
        "clients:\n- {type: stream, every: 6, wrap: {compound: fragment}, dcd: o.dcd}\n"
    )
    mdtug("replay", "c.yaml", "-s", "s.psf", "-f", "t.dcd", "--stride", 2)
    Path("c.yaml").write_text("clients:\n- {type: stream, xyz: o.xyz}\n")
    mdtug("replay", "c.yaml", "-s", "s.psf", "-f", "o.dcd")
    rows = numbers(Path("o.xyz").read_text(), "C ")
    assert [row[0] for row in rows] == [-0.5, 0.5, 0, -0.5, 0.5, 3, -0.5, 0.5, -4]
