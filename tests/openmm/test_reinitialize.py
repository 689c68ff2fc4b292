"""A sidecar across Context.reinitialize, which on a GPU destroys the CUDA context."""

import contextlib
import subprocess
import time
from pathlib import Path

import pytest
from product import MDTUG, attached, mdtug
from smallfiles import read_dcd

mm = pytest.importorskip("openmm")
np = pytest.importorskip("numpy")
argon = pytest.importorskip("argon")

STREAM = "{type: stream, every: 1, dcd: all.dcd}"
PULL = argon.smd("index 0 to 3", k=1, velocity=0.01)


def flying():
    context = argon.context_of(argon.hook(*argon.bare()))
    context.setVelocities(np.random.default_rng(2).uniform(-15, 15, argon.START.shape))
    argon.energy_of(context)
    return context


def preserve(context):
    context.getSystem().addForce(mm.CustomExternalForce("0"))
    context.reinitialize(preserveState=True)


def twice_and_by_hand(context):
    state = context.getState(getPositions=True, getVelocities=True, enforcePeriodicBox=True)
    context.reinitialize(True)
    context.reinitialize()
    context.setState(state)


def outputs(folder, settings, interruption):
    Path(folder).mkdir()
    context = flying()
    with attached(folder, argon.config(PULL, STREAM, settings=settings)):
        context.getIntegrator().step(70)
        context.setPositions(argon.positions_of(context, wrapped=True))
        context.getIntegrator().step(70)
        interruption(context)
        context.getIntegrator().step(60)
        end = argon.positions_of(context, wrapped=True)
    return np.loadtxt(f"{folder}/pull.dat"), np.array(read_dcd(Path(folder, "all.dcd"))[1]), end


@pytest.mark.parametrize(
    ("interruption", "settings"),
    [(preserve, ""), (preserve, "placement: in-place"), (twice_and_by_hand, "signal: zmq")],
)
def test_the_pull_and_the_frames_go_on_as_without_it(interruption, settings):
    expected = outputs("plain", settings, lambda _: None)
    assert len(expected[0]) == len(expected[1]) == 200
    for got, wanted in zip(outputs("anew", settings, interruption), expected, strict=True):
        assert got == pytest.approx(wanted, rel=1e-4, abs=1e-4)


def test_a_sidecar_can_come_afterwards():
    context = flying()
    preserve(context)
    argon.energy_of(context)
    with attached(".", argon.config(PULL)):
        context.getIntegrator().step(5)
        argon.energy_of(context)
    assert len(np.loadtxt("pull.dat")) == 5


@contextlib.contextmanager
def steering(context, settings=""):
    Path("a.yaml").write_text(argon.config(PULL, settings=settings))
    with subprocess.Popen([MDTUG, "attach", "a.yaml"]) as sidecar:
        try:
            while argon.energy_of(context) == 0:
                assert sidecar.poll() is None
                context.getIntegrator().step(1)
                time.sleep(0.01)
            yield sidecar
        finally:
            sidecar.kill()


def test_a_change_of_mass_ends_the_sidecar_with_a_warning(capfd):
    context = flying()
    with steering(context) as sidecar:
        context.getSystem().setParticleMass(0, 80)
        context.reinitialize(True)
        assert sidecar.wait(60) == 0
    assert "masses, charges or molecules have changed" in capfd.readouterr().err
    assert argon.energy_of(context) == 0


def test_a_hook_that_was_taken_out_gives_up_its_name():
    context = flying()
    with steering(context) as sidecar:
        context.getSystem().removeForce(1)
        context.reinitialize(True)
        assert sidecar.wait(60) == 0
    assert "omm" not in mdtug("list").stdout


@pytest.mark.parametrize("when", ["before", "after"])
def test_a_sidecar_that_dies_around_it_is_not_lost_in_silence(when):
    context = flying()
    with steering(context, "timeout: 0.5") as sidecar:
        if when == "after":
            context.reinitialize(True)
        sidecar.kill()
        sidecar.wait()
        if when == "before":
            context.reinitialize(True)
        with pytest.raises(mm.OpenMMException, match="no sidecar attached"):
            context.getIntegrator().step(1)
