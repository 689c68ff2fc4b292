"""PLUMED's own program, which comes with the kernel, and the tables that both write."""

import os
import subprocess
from pathlib import Path

import pytest

KERNEL = os.environ.get("PLUMED_KERNEL", "")
if not KERNEL:
    pytest.skip("PLUMED_KERNEL is not set", allow_module_level=True)


def plumed(folder: Path, *arguments: object) -> None:
    program = Path(KERNEL).parents[1] / "bin" / "plumed"
    if not program.exists():
        pytest.skip(f"there is no {program}")
    command = [str(program), "--no-mpi", *map(str, arguments)]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stdout + done.stderr


def table(path: Path | str) -> list[list[float]]:
    lines = Path(path).read_text().splitlines()
    return [[float(word) for word in line.split()] for line in lines if line and line[0] != "#"]
