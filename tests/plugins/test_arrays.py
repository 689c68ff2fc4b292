"""Biases in PyTorch, CuPy and JAX, on the memory of the back end."""

import importlib.util
import json
import subprocess
from pathlib import Path

import numpy as np
import pytest
from product import BACKEND
from standin import Engine, check_restraint, example, joined, scripted, write_files

LIBRARIES = ["torch", "jax"] + ["cupy"] * (BACKEND == "cuda")
ON_GPU = pytest.mark.skipif(BACKEND != "cuda", reason="it needs a GPU")

# Where the library says that an array is, and the address of its data.
PLACES = {
    "torch": "x.device.type, x.data_ptr()",
    "cupy": "'cuda', x.data.ptr",
    "jax": "x.device.platform.replace('gpu', 'cuda'), frame._raw.positions",  # it has a copy there
}
WELL = """
sidecar = mdtug.Sidecar({settings})

@sidecar.bias("all", reads=["masses"], arrays={library!r}, device={device!r})
def well(frame):
    x, m = frame.positions, frame.masses[:, None]
    assert ({place}) == ({device!r}, frame._raw.positions)
    energy = (m * x * x).sum() / 2
    print("energy", float(energy))
    return energy, -m * x
"""


@pytest.fixture(autouse=True)
def settings(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv("JAX_ENABLE_X64", "1")
    monkeypatch.setenv("XLA_PYTHON_CLIENT_PREALLOCATE", "false")


def need(library: str) -> None:
    if not importlib.util.find_spec(library):
        pytest.skip(f"{library} is not installed")


def well(library: str, settings: str = "") -> str:
    need(library)
    return WELL.format(library=library, device=BACKEND, place=PLACES[library], settings=settings)


def check_well(engine: Engine, steps: int) -> None:
    for step in range(steps):
        forces = engine.evaluate(step)[1]
        assert np.abs(forces + engine.masses[:, None] * engine.x).max() < 1e-10


@pytest.mark.parametrize("library", LIBRARIES)
def test_every_step_s_forces_are_those_of_its_own_positions(library: str) -> None:
    command = scripted(well(library) + "sidecar.attach('toy')")
    with Engine(50_000) as engine, joined(*command) as sidecar:
        check_well(engine, 20)
        energy = engine.evaluate(20)[0].energy
        assert energy == pytest.approx(engine.masses @ (engine.x**2).sum(1) / 2, rel=1e-12)
        engine.hook.close()
        assert sidecar.wait(60) == 0


@pytest.mark.parametrize("library", LIBRARIES)
def test_a_replay_uses_the_same_memory(library: str) -> None:
    masses, frames = write_files()
    command = scripted(well(library, "structure='s.psf'") + "sidecar.replay('t.dcd')")
    done = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stderr
    energies = [float(line[7:]) for line in done.stdout.splitlines() if line[:7] == "energy "]
    assert energies == pytest.approx((frames**2).sum(2) @ masses / 2, rel=1e-12)


def test_the_autograd_example_gives_the_gradient_of_its_energy() -> None:
    need("torch")
    with Engine() as engine, joined(*example("restraint_torch.py", "--device", BACKEND)):
        check_restraint(engine)


@ON_GPU
def test_a_mailbox_is_refused() -> None:
    command = scripted(well("cupy", "placement='mailbox'") + "sidecar.attach('toy')")
    with Engine():
        done = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert "client 1 (well) computes only on a GPU, but 'placement: mailbox'" in done.stderr


SLOW = """
import torch
sidecar = mdtug.Sidecar()

@sidecar.bias("all", reads=["masses"], arrays="torch")
def slow(frame):
    if frame.step == 5:
        frame.positions.cpu()
    torch.cuda._sleep(20_000_000)
    return 0, -frame.masses[:, None] * frame.positions
"""


@ON_GPU
def test_the_sidecar_waits_for_kernels_that_are_still_queued() -> None:
    need("torch")
    with Engine() as engine, joined(*scripted(SLOW + "sidecar.attach('toy')")):
        check_well(engine, 5)


@ON_GPU
def test_the_only_host_copy_of_the_positions_is_the_one_that_the_bias_asks_for() -> None:
    """The profiler sees every copy in the sidecar's process, mdtug's own included."""
    need("torch")
    traced = """
torch.zeros(1, device="cuda")
with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as profile:
    sidecar.attach("toy")
profile.export_chrome_trace("trace.json")
"""
    with Engine(4096) as engine, joined(*scripted(SLOW + traced)) as sidecar:
        check_well(engine, 10)
        engine.hook.close()
        assert sidecar.wait(120) == 0
        assert "placement in-place" in sidecar.said() and "staged copy" not in sidecar.said()
    events = json.loads(Path("trace.json").read_text())["traceEvents"]
    copies = [event for event in events if event.get("cat") == "gpu_memcpy"]
    if not copies:
        pytest.skip("the profiler cannot trace this GPU")
    assert any("HtoD" in copy["name"] for copy in copies)  # mdtug's own, of the lists and masses
    assert [copy["args"]["bytes"] for copy in copies if "DtoH" in copy["name"]] == [4096 * 24]
