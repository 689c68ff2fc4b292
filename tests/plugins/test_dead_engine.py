"""An engine is killed while its stream is behind."""

import os
import re
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from product import BACKEND
from standin import configured, joined

ENGINE = """
import os, signal, sys
from standin import Engine

with Engine(8) as engine:
    for steps in ([0], [1, 2, 3]):
        print(flush=True)
        input()
        for step in steps:
            engine.evaluate(step)
    os.kill(os.getpid(), signal.SIGKILL)
"""


@pytest.mark.parametrize("placement", ["mailbox", "in-place"])
def test_frames_in_the_ring_reach_the_file_or_are_named(placement: str) -> None:
    stream = configured("{type: stream, every: 1, xyz: a.xyz}", f"placement: {placement}")
    with subprocess.Popen(
        [sys.executable, "-c", ENGINE],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env={**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)},
        bufsize=0,
    ) as engine:
        assert engine.stdin and engine.stdout and engine.stdout.readline()
        with joined(*stream) as sidecar:
            engine.stdin.write(b"\n")
            assert engine.stdout.readline()
            sidecar.send_signal(signal.SIGSTOP)
            os.waitpid(sidecar.pid, os.WUNTRACED)
            engine.stdin.write(b"\n")
            assert engine.wait(60) == -signal.SIGKILL
            sidecar.send_signal(signal.SIGCONT)
            assert sidecar.wait(60) != 0
    steps = re.findall(r"step=(\d+)", Path("a.xyz").read_text())
    if BACKEND == "cuda" and placement == "in-place":
        assert f"the frames from step {len(steps)} on were lost" in sidecar.said()
    else:
        assert steps == ["0", "1", "2", "3"]
