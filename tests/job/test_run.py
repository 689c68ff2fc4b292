"""`mdtug run`: its signals, its restarts and its exit status."""

import os
import shlex
import signal
import subprocess
import sys
from pathlib import Path

import pytest
import stock_lammps
from bundled import COMMAND, smd
from jobs import GATE, Job, rows, started, under_run
from product import BUILD, MDTUG, ROOT, mdtug

ENGINE = [*COMMAND, "--box", "18", "--steps", "40", "--checkpoint", "saved", "--continue"]
PULL = smd("protein", "output: /dev/null, table: pull.dat").replace("every: 100", "every: 1")
STOP_SIGNALS = [signal.SIGTERM, signal.SIGINT, signal.SIGHUP, signal.SIGUSR1, signal.SIGUSR2]
# It notes each signal, and ends once the file `go` is there.
COUNTER = """
import os, signal, sys, time
for number in sys.argv[1:]:
    signal.signal(int(number), lambda got, _: print("counted", got, flush=True))
print("counting", flush=True)
while not os.path.exists("go"):
    time.sleep(0.01)
"""


@pytest.fixture(scope="module")
def relaxed(tmp_path_factory: pytest.TempPathFactory) -> bytes:
    """A checkpoint at step 0, which spares each test the engine's relaxation."""
    path = tmp_path_factory.mktemp("relaxed") / "saved"
    flags = f"--box 18 --steps 0 --name relaxed-{os.getpid()} --checkpoint".split()
    subprocess.run([*COMMAND, *flags, path], check=True, capture_output=True, timeout=120)
    return path.read_bytes()


@pytest.fixture(autouse=True)
def inputs(private_folders: None, relaxed: bytes, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    Path("job.yaml").write_text(f"clients:\n{PULL}")
    Path("saved").write_bytes(relaxed)


def saved_step() -> int:
    return int.from_bytes(Path("saved").read_bytes()[56:64], sys.byteorder)


def steps(table: str = "pull.dat") -> list[int]:
    return [int(row.split()[0]) for row in rows(table)]


def assert_biased_to_checkpoint(job: Job) -> None:
    assert steps() == list(range(saved_step() + 1)), job.log()
    assert "no bias" not in job.log()


def test_the_engine_takes_its_name_and_waits_for_the_sidecar() -> None:
    done = mdtug(
        "run", "job.yaml", "--simulation", "other", "--set", "output_every=20", "--", *ENGINE
    )
    assert "hook 'other': a sidecar attached at step 0" in done.stderr
    assert steps() == [0, 20, 40] and not os.listdir(os.environ["MDTUG_RUNTIME_DIR"])


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("--set k=x -- touch ran", "--set k=x"),
        ("--set structure=absent.pdb -- touch ran", "absent.pdb"),
        (
            "--set clients=[{type:\tplugin,library:\tabsent.so,select:\tall}] -- touch ran",
            "absent.so",
        ),
        ("--restarts -1 -- touch ran", "--restarts"),
        ("touch ran", "'-- ENGINE [ARGS...]' is missing"),
        ("--", "'-- ENGINE [ARGS...]' is missing"),
        ("more.yaml -- touch ran", "unexpected 'more.yaml'"),
    ],
)
def test_bad_input_is_refused_before_the_engine_starts(words: str, cause: str) -> None:
    assert cause in mdtug("run", "job.yaml", *words.split(" "), status=2).stderr
    assert not Path("ran").exists()


@pytest.mark.parametrize(
    ("script", "status", "cause"),
    [
        ("true", 1, "without ever meeting the sidecar"),
        ("ENGINE; exit 7", 7, "exited with status 7"),
        ("kill -KILL $$", 137, "ended by signal 9"),
    ],
)
def test_the_exit_status_is_the_jobs(script: str, status: int, cause: str) -> None:
    script = script.replace("ENGINE", shlex.join(ENGINE))
    assert cause in mdtug("run", "job.yaml", "--", "sh", "-c", script, status=status).stderr


def test_the_bundled_engine_continues_only_its_own_system() -> None:
    done = mdtug("run", "job.yaml", "--", *ENGINE, "--seed", 2, status=2)
    assert "saved holds another system" in done.stderr


def test_an_absent_engine_is_named() -> None:
    assert "cannot run './absent'" in mdtug("run", "job.yaml", "--", "./absent", status=127).stderr


def test_a_script_cannot_hide_the_death_of_its_engine() -> None:
    with started(under_run(["sh", "-c", f"{shlex.join(ENGINE)}; true"])) as job:
        assert job.reach(5)
        os.kill(job.engine, signal.SIGKILL)
        assert job.wait() == 1


def test_a_config_that_does_not_fit_the_atoms_ends_the_engine_at_its_first_step() -> None:
    done = mdtug("run", "job.yaml", "--set", "select=name XX", "--", *ENGINE, status=2)
    assert "name XX" in done.stderr and saved_step() == 0


def test_each_simulation_of_a_script_gets_a_sidecar() -> None:
    script = f"{shlex.join(ENGINE)} --steps 20 && {shlex.join(ENGINE)}"
    done = mdtug("run", "job.yaml", "--", "sh", "-c", script)
    assert done.stderr.count("a sidecar attached") == 2 and steps() == list(range(41))


def test_a_simulation_that_makes_no_step_is_passed_over() -> None:
    idle = "import mdtug, time\nwith mdtug.Hook('any', 1): time.sleep(0.2)"
    script = f"{shlex.join([sys.executable, '-c', idle])} && {shlex.join(ENGINE)}"
    assert "error" not in mdtug("run", "job.yaml", "--", "sh", "-c", script).stderr


def test_a_sidecar_that_cannot_open_its_files_ends_the_job() -> None:
    os.mkdir("pull.dat")
    assert "pull.dat" in mdtug("run", "job.yaml", "--", *ENGINE, status=1).stderr
    assert saved_step() == 0


def test_a_name_has_one_job() -> None:
    with started(under_run([sys.executable, "-c", COUNTER])) as job:
        assert job.until(lambda: "counting" in job.log())
        assert "--simulation" in mdtug("run", "job.yaml", "--", "touch", "ran", status=2).stderr
        assert not Path("ran").exists()


@pytest.mark.parametrize("to_all", [False, True], ids=["alone", "all"])
def test_each_signal_reaches_the_engine_once_and_spares_the_sidecar(to_all: bool) -> None:
    numbers = [int(number) for number in STOP_SIGNALS]
    hooked = f"import mdtug\nhook = mdtug.Hook('any', 1)\n{COUNTER}"
    with started(under_run([sys.executable, "-c", hooked, *numbers])) as job:
        assert job.until(lambda: "counting" in job.log() and job.sidecars())
        for number in numbers:
            (job.signal_all if to_all else job.process.send_signal)(number)
            assert job.until(lambda: f"counted {number}\n" in job.log())  # noqa: B023
            assert not job.ended(0.4)  # time for a second one, if it were to come
        assert job.log().count("counted") == len(numbers)
        assert len(job.sidecars()) == 1 and Path(f"/proc/{job.sidecars()[0]}").exists()


@pytest.mark.parametrize("whom", ["all", "run", "run of a script", "killed run"])
def test_a_stopped_job_is_biased_up_to_its_checkpoint(whom: str) -> None:
    engine = [*ENGINE, "--steps", "1000000"]
    script = ["sh", "-c", f"{shlex.join(engine)}; true"]
    with started(under_run(script if "script" in whom else engine)) as job:
        assert job.reach(5)
        number = signal.SIGKILL if "killed" in whom else signal.SIGTERM
        (job.signal_all if whom == "all" else job.process.send_signal)(number)
        assert job.finish() == {"run of a script": 143, "killed run": -9}.get(whom, 0)
        assert saved_step() > 5
        assert_biased_to_checkpoint(job)


def test_a_paused_job_can_be_stopped() -> None:
    with started(under_run(ENGINE)) as job:
        assert job.reach(5) and job.order("pause")
        job.signal_all(signal.SIGTERM)
        assert job.finish() == 0 and saved_step() == 6
        assert_biased_to_checkpoint(job)


def test_a_change_that_the_job_ends_before_is_named() -> None:
    with started(under_run(ENGINE)) as job:
        assert job.reach(40) and job.order("set", "smd", "k=3") and job.finish() == 0
        assert "its last change never met a step" in job.log()


def test_a_killed_sidecar_is_replaced_a_bounded_number_of_times() -> None:
    with started(under_run(ENGINE, "--restarts", 2)) as job:
        for step in (5, 10, 15):
            assert job.reach(step)
            job.kill_sidecar()
        assert job.finish() == 1 and "--restarts" in job.log()
    assert steps() == list(range(16)) and saved_step() == 0


def test_a_sidecar_killed_at_the_last_step_is_replaced_or_reported() -> None:
    with started(under_run(ENGINE)) as job:
        assert job.reach(40)
        job.kill_sidecar()
        status = job.finish()
        assert status == (0 if "the simulation has ended" in job.log() else 1), job.log()
        assert_biased_to_checkpoint(job)


def test_a_new_sidecar_has_the_clients_that_were_added_and_removed() -> None:
    for name in "ab":
        Path(f"{name}.yaml").write_text(f"clients:\n{PULL.replace('pull.dat', name)}")
    Path("refused.yaml").write_text(f"clients:\n{smd('name XX')}")
    with started(under_run(ENGINE)) as job:
        assert job.reach(5) and job.order("add", "a.yaml") and job.reach(10)
        mdtug("add", "job", "refused.yaml", status=2)
        assert job.order("add", "b.yaml") and job.reach(15)
        job.kill_sidecar()
        assert job.reach(20) and job.order("remove", 2) and job.reach(25)
        job.kill_sidecar()
        assert job.reach(30) and job.order("set", 4, "k=3") and job.finish() == 0, job.log()
        assert "the next starts from the config" in job.log()
        assert_biased_to_checkpoint(job)
    assert (steps("a"), steps("b")) == (list(range(6, 21)), list(range(11, 41)))


def test_each_job_can_add_another_client() -> None:
    for last, group in ((20, "water"), (40, "name CA")):
        Path("a.yaml").write_text(f"clients:\n{smd(group)}")
        with started(under_run([*ENGINE, "--steps", last])) as job:
            assert job.reach(last - 10) and job.order("add", "a.yaml") and job.finish() == 0
            assert_biased_to_checkpoint(job)


def test_an_added_config_that_has_changed_is_named() -> None:
    Path("a.yaml").write_text(f"clients:\n{smd('water')}")
    with started(under_run(ENGINE)) as job:
        assert job.reach(5) and job.order("add", "a.yaml") and job.reach(10)
        Path("a.yaml").unlink()
        job.kill_sidecar()
        assert job.finish() == 1 and "a.yaml has been changed or removed" in job.log()


def test_a_detached_sidecar_is_not_replaced() -> None:
    with started(under_run(ENGINE)) as job:
        assert job.reach(5) and job.order("detach") and job.finish() == 0
        assert len(job.sidecars()) == 1 and steps()[-1] == 5


def test_attach_outlives_its_terminal_and_detaches_on_sigterm() -> None:
    with started(["env", f"LD_PRELOAD={GATE}", *ENGINE, "--wait", 100]) as job:
        command = [str(MDTUG), "attach", "job.yaml", "--simulation", "engine", "--wait", "100"]
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as sidecar:
            try:
                assert job.reach(5)
                sidecar.send_signal(signal.SIGHUP)
                assert job.reach(10)
            finally:
                sidecar.terminate()
            assert "use 'mdtug run'" in sidecar.communicate(timeout=60)[1]
        assert (sidecar.returncode, job.finish(), steps()[-1]) == (0, 0, 10)


@pytest.mark.parametrize("number", [signal.SIGUSR1, signal.SIGTERM], ids=["warned", "cancelled"])
def test_the_slurm_script_submits_itself_only_when_time_is_up(number: int) -> None:
    Path("sbatch").write_text('#!/bin/sh\nprintf "%s\\n" "$@" >submitted\n')
    Path("sbatch").chmod(0o755)
    path = f"{Path.cwd()}:{BUILD / 'bin'}:{os.environ['PATH']}"
    command = [ROOT / "examples/slurm/job.sbatch", *under_run([*ENGINE, "--steps", 1000000])[2:]]
    with started(command, PATH=path) as job:
        assert job.reach(5)
        (job.signal_all if number == signal.SIGTERM else job.process.send_signal)(number)
        assert job.finish() == 0
        assert_biased_to_checkpoint(job)
    assert Path("submitted").exists() == (number == signal.SIGUSR1)
    if number == signal.SIGUSR1:
        again, last = Path("submitted").read_text().splitlines(), saved_step() + 10
        assert again == list(map(str, command))
        Path("submitted").unlink()
        with started([*again, "--steps", last], PATH=path) as job:
            assert (job.finish(), saved_step()) == (0, last)
            assert_biased_to_checkpoint(job)
        assert not Path("submitted").exists()


@pytest.mark.skipif(bool(stock_lammps.MISSING), reason=f"there is no {stock_lammps.MISSING}")
def test_lammps_under_mpirun() -> None:
    load = stock_lammps.load(wait=0)
    Path("in.lmp").write_text(
        f"{stock_lammps.PEPTIDE}{load}fix nve all nve\ntimestep 0.1\nrun 20\n"
    )
    engine = [*stock_lammps.launcher(2), stock_lammps.PROGRAM, "-in", "in.lmp"]
    command = under_run(engine, "--set", "select=resid 1")
    with started(command, **stock_lammps.ENVIRONMENT) as job:
        assert job.reach(5), job.log()
        job.kill_sidecar()
        assert job.finish() == 0 and steps() == list(range(21)), job.log()
    with started(command, **stock_lammps.ENVIRONMENT) as job:
        assert job.reach(5), job.log()
        job.process.terminate()
        assert job.wait() != 0 and "no bias" not in job.log()
        assert not os.listdir(os.environ["MDTUG_RUNTIME_DIR"])


def test_the_openmm_example_saves_on_sigterm_and_goes_on() -> None:
    pytest.importorskip("mdtug.openmm")
    app = pytest.importorskip("openmm.app")
    water = app.Modeller(app.Topology(), [])
    water.addSolvent(app.ForceField("amber14/tip3p.xml"), boxSize=(2.1, 2.1, 2.1))
    water.delete(list(water.topology.residues())[10:])
    app.PDBFile.writeFile(water.topology, water.positions, "water.pdb")
    Path("saved").unlink()
    engine = [sys.executable, ROOT / "examples/openmm/simulate.py", "water.pdb", 120, "saved"]
    command = under_run(engine, "--set", "select=index 0 to 2")
    with started(command, OPENMM_CPU_THREADS="1") as job:
        assert job.reach(5), job.log()
        job.signal_all(signal.SIGTERM)
        assert job.finish() == 0 and steps()[-1] in (99, 100), job.log()
    with started(command, OPENMM_CPU_THREADS="1") as job:
        assert job.reach() and job.step == 100
        assert job.finish() == 0 and steps()[:120] == list(range(120)), job.log()
