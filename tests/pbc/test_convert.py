"""Choosing frames and atoms, joining segments, fitting, and the formats, on small files."""

import gzip
import itertools
import re
import struct
from pathlib import Path

import numpy as np
import pytest
from product import mdtug
from smallfiles import read_dcd, write_dcd, write_psf
from xyz_frames import kabsch, read_xyz

RANDOM = np.random.default_rng(15)
SHAPE = RANDOM.normal(0, 4, (12, 3))
FORMATS = {"dcd": 1e-4, "xtc": 0.0051, "trr": 1e-4, "pdb": 0.0006, "gro": 0.0051, "xyz": 1e-4}


@pytest.fixture(autouse=True)
def structure() -> None:
    atoms = [(i // 4 + 1, f"C{i % 4}", 12) for i in range(12)]
    write_psf("s.psf", atoms, [(i, i + 1) for i in range(11) if i % 4 != 3])


def convert(
    *flags: object, output: str = "o.xyz", status: int = 0, command: str = "convert"
) -> str:
    return mdtug(command, "-s", "s.psf", *flags, "-o", output, status=status).stderr


def segment(name: str, first_step: int, count: int, mark: float = 0) -> str:
    """Frames 100 steps of 2 fs apart. Atom 0 is at (step / 100, mark, 0)."""
    frames = [SHAPE - SHAPE[0] + (first_step / 100 + i, mark, 0) for i in range(count)]
    write_dcd("segment.dcd", np.array(frames).tolist(), [90] * count, first_step, 100)
    convert("-f", "segment.dcd", output=name)
    return name


def steps(name: str = "o.xyz") -> list[int]:
    frames = read_xyz(name)
    assert [frame.time for frame in frames] == pytest.approx([f.step / 500 for f in frames])
    assert [frame.x[0, 0] for frame in frames] == pytest.approx([f.step / 100 for f in frames])
    return [frame.step for frame in frames]


def turned(x: np.ndarray) -> np.ndarray:
    rotation = np.linalg.qr(RANDOM.normal(size=(3, 3)))[0]
    return x @ (rotation * np.linalg.det(rotation)) + RANDOM.normal(0, 9, 3)


@pytest.mark.parametrize(("first", "second"), itertools.permutations(FORMATS, 2))
def test_every_format_keeps_positions_cell_steps_and_times(first: str, second: str) -> None:
    frames = [turned(SHAPE) for _ in range(3)]
    cells = [(30 + i, 31, 32, 80, 70, 60) for i in range(3)]
    write_dcd("i.dcd", np.array(frames).tolist(), cells, 500, 250)
    convert("-f", "i.dcd", output=f"a.{first}")
    convert("-f", f"a.{first}", output=f"b.{second}")
    convert("-f", f"b.{second}")
    for i, frame in enumerate(read_xyz("o.xyz")):
        assert frame.x == pytest.approx(frames[i], abs=FORMATS[first] + FORMATS[second] + 1e-4)
        assert np.linalg.norm(frame.cell, axis=1) == pytest.approx(cells[i][:3], abs=1e-3)
        assert frame.cell[1, 0] == pytest.approx(15.5, abs=1e-2)
        assert (frame.step, frame.time) == (500 + 250 * i, pytest.approx(1 + i / 2))


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ("--every 3", [0, 300, 600, 900]),
        ("--first 2 --last 7 --every 2", [200, 400, 600]),
        ("-b 0.6 -e 1.4", [300, 400, 500, 600, 700]),
        ("--begin 700fs --end 0.0013ns --every 2", [400, 600]),
        ("-b 0.2 --last 2", [100, 200]),
    ],
)
@pytest.mark.parametrize("suffix", ["dcd", "xtc", "gro"])
def test_ranges(flags: str, expected: list[int], suffix: str) -> None:
    convert("-f", segment(f"a.{suffix}", 0, 10), *flags.split())
    assert steps() == expected


def test_choices_that_cannot_be_met() -> None:
    segment("a.xtc", 0, 10)
    assert "goes from 0 to 1.8 ps" in convert("-f", "a.xtc", "-b", 5, status=2)
    assert "'2,5' is not a time" in convert("-f", "a.xtc", "-b", "2,5", status=2)
    assert "before --begin" in convert("-f", "a.xtc", "-b", 2, "-e", 1, status=2)
    assert "--reference needs --fit" in convert("-f", "a.xtc", "--reference", "a.xtc", status=2)
    assert "can hold one frame" in convert("-f", "a.xtc", output="o.coor", status=2)
    assert "leave out the .gz" in convert("-f", "a.xtc", output="o.pdb.gz", status=2)
    assert "also an input" in convert("-f", "a.xtc", output="s.psf", status=2)
    assert "give them with -s" in mdtug("convert", "-f", "a.xtc", "-o", "o.pdb", status=2).stderr
    Path("bare.xyz").write_text(("12\n\n" + "C 0 0 0\n" * 12) * 3)
    assert "have no times" in convert("-f", "bare.xyz", "-e", 1, status=2)
    assert not list(Path().glob("o.*"))
    convert("-f", "bare.xyz", "bare.xyz", "--dt", "0.5", "-b", 1)
    assert [frame.time for frame in read_xyz("o.xyz")] == [1, 1.5, 2, 2.5]


@pytest.mark.parametrize("suffixes", ["xtc xtc xtc", "dcd dcd dcd", "trr dcd pdb"])
def test_the_later_segment_wins_an_overlap(suffixes: str) -> None:
    a, b, c = (
        segment(f"{mark}.{suffix}", first, 5, mark)
        for mark, (suffix, first) in enumerate(zip(suffixes.split(), (0, 300, 700), strict=True))
    )
    assert f"the last 2 of the frames of {a}" in convert("-f", a, b, c)
    assert steps() == list(range(0, 1200, 100))
    assert [round(frame.x[0, 1]) for frame in read_xyz("o.xyz")] == [0] * 3 + [1] * 4 + [2] * 5
    whole = Path("o.xyz").read_text()
    assert "in the order of their first frames" in convert("-f", c, "-f", a, b)
    assert Path("o.xyz").read_text() == whole
    convert("-f", a, b, c, "--every", 4, "--first", 1)
    assert steps() == [100, 500, 900]


def test_runs_that_start_together_lose_no_frame() -> None:
    files = segment("a.xtc", 0, 3, 1), segment("b.xtc", 0, 2, 2)
    assert "start at the same time" in convert("-f", *files)
    assert steps() == [0, 100, 200, 0, 100]
    assert "the step goes back to 0 at frame 3" in convert("-f", *files, output="o.dcd")
    assert len(read_dcd(Path("o.dcd"))[1]) == 5


def test_a_dcd_keeps_uneven_steps_beside_it() -> None:
    files = segment("a.xtc", 0, 3), segment("b.xtc", 1000, 2)
    assert "not evenly spaced from frame 3" in convert("-f", *files, output="o.dcd")
    convert("-f", "o.dcd")
    assert steps() == [0, 100, 200, 1000, 1100]
    convert("-f", files[0], output="o.dcd")
    assert not Path("o.dcd.gaps").exists()


def test_steps_go_on_past_32_bits() -> None:
    title = "12\nstep={} time={}\n" + "C 0 0 0\n" * 12
    given = [2**31 - 5 + i * 2**30 for i in range(5)]
    Path("long.xyz").write_text("".join(title.format(step, step / 500) for step in given))
    convert("-f", "long.xyz", output="a.xtc")
    convert("-f", "a.xtc")
    assert [frame.step for frame in read_xyz("o.xyz")] == given


def test_a_subset_comes_with_its_structure() -> None:
    segment("a.xtc", 0, 2)
    assert "o.psf and o.pdb" in convert("-f", "a.xtc", "--write", "resid 2 3", output="o.xtc")
    for structure in "o.psf", "o.pdb":
        assert mdtug("select", "-s", structure, "resid 3 and name C1").stdout == "5\n"
        mdtug("convert", "-s", structure, "-f", "o.xtc", "-o", "o.xyz")
        assert read_xyz("o.xyz")[0].x == pytest.approx((SHAPE - SHAPE[0])[4:], abs=0.0051)
    assert mdtug("select", "-s", "o.psf", "numbonds 1").stdout.split() == ["0", "3", "4", "7"]
    convert("-f", "a.xtc", "--write", "index 1 5 6", output="o.dcd")
    assert np.array(read_dcd(Path("o.dcd"))[1][0]) == pytest.approx(
        (SHAPE - SHAPE[0])[[1, 5, 6]], abs=0.0051
    )
    assert len(mdtug("select", "-s", "o.psf", "all").stdout.split()) == 3


def test_a_subset_s_structure_replaces_nobody_s_file() -> None:
    before = Path("s.psf").read_text()
    flags = "-f", segment("a.xtc", 0, 2), "--write", "resid 1"
    assert "s.subset.psf and s.subset.pdb" in convert(*flags, output="s.xtc")
    Path("s.subset.pdb").write_text("mine")
    assert "would replace" in convert(*flags, output="s.xtc", status=2)
    assert (Path("s.psf").read_text(), Path("s.subset.pdb").read_text()) == (before, "mine")


@pytest.mark.parametrize("command", ["wrap", "unwrap", "join", "recenter"])
@pytest.mark.parametrize("compound", ["atom", "residue", "fragment"])
@pytest.mark.parametrize("suffix", ["xtc", "dcd"])
def test_one_pass_equals_the_steps_in_turn(command: str, compound: str, suffix: str) -> None:
    """The atoms cross the cell between two written frames, and the last molecule is not read."""
    walk = [(SHAPE / 3 + 6.0 * i) % 20 for i in range(9)]
    write_dcd("walk.dcd", np.array(walk).tolist(), [20] * 9, 0, 10)
    convert("-f", "walk.dcd", output=f"i.{suffix}")
    moving = ["-f", f"i.{suffix}", "--compound", compound, "--center-select", "index 5", "--in-box"]
    cutting = ["--every", 4, "--write", "index 1 2", "--fit", "resid 1"]
    convert(*moving, output="moved.trr", command=command)
    convert("-f", "moved.trr", *cutting, output="apart.xyz")
    convert(*moving, *cutting, command=command)
    for ours, theirs in zip(read_xyz("o.xyz"), read_xyz("apart.xyz"), strict=True):
        assert ours.x == pytest.approx(theirs.x, abs=3e-4) and ours.step == theirs.step
    convert(*moving, *cutting[:4], command=command)
    convert("-f", "moved.trr", output="all.xyz")
    for ours, theirs in zip(read_xyz("o.xyz"), read_xyz("all.xyz")[::4], strict=True):
        assert ours.x == pytest.approx(theirs.x[1:3], abs=2e-4)


def test_in_box() -> None:
    write_dcd("i.dcd", [(SHAPE + 30).tolist()] * 2, [20, 24])
    convert("-f", "i.dcd", "--in-box", command="wrap")
    for frame, side in zip(read_xyz("o.xyz"), (20, 24), strict=True):
        assert frame.x == pytest.approx((SHAPE + 30) % side, abs=1e-3)
    convert("-f", "i.dcd", "--in-box", "--center-select", "index 3", command="wrap")
    for frame, side in zip(read_xyz("o.xyz"), (20, 24), strict=True):
        assert frame.x == pytest.approx((SHAPE - SHAPE[3] + side / 2) % side, abs=1e-3)


def test_the_fit_is_kabsch_s_to_the_first_frame_written() -> None:
    frames = [turned(SHAPE + RANDOM.normal(0, 0.5, SHAPE.shape)) for _ in range(200)]
    frames[9] = frames[9] * [1, 1, -1]
    write_dcd("i.dcd", np.array(frames).tolist(), [None] * 200)
    assert "warning" not in convert("-f", "i.dcd", "--fit", "resid 1 2", "--first", 3)
    for ours, x in zip(read_xyz("o.xyz"), frames[3:], strict=True):
        assert ours.x == pytest.approx(kabsch(x, frames[3][:8], slice(8)), abs=2e-4)


@pytest.mark.parametrize("atoms", ["all", "resid 2", "resid 2 3"])
def test_a_reference_has_all_atoms_or_some(atoms: str) -> None:
    frames = [turned(SHAPE + RANDOM.normal(0, 0.5, SHAPE.shape)) for _ in range(3)]
    write_dcd("i.dcd", np.array(frames).tolist(), [None] * 3)
    convert("-f", "i.dcd", "--first", 2, "--write", atoms, output="r.pdb")
    convert("-f", "i.dcd", "--fit", "resid 2", "--reference", "r.pdb")
    for ours, x in zip(read_xyz("o.xyz"), frames, strict=True):
        assert ours.x == pytest.approx(kabsch(x, frames[2][4:8], slice(4, 8)), abs=1e-2)
    if atoms != "all":
        assert "must have the system's 12" in convert(
            "-f", "i.dcd", "--fit", "resid 1 and index < 3", "--reference", "r.pdb", status=2
        )


def test_a_split_molecule_is_not_fitted_in_silence() -> None:
    whole = SHAPE / 4
    write_dcd("i.dcd", [(whole + 15).tolist(), (whole % 30).tolist()], [30] * 2)
    assert "split over the boundary at step 1" in convert("-f", "i.dcd", "--fit", "resid 1")
    assert "warning" not in convert("-f", "i.dcd", "--fit", "resid 1", command="join")
    convert("-f", "i.dcd", "--first", 1, output="r.gro")
    flags = "--last", 0, "--fit", "all", "--reference", "r.gro"
    assert "is made whole" in convert("-f", "i.dcd", *flags)
    fitted = read_xyz("o.xyz")[0].x
    assert fitted - fitted[0] == pytest.approx(whole - whole[0], abs=0.05)
    assert "on a line" in convert("-f", "i.dcd", "--last", 0, "--fit", "index 0 1")


def test_velocities_are_kept_and_turned() -> None:
    lines = []
    for x in (SHAPE, turned(SHAPE)):
        rows = np.hstack([x, x - x[0]]) / 10
        lines += ["", "12"] + [f"    1MOL     C1    1{'%10.5f' * 6 % tuple(r)}" for r in rows]
        lines.append("9 9 9")
    Path("i.gro").write_text("title" + "\n".join(lines).replace("9\n\n", "9\ntitle\n") + "\n")
    convert("-f", "i.gro", "--fit", "all", output="o.trr")
    convert("-f", "o.trr", "--first", 1, output="o.gro")
    rows = np.array(
        [row[20:].split() for row in Path("o.gro").read_text().splitlines()[2:-1]], float
    )
    assert rows == pytest.approx(np.hstack([SHAPE, SHAPE - SHAPE[0]]) / 10, abs=1e-3)


def test_an_xtc_keeps_its_precision() -> None:
    write_dcd("i.dcd", [SHAPE.tolist()], [30])
    convert("-f", "i.dcd", "--decimals", 5, output="fine.xtc")
    convert("-f", "fine.xtc", output="copy.xtc")
    assert Path("copy.xtc").read_bytes() == Path("fine.xtc").read_bytes()
    convert("-f", "copy.xtc")
    assert read_xyz("o.xyz")[0].x == pytest.approx(SHAPE, abs=1.1e-4)
    write_dcd("i.dcd", [(SHAPE * [1, np.nan, 1]).tolist()], [30])
    assert "only finite positions" in convert("-f", "i.dcd", output="copy.xtc", status=2)


@pytest.mark.parametrize("suffix", ["xtc", "trr"])
@pytest.mark.parametrize("place", [0, 4, "length"])
def test_a_damaged_frame_is_an_error_and_those_before_it_can_be_saved(
    suffix: str, place: int | str
) -> None:
    data = bytearray(Path(segment(f"a.{suffix}", 0, 6)).read_bytes())
    start = [found.start() for found in re.finditer(re.escape(data[:8]), data)][3]
    data[start + 1 + ({"xtc": 88, "trr": 52}[suffix] if place == "length" else int(place))] ^= 1
    Path(f"a.{suffix}").write_bytes(data)
    assert "frame 3: its header is damaged" in convert("-f", f"a.{suffix}", status=2)
    assert not Path("o.xyz").exists()
    convert("-f", f"a.{suffix}", "--last", 2)
    assert steps() == [0, 100, 200]


@pytest.mark.parametrize("suffix", FORMATS)
def test_gzip(suffix: str) -> None:
    packed = gzip.compress(Path(segment(f"a.{suffix}", 0, 3)).read_bytes())
    Path(f"a.{suffix}.gz").write_bytes(packed)
    convert("-f", f"a.{suffix}.gz")
    assert steps() == [0, 100, 200]
    Path(f"a.{suffix}.gz").write_bytes(packed[:-6] + b"broken")
    assert "gzip data are damaged" in convert("-f", f"a.{suffix}.gz", status=2)


def test_a_file_that_unpacks_beyond_reason_is_refused() -> None:
    Path("a.pdb.gz").write_bytes(gzip.compress(b"\n" * (1 << 24)) * 8)
    assert "more than 200 times its size" in convert("-f", "a.pdb.gz", status=2)


@pytest.mark.parametrize("order", "<>")
def test_namd_s_binary_coordinates(order: str) -> None:
    data = struct.pack(f"{order}i36d", 12, *SHAPE.flat)
    Path("run.restart.coor").write_bytes(data)
    convert("-f", "run.restart.coor")
    assert read_xyz("o.xyz")[0].x == pytest.approx(SHAPE, abs=1e-4)
    convert("-f", "o.xyz", output="o.coor")
    assert struct.unpack("=i36d", Path("o.coor").read_bytes())[1:] == pytest.approx(
        SHAPE.flatten(), abs=1e-4
    )
    Path("run.restart.coor").write_bytes(data[:-8])
    assert "truncated" in convert("-f", "run.restart.coor", status=2)
    Path("run.vel").write_bytes(data)
    assert "unknown format" in convert("-f", "run.vel", status=2)
