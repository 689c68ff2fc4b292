"""Every kind of sum in stock OpenMM, after it has re-sorted its atoms under a barostat."""

import numpy as np
import pytest
from geometry import coordination, gyration, rmsd
from product import attached
from systems import write_pdb

mm = pytest.importorskip("openmm")
argon = pytest.importorskip("argon")

COUNT, KCAL = 300, 4.184
START = np.random.default_rng(2).uniform(1, 2, (COUNT, 3))  # nm
REFERENCE = (10 * START[:, [1, 2, 0]] + np.sin(40 * START)).round(3)
VARIABLES = """variables:
  rg: {type: gyration, select: index 0 to 199}
  fit: {type: rmsd, select: index 150 to 299, fit: index 0 to 169, file: ref.pdb}
  wet: {type: coordination, select: index 0 to 19, with: all, r0: 3.5, cutoff: 8}
"""
CLIENTS = [
    "{type: harmonic, variables: [rg, fit, wet], k: [30, 20, 0.001], target: [5, 1, 300]}",
    "{type: wall, select: all, each: true, direction: [0, 0, 1], k: 0.2, upper: 17}",
]


def energy(x, cell):
    values = (
        gyration(x[:200]) - 5,
        rmsd(x, REFERENCE, slice(150, 300), slice(170)) - 1,
        coordination(x[:20], x, cell, 3.5, 8) - 300,
    )
    return np.square(values) @ [15, 10, 0.0005] + 0.1 * (np.maximum(x[:, 2] - 17, 0) ** 2).sum()


@pytest.mark.parametrize("placement", ["auto", "mailbox", "in-place"])
def test_the_energy_and_its_slopes(placement):
    write_pdb("ref.pdb", REFERENCE, [1] * COUNT)
    system, topology = argon.bare(COUNT)
    system.addForce(mm.MonteCarloBarostat(500, 300, 25))
    context = argon.context_of(argon.hook(system, topology, 1), positions=START)
    context.setVelocitiesToTemperature(300, 1)
    context.getIntegrator().step(1)
    with attached(".", argon.config(*CLIENTS, settings=f"placement: {placement}\n{VARIABLES}")):
        context.getIntegrator().step(520)
        state = context.getState(getPositions=True, getEnergy=True, getForces=True, groups={1})
    x = 10 * state.getPositions(asNumpy=True)._value
    cell = 10 * state.getPeriodicBoxVectors(asNumpy=True)._value
    forces = state.getForces(asNumpy=True)._value / (10 * KCAL)
    assert cell[0, 0] != pytest.approx(10 * argon.BOX)
    assert state.getPotentialEnergy()._value / KCAL == pytest.approx(energy(x, cell), rel=1e-5)
    for seed in range(4):
        move = np.random.default_rng(seed).normal(0, 1e-6, x.shape)
        slope = (energy(x + move, cell) - energy(x - move, cell)) / 2
        assert -(forces * move).sum() == pytest.approx(slope, rel=1e-4, abs=1e-9)
