"""Small files for the commands to work on."""

import math
from pathlib import Path
from typing import Any

from product import BACKEND, mdtug
from smallfiles import Atoms, Bonds, Cell, Frames, Point, read_dcd, write_dcd, write_psf

SKEWED = (20, math.hypot(10, 16), 30, 90, 90, math.degrees(math.atan2(16, 10)))


class Toy:
    """A structure, a trajectory and the place for the output, in one folder."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.structure, self.input, self.output = (folder / n for n in ("s.psf", "i.dcd", "o.dcd"))

    def make(
        self,
        frames: Frames,
        cells: Cell | list[Cell],
        bonds: Bonds = (),
        atoms: Atoms | None = None,
    ) -> "Toy":
        write_psf(self.structure, atoms or [(i, "C", 12) for i in range(len(frames[0]))], bonds)
        each = cells if isinstance(cells, list) else [cells] * len(frames)
        write_dcd(self.input, frames, each, first_step=100, stride=10)
        return self

    def arguments(self, command: str, *flags: object) -> list[Any]:
        files = ["-s", self.structure, "-f", self.input, "-o", self.output]
        return [command, *files, "--backend", BACKEND, *flags]

    def points(self, command: str, *flags: object) -> list[list[Point]]:
        done = mdtug(*self.arguments(command, *flags))
        assert done.stdout == ""
        self.notes = done.stderr
        self.first_step, frames, self.lengths = read_dcd(self.output)
        return [[tuple(round(x, 3) for x in point) for point in frame] for frame in frames]

    def xs(self, command: str, *flags: object) -> list[list[float]]:
        return [[point[0] for point in frame] for frame in self.points(command, *flags)]

    def files(self) -> dict[str, bytes]:
        return {path.name: path.read_bytes() for path in self.folder.iterdir()}

    def refusal(self, command: str, *flags: object, status: int = 2, **options: Any) -> str:
        """The message of a run that fails and leaves every file as it was."""
        before = self.files()
        done = mdtug(*self.arguments(command, *flags), status=status, **options)
        assert self.files() == before
        return done.stderr
