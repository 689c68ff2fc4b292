"""Gyration, RMSD and coordination in `mdtug replay`: their values, reference files and refusals."""

from pathlib import Path

import numpy as np
import pytest
from geometry import coordination, gyration, rmsd
from replays import TRICLINIC, cell_vectors, columns, replay, write_system, write_tumbling_chain
from systems import write_pdb

HEAD, TAIL, ALL = slice(0, 12), slice(10, 20), slice(20)
CRYST1 = "CRYST1{:9.3f}{:9.3f}{:9.3f}{:7.2f}{:7.2f}{:7.2f} P 1           1\n".format(*TRICLINIC)


def record(status=0, **variables):
    lines = "".join(f"  {name}: {{type: {keys}}}\n" for name, keys in variables.items())
    client = f"{{type: record, variables: [{', '.join(variables)}], table: r.dat}}"
    return replay(f"variables:\n{lines}clients: [{client}]", status=status)


def write_reference(positions, cell=""):
    write_pdb("ref.pdb", positions, [1] * len(positions))
    Path("ref.pdb").write_text(cell + Path("ref.pdb").read_text())
    return positions.round(3)


def assert_recorded(name, values):
    np.testing.assert_allclose(columns()[name], values, rtol=1e-5, atol=1e-4, equal_nan=False)


@pytest.mark.parametrize("bonded", [True, False])
@pytest.mark.parametrize("seed", range(3))
def test_a_chain_that_is_wrapped_by_atom_in_a_triclinic_cell(seed, bonded):
    chain, masses = write_tumbling_chain(seed, bonded)
    reference = write_reference(chain[30] * [1, 1, -1 if seed else 1])  # a mirror image, too
    record(
        rg="gyration, select: all",
        flat="gyration, select: index 10 to 19, weights: equal",
        fit="rmsd, select: all, file: ref.pdb",
        pose="rmsd, select: index 10 to 19, fit: index 0 to 11, file: ref.pdb, weights: mass",
        near="coordination, select: all, r0: 3",
        wet="coordination, select: index 0 to 11, with: index 10 to 19, r0: 3.5, cutoff: 8",
    )
    cell = cell_vectors()
    assert_recorded("rg", [gyration(x, masses) for x in chain])
    assert_recorded("flat", [gyration(x[TAIL]) for x in chain])
    assert_recorded("fit", [rmsd(x, reference, ALL, ALL) for x in chain])
    assert_recorded("pose", [rmsd(x, reference, TAIL, HEAD, masses) for x in chain])
    assert_recorded("near", [coordination(x, None, cell, 3) for x in chain])
    assert_recorded("wet", [coordination(x[HEAD], x[TAIL], cell, 3.5, 8) for x in chain])


def test_a_reference_may_have_just_the_selected_atoms():
    chain, _ = write_tumbling_chain(0)
    reference = np.vstack([np.zeros((10, 3)), write_reference(chain[30, TAIL])])
    record(fit="rmsd, select: index 10 to 19, file: ref.pdb")
    assert_recorded("fit", [rmsd(x, reference, TAIL, TAIL) for x in chain])


def test_a_reference_may_be_an_xyz_file():
    chain, _ = write_tumbling_chain(0)
    np.savetxt("ref.xyz", chain[30], "C %.6f %.6f %.6f", header="20\ntitle", comments="")
    record(fit="rmsd, select: all, file: ref.xyz")
    assert_recorded("fit", [rmsd(x, chain[30], ALL, ALL) for x in chain])


def test_a_reference_that_is_split_over_its_boundary():
    chain, _ = write_tumbling_chain(0)
    wrapped = chain[0] @ np.linalg.inv(cell_vectors()) % 1 @ cell_vectors()
    write_reference(wrapped, CRYST1)
    assert "is made whole" in record(fit="rmsd, select: all, file: ref.pdb")
    assert columns()["fit"] == pytest.approx([rmsd(x, chain[0], ALL, ALL) for x in chain], abs=1e-3)
    write_reference(wrapped[HEAD], CRYST1)
    assert "splits a molecule" in record(2, fit="rmsd, select: index 0 to 11, file: ref.pdb")


def test_atoms_on_their_reference_or_on_each_other_have_a_value_and_a_finite_force():
    square = np.array([(1.0, 1, 1), (4, 1, 1), (4, 5, 1), (1, 5, 1)])
    write_system([square, square[:, ::-1], np.ones((4, 3))])
    write_reference(square)
    replay(
        "variables:\n  rg: {type: gyration, select: all}\n"
        "  fit: {type: rmsd, select: all, file: ref.pdb}\n"
        "  near: {type: coordination, select: index 0, with: index 1, r0: 3, n: 3, m: 8}\n"
        "clients:\n- {type: record, variables: [rg, fit, near], table: r.dat}\n"
        "- {type: harmonic, variables: [rg, fit, near], k: 1, target: 2}"
    )
    assert_recorded("rg", [2.5, 2.5, 0])
    assert_recorded("fit", [0, 0, 2.5])
    assert_recorded("near", [3 / 8, 3 / 8, 1])


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ("gyration, select: index 1", "one atom has no radius"),
        ("rmsd, select: index 1, file: ref.pdb", "one atom always fits"),
        ("rmsd, select: index 3, fit: index 0 to 2, file: ref.pdb", "lie on a line"),
        ("rmsd, select: all, file: short.pdb", "has 3 atoms, but must have the system's 4"),
        ("rmsd, select: all, file: s.psf", "has no coordinates"),
        ("rmsd, select: all, file: none.pdb", "none.pdb"),
        ("coordination, select: index 1, r0: 3", "one atom makes no pair"),
        ("coordination, select: all, r0: 3, n: 6, m: 6", "'m' must be more than 'n'"),
        ("coordination, select: all, r0: 3, n: 40", "at most 64"),
        ("coordination, select: all, r0: 35, cutoff: 0.8", "far inside r0"),
        ("coordination, select: all, r0: 0", "less than 0.05"),
    ],
)
def test_what_has_no_meaning_is_refused(keys, words):
    atoms = np.array([(0.0, 0, 0), (1, 1, 1), (3, 3, 3), (0, 2, 0)])
    write_system([atoms])
    write_reference(atoms)
    write_pdb("short.pdb", atoms[:3], [1] * 3)
    assert words in record(2, q=keys)
