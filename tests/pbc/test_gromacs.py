"""The commands against gmx trjconv, on a protein in a rhombic dodecahedron at constant pressure."""

import shutil
import subprocess

import pytest

data = pytest.importorskip("MDAnalysisTests.datafiles")
if not shutil.which("gmx"):
    pytest.skip("gmx is not on the PATH", allow_module_level=True)

from MDAnalysis.coordinates.TRR import TRRReader  # noqa: E402
from real import System, assert_same, read_frames  # noqa: E402


@pytest.fixture(scope="module")
def system(tmp_path_factory):
    return System(tmp_path_factory.mktemp("real"), data.TPR, data.TRR)


def trjconv(system, *flags):
    output = system.folder / ("".join(flags) + ".trr")
    command = ["gmx", "trjconv", "-s", data.TPR, "-f", data.TRR, "-o", output, *flags]
    subprocess.run(command, input=b"System\n", capture_output=True, check=True, timeout=120)
    with TRRReader(str(output)) as reader:
        return read_frames(reader)[0]


def test_join(system):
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
def test_wrap(system, pbc, ur, compound, shape):
    theirs = trjconv(system, "-pbc", pbc, "-ur", ur)
    for index in (0, 5, 9):
        vectors = system.vectors(index)
        center = (vectors.diagonal() if ur == "rect" else vectors.sum(axis=0)) / 2
        ours = system.wrap_frame(index, center, "--compound", compound, "--cell", shape)
        assert_same(ours, theirs[index], system.positions[index])
