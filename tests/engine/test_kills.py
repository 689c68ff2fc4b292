"""Kills the sidecar at random moments, and compares all that the run leaves with a calm run's.

TUG_KILLS sets the number of kills for each case. Never run this under MPS.
"""

import os
import random
import subprocess
import time
from pathlib import Path

import pytest
from bundled import Process, steered
from live import ENDLESS, PAIRS, advance, finish, pulling, until
from product import BACKEND, MDTUG

KILLS = int(os.environ.get("TUG_KILLS", "12"))
CLIENTS = (
    pulling("output: lines, table: table, state: state").replace("0.015", "0.001")
    + "  - {type: stream, every: 7, wrap: {compound: fragment, center: protein}, dcd: w.dcd}\n"
)
CASES = [*((pair, "protein") for pair in PAIRS), (PAIRS[-1], "all")]  # the last is summed
FILES = ["saved", "lines", "table", "state", "w.dcd"]
START_S = 0.02 if BACKEND == "cpu" else 0.4  # about how long a sidecar takes to be at work


def attach() -> Process:
    return subprocess.Popen([MDTUG, "attach", "pull.yaml"], stderr=subprocess.PIPE, text=True)


def take_files() -> dict[str, bytes]:
    contents = {name: Path(name).read_bytes() for name in FILES}
    for name in FILES:
        Path(name).unlink()
    return contents


@pytest.mark.parametrize(("pair", "group"), CASES)
def test_a_run_is_the_same_however_often_its_sidecar_is_killed(pair: str, group: str) -> None:
    clients = CLIENTS.replace("select: protein", f"select: {group}")
    chance = random.Random(pair)
    with steered(f"{ENDLESS} --checkpoint saved", clients, pair) as (engine, sidecar):
        advance(1)
        try:
            for _ in range(KILLS):
                sidecar.kill()
                assert "error" not in sidecar.communicate()[1]
                sidecar = attach()
                # Some die as they start or shake hands, and the rest at work.
                starting = chance.random() < 0.3
                while not starting and "taking over" not in (line := sidecar.stderr.readline()):
                    assert line and "error" not in line
                time.sleep(chance.uniform(0, START_S if starting else 0.03))
                os.set_blocking(engine.stderr.fileno(), False)
                engine.stderr.buffer.read()
            until(lambda now: "clients" in now)
            advance(10)
            log, _ = finish(engine, sidecar)
        finally:
            sidecar.kill()
    shaken = take_files()
    flags = f"--steps {log[-1].step:.0f} --output-every 1000000 --checkpoint saved"
    with steered(flags, clients, pair) as (engine, sidecar):
        assert (engine.wait(600), sidecar.wait(60)) == (0, 0)
    calm = take_files()
    print(f"{KILLS} kills in {log[-1].step:.0f} steps")
    assert [name for name in FILES if shaken[name] != calm[name]] == []
    assert os.listdir(os.environ["MDTUG_RUNTIME_DIR"]) == []
