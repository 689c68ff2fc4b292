"""Small systems, written without the product's help."""

import math
import struct
from pathlib import Path


def write_psf(path, masses, bonds=()):
    atoms = "".join(
        f"{i + 1:8d} A    {i + 1:<4d} MOL  C{i:<3d} C      0.000000  {mass:12.4f}           0\n"
        for i, mass in enumerate(masses)
    )
    pairs = "".join(f"{a + 1:8d}{b + 1:8d}\n" for a, b in bonds)
    Path(path).write_text(
        f"PSF\n\n       1 !NTITLE\n REMARKS test\n\n{len(masses):8d} !NATOM\n{atoms}\n"
        f"{len(bonds):8d} !NBOND: bonds\n{pairs}\n"
    )


def write_pdb(path, positions, occupancies, serials=None):
    rows = zip(serials or range(1, len(positions) + 1), positions, occupancies, strict=True)
    Path(path).write_text(
        "".join(
            f"ATOM  {serial:>5}  C   MOL A   1    {x:8.3f}{y:8.3f}{z:8.3f}{occupancy:6.2f}  0.00\n"
            for serial, (x, y, z), occupancy in rows
        )
    )


def _record(form, *values):
    body = struct.pack("<" + form, *values)
    return struct.pack("<i", len(body)) + body + struct.pack("<i", len(body))


def write_dcd(path, frames, boxes):
    """Cubic boxes, one side for each frame."""
    count = len(frames[0])
    data = _record(
        "4s9if10i", b"CORD", len(frames), 0, 1, *[0] * 6, 0.002 / 0.04888821, 1, *[0] * 8, 24
    )
    data += _record("i80s", 1, b"test") + _record("i", count)
    for frame, side in zip(frames, boxes, strict=True):
        data += _record("6d", side, 90, side, 90, 90, side)
        for axis in zip(*frame, strict=True):
            data += _record(f"{count}f", *axis)
    Path(path).write_bytes(data)


def numbers(text, start=""):
    """The rows of a log or a table."""
    rows = [
        line[len(start) :]
        for line in text.splitlines()
        if line.startswith(start) and line[0] != "#"
    ]
    rows = [[float(word) for word in row.split()] for row in rows]
    assert all(math.isfinite(value) for row in rows for value in row)
    return rows
