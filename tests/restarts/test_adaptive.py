"""Metadynamics and ABF through kills, checkpoints, trials, gaps and changes of the step count."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from histories import HEADER_BYTES, records
from product import mdtug as command
from walk import rows, walking

VARIABLES = """variables:
  d: {type: distance, groups: [index 0 1, index 10 11]}
  phi: {type: dihedral, groups: [index 2, index 4, index 7, index 9]}
"""
META = (
    "{type: metadynamics, variables: [d, phi], sigma: [0.05, 3], height: 0.1, pace: 10, "
    "bias_factor: 5, temperature: 300, table: m.dat, state: m}"
)
ABF = (
    "{type: abf, variables: [d, phi], lower: [0, none], upper: [20, none], width: [0.2, 10], "
    "pace: 5, ramp: 20, oscillation: 30, temperature: 300, table: a.dat, state: a}"
)
BOTH = f"{VARIABLES}clients: [{META}, {ABF}]"
OUTPUTS = ["m.dat", "a.dat", "m.history", "a.history"]
END = 260


def outputs():
    return {name: Path(name).read_bytes() for name in OUTPUTS}


def status():
    """The sidecar answers once it has written the files of the last step."""
    return json.loads(command("status", "walk", "--json").stdout)["clients"]


@pytest.fixture
def unbroken():
    with walking(BOTH) as walk:
        walk.run(END)
    assert "warning" not in walk.said()
    assert len(records("m.history")) == 25 and len(records("a.history")) == 51
    assert rows("m.dat")[:, -2].max() > 0.1 and rows("a.dat")[-1, -2] > 0
    expected = walk.x, outputs()
    for path in Path().iterdir():
        path.unlink()
    return expected


def assert_same(walk, expected):
    assert "warning" not in walk.said()
    assert np.array_equal(walk.x, expected[0]) and outputs() == expected[1]


def test_killed_sidecars_change_nothing(unbroken):
    with walking(BOTH) as walk:
        for until in (1, 2, 10, 11, 12, 100, 101, 102, 155, 201):
            walk.run(until)
            walk.kill()
            walk.attach()
        walk.run(END)
    assert_same(walk, unbroken)


def test_a_sidecar_that_dies_between_a_reply_and_its_files_loses_nothing(unbroken):
    with walking(BOTH) as walk:
        walk.run(100)
        status()
        before = {p: p.read_bytes() for p in Path().glob("[ma]*") if p.suffix != ".dat"}
        walk.run(101)
        walk.kill()
        for path, held in before.items():
            path.write_bytes(held)
        assert records("m.history")["step"][-1] == 90
        walk.attach()
        walk.run(END)
    assert_same(walk, unbroken)


@pytest.mark.parametrize("killed", [False, True])
@pytest.mark.parametrize("checkpoint", [1, 10, 11, 57, 100, 101, 137, 180])
def test_a_restart_goes_on_exactly_from_any_step(unbroken, checkpoint, killed):
    with walking(BOTH, status=-9 if killed else 0) as first:
        first.run(180)
        if killed:
            status()
            first.kill()
    with walking(BOTH, first.checkpoints[checkpoint], checkpoint) as second:
        second.run(END)
    assert_same(second, unbroken)
    if checkpoint <= 170:
        abandoned = records("m.abandoned-1.history")["step"]
        assert abandoned.tolist() == [s for s in range(10, 180, 10) if s >= checkpoint]


def test_a_running_engine_loads_checkpoints_and_loses_its_sidecar(unbroken):
    with walking(BOTH) as walk:
        for until, checkpoint, kill in ((150, 0, 0), (150, 133, 1), (220, 40, 0), (130, 100, 1)):
            walk.run(until)
            walk.load(checkpoint)
            if kill:
                walk.kill()
                walk.attach()
        walk.run(END)
    assert_same(walk, unbroken)


def test_trials_and_repeats_feel_what_the_step_feels_and_leave_no_trace(unbroken):
    def run_with_trials(walk, until):
        while walk.step < until:
            trial = walk.evaluate(trial=True), walk.forces.copy()
            walk.x *= 1.01
            walk.evaluate(trial=True)
            walk.x[:] = walk.checkpoints[walk.step]
            for _ in range(2):
                assert walk.evaluate() == trial[0] and np.array_equal(walk.forces, trial[1])
            if walk.step in (20, 23):
                walk.kill()
                walk.attach()
            walk.run(walk.step + 1)

    with walking(BOTH) as first:
        first.run(0)
        run_with_trials(first, 150)
    with walking(BOTH, first.checkpoints[131], 131) as second:
        second.run(131)
        run_with_trials(second, END)
    assert_same(second, unbroken)


@pytest.mark.parametrize("checkpoint", [135, 137])
def test_without_the_recent_steps_abf_is_exact_from_a_sample_and_says_if_not(unbroken, checkpoint):
    with walking(BOTH) as first:
        first.run(180)
    Path("a.extended").unlink()
    with walking(BOTH, first.checkpoints[checkpoint], checkpoint) as second:
        second.run(END)
    assert np.array_equal(second.x, unbroken[0]) == (checkpoint == 135)
    assert ("start at rest" in second.said()) == (checkpoint == 137)


def test_a_count_that_is_reset_keeps_all_that_was_learned_also_through_a_later_checkpoint():
    with walking(BOTH, step=1000) as first:
        first.run(1120)
        first.step = 0
        first.run(80)
    expected = outputs()
    assert records("m.history")["step"].tolist() == [*range(1010, 1120, 10), *range(10, 80, 10)]
    assert rows("a.dat")[120, -2] > 0
    with walking(BOTH, first.checkpoints[33], 33) as second:
        second.run(80)
    assert np.array_equal(second.x, first.x) and outputs() == expected


def test_a_gap_keeps_the_bias_and_puts_the_extended_variables_where_the_variables_are():
    with walking(BOTH) as walk:
        walk.run(55)
        walk.step = 500
        walk.run(520)
    assert "steps 55 to 499 ran without it" in walk.said()
    assert records("m.history")["step"].tolist() == [10, 20, 30, 40, 50, 500, 510]
    assert 500 not in records("a.history")["step"]
    assert rows("m.dat")[55, -2] > 0.01 and rows("a.dat")[55, -2] < 1e-20


def test_a_new_run_moves_the_old_history_aside(unbroken):
    for until in (90, END):
        with walking(BOTH) as walk:
            walk.run(until)
    assert_same(walk, unbroken)
    assert len(records("m.abandoned-1.history")) == 8


def test_height_and_pace_may_change_between_runs_and_sigma_may_not():
    with walking(BOTH) as first:
        first.run(100)
    frozen = BOTH.replace("height: 0.1, pace: 10", "height: 0, pace: 20")
    with walking(frozen, first.x, 100) as second:
        second.run(130)
    assert (records("m.history")["v"][:, 2] > 0).tolist() == [True] * 9 + [False] * 2
    kept = outputs()
    with walking(BOTH.replace("0.05", "0.06"), second.x, 130, status=2) as third:
        pass
    assert "move it away" in third.said() and outputs() == kept


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (
            lambda data: data[: HEADER_BYTES + 100],
            "holds 2 records, but by step 100 the bias had 9",
        ),
        (lambda data: b"", "holds 0 records"),
        (lambda data: data[:200], "damaged or cut short"),
        (lambda data: data.replace(b"version 1", b"version 2"), "has version 2"),
        (lambda data: data.replace(b"\n", b"\r\n"), "line ends were changed"),
        (lambda data: data[:400] + b"\xff" * 8 + data[408:], "record 1 is damaged"),
    ],
)
def test_a_history_that_is_not_whole_is_refused_and_kept(damage, message):
    with walking(BOTH) as first:
        first.run(130)
    shutil.copy("m.history", "whole")
    Path("m.history").write_bytes(damage(Path("whole").read_bytes()))
    with walking(f"on_loss: continue\n{BOTH}", first.checkpoints[120], 120, status=2) as second:
        if second.sidecar.poll() is None:
            second.evaluate()
    assert message in second.said()
    shutil.copy("whole", "m.history")
    with walking(BOTH, first.checkpoints[120], 120) as third:
        third.run(130)
    assert np.array_equal(third.x, first.x)


def test_with_no_state_file_a_new_sidecar_says_what_is_lost():
    with walking(BOTH.replace(", state: m", "")) as walk:
        walk.run(55)
        walk.kill()
        walk.attach()
        walk.run(70)
    assert "ends with this sidecar" in walk.said() and "had 5 records by step 54" in walk.said()


def test_status_shows_progress():
    with walking(BOTH) as walk:
        walk.run(101)
        meta, abf = status()
    assert meta["hills"] == 10 and meta["grid_points"] >= 480 * 32
    assert meta["last_height"] == pytest.approx(records("m.history")["v"][-1, 2], rel=1e-6)
    felt = records("a.history")["v"][:-1, 2:4]
    counts = np.unique(np.floor(felt / [0.2, 10]), axis=0, return_counts=True)[1]
    assert abf["samples"] == 20 and abf["bins"] == 3600
    assert abf["bins_visited"] == len(counts) and abf["bins_full"] == (counts >= 4).sum() > 0


@pytest.mark.parametrize("client", [META, ABF])
def test_forces_are_the_gradient_of_the_energy(client):
    with walking(f"{VARIABLES}clients: [{client}]") as walk:
        walk.run(95)
        walk.evaluate()
        forces, expected = walk.forces.copy(), np.zeros_like(walk.x)
        for index in np.ndindex(walk.x.shape):
            for shift, sign in ((1e-6, -1), (-2e-6, 1), (1e-6, 0)):
                walk.x[index] += shift
                expected[index] += sign * walk.evaluate(trial=True) / 2e-6
    assert np.abs(forces - expected).max() < 1e-7 < 0.1 < np.abs(forces).max()
