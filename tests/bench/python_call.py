"""The time that a Python bias adds to each evaluation, besides its own function's.

Usage: PYTHONPATH=build/python python tests/bench/python_call.py
"""

import tempfile
import time
from pathlib import Path

import mdtug
import numpy as np

ATOMS, FRAMES, BIASES = 256, 2000, 20


def write_trajectory(path: Path) -> None:
    atom = "ATOM      1  C   MOL A   1       0.000   0.000   0.000  1.00  0.00\n"
    path.write_text(f"MODEL\n{atom * ATOMS}ENDMDL\n" * FRAMES)


def seconds(path: Path, biases: int) -> float:
    """The median time from the first bias of a frame to the last."""
    forces, stamps = np.zeros((3, ATOMS)).T, []
    sidecar = mdtug.Sidecar(structure=path)

    def stamp(frame: mdtug.Frame) -> tuple[float, object]:
        stamps.append(time.perf_counter())
        return 0.0, forces

    for _ in range(biases):
        sidecar.bias("all")(stamp)
    sidecar.replay(path)
    return float(np.median(np.ptp(np.reshape(stamps, (FRAMES, biases)), axis=1)))


with tempfile.TemporaryDirectory() as folder:
    trajectory = Path(folder) / "frames.pdb"
    write_trajectory(trajectory)
    print(f"{1e6 * seconds(trajectory, BIASES) / (BIASES - 1):.1f} us a call, for {ATOMS} atoms")
