"""A stream's XTC, TRR, GRO and PDB, and its fit, through kills and restarts."""

from pathlib import Path

import numpy as np
import product
import pytest
from walk import START, walking
from xyz_frames import kabsch, read_xyz

FILES = {"xtc": "a.xtc", "trr": "a.trr", "gro": "a.gro", "models": "m.pdb"}
ALL = ", ".join(f"{key}: {name}" for key, name in FILES.items())
PULL = "- {type: smd, select: index 0, k: 50, velocity: 0.2, direction: [1, 1, 0], state: s.state,"
PULL += " output: /dev/null}\n"


def stream(keys: str = ALL) -> str:
    return f"clients:\n{PULL}- {{type: stream, every: 5, {keys}}}\n"


def frames(name: str):
    product.mdtug("convert", "-s", "a.psf", "-f", name, "-o", "seen.xyz")
    return read_xyz("seen.xyz")


def take_files() -> dict[str, bytes]:
    contents = {name: Path(name).read_bytes() for name in FILES.values()}
    for path in Path().iterdir():
        path.unlink()
    return contents


@pytest.mark.parametrize("fit", ["", ", fit: index 0 to 5, wrap: {compound: fragment}"])
@pytest.mark.parametrize("checkpoint", [0, 17, 20])
def test_a_broken_run_leaves_the_files_of_an_unbroken_one(fit: str, checkpoint: int) -> None:
    with walking(stream(ALL + fit)) as walk:
        walk.run(41)
    for name in FILES.values():
        assert [frame.step for frame in frames(name)] == list(range(0, 41, 5))
    unbroken = take_files()
    with walking(stream(ALL + fit)) as walk:
        walk.run(11)
        walk.kill()
        walk.attach()
        walk.run(33)
    with walking(stream(ALL + fit), walk.checkpoints[checkpoint], checkpoint) as walk:
        walk.run(41)
    assert [frame.step for frame in frames("a.abandoned-1.xtc")][-1] == 30
    assert take_files() == unbroken


def test_the_fit_is_to_the_first_frame_or_to_a_reference() -> None:
    with walking(stream("xtc: a.xtc, xyz: a.xyz, fit: index 0 to 5")) as walk:
        walk.run(21)
    for frame in read_xyz("a.xyz"):
        x = walk.checkpoints[frame.step]
        assert frame.x == pytest.approx(kabsch(x, START[:6], slice(6)), abs=2e-4)
        assert frame.step == 0 or np.abs(frame.x - x).max() > 0.01
    Path("a.xtc.fit.coor").unlink()
    with walking(stream("xtc: a.xtc, fit: index 0 to 5"), walk.x, 21) as later:
        later.run(26)
    assert "unlike those before" in later.said()
    Path("s.state").unlink()
    Path("r.xyz").write_text("6\n\n" + "".join(f"C {y} {z} {x}\n" for x, y, z in START[:6]))
    with walking(stream("xyz: b.xyz, fit: index 0 to 5, reference: r.xyz")) as walk:
        walk.run(1)
    assert read_xyz("b.xyz")[0].x == pytest.approx(START[:, [1, 2, 0]], abs=2e-4)


@pytest.mark.parametrize("key", FILES)
@pytest.mark.parametrize("kept", [0.05, 0.8])
def test_a_torn_frame_is_written_again(key: str, kept: float) -> None:
    config, path = stream(f"{key}: {FILES[key]}, psf: a.psf"), Path(FILES[key])
    with walking(config) as walk:
        walk.run(11)
    whole = path.read_bytes()
    path.write_bytes(whole[: int(kept * len(whole))])
    step = 10 if kept > 0.5 else 0
    with walking(config, walk.checkpoints[step], step) as again:
        again.run(11)
    assert path.read_bytes() == whole


def test_another_program_s_file_is_never_cut() -> None:
    with walking(stream("xtc: a.xtc")) as walk:
        walk.run(11)
    Path("a.xtc.stream").unlink()
    before = Path("a.xtc").read_bytes()
    with walking(stream("xtc: a.xtc")) as walk:
        walk.run(1)
    assert "only added to" in walk.said() and Path("a.xtc").read_bytes().startswith(before)
    Path("a.xtc").write_bytes(before[:-9])
    for keys, words in {"": "whole frame", ", select: index 0": "of 12 atoms"}.items():
        with walking(stream(f"xtc: a.xtc{keys}"), status=2, wait=0) as walk:
            walk.sidecar.wait(60)
        assert words in walk.said() and Path("a.xtc").read_bytes() == before[:-9]


def test_steps_past_32_bits_are_still_cut_at_the_checkpoint() -> None:
    config, first = "clients: [{type: stream, every: 5, xtc: a.xtc}]", 5 * 2**32
    with walking(config, START, first) as walk:
        walk.run(first + 21)
    whole = Path("a.xtc").read_bytes()
    with walking(config, walk.checkpoints[first + 12], first + 12) as again:
        again.run(first + 21)
    assert Path("a.xtc").read_bytes() == whole and f"steps {first + 15} to" in again.said()
