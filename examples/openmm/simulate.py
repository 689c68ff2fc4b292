"""An ordinary OpenMM script, which one line opens to `mdtug attach conf/openmm.yaml`.

Usage: simulate.py [SOLVATED.pdb [STEPS [CHECKPOINT]]]. The default is the villin headpiece that
OpenMM ships. With a CHECKPOINT it is fit for `mdtug run`: it saves its state there on SIGTERM, and
the same command goes on from it, up to step STEPS.
"""

import signal
import sys
import threading
from pathlib import Path

import mdtug.openmm
import openmm
from openmm import app

path = sys.argv[1] if len(sys.argv) > 1 else Path(app.__file__).parent / "data" / "test.pdb"
steps = int(sys.argv[2]) if len(sys.argv) > 2 else 100_000
checkpoint = Path(sys.argv[3]) if len(sys.argv) > 3 else None
pdb = app.PDBFile(str(path))
field = app.ForceField("amber14/protein.ff14SB.xml", "amber14/tip3p.xml")
system = field.createSystem(pdb.topology, nonbondedMethod=app.PME, constraints=app.HBonds)

mdtug.openmm.hook(system, pdb.topology, "protein")

simulation = app.Simulation(pdb.topology, system, openmm.LangevinMiddleIntegrator(300, 1, 0.002))
simulation.context.setPositions(pdb.positions)
if checkpoint and checkpoint.exists():
    simulation.loadCheckpoint(str(checkpoint))
simulation.reporters.append(app.StateDataReporter(sys.stdout, 1000, step=True, speed=True))


def save() -> None:
    # Asking for the energy raises if the sidecar was lost, so that no unbiased step is saved.
    simulation.context.getState(getEnergy=True)
    if checkpoint:
        partial = checkpoint.with_name(checkpoint.name + ".partial")
        partial.write_bytes(simulation.context.createCheckpoint())
        partial.replace(checkpoint)


stopped = threading.Event()
if checkpoint:
    signal.signal(signal.SIGTERM, lambda number, frame: stopped.set())
while simulation.currentStep < steps and not stopped.is_set():
    simulation.step(min(100, steps - simulation.currentStep))
    if simulation.currentStep % 10_000 == 0:
        save()
save()
