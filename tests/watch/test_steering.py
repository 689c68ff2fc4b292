"""Pauses, settings and drags, and the record of what was pushed by hand."""

import contextlib
import struct
import sys
import threading
from pathlib import Path

import numpy as np
import pytest
from bundled import rows, running, smd, steered
from product import ROOT, attached, mdtug
from watching import Page, pushes, status, until, watching

sys.path.append(str(ROOT / "tests/stream"))
from live import PUSH, Viewer

FOREVER = "--steps 100000000 --output-every 100000000"
IDLE = "  - {type: stream, every: 100000, xyz: a.xyz, select: index 0}\n"


def ended(pushed):
    return len(pushed) > 1 and not pushed[-1][1].any() and any(row[1].any() for row in pushed)


@contextlib.contextmanager
def at_constant_energy(clients):
    """Gives the engine's log, which is read as it comes so that the pipe never fills."""
    with steered("--steps 100000000 --nve --output-every 5", clients) as (run, _):
        lines = []
        reader = threading.Thread(target=lambda: [lines.append(line) for line in run.stdout])
        reader.start()
        try:
            yield lines
        finally:
            run.kill()
            reader.join()


def assert_work_is_energy_gained(lines, first, last, work):
    """With no thermostat. Velocities are half a step old, so it looks a little before and after."""
    until(lambda: int(lines[-1].split()[0]) > last + 40)
    log = rows("".join(lines))
    energy = {row.step: row.kinetic + row.potential for row in log}

    def around(step):
        return np.mean([value for at, value in energy.items() if abs(at - step) <= 15])

    assert work > 20
    assert around(last + 20) - around(first - 20) == pytest.approx(work, rel=0.1, abs=3)


def test_a_drag_moves_its_group_under_the_cap_and_its_work_is_the_energy_gained():
    with at_constant_energy(IDLE) as log, watching("--steer", "--max-force", "40") as watch:
        with Page(watch, "pulled") as page:
            page.show("atoms", "protein", "none")
            before = page.wait("positions", lambda frame: frame.step > 60)
            assert page.ask("grab", "protein") is None
            page.drag("5,0,0", lambda: pushes() and pushes()[-1][2] > 60)
            page.ask("release")
            until(lambda: ended(pushes()))
            after = page.wait("positions", lambda frame: frame.step > pushes()[-1][0])
        moved = (after.xyz - before.xyz).mean(axis=0)
        assert (moved - 18 * np.round(moved / 18))[0] > 1
        record = pushes()
        assert {row[3:] for row in record} == {("watch", "0-56")}
        assert 10 < max(np.linalg.norm(row[1]) for row in record) <= 40 + 1e-6
        assert_work_is_energy_gained(log, record[0][0], record[-1][0], record[-1][2])


def test_pushes_from_imd_are_recorded_and_their_work_is_the_energy_gained():
    clients = "  - {type: stream, every: 1000000, imd: {port: 0, forces: true}}\n"
    with at_constant_energy(clients) as log:
        until(lambda: status().get("step", 0) > 60)
        viewer = Viewer(status()["clients"][0]["imd_port"])

        def push(forces):
            count = len(pushes())
            body = struct.pack("=2i6f", 57, 60, *forces)
            viewer.send(PUSH, 2, body)
            until(lambda: len(pushes()) > count and status()["step"] > pushes()[-1][0] + 100)

        push([60, 0, 0, 0, 60, 0])
        push([60, 0, 0, 0, 0, 80])
        viewer.socket.close()
        until(lambda: len(pushes()) == 5)
        record = pushes()
        assert [row[4] for row in record[:3]] == ["57", "60", "60"]
        assert record[2][1] == pytest.approx([0, 0, 80 / 4.184])
        assert not record[3][1].any() and {row[3] for row in record} == {"imd"}
        assert_work_is_energy_gained(log, record[0][0], record[4][0], record[3][2] + record[4][2])


@pytest.mark.parametrize("fate", ["closed", "stalled", "watch killed"])
def test_a_drag_ends_with_its_page(fate):
    with steered(FOREVER, IDLE), watching("--steer") as watch, Page(watch, "pulled") as page:
        page.wait("positions")
        page.ask("grab", "same residue as index 0")
        page.drag("4,0,0", lambda: len(pushes()) > 1)
        if fate == "closed":
            page.socket.shutdown()
        elif fate == "watch killed":
            watch.process.kill()
            watch.process.wait()
        until(lambda: ended(pushes()))
        if fate == "stalled":
            assert "has ended" in page.ask("drag", "4,0,0")
        assert status()["on_loss"] == "continue"


def test_one_page_drags_at_a_time_and_bad_drags_are_named():
    with (
        steered(FOREVER, IDLE),
        watching("--steer") as watch,
        Page(watch, "pulled") as page,
        Page(watch, "pulled") as other,
    ):
        page.wait("positions")
        assert "nothing has been grabbed" in page.ask("drag", "1,0,0")
        assert page.ask("grab", "index 99999") and page.ask("grab", "(" * 2000)
        page.ask("grab", "index 0"), other.ask("grab", "index 4")
        assert page.ask("drag", "nan,0,0") and "at most" in page.ask("drag", "1e9,0,0")
        page.drag(
            "1,0,0",
            lambda: len(pushes()) > 1 and "someone else" in (other.ask("drag", "0,1,0") or ""),
        )
        page.ask("release")
        until(lambda: ended(pushes()))
        other.ask("grab", "index 4")
        other.drag("0,1,0", lambda: pushes()[-1][4] == "4")


def test_a_drag_that_cannot_be_recorded_is_refused_and_the_run_goes_on():
    Path("pulled.pushes.dat").mkdir()
    with steered(FOREVER, IDLE), watching("--steer") as watch, Page(watch, "pulled") as page:
        step = page.wait("positions").step
        page.ask("grab", "index 0")
        assert "cannot be recorded" in until(lambda: page.ask("drag", "1,0,0"))
        page.wait("positions", lambda frame: frame.step > step + 50)


def test_a_detached_bias_keeps_its_state_through_a_watch():
    config = f"simulation: pulled\nclients:\n{smd('protein')}"
    with running(f"--name pulled --box 18 {FOREVER}") as run:
        run.stderr.readline()
        until(lambda: status().get("step"))
        with attached(".", config):
            work = until(lambda: (w := status()["clients"][0]["work"]) > 5 and w)
        with watching("--steer") as watch, Page(watch, "pulled") as page:
            page.wait("positions")
            page.ask("grab", "index 0")
            assert "detached bias" in until(lambda: page.ask("drag", "1,0,0"))
            with attached(".", config):
                assert status()["clients"][0]["work"] >= work


def test_a_pause_lasts_while_its_page_does_but_not_so_another_s():
    with steered(FOREVER, IDLE), watching("--steer") as watch:
        with Page(watch, "pulled") as page:
            page.wait("positions")
            page.ask("pause")
            step = [page.run() for _ in range(10)][-1]["step"]
            for _ in range(8):
                page.wait("runs")
            assert page.run()["step"] == step
            page.ask("resume")
            page.run(lambda run: run["step"] > step)
            page.ask("pause")
        until(lambda: status()["state"] == "running")
        mdtug("pause")
        with Page(watch, "pulled") as page:
            page.ask("pause")
        with Page(watch) as page:
            for _ in range(9):
                page.wait("runs")
        assert status()["state"] == "paused"
