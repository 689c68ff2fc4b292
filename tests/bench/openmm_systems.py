"""The solvated proteins that the benchmark runs, and the atoms that it biases in them."""

import copy
import itertools
from collections.abc import Callable

import numpy as np
import openmm as mm
import proteins
from openmm import app

# A name's protein, and its copies along each axis.
SYSTEMS = {
    "dhfr": ("dhfr", (1, 1, 1)),
    "apoa1": ("apoa1", (1, 1, 1)),
    "dhfr10": ("dhfr", (5, 2, 1)),
    "dhfr40": ("dhfr", (5, 4, 2)),
}


def repeat(
    count: int, get: Callable[[int], object], add: Callable[..., object], atoms: int, starts: range
) -> None:
    """Adds each term to each copy. A term's first `atoms` parameters are indices."""
    terms = [[getattr(x, "_value", x) for x in get(i)] for i in range(count)]  # type: ignore[attr-defined]
    columns = list(zip(*terms, strict=True))
    for start in starts:
        indices = [[i + start for i in column] for column in columns[:atoms]]
        for term in zip(*indices, *columns[atoms:], strict=True):
            add(*term)


def tiled_system(one: mm.System, starts: range) -> mm.System:
    system = mm.System()
    repeat(starts.step, lambda i: [one.getParticleMass(i)], system.addParticle, 0, starts)
    repeat(one.getNumConstraints(), one.getConstraintParameters, system.addConstraint, 2, starts)
    for old in one.getForces():
        new = type(old)()
        terms = {"Particle": 0, "Exception": 2, "Bond": 2, "Angle": 3, "Torsion": 4}
        for term, atoms in terms.items():
            if hasattr(old, f"getNum{term}s"):
                count, get = getattr(old, f"getNum{term}s")(), getattr(old, f"get{term}Parameters")
                repeat(count, get, getattr(new, f"add{term}"), atoms, starts)
        if isinstance(old, mm.NonbondedForce):
            new.setNonbondedMethod(old.getNonbondedMethod())
            new.setCutoffDistance(old.getCutoffDistance())
        system.addForce(new)
    return system


def tiled_topology(one: app.Topology, copies: int) -> app.Topology:
    topology = app.Topology()
    for _ in range(copies):
        atoms = []
        for old_chain in one.chains():
            chain = topology.addChain(old_chain.id)
            for old in old_chain.residues():
                residue = topology.addResidue(old.name, chain, old.id)
                atoms += [topology.addAtom(a.name, a.element, residue) for a in old.atoms()]
        for first, second in one.bonds():
            topology.addBond(atoms[first.index], atoms[second.index])
    return topology


class Protein:
    """Positions are in nm. The lists of atoms are of the first copy, but for `solute`."""

    def __init__(self, name: str, rehearsal: bool) -> None:
        source, copies = SYSTEMS[name]
        pdb, self.one = proteins.load(source)
        self.topology, self.positions = pdb.topology, pdb.getPositions(asNumpy=True)._value
        for force in self.one.getForces():
            if rehearsal and isinstance(force, mm.NonbondedForce):  # makes a step cheap on a CPU
                force.setNonbondedMethod(force.CutoffPeriodic)
                force.setCutoffDistance(0.3)

        self.group = proteins.spread_group(self.topology)
        atoms = list(self.topology.atoms())
        self.oxygens = [a.index for a in atoms if (a.residue.name, a.name) == ("HOH", "O")]
        dry = [a for a in atoms if a.residue.name != "HOH"]
        self.heavy = [a.index for a in dry if a.element != app.element.hydrogen]
        self.alphas = [a.index for a in dry if a.name == "CA"]
        chain = [a.index for a in dry if a.name in ("N", "CA", "C")]
        self.phi, self.psi = chain[59:63], chain[60:64]

        self.starts = range(0, int(np.prod(copies)) * len(atoms), len(atoms))
        self.solute = [start + i for start in self.starts for i in self.heavy[400:420]]
        box = np.array([v._value for v in self.one.getDefaultPeriodicBoxVectors()])
        self.box = box * np.array(copies)[:, None]
        if len(self.starts) > 1:
            shifts = np.array(list(itertools.product(*map(range, copies)))) @ box
            self.positions = (shifts[:, None] + self.positions).reshape(-1, 3)
            self.topology = tiled_topology(self.topology, len(self.starts))

    def make_system(self) -> mm.System:
        if len(self.starts) == 1:
            return copy.deepcopy(self.one)
        system = tiled_system(self.one, self.starts)
        system.setDefaultPeriodicBoxVectors(*self.box)
        return system
