"""The adapter under PLUMED's commands, sent as engines send them, with values worked by hand."""

import ctypes
import os
import subprocess
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import pytest
from locales import comma_locale
from product import mdtug
from stand_in import ADAPTER, assert_ends_well, sidecar

np = pytest.importorskip("numpy")

REPORT = ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_int, ctypes.c_char_p, ctypes.c_void_p)
SENT = (None, ctypes.c_void_p, ctypes.c_char_p, ctypes.c_void_p)
PULL = "type: smd, select: {}, k: {}, direction: [1, 0, 0], output: smd.log, table: pull.dat"


class Handler(ctypes.Structure):
    _fields_ = (("user", ctypes.c_void_p), ("report", REPORT))


class Table(ctypes.Structure):
    _fields_ = (
        ("version", ctypes.c_int),
        ("create", ctypes.CFUNCTYPE(ctypes.c_void_p)),
        ("cmd", ctypes.CFUNCTYPE(*SENT)),
        ("finalize", ctypes.CFUNCTYPE(None, ctypes.c_void_p)),
        ("cmd_nothrow", ctypes.CFUNCTYPE(*SENT, Handler)),
    )


class Engine:
    """Its units are angstrom, kcal/mol and fs, unless others are given in nm and kJ/mol."""

    def __init__(self) -> None:
        self.table = Table.in_dll(ctypes.CDLL(str(ADAPTER)), "plumed_symbol_table")
        self.kernel = self.table.create()
        self.handled = True
        self.stop = np.zeros(1, np.intc)

    def send(self, key: str, value: Any = None) -> None:
        if isinstance(value, int | float):
            value = np.array([value], np.intc if isinstance(value, int) else self.real)
        pointer = value.encode() if isinstance(value, str) else None
        pointer = value.ctypes.data if isinstance(value, np.ndarray) else pointer
        if not self.handled:
            self.table.cmd(self.kernel, key.encode(), pointer)
            return
        errors: list[str] = []
        handler = Handler(None, REPORT(lambda _, code, text, __: errors.append(text.decode())))
        self.table.cmd_nothrow(self.kernel, key.encode(), pointer, handler)
        if errors:
            raise RuntimeError(errors[0])

    def start(
        self,
        masses: Sequence[float],
        real: type = np.float64,
        nm: float = 0.1,
        kj: float = 4.184,
        line: str = "MDTUG NAME=run WAIT=120",
    ) -> None:
        self.real, self.masses = real, np.array(masses, real)
        self.send("setRealPrecision", self.masses.itemsize)
        self.send("setMDLengthUnits", nm)
        self.send("setMDEnergyUnits", kj)
        self.send("setMDTimeUnits", 0.001)
        self.send("setTimestep", 2.0)
        self.send("setNatoms", len(masses))
        self.send("init")
        self.send("readInputLine", line)

    def step(
        self, number: int, positions: Any, cell: Any, ids: list[int] | None = None
    ) -> tuple[Any, float, Any]:
        """Takes positions and gives forces by slot; also gives the energy and the virial."""
        x = np.array([p if np.ndim(p) else (p, 0, 0) for p in positions], self.real)
        masses = self.masses if ids is None else self.masses[ids]
        charges, forces = masses / -8, np.ones_like(x)
        energy, virial = np.zeros(1, self.real), np.ones((3, 3), self.real)
        self.send("setStep", number)
        if ids is not None:
            self.send("setAtomsNlocal", len(ids))
            self.send("setAtomsGatindex", np.array(ids, np.intc))
        self.send("setBox", np.array(cell if np.ndim(cell) else cell * np.eye(3), self.real))
        arrays = {"Positions": x, "Masses": masses, "Charges": charges, "Forces": forces}
        for name, array in {**arrays, "Virial": virial, "StopFlag": self.stop}.items():
            self.send("set" + name, array)
        self.send("calc")
        self.send("getBias", energy)
        return forces - 1, energy[0], virial - 1

    def end(self) -> None:
        self.table.finalize(self.kernel)
        self.kernel = None


@pytest.fixture
def engine() -> Iterator[Engine]:
    made = Engine()
    yield made
    made.end()


def last_center() -> list[float]:
    return [float(word) for word in Path("smd.log").read_text().split()[-6:-3]]


@pytest.mark.parametrize("placement", ["mailbox", "in-place"])
@pytest.mark.parametrize(
    ("real", "nm", "kj"),
    [(np.float64, 0.1, 4.184), (np.float32, 1.0, 1.0), (np.float64, 0.1, 96.5)],
)
def test_force_energy_and_virial_in_the_engines_units(
    engine: Engine, real: type, nm: float, kj: float, placement: str
) -> None:
    pull = "type: smd, select: all, k: 7, k2: 2, velocity: 0.001, direction: [0, 0, 1]"
    length, energy_unit = 10 * nm, kj / 4.184
    with sidecar(pull + ", table: pull.dat", more=f"placement: {placement}") as process:
        engine.start([12], real, nm, kj)
        engine.step(0, np.array([[1, 2, 3]]) / length, 20 / length)
        moved = np.array([1.1, 1.8, 3.4])
        forces, energy, virial = engine.step(1000, [moved / length], 20 / length)
        engine.end()
        assert_ends_well(process)
    force = np.array([-0.2, 0.4, 4.2])
    assert forces[0] * energy_unit / length == pytest.approx(force, abs=1e-5)
    assert energy * energy_unit == pytest.approx(1.31, abs=1e-5)
    assert virial * energy_unit == pytest.approx(-np.outer(moved, force), abs=1e-4)
    assert np.loadtxt("pull.dat")[-1, 1] == pytest.approx(2, abs=1e-12)


def test_split_group_with_masses_and_charges_by_id(engine: Engine) -> None:
    with sidecar(PULL.format("charge < -0.3", 8)):
        engine.start([12, 1, 4])
        engine.step(0, [1, 29, 15], 30, ids=[2, 0, 1])
        forces, _, _ = engine.step(1, [0, 28, 15], 30, ids=[2, 0, 1])
    assert forces[:, 0] == pytest.approx([2, 6, 0])


def test_virial_across_the_boundary(engine: Engine) -> None:
    with sidecar("type: distance, select: index 1, from: index 0, image: nearest, k: 3, target: 0"):
        engine.start([1, 1])
        forces, energy, virial = engine.step(0, [1, 19], 20)
    assert (*forces[:, 0], energy) == pytest.approx((-6, 6, 6))
    assert virial == pytest.approx(np.diag([12, 0, 0]))


def test_images_follow_atoms_through_a_new_order_and_empty_slots(engine: Engine) -> None:
    with sidecar(PULL.format("index 2", 1)):
        engine.start([1, 1, 1])
        engine.step(0, [1, 2, 9], 10, ids=[0, 1, 2])
        engine.step(1, [1, 0.5, 2], 10, ids=[0, 2, 1])
        forces, _, _ = engine.step(2, [3, 1, 2], 10, ids=[2, 0, 1])
        assert forces[:, 0] == pytest.approx([9 - 13, 0, 0])
        forces, _, _ = engine.step(3, [1e6, 2, 1e6, 4, 1], 10, ids=[-1, 1, -1, 2, 0])
        assert forces[:, 0] == pytest.approx([0, 0, 0, 9 - 14, 0])


def test_far_out_at_constant_pressure(engine: Engine) -> None:
    others = [7] * 200
    with sidecar(PULL.format("index 200", 1)):
        engine.start([1] * 201)
        for step in range(401):
            engine.step(step, [*others, (5 + 5 * step) % 20], 20)
        forces, _, _ = engine.step(401, [*others, 5.05], 20.2)
    assert 5 - forces[200, 0] == pytest.approx(2025.05, abs=1e-9)


@pytest.mark.parametrize("c", [30, 0])
def test_triclinic_crossing_and_a_flipped_cell(engine: Engine, c: float) -> None:
    cell, flipped = ([[20, 0, 0], [tilt, 16, 0], [0, 0, c]] for tilt in (10, -10))
    with sidecar(PULL.format("all", 1)) as process:
        engine.start([1])
        engine.step(0, [(12, 15.9, 1)], cell)
        engine.step(1, [(2, 0.1, 1)], cell)
        engine.step(2, [(2.5, 0.2, 1)], flipped)
        engine.step(3, [(-17.5, 0.3, 1)], flipped)
        engine.end()
        assert_ends_well(process)
    assert last_center() == pytest.approx([12.5, 16.3, 1])


def test_restart_in_another_image(engine: Engine) -> None:
    """The image counts start again at zero, and the state file finds the group's."""
    pull = PULL.format("all", 5) + ", velocity: 0.0001, state: pull.state"
    with sidecar(pull) as process:
        engine.start([1])
        engine.step(0, [10], 12)
        engine.step(50000, [2.6], 12)
        engine.end()
        assert_ends_well(process)
    again = Engine()
    with sidecar(pull) as process:
        again.start([1])
        forces, energy, _ = again.step(50000, [2.6], 12)
        again.end()
    assert (forces[0, 0], energy) == pytest.approx((2, 0.4))


def test_with_no_sidecar_nothing_is_added(engine: Engine) -> None:
    Path("in.dat").write_bytes(b"\xef\xbb\xbf# saved on Windows\r\n\r\n MDTUG\tNAME=run  # x \r\n")
    engine.send("setPlumedDat", "in.dat")
    engine.start([1], line="")
    forces, energy, virial = engine.step(7, [1], 10)
    assert not forces.any() and not energy and not virial.any()
    assert mdtug("list").stdout.split()[-6::5] == ["run", "7"]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("d: DISTANCE ATOMS=1,2", "'d:' cannot be served.*'plumed' client"),
        ("MDTUG", "NAME is missing"),
        ("MDTUG NAME=a STRIDE=2", "'STRIDE=2' is unknown"),
        ("MDTUG NAME=a NAME=b", "'NAME=b' is unknown or given twice"),
        ("MDTUG NAME=a WAIT=nan", "number of seconds"),
        ("MDTUG NAME=a\nMDTUG NAME=b", "second MDTUG line"),
        ("MDTUG NAME=../a", "cannot name a simulation"),
        ("MDTUG NAME=a WAIT=0.01", "no sidecar attached"),
        ("# nothing", "must hold the line"),
    ],
)
def test_bad_input(engine: Engine, line: str, message: str) -> None:
    with pytest.raises(RuntimeError, match=message):
        engine.start([1], line=line)
        engine.step(0, [1], 10)


@pytest.mark.parametrize(
    ("key", "value", "message"),
    [
        ("setNaturalUnits", None, "'setNaturalUnits' cannot be served: reduced units"),
        ("GREX init", None, "replica exchange"),
        ("setPositionsX", None, "'setPositionsX' cannot be served"),
        ("setRealPrecision", 16, "16 bytes"),
        ("setNatoms", None, "no value"),
        ("calc", None, "before 'init'"),
        ("init", None, "0 atoms"),
        ("setPlumedDat", "absent.dat", "absent.dat: No such file"),
        ("setPlumedDat", str(ADAPTER), "not UTF-8 text"),
    ],
)
def test_refused_commands(engine: Engine, key: str, value: Any, message: str) -> None:
    with pytest.raises(RuntimeError, match=message):
        engine.send(key, value)


@pytest.mark.parametrize(("ids", "message"), [([1], "several ranks"), ([1, 1], "repeated")])
def test_a_part_of_the_system_is_refused(engine: Engine, ids: list[int], message: str) -> None:
    engine.start([1, 1])
    with pytest.raises(RuntimeError, match=message):
        engine.step(0, ids, 10, ids=ids)


def test_an_engine_that_takes_no_errors_is_asked_to_stop(
    engine: Engine, capfd: pytest.CaptureFixture[str]
) -> None:
    engine.handled = False
    with sidecar(PULL.format("all", 1), more="on_loss: stop") as process:
        engine.start([1])
        engine.step(0, [1], 10)
        assert engine.step(1, [2], 10)[0].any() and not engine.stop[0]
        process.kill()
        process.wait(60)
        for step in (2, 3):
            engine.stop[0] = 0
            assert not engine.step(step, [2], 10)[0].any() and engine.stop[0]
    assert capfd.readouterr().err.count("the sidecar was lost") == 1


@pytest.mark.parametrize(
    ("masses", "thermostat", "words"),
    [
        ([16, 1], True, ""),
        ([40, 40], False, ""),
        ([40, 40], True, "every mass is 40, and is used"),
        ([1, 1], False, "taken for a minimisation"),
        ([0.16, 0.01], True, "taken for Brownian dynamics"),
    ],
)
def test_doubtful_masses_from_gromacs_are_named(
    engine: Engine, capfd: Any, masses: list[float], thermostat: bool, words: str
) -> None:
    engine.send("setMDEngine", "gromacs")
    engine.start(masses, line="MDTUG NAME=run")
    if thermostat:
        engine.send("setKbT", 2.5)
    engine.step(0, [0, 1], 20)
    said = capfd.readouterr().err
    assert words in said and ("INTEGRATOR=" in said) == bool(words)


@comma_locale()
def test_the_wait_has_a_point_in_any_locale() -> None:
    engine = Engine()
    with pytest.raises(RuntimeError, match=r"no sidecar attached within 0\.01 s"):
        engine.start([1, 1], line="MDTUG NAME=a WAIT=0.01")
        engine.step(0, [0, 1], 10 * np.eye(3))
    engine.table.finalize(engine.kernel)


def test_the_lambda_of_patched_versions_is_taken_and_gets_no_force(engine: Engine) -> None:
    engine.start([1, 1], line="MDTUG NAME=run")
    force = np.zeros(1)
    engine.send("setExtraCV lambda", 3.0)
    engine.send("setExtraCVForce lambda", force)
    engine.step(0, [0, 1], 20)
    assert force[0] == 0


@pytest.mark.parametrize(("flags", "refused"), [("-replex 100", True), ("-replex 0 -nt 2", False)])
def test_replica_exchange_is_known_by_its_flag(flags: str, refused: bool) -> None:
    script = (
        "from test_commands import *; e = Engine(); e.send('setMDEngine', 'gromacs'); e.start([1])"
    )
    done = subprocess.run(
        [sys.executable, "-c", script, *flags.split()],
        env={**os.environ, "PYTHONPATH": os.pathsep.join([str(Path(__file__).parent), *sys.path])},
        capture_output=True,
        text=True,
    )
    assert (done.returncode, "-replex is not supported" in done.stderr) == (refused, refused)
