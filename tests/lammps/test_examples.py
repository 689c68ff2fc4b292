"""examples/lammps, run as its comments say."""

import os
import shutil
from collections.abc import Iterable
from pathlib import Path

import gas  # noqa: F401  (skips if there is no LAMMPS)
import numpy as np
import pytest
from numpy.testing import assert_allclose
from product import MDTUG, ROOT
from stock_lammps import PLUGIN, PROGRAM, launcher, running, tables

OPTIONS = ["-var", "plugin", str(PLUGIN), "-var", "steps", "20"]


@pytest.fixture(autouse=True)
def example(monkeypatch: pytest.MonkeyPatch, tmp_path: Path) -> None:
    shutil.copytree(ROOT / "examples" / "lammps", tmp_path, dirs_exist_ok=True)
    monkeypatch.setenv("PATH", f"{MDTUG.parent}:{PROGRAM.parent}:{os.environ['PATH']}")


def check_windows(windows: Iterable[int], log: str) -> None:
    """Each run felt its own window's spring, and its table is whole once LAMMPS has ended."""
    for window in windows:
        _, _, distance, target, _, energy, _ = np.loadtxt(f"window-{window}.dat").T
        assert target.tolist() == [10 + window] * 3
        assert_allclose(energy, 5 * (distance - target) ** 2, rtol=1e-6)
        assert_allclose(tables(log.format(window))[0][:, 3], energy[[0, -1]], rtol=1e-6)


def test_the_pull() -> None:
    config = shutil.copy(ROOT / "conf" / "lammps.yaml", ".")
    with (
        running([PROGRAM, "-in", "pull.lmp", *OPTIONS], "lmp.out") as lammps,
        running([MDTUG, "attach", "--wait", "100", config], "lmp.err") as attached,
    ):
        assert lammps.wait(300) == attached.wait(60) == 0, Path("lmp.out").read_text()
    assert tables()[0][-1, 3] > 0 and Path("peptide.dcd").stat().st_size > 12 * 2004


def test_umbrella_windows_as_partitions() -> None:
    command = [*launcher(4), str(PROGRAM), "-partition", "2", "1", "1", "-in", "umbrella.lmp"]
    with running(command + OPTIONS, "lmp.out") as lammps:
        assert lammps.wait(300) == 0, Path("lmp.out").read_text()
    check_windows(range(3), "log.lammps.{}")


def test_umbrella_windows_as_an_array() -> None:
    """Two tasks at once, with the variables that Slurm would set."""

    def task(number: int) -> list[str]:
        slurm = [f"SLURM_ARRAY_TASK_ID={number}", f"SLURM_JOB_ID=90{number}", "SLURM_NTASKS=1"]
        return ["env", *slurm, "sh", "umbrella.sbatch", *OPTIONS]

    with running(task(4), "4.out") as first, running(task(7), "7.out") as second:
        assert first.wait(300) == second.wait(300) == 0, Path("4.out").read_text()
    check_windows([4, 7], "log.{}")
