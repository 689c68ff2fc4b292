"""An OpenMM job script for the gas of engines.py: gas_openmm.py PLATFORM STEPS."""

import os
import signal
import sys
import threading
from pathlib import Path

import mdtug.openmm
import numpy as np
import openmm
from engines import BONDS, BOX, CHAIN, MASS, POSITIONS, VELOCITIES
from openmm import app

system, topology = openmm.System(), app.Topology()
system.setDefaultPeriodicBoxVectors(*np.eye(3) * BOX / 10)
bonds, pairs = openmm.HarmonicBondForce(), openmm.NonbondedForce()
pairs.setNonbondedMethod(pairs.CutoffPeriodic)
pairs.setCutoffDistance(0.7)
chain, atoms = topology.addChain(), []
for index in range(len(POSITIONS)):
    if index == 0 or index >= CHAIN:
        residue = topology.addResidue("GAS", chain)
    atoms.append(topology.addAtom("C", app.element.carbon, residue))
    system.addParticle(MASS)
    pairs.addParticle(0, 0.25, 0.4)
for first, second in BONDS:
    topology.addBond(atoms[first], atoms[second])
    bonds.addBond(first, second, 0.3, 8000)
system.addForce(bonds)
system.addForce(pairs)
mdtug.openmm.hook(system, topology, "gas")

platform, steps = openmm.Platform.getPlatformByName(sys.argv[1]), int(sys.argv[2])
properties = {"Precision": "double"} if sys.argv[1] == "CUDA" else {}
integrator = openmm.VerletIntegrator(0.002)
context = openmm.Context(system, integrator, platform, properties)
if Path("saved").exists():
    context.loadCheckpoint(Path("saved").read_bytes())
else:
    context.setPositions(POSITIONS / 10)
    context.setVelocities(VELOCITIES / 10)


def save() -> None:
    context.getState(getEnergy=True)
    Path("partial").write_bytes(context.createCheckpoint())
    os.replace("partial", "saved")


stopped = threading.Event()
signal.signal(signal.SIGTERM, lambda number, frame: stopped.set())
while context.getStepCount() < steps and not stopped.is_set():
    integrator.step(1)
    if Path("rewrap").exists():
        context.setPositions(
            context.getState(getPositions=True, enforcePeriodicBox=True).getPositions()
        )
    if context.getStepCount() % 7 == 0:
        save()
save()
np.save("final", context.getState(getPositions=True).getPositions(asNumpy=True)._value * 10)
