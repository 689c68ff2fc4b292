"""OpenMM's own forces for the biases of openmm_configs.py, in nm and kJ/mol."""

import numpy as np
import openmm as mm
from openmm_configs import CONTACT, CUTOFF, SHELL, SPRINGS, WALL
from openmm_systems import Protein

KCAL = 4.184


def smd(protein: Protein) -> mm.Force:
    force = mm.CustomCentroidBondForce(1, "500 * (z1 - height)^2")
    force.addPerBondParameter("height")
    force.addBond([force.addGroup(protein.group)], [protein.positions[protein.group, 2].mean()])
    return force


class OnHost:
    def __init__(self, protein: Protein) -> None:
        self.group, self.height = protein.group, protein.positions[protein.group, 2].mean()

    def __call__(self, state: mm.State) -> tuple[float, object]:
        x = state.getPositions(asNumpy=True)._value
        forces, lag = np.zeros_like(x), x[self.group, 2].mean() - self.height
        forces[self.group, 2] = -1000 * lag / len(self.group)
        return 500 * lag * lag, forces


def smd_in_python(protein: Protein) -> mm.Force:
    return mm.PythonForce(OnHost(protein))


def torsion(atoms: list[int], energy: str = "theta") -> mm.Force:
    force = mm.CustomTorsionForce(energy)
    force.addTorsion(*atoms)
    return force


def dihedral(protein: Protein) -> mm.Force:
    return torsion(protein.phi, f"{KCAL * SPRINGS['phi'] / 2} * ({180 / np.pi} * theta)^2")


def metadynamics(protein: Protein) -> mm.Force:
    """The force of openmm.app.Metadynamics. Its table is not updated, which flatters it."""
    wave = 1 + np.cos(np.linspace(-np.pi, np.pi, 91))
    table = mm.Continuous2DFunction(
        91, 91, np.outer(wave, wave).ravel(), *[-np.pi, np.pi] * 2, True
    )
    force = mm.CustomCVForce("table(phi, psi)")
    force.addCollectiveVariable("phi", torsion(protein.phi))
    force.addCollectiveVariable("psi", torsion(protein.psi))
    force.addTabulatedFunction("table", table)
    return force


def coordination(protein: Protein, name: str) -> mm.Force:
    if name == "contacts":
        force = mm.CustomNonbondedForce(f"1 / (1 + (r / {CONTACT / 10})^6)")
        force.addInteractionGroup(protein.alphas, protein.alphas)
        force.setCutoffDistance(3)  # nearly half the cell: the nearest images need a cutoff
    else:
        last = 1 / (1 + (CUTOFF / SHELL) ** 6)
        force = mm.CustomNonbondedForce(f"(1 / (1 + (r / {SHELL / 10})^6) - {last}) / {1 - last}")
        force.addInteractionGroup(protein.solute, protein.oxygens)
        force.setCutoffDistance(CUTOFF / 10)
    force.setNonbondedMethod(force.CutoffPeriodic)
    for _ in protein.positions:
        force.addParticle([])
    return force


def springs(protein: Protein, names: list[str]) -> mm.Force:
    scales = {name: 10 if name in ("rmsd", "gyration") else 1 for name in names}
    terms = (f"{KCAL * SPRINGS[name] / 2} * ({scales[name]} * {name})^2" for name in names)
    force = mm.CustomCVForce(" + ".join(terms))
    for name in names:
        if name == "rmsd":
            force.addCollectiveVariable(name, mm.RMSDForce(protein.positions, protein.heavy))
        elif name == "gyration":
            force.addCollectiveVariable(name, mm.RGForce(protein.heavy))
        else:
            force.addCollectiveVariable(name, coordination(protein, name))
    return force


def position(protein: Protein) -> mm.Force:
    k = 100 * KCAL * SPRINGS["position"]
    force = mm.CustomExternalForce(f"{k / 2} * periodicdistance(x, y, z, x0, y0, z0)^2")
    for name in ("x0", "y0", "z0"):
        force.addPerParticleParameter(name)
    for atom in protein.heavy:
        force.addParticle(atom, protein.positions[atom])
    return force


def wall(protein: Protein) -> mm.Force:
    force = mm.CustomExternalForce(
        f"{100 * KCAL * SPRINGS['wall'] / 2} * max(0, z - {WALL / 10})^2"
    )
    for atom in protein.oxygens:
        force.addParticle(atom, [])
    return force
