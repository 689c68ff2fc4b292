"""mdtug wrap, unwrap, join and recenter, as a user runs them."""

import math
import os
import pty
import resource
import signal
import subprocess
import termios
import time
from contextlib import suppress
from pathlib import Path

import pytest
from product import MDTUG, mdtug
from toy import SKEWED, Toy


@pytest.fixture
def toy(tmp_path: Path) -> Toy:
    return Toy(tmp_path)


def chain(count: int) -> list[tuple[int, int]]:
    return [(i, i + 1) for i in range(count - 1)]


def test_wrap_defaults_to_atoms_around_the_origin(toy: Toy) -> None:
    toy.make([[4, 6, -17]], 10, chain(3))
    assert toy.xs("wrap") == [[4, -4, 3]]
    assert toy.notes == ""
    assert toy.xs("wrap", "--center", "-5,0,0") == [[-6, -4, -7]]
    assert toy.xs("wrap", "--center", "5,0,0", "--to-origin") == [[-1, 1, -2]]
    assert toy.xs("wrap", "--select", "index 2") == [[4, 6, 3]]


def test_the_suffix_chooses_the_writer(toy: Toy) -> None:
    toy.make([[4, 6], [14, -7]], 10)
    toy.output = toy.folder / "o.XYZ"
    mdtug(*toy.arguments("wrap"))
    lines = toy.output.read_text().splitlines()
    assert lines[::4] == ["2", "2"]
    assert 'Lattice="10 0 0 0 10 0 0 0 10"' in lines[1]
    assert " step=100 " in lines[1] and " step=110 " in lines[5]
    assert [line.split()[:2] for line in lines[6:]] == [["C", "4.0000"], ["C", "3.0000"]]
    toy.output = toy.folder / "o.tpr"
    assert "not a TPR file" in toy.refusal("wrap")


def test_unwrapping_follows_a_flip_of_the_cell(toy: Toy) -> None:
    """b goes from (10, 16, 0) to (-10, 16, 0), while the atom, three cells up, stays."""
    flipped = (*SKEWED[:5], 180 - SKEWED[5])
    climb = [(1 - 10 * (y // 16), y % 16, 0) for y in range(0, 55, 6)]
    toy.make([[x] for x in [*climb, (11, 6, 0), (-9, 6, 0)]], [SKEWED] * 10 + [flipped] * 2)
    assert toy.points("unwrap")[-3:] == [[(1, 54, 0)]] * 3


def test_cell_shapes(toy: Toy) -> None:
    toy.make([[(13.5, 7.2, 0), (2, 12, 0)]], SKEWED)
    assert toy.points("wrap") == [[(13.5, 7.2, 0), (-8, -4, 0)]]
    assert toy.points("wrap", "--cell", "brick") == [[(-6.5, 7.2, 0), (-8, -4, 0)]]
    assert toy.points("wrap", "--cell", "Compact") == [[(3.5, -8.8, 0), (-8, -4, 0)]]


def test_an_axis_that_is_not_periodic(toy: Toy) -> None:
    toy.make([[(6, 7, 80)]], (10, 10, 0, 90, 90, 90))
    assert toy.points("wrap") == [[(-4, -3, 80)]]


def test_compounds_move_with_their_mass_centres(toy: Toy) -> None:
    atoms = [(1, "H", 1), (1, "O", 16), (2, "H", 1), (2, "O", 16)]
    toy.make([[3, 5.5, -3.5, -2]], 10, chain(4), atoms)
    assert toy.xs("wrap", "--compound", "residue") == [[-7, -4.5, -3.5, -2]]
    toy.make([[7, 4.8, -3.5, -2]], 10, chain(4), atoms)
    assert toy.xs("wrap", "--compound", "residue") == [[7, 4.8, -3.5, -2]]
    assert toy.xs("wrap", "--compound", "fragment") == [[-3, -5.2, -3.5, -2]]


def test_join_follows_bonds(toy: Toy) -> None:
    assert toy.make([[1, 3, 5, 7, 9, 1]], 10, chain(6)).xs("join") == [[1, 3, 5, 7, 9, 11]]
    assert toy.xs("join", "--select", "index 0 5") == [[1, 3, 5, 7, 9, 11]]
    toy.make([[9.5, 4, 0.5, 5, 7]], 10, [(0, 2), (1, 3)])
    assert toy.xs("join") == [[9.5, 4, 10.5, 5, 7]]


def test_sites_and_residues_need_no_bonds(toy: Toy) -> None:
    toy.make(
        [[9.9, 9, 0.1, 0.2]], 10, [(0, 1)], [(1, "O", 16), (1, "H", 1), (1, "M", 0), (1, "K", 39)]
    )
    assert toy.xs("join") == [[9.9, 9, 10.1, 0.2]]
    assert toy.xs("join", "--compound", "residue") == [[9.9, 9, 10.1, 10.2]]


def test_an_endless_molecule_is_reported_once(toy: Toy) -> None:
    toy.make([[1, 3, 5, 7, 9]] * 3, 10, [*chain(5), (4, 0)])
    assert toy.xs("join") == [[1, 3, 5, -3, -1]] * 3
    assert toy.notes.count("bonded to its own image") == 1


def test_unwrap_schemes(toy: Toy) -> None:
    frames = [[(5 + 8 * step) % 20] for step in range(251)] + [[5.05]]
    toy.make(frames, [20] * 251 + [20.2])
    assert toy.xs("unwrap")[-2:] == [[2005], [2025.05]]
    assert toy.xs("unwrap", "--scheme", "toroidal")[-2:] == [[2005], [2005.05]]
    assert toy.lengths[-2:] == [(20, 20, 20), (20.2, 20.2, 20.2)]


def test_unbonded_partners_stay_together(toy: Toy) -> None:
    toy.make([[37.5, 38.5, 1.5, 2.5, 19]], 40, [(0, 1), (2, 3)])
    flags = ["--center-select", "index 0 to 3", "--compound", "fragment"]
    assert toy.xs("wrap", *flags) == [[37.5, 38.5, 41.5, 42.5, 59]]
    assert toy.xs("wrap", *flags, "--to-origin") == [[-2.5, -1.5, 1.5, 2.5, 19]]


def test_recenter_follows_the_centre_across_the_boundary(toy: Toy) -> None:
    toy.make([[8, 2], [1, 2], [4, 2]], 10)
    assert toy.xs("recenter", "--center-select", "index 0") == [[8, 12], [11, 12], [14, 12]]
    assert toy.xs("wrap", "--center-select", "index 0") == [[8, 12], [1, 2], [4, 2]]


def test_a_range_of_frames(toy: Toy) -> None:
    toy.make([[8], [1], [4], [7], [0]], 10)
    assert toy.xs("unwrap", "--first", 1, "--last", 3) == [[1], [4], [7]]
    assert toy.first_step == 110
    assert toy.xs("unwrap", "--first", 3, "--last", 99) == [[7], [10]]
    assert "ends at frame 4" in toy.notes


def test_frames_keep_their_order_through_many_batches(toy: Toy) -> None:
    toy.make([[step % 4 * 2.5] * 3000 for step in range(150)], 10)
    assert toy.xs("unwrap") == [[2.5 * step] * 3000 for step in range(150)]


def test_a_truncated_last_frame_is_named_and_the_rest_kept(toy: Toy) -> None:
    toy.make([[6], [7], [8]], 10)
    toy.input.write_bytes(toy.input.read_bytes()[:-5])
    assert toy.xs("wrap") == [[-4], [-3]]
    assert toy.notes.count("frame 2 is truncated") == 1


def test_what_is_doubtful_is_said(toy: Toy) -> None:
    toy.make([[1, 6], [math.nan, 6], [math.nan, 6]], 10)
    frames = toy.xs("wrap", "--select", "x > 0", "--scheme", "toroidal")
    assert math.isnan(frames[2][0]) and frames[2][1] == -4
    assert toy.notes.count("not finite") == 1
    for words in ["frame 1 is the first", "evaluated once", "--scheme has no effect on wrap"]:
        assert words in toy.notes


def test_a_trajectory_with_no_cell_takes_the_structures(toy: Toy) -> None:
    toy.make([[6]], None)
    assert "has a periodic cell" in toy.refusal("wrap")
    toy.structure = toy.folder / "s.pdb"
    toy.structure.write_text(
        "CRYST1   10.000   10.000   10.000  90.00  90.00  90.00 P 1           1\n"
        "ATOM      1  C   MOL A   1       0.000   0.000   0.000  1.00  0.00\n"
    )
    assert toy.xs("wrap") == [[-4]]
    assert "has no cell" in toy.notes


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--compound", "chain"], "fragment"),
        (["--center", "1,2"], "--center"),
        (["--center", "1,2,3", "--center-select", "all"], "either"),
        (["--select", "nmae C"], "nmae"),
        (["--center-select", "name N"], "--center-select"),
        (["--first", "2"], "frames 0 to 1"),
        (["--first", "1", "--last", "0"], "--last"),
    ],
)
def test_bad_flags(toy: Toy, flags: list[str], words: str) -> None:
    assert words in toy.make([[1], [2]], 10).refusal("wrap", *flags)


def test_bad_files_leave_the_old_output(toy: Toy) -> None:
    toy.output.write_bytes(b"old")
    assert "has 1 atoms" in toy.make([[1]], 10, atoms=[(1, "C", 12)] * 2).refusal("wrap")
    assert "frame 1 has no cell" in toy.make([[1], [2]], [10, 0]).refusal("wrap")
    toy.make([[1], [2]], [10, (10, 10, 0, 90, 90, 90)])
    assert "frame 1: axis c" in toy.refusal("unwrap")


def test_an_input_is_never_the_output(toy: Toy) -> None:
    toy.make([[6]], 10)
    os.link(toy.input, toy.folder / "hard.dcd")
    os.symlink(toy.input, toy.folder / "soft.dcd")
    for name in ["i.dcd", "hard.dcd", "soft.dcd", "s.psf"]:
        toy.output = toy.folder / name
        assert name in toy.refusal("wrap")


@pytest.mark.parametrize("name", ["o.dcd", "o.xyz"])
def test_a_failed_write_leaves_nothing(toy: Toy, name: str) -> None:
    def limit_files() -> None:
        resource.setrlimit(resource.RLIMIT_FSIZE, (50000, 50000))

    toy.make([[6] * 1000] * 10, 10).output = toy.folder / name
    message = toy.refusal("wrap", status=1, preexec_fn=limit_files, restore_signals=False)
    assert name in message


def test_ctrl_c_leaves_nothing(toy: Toy) -> None:
    """The progress bar's terminal is stopped, which holds the run until it has been interrupted."""
    toy.make([[6] * 3000] * 150, 10)
    before = toy.files()
    screen, terminal = pty.openpty()
    termios.tcflow(terminal, termios.TCOOFF)
    with subprocess.Popen(
        [MDTUG, *toy.arguments("wrap")],
        stderr=terminal,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as run:
        while run.poll() is None and not is_writing(run.pid, toy):
            time.sleep(0.01)
        run.send_signal(signal.SIGINT)
        termios.tcflow(terminal, termios.TCOON)
    os.close(terminal)
    assert run.returncode == -signal.SIGINT
    assert b"/150 frames" in os.read(screen, 4096)
    assert toy.files() == before


def is_writing(pid: int, toy: Toy) -> bool:
    """Whether the process has put a frame into its output, which has no name yet."""
    for handle in Path(f"/proc/{pid}/fd").iterdir():
        with suppress(FileNotFoundError):
            target = handle.readlink()
            if target.parent == toy.folder and target not in (toy.input, toy.structure):
                return handle.stat().st_size > 30000
    return False


def test_an_absent_back_end_is_an_error(toy: Toy) -> None:
    toy.make([[6]], 10)
    arguments = ["wrap", "-s", toy.structure, "-f", toy.input, "-o", toy.output]
    hidden = os.environ | {"CUDA_VISIBLE_DEVICES": ""}
    assert "CUDA" in mdtug(*arguments, "--backend", "cuda", status=1, env=hidden).stderr
    assert not toy.output.exists()
    mdtug(*arguments, env=hidden)
