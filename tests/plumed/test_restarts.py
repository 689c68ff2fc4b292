"""Metadynamics through kills and restarts, against one unbroken sidecar on the same positions."""

import contextlib
import random
import shutil
import signal
import subprocess
import sys
import time
from collections.abc import Iterable, Iterator
from pathlib import Path

import mdtug
import numpy as np
import pytest
from oracle import table
from product import MDTUG
from product import mdtug as command

INPUT = """UNITS LENGTH=A ENERGY=kcal/mol
d: DISTANCE ATOMS=1,2
m: METAD ARG=d SIGMA=1 HEIGHT=2 PACE=4 BIASFACTOR=9 TEMP=300
PRINT ARG=d,m.bias STRIDE=2 FILE=COLVAR
DUMPATOMS ATOMS=1-100 STRIDE=12 FILE=atoms.xyz
"""
CLIENT = "{type: plumed, input: plumed.dat, log: plumed.log}"
ATTACH = (MDTUG, "attach", "c.yaml")


class Job:
    """An engine whose positions follow from the step, and its sidecar."""

    def __init__(self, client: str, program: tuple[object, ...]) -> None:
        Path("c.yaml").write_text(f"simulation: s\nclients: [{client}]")
        self.program = list(map(str, program))
        self.x, self.forces = np.zeros((100, 3)), np.zeros((100, 3))
        self.hook = mdtug.Hook("s", 100, masses=np.ones(100))
        self.hook.set_arrays(self.x, self.forces)
        self.evaluate(0, trial=True)

    def attach(self) -> None:
        with Path("said").open("w") as output:
            self.sidecar = subprocess.Popen(self.program, stderr=output)
        deadline = time.monotonic() + 60
        while " 's' (" not in said():
            assert self.sidecar.poll() is None and time.monotonic() < deadline, said()
            time.sleep(0.005)

    def end_sidecar(self, number: int) -> None:
        self.sidecar.send_signal(number)
        self.sidecar.wait(60)

    def evaluate(
        self, step: int, shift: float = 0, dt: float = 0.002, trial: bool = False
    ) -> float:
        self.x[1, 0] = 5 + np.sin(step) + shift
        self.hook.post(step, 50 * np.eye(3), dt=dt, trial=trial)
        return float(self.hook.collect().energy)

    def run(self, steps: Iterable[int], shift: float = 0) -> list[float]:
        return [self.evaluate(step, shift) for step in steps]


@contextlib.contextmanager
def job(client: str = CLIENT, program: tuple[object, ...] = ATTACH) -> Iterator[Job]:
    running = Job(client, program)
    try:
        running.attach()
        yield running
        running.hook.close()
        assert running.sidecar.poll() is not None or running.sidecar.wait(60) == 0, said()
    finally:
        running.sidecar.kill()
        running.hook.close()


def said() -> str:
    return Path("said").read_text()


def unbroken(last: int, text: str = INPUT) -> list[float]:
    """Gives each step's energy, and leaves its files in a folder of their own."""
    Path("unbroken").mkdir()
    for folder in (".", "unbroken"):
        Path(folder, "plumed.dat").write_text(text)
    with job("{type: plumed, input: unbroken/plumed.dat, log: plumed.log}") as running:
        return running.run(range(last + 1))


def assert_files_are_unbroken() -> None:
    for name in ("HILLS", "COLVAR"):
        np.testing.assert_allclose(table(name), table(f"unbroken/{name}"), rtol=1e-12)
        assert Path(name).read_text().count("FIELDS") == 1
    assert Path("atoms.xyz").read_text() == Path("unbroken/atoms.xyz").read_text()


def steps_in(name: str) -> list[int]:
    return [round(row[0] / 0.002) for row in table(name)]


@pytest.mark.parametrize("checkpoint", [3, 8, 9])
def test_an_abandoned_future_is_moved_aside_and_not_felt(checkpoint: int) -> None:
    energies = unbroken(20)
    with job() as running:
        running.run(range(checkpoint))
        running.run(range(checkpoint, 18), shift=0.3)
    with job() as running:
        assert running.evaluate(0, trial=True) == 0  # a minimiser, before the checkpoint is loaded
        assert running.run(range(checkpoint, 21)) == pytest.approx(energies[checkpoint:], rel=1e-12)
    assert_files_are_unbroken()
    assert steps_in("HILLS.abandoned-1") == [s for s in (4, 8, 12, 16) if s >= checkpoint]
    assert Path("HILLS.abandoned-1").read_text().startswith("#! FIELDS time d")
    assert "warning" not in said() and not list(Path().glob("bck.*"))


@pytest.mark.parametrize("stride", [1, 4])
def test_random_faults_leave_the_unbroken_runs_bias_and_files(stride: int) -> None:
    """Between a bias's strides there is no force, and PLUMED gives the last energy it computed."""
    last, step, choices = 70, 0, random.Random(3)
    energies = unbroken(last, INPUT.replace("PACE=4", f"PACE=4 STRIDE={stride}"))
    while step <= last:
        with job() as running:
            for fault in ("kill", "kill and repeat", "rewind", "restart"):
                for now in range(step, min(step + choices.randint(5, 12), last + 1)):
                    energy = running.evaluate(now)
                    assert now % stride or energy == pytest.approx(energies[now], rel=1e-12)
                    step = now + 1
                if step > last:
                    break
                if fault.startswith("kill"):
                    running.end_sidecar(signal.SIGKILL)
                    running.attach()
                step -= {"kill": 0, "kill and repeat": 1}.get(fault, choices.randint(2, 4))
    assert_files_are_unbroken()


@pytest.mark.parametrize("repeats", [False, True])
@pytest.mark.parametrize("step", [0, 11, 12])
def test_a_kill_beside_a_hill_changes_nothing(step: int, repeats: bool) -> None:
    energies, first = unbroken(16), step + (not repeats)
    with job() as running:
        running.run(range(step + 1))
        running.end_sidecar(signal.SIGKILL)
        with Path("HILLS").open("a") as hills:
            hills.write("  0.024  5.1")  # of a step that was never answered
        running.attach()
        assert running.run(range(first, 17)) == pytest.approx(energies[first:], rel=1e-12)
    assert_files_are_unbroken()


def test_a_bias_with_no_memory_is_bitwise() -> None:
    text = "d: DISTANCE ATOMS=1,2\nMOVINGRESTRAINT ARG=d STEP0=0 AT0=0 KAPPA0=7 STEP1=9 AT1=1\n"
    energies = unbroken(9, text + "PRINT ARG=d FILE=COLVAR\n")
    with job() as running:
        running.run(range(4))
        running.end_sidecar(signal.SIGKILL)
        running.attach()
        assert running.run(range(4, 8)) == energies[4:8]
    with job() as running:
        assert running.run(range(5, 10)) == energies[5:]
    assert Path("COLVAR").read_text() == Path("unbroken/COLVAR").read_text()


def test_steps_with_no_bias_are_named() -> None:
    Path("plumed.dat").write_text(INPUT)
    with job() as running:
        running.run(range(6))
        running.end_sidecar(signal.SIGINT)
        running.run(range(6, 8))
        running.attach()
        running.run(range(8, 10))
    assert "steps 6 to 7 ran without it" in said()
    with job() as running:
        running.run(range(16, 18))
    assert "steps 10 to 15 ran without it" in said()
    assert "steps 10 to 15 ran without PLUMED" in Path("plumed.log").read_text()
    assert steps_in("HILLS") == [4, 8, 16]


def test_a_reset_count_keeps_the_hills_and_a_new_run_does_not() -> None:
    energies = unbroken(9, INPUT.split("DUMPATOMS")[0])
    with job() as running:
        running.run(range(10))
        assert running.run(range(6), shift=0.1)[0] > 0
    assert steps_in("HILLS") == [4, 8, 0, 4]
    with job() as running:
        assert running.evaluate(0, trial=True) == 0
        assert running.run(range(10)) == energies
    assert steps_in("bck.0.HILLS") == [4, 8, 0, 4] and not Path("bck.1.HILLS").exists()


def test_a_copy_of_the_folder_goes_on_but_another_file_is_not_cut() -> None:
    unbroken(13)
    shutil.copytree("unbroken", ".", dirs_exist_ok=True)
    Path("COLVAR").write_text(foreign := "1 2 3\n" * 100)
    with job() as running:
        running.run([7])
    assert steps_in("HILLS") == [4] and Path("COLVAR").read_text().startswith(foreign)
    assert "COLVAR cannot be cut back to step 7" in said()


def test_a_grid_that_plumed_replaces_is_named_and_left_alone() -> None:
    grid = "PACE=4 GRID_MIN=0 GRID_MAX=12 GRID_WFILE=GRID GRID_WSTRIDE=4"
    Path("plumed.dat").write_text(INPUT.replace("PACE=4", grid))
    with job() as running:
        running.run(range(14))
        running.run([6])
    assert "GRID cannot be cut back to step 6" in said()
    assert steps_in("HILLS") == [4] and not list(Path().glob("GRID.abandoned*"))


def test_files_with_no_journal_go_on_when_told_to() -> None:
    unbroken(9)
    for client, steps in ((CLIENT.replace("}", ", restart: true}"), [4, 8, 12]), (CLIENT, [12])):
        shutil.copy("unbroken/HILLS", ".")
        Path("plumed.dat.journal").unlink(missing_ok=True)
        with job(client) as running:
            running.run(range(9, 14))
        assert steps_in("HILLS") == steps
    assert "'restart: true' would go on" in said()


@pytest.mark.parametrize(
    ("steps", "words"), [([0.0], "is unknown"), ([0.002, 0.003], "has changed")]
)
def test_a_time_step_that_plumed_cannot_follow_is_named(steps: list[float], words: str) -> None:
    Path("plumed.dat").write_text(INPUT)
    with job() as running:
        for step, dt in enumerate(steps * 2):
            running.evaluate(step, dt=dt)
    assert said().count(f"the time step {words}") == 1


def test_it_runs_in_a_python_sidecar() -> None:
    energies = unbroken(5)
    script = "import mdtug; mdtug.Sidecar('c.yaml').attach()"
    load = [sys.executable, "-c", "import ctypes, os; ctypes.CDLL(os.environ['PLUMED_KERNEL'])"]
    if subprocess.run(load, check=False, timeout=60).returncode:
        pytest.skip("this Python's C++ runtime is too old for the kernel")
    with job(program=(sys.executable, "-c", script)) as running:
        assert running.run(range(6)) == energies


def test_it_can_be_added_to_a_sidecar_that_started_without_it() -> None:
    energies = unbroken(5)
    Path("more.yaml").write_text(f"clients: [{CLIENT}]")
    with job("{type: stream, xyz: frames.xyz}") as running:
        running.evaluate(0, trial=True)
        command("add", "s", "more.yaml")
        assert running.run(range(6)) == energies
