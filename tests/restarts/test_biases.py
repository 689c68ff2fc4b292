"""Every built-in bias through restarts of the engine, changes of its step count, and takeovers."""

import shutil
import signal
from pathlib import Path

import mdtug
import numpy as np
import pytest
from product import mdtug as command
from walk import CELL, START, rows, walking

ENDS = "select: index 11, from: index 0"
BIASES = {
    "smd": "select: index 0 to 5, k: 5, k2: 1, velocity: 0.004, direction: [1, 2, 0], output: log",
    "distance": f"{ENDS}, k: 5, velocity: 0.003, start: 40, steps: 150",
    "harmonic": "variables: [phi, a], k: [0.01, 0.02], velocity: [1.5, 0]",
    "wall": "variables: mix, k: 1, upper: -70, velocity: -0.02",
    "force": "variables: phi, force: 0.3, velocity: 0.001",
    "position": "select: index 6 to 9, k: 4, velocity: -0.01, scale: true",
    "record": "variables: [d, phi, mix]",
}
VARIABLES = """variables:
  d: {type: distance, groups: [index 0 1, index 10 11]}
  a: {type: angle, groups: [index 0, index 5 6, index 11]}
  phi: {type: dihedral, groups: [index 2, index 4, index 7, index 9]}
  mix: {type: sum, terms: {d: 2, a: -0.5}}
"""
ALL = (
    f"{VARIABLES}clients:\n"
    + "".join(
        f"- {{type: {name}, {keys}, output_every: 7, table: {name}.dat, state: {name}.state}}\n"
        for name, keys in BIASES.items()
    )
    + "- {type: wall, select: all, each: true, direction: [0, 0, 1], k: 1, upper: 19, "
    "velocity: -0.01, table: each.dat, state: each.state}\n"
)
OUTPUTS = ["log", "each.dat", *(f"{name}.dat" for name in BIASES)]
PULL = "clients: [{type: smd, select: all, k: 5, velocity: 0.01, direction: [1, 0, 0], table: t%s}]"
KEPT = PULL % ", state: s, output: log"
UNKEPT = PULL % ", output: log"
END = 260


def take_outputs():
    taken = {name: Path(name).read_text() for name in OUTPUTS}
    for path in Path().iterdir():
        path.unlink()
    return taken


def unbroken():
    with walking(ALL) as walk:
        walk.run(END)
    assert "warning" not in walk.said()
    assert all(rows(f"{name}.dat")[-1, -1] != 0 for name in [*BIASES, "each"])
    return walk.x, take_outputs()


def assert_same(walk, expected):
    assert "warning" not in walk.said()
    assert np.array_equal(walk.x, expected[0])
    assert take_outputs() == expected[1]


# Around the start, the journal's rows, the table's rows, and the ends of a schedule.
@pytest.mark.parametrize("checkpoint", [0, 1, 41, 99, 100, 101, 140, 190, 191, 230])
@pytest.mark.parametrize("killed", [False, True])
def test_a_new_engine_goes_on_from_any_step(checkpoint, killed):
    expected = unbroken()
    with walking(ALL, status=-signal.SIGKILL if killed else 0) as first:
        first.run(230)
        if killed:
            first.kill()
    with walking(ALL, first.checkpoints[checkpoint], checkpoint) as second:
        second.evaluate(trial=True)
        second.run(END)
    if checkpoint < 225:
        moved = rows("smd.dat.abandoned")[:, 0]
        assert (moved[0] - checkpoint) in range(8) and moved[-1] == 224
    assert_same(second, expected)


def test_one_engine_goes_back_again_and_again_while_its_sidecar_is_killed():
    expected = unbroken()
    with walking(ALL) as walk:
        for until, back in ((130, 57), (60, 58), (205, 200), (215, 0), (120, 100)):
            walk.run(until)
            walk.kill()
            walk.attach()
            walk.load(back)
        walk.run(END)
    assert_same(walk, expected)


def test_a_trial_before_the_first_step_meets_the_restored_bias():
    with walking(ALL) as first:
        first.run(150)
        energy = first.evaluate(trial=True)
    with walking(ALL, first.x, 150) as second:
        assert second.evaluate(trial=True) == energy


def test_an_engine_may_lose_its_images_and_flip_its_cell_at_a_restart():
    config = ALL[: ALL.index("- {type: wall, select: all")]  # whose walls are not periodic
    with walking(config) as first:
        first.run(155)
        expected = {name: rows(f"{name}.dat") for name in BIASES}
        first.load(150)
    wrapped = first.x - np.floor(first.x @ np.linalg.inv(CELL)) @ CELL
    assert np.count_nonzero((wrapped != first.x).any(axis=1)) > 0
    with walking(config, wrapped, 150) as second:
        second.cell[1] -= second.cell[0]
        second.run(155)
    assert "warning" not in second.said()
    for name in BIASES:
        assert rows(f"{name}.dat") == pytest.approx(expected[name], abs=1e-8, nan_ok=True)


def test_a_live_change_is_kept_or_abandoned_with_its_step():
    def run(walk):
        walk.run(120)
        command("set", "walk", "harmonic", "k=[0.03,0.01]", "velocity=0.5")
        command("set", "walk", "smd", "direction=0,0,1")
        command("set", "walk", "position", "k=9")
        walk.run(180)

    with walking(ALL) as walk:
        run(walk)
        walk.run(END)
    expected = walk.x, take_outputs()
    assert "# bias: {type: harmonic, step: 120, k: [0.03, 0.01]" in expected[1]["harmonic.dat"]
    with walking(ALL) as first:
        run(first)
        command("set", "walk", "distance", "k=50")
        first.run(200)
    with walking(ALL, first.checkpoints[133], 133) as second:
        second.run(END)
    assert_same(second, expected)


def test_setting_the_value_in_force_changes_nothing():
    expected = unbroken()
    with walking(ALL) as walk:
        walk.run(77)
        command("set", "walk", "smd", "k=5", "velocity=0.004", "direction=1,2,0")
        command("set", "walk", "harmonic", "k=[0.01,0.02]")
        walk.run(END)
    assert_same(walk, expected)


@pytest.mark.parametrize("steps", [10, 11])  # each page of the link is the last in turn
def test_a_change_that_was_acknowledged_outlives_its_sidecar(steps):
    with walking(KEPT) as walk:
        walk.run(steps)
        command("set", "walk", "smd", "k=20")
        walk.kill()
        walk.attach()
        walk.run(20)
    table = rows("t")
    assert table[:, 4] == pytest.approx(
        np.where(table[:, 0] < steps, 5, 20) * (table[:, 3] - table[:, 2])
    )


@pytest.mark.parametrize("config", [KEPT, UNKEPT])
def test_steps_that_ran_with_no_bias_are_named_by_the_next_job(config):
    with walking(config) as first:
        first.run(130)
        first.sidecar.terminate()
        first.sidecar.wait()
        first.run(135)
    with walking(config, first.x, 135) as second:
        second.run(140)
    assert "steps 130 to 134 ran without it" in second.said()
    assert "# gap: {first: 130, last: 134}\n" in Path("t").read_text()
    assert "130" in command("plot", "t", "-o", "t.svg").stderr


def test_a_late_sidecar_goes_back_to_where_the_engine_began():
    with walking(KEPT) as first:
        first.run(250)
    work = rows("t")[119, -1]
    with walking(KEPT, first.checkpoints[120], 120, wait=0, attach=False) as second:
        second.run(160)
        second.attach()
        second.run(162)
    assert "steps 120 to 159 ran without it" in second.said()
    assert list(rows("t")[118:, 0]) == [118, 119, 160, 161]
    assert rows("t")[120, -1] == work


def test_a_restart_with_no_state_says_that_the_work_starts_again():
    with walking(UNKEPT) as first:
        first.run(50)
    with walking(UNKEPT, first.checkpoints[30], 30) as second:
        second.run(60)
    assert "the work starts again from 0" in second.said()
    assert list(rows("t")[:, 0]) == list(range(60))
    assert "# reset: {step: 30}\n" in Path("t").read_text()


def test_a_state_file_without_its_work_file_says_that_the_work_is_an_estimate():
    with walking(KEPT) as first:
        first.run(250)
    exact = rows("t")[159, -1]
    Path("s.work").unlink()
    with walking(KEPT, first.checkpoints[150], 150) as second:
        second.run(160)
    assert "the work from step 100 to 150 is an estimate" in second.said()
    assert rows("t")[159, -1] == pytest.approx(exact, rel=0.02)


def test_state_that_does_not_fit_the_run_is_named():
    with walking(KEPT, START, 100) as first:
        first.run(250)
    shutil.copy("s", "s.saved")
    with walking(KEPT, first.x + 3, 250) as other:
        other.run(251)
    assert "A from where" in other.said()
    with walking(KEPT, START + 3, 100) as other:
        other.run(101)
    assert "warning" in other.said() and "with other positions" in other.said()
    assert rows("t")[:, 5].tolist() == [0]
    assert Path("s.abandoned").read_text().startswith(Path("s.saved").read_text())
    with walking(f"on_loss: stop\n{KEPT}", START, 5, status=2) as early, pytest.raises(mdtug.Error):
        early.evaluate()
    assert "starts after step 5" in early.said()


@pytest.mark.parametrize("config", [KEPT, UNKEPT])
def test_a_pull_goes_on_when_the_count_is_set_back_before_its_start(config):
    with walking(config, START, 1000) as walk:
        walk.run(1005)
        walk.step = 0
        walk.run(20)
    assert rows("t")[:, 3] == pytest.approx(0.01 * np.arange(25))
    force = rows("t")[:, 4]
    assert rows("t")[-1, -1] == pytest.approx(0.01 * (force.sum() - force[-1] / 2))


def test_a_pull_starts_anew_from_a_checkpoint_that_is_older_than_it():
    with walking(KEPT, START, 1000) as walk:
        walk.run(1005)
        walk.x += 4
        walk.step = 0
        walk.run(2)
    assert "starts anew" in walk.said()
    assert rows("t")[:, 3].tolist() == [0, 0.01] and len(rows("t.abandoned")) == 5


def test_a_count_that_jumps_ahead_is_a_gap():
    with walking(KEPT) as walk:
        walk.run(5)
        walk.step = 500
        walk.run(501)
    assert "steps 5 to 499 ran without it" in walk.said()
    assert rows("t")[-1, -1] == rows("t")[-2, -1]


def test_trials_before_the_first_step_anchor_only_position_restraints():
    config = f"""{VARIABLES}clients:
- {{type: smd, select: all, k: 5, direction: [1, 0, 0], output: log}}
- {{type: harmonic, variables: d, k: 5}}
- {{type: position, select: index 3, k: 2}}"""
    with walking(config) as walk:
        walk.evaluate(trial=True)
        walk.x[:, 0] += 1 + np.arange(12) / 3
        assert walk.evaluate(trial=True) == pytest.approx(4)
        walk.step = 7000
        assert walk.evaluate() == pytest.approx(4)


def test_a_takeover_cuts_back_only_the_file_that_was_its_own():
    old = "".join(f"{step} yesterday\n" for step in range(5000))
    Path("old").write_text(old)
    with walking(UNKEPT) as walk:
        walk.run(10)
        walk.kill()
        Path("c.yaml").write_text(Path("c.yaml").read_text().replace("table: t", "table: old"))
        walk.attach()
        walk.run(12)
    assert Path("old").read_text().startswith(old)


def test_lines_that_are_not_rows_are_never_moved():
    Path("log").write_text("SMD  900 1 2 3 4 5 6\nmy notes\n")
    with walking(UNKEPT) as walk:
        walk.run(1)
    assert Path("log").read_text().startswith("SMD  900 1 2 3 4 5 6\nmy notes\nSMDTITLE")


def test_a_file_has_one_writer():
    with walking(UNKEPT) as walk:
        walk.run(3)
        with mdtug.Hook("other", 12, masses=np.ones(12)) as hook:
            hook.set_arrays(START.copy(), np.zeros((12, 3)))
            done = command("attach", "c.yaml", "--simulation", "other", status=2)
        assert "another client or sidecar is writing" in done.stderr
    assert len(rows("t")) == 3
    Path("two.yaml").write_text(UNKEPT.replace("output: log", "output: ./new, state: new"))
    assert "its own name" in command("check", "two.yaml", status=2).stderr
