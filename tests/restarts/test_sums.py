"""Variables of many atoms through what a run meets, wherever their sums are made."""

from pathlib import Path

import numpy as np
import pytest
from geometry import gyration
from systems import write_pdb
from walk import CELL, COUNT, START, rows, walking

SPRING = """variables:
  rg: {type: gyration, select: all}
  fit: {type: rmsd, select: index 6 to 11, fit: index 0 to 7, file: ref.pdb}
  near: {type: coordination, select: all, r0: 2, cutoff: 6}
clients:
- {type: harmonic, variables: [rg, fit, near], k: [20, 20, 0.1], target: auto, velocity: 0.002,
   table: t, state: s}
"""
SPLIT = START - np.outer(np.arange(COUNT) >= 5, CELL[1])


@pytest.fixture(params=["in-place", "mailbox"])
def config(request):
    write_pdb("ref.pdb", START + np.sin(START), [1] * COUNT)
    return f"placement: {request.param}\n{SPRING}"


def test_a_kill_a_rewind_and_a_checkpoint_leave_every_bit(config):
    with walking(config, SPLIT) as first:
        first.run(130)
    expected = Path("t").read_text()
    assert rows("t")[0, 2] == pytest.approx(gyration(START, 1 + np.arange(COUNT) % 3))
    assert ("the engine sums" in first.said()) == ("mailbox" in config)
    with walking(config, first.checkpoints[100], 100) as second:
        second.run(110)
        second.kill()
        second.attach()
        second.run(125)
        second.load(100)
        second.run(130)
    assert np.array_equal(second.x, first.x) and Path("t").read_text() == expected


def test_split_atoms_stay_whole_through_a_flip_and_a_rewrap(config):
    with walking(config, SPLIT) as walk:
        walk.run(20)
        energy = walk.evaluate(trial=True)
        walk.cell[1] -= walk.cell[0]
        for walk.step in (20, 20, 21, 22):
            assert walk.evaluate(trial=True) == pytest.approx(energy, rel=0.3)
            flipped = walk.evaluate()
            walk.x += CELL[0] - 2 * CELL[2]
            assert walk.evaluate() == pytest.approx(flipped, abs=1e-9)
    assert np.ptp(rows("t")[20:, [2, 5, 8]], axis=0).max() < 1e-9 < energy


def test_another_reference_does_not_take_the_state(config):
    with walking(config) as first:
        first.run(10)
    write_pdb("ref.pdb", START + np.cos(START), [1] * COUNT)
    with walking(config, first.x, 10, status=2) as second:
        assert "other atoms, variables" in second.said()
