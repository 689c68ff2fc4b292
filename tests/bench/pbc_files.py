"""File to file on the CPU: making molecules whole and wrapping them, beside gmx trjconv and
MDAnalysis; then ten times the atoms, and ten times the frames.

    python tests/bench/pbc_files.py [FOLDER [FRAMES]]

It needs MDAnalysisTests, gmx and GNU time, and 2 GB in FOLDER at the default of 1,000 frames.
chemfiles adds a row. TUG_BUILD names the build folder."""

import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1] / "support"))
sys.path.append(str(Path(__file__).parents[1] / "pbc"))

import MDAnalysis
import numpy as np
from MDAnalysisTests.datafiles import TPR, TRR
from product import MDTUG
from real import System, write_frames, write_structure

PEER_FRAMES = 5  # MDAnalysis is timed on these, without its start-up


def best_of_three(command: Sequence[Path | str], output: Path) -> tuple[float, float]:
    """Seconds from start to exit, and the peak memory in MB."""
    runs = []
    for _ in range(3):
        start = time.perf_counter()
        done = subprocess.run(
            ["time", "-f", "%M", *command, "-o", output], input=b"System\n", capture_output=True
        )
        if done.returncode:
            sys.exit(done.stderr.decode())
        runs.append((time.perf_counter() - start, int(done.stderr.split()[-1]) / 1024))
        output.unlink()
    return min(runs)


def time_mdtug(structure: Path, trajectory: Path, *flags: str) -> tuple[float, float]:
    flags += ("--compound", "fragment", "--backend", "cpu")
    output = trajectory.with_name("out.dcd")
    return best_of_three([MDTUG, "wrap", "-s", structure, "-f", trajectory, *flags], output)


def time_mdanalysis(system: System, trajectory: Path) -> float:
    universe = system.universe.load_new(str(trajectory))
    atoms = universe.atoms
    atoms.unwrap(compound="fragments", reference="com")  # fills its caches
    start = time.perf_counter()
    with MDAnalysis.Writer(str(system.folder / "peer.dcd"), len(atoms)) as writer:
        for _ in universe.trajectory[:PEER_FRAMES]:
            atoms.unwrap(compound="fragments", reference="com")
            writer.write(atoms)
    return (time.perf_counter() - start) / PEER_FRAMES


def compare(system: System, dcd: Path, frames: int) -> None:
    trr = dcd.with_suffix(".trr")
    write_frames(trr, system.positions, system.dimensions, frames)
    ours = time_mdtug(system.structure, dcd, "--cell", "brick")[0]
    trjconv = ["gmx", "trjconv", "-s", TPR, "-f", trr, "-pbc", "mol"]
    rows = {
        "mdtug wrap --compound fragment, DCD": ours,
        "gmx trjconv -pbc mol, TRR": best_of_three(trjconv, trr.with_name("out.trr"))[0],
        "MDAnalysis unwrap(reference='com'), DCD": time_mdanalysis(system, dcd) * frames,
    }
    probe: list[Path | str] = [MDTUG, "select", "-s", system.structure, "-f", trr, "index 0"]
    if subprocess.run(probe, capture_output=True).returncode == 0:
        rows["mdtug on the TRR, through chemfiles"] = time_mdtug(system.structure, trr)[0]
    print(f"{system.positions.shape[1]} atoms, {frames} frames{'ms/frame':>28} {'times mdtug':>12}")
    for name, seconds in rows.items():
        print(f"  {name:42}{1e3 * seconds / frames:9.2f} {seconds / ours:12.1f}", flush=True)
    trr.unlink()


def scale(system: System, dcd: Path, frames: int) -> None:
    """The larger system is ten cells in a row."""
    wide_psf, wide_dcd = system.folder / "wide.psf", system.folder / "wide.dcd"
    write_structure(wide_psf, system.universe.atoms, copies=10)
    whole = system.run("join")
    wide = [[x + k * system.vectors(i)[0] for k in range(10)] for i, x in enumerate(whole)]
    dimensions = system.dimensions * [10, 1, 1, 1, 1, 1]
    write_frames(wide_dcd, np.reshape(wide, (len(whole), -1, 3)), dimensions, frames // 10)
    print(f"{'atoms':>9} {'frames':>7} {'s':>7} {'ns/atom/frame':>14} {'peak MB':>8}")
    for structure, trajectory, copies, count in [
        (system.structure, dcd, 1, frames // 10),
        (system.structure, dcd, 1, frames),
        (wide_psf, wide_dcd, 10, frames // 10),
    ]:
        seconds, peak = time_mdtug(structure, trajectory, "--last", str(count - 1))
        atoms = copies * whole.shape[1]
        each = 1e9 * seconds / atoms / count
        print(f"{atoms:9} {count:7} {seconds:7.2f} {each:14.1f} {peak:8.0f}", flush=True)


def main(parent: str | None = None, frames: str = "1000") -> None:
    with tempfile.TemporaryDirectory(dir=parent) as folder:
        system, dcd = System(Path(folder), TPR, TRR), Path(folder) / "long.dcd"
        write_frames(dcd, system.positions, system.dimensions, int(frames))
        compare(system, dcd, int(frames))
        scale(system, dcd, int(frames))


if __name__ == "__main__":
    main(*sys.argv[1:])
