"""Groups follow bonds and whole molecules at the start, and stay continuous after. The right values
come from the coordinates before they were wrapped."""

import itertools
from pathlib import Path

import numpy as np
import pytest
from product import mdtug
from systems import numbers, write_dcd, write_psf
from walk import BONDS, CELL, START, rows, walking


def record(variables, positions, bonds, box, masses=None):
    """The first row of values, and the messages, for positions that are wrapped by atom."""
    write_psf("s.psf", masses or [12] * len(positions), bonds)
    write_dcd("t.dcd", [np.mod(positions, box).tolist()], [box])
    names = ", ".join(variables)
    definitions = "".join(f"  {name}: {{{keys}}}\n" for name, keys in variables.items())
    Path("c.yaml").write_text(
        f"variables:\n{definitions}clients: [{{type: record, variables: [{names}], table: t}}]"
    )
    said = mdtug("replay", "c.yaml", "-s", "s.psf", "-f", "t.dcd").stderr
    return rows("t")[0, 2:], said


def chain(count, seed):
    steps = np.random.default_rng(seed).normal([0.5, 0.2, 0], 1, (count, 3))
    return np.cumsum(1.5 * steps / np.linalg.norm(steps, axis=1)[:, None], axis=0)


# The longer chain's path is thinned, and is several cells long.
@pytest.mark.parametrize("count", [60, 900])
@pytest.mark.parametrize("seed", range(3))
def test_any_atoms_of_one_long_molecule(count, seed):
    order = np.random.default_rng(seed).permutation(count)  # bonds need not follow the numbering
    x = np.empty((count, 3))
    x[order] = chain(count, seed)
    first, middle, last = order[[0, count // 3, -1]]
    values, said = record(
        {
            "ends": f"type: distance, groups: [index {first}, index {last}]",
            "few": f"type: distance, groups: [index {first} {last}, index {middle}]",
        },
        x,
        list(itertools.pairwise(order)),
        24,
    )
    right = [x[first] - x[last], (x[first] + x[last]) / 2 - x[middle]]
    assert values == pytest.approx(np.linalg.norm(right, axis=1), abs=1e-4)
    assert values[0] > 12 and "warning" not in said


@pytest.mark.parametrize("box", [52, 78, 120])  # the water is thinner, as thick, and thicker
@pytest.mark.parametrize("midplane", [0, 11, 30])
def test_the_head_groups_of_a_bilayer(box, midplane):
    chance, atoms, bonds = np.random.default_rng(box), [], []
    for lipid in range(60):
        side, head = (-1) ** lipid, chance.normal(19.5, 1)
        across = chance.uniform(0, box, 2)
        bonds += [(len(atoms) + i, len(atoms) + i + 1) for i in range(11)]
        atoms += [(*across, midplane + side * (head - 1.5 * i)) for i in range(12)]
    x = np.array([*atoms, (5, 5, midplane + 10)])
    heads = " ".join(map(str, range(0, 720, 12)))
    keys = f"type: distance, groups: [index 720, index {heads}], direction: [0, 0, 1]"
    values, _ = record({"depth": f"{keys}, image: nearest"}, x, bonds, box)
    assert values[0] == pytest.approx(x[720, 2] - x[:720:12, 2].mean(), abs=1e-4)


def test_pieces_that_nothing_settles_are_named():
    x = np.array([(1, 1, 1), (21, 1, 1), (41, 1, 1)])
    values, said = record({"x": "type: distance, groups: all, direction: [1, 0, 0]"}, x, [], 60)
    assert values[0] == 21 and "warning" in said and "in several ways along a," in said


@pytest.mark.parametrize("bonded", [False, True])
def test_a_crystal_that_fills_the_cell_is_left_as_it_is(bonded):
    places = np.indices((6, 6, 6)).reshape(3, -1).T
    number = {tuple(place): i for i, place in enumerate(places)}
    bonds = [
        (i, number[tuple((place + axis) % 6)])
        for i, place in enumerate(places)
        for axis in np.eye(3, dtype=int)
    ]
    axes = {"x": "[1, 0, 0]", "y1": "[0, 1, 0]", "z": "[0, 0, 1]"}
    values, said = record(
        {name: f"type: distance, groups: all, direction: {axis}" for name, axis in axes.items()},
        2.0 * places + 1,
        bonds if bonded else [],
        12,
    )
    assert values == pytest.approx([6, 6, 6]) and "fills the cell" in said


def test_an_angle_of_unbonded_groups_starts_in_the_nearest_images():
    x = np.array([(-2, 0, 1), (1, 0, 1), (1, -3, 1)])
    values, said = record({"a": "type: angle, groups: [index 0, index 1, index 2]"}, x, [], 30)
    assert values[0] == pytest.approx(90) and "nearest" in said


@pytest.mark.parametrize("bonds", [None, BONDS])
def test_a_distance_with_no_bonds_to_follow_says_so(bonds):
    config = "clients: [{type: distance, select: index 11, from: index 0, k: 1}]"
    with walking(config, bonds=bonds) as walk:
        walk.run(1)
    assert ("no bonds are known" in walk.said()) == (bonds is None)


PULL = "clients: [{type: smd, select: all, k: 5, k2: 5, direction: [1, 0, 0], output: log}]"


def test_a_molecule_that_is_rewrapped_keeps_its_bias():
    with walking(PULL) as walk:
        walk.run(3)
        energy = walk.evaluate(trial=True)
        walk.x += CELL[0] - 2 * CELL[2]
        assert walk.evaluate(trial=True) == pytest.approx(energy, abs=1e-9)
        walk.run(6)
        walk.x += CELL[0] / 2  # which is a move, and no rewrap
        assert walk.evaluate(trial=True) > 200
    centres = np.array(numbers(Path("log").read_text(), "SMD  "))[:, 1:4]
    assert np.ptp(centres, axis=0).max() < 0.05


def test_a_split_group_stays_whole_through_a_flip_of_the_cell():
    split = START.copy()
    split[5:] -= CELL[1]
    with walking(PULL, split) as walk:
        walk.run(3)
        energy = walk.evaluate(trial=True)
        walk.cell[1] -= walk.cell[0]
        assert walk.evaluate() == pytest.approx(energy, abs=1e-9)
        walk.step += 1
        assert walk.evaluate() == pytest.approx(energy, abs=1e-9)
