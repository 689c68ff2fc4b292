"""Live control of the bundled engine, through the commands that users type."""

import json
import os
import subprocess
import time
from pathlib import Path

import pytest
from bundled import first_row, running, smd, steered
from live import ENDLESS, PAIRS, advance, finish, pause, pulling, status, table, until
from product import MDTUG, attached, mdtug


def test_list_and_status_show_a_run_with_and_without_a_sidecar() -> None:
    assert json.loads(mdtug("list", "--json").stdout) == []
    assert "no simulation is running" in mdtug("status", status=1).stderr
    with running(f"--name pulled --box 18 {ENDLESS}") as engine:
        first_row(engine)
        (entry,) = json.loads(mdtug("list", "--json").stdout)
        assert (entry["simulation"], entry["state"]) == ("pulled", "free")
        assert entry["process"] == engine.pid
        assert "has no sidecar" in mdtug("pause", status=1).stderr
        with attached(".", f"simulation: pulled\nclients:\n{smd('protein')}"):
            now = until(lambda now: now.get("steps_per_second", 0) > 0)
            assert mdtug("list").stdout.splitlines()[1].split()[:2] == ["pulled", "attached"]
            assert "- client: 1\n  type: smd\n  atoms: 57\n  k: 20\n" in mdtug("status").stdout
    (client,) = now["clients"]
    assert (now["state"], now["on_loss"], now["atoms"]) == ("running", "wait", entry["atoms"])
    assert 0 < now["hook_us_per_step"] < 1e6 / now["steps_per_second"]
    assert client["direction"] == pytest.approx([0, 0.6, 0.8])
    assert client["force"] == pytest.approx(20 * (client["target"] - client["position"]))


def test_watch_repeats_until_the_run_ends() -> None:
    with steered(ENDLESS, smd("protein")) as (engine, sidecar):
        advance(0)
        command = [str(MDTUG), "status", "--watch", "--json"]
        with subprocess.Popen(command, stdout=subprocess.PIPE) as watch:
            assert watch.stdout
            first, second = (json.loads(watch.stdout.readline())["step"] for _ in range(2))
            finish(engine, sidecar)
            assert watch.wait(60) == 0
    assert second > first


@pytest.mark.parametrize("pair", PAIRS)
def test_pauses_and_other_clients_leave_a_pull_as_it_was(pair: str) -> None:
    Path("more.yaml").write_text(
        "clients:\n- {type: stream, every: 5, dcd: frames.dcd}\n"
        "- {type: smd, select: index 100 to 120, k: 0, direction: [1, 0, 0], output: water.log}\n"
    )
    with steered(f"{ENDLESS} --checkpoint meddled", pulling(), f"{pair}\ntimeout: 5") as both:
        advance(10)
        held = pause()
        assert status()["state"] == "paused"
        assert table()[-1][0] == held - 1
        assert mdtug("resume").stdout == "running\n"
        assert mdtug("add", "pulled", "more.yaml").stdout.count("added") == 2
        assert [client["client"] for client in advance(20)["clients"]] == [1, 2, 3]
        mdtug("remove", "pulled", "stream")
        advance(5)
        mdtug("remove", "pulled", "3")
        assert len(advance(5)["clients"]) == 1
        log, _ = finish(*both)
    meddled = table()
    assert len(Path("water.log").read_text().splitlines()) >= 25
    assert Path("frames.dcd").stat().st_size > 4 * 12 * 500
    Path("table").unlink()
    flags = f"--steps {log[-1].step:.0f} --output-every 1000000 --checkpoint plain"
    with steered(flags, pulling(), pair) as (engine, _):
        assert engine.wait(120) == 0
    assert Path("meddled").read_bytes() == Path("plain").read_bytes()
    assert meddled == table()


def test_a_pause_outlasts_the_time_out_but_not_its_sidecar() -> None:
    with steered(ENDLESS, pulling(), "timeout: 1\non_loss: continue") as (_, sidecar):
        advance(1)
        held = pause()
        time.sleep(1.5)
        assert (status()["step"], status()["state"]) == (held, "paused")
        sidecar.kill()
        assert advance(10)["state"] == "free"


def test_an_order_that_a_leaving_sidecar_drops_fails_at_once_though_another_has_come() -> None:
    zmq = pytest.importorskip("zmq")
    with steered(ENDLESS, pulling()), zmq.Context() as context:
        advance(1)
        with context.socket(zmq.REP) as leaving:
            leaving.bind(f"ipc://{os.environ['MDTUG_RUNTIME_DIR']}/pulled/control")
            asking = subprocess.Popen([MDTUG, "pause", "pulled"], stderr=subprocess.PIPE, text=True)
            assert leaving.poll(60_000)
        assert "the sidecar is gone" in asking.communicate(timeout=30)[1]


def test_changes_make_no_jump_and_their_work_is_the_energy_gained() -> None:
    client = pulling().replace("velocity: 0.015", "velocity: 0.002")
    changes = [["velocity=-0.001"], ["direction=[1,0,0]", "velocity=0.001"], ["k=60", "k2=30"]]
    with steered("--nve --steps 100000000 --output-every 100", client) as both:
        steps = []
        for change in changes:
            advance(100)
            steps.append(pause())
            mdtug("set", "pulled", "smd", *change)
            mdtug("resume")
        now = advance(100)["clients"][0]
        log, messages = finish(*both)
    assert [now[key] for key in ("k", "k2", "velocity", "direction")] == [60, 30, 0.001, [1, 0, 0]]
    for step in steps:
        assert f"from step {step}, k is" in messages
    targets, forces, works = ([row[column] for row in table()] for column in (3, 4, 6))
    for step, velocity in ((steps[0] - 1, 0.002), (steps[0], -0.001), (steps[1], 0.001)):
        assert targets[step] - targets[step - 1] == pytest.approx(velocity)
    assert forces[steps[0]] == pytest.approx(forces[steps[0] - 1], abs=0.3)
    # The old spring pulled across x, so the new one starts slack.
    assert forces[steps[1]] == pytest.approx(0, abs=0.3)
    assert forces[steps[2]] == pytest.approx(3 * forces[steps[2] - 1], abs=0.9)
    gains = [row.total - log[0].total for row in log]
    assert gains == pytest.approx([works[int(row.step)] for row in log], abs=1)


def test_a_new_sidecar_keeps_what_was_set() -> None:
    with steered(ENDLESS, pulling()) as (_, sidecar):
        advance(1)
        mdtug("set", "pulled", "1", "velocity=0", "K=3")
        before = advance(5)["clients"][0]
        sidecar.kill()
        sidecar.wait()
        with subprocess.Popen([MDTUG, "attach", "pull.yaml"]) as successor:
            until(lambda now: "clients" in now)
            after = advance(5)["clients"][0]
            mdtug("detach")
            assert successor.wait(60) == 0
        assert advance(5)["state"] == "free"
    assert [after[key] for key in ("k", "velocity", "target")] == [3, 0, before["target"]]
    assert [row[0] for row in table()] == list(range(len(table())))


def test_bad_orders_are_named_and_change_nothing() -> None:
    Path("absent.yaml").write_text("clients:\n" + smd("name ZZ"))
    Path("clash.yaml").write_text("clients:\n" + pulling())
    orders = {
        "set pulled 1 k=3 velocity=fast": "'fast' is not a finite number",
        "set pulled 1 k=-1": "k is less than 0",
        "set pulled 1 direction=0,0,0": "no length",
        "set pulled 1 direction=[0,0,1": "not three numbers",
        "set pulled 1 colour=red": "'colour' is not one of k, k2",
        "set pulled 1 k": "not KEY=VALUE",
        "set pulled stream every=3": "0 clients match 'stream'",
        f"set pulled 1 k={'1' * 5000}": "less than 4096 bytes",
        "remove pulled 1": "is the last",
        "add pulled missing.yaml": "No such file",
        "add pulled absent.yaml": "name ZZ",
        "add pulled clash.yaml": "table",
    }
    with steered(ENDLESS, pulling()) as both:
        advance(1)
        for order, words in orders.items():
            assert words in mdtug(*order.split(), status=2).stderr
        assert [client["k"] for client in advance(5)["clients"]] == [20]
        finish(*both)
    assert [row[0] for row in table()] == list(range(len(table())))
