"""The commands against gmx trjconv, on a protein in a rhombic dodecahedron at constant pressure."""

import os
import shutil
import subprocess

import pytest

data = pytest.importorskip("MDAnalysisTests.datafiles")
GMX = os.environ.get("TUG_GMX", "gmx")
if not shutil.which(GMX):
    pytest.skip("neither TUG_GMX nor the PATH gives gmx", allow_module_level=True)

from MDAnalysis.coordinates.TRR import TRRReader  # noqa: E402
from real import Array, System, assert_same, read_frames  # noqa: E402


@pytest.fixture(scope="module")
def system(tmp_path_factory: pytest.TempPathFactory) -> System:
    return System(tmp_path_factory.mktemp("real"), data.TPR, data.TRR)


def trjconv(system: System, *flags: str) -> Array:
    output = system.folder / ("".join(flags) + ".trr")
    command = [GMX, "trjconv", "-s", data.TPR, "-f", data.TRR, "-o", output, *flags]
    subprocess.run(command, input=b"System\n", capture_output=True, check=True, timeout=120)
    with TRRReader(str(output)) as reader:
        return read_frames(reader)[0]


def test_join(system: System) -> None:
    assert_same(system.run("join"), trjconv(system, "-pbc", "whole"), system.positions)


@pytest.mark.parametrize(
    ("pbc", "ur", "compound", "shape"),
    [
        ("mol", "rect", "fragment", "brick"),
        ("mol", "tric", "fragment", "parallelepiped"),
        ("mol", "compact", "fragment", "compact"),
        ("res", "compact", "residue", "compact"),
        ("atom", "compact", "atom", "compact"),
    ],
)
def test_wrap(system: System, pbc: str, ur: str, compound: str, shape: str) -> None:
    theirs = trjconv(system, "-pbc", pbc, "-ur", ur)
    for index in (0, 5, 9):
        vectors = system.vectors(index)
        center = (vectors.diagonal() if ur == "rect" else vectors.sum(axis=0)) / 2
        ours = system.wrap_frame(index, center, "--compound", compound, "--cell", shape)
        assert_same(ours, theirs[index], system.positions[index])
