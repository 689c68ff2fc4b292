"""A stored trajectory, served and published as a live run is."""

import signal
import socket
import struct
import time
from contextlib import AbstractContextManager
from pathlib import Path

import pytest
from live import COORDINATES, GO, KILL, RATE, Viewer, port_in, started, until
from product import MDTUG, mdtug
from smallfiles import write_dcd, write_psf

COUNT, ATOMS = 300, 3000
STEPS = list(range(500, 500 * (COUNT + 1), 500))
MESSAGES = Path("replay.err")


@pytest.fixture(autouse=True)
def files() -> None:
    write_psf("s.psf", [(i, "C", 12) for i in range(ATOMS)])
    write_dcd("t.dcd", [[i] * ATOMS for i in range(COUNT)], [1000] * COUNT, 500, 500)


def replaying(keys: str, *flags: object) -> AbstractContextManager:
    Path("c.yaml").write_text(f"clients: [{{type: stream, {keys}}}]")
    files = "-s", "s.psf", "-f", "t.dcd"
    return started("replay", MDTUG, "replay", "c.yaml", *files, "--file-steps", *flags)


@pytest.mark.parametrize("version", [2, 3])
def test_a_viewer_that_is_waited_for_gets_every_frame(version: int) -> None:
    with replaying(f"imd: {{port: 0, wait: true, version: {version}}}") as replay:
        viewer = Viewer(port_in(MESSAGES))
        assert Path("replay-1.psf").exists()
        time.sleep(0.2)
        xs = [frame[COORDINATES][0] for frame in viewer.frames()]
        assert xs == list(range(COUNT)) and replay.wait(60) == 0


def test_requests_may_come_before_go() -> None:
    with replaying("imd: {port: 0, wait: true}") as replay:
        viewer = Viewer(port_in(MESSAGES), opening=[(RATE, 5000), (GO, 0)])
        assert list(viewer.steps()) == STEPS[9::10] and replay.wait(60) == 0


def test_a_viewer_may_end_it_and_a_signal_ends_the_wait() -> None:
    with replaying("dcd: o.dcd, imd: {port: 0, wait: true, kill: true}", "--rate", 5) as replay:
        viewer = Viewer(port_in(MESSAGES))
        steps = viewer.steps()
        next(steps)
        viewer.send(KILL)
        assert len(list(steps)) < COUNT - 1 and replay.wait(60) == 0 and Path("o.dcd").exists()
    for keys in "imd: {port: 0, wait: true}", "publish: {port: 0, wait: true}":
        with replaying(keys) as replay:
            until(lambda: "holds the run" in MESSAGES.read_text())
            replay.send_signal(signal.SIGINT)
            assert replay.wait(60) == 1 and "interrupted" in MESSAGES.read_text()


def test_a_slow_subscriber_that_is_waited_for_gets_every_frame() -> None:
    zmq = pytest.importorskip("zmq")
    write_dcd("t.dcd", [[i] * ATOMS for i in range(1500)], [9000] * 1500, 500, 500)
    with replaying("publish: {port: 0, wait: true}") as replay, zmq.Context() as hub:
        with hub.socket(zmq.SUB) as subscriber:
            subscriber.rcvtimeo, subscriber.rcvhwm = 20_000, 1
            subscriber.connect(f"tcp://127.0.0.1:{port_in(MESSAGES, 'publishes')}")
            subscriber.subscribe(b"frame")
            time.sleep(0.5)
            got = [struct.unpack_from("<qd", subscriber.recv(), 32) for _ in range(1500)]
        assert got == [(500 * i, pytest.approx(i)) for i in range(1, 1501)]
        assert replay.wait(60) == 0


def test_a_port_in_use_stops_only_a_replay_that_waits() -> None:
    with socket.create_server(("127.0.0.1", 0)) as taken:
        for wait, status in ("false", 0), ("true", 1):
            keys = f"dcd: o.dcd, imd: {{port: {taken.getsockname()[1]}, wait: {wait}}}"
            with replaying(keys) as replay:
                assert replay.wait(60) == status and "cannot listen" in MESSAGES.read_text()


def test_the_file_s_own_steps_are_used_or_named() -> None:
    Path("c.yaml").write_text(
        "clients: [{type: force, select: index 0, force: 1, direction: [1, 0, 0], table: t.dat}]"
    )

    def replay(*flags: object) -> tuple[str, list[float]]:
        done = mdtug("replay", "c.yaml", "-s", "s.psf", "-f", "t.dcd", "--last", 4, *flags)
        last = [row for row in Path("t.dat").read_text().splitlines() if row[0] != "#"][-1]
        return done.stderr, [float(word) for word in last.split()[:2]]

    assert "start at step 500 and are 500 apart" in replay()[0]
    assert replay()[1] == [4, pytest.approx(0.008)]
    assert "warning" not in replay("--stride", 1)[0]
    assert replay("--file-steps")[1] == [2500, pytest.approx(5)]
    assert replay("--file-steps", "--every", 3, "--dt", "1fs")[1] == [2000, 2]
