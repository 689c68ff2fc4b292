"""Argon atoms that do not interact, in stock OpenMM, for tests of its adapter."""

from typing import Any

import numpy as np
import openmm as mm
from openmm import app
from openmm_adapter import adapter
from product import BACKEND

GPU = BACKEND == "cuda"
BOX = 3.0  # nm
COUNT = 8
START = np.random.default_rng(1).uniform(0.5, 2.5, (COUNT, 3))
KCAL_PER_A2 = 418.4  # in kJ/mol/nm^2


def bare(count: int = COUNT) -> tuple[Any, Any]:
    system, topology, pairs = mm.System(), app.Topology(), mm.NonbondedForce()
    pairs.setNonbondedMethod(pairs.CutoffPeriodic)  # for which the CUDA platform re-sorts atoms
    pairs.setCutoffDistance(0.4)  # so that a barostat has room
    chain = topology.addChain()
    for _ in range(count):
        system.addParticle(40)
        pairs.addParticle(0, 0.3, 0)
        topology.addAtom("AR", app.element.argon, topology.addResidue("AR", chain))
    system.addForce(pairs)
    system.setDefaultPeriodicBoxVectors(*(BOX * np.eye(3)))
    return system, topology


def hook(system: Any, topology: Any, group: int = 0, wait: float = 0) -> Any:
    system.getForce(adapter.hook(system, topology, "omm", wait=wait)).setForceGroup(group)
    return system


def context_of(system: Any, integrator: Any = None, positions: Any = START) -> Any:
    platform = mm.Platform.getPlatformByName("CUDA" if GPU else "Reference")
    properties = {"Precision": "mixed"} if GPU else {}
    context = mm.Context(system, integrator or mm.VerletIntegrator(0.002), platform, properties)
    context.setPositions(positions)
    return context


def positions_of(context: Any, wrapped: bool = False) -> Any:
    state = context.getState(getPositions=True, enforcePeriodicBox=wrapped)
    return state.getPositions(asNumpy=True)._value


def energy_of(context: Any) -> float:
    return float(context.getState(getEnergy=True).getPotentialEnergy()._value)


def config(*clients: str, settings: str = "") -> str:
    return f"simulation: omm\n{settings}\nclients: [{', '.join(clients)}]\n"


def smd(select: str = "index 0", k: float = 10, velocity: float = 0) -> str:
    spring = f"k: {k}, velocity: {velocity}, direction: [0, 0, 1]"
    return f"{{type: smd, select: {select}, {spring}, table: pull.dat}}"
