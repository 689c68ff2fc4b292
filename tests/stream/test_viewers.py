"""What viewers can and cannot do to a run of the bundled engine."""

import re
import signal
import socket
import struct
from collections.abc import Iterator
from itertools import islice, pairwise
from pathlib import Path

import pytest
from live import (
    DISCONNECT,
    ENERGIES,
    FOREVER,
    KILL,
    PAUSE,
    PUSH,
    RATE,
    RESUME,
    WAIT,
    Viewer,
    streaming,
    until,
)
from product import BACKEND, mdtug

PACE = 50 if BACKEND == "cuda" else 1  # so that the sidecar keeps up with the steps


def await_interval(steps: Iterator[int], interval: int) -> None:
    recent: list[int] = []
    for step in islice(steps, 2000):
        recent = [*recent[-3:], step]
        if [b - a for a, b in pairwise(recent)] == [interval * PACE] * 3:
            return
    pytest.fail(f"frames never came every {interval * PACE} steps")


def dcd_frames(path: str) -> int:
    return int(struct.unpack_from("=i", Path(path).read_bytes(), 8)[0])


def test_version_3_pauses_twice_and_resumes_once() -> None:
    with streaming(FOREVER, "imd: {port: 0, pause: run}") as run:
        viewer = Viewer(run.port(), (PAUSE, 0), (PAUSE, 0))
        run.await_standstill()
        viewer.send(RESUME)
        run.await_progress()
        viewer.send(PAUSE)
        run.await_standstill()
        viewer.socket.close()
        run.await_progress()


def test_version_2_toggles_its_pause_which_outlasts_the_timeout() -> None:
    with streaming(FOREVER, "imd: {port: 0, version: 2, timeout: 1}", more="timeout: 2") as run:
        run.await_progress()
        viewer = Viewer(run.port(), (PAUSE, 0))
        run.await_standstill()
        assert all(run.stands_still() for _ in range(8))
        viewer.send(PAUSE)
        run.await_progress()
        assert run.status()["viewers"] == 1


def test_a_pause_for_flow_control_loses_frames_and_holds_nothing() -> None:
    with streaming(FOREVER, "every: 2, imd: {port: 0}") as run:
        viewer = Viewer(run.port(), (PAUSE, 0), (WAIT, 1))
        until(lambda: run.status()["viewer_frames_dropped"] > 10)
        viewer.send(RESUME)
        assert next(viewer.steps()) > 20
        viewer.socket.close()
        until(lambda: run.status()["viewers"] == 0)
        run.await_progress()


def test_each_viewer_has_its_rate_and_the_dcd_keeps_its_own() -> None:
    stream = f"every: {10 * PACE}, select: name CA, dcd: a.dcd, imd: {{port: 0, timeout: 600}}"
    with streaming(FOREVER, stream) as run:
        plain, hasty = Viewer(run.port()), Viewer(run.port(), (RATE, 4 * PACE))
        await_interval(plain.steps(), 10)
        await_interval(hasty.steps(), 4)
        hasty.send(RATE, 0)
        await_interval(hasty.steps(), 10)
        mdtug("set", "live", "stream", f"every={7 * PACE}")
        await_interval(hasty.steps(), 7)
        assert run.status()["every"] == 7 * PACE
        assert "at least 1" in mdtug("set", "live", "stream", "every=0", status=2).stderr
        run.sidecar.send_signal(signal.SIGINT)
        assert run.sidecar.wait(60) == 0
        assert re.search(rf"after step \d+, every is {7 * PACE}", run.messages.read_text())
        run.engine.terminate()
        run.engine.wait(60)
    last = re.search(r"nothing is streamed from step (\d+)", Path("engine.err").read_text())
    assert last
    assert dcd_frames("a.dcd") == (int(last[1]) - 1) // (10 * PACE) + 1


def test_set_changes_the_rate_of_xyz_but_not_of_a_dcd() -> None:
    streams = "every: 5, select: index 0, xyz: a.xyz", "dcd: a.dcd"
    with streaming(FOREVER, *streams) as run:
        run.await_progress()
        assert "one interval" in mdtug("set", "live", 2, "every=3", status=2).stderr
        mdtug("set", "live", 1, "every=3")
        frames = run.status()["frames"]
        until(lambda: run.status()["frames"] > frames + 10)
    steps = list(map(int, re.findall(r"step=(\d+)", Path("a.xyz").read_text())))
    assert steps[:3] == [0, 5, 10] and steps[-1] - steps[-4] == 9


@pytest.mark.parametrize("version", [2, 3])
def test_kill_ends_a_held_run_with_a_checkpoint_that_continues_it(version: int) -> None:
    stream = f"every: 5, dcd: a.dcd, imd: {{port: 0, version: {version}, kill: true, wait: true}}"
    with streaming(f"{FOREVER} --checkpoint killed", stream) as run:
        viewer = Viewer(run.port())
        assert list(islice(viewer.steps(), 3)) == [0, 5, 10]
        viewer.send(PAUSE)
        run.await_standstill()
        viewer.send(KILL)
        viewer.send(DISCONNECT)
        run.end()
    found = re.search(r"asked the run to stop at step (\d+)", Path("engine.err").read_text())
    assert found
    with streaming("--steps 20 --restart killed --checkpoint on", "every: 5, dcd: a.dcd") as run:
        run.end()
    with streaming(
        f"--steps {int(found[1]) + 20} --checkpoint whole", "every: 5, dcd: b.dcd"
    ) as run:
        run.end()
    assert Path("on").read_bytes() == Path("whole").read_bytes()
    assert Path("a.dcd").read_bytes() == Path("b.dcd").read_bytes()


@pytest.mark.parametrize(("version", "unit"), [(2, 1), (3, 4.184)])
def test_energies_are_the_engines(version: int, unit: float) -> None:
    stream = f"every: 10, imd: {{port: 0, version: {version}, wait: true}}"
    with streaming("--steps 30 --output-every 10", stream) as run:
        frames = list(Viewer(run.port()).frames())
        run.end()
    log = [
        list(map(float, line.split())) for line in Path("engine.out").read_text().splitlines()[1:]
    ]
    assert len(log) == 4
    for frame, (step, _, kelvin, kinetic, potential, *_) in zip(frames, log, strict=True):
        _, sent_kelvin, total, sent_potential = frame[ENERGIES][:4]
        assert frame["step"] == step
        assert sent_potential == pytest.approx(unit * potential, rel=1e-6)
        # The log's velocities are half a step later.
        assert sent_kelvin == pytest.approx(kelvin, rel=0.08)
        assert total - sent_potential == pytest.approx(
            unit * kinetic * sent_kelvin / kelvin, rel=1e-3
        )


def test_a_stalled_viewer_loses_frames_and_is_dropped() -> None:
    with streaming(FOREVER, "every: 1, imd: {port: 0, timeout: 600}") as run:
        stalled = Viewer(run.port())
        until(lambda: run.status()["viewer_frames_dropped"] > 20)
        run.await_progress()
        other = Viewer(run.port())
        assert len(list(islice(other.frames(), 20))) == 20
        assert run.status()["engine_holds"] == 0
        assert any(b - a > 20 for a, b in pairwise(islice(stalled.steps(), 2000)))
    with streaming(FOREVER, "every: 1, imd: {port: 0, timeout: 1}") as run:
        stalled = Viewer(run.port())
        until(lambda: "it has taken nothing for 1 s" in run.messages.read_text())
        run.await_progress()
        assert run.status()["viewers_dropped"] == 1


def test_wait_holds_the_run_and_loses_nothing() -> None:
    with streaming("--steps 600", "every: 1, imd: {port: 0, wait: true, timeout: 600}") as run:
        run.await_standstill()
        assert "until a viewer connects" in run.messages.read_text()
        viewer = Viewer(run.port())
        until(lambda: "for a viewer that is behind" in run.messages.read_text())
        run.await_standstill()
        assert list(viewer.steps()) == list(range(601))
        assert "601 frames were sent to viewers, and 0 dropped" in run.end()


def test_with_no_viewer_only_the_pdb_takes_a_frame() -> None:
    with streaming(FOREVER, "every: 1, select: protein, imd: {port: 0}") as run:
        until(Path("live-1.pdb").exists)
        run.await_progress()
        frames = run.status()["frames"]
        run.await_progress()
        assert run.status()["frames"] == frames
        assert "57 !NATOM" in Path("live-1.psf").read_text()


@pytest.mark.parametrize("key", ["imd", "publish"])
def test_a_port_in_use_is_one_clear_error(key: str) -> None:
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        with streaming(FOREVER, f"{key}: {{port: {port}}}") as run:
            assert run.sidecar.wait(120) == 1
            assert f"127.0.0.1:{port}: Address already in use" in run.messages.read_text()


@pytest.mark.parametrize(
    ("stream", "words"),
    [
        ("imd: {version: 4}", "2, for VMD"),
        ("imd: {port: 65536}", "65535"),
        ("publish: {host: cluster}", "IPv4"),
        ("imd: {max_force: 0}", "above 0"),
        ("imd: {wait: true, pause: viewer}", "loses no frame"),
        ("select: x > 0, imd: {}", "IMD's cannot"),
        ("every: 1", "no output"),
    ],
)
def test_bad_settings(stream: str, words: str) -> None:
    Path("bad.yaml").write_text(f"clients:\n- {{type: stream, {stream}}}")
    assert words in mdtug("check", "bad.yaml", status=2).stderr


def test_a_stream_for_viewers_is_added_and_removed_while_they_push() -> None:
    Path("more.yaml").write_text("clients:\n- {type: stream, imd: {port: 0, forces: true}}")
    with streaming(FOREVER, "every: 1000, dcd: a.dcd") as run:
        run.await_progress()
        mdtug("add", "live", "more.yaml")
        viewer = Viewer(run.port())
        viewer.send(PUSH, 1, struct.pack("=i3f", 2, 1, 0, 0))
        until(lambda: run.status()["clients"][1]["atoms_pushed"] == 1)
        Path("more.yaml").write_text("clients:\n- {type: stream, dcd: b.dcd}")
        mdtug("add", "live", "more.yaml")
        run.await_progress()
        assert run.status()["clients"][1]["atoms_pushed"] == 1
        mdtug("remove", "live", 2)
        run.await_progress()
        list(viewer.frames())
