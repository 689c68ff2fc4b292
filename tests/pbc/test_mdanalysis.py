"""The commands against MDAnalysis, on real triclinic systems."""

from pathlib import Path
from typing import Any

import pytest

data = pytest.importorskip("MDAnalysisTests.datafiles")

import numpy as np  # noqa: E402
from MDAnalysis.lib.distances import minimize_vectors  # noqa: E402
from MDAnalysis.transformations import NoJump  # noqa: E402
from real import Array, System, assert_same, write_frames  # noqa: E402

SOURCES = {
    "dodecahedron": (data.TPR, data.TRR),
    "skewed": (data.PSF_TRICLINIC, data.DCD_TRICLINIC),
}

# In the skewed cell, which leans by more than half an edge, MDAnalysis wraps atoms to outside the
# cell and misses nearest images. Brute force stands in for it there.
not_skewed = pytest.mark.parametrize("system", ["dodecahedron"], indirect=True)


@pytest.fixture(scope="module", params=SOURCES)
def system(request: pytest.FixtureRequest, tmp_path_factory: pytest.TempPathFactory) -> System:
    """With every atom wrapped around a corner of the cell, which splits many molecules."""
    made = System(tmp_path_factory.mktemp("real"), *SOURCES[request.param])
    for index, positions in enumerate(made.positions):
        vectors = made.vectors(index)
        positions -= np.round(positions @ np.linalg.inv(vectors)) @ vectors
    write_frames(made.trajectory, made.positions, made.dimensions)
    return made


@pytest.fixture(scope="module")
def whole(system: System) -> Any:
    return system.frame(9).atoms.unwrap(compound="fragments", reference=None)


@not_skewed
def test_wrap_atoms(system: System) -> None:
    for index in (0, 9):
        ours = system.wrap_frame(index, system.vectors(index).sum(axis=0) / 2)
        assert_same(ours, system.frame(index).atoms.wrap(), system.positions[index])


def test_join(system: System, whole: Array) -> None:
    assert_same(system.run("join")[9], whole, system.positions[9])


@not_skewed
@pytest.mark.parametrize("compound", ["residue", "fragment"])
def test_wrap_compounds(system: System, whole: Array, compound: str) -> None:
    atoms = system.frame(9).atoms
    atoms.positions = whole
    ours = system.wrap_frame(9, system.vectors(9).sum(axis=0) / 2, "--compound", compound)
    assert_same(ours, atoms.wrap(compound=compound + "s", center="com"), system.positions[9])


@not_skewed
def test_compact_cell_around_a_selection(system: System, whole: Array) -> None:
    atoms = system.frame(9).atoms
    atoms.positions = whole
    chosen = atoms[0].fragment
    flags = ["--center-select", f"index 0 to {len(chosen) - 1}", "--cell", "compact", "--to-origin"]
    offsets = system.positions[9] - chosen.center_of_mass()
    theirs = minimize_vectors(offsets, system.dimensions[9])
    assert_same(system.run("wrap", *flags)[9], theirs, offsets)


@pytest.mark.parametrize("system", ["skewed"], indirect=True)
def test_shapes_by_brute_force(system: System) -> None:
    before, vectors = system.positions[9], system.vectors(9)
    inside = before - np.floor(before @ np.linalg.inv(vectors)) @ vectors
    assert_same(system.wrap_frame(9, vectors.sum(axis=0) / 2), inside, before)
    images = before[:, None] + (np.indices((11, 11, 11)).reshape(3, -1).T - 5) @ vectors
    nearest = images[np.arange(len(before)), np.linalg.norm(images, axis=2).argmin(axis=1)]
    assert_same(system.wrap_frame(9, [0, 0, 0], "--cell", "compact"), nearest, before)


def test_unwrap(system: System) -> None:
    universe = system.frame(0)
    universe.load_new(system.positions.copy(), order="fac", dimensions=system.dimensions)
    transform = NoJump()
    theirs = np.array([transform(ts).positions.copy() for ts in universe.trajectory])
    ours = system.run("unwrap")
    # Frames lie far apart here. An atom that moves half a cell, to within rounding, may differ.
    fractions = [x @ np.linalg.inv(system.vectors(i)) for i, x in enumerate(system.positions)]
    clear = (np.abs(np.diff(fractions, axis=0) % 1 - 0.5) > 1e-5).all(axis=(0, 2))
    assert clear.mean() > 0.99
    assert_same(ours[:, clear], theirs[:, clear], system.positions[:, clear])


def test_a_crystal_bonded_to_its_own_image(tmp_path: Path) -> None:
    crystal = System(tmp_path, data.PSF_NAMD_TRICLINIC, data.DCD_NAMD_TRICLINIC)
    moved = (crystal.run("join")[0] - crystal.positions[0]) @ np.linalg.inv(crystal.vectors(0))
    assert crystal.notes.count("bonded to its own image") == 1
    np.testing.assert_allclose(moved, np.round(moved), atol=1e-4)
