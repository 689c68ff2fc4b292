"""Reads and writes the history of an adaptive bias, from the format that docs/adaptive.md gives."""

from pathlib import Path
from typing import Any

import numpy as np

HEADER_BYTES = 376
KT = 0.0019872043 * 300


def record_type(header: bytes) -> np.dtype[Any]:
    method, count = np.frombuffer(header, np.uint32, 2, 40)
    values = int(count + 2 if method == 1 else 3 * count)
    return np.dtype([("step", "i8"), ("walker", "u4"), ("imported", "u4"), ("v", "f8", values)])


def records(path: Path | str) -> Any:
    data = Path(path).read_bytes()
    kind = record_type(data)
    return np.frombuffer(data, kind, (len(data) - HEADER_BYTES) // kind.itemsize, HEADER_BYTES)


def sum_of_hills(hills: Any, point: Any, sigma: Any, period: Any) -> Any:
    """By brute force. A period of 0 is none."""
    away = np.asarray(point) - hills["v"][:, :-2]
    away -= period * np.round(away / np.where(period, period, np.inf))
    floor = np.exp(-6.25)
    gaussians = np.exp(-((away / sigma) ** 2).sum(1) / 2)
    return hills["v"][:, -2] @ np.maximum(gaussians - floor, 0) / (1 - floor)
