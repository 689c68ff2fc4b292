"""Solvated proteins that come with OpenMM, for its adapter's tests and benchmark."""

import os
import sys
from pathlib import Path

import openmm as mm
from openmm import app, unit

DATA = Path(app.__file__).parent / "data"
# conda-forge's OpenMM ships these two; the PyPI wheel does not.
BENCHMARKS = Path(
    os.environ.get("OPENMM_SYSTEMS", f"{sys.prefix}/share/openmm/examples/benchmarks")
)
FILES = {
    "villin": DATA / "test.pdb",
    "dhfr": BENCHMARKS / "5dfr_solv-cube_equil.pdb",
    "apoa1": BENCHMARKS / "apoa1.pdb",
}


def load(name: str, method: object = app.PME) -> tuple[app.PDBFile, mm.System]:
    pdb = app.PDBFile(str(FILES[name]))
    field = app.ForceField("amber14/protein.ff14SB.xml", "amber14/lipid17.xml", "amber14/tip3p.xml")
    system = field.createSystem(
        pdb.topology,
        nonbondedMethod=method,
        nonbondedCutoff=0.9 * unit.nanometer,
        constraints=app.HBonds,
    )
    return pdb, system


def spread_group(topology: app.Topology, count: int = 256) -> list[int]:
    """Backbone atoms from all along the protein, so that they lie apart in memory."""
    backbone = [
        atom.index
        for atom in topology.atoms()
        if atom.name in ("N", "CA", "C", "O") and atom.residue.name != "HOH"
    ]
    return backbone[:: max(len(backbone) // count, 1)][:count]


def make_context(
    system: mm.System,
    positions: object,
    platform: str,
    precision: str = "mixed",
    integrator: mm.Integrator | None = None,
) -> mm.Context:
    properties = {"CUDA": {"Precision": precision}, "CPU": {"Threads": "1"}}.get(platform, {})
    integrator = integrator or mm.LangevinMiddleIntegrator(300, 1, 0.002)
    context = mm.Context(system, integrator, mm.Platform.getPlatformByName(platform), properties)
    context.setPositions(positions)
    return context
