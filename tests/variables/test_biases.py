"""Biases on named variables in `mdtug replay`: the seam, schedules, work and tables, by hand."""

from collections.abc import Sequence
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from product import mdtug
from replays import columns, replay, torsion, write_system

VARIABLES = """\
variables:
  d: {type: distance, groups: [index 1, index 2]}
  phi: {type: dihedral, groups: [index 0, index 1, index 2, index 3]}
"""


def run(
    keys: str, angles: Sequence[float], lengths: Sequence[float] = (), table: str = "r.dat"
) -> str:
    write_system(list(map(torsion, angles, lengths or [2] * len(angles))))
    return replay(f"{VARIABLES}clients: [{{table: {table}, type: {keys}}}]")


def check(**expected: Sequence[float]) -> None:
    found = columns()
    for name, values in expected.items():
        column = list(found[name.replace("_", ".")])
        assert column == pytest.approx(values, abs=1e-4, nan_ok=True), name


def comments() -> list[str]:
    return [line for line in Path("r.dat").read_text().splitlines() if line[0] == "#"]


@pytest.mark.parametrize("target", [170, -190, 530])
def test_a_spring_takes_the_short_way_round(target: int) -> None:
    run(f"harmonic, variables: phi, k: 0.02, target: {target}", [150, 180, -170, -20, 0])
    check(force=[0.4, -0.2, -0.4, -3.4, 3.4], energy=[4, 1, 4, 289, 289], work=[0] * 5)


def test_a_spring_drags_through_the_seam_for_two_turns() -> None:
    """A steady lag of 10 degrees is a steady force, of 0.2."""
    path = [140 + 30 * i for i in range(25)]
    run("harmonic, variables: phi, k: 0.02, target: 150, velocity: 30", path)
    check(
        position=[(q + 180) % 360 - 180 for q in path],
        target=[q + 10 for q in path],
        force=[0.2] * 25,
        work=[6 * i for i in range(25)],
    )


def test_a_target_passes_the_seam_while_the_atoms_rest() -> None:
    run("harmonic, variables: phi, k: 0.02, velocity: -10, start: 1, steps: 3", [-170] * 6)
    stored = [0, 0, 1, 4, 9, 9]
    check(target=[-170, -170, -180, -190, -200, -200], energy=stored, work=stored)


def test_walls_enclose_the_arc_from_lower_up_to_upper() -> None:
    angles = [140, 170, -170, -140, -10, 10]
    assert "warning" not in run("wall, variables: phi, k: 0.02, lower: 150, upper: -150", angles)
    check(force=[0.2, 0, 0, -0.2, -2.8, 2.8], energy=[1, 0, 0, 1, 196, 196], work=[0] * 6)
    check(target=[150, 150, -150, -150, -150, 150])
    run("wall, variables: phi, k: 0.02, lower: -150, upper: 150", angles)
    check(force=[0, -0.4, 0.4, 0, 0, 0], energy=[0, 4, 4, 0, 0, 0])


def test_the_nearer_wall_may_be_across_the_seam() -> None:
    run("wall, variables: phi, k: 0.02, lower: 0, upper: 170", [-170, -100, -70])
    check(force=[-0.4, -1.8, 1.4], target=[170, 170, 0])


def test_a_lone_periodic_wall_gets_a_warning() -> None:
    assert "give both" in run("wall, variables: phi, k: 0.02, upper: 170", [160, -170])
    check(energy=[0, 4])


def test_walls_sweep_through_the_seam() -> None:
    keys = "wall, variables: phi, k: 0.02, lower: 160, upper: 175, velocity: 10, start: 1, steps: 4"
    run(keys, [170] * 7)
    stored = [0, 0, 0, 1, 4, 9, 9]
    check(force=[0, 0, 0, 0.2, 0.4, 0.6, 0.6], energy=stored, work=stored)


def test_a_wall_closes_in_on_a_distance() -> None:
    run("wall, variables: d, k: 2, upper: 6, velocity: -1, steps: 3", [0] * 5, [5] * 5)
    check(target=[6, 5, 4, 3, 3], force=[0, 0, -2, -4, -4], work=[0, 0, 1, 4, 4])


def test_a_torque_works_through_every_turn() -> None:
    path = [100, 170, 240, 380, 520, 600, 500, 400]
    run("force, variables: phi, force: 0.1", path)
    check(target=[np.nan] * 8, energy=[-q / 10 for q in path], work=[q / 10 - 10 for q in path])


def test_a_force_ramps_and_then_holds() -> None:
    """The work is the mean force of each step, times its displacement."""
    keys = "force, variables: d, force: 1, velocity: 2, start: 1, steps: 2"
    run(keys, [0] * 5, [1, 2, 4, 5, 3])
    check(force=[1, 1, 3, 5, 5], energy=[-1, -2, -12, -25, -15], work=[0, 1, 5, 9, -1])


@pytest.mark.parametrize(
    ("schedule", "constants"),
    [
        ("k: 1, velocity: 2, start: 2, steps: 2", [1, 1, 3, 5, 5]),
        ("k: 6, velocity: -2, start: 1, steps: 3", [6, 4, 2, 0, 0]),
        ("k: 5, velocity: -2, start: 1", [5, 3, 1, 0, 0]),
    ],
)
def test_a_positional_restraint_stiffens_or_fades(schedule: str, constants: list[int]) -> None:
    """One atom rests 2 A from its reference, so the energy is 2 k and all its change is work."""
    run(f"position, select: index 2, {schedule}", [0] * 6, [2, 4, 4, 4, 4, 4])
    check(energy=[0] + [2 * k for k in constants])
    check(work=[0] + [2 * (k - constants[0]) for k in constants])


def test_each_variable_of_a_list_has_its_own_numbers_and_columns() -> None:
    keys = "harmonic, variables: [d, phi], k: [2, 0.02], target: [auto, 170], velocity: [1, 10]"
    run(f"{keys}, steps: [1, none], start: 1", [170] * 4)
    check(d_target=[2, 2, 3, 3], phi_target=[170, 170, 180, 190], phi_force=[0, 0, 0.2, 0.4])
    check(d_force=[0, 0, 2, 2], energy=[0, 0, 2, 5], work=[0, 0, 2, 5])
    assert comments()[1:] == [
        "# step time[ps] d.position[A] d.target[A] d.force[kcal/mol/A] phi.position[deg] "
        "phi.target[deg] phi.force[kcal/mol/deg] energy[kcal/mol] work[kcal/mol]",
        "# variable: {name: d, type: distance, unit: A, period: 0}",
        "# variable: {name: phi, type: dihedral, unit: deg, period: 360}",
        "# bias: {type: harmonic, step: 0, k: [2, 0.02], target: [2, 170], velocity: [1, 10], "
        "steps: [1, none], start: 1}",
    ]


@pytest.mark.parametrize(
    ("keys", "stated"),
    [
        ("harmonic, k: 0.05, target: -60", "k: 0.05, target: -60"),
        ("wall, k: 2, lower: 150, upper: -150", "k: 2, lower: 150, upper: -150"),
        ("force, force: -0.25", "force: -0.25"),
    ],
)
def test_a_table_states_what_an_analysis_needs(keys: str, stated: str) -> None:
    run(f"{keys}, variables: phi", [0, 10])
    assert comments() == [
        "# mdtug table, version 1",
        "# step time[ps] position[deg] target[deg] force[kcal/mol/deg] energy[kcal/mol] "
        "work[kcal/mol]",
        "# variable: {name: phi, type: dihedral, unit: deg, period: 360}",
        f"# bias: {{type: {keys.split(',')[0]}, step: 0, {stated}, velocity: 0, steps: none}}",
    ]


@pytest.mark.parametrize("keys", ["k: 2, target: 3", "k: 2, velocity: 0.5, steps: 2"])
def test_the_preset_is_a_spring_on_a_distance(keys: str) -> None:
    run(f"distance, select: index 1, from: index 2, {keys}", [0] * 4, [1, 2, 4, 3], "preset.dat")
    run(f"harmonic, variables: d, {keys}", [0] * 4, [1, 2, 4, 3])
    assert np.array_equal(np.loadtxt("preset.dat"), np.loadtxt("r.dat"))


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ("harmonic, variables: phi, k: 0.02, velocity: 10", "kcal/mol/deg"),
        ("wall, variables: phi, k: 0.02, lower: 150, upper: -170", "kcal/mol/deg"),
        ("force, variables: phi, force: 0.1", "kcal/mol/deg"),
        ("harmonic, variables: [d, phi], k: 0.02, target: [3, 0]", "Energy"),
        ("position, select: all, k: 1, velocity: 1", "Work"),
    ],
)
def test_plot_draws_each_kind_of_table(keys: str, words: str) -> None:
    run(keys, [160, 175, -170, -160])
    assert "warning" not in mdtug("plot", "r.dat", "-o", "r.svg").stderr
    text = "".join(ElementTree.parse("r.svg").getroot().itertext())
    assert words in text and "nan" not in Path("r.svg").read_text().lower().replace("dominant", "")


def test_plot_gives_the_free_energy_of_pulls_through_the_seam() -> None:
    for lag in (10, 20):
        path = [150 + 10 * i - lag for i in range(8)]
        run("harmonic, variables: phi, k: 0.002, target: 150, velocity: 10", path, (), f"{lag}.dat")
    printed = mdtug("plot", "10.dat", "20.dat", "-o", "r.svg", "-T", 300).stdout
    target, free_energy = np.loadtxt(printed.splitlines())[-1, :2]
    kt = 300 * 0.0019872043
    assert "target[deg]" in printed and target == 220
    assert free_energy == pytest.approx(
        -kt * np.log(np.exp(-np.array([1.4, 2.8]) / kt).mean()), 1e-4
    )


def test_plot_draws_a_record() -> None:
    run("record, variables: phi", [0, 10])
    assert mdtug("plot", "r.dat", "-o", "r.svg").stderr == ""
    assert "phi (deg)" in Path("r.svg").read_text()
