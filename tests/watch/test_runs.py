"""Watching meets a run's life: no sidecar, a lost one, an end, replicas, and a dead watcher."""

import json
import os
import re
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
from bundled import COMMAND, running, smd, states, steered
from product import MDTUG, attached, mdtug
from watching import Page, status, until, watching

FOREVER = "--steps 100000000 --output-every 100000000"
PULL = smd("protein", "output: /dev/null, table: pull.dat")


def await_progress(name="pulled"):
    start = until(lambda: status(name).get("step"))
    until(lambda: status(name).get("step", 0) > start + 20)


def guest_files(name="pulled"):
    folder = Path(os.environ["MDTUG_RUNTIME_DIR"]) / name
    return [path.name for path in folder.glob("block-[wd]*")]


def test_watching_changes_no_bit_of_a_run_or_its_files():
    clients = PULL + "  - {type: stream, every: 7, dcd: a.dcd}\n"
    flags = "--steps 6000 --checkpoint a.chk"

    def results():
        files = [Path("pull.dat"), Path("a.dcd")]
        found = [states("a.chk"), *(path.read_bytes()[276:] for path in files)]
        for path in files:
            path.unlink()
        return found

    with steered(flags, clients) as (run, sidecar):
        assert run.wait(120) == sidecar.wait(60) == 0
    alone = results()
    with watching() as watch, Page(watch, "pulled") as page, steered(flags, clients) as processes:
        first = page.wait("positions")
        page.wait("positions", lambda frame: frame.step > first.step)
        page.wait("status", lambda status: status["link"] == "ended")
        assert [process.wait(60) for process in processes] == [0, 0]
    assert results() == alone


def test_a_pull_s_group_target_and_force_are_those_of_its_spring():
    with steered(FOREVER, PULL), watching() as watch, Page(watch, "pulled") as page:
        pull = page.run(lambda run: run["step"] > 50)["clients"][0]
        (group,) = pull["groups"]
        assert group["atoms"] == "0-56"
        gap = pull["target"] - pull["position"]
        assert np.allclose(group["to_target"], gap * np.array([0, 0.6, 0.8]))
        assert np.allclose(group["force"], 20 * np.array(group["to_target"]))
        page.wait("positions")
        assert [client["type"] for client in status()["clients"]] == ["smd"]
        assert "is the last" in mdtug("remove", "pulled", 1, status=2).stderr


def test_a_run_with_no_sidecar_is_joined_and_given_up_to_its_own():
    with running(f"--name pulled --box 18 {FOREVER}") as run:
        run.stderr.readline()
        with watching() as watch, Page(watch, "pulled") as page:
            page.wait("positions")
            with attached(".", f"simulation: pulled\nclients:\n{PULL}"):
                start = page.run(lambda run: any(c["type"] == "smd" for c in run["clients"]))
                page.wait("positions", lambda frame: frame.step > start["step"])
            page.run(lambda run: [c["type"] for c in run["clients"]] == ["watch"])
            watch.process.kill()
            until(lambda: status()["state"] == "free")
        await_progress()
        assert not guest_files()


def test_a_run_that_waits_for_its_sidecar_is_not_set_going():
    with running(f"--name pulled --wait 120 --box 18 {FOREVER}") as run:
        run.stderr.readline()
        with watching() as watch, Page(watch, "pulled") as page:
            for _ in range(15):
                assert "making no steps" in page.wait("status")["note"]
            with attached(".", f"simulation: pulled\nclients:\n{PULL}"):
                page.wait("positions")
    assert np.loadtxt("pull.dat", ndmin=2)[0, 0] == 0


def test_a_successor_takes_over_a_watched_and_dragged_run():
    clients = PULL.replace("output_every: 100", "output_every: 1")
    clients += "  - {type: stream, every: 5, xyz: a.xyz, select: index 0}\n"
    with steered(FOREVER, clients) as (run, sidecar), watching("--steer") as watch:
        with Page(watch, "pulled") as page:
            page.wait("positions")
            page.ask("grab", "index 0")
            page.drag("3,0,0", lambda: len(page.run()["clients"]) == 4)
            page.run(lambda run: run["state"] == "running")
            page.ask("drag", "3,0,0")
            sidecar.kill()
            sidecar.wait()
            for _ in range(40):
                page.wait("status")
            with subprocess.Popen([MDTUG, "attach", "pull.yaml"], stderr=subprocess.PIPE) as heir:
                step = page.run(lambda run: len(run["clients"]) == 3)["step"]
                page.wait("positions", lambda frame: frame.step > step + 20)
                heir.terminate()
                assert b"taking over" in heir.communicate(timeout=60)[1] and heir.returncode == 0
        assert run.poll() is None
    steps = np.loadtxt("pull.dat")[:, 0]
    assert steps.tolist() == list(range(len(steps)))
    frames = list(map(int, re.findall(r"step=(\d+)", Path("a.xyz").read_text())))
    assert frames == list(range(0, frames[-1] + 1, 5)) and frames[-1] > steps[-1] - 5


def test_a_client_that_is_added_under_a_watch_is_taken_over_too():
    Path("pull.yaml").write_text(f"simulation: pulled\nclients:\n{PULL}")
    Path("more.yaml").write_text("clients:\n  - {type: stream, every: 5, dcd: a.dcd}\n")
    command = [MDTUG, "run", "pull.yaml", "--", *COMMAND, "--name", "pulled", "--box", "18"]
    with (
        open("job.err", "w") as messages,
        subprocess.Popen([*command, *FOREVER.split()], stderr=messages) as job,
        watching() as watch,
        Page(watch, "pulled") as page,
    ):
        try:
            page.wait("positions")
            assert "client 2" in mdtug("add", "pulled", "more.yaml").stdout
            await_progress()
            (sidecar,) = re.findall(r"sidecar of .* is process (\d+)", Path("job.err").read_text())
            os.kill(int(sidecar), signal.SIGKILL)
            until(lambda: "taking over" in Path("job.err").read_text())
            step = until(lambda: status().get("step"))
            page.wait("positions", lambda frame: frame.step > step + 20)
        finally:
            job.terminate()


@pytest.mark.parametrize("fate", [signal.SIGKILL, signal.SIGSTOP])
def test_a_dead_or_stopped_watch_leaves_nothing_behind(fate):
    with steered(FOREVER, PULL), watching("--steer") as watch, Page(watch, "pulled") as page:
        page.wait("positions")
        assert page.ask("pause") is None and status()["state"] == "paused"
        watch.process.send_signal(fate)
        await_progress()
        until(lambda: not guest_files())
        watch.process.kill()
        watch.process.wait()


def test_a_page_that_reads_nothing_holds_neither_the_run_nor_another_page():
    with steered(FOREVER, PULL), watching() as watch, Page(watch, "pulled") as stalled:
        stalled.wait("positions")
        with Page(watch, "pulled") as page:
            end = time.monotonic() + 3
            while time.monotonic() < end:
                stalled.send("drawn")
                last = page.wait("positions")
            page.wait("positions", lambda frame: frame.step > last.step)


def test_runs_are_listed_and_one_that_ends_and_starts_again_comes_back():
    def names():
        return [run["name"] for run in page.wait("runs")["runs"]]

    with watching("a") as watch, Page(watch, "a-1") as page:
        with (
            running(f"--name a-0 --box 18 --wait 120 {FOREVER}"),
            running(f"--name b --box 18 --wait 120 {FOREVER}"),
            running(f"--name a-1 --box 18 {FOREVER}"),
        ):
            until(lambda: len(json.loads(mdtug("list", "--json").stdout)) == 3)
            until(lambda: names() == ["a-0", "a-1"])
            small = len(page.wait("positions").xyz)
        page.wait("status", lambda status: status["link"] == "ended")
        with running(f"--name a-1 --box 22 {FOREVER}"):
            page.wait("positions", lambda frame: len(frame.xyz) > small)


def test_a_stream_that_waits_for_its_viewer_is_left_waiting():
    clients = "  - {type: stream, every: 1, imd: {port: 0, wait: true}}\n"
    with steered(FOREVER, clients), watching() as watch, Page(watch, "pulled") as page:
        page.run()
        for _ in range(10):
            run = page.run()
            assert (run["state"], run["step"], len(run["clients"])) == ("held", 0, 1)


def test_the_atoms_of_many_atom_variables_are_shown():
    variables = (
        "variables:\n  rg: {type: gyration, select: index 0 to 9}\n"
        "  wet: {type: coordination, select: index 20, with: index 30 to 60, r0: 3}"
    )
    clients = "  - {type: harmonic, variables: [rg, wet], k: 0.01, target: 1}\n"
    with steered(FOREVER, clients, variables), watching() as watch, Page(watch, "pulled") as page:
        groups = page.run(lambda run: run["clients"][0].get("groups"))["clients"][0]["groups"]
    assert [group["atoms"] for group in groups] == ["0-9", "20"]


@pytest.mark.parametrize("names", [["a"], ["a", "b"]])
def test_the_profile_is_that_of_pmf(names):
    ends = {"a": "[index 0, index 20]", "b": "[index 0, index 30]"}
    variables = "".join(f"\n  {n}: {{type: distance, groups: {ends[n]}}}" for n in names)
    bias = f"variables: [{', '.join(names)}], sigma: 0.2, height: 0.05, pace: 2, bias_factor: 5"
    clients = f"  - {{type: metadynamics, {bias}, temperature: 300, state: m.state}}\n"
    with (
        steered(FOREVER, clients, f"variables:{variables}"),
        watching("--steer") as watch,
        Page(watch, "pulled") as page,
    ):
        page.wait("profiles", lambda message: "axes" in message["biases"][0])
        page.ask("pause")
        for _ in range(3):
            (profile,) = page.wait("profiles")["biases"]
        mdtug("pmf", "m.state", "-o", "pmf.dat")
    energies = [energy for energy in profile["free_energy"] if energy is not None]
    assert [axis["name"] for axis in profile["axes"]] == names
    assert np.allclose(energies, np.loadtxt("pmf.dat")[:, len(names)], atol=1e-3)
