"""What is intact stays intact: complexes, bilayers, virtual sites and beads."""

from pathlib import Path

import numpy as np
import pytest
from product import mdtug
from smallfiles import write_dcd, write_psf
from xyz_frames import read_xyz


def moved(command: str, *flags: str, structure: str = "s.psf", frames: str = "i.dcd"):
    done = mdtug(command, "-s", structure, "-f", frames, "-o", "o.xyz", *flags)
    return np.array([frame.x for frame in read_xyz("o.xyz")]), done.stderr


@pytest.mark.parametrize("command", ["wrap", "recenter"])
@pytest.mark.parametrize("compound", ["atom", "fragment"])
@pytest.mark.parametrize("start", range(0, 110, 22))
def test_rods_that_touch_end_to_end(command: str, compound: str, start: int) -> None:
    """Their heavy ends point away, so their centres are nearer across the solvent."""
    along = np.concatenate([np.arange(12) * 3.8, 46.8 + np.arange(12) * 3.8])
    masses = [100] * 3 + [10] * 18 + [100] * 3
    bonds = [(i, i + 1) for i in range(23) if i != 11]
    write_psf("s.psf", [(i, "CA", mass) for i, mass in enumerate(masses)], bonds)
    write_dcd("i.dcd", [((along + start + 20 * i) % 110).tolist() for i in range(4)], [110] * 4)
    x, _ = moved(command, "--compound", compound, "--center-select", "all", "--to-origin")
    assert x[:, :, 0] == pytest.approx(np.tile(along - along.mean(), (4, 1)), abs=1e-3)


@pytest.mark.parametrize("command", ["wrap", "recenter"])
@pytest.mark.parametrize("atoms", ["name P", "name T", "name P and resid < 40", "all"])
@pytest.mark.parametrize("height", [56, 68, 76, 100])
def test_a_bilayer_whichever_atoms_name_it(command: str, atoms: str, height: int) -> None:
    random = np.random.default_rng(height)
    depths = np.outer(np.resize([1, -1], 72), [19, 15, 11, 7, 3])
    planes = np.repeat(random.uniform(0, 50, (72, 2)), 5, axis=0)
    names = ["P", "G", "A", "B", "T"]
    bonds = [(i, i + 1) for i in range(360) if i % 5 != 4]
    write_psf("s.psf", [(i // 5, names[i % 5], 72) for i in range(360)], bonds)
    frames = [np.c_[planes, (depths.flatten() + 9 * i) % height].tolist() for i in range(9)]
    write_dcd("i.dcd", frames, [(50, 50, height, 90, 90, 90)] * 9)
    x, _ = moved(command, "--compound", "fragment", "--center-select", atoms, "--to-origin")
    assert x[:, :, 2] == pytest.approx(np.tile(depths.flatten(), (9, 1)), abs=1e-3)


@pytest.mark.parametrize("site", range(3))
def test_a_site_stays_with_its_residue_wherever_it_is_listed(site: int) -> None:
    real = [i for i in range(3) if i != site]
    write_psf("s.psf", [(1, f"B{i}", 72 * (i != site)) for i in range(3)], [real])
    write_dcd("i.dcd", [[39 if i == site else 1 + i for i in range(3)]], [40])
    assert np.ptp(moved("join")[0][0, :, 0]) <= 4


def test_beads_with_no_bonds_keep_their_residues_whole() -> None:
    rows = [(1, "DPPC", name, x) for name, x in [("NC3", 3.5), ("PO4", 3.97), ("GL1", 0.44)]]
    lines = [
        f"{r:5}{resname:5}{name:>5}    1{x:8.3f}   1.000   1.000" for r, resname, name, x in rows
    ]
    lines.append("    2W        W    4   2.000   2.000   2.000")
    Path("m.gro").write_text("\n".join(["beads", "4", *lines, "4 4 4", ""]))
    x, notes = moved("join", structure="m.gro", frames="m.gro")
    assert np.diff(x[0, :3, 0]) == pytest.approx([4.7, 4.7], abs=1e-3)
    assert "looks coarse-grained" in notes
    assert "is empty" in mdtug("select", "-s", "m.gro", "mass > 100", status=2).stderr
