"""An engine whose atoms jump at random, sidecars on it, and the examples' restraint."""

import contextlib
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import mdtug
import numpy as np
import pytest
from product import BACKEND, MDTUG, ROOT
from systems import write_dcd, write_psf

K, D0 = 3.5, 4.0
SELECTIONS = ["index 0 to 299", "index 290 to 599"]
GROUPS = [np.arange(300), np.arange(290, 600)]


class Engine:
    """Its own force on every atom is 1, 1, 1."""

    def __init__(self, count: int = 700, **options: Any) -> None:
        self.random = np.random.default_rng(1)
        self.masses = self.random.uniform(1, 32, count)
        self.x, self.forces = np.zeros((count, 3)), np.zeros((count, 3))
        self.cupy = pytest.importorskip("cupy") if BACKEND == "cuda" else None
        self.hook = mdtug.Hook("toy", count, masses=self.masses, **options)
        if self.cupy:
            self.stream = self.cupy.cuda.Stream(non_blocking=True)
            self.on_gpu = [self.cupy.empty((count, 3)) for _ in range(2)]
            self.hook.set_arrays(*self.on_gpu, stream=self.stream.ptr)
        else:
            self.hook.set_arrays(self.x, self.forces)

    def __enter__(self) -> "Engine":
        self.evaluate(-1)  # a sidecar can join once there has been an evaluation
        return self

    def __exit__(self, *exception: object) -> None:
        self.hook.close()

    def evaluate(self, step: int, **options: Any) -> tuple[Any, Any]:
        """Returns the bias, and the forces that it added."""
        self.x[:] = self.random.normal(0, 10, self.x.shape)
        self.forces[:] = 1
        if self.cupy:
            for device, host in zip(self.on_gpu, (self.x, self.forces), strict=True):
                device.set(host, stream=self.stream)
        try:
            self.hook.post(step, 200 * np.eye(3), **options)
            bias = self.hook.collect()
        finally:
            if self.cupy:
                self.stream.synchronize()
                self.forces[:] = self.on_gpu[1].get()
        return bias, self.forces - 1


def wait_until(condition: Callable[[], bool], explain: Callable[[], str] = str) -> None:
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline, explain()
        time.sleep(0.005)


@contextlib.contextmanager
def joined(*command: Any) -> Iterator[Any]:
    """Runs a sidecar, which is in the next evaluation. Its `said()` is what it has printed."""
    log = Path("sidecar.log")
    with log.open("w") as output:
        process: Any = subprocess.Popen(list(map(str, command)), stdout=output, stderr=output)
    process.said = log.read_text
    try:
        wait_until(lambda: " 'toy' (" in process.said() or process.poll() is not None, process.said)
        assert " 'toy' (" in process.said(), process.said()
        yield process
    finally:
        process.kill()
        process.wait(60)
        print(process.said())


def configured(clients: str, settings: str = "") -> tuple[Any, ...]:
    Path("c.yaml").write_text(f"simulation: toy\n{settings}\nclients: [{clients}]\n")
    return MDTUG, "attach", "c.yaml"


def scripted(code: str) -> tuple[Any, ...]:
    Path("script.py").write_text("import mdtug\nimport numpy as np\n" + code)
    return sys.executable, "script.py"


def example(name: str, *flags: object) -> tuple[Any, ...]:
    path = ROOT / "examples" / "python" / name
    return sys.executable, path, "toy", *SELECTIONS, "--k", K, "--d0", D0, *flags


def restraint_energy(x: Any, masses: Any) -> Any:
    first, second = (masses[group] @ x[group] / masses[group].sum() for group in GROUPS)
    return K / 2 * (np.sqrt(((second - first) ** 2).sum()) - D0) ** 2


def check_restraint(engine: Engine, steps: Iterable[int] = range(3), copies: int = 1) -> None:
    """The forces are compared with complex-step derivatives, which are exact to rounding."""
    for step in steps:
        bias, forces = engine.evaluate(step)
        expected, z = np.zeros_like(forces), engine.x.astype(complex)
        for index in np.ndindex(z.shape):
            z[index] += 1e-30j
            expected[index] = -copies * restraint_energy(z, engine.masses).imag / 1e-30
            z[index] = z[index].real
        assert bias.applied
        energy = copies * restraint_energy(engine.x, engine.masses)
        assert bias.energy == pytest.approx(energy, abs=1e-10)
        assert np.abs(forces - expected).max() < 1e-12 < 1e-3 < np.abs(expected).max()
        assert np.abs(bias.virial - expected.T @ engine.x).max() < 1e-10


def write_files(count: int = 8, frame_count: int = 4) -> tuple[Any, Any]:
    """Writes s.psf and t.dcd, and returns their masses and frames."""
    masses = np.arange(1.0, count + 1)
    frames = np.random.default_rng(2).uniform(0, 9, (frame_count, count, 3)).astype(np.float32)
    write_psf("s.psf", masses.tolist())
    write_dcd("t.dcd", frames.tolist(), [50] * frame_count)
    return masses, frames.astype(float)
