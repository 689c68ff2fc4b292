"""Small files for the commands to work on, written and read with the standard library alone."""

import math
import struct
from array import array

from product import BACKEND, mdtug


def write_psf(path, atoms, bonds=()):
    """Each atom is (resid, name, mass)."""
    lines = ["PSF EXT", "", f"{0:10d} !NTITLE", "", f"{len(atoms):10d} !NATOM"]
    for serial, (resid, name, mass) in enumerate(atoms, 1):
        lines.append(f"{serial:10d} A {resid} MOL {name} {name} 0.0 {mass} 0")
    lines += ["", f"{len(bonds):10d} !NBOND: bonds"]
    lines += [f"{a + 1:10d}{b + 1:10d}" for a, b in bonds]
    path.write_text("\n".join(lines) + "\n")


def record(body):
    return struct.pack("<i", len(body)) + body + struct.pack("<i", len(body))


def write_dcd(path, frames, cells):
    """A cell is a cube's side, (a, b, c, alpha, beta, gamma), or None. A point may be just x."""
    has_cell = cells[0] is not None
    head = struct.pack(
        "<4s9if10i", b"CORD", len(frames), 100, 10, *[0] * 6, 1, has_cell, *[0] * 8, 24
    )
    parts = [record(head), record(struct.pack("<i", 0)), record(struct.pack("<i", len(frames[0])))]
    for points, cell in zip(frames, cells, strict=True):
        if has_cell:
            a, b, c, alpha, beta, gamma = cell if type(cell) is tuple else [cell] * 3 + [90] * 3
            parts.append(record(struct.pack("<6d", a, gamma, b, beta, alpha, c)))
        planes = zip(*(p if type(p) is tuple else (p, 0, 0) for p in points), strict=True)
        parts += [record(array("f", plane).tobytes()) for plane in planes]
    path.write_bytes(b"".join(parts))


def read_dcd(path):
    """The first step, each frame's points, and each frame's cell lengths."""
    data, records, at = path.read_bytes(), [], 0
    while at < len(data):
        (size,) = struct.unpack_from("<i", data, at)
        records.append(data[at + 4 : at + 4 + size])
        at += size + 8
    count, first_step = struct.unpack_from("<2i", records[0], 4)
    assert len(records) == 3 + 4 * count
    frames, lengths = [], []
    for start in range(3, len(records), 4):
        a, _, b, _, _, c = struct.unpack("<6d", records[start])
        lengths.append((a, b, c))
        planes = (array("f", plane) for plane in records[start + 1 : start + 4])
        frames.append(list(zip(*planes, strict=True)))
    return first_step, frames, lengths


SKEWED = (20, math.hypot(10, 16), 30, 90, 90, math.degrees(math.atan2(16, 10)))


class Toy:
    """A structure, a trajectory and the place for the output, in one folder."""

    def __init__(self, folder):
        self.folder = folder
        self.structure, self.input, self.output = (folder / n for n in ("s.psf", "i.dcd", "o.dcd"))

    def make(self, frames, cells, bonds=(), atoms=None):
        write_psf(self.structure, atoms or [(i, "C", 12) for i in range(len(frames[0]))], bonds)
        write_dcd(self.input, frames, cells if type(cells) is list else [cells] * len(frames))
        return self

    def arguments(self, command, *flags):
        files = ["-s", self.structure, "-f", self.input, "-o", self.output]
        return [command, *files, "--backend", BACKEND, *flags]

    def points(self, command, *flags):
        done = mdtug(*self.arguments(command, *flags))
        assert done.stdout == ""
        self.notes = done.stderr
        self.first_step, frames, self.lengths = read_dcd(self.output)
        return [[tuple(round(x, 3) for x in point) for point in frame] for frame in frames]

    def xs(self, command, *flags):
        return [[point[0] for point in frame] for frame in self.points(command, *flags)]

    def files(self):
        return {path.name: path.read_bytes() for path in self.folder.iterdir()}

    def refusal(self, command, *flags, status=2, **options):
        """The message of a run that fails and leaves every file as it was."""
        before = self.files()
        done = mdtug(*self.arguments(command, *flags), status=status, **options)
        assert self.files() == before
        return done.stderr
