"""The benchmark's rows, with the most important first.

A name that ends in `.own` is OpenMM's own way, and one in `.plumed` is PLUMED's, on atoms.
"""

import json
import os
import socket
import struct
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from threading import Event

import openmm_configs as configs
import openmm_forces as forces
from openmm import app
from openmm_configs import FOUR, Config, indices
from openmm_systems import Protein
from openmm_timer import Setup, Simulation, Way
from product import mdtug


@dataclass(frozen=True)
class Row:
    config: Callable[[Protein], Config] | None = None  # with none, and no example, no sidecar
    setup: Setup = Setup()  # noqa: RUF009 (it is frozen)
    seconds: float = 0.7
    steps: int = 250  # in a round: OpenMM reorders its atoms about once in 250
    period: int = 10  # a round holds a whole number of these
    example: str = ""  # in examples/python
    way: Callable[[Protein, Simulation], AbstractContextManager[Way]] | None = None


def smd(protein: Protein) -> Config:
    return configs.smd(indices(protein.group))


def springs(*names: str) -> Callable[[Protein], Config]:
    return partial(configs.springs, names=list(names))


def own_springs(*names: str) -> Row:
    return Row(setup=Setup(force=partial(forces.springs, names=list(names))))


def with_keys(row: Row, **keys: object) -> Row:
    config = row.config
    assert config
    return replace(row, config=lambda protein: config(protein) | keys, seconds=0.7)


def frames(every: int, **keys: object) -> Row:
    steps = 500 if every == 100 else 250
    return Row(lambda _: configs.stream(every, **keys), steps=steps, period=every)


def large(row: Row, steps: int = 20, seconds: float = 2) -> Row:
    """Few rounds of 20 steps hold a reordering, so the median leaves it out."""
    return replace(row, setup=Setup("dhfr40"), steps=steps, seconds=seconds)


@contextmanager
def reporter(protein: Protein, simulation: Simulation, every: int) -> Iterator[Way]:
    """What app.DCDReporter does at each report."""

    def run(steps: int) -> None:
        for _ in range(max(steps // every, 1)):
            simulation.bare(min(every, steps))
            state = simulation.context.getState(getPositions=True, enforcePeriodicBox=True)
            box = state.getPeriodicBoxVectors()
            dcd.writeModel(state.getPositions(asNumpy=True), periodicBoxVectors=box)

    with open(os.devnull, "wb") as file:
        dcd = app.DCDFile(file, protein.topology, 0.002)
        yield run


@contextmanager
def standing_still(_: Protein, simulation: Simulation) -> Iterator[Way]:
    """No neighbour list is rebuilt, so steps are shorter, and alike enough to show a small cost."""
    integrator = simulation.context.getIntegrator()
    size = integrator.getStepSize()
    integrator.setStepSize(size / 1e4)
    yield simulation.biased
    integrator.setStepSize(size)


@contextmanager
def stalled_viewer(_: Protein, simulation: Simulation) -> Iterator[Way]:
    simulation.biased(1)
    port = json.loads(mdtug("status", simulation.name, "--json").stdout)["clients"][0]["imd_port"]
    with socket.create_connection(("127.0.0.1", port)) as viewer:
        viewer.sendall(struct.pack(">ii", 3, 0))  # "go", and it never reads
        yield simulation.biased


@contextmanager
def watched(_: Protein, simulation: Simulation) -> Iterator[Way]:
    """A page that shows all atoms. Its frames a second go to stderr."""
    from watch_frames import count_frames
    from watching import Page, watching

    def show() -> None:
        with Page(watch, simulation.name) as page:
            page.show("atoms", "all", "protein")
            count_frames(page, 0.6)  # in which the sidecar learns the run's rate
            shown.set()
            frames, start = 0, time.monotonic()
            while not done.is_set():
                frames += count_frames(page, 0.05)[0]
        rate = frames / (time.monotonic() - start)
        print(f"{rate:.0f} frames a second, with the hook off for half the time", file=sys.stderr)

    shown, done = Event(), Event()
    with watching(simulation.name) as watch, ThreadPoolExecutor() as threads:
        showing = threads.submit(show)
        while not (shown.is_set() or showing.done()):
            simulation.biased(50)
        try:
            yield simulation.biased
        finally:
            done.set()
            while not showing.done():
                simulation.biased(50)
            showing.result()


APOA1, TENFOLD = Setup("apoa1"), Setup("dhfr10")
FRESH, FRESH_NPT = Setup(fresh=6), Setup(fresh=6, barostat=True)
MTS = Setup(fresh=5, mts=True)
PATHS = ("copy", "mailbox", "in-place")

TARGETS = {
    "smd": Row(smd, seconds=4),
    "dihedral": Row(springs("phi"), seconds=4),
    **{name: Row(springs(name), seconds=4) for name in FOUR},
    "four": Row(configs.four_by_name, seconds=4),
    "position": Row(lambda _: configs.position(), seconds=3),
    "wall": Row(lambda _: configs.wall(), seconds=3),
    "metadynamics": Row(configs.metadynamics, seconds=4),
    "smd.apoa1": Row(smd, APOA1, 10),
    "frames100": replace(frames(100), seconds=12),
    "frames10": replace(frames(10), seconds=3),
    "watch": Row(seconds=12, steps=500, way=watched),
    "idle": Row(seconds=5),
    "frames10.large": large(frames(10), seconds=10),
    "idle.large": large(Row(), seconds=5),
    "idle.large.still": large(Row(way=standing_still), seconds=6),
    "frames10.large.still": large(replace(frames(10), way=standing_still), seconds=4),
    "idle.apoa1": Row(None, APOA1, 4),
    "idle.mts": Row(None, MTS, 4),
    "smd.fresh": Row(smd, FRESH, 5),
    "smd.fresh.npt": Row(smd, FRESH_NPT, 10),
    "dihedral.fresh": Row(springs("phi"), FRESH, 5),
    "dihedral.fresh.npt": Row(springs("phi"), FRESH_NPT, 10),
    "smd.npt": Row(smd, Setup(barostat=True), 8),
    "waters": Row(springs("waters")),
    "hydration.tenfold": Row(springs("hydration"), TENFOLD, 3, 20),
    "waters.tenfold": Row(springs("waters"), TENFOLD, 1.2, 20),
    "smd.in-place": with_keys(Row(smd), placement="in-place"),
    "smd.apoa1.in-place": replace(with_keys(Row(smd, APOA1), placement="in-place"), seconds=1),
    **{f"frames10.{path}": with_keys(frames(10), frames=path) for path in PATHS},
    "frames10.protein": frames(10, select="protein"),
    **{f"frames10.large.{path}": large(with_keys(frames(10), frames=path)) for path in PATHS},
}
PEERS = {
    "smd.own": Row(setup=Setup(force=forces.smd)),
    "dihedral.own": Row(setup=Setup(force=forces.dihedral)),
    **{f"{name}.own": replace(own_springs(name), seconds=0.5) for name in FOUR},
    "four.own": replace(own_springs(*FOUR), seconds=0.5),
    "position.own": Row(setup=Setup(force=forces.position)),
    "wall.own": Row(setup=Setup(force=forces.wall)),
    "metadynamics.own": Row(setup=Setup(force=forces.metadynamics), seconds=0.5),
    "smd.apoa1.own": Row(None, Setup("apoa1", forces.smd), 1.2),
    "frames100.own": Row(period=100, seconds=0.5, way=partial(reporter, every=100), steps=300),
    "frames10.own": Row(seconds=0.5, way=partial(reporter, every=10)),
    "smd.plumed": Row(configs.plumed_smd),
    "dihedral.plumed": Row(partial(configs.plumed_spring, name="phi")),
    **{f"{n}.plumed": Row(partial(configs.plumed_spring, name=n), seconds=0.5) for n in FOUR},
    "four.plumed": Row(configs.plumed_four, seconds=0.5),
    "position.plumed": Row(configs.plumed_position, seconds=0.4),
    "wall.plumed": Row(configs.plumed_wall, seconds=0.4),
    "metadynamics.plumed": Row(configs.plumed_metadynamics),
    "smd.apoa1.plumed": Row(configs.plumed_smd, APOA1, 1.2),
}
EXTRAS = {
    **{
        f"frames100.{path}": replace(with_keys(frames(100), frames=path), seconds=1)
        for path in PATHS
    },
    **{f"frames10.protein.{p}": with_keys(frames(10, select="protein"), frames=p) for p in PATHS},
    **{f"frames1.{p}": with_keys(frames(1), frames=p) for p in ("copy", "in-place")},
    **{f"frames2.large.{p}": large(with_keys(frames(2), frames=p)) for p in ("copy", "in-place")},
    **{
        f"frames1.apoa1.{p}": replace(with_keys(frames(1), frames=p), setup=APOA1, steps=100)
        for p in ("copy", "in-place")
    },
    "uncut": Row(springs("uncut")),
    "idle.fresh": Row(None, FRESH, 0.8),
    "smd.mts": Row(smd, MTS, 4),
    # Long rounds include OpenMM's reordering, and show a sidecar that falls behind.
    "frames10.large.long": large(frames(10), 250, 3.5),
    "idle.large.long": large(Row(), 250, 3.5),
}
GROUPS = {"targets": list(TARGETS), "peers": list(PEERS), "extras": list(EXTRAS)}


def shared_smd(protein: Protein, count: int) -> Config:
    return configs.smd(*(indices(protein.group[i::count]) for i in range(count)))


def dihedral_of_groups(protein: Protein) -> Config:
    config = configs.springs(protein, ["phi"])
    groups = [indices(protein.group[i : i + 64]) for i in range(0, 256, 64)]
    config["variables"]["phi"]["groups"] = groups
    return config


def restrained(count: int) -> Row:
    return Row(lambda _: configs.position(f"index 0 to {count - 1}"))


VIEWER = {"port": 0, "version": 2, "timeout": 1000}
ROWS = {
    **TARGETS,
    **PEERS,
    **EXTRAS,
    "frames100.large": large(frames(100), 500, 8),
    "frames10.viewer": replace(frames(10, imd=VIEWER), way=stalled_viewer),
    "smd.zmq": with_keys(Row(smd), signal="zmq"),
    "smd.in-place.zmq": with_keys(Row(smd), placement="in-place", signal="zmq"),
    "smd.8-atoms": Row(lambda _: configs.smd("index 0 to 7")),
    "smd.20000-atoms": Row(lambda _: configs.smd("index 0 to 19999")),
    **{f"smd.{count}-clients": Row(partial(shared_smd, count=count)) for count in (8, 64)},
    "smd.python.own": Row(setup=Setup(force=forces.smd_in_python)),
    "dihedral.groups": Row(dihedral_of_groups),
    **{
        f"position.{count}.{placement}": with_keys(restrained(count), placement=placement)
        for count in (1024, 16384)
        for placement in ("mailbox", "in-place")
    },
    "numpy": Row(example="restraint_numpy.py"),
    "torch": Row(example="restraint_torch.py"),
}
