"""Extended XYZ, as the plainest way to look at frames, and an independent fit."""

import re
from pathlib import Path
from types import SimpleNamespace

import numpy as np

FRAME = r'Lattice="(.*?)".* step=(-?\d+) time=(\S+)\n((?:[A-Z].*\n)*)'


def read_xyz(path: Path | str) -> list[SimpleNamespace]:
    return [
        SimpleNamespace(
            cell=np.array(cell.split(), float).reshape(3, 3),
            step=int(step),
            time=float(time),
            x=np.loadtxt(rows.splitlines(), usecols=(1, 2, 3), ndmin=2),
        )
        for cell, step, time, rows in re.findall(FRAME, Path(path).read_text())
    ]


def kabsch(x: np.ndarray, reference: np.ndarray, ids: slice) -> np.ndarray:
    """`x`, moved so that its atoms `ids` lie on the reference."""
    center = x[ids].mean(0)
    u, _, v = np.linalg.svd((x[ids] - center).T @ (reference - reference.mean(0)))
    return (x - center) @ (u * [1, 1, np.linalg.det(u @ v)]) @ v + reference.mean(0)
