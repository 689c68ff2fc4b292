"""A small, awkward system: a charged chain of eight atoms in a drifting gas, in a triclinic cell.

Atom IDs have gaps and are out of order, and the chain lies across a boundary, images away."""

from pathlib import Path

import numpy as np
import pytest
import stock_lammps

if stock_lammps.MISSING:
    pytest.skip(f"there is no {stock_lammps.MISSING}", allow_module_level=True)

CELL = np.array([[24.0, 0, 0], [5, 24, 0], [-3, 4, 24]])
LOW = np.array([3.0, -7, 11])
# How many kcal/mol and fs the unit style's energy and time are.
UNITS = {"real": (1.0, 1.0), "metal": (23.060547830619, 1000.0)}


def script(units: str = "real", side: int = 5, cell: np.ndarray = CELL) -> str:
    random = np.random.default_rng(7)
    energy, time = UNITS[units]
    grid = (np.indices((side,) * 3).reshape(3, -1).T + 0.5) / side
    chain = [[0.8 + 0.0625 * i, 0.4 + 0.01 * (i % 2), 0.6] for i in range(8)] + np.array([2, -1, 3])
    fractions = np.vstack([chain, grid])
    images = np.floor(fractions).astype(int)
    x = LOW + (fractions - images) @ cell
    ids = 10 + 3 * random.permutation(len(x))
    ids[:8].sort()
    lines = [f"gas\n\n{len(x)} atoms\n7 bonds\n2 atom types\n1 bond types\n"]
    lines += [f"{LOW[c]} {LOW[c] + cell[c, c]} {a}lo {a}hi" for c, a in enumerate("xyz")]
    lines += [
        f"{cell[1, 0]} {cell[2, 0]} {cell[2, 1]} xy xz yz",
        "\nMasses\n\n1 12\n2 40\n\nAtoms\n",
    ]
    for i, (tag, at, n) in enumerate(zip(ids, x, images, strict=True)):
        molecule, kind = (1, 1 + i % 2) if i < 8 else (i, 2)
        lines.append(" ".join(map(str, [tag, molecule, kind, 0.25 * (i % 3 - 1), *at, *n])))
    lines += ["\nBonds\n"] + [f"{i + 1} 1 {ids[i]} {ids[i + 1]}" for i in range(7)]
    Path("gas.data").write_text("\n".join(lines) + "\n")
    return f"""
units {units}
atom_style full
atom_modify sort 10 2
read_data gas.data
pair_style soft 5
pair_coeff * * {0.5 / energy}
bond_style harmonic
bond_coeff 1 {20 / energy} 1.5
group pulled molecule 1
timestep {2 / time}
velocity all create 300 1 loop geom
velocity all set {0.06 * time} {0.05 * time} {0.07 * time} sum yes units box
"""


def spring(k: float) -> str:
    """The config of a spring that holds the chain where it is at the first step."""
    return f"clients:\n- {{type: smd, select: resid 1, k: {k}, k2: {k}, direction: [1, 0, 0]}}\n"


def tether(k: float | str) -> str:
    """The same spring, by LAMMPS."""
    center = " ".join(f"$(xcm(pulled,{axis}):%.17g)" for axis in "xyz")
    return f"fix mdtug pulled spring tether {k} {center} 0\nfix_modify mdtug energy yes\n"
