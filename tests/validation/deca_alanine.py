"""Deca-alanine in vacuum at 300 K, in stock OpenMM, with the settings of Colvars' own test.

Usage: deca_alanine.py INPUTS STEPS SEED CHECKPOINT. INPUTS is a folder with da.psf, da.pdb and
par_all22_prot.inp. If the checkpoint exists, it goes on up to step STEPS.
"""

import sys
import warnings
from pathlib import Path

import mdtug.openmm
import openmm
from openmm import app

# NAMD's pair energy with no PME, in nm: Coulomb's is shifted to 0 at 1.2, and Lennard-Jones's is
# switched off from 1.0.
PAIR = (
    "step(1.44 - r2) * (138.935456 * charge / r * (1 - r2 / 1.44)^2 + 4 * depth * x * (x - 1) * s);"
    "s = (1.44 - u)^2 * (2 * u - 1.56) / 0.44^3; u = max(r2, 1); x = (size / r)^6; r2 = r * r"
)


def with_namd_cutoff(system: openmm.System) -> None:
    kinds = [type(force) for force in system.getForces()]
    old = system.getForce(kinds.index(openmm.NonbondedForce))
    mixing = "charge = charge1 * charge2; size = (size1 + size2) / 2; depth = depth1 * depth2"
    pairs, near = openmm.CustomNonbondedForce(f"{PAIR}; {mixing}"), openmm.CustomBondForce(PAIR)
    for name in ("charge", "size", "depth"):
        pairs.addPerParticleParameter(name)
        near.addPerBondParameter(name)
    for i in range(old.getNumParticles()):
        charge, size, depth = (value._value for value in old.getParticleParameters(i))
        pairs.addParticle([charge, size, depth**0.5])
    for i in range(old.getNumExceptions()):
        first, second, *values = old.getExceptionParameters(i)
        pairs.addExclusion(first, second)
        if values[0]._value or values[2]._value:
            near.addBond(first, second, values)
    system.removeForce(kinds.index(openmm.NonbondedForce))
    system.addForce(pairs)
    system.addForce(near)


inputs, checkpoint = Path(sys.argv[1]), Path(sys.argv[4])
steps, seed = int(sys.argv[2]), int(sys.argv[3])
psf = app.CharmmPsfFile(str(inputs / "da.psf"))
with warnings.catch_warnings(action="ignore"):
    field = app.CharmmParameterSet(str(inputs / "par_all22_prot.inp"), permissive=True)
system = psf.createSystem(field, constraints=app.HBonds)
with_namd_cutoff(system)
mdtug.openmm.hook(system, psf.topology, "deca")

integrator = openmm.LangevinMiddleIntegrator(300, 1, 0.002)
integrator.setRandomNumberSeed(seed)
platform = openmm.Platform.getPlatformByName("CPU")
simulation = app.Simulation(psf.topology, system, integrator, platform, {"Threads": "1"})
if checkpoint.exists():
    simulation.loadCheckpoint(str(checkpoint))
else:
    simulation.context.setPositions(app.PDBFile(str(inputs / "da.pdb")).positions)
    simulation.context.setVelocitiesToTemperature(300, seed)
simulation.step(max(steps - simulation.currentStep, 0))
simulation.saveCheckpoint(str(checkpoint))
