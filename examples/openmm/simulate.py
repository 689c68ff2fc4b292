"""An ordinary OpenMM script, which one line opens to `mdtug attach conf/openmm.yaml`.

Usage: simulate.py [SOLVATED.pdb [STEPS]]. The default is the villin headpiece that OpenMM ships.
"""

import sys
from pathlib import Path

import mdtug.openmm
import openmm
from openmm import app

path = sys.argv[1] if len(sys.argv) > 1 else Path(app.__file__).parent / "data" / "test.pdb"
steps = int(sys.argv[2]) if len(sys.argv) > 2 else 100_000
pdb = app.PDBFile(str(path))
field = app.ForceField("amber14/protein.ff14SB.xml", "amber14/tip3p.xml")
system = field.createSystem(pdb.topology, nonbondedMethod=app.PME, constraints=app.HBonds)

mdtug.openmm.hook(system, pdb.topology, "protein")

simulation = app.Simulation(pdb.topology, system, openmm.LangevinMiddleIntegrator(300, 1, 0.002))
simulation.context.setPositions(pdb.positions)
simulation.reporters.append(app.StateDataReporter(sys.stdout, 1000, step=True, speed=True))
simulation.step(steps)
