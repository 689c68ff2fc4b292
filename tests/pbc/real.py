"""Real systems from MDAnalysisTests, as a PSF and a DCD that need no further library to read."""

import shutil
import warnings
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import MDAnalysis
import numpy as np
from MDAnalysis.coordinates.DCD import DCDReader
from MDAnalysis.coordinates.memory import MemoryReader
from product import mdtug
from smallfiles import write_psf

warnings.filterwarnings("ignore", module="MDAnalysis")
Array = np.ndarray[Any, Any]


def write_structure(path: Path, atoms: MDAnalysis.AtomGroup, copies: int = 1) -> None:
    rows = list(zip(atoms.resindices, atoms.names, atoms.masses, strict=True))
    residue_count, bonds = len(atoms.residues), atoms.bonds.indices
    write_psf(
        path,
        [(resid + k * residue_count, *rest) for k in range(copies) for resid, *rest in rows],
        np.concatenate([bonds + k * len(atoms) for k in range(copies)]).tolist(),
    )


def write_frames(path: Path, positions: Array, dimensions: Array, count: int | None = None) -> None:
    """Repeats the frames until there are `count`. The suffix gives the format."""
    holder = MDAnalysis.Universe.empty(positions.shape[1], trajectory=True)
    with MDAnalysis.Writer(str(path), positions.shape[1]) as writer:
        for frame in range(count or len(positions)):
            holder.atoms.positions = positions[frame % len(positions)]
            holder.dimensions = dimensions[frame % len(positions)]
            writer.write(holder.atoms)


def read_frames(reader: Iterable[Any]) -> tuple[Array, ...]:
    frames = [(ts.positions.copy(), ts.dimensions.copy()) for ts in reader]
    return tuple(map(np.array, zip(*frames, strict=True)))


def tie_sites(universe: MDAnalysis.Universe) -> None:
    """MDAnalysis leaves a virtual site with no bond, and so as a molecule of its own."""
    sites = [atom.index for atom in universe.atoms if atom.mass == 0]
    if sites:
        universe.add_bonds([(universe.atoms[i].residue.atoms[0].index, i) for i in sites])


class System:
    def __init__(self, folder: Path, topology: str, trajectory: str) -> None:
        self.folder, self.topology = folder, topology
        self.structure, self.trajectory = folder / "system.psf", folder / "system.dcd"
        copy = shutil.copy(trajectory, folder)  # MDAnalysis leaves an index beside a trajectory
        self.universe = MDAnalysis.Universe(topology, copy)
        self.positions, self.dimensions = read_frames(self.universe.trajectory)
        write_structure(self.structure, self.universe.atoms)
        write_frames(self.trajectory, self.positions, self.dimensions)
        tie_sites(self.universe)

    def frame(self, index: int) -> MDAnalysis.Universe:
        """The universe, holding a copy of one frame."""
        self.universe.load_new(
            self.positions[index].copy(), format=MemoryReader, dimensions=self.dimensions[index]
        )
        return self.universe

    def vectors(self, index: int) -> Any:
        return MDAnalysis.lib.mdamath.triclinic_vectors(self.dimensions[index], np.float64)

    def run(self, command: str, *flags: object) -> Array:
        output = self.folder / "out.dcd"
        done = mdtug(command, "-s", self.structure, "-f", self.trajectory, "-o", output, *flags)
        self.notes = done.stderr
        with DCDReader(str(output)) as reader:
            return read_frames(reader)[0]

    def wrap_frame(self, index: int, center: Iterable[float], *flags: object) -> Any:
        point = ",".join(map(str, center))
        return self.run("wrap", "--first", index, "--last", index, "--center", point, *flags)[0]


def assert_same(ours: Array, theirs: Array, before: Array) -> None:
    assert np.abs(theirs - before).max() > 1, "the comparison is idle: nothing had to move"
    np.testing.assert_allclose(ours, theirs, rtol=0, atol=2e-3)
