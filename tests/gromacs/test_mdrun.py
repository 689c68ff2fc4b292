"""Stock GROMACS with the adapter in the place of PLUMED, against real PLUMED."""

import copy
import os
import re
import shutil
import socket
import struct
import subprocess
import time
from collections.abc import Iterator
from contextlib import chdir, contextmanager
from pathlib import Path
from typing import Any

import pytest
from stand_in import ADAPTER, assert_ends_well, sidecar

GMX = os.environ.get("TUG_GMX") or shutil.which("gmx") or ""
PLUMED = os.environ.get("PLUMED_KERNEL", "")
if not GMX:
    pytest.skip("no GROMACS: set TUG_GMX", allow_module_level=True)
mda = pytest.importorskip("MDAnalysis")
np = pytest.importorskip("numpy")
pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::UserWarning")

STEPS, K, VELOCITY = 200, 50, 0.025  # kcal/mol/A^2 and A/step
SETTINGS = f"""
dt = 0.001
nsteps = {STEPS}
nstxout = 20
nstenergy = 20
nstcalcenergy = 5
coulombtype = pme
rcoulomb = 0.7
rvdw = 0.7
tcoupl = v-rescale
tc-grps = system
tau-t = 1
ref-t = 300
pcoupl = c-rescale
nstpcouple = 5
tau-p = 1
ref-p = 1
compressibility = 4.5e-5
ld-seed = 1
gen-vel = yes
gen-seed = 1
"""
TOPOLOGY = """#include "amber99sb.ff/forcefield.itp"
#include "amber99sb.ff/tip3p.itp"
[ system ]
water
[ molecules ]
"""


def gmx(*arguments: str | Path, answer: str = "") -> None:
    done = subprocess.run(
        [GMX, *arguments], input=answer, capture_output=True, text=True, timeout=300
    )
    assert done.returncode == 0, done.stderr


class Water:
    """A box of water, of which one molecule is pulled down through the face at z = 0."""

    def __init__(self, folder: Path) -> None:
        self.tpr, self.gro = folder / "water.tpr", folder / "water.gro"
        (folder / "run.mdp").write_text(SETTINGS)
        (folder / "water.top").write_text(TOPOLOGY)
        with chdir(folder):
            gmx("solvate", "-cs", "-box", "1.862", "-p", "water.top", "-o", self.gro)
            gmx("grompp", "-f", "run.mdp", "-p", "water.top", "-c", self.gro, "-o", self.tpr)
        waters = mda.Universe(str(self.gro)).atoms.positions.reshape(-1, 3, 3).astype(float)
        centers = np.average(waters, axis=1, weights=[16, 1.008, 1.008])
        pulled = np.linalg.norm(centers - [4, 4, 2], axis=1).argmin()
        self.first, self.height = 3 * pulled, centers[pulled, 2]
        self.pull = (
            f"type: smd, select: index {self.first} to {self.first + 2}, k: {K}, "
            f"velocity: {VELOCITY}, direction: [0, 0, -1], table: pull.dat"
        )

    @contextmanager
    def running(
        self,
        name: str,
        *flags: str,
        kernel: str | Path = ADAPTER,
        text: str = "MDTUG NAME=run WAIT=120",
        **variables: str,
    ) -> Iterator[subprocess.Popen[bytes]]:
        Path(f"{name}.dat").write_text(text + "\n")
        command = [GMX, "mdrun", "-s", str(self.tpr), "-deffnm", name, "-plumed", f"{name}.dat"]
        command += ["-nt", "1", "-notunepme", "-reprod", "-nb", "cpu", *flags]
        environment = {**os.environ, "PLUMED_KERNEL": str(kernel), **variables}
        with (
            Path("mdrun.err").open("w") as log,
            subprocess.Popen(command, env=environment, stdout=log, stderr=log) as process,
        ):
            try:
                yield process
            finally:
                process.kill()

    def run(self, name: str, *flags: str, status: int = 0, **options: str) -> None:
        with self.running(name, *flags, **options) as process:
            assert process.wait(300) == status, messages()


def messages() -> str:
    return " ".join(Path("mdrun.err").read_text().split())


@pytest.fixture(scope="module")
def water(tmp_path_factory: pytest.TempPathFactory) -> Water:
    return Water(tmp_path_factory.mktemp("water"))


def frames(water: Water, path: str) -> tuple[Any, Any]:
    """Positions and the sides of the box, in angstrom."""
    trajectory = mda.Universe(str(water.gro), path).trajectory
    read = [(frame.positions.copy(), frame.dimensions[:3].copy()) for frame in trajectory]
    return np.array([x for x, _ in read]), np.array([[sides] for _, sides in read])


def largest_gap(first: Any, second: Any, sides: Any) -> Any:
    gap = first - second
    return np.abs(gap - sides * np.round(gap / sides)).max()


def virial(name: str) -> Any:
    terms = "\n".join(f"Vir-{a}{b}" for a in "XYZ" for b in "XYZ")
    gmx("energy", "-f", f"{name}.edr", "-o", f"{name}.xvg", "-xvg", "none", answer=terms + "\n\n")
    return np.loadtxt(f"{name}.xvg")[:, 1:]


def wait_for_steps(process: subprocess.Popen[bytes]) -> None:
    deadline = time.monotonic() + 120
    while not Path("pull.dat").exists() or Path("pull.dat").read_text().count("\n") < 10:
        assert process.poll() is None and time.monotonic() < deadline, messages()
        time.sleep(0.01)


@pytest.mark.skipif(not PLUMED, reason="no PLUMED: set PLUMED_KERNEL")
@pytest.mark.parametrize("sorted_atoms", ["0", "1"])
def test_a_pull_matches_plumeds(water: Water, sorted_atoms: str) -> None:
    start = water.height / 10
    restraint = f"""
        c: COM ATOMS={water.first + 1}-{water.first + 3}
        p: POSITION ATOM=c
        r: MOVINGRESTRAINT ARG=p.z STEP0=0 AT0={start} KAPPA0={K * 418.4} ...
           STEP1={STEPS} AT1={start - STEPS * VELOCITY / 10}
        ...
        PRINT ARG=p.z,r.bias FILE=colvar FMT=%.8f"""
    water.run("theirs", kernel=PLUMED, text=restraint, GMX_DD_SINGLE_RANK=sorted_atoms)
    with sidecar(water.pull) as process:
        water.run("ours", GMX_DD_SINGLE_RANK=sorted_atoms)
        assert_ends_well(process)

    table, colvar = np.loadtxt("pull.dat"), np.loadtxt("colvar")
    assert len(table) == STEPS + 1 and colvar[0, 1] > 0.1 and colvar[-1, 1] < -0.15
    assert table[:, 1] == pytest.approx(colvar[:, 0])
    assert start - table[:, 2] / 10 == pytest.approx(colvar[:, 1], abs=1e-4)
    assert table[:, 5] * 4.184 == pytest.approx(colvar[:, 2], abs=0.1)
    (ours, sides), (theirs, _) = frames(water, "ours.trr"), frames(water, "theirs.trr")
    assert largest_gap(ours, theirs, sides) / 10 < 1e-4
    assert virial("ours") == pytest.approx(virial("theirs"), abs=2)


@pytest.mark.parametrize("placement", ["mailbox", "in-place"])
def test_a_wrapped_stream(water: Water, placement: str) -> None:
    stream = "type: stream, every: 20, dcd: wrapped.dcd, wrap: {compound: residue}"
    more = f"structure: {water.gro}\nplacement: {placement}"
    with sidecar(water.pull, stream, more=more) as process:
        water.run("ours", GMX_DD_SINGLE_RANK="1")
        assert_ends_well(process)
    (own, sides), (wrapped, our_sides) = frames(water, "ours.trr"), frames(water, "wrapped.dcd")
    assert our_sides == pytest.approx(sides, abs=1e-4)
    assert largest_gap(wrapped, own, sides) < 1e-3 and np.abs(wrapped - own).max() > 15
    waters = wrapped.reshape(len(wrapped), -1, 3, 3)
    bonds = np.linalg.norm(waters[:, :, 1:] - waters[:, :, :1], axis=-1)
    assert bonds == pytest.approx(0.9572, abs=0.01)
    centers = np.average(waters, axis=2, weights=[16, 1.008, 1.008])
    assert (np.abs(centers) < sides / 2 + 1e-3).all()


def test_a_pull_goes_on_from_a_checkpoint(water: Water) -> None:
    for name, parts in (("whole", [STEPS]), ("parts", [160, STEPS - 160])):
        for steps in parts:
            with sidecar(water.pull + f", state: {name}.state") as process:
                restart = ["-cpi", f"{name}.cpt"] if Path(f"{name}.cpt").exists() else []
                water.run(name, "-nsteps", str(steps), *restart)
                assert_ends_well(process)
        Path("pull.dat").rename(f"{name}.table")
    assert np.loadtxt("parts.table")[-1] == pytest.approx(np.loadtxt("whole.table")[-1], abs=0.05)


def test_a_lost_sidecar_is_an_error_of_the_engine(water: Water) -> None:
    with (
        sidecar(water.pull, more="on_loss: stop") as process,
        water.running("ours", "-nsteps", "-1") as mdrun,
    ):
        wait_for_steps(mdrun)
        process.kill()
        assert mdrun.wait(120) == 1
    assert "the sidecar was lost; there is no bias from step" in messages()


def test_a_viewer_ends_the_run_with_a_checkpoint(water: Water) -> None:
    viewers = "type: stream, every: 10, imd: {port: 0, version: 2, kill: true}"
    with (
        sidecar(water.pull + ", steps: 10", viewers) as process,
        water.running("ours", "-nsteps", "-1") as mdrun,
    ):
        wait_for_steps(mdrun)
        (port,) = re.findall(r"on 127.0.0.1:(\d+)", Path("sidecar.err").read_text())
        with socket.create_connection(("127.0.0.1", int(port)), timeout=120) as viewer:
            go, kill = 3, 5
            viewer.sendall(struct.pack("!4i", go, 0, kill, 0))
            mdrun.wait(120)
        assert_ends_well(process)
    (saved,) = re.findall(r"Writing checkpoint, step (\d+)", Path("ours.log").read_text())
    assert list(np.loadtxt("pull.dat")[:, 0]) == list(range(int(saved) + 1))


def test_plumeds_own_input_is_refused(water: Water) -> None:
    water.run("ours", text="DISTANCE ATOMS=1,2", status=1)
    assert "ours.dat: 'DISTANCE' cannot be served" in messages()


def with_integrator(water: Water, settings: str) -> Water:
    Path("other.mdp").write_text(f"nsteps = 5\nrcoulomb = 0.7\nrvdw = 0.7\nnstfout = 1\n{settings}")
    other = copy.copy(water)
    other.tpr = Path("other.tpr")
    files = ["-p", water.tpr.with_suffix(".top"), "-c", water.gro, "-o", other.tpr]
    gmx("grompp", "-f", "other.mdp", *map(str, files), "-maxwarn", "2")
    return other


BROWNIAN = "integrator = bd\ndt = 0.0005\ntc-grps = system\ntau-t = 0.01\nref-t = 300\n"


@pytest.mark.parametrize(
    "settings", ["integrator = steep", BROWNIAN + "bd-fric = 0", BROWNIAN + "bd-fric = 20000"]
)
def test_masses_are_true_or_refused_under_any_integrator(water: Water, settings: str) -> None:
    other = with_integrator(water, settings)
    with sidecar(water.pull, more=f"structure: {water.gro}") as process:
        other.run("ours")
        assert_ends_well(process)
    assert "3 atoms of 18.01" in Path("sidecar.err").read_text()
    with sidecar(water.pull) as process, other.running("ours"):
        assert process.wait(120) == 2
    assert "masses" in Path("sidecar.err").read_text()


def test_a_minimisation_feels_a_bias_and_takes_no_step(water: Water) -> None:
    other = with_integrator(water, "integrator = steep\ndefine = -DFLEXIBLE")
    push = "type: force, select: index 0, force: 100, direction: [0, 0, 1], table: push.dat"
    forces = []
    for name, clients in ("plain", [water.pull]), ("pushed", [water.pull, push]):
        with sidecar(*clients, more=f"structure: {water.gro}") as process:
            other.run(name)
            assert_ends_well(process)
        forces.append(mda.Universe(str(water.gro), f"{name}.trr").atoms.forces[0])
    assert forces[1] - forces[0] == pytest.approx([0, 0, 418.4], abs=0.01)
    for table in "pull.dat", "push.dat":
        assert all(line.startswith("#") for line in Path(table).read_text().splitlines())


def test_the_user_can_name_the_integrator(water: Water) -> None:
    with sidecar(water.pull) as process:
        other = with_integrator(water, "integrator = steep")
        other.run("ours", text="MDTUG NAME=run WAIT=120 INTEGRATOR=md")
        assert_ends_well(process)
    assert "3 atoms of 3 amu" in Path("sidecar.err").read_text()
    water.run("ours", text="MDTUG NAME=run INTEGRATOR=leapfrog", status=1)
    assert "INTEGRATOR is 'leapfrog', not md," in messages()
