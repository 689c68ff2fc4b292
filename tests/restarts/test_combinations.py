"""Restarts where they meet something else: a live change, an odd step count, an edited file."""

import shutil
import signal
from pathlib import Path

import mdtug
import numpy as np
import pytest
from product import mdtug as command
from walk import START, rows, walking

PULL = (
    "clients: [{type: smd, select: all, k: 5, velocity: 0.01, direction: [1, 0, 0], table: t, "
    "output: log%s}]"
)
KEPT = PULL % ", state: s"
WALL = "clients: [{type: wall, select: all, direction: [1, 0, 0], k: 5, table: t, %s}]"


def remarks(start):
    return [line for line in Path("t").read_text().splitlines() if line.startswith(start)]


@pytest.mark.parametrize("checkpoint", [55, 60, 62, 65, 70])
def test_a_table_keeps_what_it_says_of_the_steps_between_its_last_row_and_a_checkpoint(checkpoint):
    config = PULL % ", state: s, output_every: 50"
    with walking(config) as first:
        first.run(60)
        command("set", "walk", "smd", "k=20")
        first.run(63)
        first.step = 65
        first.run(120)
    with walking(config, first.checkpoints[checkpoint], checkpoint) as second:
        second.run(120)
    assert ("k: 20" in remarks("# bias")[-1]) == (checkpoint >= 60)
    assert len(remarks("# gap")) == (checkpoint >= 65)


@pytest.mark.parametrize(("start", "end"), [("", "\n"), ("\ufeff", "\r\n")])
def test_files_that_an_editor_has_saved_go_on(start, end):
    with walking(KEPT) as first:
        first.run(160)
    expected = rows("t")
    for path in map(Path, ("t", "s", "log")):
        path.write_bytes(f"{start}{path.read_text()}\n \n".replace("\n", end).encode())
    with walking(KEPT, first.checkpoints[130], 130) as second:
        second.run(160)
    assert np.array_equal(np.loadtxt("t", encoding="utf-8-sig"), expected)
    assert Path("log").read_text().count("SMD  ") == 160


def test_a_table_states_a_change_that_outlives_a_rewind():
    with walking(WALL % "upper: 90") as walk:
        walk.run(20)
        command("set", "walk", "wall", "upper=80")
        walk.run(30)
        walk.load(10)
        walk.run(15)
    assert rows("t")[:, 3].tolist() == [90] * 10 + [80] * 5
    assert "step: 10," in remarks("# bias")[-1] and "upper: 80" in remarks("# bias")[-1]


@pytest.mark.parametrize("checkpoint", [-120, -1, 0, 50])
def test_a_count_may_pass_through_zero(checkpoint):
    with walking(KEPT, START, -150) as first:
        first.run(110)
    expected = Path("t").read_text()
    with walking(KEPT, first.checkpoints[checkpoint], checkpoint) as second:
        second.run(110)
    assert "warning" not in second.said() and Path("t").read_text() == expected


def test_a_run_that_starts_again_takes_nothing_from_the_earlier_config():
    config = WALL % "state: s, velocity: 0.01, start: 0, upper: %d"
    for upper in (90, 80):
        with walking(config % upper, START, 1000) as walk:
            walk.run(1002)
        assert rows("t")[:, 3] == pytest.approx([upper + 10, upper + 10.01])


def test_a_waiting_change_wins_over_a_key_that_was_edited_before_it():
    with walking(KEPT) as first:
        first.run(30)
    with walking(KEPT.replace("k: 5", "k: 7"), first.x, 30) as second:
        second.evaluate(trial=True)
        command("set", "walk", "smd", "k=20")
        second.run(32)
    _, _, position, target, force, *_ = rows("t")[-1]
    assert force == pytest.approx(20 * (target - position))


def test_a_state_file_may_be_named_in_the_middle_of_a_pull():
    with walking(PULL % "") as first:
        first.run(40)
        first.kill()
        Path("c.yaml").write_text(f"simulation: walk\n{KEPT}")
        first.attach()
        first.run(60)
    expected = rows("t")
    with walking(KEPT, first.checkpoints[40], 40) as second:
        second.run(60)
    assert np.array_equal(rows("t"), expected)


def test_an_engine_that_counts_in_strides_loses_no_work_to_a_new_sidecar():
    with walking(KEPT) as walk:
        for walk.step in range(0, 60, 10):
            if walk.step == 30:
                walk.sidecar.terminate()
                walk.sidecar.wait()
                walk.attach()
            walk.evaluate()
    assert "warning" not in walk.said()
    assert rows("t")[-1, -1] == pytest.approx(5 * 0.5**2 / 2)


def test_a_state_file_that_is_put_back_does_not_take_another_run_s_work():
    with walking(KEPT, status=-signal.SIGKILL) as first:
        first.run(160)
        first.kill()
    exact = rows("t")[-1, -1]
    shutil.copy("s", "s.saved")
    with walking(KEPT.replace("k: 5", "k: 50")) as other:
        other.run(160)
    shutil.copy("s.saved", "s")
    with walking(KEPT, first.checkpoints[150], 150) as second:
        second.run(160)
    assert "the work from step 100 to 150 is an estimate" in second.said()
    assert rows("t")[-1, -1] == pytest.approx(exact, rel=0.02)


# The work, the velocity, k, the target, and a group's image.
@pytest.mark.parametrize("column", [3, 6, 8, 9, 23])
def test_a_state_row_that_lacks_a_number_is_refused(column):
    config = "clients: [{type: distance, select: index 11, from: index 0, k: 5, state: s}]"
    with walking(config) as first:
        first.run(10)
    *earlier, last = Path("s").read_text().splitlines()
    words = last.split()
    words[column] = "nan"
    Path("s").write_text("\n".join([*earlier, " ".join(words)]))
    config = f"on_loss: stop\n{config}"
    with walking(config, first.x, 10, status=2) as second, pytest.raises(mdtug.Error):
        second.evaluate()
    assert "line 4 is not this bias's numbers" in second.said()


@pytest.mark.parametrize("config", [KEPT, WALL % "upper: 9, state: s"])
def test_a_checkpoint_may_lie_in_a_gap(config):
    with walking(config) as first:
        first.run(130)
        first.sidecar.terminate()
        first.sidecar.wait()
        first.run(180)
        first.attach()
        first.run(190)
    with walking(config, first.checkpoints[170], 170) as second:
        second.run(171)
    assert "steps 130 to 169 ran without it" in second.said()
    assert remarks("# gap") == ["# gap: {first: 130, last: 169}"]
    assert rows("t")[-1, -1] == rows("t")[-2, -1]


def test_an_added_bias_whose_state_is_of_later_steps_is_refused_alone():
    with walking(KEPT, START, 500) as first:
        first.run(502)
    Path("late.yaml").write_text(KEPT)
    with walking("clients: [{type: position, select: all, k: 1}]") as walk:
        walk.run(5)
        assert "starts after step" in command("add", "walk", "late.yaml", status=2).stderr
        walk.run(8)


def test_a_velocity_for_no_steps_leaves_a_finished_schedule_still():
    with walking(PULL % ", steps: 3") as walk:
        walk.run(6)
        command("set", "walk", "smd", "velocity=1", "steps=0")
        walk.run(9)
    assert rows("t")[3:, 3].tolist() == [0.03] * 6
