"""Imported configs against real Colvars. Both act in one run of stock LAMMPS, so on the same
positions, and the forces are read between the two fixes."""

from pathlib import Path

import numpy as np
import pytest
import stock_lammps
from colvars_text import bias, block, colvar, group, groups
from product import mdtug

if stock_lammps.MISSING:
    pytest.skip(f"there is no {stock_lammps.MISSING}", allow_module_level=True)

STEPS = 40
SIDES = np.array([22.0, 24, 26])


def write_xyz(path: str, positions: np.ndarray) -> None:
    rows = "".join(f"C {x:.6f} {y:.6f} {z:.6f}\n" for x, y, z in positions)
    Path(path).write_text(f"{len(positions)}\nreference\n{rows}")


def write_system() -> None:
    """A chain of 20 atoms that lies across a corner of the cell, and 40 free atoms."""
    random = np.random.default_rng(3)
    bonds = random.normal(size=(20, 3)) + 0.3
    chain = SIDES - 3 + (1.5 * bonds / np.linalg.norm(bonds, axis=1, keepdims=True)).cumsum(0)
    x = np.vstack([chain, random.uniform(size=(40, 3)) * SIDES])
    images = np.floor(x / SIDES).astype(int)
    assert images[:20].any() and not images[:20].all()
    lines = ["chain\n\n60 atoms\n19 bonds\n3 atom types\n1 bond types\n"]
    lines += [f"0 {side} {axis}lo {axis}hi" for side, axis in zip(SIDES, "xyz", strict=True)]
    lines += ["\nMasses\n\n1 12\n2 16\n3 40\n\nAtoms\n"]
    for i, (at, n) in enumerate(zip(x - images * SIDES, images, strict=True)):
        lines.append(" ".join(map(str, [i + 1, max(i - 18, 1), i % 3 + 1, *at, *n])))
    lines += ["\nBonds\n", *(f"{i} 1 {i} {i + 1}" for i in range(1, 20))]
    Path("chain.data").write_text("\n".join(lines) + "\n")
    reference = (x + random.normal(size=x.shape))[:, [1, 2, 0]]
    write_xyz("all.xyz", reference)
    write_xyz("shifted.xyz", np.roll(reference, 1, axis=0))
    write_xyz("some.xyz", reference[[1, 3, 4, 8, 11, 17]])
    Path("atoms.ndx").write_text("[ Head ]\n1 2\n3\n[ head ]\n 7 8\n[ Tail ]\n20 17 18\n")


def run_both(config: str, units: str = "real") -> tuple[np.ndarray, np.ndarray]:
    """The energies and the forces of each step, with Colvars' first and mdtug's second."""
    write_system()
    Path("in.colvars").write_text(config)
    imported = mdtug("import", "in.colvars", "--units", units, "-T", 300, "--timestep", 2).stdout
    # In LAMMPS, Colvars takes the line after each atom's own from a file of all atoms.
    Path("in.colvars").write_text(config.replace("all.xyz", "shifted.xyz"))
    script = f"""
units {units}
atom_style molecular
read_data chain.data
pair_style zero 6
pair_coeff * *
bond_style zero
bond_coeff *
timestep {2 if units == "real" else 0.002}
velocity all create 3000 1 loop geom
fix move all nve
group nobody empty
fix bath nobody langevin 300 300 100 1 zero no
fix colvars all colvars in.colvars output colvars tstat bath
fix between all store/force
{stock_lammps.load()}
{stock_lammps.thermo("f_colvars f_mdtug")}
{stock_lammps.dump("f_between[*] fx fy fz", 1)}
run {STEPS}
"""
    energies = stock_lammps.steer(script, imported)[0][:, 1:].T
    theirs, both = np.split(stock_lammps.frames("atoms.dump"), 2, axis=2)
    assert theirs.shape == (STEPS + 1, 60, 3)
    return energies, np.array([theirs, both - theirs])


def assert_same(pair: np.ndarray, tolerance: float = 1e-9) -> None:
    largest = np.abs(pair[0]).max()
    assert largest > 1e-3
    np.testing.assert_allclose(pair[1], pair[0], rtol=0, atol=tolerance * largest, equal_nan=False)


ENDS = block("distance", groups("1-4", "17 19 20"))
BEND = block("angle", groups("1-3", "9 10", "16-20"))
TWIST = block("dihedral", groups("1 2", "6-8", "12", "18-20"))
OTHER_TWIST = block("dihedral", groups("3", "4", "5", "6"))
POINT = "{ dummyAtom (1.5, -2, 4) }"
SOME = group("atoms", "12 2 18 4 5 9")
PAIRS = groups("1-10", "21-60")
OWN_FIT = ("centerToReference on", "rotateToReference on", "refPositionsFile all.xyz")


def weighted(component: str, coefficient: float) -> str:
    return component.replace("{\n", f"{{\ncomponentCoeff {coefficient}\n", 1)


# Each has the centre of a spring on it.
VARIABLES = {
    "distance": (ENDS, 4),
    "distance to the nearest image": (block("distance", groups("18-20", "21")), 4),
    "distance without images": (block("distance", groups("18-20", "21"), "forceNoPBC yes"), 4),
    "distance to a point": (block("distance", f"group1 {POINT}", group("group2", "1-9")), 2),
    "distanceZ": (block("distanceZ", group("main", "15-20"), group("ref", "22")), -1),
    "distanceZ on an axis": (
        block("distanceZ", group("main", "15-20"), group("ref", "1-5"), "axis (1, -2, 2)"),
        1,
    ),
    "distanceZ from a point": (block("distanceZ", group("main", "15-20"), f"ref {POINT}"), 1),
    "distanceZ from a point without images": (
        block("distanceZ", group("main", "15-20"), f"ref {POINT}", "forceNoPBC on"),
        20,
    ),
    "angle": (BEND, 100),
    "dihedral": (TWIST, 175),
    "dihedral the other way round": (TWIST, -175),
    "dihedral that wraps elsewhere": (TWIST.replace("{\n", "{\nwrapAround 180\n", 1), 300),
    "sum in two units": (weighted(ENDS, 2) + weighted(BEND, -0.05), 3),
    "multiple": (weighted(ENDS, -1.5), -3),
    "difference of dihedrals": (TWIST + weighted(OTHER_TWIST, -1), 179),
    "mean of dihedrals": (weighted(TWIST, 0.5) + weighted(OTHER_TWIST, 0.5), 179),
    "gyration": (block("gyration", group("atoms", "1-20")), 2),
    "rmsd from all atoms' file": (block("rmsd", SOME, "refPositionsFile all.xyz"), 0.5),
    "rmsd from its own atoms' file": (block("rmsd", SOME, "refPositionsFile some.xyz"), 0.5),
    "rmsd with its own fit": (
        block(
            "rmsd", block("atoms", "atomNumbersRange 3-14", *OWN_FIT), "refPositionsFile all.xyz"
        ),
        0.5,
    ),
    "rmsd after fitting other atoms": (
        block(
            "rmsd",
            block("atoms", "atomNumbersRange 14-20", group("fittingGroup", "1-12"), *OWN_FIT),
            "refPositionsFile all.xyz",
        ),
        0.5,
    ),
    "coordNum": (block("coordNum", PAIRS), 1),
    "coordNum with its own switch": (
        block("coordNum", PAIRS, "cutoff 5.5", "expNumer 4", "expDenom 10"),
        1,
    ),
    "selfCoordNum": (block("selfCoordNum", group("group1", "15-60"), "cutoff 3"), 1),
    "hBond": (block("hBond", "acceptor 2", "donor 6"), 0),
}


@pytest.mark.parametrize("name", VARIABLES)
def test_a_spring_on_each_variable(name):
    component, center = VARIABLES[name]
    width = 20 if abs(center) >= 100 else 0.7
    config = colvar("q", f"width {width}", component)
    for pair in run_both(config + bias("harmonic", "q", f"centers {center}", "forceConstant 3")):
        assert_same(pair)


D = colvar("d", "width 0.5", ENDS)
PHI = colvar("phi", "width 15", TWIST)
BIASES = {
    "defaults": block("colvar", ENDS) + bias("harmonic", "colvar1", "centers 3"),
    "two widths": D + PHI + bias("harmonic", "phi d", "centers 20 5", "forceConstant 0.4"),
    "moving": D + bias("harmonic", "d", "centers 5", "targetCenters 9", "targetNumSteps 25"),
    "moving past 180": PHI
    + bias("harmonic", "phi", "centers 150", "targetCenters 260", "targetNumSteps 30"),
    "moving the long way": PHI
    + bias("harmonic", "phi", "centers 170", "targetCenters -170", "targetNumSteps 30"),
    "upper wall": D + bias("harmonicWalls", "d", "upperWalls 3", "forceConstant 2"),
    "lower wall": D + bias("harmonicWalls", "d", "lowerWalls 15", "lowerWallConstant 0.3"),
    "unequal walls": D
    + colvar("a", "width 10", BEND)
    + bias(
        "harmonicWalls",
        "d a",
        "lowerWalls 15 5\nupperWalls 16 20\nforceConstant 0.2\nupperWallConstant 0.7",
    ),
    "periodic walls": PHI
    + bias("harmonicWalls", "phi", "lowerWalls 170", "upperWalls 179")
    + bias("harmonicWalls", "phi", "lowerWalls -179", "upperWalls -170", "forceConstant 0.3"),
    "walls within a colvar": colvar("d", "width 0.5", ENDS, "upperWall 3", "upperWallConstant 2")
    + colvar("a", "width 10", BEND, "lowerWall 178", "lowerWallConstant 0.01"),
    "linear": D + bias("linear", "d", "centers 0", "forceConstant -2"),
    "changing linear": D
    + bias("linear", "d", "centers 0", "targetForceConstant 3", "targetNumSteps 25"),
    "index groups, unions and letter case": "INDEXFILE atoms.ndx\n"
    + colvar(
        "d",
        block(
            "DISTANCE",
            block("Group1", "indexgroup head", "atomNumbers 2 8", "atomNumbers 4"),
            "GROUP2 { indexGroup Tail }",
        ),
    )
    + colvar(
        "D",
        block("distance", "group1 { indexGroup Head }", group("group2", "9 9 5")),
    )
    + bias("HARMONIC", "d D", "CENTERS 3 1", "forceconstant 2"),
}


@pytest.mark.parametrize("name", BIASES)
def test_each_restraint(name):
    for pair in run_both(BIASES[name]):
        assert_same(pair)


def test_metal_units():
    config = D + bias("harmonic", "d", "centers 5", "forceConstant 0.1")
    for pair in run_both(config + bias("linear", "d", "centers 0", "forceConstant 0.2"), "metal"):
        assert_same(pair)


def test_the_centre_of_a_linear_bias_only_shifts_the_energy():
    energies, forces = run_both(D + bias("linear", "d", "centers 4", "forceConstant 3"))
    assert_same(forces)
    assert_same(energies - [[0], [3 * 4 / 0.5]])


def test_a_tolerance_becomes_a_cutoff():
    component = block("coordNum", PAIRS, "tolerance 0.01", "pairListFrequency 1")
    for pair in run_both(colvar("q", component) + bias("harmonic", "q", "centers 1")):
        assert_same(pair)


@pytest.mark.parametrize(
    "on, lines",
    [
        ("d", "hillWidth 1.5"),
        ("d phi", "gaussianSigmas 0.3 12\nwellTempered on\nbiasTemperature 900"),
    ],
)
def test_metadynamics(on, lines):
    """Colvars feels a hill at the step that adds it, and mdtug from the next. mdtug's hills are
    lowered by 0.2% of their height, to end at 0."""
    hills = bias("metadynamics", on, "hillWeight 0.8", "newHillFrequency 6", "useGrids off", lines)
    for pair in run_both(D + PHI + hills):
        assert_same(pair[:, np.arange(STEPS + 1) % 6 != 0], 5e-3)


def test_abf_without_friction():
    """With no friction there is no random force. With 1000 samples the ramp never starts, and only
    the gas constants differ. With 10, one sample more or less is a tenth of the adaptive force."""
    lines = "width 4\nlowerBoundary 0\nupperBoundary 32\nextendedLagrangian on"
    dynamics = "extendedFluctuation 0.2\nextendedTimeConstant 60\nextendedLangevinDamping 0"
    extended = colvar("d", lines, dynamics, ENDS)
    spring = run_both(extended + bias("abf", "d", "fullSamples 1000"))[1]
    assert_same(spring, 1e-5)
    for path in Path().glob("mdtug.*"):
        path.unlink()
    assert_same(run_both(extended + bias("abf", "d", "fullSamples 10"))[1] - spring, 0.15)
