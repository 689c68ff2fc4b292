"""Alanine dipeptide in vacuum, for `mdtug attach conf/plumed.yaml`. It waits for the sidecar.

Usage: simulate.py [STEPS]
"""

import sys
from pathlib import Path

import mdtug.openmm
import openmm
from openmm import app

steps = int(sys.argv[1]) if len(sys.argv) > 1 else 500_000
pdb = app.PDBFile(str(Path(__file__).with_name("alanine.pdb")))
field = app.ForceField("amber14/protein.ff14SB.xml")
system = field.createSystem(pdb.topology, constraints=app.HBonds)

mdtug.openmm.hook(system, pdb.topology, "alanine", wait=60)

integrator = openmm.LangevinMiddleIntegrator(300, 1, 0.002)
platform = openmm.Platform.getPlatformByName("CPU")
simulation = app.Simulation(pdb.topology, system, integrator, platform, {"Threads": "1"})
simulation.context.setPositions(pdb.positions)
simulation.reporters.append(app.StateDataReporter(sys.stdout, 10_000, step=True, speed=True))
simulation.step(steps)
