"""A watch and a drag in OpenMM, whose barostat makes trials and moves the cell."""

import contextlib
import threading
import time

import numpy as np
import pytest
from watching import Page, pushes, until, watching

mm = pytest.importorskip("openmm")
adapter = pytest.importorskip("openmm_adapter").adapter
argon = pytest.importorskip("argon")


@contextlib.contextmanager
def stepping(integrator):
    stop = threading.Event()

    def run():
        while not stop.is_set():
            integrator.step(5)
            time.sleep(0.002)

    thread = threading.Thread(target=run)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()


def test_a_run_with_no_sidecar_is_shown_and_dragged_at_constant_pressure():
    system, topology = argon.bare()
    system.addForce(mm.MonteCarloBarostat(1, 1, 5))
    integrator = mm.LangevinMiddleIntegrator(1, 50, 0.002)
    _context = argon.context_of(argon.hook(system, topology), integrator)
    with stepping(integrator), watching("--steer") as watch, Page(watch, "omm") as page:
        first = page.wait("positions")
        page.wait("positions", lambda frame: frame.cell[0, 0] != first.cell[0, 0])
        page.ask("grab", "index 3")
        page.drag("0,0,20", lambda: pushes("omm") and pushes("omm")[-1][2] > 70)
        page.ask("release")
        until(lambda: not pushes("omm")[-1][1].any())
    forces = np.array([row[1] for row in pushes("omm")])
    assert np.linalg.norm(forces[1]) == pytest.approx(50) and forces[1, 2] > 45
