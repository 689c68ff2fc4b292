"""Python functions as biases."""

import ctypes
import gc
import signal
import subprocess
import weakref
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, cast

import mdtug
import numpy as np
import product
import pytest
from mdtug._arrays import Buffer, _capsule_pointer
from standin import Engine, check_restraint, example, joined, scripted, write_files

COUNTER = """
sidecar = mdtug.Sidecar({settings})
seen = np.zeros(1, int)

@sidecar.bias([5, 3], state=seen)
def counter(frame):
    seen[0] += frame.new_step
    forces = np.full((2, 3), float(seen[0]))
    if frame.step == 2:
        {fault}
    return frame.positions.sum(), forces

@sidecar.bias("index 0")
def steady(frame):
    return 0, np.ones((1, 3))

sidecar.attach("toy")
"""


def counter(fault: str = "pass", settings: str = "") -> tuple[Any, ...]:
    return scripted(COUNTER.format(fault=fault, settings=settings))


def test_the_example_gives_the_gradient_of_its_energy() -> None:
    with Engine() as engine, joined(*example("restraint_numpy.py")) as sidecar:
        check_restraint(engine)
        engine.hook.close()
        assert sidecar.wait(60) == 0


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        ("1 / 0", "at step 2: ZeroDivisionError: division by zero"),
        ("forces[1, 2] = np.nan", "at step 2 its force on atom 3 is not finite"),
        ("return np.nan, forces", "at step 2 its energy or virial is not finite"),
        ("return", "at step 2: TypeError: a bias returns (energy, forces), not NoneType"),
        (
            "forces = forces[0]",
            "at step 2: ValueError: the forces must be an array of shape (2, 3)",
        ),
        ("frame.masses", "at step 2: AttributeError: the frame has no masses; add 'masses' to"),
    ],
)
def test_a_fault_is_named_and_no_client_s_force_is_applied(fault: str, words: str) -> None:
    with Engine() as engine, joined(*counter(fault, "on_loss='stop'")) as sidecar:
        assert engine.evaluate(1)[1][[0, 3, 5]].all()
        with pytest.raises(mdtug.LostError):
            engine.evaluate(2)
        assert np.all(engine.forces == 1)
        assert sidecar.wait(60) == 1
        assert f"client 1 (counter): {words}" in sidecar.said().splitlines()[-1]


@pytest.mark.parametrize(
    ("fault", "words"),
    [("1 / 0", "in counter"), ("__import__('time').sleep(4)", "missed the simulation's deadline")],
)
def test_a_run_can_go_on_without_a_bias_that_fails_or_is_late(fault: str, words: str) -> None:
    command = counter(fault, "on_loss='continue', timeout=2")
    with Engine() as engine, joined(*command) as sidecar:
        engine.evaluate(1)
        for step in (2, 3):
            bias, forces = engine.evaluate(step)
            assert not bias.applied and not forces.any()
        assert sidecar.wait(60) == 1
        assert words in sidecar.said()


def test_a_mended_script_answers_the_held_step_from_the_committed_state() -> None:
    with Engine() as engine, ThreadPoolExecutor(1) as thread:
        with joined(*counter("1 / 0")) as sidecar:
            assert [engine.evaluate(step)[1][3, 0] for step in (0, 0, 1)] == [1, 1, 2]
            held = thread.submit(engine.evaluate, 2)
            assert sidecar.wait(60) == 1
        with joined(*counter()) as sidecar:
            assert held.result(60)[1][3, 0] == 3
            assert "taking over" in sidecar.said()


@pytest.mark.parametrize("how", ["Ctrl-C", "detach"])
def test_it_leaves_cleanly_even_while_the_engine_is_idle(how: str) -> None:
    command = counter("sidecar.detach()", "on_loss='stop'")
    with Engine() as engine, joined(*command) as sidecar:
        assert engine.evaluate(1 if how == "Ctrl-C" else 2)[0].applied
        if how == "Ctrl-C":
            sidecar.send_signal(signal.SIGINT)
        assert sidecar.wait(60) == (-signal.SIGINT if how == "Ctrl-C" else 0)
        assert "detached; the simulation runs on" in sidecar.said()
        assert not engine.evaluate(3)[0].applied


def test_views_follow_the_buffers_when_a_client_is_added() -> None:
    Path("more.yaml").write_text("clients: [{type: stream, every: 100, dcd: o.dcd}]")
    with Engine() as engine, joined(*counter()):
        engine.evaluate(0)
        product.mdtug("add", "toy", "more.yaml")
        bias, forces = engine.evaluate(1)
        assert bias.energy == pytest.approx(engine.x[[5, 3]].sum(), abs=1e-12)
        assert forces[3, 0] == 2


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("[1, 700]", "it names atom 700, but ids run from 0 to 699"),
        ("'index 700'", "index 700 is out of range"),
        ("[1], reads=['velocities']", "needs velocities, which this run does not give"),
    ],
)
def test_what_the_run_lacks_is_refused_before_joining(arguments: str, words: str) -> None:
    code = f"s = mdtug.Sidecar()\ns.bias({arguments})(print)\ns.attach('toy')"
    with Engine() as engine:
        done = subprocess.run(scripted(code), capture_output=True, text=True, timeout=120)
        assert "InputError: client 1 (print)" in done.stderr and words in done.stderr
        assert not engine.evaluate(0)[0].applied


def test_a_gpu_bias_is_refused_on_a_cpu_engine(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setattr(mdtug._arrays.NumPy, "devices", ("cuda",))
    sidecar = mdtug.Sidecar()
    sidecar.bias([1])(lambda frame: (0.0, frame.positions))
    with Engine(), pytest.raises(mdtug.InputError, match="only on a GPU, but the simulation runs"):
        sidecar.attach("toy")


def test_a_replay_gives_views_that_stay_valid_beside_a_config_s_clients() -> None:
    masses, frames = write_files(frame_count=3)
    Path("c.yaml").write_text("structure: s.psf\nclients: [{type: stream, dcd: o.dcd}]")
    sidecar, seen = mdtug.Sidecar("c.yaml"), []

    @sidecar.bias([6, 1], "index 1 to 3", reads=["masses"], stride=10)
    def look(frame: mdtug.Frame) -> Any:
        seen.append((frame, frame.step, frame.positions, frame.positions.copy()))
        return 0, np.zeros((5, 3)), np.eye(3)

    sidecar.replay("t.dcd", first_step=10, stride=5)
    del sidecar
    gc.collect()
    (frame, step, view, first), (_, last_step, last_view, last) = seen
    ids = [6, 1, 1, 2, 3]
    assert (step, last_step, frame.groups) == (10, 20, (slice(0, 2), slice(2, 5)))
    assert np.array_equal([first, last, view], frames[[0, 2, 2]][:, ids])
    assert view is last_view and not view.flags.writeable
    assert np.array_equal(frame.masses, masses[ids]) and frame.ids.tolist() == ids
    assert frame.cell == pytest.approx(50 * np.eye(3), abs=1e-12)
    assert Path("o.dcd").exists()


def test_an_exception_keeps_its_cause_and_an_exit_stays_an_exit() -> None:
    write_files()
    for thrown, caught in (KeyError, mdtug.Error), (SystemExit, SystemExit):
        sidecar = mdtug.Sidecar(structure="s.psf")

        @sidecar.bias("all")
        def throw(frame: mdtug.Frame, thrown: type[BaseException] = thrown) -> Any:
            raise thrown

        with pytest.raises(caught) as raised:
            sidecar.replay("t.dcd")
        assert isinstance(raised.value.__cause__ or raised.value, thrown)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda s: s.bias([2**32 + 1]), "fit in 32 bits"),
        (lambda s: s.bias([True, False]), "must be integers"),
        (lambda s: s.bias([]), "at least one index"),
        (lambda s: s.bias("all", stride=0), "stride is 0"),
        (lambda s: s.bias("all", reads=["mass"]), "'mass' is not one of"),
        (lambda s: s.bias("all", device="cuda"), "numpy arrays are on cpu"),
        (lambda s: s.bias("all", state=np.array([{}])), "without objects"),
        (lambda s: s.bias("all", state=np.zeros(4)[::2]), "contiguous"),
        (lambda s: (s.bias("all\0")(print), s.attach("toy")), "NUL"),
        (lambda s: (s.bias()(print), s.attach("toy")), "1 to 256 groups"),
        (lambda s: s.attach("toy"), "no client"),
        (lambda s: s.attach("a/b"), "cannot name a simulation"),
        (lambda s: s.attach(), "needs the name"),
        (lambda s: s.replay("t.dcd"), "needs a structure"),
        (lambda s: mdtug.Sidecar(on_loss=cast(Any, "retry")).attach("toy"), "on_loss: 'retry'"),
        (lambda s: mdtug.Sidecar(timeout=np.nan).attach("toy"), "timeout: nan"),
    ],
    ids=range(16),
)
def test_a_bad_argument_is_named(call: Callable[[mdtug.Sidecar], object], words: str) -> None:
    with pytest.raises(mdtug.InputError) as raised:
        call(mdtug.Sidecar())
    assert words in str(raised.value)


def test_a_dlpack_capsule_shares_memory_holds_its_owner_and_names_its_device() -> None:
    memory = np.arange(12.0)
    alive = weakref.ref(memory)
    capsule = Buffer(memory.ctypes.data, (3, 4), 5, memory).__dlpack__(stream=1, max_version=(1, 0))
    words = (ctypes.c_int32 * 5).from_address(_capsule_pointer(capsule, b"dltensor"))
    assert words[2:] == [2, 5, 2]  # kDLCUDA, the device, and the number of dimensions
    view = np.from_dlpack(Buffer(memory.ctypes.data, (3, 4), None, memory))
    memory[7] = -1
    del memory, capsule
    assert alive() is not None and view[1].tolist() == [4, 5, 6, -1]
    del view
    assert alive() is None
