"""An argon crystal, and sidecars for it."""

import contextlib
import subprocess
from pathlib import Path

import numpy as np
import pytest
from product import MDTUG

bulk = pytest.importorskip("ase.build").bulk

KCAL = 0.0433641  # eV
SIGMA, EPSILON = 3.4, 0.0104
PULL = (
    "clients:\n- {type: smd, select: index 0 1, k: 2, velocity: 0.01, direction: [1, 2, 2],"
    " output: /dev/null, table: pull.dat}\n"
)
SPRING = (
    "variables:\n  d: {type: distance, groups: [index 0, index 13]}\n"
    "clients:\n- {type: harmonic, variables: d, k: 3, target: 3, table: pull.dat}\n"
)


def argon(seed=1):
    atoms = bulk("Ar", a=5.3, cubic=True) * (2, 2, 2)
    atoms.rattle(0.05, seed=seed)
    return atoms


def spring_energy(atoms):
    return KCAL * 1.5 * (atoms.get_distance(0, 13) - 3) ** 2


def strained(atoms, a, b, amount):
    strain = np.eye(3)
    strain[a, b] += amount / 2
    strain[b, a] += amount / 2
    copy = atoms.copy()
    copy.set_cell(atoms.cell @ strain, scale_atoms=True)
    return copy


def table(path="pull.dat"):
    """The columns step, time, position, target, force, energy and work."""
    return np.loadtxt(path, ndmin=2)


@contextlib.contextmanager
def sidecar(config, *flags):
    Path("a.yaml").write_text(f"simulation: argon\n{config}")
    with subprocess.Popen([MDTUG, "attach", "a.yaml", "--wait", "120", *flags]) as process:
        try:
            yield process
            assert process.wait(60) in (0, -9)
        finally:
            process.kill()
