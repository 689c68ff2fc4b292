"""Replays of small systems with named variables, and the tables that they write."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike, NDArray
from product import mdtug
from smallfiles import Cell
from systems import write_dcd, write_psf

Array = NDArray[np.float64]


def replay(config: str, *flags: object, status: int = 0) -> str:
    """Of s.psf and t.dcd. Gives the messages."""
    Path("c.yaml").write_text(config)
    return mdtug("replay", "c.yaml", "-s", "s.psf", "-f", "t.dcd", *flags, status=status).stderr


def write_system(
    frames: ArrayLike,
    masses: Sequence[float] = (),
    bonds: Sequence[Sequence[int]] = (),
    cell: Cell = 50,
) -> None:
    points = np.asarray(frames, float)
    write_psf("s.psf", masses or [12] * points.shape[1], bonds)
    write_dcd("t.dcd", points.tolist(), [cell] * len(points))


def columns(path: str = "r.dat") -> dict[str, Array]:
    """By name, without the unit."""
    names = Path(path).read_text().splitlines()[1].split()[1:]
    table = np.loadtxt(path, ndmin=2).T
    return {name.split("[")[0]: column for name, column in zip(names, table, strict=True)}


def torsion(degrees: float, length: float = 2) -> list[tuple[float, float, float]]:
    """Four atoms with that dihedral, whose middle two are that far apart."""
    angle = np.radians(degrees)
    return [(1, 0, 0), (0, 0, 0), (0, 0, length), (np.cos(angle), np.sin(angle), length)]


# Four groups of five atoms, in a cell with no right angle.
TRICLINIC = (24.0, 26.0, 28.0, 70.0, 100.0, 65.0)
GROUPS = [f"index {5 * g} to {5 * g + 4}" for g in range(4)]
RECORD = f"""\
variables:
  d: {{type: distance, groups: [{GROUPS[0]}, {GROUPS[2]}]}}
  z: {{type: distance, groups: [{GROUPS[3]}, {GROUPS[1]}], direction: [2, -1, 2]}}
  a: {{type: angle, groups: [{", ".join(GROUPS[:3])}]}}
  phi: {{type: dihedral, groups: [{", ".join(GROUPS)}]}}
  gap: {{type: sum, terms: {{d: 2, a: -0.5}}}}
clients:
  - {{type: record, variables: [d, z, a, phi, gap], table: r.dat}}
"""


def cell_vectors() -> Array:
    a, b, c = TRICLINIC[:3]
    alpha, beta, gamma = np.cos(np.radians(TRICLINIC[3:]))
    sine = np.sqrt(1 - gamma**2)
    y = (alpha - beta * gamma) / sine
    units = np.array([[1, 0, 0], [gamma, sine, 0], [beta, y, np.sqrt(1 - beta**2 - y**2)]])
    return units * [[a], [b], [c]]


def write_tumbling_chain(seed: int, bonded: bool = True) -> tuple[Array, Array]:
    """A chain that starts on a corner of the cell, then bends and drifts, with each atom wrapped.

    Gives the positions before wrapping, and the masses.
    """
    random = np.random.default_rng(seed)
    bonds = random.normal(size=(20, 3)) + random.normal(scale=0.25, size=(60, 20, 3)).cumsum(0)
    chain = (1.5 * bonds / np.linalg.norm(bonds, axis=2, keepdims=True)).cumsum(1)
    chain += np.outer(range(60), [0.9, -0.7, 0.5])[:, None] - chain[0, :5].mean(0)
    masses = random.uniform(1, 32, 20).round(3)
    fractions = chain @ np.linalg.inv(cell_vectors())
    assert np.ptp(np.floor(fractions[0, :5]), axis=0).any()  # the first group starts split
    pairs = [(i, i + 1) for i in range(19)] if bonded else []
    write_system(fractions % 1 @ cell_vectors(), masses.tolist(), pairs, TRICLINIC)
    return chain, masses


def assert_recorded(expected: dict[str, ArrayLike]) -> None:
    """To what single precision in a DCD allows."""
    found = columns()
    for name, values in expected.items():
        tolerance = 1e-4 if name in ("d", "z") else 5e-3
        np.testing.assert_allclose(
            found[name], values, rtol=0, atol=tolerance, equal_nan=False, err_msg=name
        )
