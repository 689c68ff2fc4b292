"""File to file on the CPU, beside gmx trjconv and MDAnalysis; then ten times the atoms, and ten
times the frames.

    python tests/bench/pbc_files.py [FOLDER [FRAMES]]

It needs MDAnalysisTests, gmx and GNU time, and 3 GB in FOLDER at the default of 1,000 frames.
TUG_BUILD names the build folder, and TUG_GMX the gmx."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1] / "support"))
sys.path.append(str(Path(__file__).parents[1] / "pbc"))

import MDAnalysis
import numpy as np
from MDAnalysisTests.datafiles import TPR, TRR
from product import MDTUG
from real import System, write_frames, write_structure

GMX = os.environ.get("TUG_GMX", "gmx")
WHOLE = ["--compound", "fragment"]
PEER_FRAMES = 5  # MDAnalysis is timed on these, without its start-up


def best_of_three(*command: object, groups: str = "") -> tuple[float, float]:
    """Seconds from start to exit, and the peak memory in MB. The last word is the output."""
    runs = []
    for _ in range(3):
        Path(str(command[-1])).unlink(missing_ok=True)
        start = time.perf_counter()
        done = subprocess.run(
            ["time", "-f", "%M", *map(str, command)],
            input=groups.replace(" ", "\n").encode() + b"\n",
            capture_output=True,
        )
        if done.returncode:
            sys.exit(done.stderr.decode())
        runs.append((time.perf_counter() - start, int(done.stderr.split()[-1]) / 1024))
    return min(runs)


def ours(command: str, source: str, output: str, *flags: str, structure: str = TPR) -> float:
    return best_of_three(MDTUG, command, "-s", structure, "-f", source, *flags, "-o", output)[0]


def trjconv(source: str, output: str, flags: str, groups: str, structure: str = TPR) -> float:
    files = ["-s", structure, "-f", source, "-o", output]
    return best_of_three(GMX, "trjconv", *flags.split(), *files, groups=groups)[0]


def centre_and_fit(group: str, selection: str) -> tuple[float, float]:
    """trjconv needs two calls. The first strips, so that the second has little left to do."""
    best_of_three(GMX, "convert-tpr", "-s", TPR, "-o", "part.tpr", groups=group)
    theirs = trjconv("in.xtc", "half.xtc", "-pbc mol -ur compact -center", f"Protein {group}")
    theirs += trjconv("half.xtc", "gmx.xtc", "-fit rot+trans", "Backbone System", "part.tpr")
    flags = ["--fit", "backbone", "--center-select", "protein", "--in-box", *WHOLE]
    flags += ["--cell", "compact"] + ["--write", selection] * bool(selection)
    return ours("wrap", "in.xtc", "out.xtc", *flags), theirs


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


def compare(system: System, frames: int) -> None:
    write_frames(Path("in.trr"), system.positions, system.dimensions, frames)
    trjconv("in.trr", "in.xtc", "-timestep 1", "System")
    rows = {
        "XTC: whole, centred, fitted, no water": centre_and_fit("non-Water", "not water"),
        "  only the protein": centre_and_fit("Protein", "protein"),
        "  all atoms": centre_and_fit("System", ""),
        "XTC: copy": (ours("convert", "in.xtc", "out.xtc"), trjconv("in.xtc", "gmx.xtc", "", "0")),
    }
    sizes = Path("out.xtc").stat().st_size / Path("gmx.xtc").stat().st_size
    for suffix in "xtc", "trr":
        rows[f"{suffix.upper()}: wrap whole molecules"] = (
            ours("wrap", f"in.{suffix}", f"out.{suffix}", *WHOLE, "--cell", "brick", "--in-box"),
            trjconv(f"in.{suffix}", f"gmx.{suffix}", "-pbc mol", "System"),
        )
    rows["XTC to PDB, every 20th"] = (
        ours("convert", "in.xtc", "out.pdb", "--every", "20"),
        trjconv("in.xtc", "gmx.pdb", "-skip 20", "System"),
    )
    for path in [*Path().glob("*.trr"), *Path().glob("*.pdb")]:
        path.unlink()
    write_frames(Path("in.dcd"), system.positions, system.dimensions, frames)
    rows["DCD: wrap whole, beside MDAnalysis"] = (
        ours("wrap", "in.dcd", "out.dcd", *WHOLE),
        time_mdanalysis(system, Path("in.dcd")) * frames,
    )
    print(f"{system.positions.shape[1]} atoms, {frames} frames; in ms a frame")
    print(f"{'':40}{'mdtug':>8}{'peer':>9}{'ratio':>8}")
    for name, (own, peer) in rows.items():
        print(f"{name:40}{1e3 * own / frames:8.2f}{1e3 * peer / frames:9.2f}{peer / own:8.1f}")
    print(f"mdtug's XTC is {sizes:.3f} times the size of GROMACS's", flush=True)


def scale(system: System, frames: int) -> None:
    """The first row's work, with the atoms of the larger system in ten cells in a row."""
    write_structure(Path("wide.psf"), system.universe.atoms, copies=10)
    whole = system.run("join")
    wide = [[x + k * system.vectors(i)[0] for k in range(10)] for i, x in enumerate(whole)]
    dimensions = system.dimensions * [10, 1, 1, 1, 1, 1]
    write_frames(Path("wide.xtc"), np.reshape(wide, (len(whole), -1, 3)), dimensions, frames)
    flags = ["--write", "name NA or same molecule as name CA", "--center-select", "molecule 0"]
    flags += ["--fit", "name CA and molecule 0"]
    print(f"{'atoms':>9} {'frames':>7} {'s':>7} {'ns/atom/frame':>14} {'peak MB':>8}")
    for structure, trajectory, copies, count in [
        (system.structure, "in.xtc", 1, frames // 10),
        (system.structure, "in.xtc", 1, frames),
        ("wide.psf", "wide.xtc", 10, frames // 10),
        ("wide.psf", "wide.xtc", 10, frames),
    ]:
        files = ["-s", structure, "-f", trajectory, "--last", count - 1, "-o", "out.xtc"]
        seconds, peak = best_of_three(MDTUG, "wrap", *WHOLE, *flags, *files)
        atoms = copies * whole.shape[1]
        each = 1e9 * seconds / atoms / count
        print(f"{atoms:9} {count:7} {seconds:7.2f} {each:14.1f} {peak:8.0f}", flush=True)


def main(parent: str | None = None, frames: str = "1000") -> None:
    with tempfile.TemporaryDirectory(dir=parent) as folder:
        os.chdir(folder)
        system = System(Path(folder), TPR, TRR)
        compare(system, int(frames))
        scale(system, int(frames))


if __name__ == "__main__":
    main(*sys.argv[1:])
