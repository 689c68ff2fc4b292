"""A small job for each engine. It checkpoints often, and the same command continues it from the
file `saved`. The stock engines get a chain in a gas, which drifts through the box's faces."""

import os
import random
import shlex
import shutil
import struct
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

import bundled
import numpy as np
import stock_lammps
from product import BACKEND, BUILD

STEPS = 400
BOX, MASS, CHAIN = 18.0, 80.0, 6  # A, amu and atoms
BONDS = [(i, i + 1) for i in range(CHAIN - 1)]
POSITIONS = np.vstack(
    [
        [[2.0 + 2.6 * i, 4.8 + 1.5 * (i % 2), 17.2 + 0.1 * i] for i in range(CHAIN)],
        np.indices((3, 3, 3)).reshape(3, -1).T * 6.0 + 2.5,
    ]
).round(2)
VELOCITIES = np.random.default_rng(1).normal([10, -12, 8], 2, POSITIONS.shape).round(3)  # A/ps


def replace(path: str, content: bytes) -> None:
    Path("replacement").write_bytes(content)
    os.replace("replacement", path)


class Engine:
    """`prepare` writes the inputs, which serve any number of runs, into the working folder."""

    command: Sequence[object]
    variables: dict[str, str] = {"OMP_NUM_THREADS": "1"}  # noqa: RUF012
    saved = "saved"
    settings = ""  # for the config
    pulled, other = f"index 0 to {CHAIN - 1}", f"index {CHAIN + 4}"
    compound = "fragment"
    # How far two runs may differ, in A and the like: 0 for an engine that repeats itself exactly
    # across restarts, and more once an atom's image has changed, since that changes roundings.
    tolerance, rewrapped_tolerance = 0.0, 1e-7
    rewraps = "live"  # or "in checkpoints", or "by itself"
    saves_before_forces = False  # its checkpoint at a step comes before that step's evaluation

    def prepare(self) -> None:
        pass

    def newest_checkpoint(self, held_at: int) -> bytes | None:
        """Of an engine that is held at a step, or has ended after it."""
        return Path(self.saved).read_bytes() if Path(self.saved).exists() else None

    def rewrap(self, chance: random.Random) -> None:
        """Changes the images of molecules: within 10 steps, or in the checkpoint."""
        raise NotImplementedError

    def stop_rewrapping(self) -> None:
        pass

    def final_positions(self) -> np.ndarray:
        raise NotImplementedError


class Bundled(Engine):
    command = (
        *bundled.COMMAND,
        *f"--box {BOX} --steps {STEPS} --checkpoint saved --checkpoint-every 7 --continue".split(),
    )
    pulled, other = "protein", "water and resid 9"
    rewraps = "in checkpoints"
    ATOM = np.dtype([("position", "f8", 3), ("velocity", "f8", 3), ("transform", "i8", 3)])
    SOLUTE = 57  # atoms, in this box

    def prepare(self) -> None:
        bundled.engine(f"--box {BOX} --steps 0 --checkpoint saved")

    def rewrap(self, chance: random.Random) -> None:
        data = bytearray(Path("saved").read_bytes())
        transforms = np.frombuffer(data, self.ATOM, offset=72)["transform"]
        transforms[: self.SOLUTE] += [chance.randint(-2, 2) for _ in range(3)]
        transforms[self.SOLUTE :] += [chance.randint(-2, 2) for _ in range(3)]
        checksum = 0xCBF29CE484222325
        for byte in data[24:]:
            checksum = (checksum ^ byte) * 0x100000001B3 % 2**64
        struct.pack_into("=Q", data, 16, checksum)
        replace("saved", bytes(data))

    def final_positions(self) -> np.ndarray:
        return np.frombuffer(Path("saved").read_bytes(), self.ATOM, offset=72)["position"]


class OpenMM(Engine):
    command = (
        sys.executable,
        Path(__file__).with_name("gas_openmm.py"),
        "CUDA" if BACKEND == "cuda" else "Reference",
        STEPS,
    )
    # On a GPU, OpenMM sorts its atoms anew at a restart, and forces have a fixed point.
    tolerance = 1e-6 if BACKEND == "cuda" else 0
    rewrapped_tolerance = 1e-6
    saves_before_forces = True

    def rewrap(self, chance: random.Random) -> None:
        Path("rewrap").touch()

    def stop_rewrapping(self) -> None:
        Path("rewrap").unlink()

    def final_positions(self) -> np.ndarray:
        return np.asarray(np.load("final.npy"))


class Lammps(Engine):
    command = (stock_lammps.PROGRAM, "-in", "in.lmp", "-log", "none", "-screen", "none")
    # Open MPI and UCX would otherwise spend longer preparing for a network than the job takes,
    # and UCX would take SIGHUP for itself.
    variables = stock_lammps.ENVIRONMENT | {
        "OMPI_MCA_btl": "self",
        "UCX_MEM_EVENTS": "no",
        "UCX_DEBUG_SIGNO": "0",
    }
    tolerance = 1e-7  # a restart changes the order of its sums

    def prepare(self) -> None:
        lines = [f"gas\n\n{len(POSITIONS)} atoms\n{len(BONDS)} bonds\n1 atom types\n1 bond types"]
        lines += [f"0 {BOX} {axis}lo {axis}hi" for axis in "xyz"]
        lines += [f"\nMasses\n\n1 {MASS}\n\nAtoms\n"]
        for i, (x, y, z) in enumerate(POSITIONS):
            lines += [f"{i + 1} {max(1, i + 2 - CHAIN)} 1 {x} {y} {z}"]
        lines += ["\nVelocities\n"]
        lines += [f"{i + 1} {x} {y} {z}" for i, (x, y, z) in enumerate(VELOCITIES / 1000)]
        lines += ["\nBonds\n", *(f"{b} 1 {a + 1} {b + 1}" for a, b in BONDS), ""]
        Path("gas.data").write_text("\n".join(lines))
        Path("between.lmp").touch()
        Path("in.lmp").write_text(f"""
units real
atom_style bond
if $(is_file(saved)) then "read_restart saved" else "read_data gas.data"
pair_style lj/cut 7
pair_coeff * * 0.1 2.5
bond_style harmonic
bond_coeff 1 10 3
neigh_modify delay 0 every 1
timestep 2
{stock_lammps.load()}
fix nve all nve
restart 7 restart.*
run {STEPS} upto post no every 10 "include between.lmp"
write_restart restart.{STEPS}
write_dump all custom atoms.dump x y z modify sort id format float %.17g
""")

    def newest_checkpoint(self, held_at: int) -> bytes | None:
        """LAMMPS does not write them atomically, so one from the held step on may be torn."""
        for step in sorted(int(path.suffix[1:]) for path in Path().glob("restart.*")):
            if step < held_at:
                os.replace(f"restart.{step}", "saved")
            else:
                os.unlink(f"restart.{step}")
        return super().newest_checkpoint(held_at)

    def rewrap(self, chance: random.Random) -> None:
        replace("between.lmp", b"reset_atoms image all\n")

    def stop_rewrapping(self) -> None:
        replace("between.lmp", b"")

    def final_positions(self) -> np.ndarray:
        return np.asarray(stock_lammps.frames("atoms.dump")[0])


class Gromacs(Engine):
    PROGRAM = os.environ.get("TUG_GMX") or shutil.which("gmx") or ""
    command = (
        f"PLUMED_KERNEL={BUILD / 'lib' / 'libmdtug_plumed.so'}",
        PROGRAM,
        *shlex.split("-quiet -nobackup mdrun -plumed mdtug.dat -nt 1 -reprod -nb cpu -c final.g96"),
        *shlex.split("-cpi saved.cpt -cpo saved.cpt -cpt 0"),
    )
    # PLUMED's loader would otherwise bind the adapter to the hook directly, past the gate.
    variables = Engine.variables | {"PLUMED_LOAD_NODEEPBIND": "1"}
    saved = "saved.cpt"
    settings = "structure: conf.gro"
    compound = "residue"
    # It has single precision, and every restart loses the image counts.
    tolerance = rewrapped_tolerance = 2e-4
    rewraps = "by itself"

    def prepare(self) -> None:
        lines = ["gas", str(len(POSITIONS))]
        for i, (x, v) in enumerate(zip(POSITIONS / 10, VELOCITIES / 10, strict=True)):
            numbers = "".join([*(f"{c:8.3f}" for c in x), *(f"{c:8.4f}" for c in v)])
            lines += [f"{max(1, i + 2 - CHAIN):5d}GAS      C{i + 1:5d}{numbers}"]
        Path("conf.gro").write_text("\n".join([*lines, f"{BOX / 10} " * 3, ""]))
        lines = [f"[ defaults ]\n1 2\n[ atomtypes ]\nC {MASS} 0 A 0.25 0.4"]
        for name, count in (("chain", CHAIN), ("atom", 1)):
            lines += [f"[ moleculetype ]\n{name} 1\n[ atoms ]"]
            lines += [f"{i + 1} C 1 GAS C {i + 1}" for i in range(count)]
            lines += ["[ bonds ]", *(f"{a + 1} {b + 1} 1 0.3 8000" for a, b in BONDS[: count - 1])]
        lines += [f"[ system ]\ngas\n[ molecules ]\nchain 1\natom {len(POSITIONS) - CHAIN}\n"]
        Path("topol.top").write_text("\n".join(lines))
        Path("grompp.mdp").write_text(
            f"dt = 0.002\nnsteps = {STEPS}\nnstlist = 5\nverlet-buffer-tolerance = -1\n"
            "rlist = 0.85\nrvdw = 0.7\nrcoulomb = 0.7\ncomm-mode = none\nnstcalcenergy = 5\n"
        )
        Path("mdtug.dat").write_text("MDTUG NAME=gas\n")
        done = subprocess.run(
            [self.PROGRAM, "grompp", "-maxwarn", "1"], capture_output=True, text=True, timeout=120
        )
        assert done.returncode == 0, done.stderr

    def newest_checkpoint(self, held_at: int) -> bytes | None:
        """GROMACS renames its last one just before the new one takes that name."""
        if not Path(self.saved).exists() and Path("saved_prev.cpt").exists():
            os.replace("saved_prev.cpt", self.saved)
        Path("saved_prev.cpt").unlink(missing_ok=True)
        return super().newest_checkpoint(held_at)

    def final_positions(self) -> np.ndarray:
        block = Path("final.g96").read_text().split("POSITION\n")[1].partition("END")[0]
        return np.array([line.split()[-3:] for line in block.splitlines()], float) * 10
