"""mdtug-engine's flags, log and checkpoints, and its promise to repeat bit for bit."""

import os
import resource
import signal
from pathlib import Path

import pytest
from bundled import engine, first_row, rows, running, states


@pytest.mark.parametrize("system", ["--water tip3p", "--water TIP4P --fix 2", "--water swm4"])
def test_restarts_domains_and_threads_change_no_bit(system: str) -> None:
    system += " --box 18 --output-every 10"
    whole = engine(f"{system} --steps 230 --checkpoint whole").stdout
    one_thread = {**os.environ, "OMP_NUM_THREADS": "1"}
    first = engine(f"{system} --steps 100 --checkpoint part --domains 2", env=one_thread).stdout
    again = "--restart part --checkpoint part --output-every 10"
    second = engine(f"{again} --steps 70 --domains 16").stdout
    third = engine(f"{again} --steps 60 --domains 3").stdout
    assert Path("part").read_bytes() == Path("whole").read_bytes()
    assert rows(first) + rows(second)[1:] + rows(third)[1:] == rows(whole)
    assert [row.step for row in rows(whole)] == list(range(0, 231, 10))
    assert any(any(state.transform) for state in states("whole"))
    assert sorted(os.listdir()) == ["part", "whole"]


def test_the_seed_matters() -> None:
    logs = {engine(f"--box 18 --steps 0 --seed {seed}").stdout for seed in (1, 2)}
    assert len(logs) == 2


def test_the_default_system_starts_as_a_warm_liquid() -> None:
    log = rows(engine("--steps 150 --nve").stdout)
    assert [(row.step, row.time) for row in log] == [(0, 0), (100, 0.2), (150, 0.3)]
    for row in log:
        assert row.kelvin == pytest.approx(300, abs=25)
        assert row.total == pytest.approx(row.kinetic + row.potential, abs=1e-3)
        assert row.total == pytest.approx(log[0].total, abs=2)


@pytest.mark.parametrize(("stop", "times"), [(signal.SIGINT, 1), (signal.SIGTERM, 1000)])
def test_a_signal_ends_the_run_with_a_checkpoint(stop: signal.Signals, times: int) -> None:
    with running("--box 18 --steps 100000000 --checkpoint saved") as process:
        assert first_row(process).step == 0
        for _ in range(times):
            process.send_signal(stop)
        assert process.wait(timeout=60) == 0
        last = rows(process.stdout.read())[-1]
    assert rows(engine("--restart saved --steps 0").stdout) == [last]


def test_a_failed_write_keeps_the_old_checkpoint() -> None:
    engine("--box 18 --steps 0 --checkpoint saved")
    old = Path("saved").read_bytes()
    flags = "--restart saved --steps 100000000 --checkpoint saved"
    with running(flags, restore_signals=False) as process:  # SIGXFSZ stays ignored, as in Python
        assert first_row(process).step == 0
        resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (1000, 1000))
        process.terminate()
        assert process.wait(timeout=60) == 1
        assert "cannot write saved: File too large" in process.stderr.read()
    assert Path("saved").read_bytes() == old
    assert os.listdir() == ["saved"]


def test_bad_checkpoints_are_named() -> None:
    engine("--box 18 --steps 0 --checkpoint good")
    good = Path("good").read_bytes()

    def changed(offset: int) -> bytes:
        return good[:offset] + bytes([good[offset] ^ 3]) + good[offset + 1 :]

    for content, words in [
        (b"", "not a checkpoint"),
        (b"ATOM  " * 100, "not a checkpoint"),
        (changed(8), "version 2; this engine reads version 1"),
        (changed(31), "describes no system"),
        (changed(56), "checksum"),
        (changed(70), "describes no system"),
        (changed(5000), "checksum"),
        (good[: 72 * 11 + 5], "cut short: it has 10 of"),
    ]:
        Path("bad").write_bytes(content)
        assert words in engine("--restart bad", status=2).stderr


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("--stops 3", "unknown flag '--stops'"),
        ("-x", "unknown flag '-x'"),
        ("run", "unexpected argument 'run'"),
        ("--steps", "--steps needs a value"),
        ("--steps 1e3", "--steps takes a whole number"),
        ("--steps -1", "--steps takes a whole number"),
        ("--output-every 0", "--output-every takes a whole number from 1"),
        ("--domains 17", "from 1 to 16, not '17'"),
        ("--box nan", "from 18 to 300, not 'nan'"),
        ("--box 17.9", "from 18 to 300"),
        ("--water spc", "tip3p, tip4p or swm4, not 'spc'"),
        ("--backend opencl", "auto, cpu or cuda, not 'opencl'"),
        ("--fix 11", "the solute has 10"),
        ("--name a/b", "a/b"),
        ("--restart absent", "cannot read absent"),
        ("--restart absent --water swm4", "--water cannot go with --restart"),
        ("--checkpoint absent/file", "cannot write absent/file"),
        ("--checkpoint .", "needs the name of a file"),
    ],
)
def test_bad_flags_get_one_line(flags: str, words: str) -> None:
    done = engine(flags, status=2)
    assert words in done.stderr
    assert (done.stdout, done.stderr.count("\n")) == ("", 1)


def test_an_absent_gpu_is_an_error_unless_auto() -> None:
    hidden = {**os.environ, "CUDA_VISIBLE_DEVICES": ""}
    message = engine("--backend cuda", status=1, env=hidden).stderr
    assert "no usable GPU" in message or "built without CUDA" in message
    assert "on cpu" in engine("--backend auto --box 18 --steps 0", env=hidden).stderr


def test_waiting_for_no_sidecar_fails() -> None:
    done = engine("--box 18 --wait 0.1", status=1)
    assert "sidecar" in done.stderr.splitlines()[-1]
    assert rows(done.stdout) == []


def test_the_wait_for_a_sidecar_can_be_interrupted() -> None:
    with running("--box 18 --wait 600") as process:
        assert "atoms" in process.stderr.readline()
        assert "waiting" in process.stderr.readline()
        process.terminate()
        assert process.wait(timeout=60) == -signal.SIGTERM
