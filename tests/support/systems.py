"""Small systems, written without the product's help."""

import math
from collections.abc import Sequence
from pathlib import Path

import smallfiles
from smallfiles import write_dcd as write_dcd

Frame = Sequence[Sequence[float]]


def write_psf(
    path: Path | str, masses: Sequence[float], bonds: Sequence[Sequence[int]] = ()
) -> None:
    smallfiles.write_psf(path, [(i + 1, f"C{i}", mass) for i, mass in enumerate(masses)], bonds)


def write_pdb(
    path: Path | str,
    positions: Frame,
    occupancies: Sequence[float],
    serials: Sequence[object] | None = None,
) -> None:
    rows = zip(serials or range(1, len(positions) + 1), positions, occupancies, strict=True)
    Path(path).write_text(
        "".join(
            f"ATOM  {serial:>5}  C   MOL A   1    {x:8.3f}{y:8.3f}{z:8.3f}{occupancy:6.2f}  0.00\n"
            for serial, (x, y, z), occupancy in rows
        )
    )


def numbers(text: str, start: str = "") -> list[list[float]]:
    """The rows of a log or a table."""
    lines = [
        line[len(start) :]
        for line in text.splitlines()
        if line.startswith(start) and line[0] != "#"
    ]
    rows = [[float(word) for word in line.split()] for line in lines]
    assert all(math.isfinite(value) for row in rows for value in row)
    return rows
