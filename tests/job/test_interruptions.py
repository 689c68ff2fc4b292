"""Takes jobs through random faults, and compares all that they leave with an unbroken run's.

TUG_FAULTS sets the number of faults for each engine, and TUG_SEED their choice. They come in short
episodes, each a whole run, so that chaos cannot blow a rounding error up. Never run this under MPS.
"""

import os
import random
import re
import shutil
import signal
import time
from collections import Counter
from contextlib import chdir
from pathlib import Path

import numpy as np
import pytest
import stock_lammps
from engines import BOX, STEPS, Bundled, Engine, Gromacs, Lammps, OpenMM, replace
from jobs import Job, rows, under_run
from product import BACKEND
from smallfiles import read_dcd

FAULTS = int(os.environ.get("TUG_FAULTS", "60"))
SEED = int(os.environ.get("TUG_SEED", "1"))
FAULTS_IN_EPISODE = 60
LAST_FAULT = STEPS - 30  # a step; later, the run might end before the fault has struck
# Frames in a GPU's memory die with the engine, so the run must go back to before them.
LOST_FRAMES = "were lost with the engine"
TABLES = ["pull.log", "pull.dat", "hold.dat", "values.dat"]
CONFIG = """\
{e.settings}
variables:
  gap: {{type: distance, groups: [{e.pulled}, {e.other}]}}
  bend: {{type: angle, groups: [index 0, index 2, index 4]}}
clients:
  - {{type: smd, select: {e.pulled}, k: 2, k2: 0.1, velocity: 0.01, direction: [1, -2, 2],
      output: pull.log, table: pull.dat}}
  - {{type: harmonic, variables: gap, k: 0.5, target: 6, velocity: 0.002, table: hold.dat,
      output_every: 3}}
  - {{type: record, variables: [gap, bend], table: values.dat}}
  - {{type: stream, every: 4, wrap: {{compound: {e.compound}}}, dcd: frames.dcd}}
"""
# It comes and goes, and the unbroken run never has it.
ADDED = "clients: [{type: force, select: index 7, force: 0, direction: [0, 0, 1]}]"
# The orders that are part of the run, by the step after which they are given.
Changes = dict[int, tuple[str, str]]


def draw_changes(chance: random.Random) -> Changes:
    def draw() -> tuple[str, str]:
        return chance.choice(
            [
                ("smd", f"k={chance.uniform(1, 4)}"),
                ("smd", f"velocity={chance.uniform(-0.02, 0.02)}"),
                ("smd", f"direction=1,{chance.uniform(-3, 0)},2"),
                ("harmonic", f"k={chance.uniform(0.2, 1)}"),
                ("harmonic", f"target={chance.uniform(5, 8)}"),
            ]
        )

    return {step: draw() for step in chance.sample(range(1, LAST_FAULT), 6)}


class Run:
    """One run, from step 0 to its end, in as many jobs as its faults make it take."""

    def __init__(self, engine: Engine, changes: Changes, chance: random.Random) -> None:
        self.engine, self.changes, self.chance = engine, changes, chance
        self.counts: Counter[str] = Counter()
        self.may_rewrap = self.rewrapped = False
        # Each is one that the run can go back to. The first is its start.
        self.checkpoints = [engine.newest_checkpoint(0)]
        self.flags = ["--restarts=1000", f"--set=signal={chance.choice(['doorbell', 'zmq'])}"]
        self.flags += [f"--set=placement={chance.choice(['in-place', 'mailbox'])}"]
        self.job = self.submit()

    def submit(self) -> Job:
        self.added, self.changed_at, self.inherited = False, -1, len(self.checkpoints)
        command = under_run(self.engine.command, *self.flags)
        return Job(command, **self.engine.variables)

    def note(self, text: str) -> None:
        with open("history.log", "a") as history:
            print(text, file=history)

    def keep_checkpoint(self) -> None:
        newest = self.engine.newest_checkpoint(self.job.step)
        if newest != self.checkpoints[-1]:
            self.checkpoints.append(newest)

    def next_stop(self, step: int) -> int:
        """Gives the order that is due, and returns how far towards `step` the engine may go."""
        now = self.job.step
        if now in self.changes and self.changed_at != now:
            self.job.order("set", *self.changes[now])
            self.changed_at = now
            self.counts["live_change"] += 1
        return min([step, *(due for due in self.changes if due > now)])

    def advance(self, step: int) -> bool:
        """Returns False if the job ends first."""
        while self.job.step < step:
            if not self.job.reach(self.next_stop(step) if self.job.step >= 0 else 0):
                return False
        return True

    def set_going(self) -> int:
        """Lets the engine make a few steps, and returns at a random moment, with the last one."""
        step = self.next_stop(self.job.step + self.chance.randint(0, 6))
        self.job.release(step)
        time.sleep(self.chance.choice([0, self.chance.uniform(0, 0.004)]))
        return step

    def run_out(self, *statuses: int) -> None:
        """Lets the engine go on for as long as the job lasts."""
        while self.advance(self.job.step + 1):
            pass
        assert self.job.wait() in statuses, self.job.log()

    def resubmit(self, usable: int | None = None) -> None:
        """Goes on from one of the first `usable` checkpoints."""
        self.note(self.job.log())
        # A change that has not met its step is in no file, so the run must go back to before it.
        if self.engine.saves_before_forces and self.changed_at == self.job.step:
            usable = usable or len(self.checkpoints)
        self.keep_checkpoint()
        newest = self.checkpoints[-1]
        self.checkpoints = self.checkpoints[:usable]
        if self.chance.random() < 0.5 and len(self.checkpoints) > 1:
            del self.checkpoints[-self.chance.randint(1, min(4, len(self.checkpoints) - 1)) :]
        if self.checkpoints[-1] != newest:
            self.note("going back to an older checkpoint")
            self.counts["older_checkpoint"] += 1
            if self.checkpoints[-1]:
                replace(self.engine.saved, self.checkpoints[-1])
            else:
                os.unlink(self.engine.saved)
        # Other images at step 0 would make it another run.
        rewraps = self.may_rewrap and self.engine.rewraps == "in checkpoints"
        if rewraps and self.checkpoints[1:] and self.chance.random() < 0.5:
            self.note("rewrapping the checkpoint")
            self.engine.rewrap(self.chance)
            self.rewrapped = True
            self.counts["rewrap"] += 1
        self.job.close()
        self.job = self.submit()
        assert self.advance(0), self.job.log()

    def kill_sidecar(self) -> None:
        step = self.set_going()
        self.job.kill_sidecar()
        if self.chance.random() < 0.25:  # and its successor, as that starts or shakes hands
            time.sleep(self.chance.uniform(0, 0.01 if BACKEND == "cpu" else 0.4))
            self.job.kill_sidecar()
            self.counts["kill_sidecar"] += 1
        assert self.advance(step + 1), self.job.log()

    def kill_engine(self) -> None:
        self.set_going()
        os.kill(self.job.engine, signal.SIGKILL)
        assert self.job.wait() == 137, self.job.log()
        self.resubmit(self.inherited if LOST_FRAMES in self.job.log() else None)

    def kill_all(self) -> None:
        """Frames are written behind the run, so this job's own checkpoints may be past them."""
        self.set_going()
        self.job.signal_all(signal.SIGKILL)
        self.job.wait()
        self.resubmit(self.inherited)

    def kill_run(self) -> None:
        step = self.set_going()
        self.job.process.kill()
        self.job.process.wait(60)
        self.advance(step)
        self.run_out(-signal.SIGKILL)
        self.resubmit()

    def signal_job(self) -> None:
        others = [signal.SIGINT, signal.SIGHUP, signal.SIGUSR2]
        number = self.chance.choice([signal.SIGTERM] * 6 + others)
        step = self.set_going()
        if self.chance.random() < 0.8:
            self.job.signal_all(number)
        else:
            self.job.process.send_signal(number)
            self.job.ended(0.35)  # so that the engine does not run to its end in the meantime
        self.advance(step)
        self.run_out(0, 128 + number, *[1] * isinstance(self.engine, Gromacs))
        self.resubmit()

    def rewrap(self) -> None:
        self.engine.rewrap(self.chance)
        assert self.advance(self.job.step + 11), self.job.log()
        self.engine.stop_rewrapping()
        self.rewrapped = True

    def add_or_remove(self) -> None:
        assert self.job.order(*(["remove", "force"] if self.added else ["add", "added.yaml"]))
        self.added = not self.added
        if self.chance.random() < 0.5:
            self.job.kill_sidecar()
            self.counts["kill_sidecar"] += 1
        assert self.advance(self.job.step + 1), self.job.log()

    def suffer(self, count: int, may_rewrap: bool) -> None:
        self.may_rewrap = may_rewrap
        weights = {
            self.kill_sidecar: 60,
            self.signal_job: 12,
            self.kill_engine: 8,
            self.kill_run: 2,
            self.kill_all: 2,
            self.add_or_remove: 6,
            self.rewrap: 10 * (may_rewrap and self.engine.rewraps == "live"),
        }
        assert self.advance(0), self.job.log()
        while self.counts.total() < count and self.job.step < LAST_FAULT:
            self.keep_checkpoint()
            (fault,) = self.chance.choices(list(weights), list(weights.values()))
            self.note(f"{fault.__name__} after step {self.job.step}")
            self.counts[fault.__name__] += 1
            fault()

    def finish(self) -> None:
        assert self.advance(max(self.changes) + 1) and self.job.finish() == 0, self.job.log()
        self.note(self.job.log())


def outputs(engine: Engine) -> dict[str, np.ndarray]:
    found = {
        name: np.array(
            [row.removeprefix("SMD").split() for row in rows(name) if ":" not in row], float
        )
        for name in TABLES
    }
    first_step, frames, _ = read_dcd(Path("frames.dcd"))
    assert first_step == 0 and len(frames) >= STEPS // 4 and len(found["pull.dat"]) >= STEPS
    return found | {"frames.dcd": np.array(frames), "positions": engine.final_positions()}


def assert_same(name: str, got: np.ndarray, wanted: np.ndarray, tolerance: float) -> None:
    assert got.shape == wanted.shape, name
    difference = got - wanted
    if name == "positions":
        difference -= BOX * np.round(difference / BOX)
    # NAMD's lines have six digits and forces in pN. Frames are wrapped in single precision, from
    # positions that may be some boxes away.
    limits = {
        "positions": tolerance,
        "frames.dcd": tolerance + 2e-5,
        "pull.log": 100 * tolerance + (tolerance + 1e-5) * abs(wanted),
    }
    limit = limits.get(name, tolerance * (1 + abs(wanted))) if tolerance else 0
    wrong = [tuple(place) for place in np.argwhere(~(abs(difference) <= limit))]
    assert not wrong[:1], f"{name}: {got[wrong[0][:-1]]}, not {wanted[wrong[0][:-1]]}"


def run_in(
    folder: str, engine: Engine, seed: str, faults: int
) -> tuple[Run, dict[str, np.ndarray]]:
    chance = random.Random(seed)
    with chdir(shutil.copytree("inputs", folder)):
        run = Run(engine, draw_changes(chance), chance)
        try:
            run.suffer(faults, may_rewrap=chance.random() < 0.6)
            run.finish()
        finally:
            run.job.close()
        warnings = re.findall("mdtug.*(?:warning|no bias).*", Path("history.log").read_text())
        expected = ["never met a step", "so 0 frames", *[LOST_FRAMES] * (BACKEND == "cuda")]
        assert not [text for text in warnings if not any(words in text for words in expected)]
        return run, outputs(engine)


def make_engine(name: str) -> Engine:
    if name == "openmm":
        pytest.importorskip("mdtug.openmm")
    if name in ("lammps", "gromacs") and BACKEND == "cuda":
        pytest.skip("this engine is run on the CPU only")
    if name == "lammps" and stock_lammps.MISSING:
        pytest.skip(f"there is no {stock_lammps.MISSING}")
    if name == "gromacs" and not Gromacs.PROGRAM:
        pytest.skip("no GROMACS: set TUG_GMX")
    return {"bundled": Bundled, "openmm": OpenMM, "lammps": Lammps, "gromacs": Gromacs}[name]()


@pytest.mark.parametrize("name", ["bundled", "openmm", "lammps", "gromacs"])
def test_a_run_is_the_same_however_it_is_interrupted(name: str) -> None:
    engine, counts, episode = make_engine(name), Counter[str](), 0
    os.mkdir("inputs")
    with chdir("inputs"):
        Path("job.yaml").write_text(CONFIG.format(e=engine))
        Path("added.yaml").write_text(ADDED)
        engine.prepare()
    while counts.total() < FAULTS:
        episode += 1
        seed, faults = f"{name} {SEED} {episode}", min(FAULTS - counts.total(), FAULTS_IN_EPISODE)
        print(f"episode {episode}, after {counts.total()} faults", flush=True)
        run, broken = run_in("broken", engine, seed, faults)
        _, unbroken = run_in("unbroken", engine, seed, 0)
        for key, wanted in unbroken.items():
            tolerance = engine.rewrapped_tolerance if run.rewrapped else engine.tolerance
            assert_same(key, broken[key], wanted, tolerance)
        counts += run.counts
        shutil.rmtree("broken")
        shutil.rmtree("unbroken")
    print(f"{name}, seed {SEED}: {counts.total()} faults in {episode} runs: {dict(counts)}")
