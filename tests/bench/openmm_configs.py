"""The sidecar's configs: each bias as mdtug's own, and as PLUMED's on atoms. In A and kcal/mol.

A spring on a variable is weak and pulls towards 0, so that its force never vanishes, and its
energy shows that mdtug, PLUMED and OpenMM have the same variable. Files go to the working folder.
"""

from pathlib import Path
from typing import Any

import numpy as np
from openmm_systems import Protein

Config = dict[str, Any]

SPRINGS = {
    "phi": 1e-4,
    "rmsd": 1,
    "gyration": 1e-2,
    "contacts": 1e-5,
    "hydration": 1e-4,
    "uncut": 1e-4,
    "waters": 1e-8,
    "position": 1e-3,
    "wall": 1e-5,
}
CONTACT, SHELL, CUTOFF, WALL = 6, 3.5, 8, 20
PACE = 250  # one hill in each round
HEAVY, OXYGENS = "protein and noh", "water and name O"
FOUR = ["rmsd", "gyration", "contacts", "hydration"]


def indices(atoms: list[int]) -> str:
    return "index " + " ".join(map(str, atoms))


def serials(atoms: list[int]) -> str:
    return ",".join(str(atom + 1) for atom in atoms)


def reference(protein: Protein) -> str:
    lines = (
        f"ATOM  {atom + 1:5}  X   XXX A   1    {x:8.3f}{y:8.3f}{z:8.3f}  1.00  1.00\n"
        for atom, (x, y, z) in zip(
            protein.heavy, 10 * protein.positions[protein.heavy], strict=True
        )
    )
    Path("reference.pdb").write_text("".join(lines) + "END\n")
    return "reference.pdb"


def variables(protein: Protein, names: list[str]) -> Config:
    shell = {"type": "coordination", "r0": SHELL}
    hydration = shell | {"select": indices(protein.solute), "with": OXYGENS}
    known = {
        "phi": {"type": "dihedral", "groups": [indices([atom]) for atom in protein.phi]},
        "psi": {"type": "dihedral", "groups": [indices([atom]) for atom in protein.psi]},
        "rmsd": {"type": "rmsd", "select": HEAVY, "file": reference(protein)},
        "gyration": {"type": "gyration", "select": HEAVY, "weights": "equal"},
        "contacts": {"type": "coordination", "select": "protein and name CA", "r0": CONTACT},
        "hydration": hydration | {"cutoff": CUTOFF},
        "uncut": hydration,
        "waters": shell | {"select": OXYGENS, "cutoff": CUTOFF},
    }
    return {"variables": {name: known[name] for name in names}}


def smd(*selections: str) -> Config:
    spring = {"k": 2.4, "velocity": 2e-5, "direction": [0, 0, 1], "output_every": 100}
    return {"clients": [{"type": "smd", "select": select, **spring} for select in selections]}


def springs(protein: Protein, names: list[str]) -> Config:
    client = {"type": "harmonic", "variables": names, "k": [SPRINGS[n] for n in names], "target": 0}
    return variables(protein, names) | {"clients": [client]}


def metadynamics(protein: Protein) -> Config:
    hills = {"sigma": [20, 20], "height": 0.1, "pace": PACE, "bias_factor": 10, "temperature": 300}
    client = {"type": "metadynamics", "variables": ["phi", "psi"], "state": "meta.state", **hills}
    return variables(protein, ["phi", "psi"]) | {"clients": [client]}


def position(select: str = HEAVY) -> Config:
    return {"clients": [{"type": "position", "select": select, "k": SPRINGS["position"]}]}


def wall() -> Config:
    plane = {"direction": [0, 0, 1], "upper": WALL, "k": SPRINGS["wall"]}
    return {"clients": [{"type": "wall", "select": OXYGENS, "each": True, **plane}]}


def stream(every: int, **keys: object) -> Config:
    client = {"type": "stream", "every": every, "wrap": {"compound": "fragment"}, "dcd": "a.dcd"}
    return {"clients": [client | keys]}


def plumed(*lines: str, **keys: object) -> Config:
    Path("plumed.dat").write_text("\n".join(["UNITS LENGTH=A ENERGY=kcal/mol", *lines, ""]))
    client = {"type": "plumed", "input": "plumed.dat", "log": "plumed.log", "temperature": 300}
    return {"clients": [client | {"restart": False} | keys]}


def action(protein: Protein, name: str) -> str:
    known = {
        "phi": f"TORSION ATOMS={serials(protein.phi)} NOPBC",
        "psi": f"TORSION ATOMS={serials(protein.psi)} NOPBC",
        "rmsd": f"RMSD REFERENCE={reference(protein)} TYPE=OPTIMAL NOPBC",
        "gyration": f"GYRATION ATOMS={serials(protein.heavy)} NOPBC",
        "contacts": f"COORDINATION GROUPA={serials(protein.alphas)} R_0={CONTACT}",
        "hydration": f"COORDINATION GROUPA={serials(protein.solute)} "
        f"GROUPB={serials(protein.oxygens)} SWITCH={{RATIONAL R_0={SHELL} D_MAX={CUTOFF}}}",
    }
    return f"{name}: {known[name]}"


def restraint(name: str) -> str:
    k = SPRINGS[name] * ((180 / np.pi) ** 2 if name == "phi" else 1)
    return f"RESTRAINT ARG={name} AT=0 KAPPA={k}"


def hills(arguments: str, sigma: float, lower: str, upper: str) -> str:
    return (
        f"METAD ARG={arguments} SIGMA={sigma},{sigma} HEIGHT=0.1 PACE={PACE} BIASFACTOR=10 "
        f"GRID_MIN={lower} GRID_MAX={upper}"
    )


BIAS_ON_FOUR = [hills("rmsd,gyration", 0.2, "0,10", "10,22"), *map(restraint, FOUR[2:])]


def four_by_name(protein: Protein) -> Config:
    return variables(protein, FOUR) | plumed(*BIAS_ON_FOUR, variables=FOUR)


def plumed_four(protein: Protein) -> Config:
    return plumed(*(action(protein, name) for name in FOUR), *BIAS_ON_FOUR)


def plumed_spring(protein: Protein, name: str) -> Config:
    return plumed(action(protein, name), restraint(name))


def plumed_metadynamics(protein: Protein) -> Config:
    bias = hills("phi,psi", 0.35, "-pi,-pi", "pi,pi")
    return plumed(action(protein, "phi"), action(protein, "psi"), bias)


def plumed_smd(protein: Protein) -> Config:
    z = 10 * protein.positions[protein.group, 2].mean()
    return plumed(
        f"c: COM ATOMS={serials(protein.group)} NOPBC",
        "p: POSITION ATOM=c NOPBC",
        f"MOVINGRESTRAINT ARG=p.z STEP0=0 AT0={z} KAPPA0=2.4 STEP1=1000000 AT1={z + 20}",
    )


def plumed_position(protein: Protein) -> Config:
    arguments = ",".join(f"p{atom}.{axis}" for atom in protein.heavy for axis in "xyz")
    places = 10 * protein.positions[protein.heavy].ravel()
    at, k = ",".join(map(str, places)), ",".join([str(SPRINGS["position"])] * len(places))
    lines = (f"p{atom}: POSITION ATOM={atom + 1} NOPBC" for atom in protein.heavy)
    return plumed(*lines, f"RESTRAINT ARG={arguments} AT={at} KAPPA={k}")


def plumed_wall(protein: Protein) -> Config:
    """A default build has no UWALLS, so the wall is a switching function of a positive height."""
    beyond = f"(x-{WALL + 500})"
    energy = f"{{CUSTOM FUNC={SPRINGS['wall'] / 2}*step{beyond}*{beyond}^2 R_0=1}}"
    return plumed(
        "below: FIXEDATOM AT=0,0,-500",
        f"z: ZDISTANCES GROUPA=below GROUPB={serials(protein.oxygens)} NOPBC LESS_THAN={energy}",
        "BIASVALUE ARG=z.lessthan",
    )
