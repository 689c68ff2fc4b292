"""`mdtug run` with replicas, on one machine and under a launcher."""

import os
import re
import signal
import socket
import subprocess
import sys
from pathlib import Path

import pytest
import stock_lammps
from bundled import COMMAND
from jobs import GATE, Job, rows, started
from product import MDTUG, ROOT, mdtug

CONFIG = """
replicas: {windows: {target: {from: 10, to: 12, step: 1}}}
variables: {d: {type: distance, groups: [residue 0, residue 7]}}
clients:
  - {type: harmonic, variables: d, k: 2, table: w.dat, output_every: 1}
  - {type: stream, select: protein, every: 5, dcd: frames.dcd}
"""
ENGINE = [*COMMAND, "--box", "18", "--steps", "20", "--checkpoint", "saved-{replica}", "--continue"]
GATED = ["env", f"LD_PRELOAD={GATE}", *ENGINE]
OUTPUTS = [
    f"{name}-{i}.{kind}" for i in range(3) for name, kind in (("w", "dat"), ("frames", "dcd"))
]
COUNTER = """
import os, signal, time
signal.signal(signal.SIGTERM, lambda *_: print("counted", flush=True))
print("counting", flush=True)
while not os.path.exists("go"):
    time.sleep(0.01)
"""


def prepare(folder: Path, relaxed: bytes) -> None:
    (folder / "job.yaml").write_text(CONFIG)
    for i in range(3):
        (folder / f"saved-{i}").write_bytes(relaxed)


def results(folder: Path = Path()) -> list[object]:
    paths = [folder / name for name in OUTPUTS]
    return [rows(path) if path.suffix == ".dat" else path.read_bytes() for path in paths]


@pytest.fixture(scope="module")
def relaxed(tmp_path_factory: pytest.TempPathFactory) -> bytes:
    path = tmp_path_factory.mktemp("relaxed") / "saved"
    flags = f"--box 18 --steps 0 --name relaxed-{os.getpid()} --checkpoint".split()
    subprocess.run([*COMMAND, *flags, path], check=True, capture_output=True, timeout=120)
    return path.read_bytes()


@pytest.fixture(autouse=True)
def inputs(private_folders: None, relaxed: bytes, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    for name in list(os.environ):
        if name.startswith(("SLURM_", "PMI_", "OMPI_COMM_")):
            monkeypatch.delenv(name)
    prepare(Path(), relaxed)


@pytest.fixture
def unbroken(inputs: None, relaxed: bytes) -> list[object]:
    folder = Path("unbroken")
    folder.mkdir()
    prepare(folder, relaxed)
    mdtug("run", "job.yaml", "--", *ENGINE, cwd=folder)
    return results(folder)


def log(replica: int) -> str:
    path = Path(f"job-{replica}.out")
    return path.read_text() if path.exists() else ""


def held_at(job: Job, step: int, *replicas: int) -> None:
    """The replicas share one gate, which tells of only one. So this asks each for its step."""

    def arrived(replica: int) -> bool:
        command = [str(MDTUG), "status", f"job-{replica}"]
        shown = subprocess.run(command, capture_output=True, text=True, timeout=120).stdout
        return f"\nstep: {step}\n" in shown and "clients:" in shown

    job.release(step)
    assert job.until(lambda: all(map(arrived, replicas))), job.log()


def test_each_is_the_run_that_its_own_config_would_give(relaxed: bytes) -> None:
    done = mdtug("run", "job.yaml", "-j", 2, "--set", "k=3", "--", *ENGINE)
    assert "[3/3]" in done.stderr and not os.listdir(os.environ["MDTUG_RUNTIME_DIR"])
    Path("saved-{replica}").write_bytes(relaxed)
    sets = ("replicas=null", "k=3", "target=12")
    mdtug("run", "job.yaml", *(f"--set={text}" for text in sets), "--", *ENGINE)
    assert rows("w-2.dat") == rows("w.dat") != rows("w-1.dat") and len(rows("w.dat")) == 21
    assert Path("saved-2").read_bytes() == Path("saved-{replica}").read_bytes()


@pytest.mark.parametrize("whole_job", [False, True])
def test_a_stopped_set_is_continued(unbroken: list[object], whole_job: bool) -> None:
    with started([MDTUG, "run", "job.yaml", "-j", 2, "--", *GATED]) as job:
        held_at(job, 7, 0, 1)
        (job.signal_all if whole_job else job.process.send_signal)(signal.SIGTERM)
        job.until(lambda: "got signal" in log(0) and "got signal" in log(1))
        assert job.finish() == 128 + signal.SIGTERM
        assert "replicas that were not started: 2\n" in job.log() and not log(2)
    for _ in range(2):  # the second time, nothing is left to do
        mdtug("run", "job.yaml", "--", *ENGINE)
        assert results() == unbroken


@pytest.mark.parametrize("reached", ["the first", "every mdtug", "all"])
def test_each_engine_gets_a_signal_once(reached: str) -> None:
    with started([MDTUG, "run", "job.yaml", "-j", 3, "--", sys.executable, "-c", COUNTER]) as job:
        job.until(lambda: all("counting" in log(i) for i in range(3)))
        children = re.findall(r"as process (\d+)", job.log()) if reached == "every mdtug" else []
        for process in [-job.process.pid] if reached == "all" else [job.process.pid, *children]:
            os.kill(int(process), signal.SIGTERM)
        job.until(lambda: all("counted" in log(i) for i in range(3)))
        assert not job.ended(1)  # time for a second one to come
        Path("go").touch()
        job.wait()
    assert [log(i).count("counted") for i in range(3)] == [1, 1, 1]


def test_a_killed_sidecar_is_replaced(unbroken: list[object]) -> None:
    with started([MDTUG, "run", "job.yaml", "-j", 2, "--", *GATED]) as job:
        held_at(job, 7, 0, 1)
        os.kill(int(re.findall(r"is process (\d+)", log(1))[0]), signal.SIGKILL)
        assert job.finish() == 0
    assert "starting it again" in log(1) and results() == unbroken


def test_the_engines_end_with_a_killed_command() -> None:
    with started([MDTUG, "run", "job.yaml", "-j", 2, "--", *GATED]) as job:
        held_at(job, 7, 0, 1)
        job.process.kill()
        job.until(lambda: "got signal" in log(0) and "got signal" in log(1))
        job.finish()
    assert "got signal" in log(0) and not log(2)


def test_one_that_fails_is_named_and_stops_no_other() -> None:
    script = 'test {replica} = 1 && echo Error: no disk && exit 7; exec "$@"'
    done = mdtug("run", "job.yaml", "--", "sh", "-c", script, "sh", *ENGINE, status=7)
    assert done.stderr.endswith("error: replicas that failed: 1\n") and "job-1.out" in done.stderr
    assert "job-1.out\nmdtug:   Error: no disk\n" in done.stderr
    assert len(rows("w-0.dat")) == len(rows("w-2.dat")) == 21


@pytest.mark.parametrize(
    ("change", "cause"),
    [("replicas.windows.target=[1, x]", "replica 1: "), ("table=job.out", "its own name")],
)
def test_none_starts_if_one_is_wrong(change: str, cause: str) -> None:
    done = mdtug("run", "job.yaml", "--set", change, "--", "touch", "ran", status=2)
    assert cause in done.stderr and not Path("ran").exists()


def test_what_the_engine_is_told() -> None:
    words = "{replica} {SEED} {simulation} {target} {slot} $MDTUG_REPLICA $MDTUG_SEED {x} ${seed}"
    flags = ("--set", "replicas.seed=40", "-j", 3)
    done = mdtug("run", "job.yaml", *flags, "--", "sh", "-c", f"echo {words}", status=1)
    assert "\n2 42 job-2 12 2 2 42 {x}\n" in log(2) and "failed: 0-2\n" in done.stderr
    assert "has no {replica}" in mdtug("run", "job.yaml", "--", "true", status=1).stderr


def test_each_has_its_own_port_and_its_own_added_files() -> None:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    flags = ["--set", f"stream.imd.port={port - 2}", "--replica", 2]
    Path("more.yaml").write_text("clients: [{type: record, variables: d, table: more.dat}]")
    endless = [*COMMAND, "--box", "18", "--steps", 10**9, "--checkpoint", "saved-2", "--continue"]
    with started([MDTUG, "run", "job.yaml", *flags, "--", *endless]) as job:
        assert job.until(lambda: "a sidecar attached" in job.log()), job.log()
        assert str(port) in mdtug("status", "job-2").stdout
        mdtug("add", "job-2", "more.yaml")
        job.signal_all(signal.SIGTERM)
        assert job.wait() == 0
    assert Path("more-2.dat").exists() and not Path("w-0.dat").exists()


def ran_under(variables: str, *flags: object, status: int = 1) -> tuple[str, str]:
    """The engine has no hook, so that a replica that runs fails."""
    given = dict(word.split("=") for word in variables.split())
    script = "printf {replica} >> ran; env > env"
    Path("ran").touch()
    command = ("run", "job.yaml", *flags, "--", "sh", "-c", script)
    done = mdtug(*command, status=status, env={**os.environ, **given})
    return Path("ran").read_text(), done.stderr


BATCH = "SLURM_PROCID=0 SLURM_NTASKS=3"
STEP = "SLURM_STEP_NUM_TASKS=3 SLURM_PROCID=1"


@pytest.mark.parametrize(
    ("variables", "replicas"),
    [
        (BATCH, "012"),
        (STEP, "1"),
        (f"{STEP} SLURM_PTY_PORT=1", "012"),
        (f"{STEP} OMPI_COMM_WORLD_RANK=2 OMPI_COMM_WORLD_SIZE=3", "2"),
        ("PMI_RANK=0 PMI_SIZE=2", "02"),
        (f"{BATCH} SLURM_ARRAY_TASK_ID=2 SLURM_ARRAY_TASK_MAX=2", "2"),
        ("SLURM_STEP_NUM_TASKS=1 SLURM_PROCID=0 SLURM_ARRAY_TASK_ID=1", "1"),
    ],
)
def test_a_launcher_chooses(variables: str, replicas: str) -> None:
    assert ran_under(variables)[0] == replicas
    assert not re.search("^(PMI_|OMPI_COMM)", Path("env").read_text(), re.M)


@pytest.mark.skipif(bool(stock_lammps.MISSING), reason=f"there is no {stock_lammps.MISSING}")
def test_under_mpirun_each_lammps_runs_alone() -> None:
    """LAMMPS is built with MPI, and would join the other rank's if it saw the launcher."""
    Path("in.lmp").write_text(
        f"{stock_lammps.PEPTIDE}{stock_lammps.load(wait=0)}fix nve all nve\ntimestep 0.1\nrun 5\n"
    )
    flags = ["--set", "clients.2=null", "--set", "d.groups=[serial 1, serial 80]"]
    engine = [stock_lammps.PROGRAM, "-in", "in.lmp", "-log", "log.{replica}"]
    command = [*stock_lammps.launcher(2), MDTUG, "run", "job.yaml", *flags, "--", *engine]
    with started(command, **stock_lammps.ENVIRONMENT) as job:
        assert job.finish() == 0, job.log() + log(0)
    for i in range(3):
        assert "on 1 procs for 5 steps" in log(i)
        assert [float(row.split()[3]) for row in rows(f"w-{i}.dat")] == [10 + i] * 6


def test_an_arrays_task_submits_only_itself_again() -> None:
    Path("sbatch").write_text('#!/bin/sh\necho "$1" >submitted\n')
    Path("sbatch").chmod(0o755)
    path = f"{Path.cwd()}:{MDTUG.parent}:{os.environ['PATH']}"
    command = [ROOT / "examples/slurm/job.sbatch", "job.yaml", "--", *GATED]
    with started(command, PATH=path, SLURM_ARRAY_TASK_ID="1") as job:
        held_at(job, 7, 1)
        job.process.send_signal(signal.SIGUSR1)
        job.until(lambda: "got signal" in log(1))
        assert job.finish() == 0
    assert Path("submitted").read_text() == "--array=1\n" and not log(0)


def test_the_flag_wins_over_a_launcher() -> None:
    assert ran_under(f"{STEP} SLURM_ARRAY_TASK_ID=7", "--replica", 2)[0] == "2"


@pytest.mark.parametrize(
    ("variables", "cause"),
    [
        ("SLURM_ARRAY_TASK_ID=1 SLURM_ARRAY_TASK_MAX=3", "--array=0-2"),
        ("PMI_RANK=0 PMI_SIZE=4", "4 ranks were started (PMI_SIZE) for 3 replicas"),
        ("PMI_RANK=0 PMI_SIZE=0", "PMI_SIZE is only 0"),
        ("PMI_RANK=x PMI_SIZE=2", "PMI_RANK is 'x'"),
        (f"{STEP} SLURM_ARRAY_TASK_ID=0", "--replica says which"),
    ],
)
def test_a_launch_that_does_not_fit_is_refused(variables: str, cause: str) -> None:
    ran, messages = ran_under(variables, status=2)
    assert not ran and cause in messages
