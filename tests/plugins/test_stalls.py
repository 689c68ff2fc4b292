"""What is not the sidecar's lateness, and what must not keep the hook from seeing lateness.

Each stall outlasts the time-out, so a slow machine makes none of them easier to pass.
"""

import contextlib
import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from mdtug import LostError
from product import BUILD, MDTUG, mdtug
from standin import Engine, configured, joined, scripted, wait_until

TIMEOUT = "timeout: 1.5"
STALL_S = 2


def pushing(atom: int) -> str:
    return f"{{type: plugin, library: '{BUILD}/lib/libslow_plugin.so', select: index {atom}}}"


def pushed(engine: Engine, step: int) -> list[int]:
    return [int(atom) for atom in engine.evaluate(step)[1][:, 0].nonzero()[0]]


def test_a_reply_is_not_late_by_the_time_for_which_the_engine_was_stopped() -> None:
    script = f"""
import os, signal, time
sidecar = mdtug.Sidecar(timeout=1.5)

@sidecar.bias([0])
def suspend(frame):
    time.sleep(0.1)
    os.kill({os.getpid()}, signal.SIGSTOP)
    time.sleep({STALL_S})
    os.kill({os.getpid()}, signal.SIGCONT)
    time.sleep(0.1)
    return 5, np.zeros((1, 3))

sidecar.attach("toy")
"""
    with Engine() as engine, joined(*scripted(script)):
        assert engine.evaluate(0)[0].energy == 5


def test_a_paused_run_survives_the_suspension_of_its_job() -> None:
    # The sidecar stops first and continues last, so the engine wakes to no new heartbeat.
    script = """
kill -STOP "$2"; sleep 0.3; kill -STOP "$1"; sleep "$3"
kill -CONT "$1"; sleep 0.1; kill -CONT "$2"
"$4" resume toy
"""
    with Engine() as engine, joined(*configured(pushing(3), TIMEOUT)) as sidecar:
        assert pushed(engine, 0) == [3]
        mdtug("pause", "toy")
        arguments = map(str, (os.getpid(), sidecar.pid, STALL_S, MDTUG))
        with subprocess.Popen(["sh", "-c", script, "sh", *arguments]):
            assert pushed(engine, 1) == [3]


def test_a_paused_run_still_drops_a_sidecar_that_alone_is_stopped() -> None:
    with Engine() as engine, joined(*configured(pushing(3), TIMEOUT)) as sidecar:
        assert pushed(engine, 0) == [3]
        mdtug("pause", "toy")
        sidecar.send_signal(signal.SIGSTOP)
        with pytest.raises(LostError, match="missed its deadline; there is no bias from step 1"):
            engine.evaluate(1)


def test_an_added_client_may_set_up_for_longer_than_the_timeout() -> None:
    with Engine() as engine, joined(*configured(pushing(3), TIMEOUT)):
        assert pushed(engine, 0) == [3]
        Path("delay").write_text("1")
        Path("more.yaml").write_text(f"clients: [{pushing(5)}]")
        with subprocess.Popen([MDTUG, "add", "toy", "more.yaml"]) as adding:
            step = 1
            while (atoms := pushed(engine, step)) == [3]:
                assert adding.poll() in (None, 0)
                step += 1
        assert (atoms, adding.returncode) == ([3, 5], 0)


def test_a_successor_may_set_up_for_longer_than_the_timeout() -> None:
    command = configured(pushing(3), TIMEOUT)
    with Engine() as engine:
        with joined(*command):
            assert pushed(engine, 0) == [3]
        Path("delay").write_text(str(STALL_S))
        with subprocess.Popen(command) as successor:
            try:
                wait_until(Path("slow").exists)
                assert pushed(engine, 1) == [3]
                # Once it serves, its time-out is the usual one again.
                mdtug("status", "toy")
                successor.send_signal(signal.SIGSTOP)
                os.waitpid(successor.pid, os.WUNTRACED)
                since = time.monotonic()
                with pytest.raises(LostError, match="missed its deadline"):
                    engine.evaluate(2)
                assert time.monotonic() - since < 120
            finally:
                successor.kill()


def test_a_full_log_pipe_does_not_stop_the_watchdog() -> None:
    reader, writer = os.pipe()
    os.set_blocking(writer, False)
    with contextlib.suppress(BlockingIOError):
        while True:
            os.write(writer, b".")
    os.set_blocking(writer, True)
    stderr = os.dup(2)
    with Engine() as engine, ThreadPoolExecutor(1) as pool, open(reader, "rb") as pipe:
        with joined(*configured(pushing(3), TIMEOUT)):
            assert pushed(engine, 0) == [3]
            sys.stderr.flush()
            os.dup2(writer, 2)
        try:
            with pytest.raises(LostError, match="was lost; there is no bias from step 1"):
                pool.submit(engine.evaluate, 1).result(60)
        finally:
            line = pipe.readline()
            os.dup2(stderr, 2)
        assert line.endswith(b"the sidecar is gone; the run waits up to 1.5 s for another\n")
    os.close(writer)
    os.close(stderr)
