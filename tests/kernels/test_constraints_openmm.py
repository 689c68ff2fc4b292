"""The constraint kernels against one Verlet step of OpenMM's Reference platform."""

import ctypes as c
import math
from collections.abc import Iterator, Sequence
from typing import Any

import pytest
from product import BACKEND, BUILD

np = pytest.importorskip("numpy")
openmm = pytest.importorskip("openmm")

LIBRARY = c.CDLL(str(BUILD / "lib" / "libmdtug_kernels.so"))
DT = 0.002  # ps
# OpenMM's SETTLE rounds its lengths, in nm, to single precision. Both sides get the rounded ones.
OH, HH = (10 * float(np.float32(nm)) for nm in (0.09572, 0.15139))
HALF_ANGLE = math.asin(HH / OH / 2)
OXYGEN_MASS, HYDROGEN_MASS = 15.9994, 1.008
# Each model's number, its atoms in order, and the distance from O to M.
MODELS = {"TIP3P": (1, "OHH", 0), "TIP4P": (2, "OHHM", 0.15), "SWM4": (3, "ODMHH", 0.24034)}
GROUP = np.dtype([("count", "i4"), ("heavy", "i4"), ("hydrogen", "i4", 4), ("length", "f8", 4)])
Vector = c.c_void_p * 3


class Settings(c.Structure):
    _fields_ = (
        *(("size", c.c_size_t), ("space", c.c_int), ("water", c.c_int), ("stream", c.c_void_p)),
        *((name, c.c_double) for name in ("oxygen", "hydrogen", "oh", "hoh", "om", "tolerance")),
        ("iterations", c.c_int64),
    )


class Atoms(c.Structure):
    _fields_ = (
        [("size", c.c_size_t)]
        + [(name, c.c_int32) for name in ("count", "water_count", "group_count")]
        + [(name, c.c_void_p) for name in ("waters", "groups")]
        + [(name, Vector) for name in ("position", "velocity", "force")]
        + [(name, c.c_void_p) for name in ("virial", "mass", "fixed", "ids")]
    )


def share(array: Any) -> Any:
    """A copy that both NumPy and the back end can reach. GPU copies last until the process ends."""
    if BACKEND == "cpu":
        return np.array(array, order="C")
    address = c.c_void_p()
    assert c.CDLL("libcuda.so.1").cuMemAllocHost_v2(c.byref(address), c.c_size_t(array.nbytes)) == 0
    memory = (c.c_char * array.nbytes).from_address(address.value)
    shared = np.frombuffer(memory, array.dtype).reshape(array.shape)
    shared[...] = array
    return shared


def planes(array: Any) -> c.Array[c.c_void_p]:
    return Vector(*(row.ctypes.data for row in array))


def call(name: str, *arguments: object) -> None:
    message = c.create_string_buffer(512)
    assert getattr(LIBRARY, f"tug_constraints_{name}")(*arguments, message) == 0, message.value
    if BACKEND == "cuda":
        assert c.CDLL("libcuda.so.1").cuCtxSynchronize() == 0


class Sample:
    """Waters and groups, as an OpenMM system in nm and as mdtug's lists in angstrom."""

    def __init__(self, model: str) -> None:
        self.random = np.random.default_rng(7)
        self.system = openmm.System()
        self.points: list[Any] = []
        self.masses: list[float] = []
        self.waters: list[int] = []
        self.groups: list[tuple[Any, ...]] = []
        for i in range(67):
            self.add_water(*MODELS[model][1:])
            self.add_group(1 + i % 4)
        self.positions = np.array(self.points)
        self.velocities = self.random.normal(0, 12, self.positions.shape)

    def add_atoms(self, arms: Sequence[Any], masses: Sequence[float]) -> int:
        """Returns the first slot."""
        turn = np.linalg.qr(self.random.normal(size=(3, 3)))[0]
        self.points.extend(self.random.uniform(-40, 40, 3) + np.array(arms) @ turn)
        for mass in masses:
            self.system.addParticle(mass)
            self.masses.append(mass)
        return len(self.masses) - len(masses)

    def add_water(self, order: str, om: float) -> None:
        across, along = OH * math.sin(HALF_ANGLE), OH * math.cos(HALF_ANGLE)
        h = order.index("H")
        arms = [[0, om * (name == "M"), 0] for name in order]
        arms[h : h + 2] = [across, along, 0], [-across, along, 0]
        masses = [{"O": OXYGEN_MASS, "H": HYDROGEN_MASS, "D": 0.4, "M": 0}[name] for name in order]
        o = self.add_atoms(arms, masses)
        self.waters.append(o)
        for a, b, length in (0, h, OH), (0, h + 1, OH), (h, h + 1, 2 * across):
            self.system.addConstraint(o + a, o + b, length / 10)
        if om:
            w = om / along / 2
            site = openmm.ThreeParticleAverageSite(o, o + h, o + h + 1, 1 - 2 * w, w, w)
            self.system.setVirtualSite(o + order.index("M"), site)

    def add_group(self, count: int) -> None:
        corners = np.array([[1, 1, 1], [1, -1, -1], [-1, 1, -1], [-1, -1, 1]]) / math.sqrt(3)
        lengths = self.random.uniform(0.95, 1.15, 4)
        arms = [[0, 0, 0], *(corners * lengths[:, None])[:count]]
        heavy = self.add_atoms(arms, [12.011, *self.random.uniform(1, 3, count)])
        self.groups.append((count, heavy, heavy + 1 + np.arange(4), lengths))
        for k in range(count):
            self.system.addConstraint(heavy, heavy + 1 + k, lengths[k] / 10)

    def context(self) -> Any:
        integrator = openmm.VerletIntegrator(DT)
        integrator.setConstraintTolerance(1e-12)
        context = openmm.Context(self.system, integrator, openmm.Platform.getPlatform("Reference"))
        context.setPositions(self.positions / 10)
        context.setVelocities(self.velocities / 10)
        return context

    def atoms(self, **vectors: Any) -> object:
        self.kept = {
            "waters": share(np.array(self.waters, "i4")),
            "groups": share(np.array(self.groups, GROUP)),
            "mass": share(np.array(self.masses, "f8")),
        }
        counts = len(self.masses), len(self.waters), len(self.groups)
        pointers = {name: array.ctypes.data for name, array in self.kept.items()}
        pointers |= {name: planes(array) for name, array in vectors.items()}
        return c.byref(Atoms(c.sizeof(Atoms), *counts, **pointers))


@pytest.fixture(params=MODELS)
def model(request: pytest.FixtureRequest) -> Any:
    return request.param


@pytest.fixture
def solver(model: str) -> Iterator[c.c_void_p]:
    settings = Settings(c.sizeof(Settings), BACKEND == "cuda", MODELS[model][0], tolerance=1e-13)
    settings.oxygen, settings.hydrogen = OXYGEN_MASS, HYDROGEN_MASS
    settings.oh, settings.hoh = OH, math.degrees(2 * HALF_ANGLE)
    handle = c.c_void_p()
    call("create", c.byref(settings), c.byref(handle))
    yield handle
    call("check", handle, None)
    LIBRARY.tug_constraints_destroy(handle)


@pytest.mark.parametrize("form", ["shake", "rattle"])
def test_a_step_agrees(model: str, solver: c.c_void_p, form: str) -> None:
    sample = Sample(model)
    context = sample.context()
    context.getIntegrator().step(1)
    expected = 10 * context.getState(positions=True).getPositions(asNumpy=True)._value.T

    old, velocity = share(sample.positions.T), share(sample.velocities.T)
    new = share(old + DT * velocity)
    assert abs(new - expected).max() > 0.01
    if form == "shake":
        atoms = sample.atoms(position=new, velocity=velocity)
        call("shake", solver, atoms, planes(old), c.c_double(DT))
        assert abs(new - expected).max() < 1e-10
    else:
        call("rattle", solver, sample.atoms(position=old, velocity=velocity), c.c_double(DT))
    assert abs(old + DT * velocity - expected).max() < 1e-10


def test_spread_forces_agree(model: str, solver: c.c_void_p) -> None:
    sample = Sample(model)
    applied = sample.random.normal(0, 10, sample.positions.shape)
    field = openmm.CustomExternalForce("-fx*x - fy*y - fz*z")
    for name in "fx", "fy", "fz":
        field.addPerParticleParameter(name)
    for atom, force in enumerate(applied):
        field.addParticle(atom, force)
    sample.system.addForce(field)
    expected = sample.context().getState(forces=True).getForces(asNumpy=True)._value.T
    expected[:, np.array(sample.masses) == 0] = 0  # OpenMM leaves a copy on the site

    force = share(applied.T)
    call("spread", solver, sample.atoms(force=force))
    assert abs(force - expected).max() < 1e-12
