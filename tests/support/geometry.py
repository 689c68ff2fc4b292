"""The many-atom variables by NumPy, from positions that are whole."""

from typing import Any

import numpy as np


def gyration(x: Any, weights: Any = None) -> float:
    away = x - np.average(x, 0, weights)
    return float(np.average((away**2).sum(1), weights=weights) ** 0.5)


def rmsd(x: Any, reference: Any, measured: Any, fitted: Any, weights: Any = None) -> float:
    """By Kabsch's singular values. `measured` and `fitted` index the atoms."""
    weights = np.ones(len(x)) if weights is None else weights
    x, reference = (y - np.average(y[fitted], 0, weights[fitted]) for y in (x, reference))
    u, _, v = np.linalg.svd((weights[fitted, None] * reference[fitted]).T @ x[fitted])
    u[:, -1] *= np.linalg.det(u @ v)
    squares = ((x - reference @ u @ v)[measured] ** 2).sum(1)
    return float(np.average(squares, weights=weights[measured]) ** 0.5)


def coordination(rows: Any, columns: Any, cell: Any, r0: float, cutoff: float = np.inf) -> float:
    """With n = 6 and m = 12. With no `columns`, the rows pair with each other."""
    apart = (rows[:, None] - (rows if columns is None else columns)).reshape(-1, 1, 3)
    apart -= np.round(apart @ np.linalg.inv(cell)) @ cell
    r = np.linalg.norm(apart + (np.indices((3, 3, 3)).reshape(3, -1).T - 1) @ cell, axis=2).min(1)
    last = 1 / (1 + (cutoff / r0) ** 6)
    total = ((1 / (1 + (r[(r > 0) & (r < cutoff)] / r0) ** 6) - last) / (1 - last)).sum()
    return float(total / 2 if columns is None else total)
