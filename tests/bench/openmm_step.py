"""The time that mdtug adds to a step of stock OpenMM, beside OpenMM's own ways to do the same.

    PYTHONPATH=build/python:tests/support python tests/bench/openmm_step.py dhfr apoa1

The part `plumed` needs PLUMED_KERNEL, and `torch` needs PyTorch.
"""

import argparse
import contextlib
import copy
import json
import os
import signal
import socket
import struct
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
import openmm as mm
import proteins
from mdtug.openmm import hook
from openmm_timer import CENTROID, HOOK, Timer, Way
from product import ROOT, attached, joined, mdtug

PAIRS = [(p, s) for p in ("mailbox", "in-place") for s in ("doorbell", "zmq")]


def indices(atoms: list[int]) -> str:
    return "index " + " ".join(map(str, atoms))


def smd(select: str) -> str:
    spring = "k: 2.4, velocity: 2e-5, direction: [0, 0, 1], output_every: 100"
    return f"{{type: smd, select: {select}, {spring}}}"


def with_sidecar(timer: Timer, label: str, clients: str, settings: str = "") -> None:
    with attached(".", f"simulation: bench\n{settings}\nclients: [{clients}]"):
        timer.compare(label, timer.way(HOOK))


class OnHost:
    def __init__(self, group: list[int], height: float) -> None:
        self.group, self.height = group, height

    def __call__(self, state: mm.State) -> tuple[float, object]:
        x = state.getPositions(asNumpy=True)._value
        forces, lag = np.zeros_like(x), x[self.group, 2].mean() - self.height
        forces[self.group, 2] = -1000 * lag / len(self.group)
        return 500 * lag * lag, forces


def peers(timer: Timer) -> None:
    timer.compare("CustomCentroidBondForce", timer.way(CENTROID))
    force = mm.PythonForce(OnHost(timer.group, timer.height))
    timer.compare("PythonForce", timer.way(0, timer.make_context(lambda s: s.addForce(force))))
    timer.compare("The hook, with no sidecar", timer.way(HOOK))


def mts(timer: Timer) -> None:
    """A CustomIntegrator's force groups cannot be switched, so the baseline is a second Context."""

    def way(hooked: bool) -> Way:
        system = copy.deepcopy(timer.system)
        for force in system.getForces():
            force.setForceGroup(0 if isinstance(force, mm.NonbondedForce) else 1)
        if hooked:
            hook(system, timer.pdb.topology, "mts")
        integrator = mm.MTSLangevinIntegrator(300, 1, 0.002, [(0, 1), (1, 2)])
        context = proteins.make_context(
            system, timer.pdb.positions, timer.platform, integrator=integrator
        )

        def run(steps: int) -> None:
            integrator.step(steps)
            context.getState(getEnergy=True, groups={1})  # which waits for the GPU

        return run

    bare, hooked = way(False), way(True)
    timer.compare("MTSLangevinIntegrator, with no sidecar", hooked, bare)
    with attached(".", f"simulation: mts\nclients: [{smd(indices(timer.group))}]"):
        timer.compare("MTSLangevinIntegrator, SMD on 256 atoms", hooked, bare)


def pairs(timer: Timer) -> None:
    for placement, sign in PAIRS:
        label = f"SMD on 256 atoms: {placement}, {sign}"
        settings = f"placement: {placement}\nsignal: {sign}"
        with_sidecar(timer, label, smd(indices(timer.group)), settings)


def sizes(timer: Timer) -> None:
    total = timer.system.getNumParticles()
    for count in (*(n for n in (8, 2000, 20000) if n < total), total):
        with_sidecar(timer, f"SMD on {count} atoms", smd(f"index 0 to {count - 1}"))
    for count in (8, 64):
        clients = ", ".join(smd(indices(timer.group[i::count])) for i in range(count))
        with_sidecar(timer, f"{count} SMD clients on 256 atoms in all", clients)


def variables(timer: Timer) -> None:
    for label, size in (("four atoms", 1), ("four groups of 64", 64)):
        groups = ", ".join(indices(timer.group[i * size : (i + 1) * size]) for i in range(4))
        settings = f"variables: {{phi: {{type: dihedral, groups: [{groups}]}}}}"
        client = "{type: harmonic, variables: phi, k: 0.01}"
        with_sidecar(timer, f"A spring on the dihedral of {label}", client, settings)


def crossover(timer: Timer) -> None:
    for count in (n for n in (1024, 4096, 16384) if n < timer.system.getNumParticles()):
        client = f"{{type: position, select: index 0 to {count - 1}, k: 1e-4}}"
        for placement in ("mailbox", "in-place"):
            label = f"Position restraints on {count} atoms: {placement}"
            with_sidecar(timer, label, client, f"placement: {placement}")


def reporter(timer: Timer, every: int) -> None:
    """What app.DCDReporter does at each report."""
    with open(os.devnull, "wb") as file:
        dcd = mm.app.DCDFile(file, timer.pdb.topology, 0.002)

        def run(steps: int) -> None:
            integrator = timer.context.getIntegrator()
            while steps:
                part = min(steps, every - timer.context.getStepCount() % every)
                integrator.step(part)
                steps -= part
                if timer.context.getStepCount() % every:
                    break
                state = timer.context.getState(getPositions=True, enforcePeriodicBox=True)
                box = state.getPeriodicBoxVectors()
                dcd.writeModel(state.getPositions(asNumpy=True), periodicBoxVectors=box)

        timer.compare(f"OpenMM's wrapped DCD every {every}", run)


def streams(timer: Timer) -> None:
    for every in (100, 10):
        reporter(timer, every)
        keys = f"type: stream, every: {every}, wrap: {{compound: fragment}}"
        with_sidecar(timer, f"Wrapped DCD every {every}", f"{{{keys}, dcd: a{every}.dcd}}")
        client = f"{{{keys}, dcd: b{every}.dcd, imd: {{port: 0, version: 2, timeout: 1000}}}}"
        with attached(".", f"simulation: bench\nclients: [{client}]"):
            timer.way(HOOK)(1)
            port = json.loads(mdtug("status", "bench", "--json").stdout)["clients"][0]["imd_port"]
            with socket.create_connection(("127.0.0.1", port)) as viewer:
                viewer.sendall(struct.pack(">ii", 3, 0))  # "go", and it never reads
                timer.compare("The same with a stalled viewer", timer.way(HOOK))


def plumed(timer: Timer) -> None:
    serials = [
        ",".join(str(i + 1) for i in half) for half in (timer.group[:128], timer.group[128:])
    ]
    restraint = "RESTRAINT ARG=d AT=1 KAPPA=1\n"
    inputs = {
        "two atoms": f"d: DISTANCE ATOMS={timer.group[0] + 1},{timer.group[20] + 1}\n",
        "256 atoms' two centres": f"a: COM ATOMS={serials[0]} NOPBC\n"
        f"b: COM ATOMS={serials[1]} NOPBC\nd: DISTANCE ATOMS=a,b NOPBC\n",
    }
    for label, text in inputs.items():
        Path("plumed.dat").write_text(text + restraint)
        with_sidecar(timer, f"PLUMED restraint on {label}", "{type: plumed, input: plumed.dat}")


def example(timer: Timer, name: str) -> None:
    script = ROOT / "examples" / "python" / f"restraint_{name}.py"
    groups = indices(timer.group[:128]), indices(timer.group[128:])
    command = [sys.executable, script, "bench", *groups, "--k", 0.01]
    with joined(command, Path("script.err"), -signal.SIGINT):
        timer.compare(f"{script.name} on 256 atoms", timer.way(HOOK))


PARTS: dict[str, Callable[[Timer], None]] = {
    **{part.__name__: part for part in (peers, mts, pairs, sizes, variables, crossover)},
    **{part.__name__: part for part in (streams, plumed)},
    "numpy": lambda timer: example(timer, "numpy"),
    "torch": lambda timer: example(timer, "torch"),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("systems", nargs="+", choices=proteins.FILES)
    parser.add_argument(
        "--parts", nargs="+", choices=PARTS, default=["peers", "mts", "pairs", "streams"]
    )
    parser.add_argument("--steps", type=int, default=250, help="a multiple of OpenMM's 250")
    parser.add_argument("--rounds", type=int, default=41, help="the most for one figure")
    parser.add_argument("--platform", default="CUDA")
    options = parser.parse_args()
    os.environ["PYTHONPATH"] = os.pathsep.join(sys.path)  # for the examples, in another folder
    for name in options.systems:
        timer = Timer(name, options.platform, options.steps, options.rounds)
        with tempfile.TemporaryDirectory(dir="/dev/shm") as folder, contextlib.chdir(folder):
            for part in options.parts:
                PARTS[part](timer)
        del timer  # and with it the name


if __name__ == "__main__":
    main()
