"""Alanine dipeptide in vacuum at 300 K, for docs/tutorial.md.

Usage: simulate.py STEPS SEED CHECKPOINT. If the checkpoint exists, it goes on up to step STEPS.
"""

import sys
from pathlib import Path

import mdtug.openmm
import openmm
from openmm import app

steps, seed, checkpoint = int(sys.argv[1]), int(sys.argv[2]), Path(sys.argv[3])
pdb = app.PDBFile("alanine.pdb")
field = app.ForceField("amber14/protein.ff14SB.xml")
system = field.createSystem(pdb.topology, constraints=app.HBonds)

mdtug.openmm.hook(system, pdb.topology, "alanine")

integrator = openmm.LangevinMiddleIntegrator(300, 1, 0.002)
integrator.setRandomNumberSeed(seed)
# For 22 atoms, this is the fastest platform.
platform = openmm.Platform.getPlatformByName("Reference")
simulation = app.Simulation(pdb.topology, system, integrator, platform)
if checkpoint.exists():
    simulation.loadCheckpoint(str(checkpoint))
else:
    simulation.context.setPositions(pdb.positions)
    # The minimiser feels the spring, and so takes the peptide to its window.
    simulation.minimizeEnergy()
    simulation.context.setVelocitiesToTemperature(300, seed)

simulation.step(max(steps - simulation.currentStep, 0))
print("energy:", simulation.context.getState(getEnergy=True).getPotentialEnergy())
simulation.saveCheckpoint(str(checkpoint))
