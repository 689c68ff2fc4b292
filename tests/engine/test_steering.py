"""The bundled engine with a real sidecar on it."""

import re
from pathlib import Path

import pytest
from bundled import Row, State, first_row, rows, smd, states, steered

ALPHA_CARBONS = [2, 12, 22, 32, 39, 49]  # of the smallest box's ALA ALA ALA GLY ALA ALA


def pull(*arguments: str) -> tuple[list[Row], str]:
    """Returns the engine's log and the sidecar's messages."""
    with steered(*arguments) as (engine, sidecar):
        messages = sidecar.communicate(timeout=120)[1]
        assert sidecar.returncode == 0, messages
        assert engine.wait(timeout=60) == 0, engine.stderr.read()
        return rows(engine.stdout.read()), messages


def unwrapped(state: State) -> list[float]:
    return [x - 18 * t for x, t in zip(state.position, state.transform, strict=True)]


@pytest.mark.parametrize(
    ("placement", "signal", "system"),
    [
        ("in-place", "zmq", "--domains 2"),
        ("in-place", "doorbell", "--water tip4p"),
        ("mailbox", "zmq", "--water swm4"),
        ("mailbox", "doorbell", "--domains 3"),
    ],
)
def test_the_energy_gained_is_the_work_done(placement: str, signal: str, system: str) -> None:
    settings = f"placement: {placement}\nsignal: {signal}"
    log, _ = pull(
        f"--nve --steps 800 {system}", smd("protein", "output: lines, table: table"), settings
    )
    table = [line.split() for line in Path("table").read_text().splitlines() if line[0] != "#"]
    energies, works = ([float(row[column]) for row in table] for column in (-2, -1))
    gains = [row.total - log[0].total for row in log]
    print(f"gained {gains[-1]:.2f} kcal/mol for a work of {works[-1]:.2f}")
    assert works[-1] > 100
    assert gains == pytest.approx(works, abs=0.01 * works[-1])
    assert [row.bias for row in log] == pytest.approx(energies, abs=1e-3)


def test_restraints_gain_only_the_work_that_they_report() -> None:
    ends = "select: resid 6, from: resid 1"
    clients = f"""\
  - {{type: distance, {ends}, k: 50, velocity: 0.005, output_every: 100, table: table}}
  - {{type: position, select: resid 1, k: 2}}
  - {{type: force, select: resid 3, force: 20, direction: [1, 0, 0]}}
  - {{type: wall, select: resid 3, from: resid 1, k: 10, upper: 3}}
"""
    log, _ = pull("--nve --steps 800", clients)
    table = [line.split() for line in Path("table").read_text().splitlines() if line[0] != "#"]
    works = [float(row[-1]) for row in table]
    assert works[-1] > 50
    assert [row.total - log[0].total for row in log] == pytest.approx(works, abs=0.01 * works[-1])


def test_domains_do_not_change_a_pull_across_the_boundary() -> None:
    for n in (1, 2):
        flags = f"--steps 900 --domains {n} --checkpoint saved{n}"
        pull(flags, smd("name CA", f"output: lines{n}"))
    assert Path("saved1").read_bytes() == Path("saved2").read_bytes()
    carbons = [states("saved2")[i] for i in ALPHA_CARBONS]
    assert any(carbon.transform[2] == -1 for carbon in carbons)
    centre = [sum(axis) / len(carbons) for axis in zip(*map(unwrapped, carbons), strict=True)]
    logged = Path("lines2").read_text().splitlines()[-1].split()
    assert [float(word) for word in logged[1:5]] == pytest.approx([900, *centre], abs=1e-3)


def test_a_pull_does_not_move_fixed_atoms() -> None:
    for steps in (0, 200):
        log, _ = pull(f"--fix 6 --steps {steps} --checkpoint saved{steps}", smd("name CA"))
    assert log[-1].bias == pytest.approx(20 * 3**2 / 2)
    for i in ALPHA_CARBONS:
        assert states("saved0")[i] == states("saved200")[i]


def test_selections_need_no_structure_file() -> None:
    counts = {
        "protein": 57,
        "name CA and resid 2 to 4": 3,
        "resname GLY and hydrogen": 3,
        "backbone": 24,
        "segname PROT and element O": 6,
        "water and resid 7": 5,
        "same fragment as index 57": 5,
    }
    _, messages = pull("--water swm4 --steps 0", "".join(map(smd, counts)))
    found = re.findall(r"(\d+) atoms of \S+ amu", messages)
    assert found == [str(count) for count in counts.values()]


def test_a_lost_sidecar_stops_the_run_without_a_checkpoint() -> None:
    flags = "--steps 100000000 --output-every 1000000 --checkpoint saved"
    with steered(flags, smd("protein"), "on_loss: stop") as (engine, sidecar):
        assert first_row(engine).step == 0
        sidecar.kill()
        assert engine.wait(timeout=60) == 1
        assert "sidecar" in engine.stderr.read().splitlines()[-1]
    assert not Path("saved").exists()
