"""Runs the stock LAMMPS that TUG_LAMMPS names, in the working folder."""

import os
import subprocess
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from product import BUILD, MDTUG

PROGRAM = Path(os.environ.get("TUG_LAMMPS", "lmp"))
PLUGIN = BUILD / "lib" / "libmdtug_lammps.so"
PEPTIDE_DATA = Path("/usr/share/lammps/examples/peptide/data.peptide")
MISSING = next((path for path in (PROGRAM, PLUGIN, PEPTIDE_DATA) if not path.exists()), None)
# Open MPI, in a container that may have fewer cores than ranks.
ENVIRONMENT = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "self,sm",
    "OMPI_MCA_mpi_yield_when_idle": "1",
    "OMP_NUM_THREADS": "1",
}

PEPTIDE = f"""
units real
atom_style full
pair_style lj/charmm/coul/long 8 10 10
bond_style harmonic
angle_style charmm
dihedral_style charmm
improper_style harmonic
kspace_style pppm 0.0001
read_data {PEPTIDE_DATA}
group pulled molecule 1
timestep 2
"""
SHAKE = "fix shake all shake 0.0001 10 0 b 4 6 8 10 12 14 18 a 31\n"


def load(name: str = "lmp", wait: float | str = 100) -> str:
    return (
        f"variable mdtug_name string {name}\nvariable mdtug_wait equal {wait}\n"
        f"plugin load {PLUGIN}\n"
    )


def thermo(columns: str, every: int = 1) -> str:
    return (
        f"thermo_style custom step {columns}\nthermo {every}\n"
        "thermo_modify format float %.17g flush yes\n"
    )


def launcher(ranks: int) -> list[str]:
    mpirun = [str(PROGRAM.parent / "mpirun"), "--oversubscribe", "--bind-to", "none"]
    return [*mpirun, "-n", str(ranks)] if ranks > 1 else []


@contextmanager
def running(command: Sequence[str | Path], output: str) -> Iterator[subprocess.Popen[bytes]]:
    with open(output, "w") as file:
        process = subprocess.Popen(
            command,
            stdin=subprocess.DEVNULL,
            stdout=file,
            stderr=file,
            env=ENVIRONMENT | os.environ,
        )
    try:
        yield process
    finally:
        process.terminate()
        process.wait(60)


@contextmanager
def started(script: str, ranks: int = 1, *options: str) -> Iterator[subprocess.Popen[bytes]]:
    Path("in.lmp").write_text(script)
    with running([*launcher(ranks), PROGRAM, "-in", "in.lmp", *options], "lmp.out") as process:
        yield process


@contextmanager
def sidecar(
    config: str, name: str = "lmp", program: Path = MDTUG
) -> Iterator[subprocess.Popen[bytes]]:
    Path(f"{name}.yaml").write_text(f"simulation: {name}\n{config}")
    with running([program, "attach", "--wait", "100", f"{name}.yaml"], f"{name}.err") as process:
        yield process


def await_condition(condition: Callable[[], object]) -> None:
    deadline = time.monotonic() + 200
    while not condition():
        assert time.monotonic() < deadline, Path("lmp.out").read_text()
        time.sleep(0.02)


def tables(log: str = "log.lammps") -> list[np.ndarray]:
    """The thermodynamic output of each run or minimisation."""
    found = []
    for part in Path(log).read_text().split("\n   Step ")[1:]:
        lines = part.partition("Loop time")[0].splitlines()[1:]
        found.append(np.loadtxt([line for line in lines if line.strip()[:1].isdigit()], ndmin=2))
    return found


def run(script: str, ranks: int = 1) -> list[np.ndarray]:
    with started(script, ranks) as lammps:
        assert lammps.wait(300) == 0, Path("lmp.out").read_text()
    return tables()


def steer(script: str, config: str, ranks: int = 1, program: Path = MDTUG) -> list[np.ndarray]:
    with sidecar(config, program=program) as attached:
        found = run(script, ranks)
        assert attached.wait(60) == 0, Path("lmp.err").read_text()
    return found


def frames(dump: str) -> np.ndarray:
    """A custom dump, by frame, atom and column."""
    parts = Path(dump).read_text().split("ITEM: TIMESTEP")[1:]
    return np.array([np.loadtxt(p.split("ITEM: ATOMS")[1].splitlines()[1:]) for p in parts])


def dump(columns: str, every: int) -> str:
    return (
        f"dump out all custom {every} atoms.dump {columns}\n"
        "dump_modify out sort id format float %.17g\n"
    )
