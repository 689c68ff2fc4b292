"""PSF and DCD files, written and read with the standard library alone."""

import struct
from array import array
from collections.abc import Sequence
from pathlib import Path

Point = tuple[float, ...]
Frames = Sequence[Sequence[Sequence[float] | float]]
Cell = tuple[float, ...] | float | None
Atoms = Sequence[tuple[int, str, float]]
Bonds = Sequence[Sequence[int]]
DT = 0.002 / 0.04888821  # 2 fs in CHARMM's unit


def write_psf(path: Path | str, atoms: Atoms, bonds: Bonds = ()) -> None:
    """Each atom is (resid, name, mass)."""
    lines = ["PSF EXT", "", f"{0:10d} !NTITLE", "", f"{len(atoms):10d} !NATOM"]
    for serial, (resid, name, mass) in enumerate(atoms, 1):
        lines.append(f"{serial:10d} A {resid} MOL {name} {name} 0.0 {mass} 0")
    lines += ["", f"{len(bonds):10d} !NBOND: bonds"]
    lines += [f"{a + 1:10d}{b + 1:10d}" for a, b in bonds]
    Path(path).write_text("\n".join(lines) + "\n")


def record(body: bytes) -> bytes:
    return struct.pack("<i", len(body)) + body + struct.pack("<i", len(body))


def write_dcd(
    path: Path | str, frames: Frames, cells: Sequence[Cell], first_step: int = 0, stride: int = 1
) -> None:
    """A cell is a cube's side, (a, b, c, alpha, beta, gamma), or None. A point may be just x."""
    has_cell = cells[0] is not None
    head = struct.pack(
        "<4s9if10i", b"CORD", len(frames), first_step, stride, *[0] * 6, DT, has_cell, *[0] * 8, 24
    )
    parts = [record(head), record(struct.pack("<i", 0)), record(struct.pack("<i", len(frames[0])))]
    for points, cell in zip(frames, cells, strict=True):
        if cell is not None:
            a, b, c, alpha, beta, gamma = cell if isinstance(cell, tuple) else [cell] * 3 + [90] * 3
            parts.append(record(struct.pack("<6d", a, gamma, b, beta, alpha, c)))
        planes = zip(*(p if isinstance(p, Sequence) else (p, 0, 0) for p in points), strict=True)
        parts += [record(array("f", plane).tobytes()) for plane in planes]
    Path(path).write_bytes(b"".join(parts))


def read_dcd(path: Path) -> tuple[int, list[list[Point]], list[Point]]:
    """The first step, each frame's points, and each frame's cell lengths."""
    data, records, at = path.read_bytes(), [], 0
    while at < len(data):
        (size,) = struct.unpack_from("<i", data, at)
        records.append(data[at + 4 : at + 4 + size])
        at += size + 8
    count, first_step = struct.unpack_from("<2i", records[0], 4)
    assert len(records) == 3 + 4 * count
    frames = []
    lengths: list[Point] = []
    for start in range(3, len(records), 4):
        a, _, b, _, _, c = struct.unpack("<6d", records[start])
        lengths.append((a, b, c))
        planes = (array("f", plane) for plane in records[start + 1 : start + 4])
        frames.append(list(zip(*planes, strict=True)))
    return first_step, frames, lengths
