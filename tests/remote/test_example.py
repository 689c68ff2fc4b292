"""examples/remote/distance.py, over a file and on the bundled engine."""

import json
import math
import os
import runpy
import signal
from pathlib import Path

import pytest
from bundled import COMMAND, rows
from product import MDTUG, ROOT, mdtug
from systems import Frame, numbers

pytest.importorskip("zmq")
from programs import EXAMPLE, MASSES, ending, listening, process, replaying

SPRING = ["--k", 3, "--d0", 2]


def distance(x: Frame) -> float:
    centres = [
        [sum(MASSES[i] * x[i][c] for i in group) / sum(MASSES[i] for i in group) for c in range(3)]
        for group in ((0, 1), (2, 3, 4))
    ]
    return math.dist(*centres)


def test_a_replay_gives_the_distance_with_no_minimum_image() -> None:
    """The second group walks out of the box of 20, and the file has it wrapped."""
    true = [[(i + 4 * t * (i > 1), i / 2, 3 - i / 4) for i in range(5)] for t in range(7)]
    wrapped = [[(x % 20, y, z) for x, y, z in frame] for frame in true]
    flags = ["--first-step", 100, "--stride", 10]
    with (
        process(*EXAMPLE, "replay", *SPRING) as program,
        replaying("stride: 20", frames=wrapped, flags=flags) as (sidecar, _),
    ):
        assert ending(sidecar)[0] == 0
        assert ending(program) == (0, "")
        found = numbers(program.stdout.read())
    assert len(found) == 4
    for t, row in zip(range(0, 7, 2), found, strict=True):
        d = distance(true[t])
        assert row == pytest.approx([100 + 10 * t, d, 1.5 * (d - 2) ** 2], abs=1e-10)
    assert not os.listdir(os.environ["MDTUG_RUNTIME_DIR"])


def test_the_forces_are_the_gradient() -> None:
    example = runpy.run_path(str(EXAMPLE[1]))
    x = [5 * math.sin(i * i) for i in range(15)]
    forces = example["restrain"](example["weigh"]([2, 3], MASSES), x, 3, 2)[2]

    def energy(i: int, shift: float) -> float:
        moved = [value + shift * (j == i) for j, value in enumerate(x)]
        return 1.5 * (distance([moved[j : j + 3] for j in range(0, 15, 3)]) - 2) ** 2

    slopes = [(energy(i, -1e-5) - energy(i, 1e-5)) / 2e-5 for i in range(15)]
    assert forces == pytest.approx(slopes, abs=1e-7)


def test_the_example_reports_a_config_that_does_not_suit_it() -> None:
    with (
        replaying("", "all") as (sidecar, endpoint),
        process(*EXAMPLE, endpoint, *SPRING) as program,
    ):
        status, messages = ending(sidecar)
        assert status == 1
        assert "must list two groups, not 1" in messages
        assert ending(program)[0] == 1


def test_the_example_conserves_energy_in_the_bundled_engine() -> None:
    config = (ROOT / "conf" / "remote.yaml").read_text()
    Path("c.yaml").write_text(config.replace("9 10", "5 6"))
    flags = ["--box", 18, "--nve", "--steps", 200, "--output-every", 10, "--wait", 60]
    with (
        process(*COMMAND, *flags) as engine,
        process(*EXAMPLE, "engine", "--k", 20, "--d0", 9) as program,
    ):
        mdtug("attach", "c.yaml", "--wait", 60)
        assert ending(engine)[0] == ending(program)[0] == 0
        log, printed = rows(engine.stdout.read()), numbers(program.stdout.read())
    biases = [row.bias for row in log]
    assert biases == pytest.approx([row[2] for row in printed[::10]], abs=1e-3)
    assert max(biases) - min(biases) > 30
    assert [row.total for row in log] == pytest.approx([log[0].total] * len(log), abs=1.5)


def test_a_live_sidecar_adds_describes_and_removes_it() -> None:
    smd = "{type: smd, select: protein, k: 1, direction: [0, 0, 1], output: /dev/null}"
    Path("smd.yaml").write_text(f"simulation: engine\ntimeout: 3\nclients: [{smd}]")
    remote = "{type: remote, select: [index 0, index 9 20], address: second, wait: 4}"
    Path("c.yaml").write_text(f"clients: [{remote}]")
    flags = ["--box", 18, "--steps", 10**8, "--output-every", 10**6, "--wait", 60]
    with (
        process(*COMMAND, *flags) as engine,
        process(MDTUG, "attach", "smd.yaml", "--wait", 60) as sidecar,
    ):
        assert engine.stdout.readline() and engine.stdout.readline()
        # Waiting for longer than the run's timeout must not cost it the clients that it has.
        assert "no program said HELLO" in mdtug("add", "engine", "c.yaml", status=1).stderr
        Path("c.yaml").write_text(f"clients: [{remote.replace('wait: 4', 'wait: 60')}]")
        with process(EXAMPLE[0], "-u", EXAMPLE[1], "second", *SPRING) as program:
            mdtug("add", "engine", "c.yaml")
            assert program.stdout.readline()
            client = json.loads(mdtug("status", "--json").stdout)["clients"][1]
            assert client["address"] == listening(sidecar)
            assert (client["atoms"], client["encrypted"], client["refusals"]) == (3, False, 0)
            assert min(client["evaluations"], client["round_trip_us"], client["energy"]) > 0
            mdtug("remove", "engine", "remote")
            assert program.communicate(timeout=60)[1] == ""
            assert program.returncode == 0
        assert engine.poll() is None


def test_the_example_ends_when_its_sidecar_is_killed() -> None:
    frames = [[(i, 0, 0) for i in range(5)]] * 20000
    with (
        replaying(frames=frames) as (sidecar, endpoint),
        process(*EXAMPLE, endpoint, *SPRING) as program,
    ):
        assert program.stdout.readline()
        sidecar.send_signal(signal.SIGKILL)
        assert "the sidecar has gone" in program.communicate(timeout=60)[1]
    with replaying() as (sidecar, endpoint), process(*EXAMPLE, endpoint, *SPRING):
        assert ending(sidecar)[0] == 0
