"""A viewer pushes free particles in stock OpenMM, which must obey Newton, and then ends the run."""

import struct
from pathlib import Path
from typing import Any

import pytest
from live import KILL, PUSH, Viewer, port_in, until
from product import BACKEND, attached

mm = pytest.importorskip("openmm")
np = pytest.importorskip("numpy")
adapter = pytest.importorskip("openmm_adapter").adapter

MASSES = [10, 20, 30, 40, 50]
DT = 0.002


@pytest.mark.parametrize(("version", "kilojoules"), [(2, 4.184), (3, 1)])
def test_a_push_moves_the_atom_and_kill_raises(version: int, kilojoules: float) -> None:
    system, topology = mm.System(), mm.app.Topology()
    for mass in MASSES:
        system.addParticle(mass)
        topology.addAtom("AR", None, topology.addResidue("AR", topology.addChain()))
    adapter.hook(system, topology, "free")
    integrator = mm.VerletIntegrator(DT)
    platform = mm.Platform.getPlatformByName("CUDA" if BACKEND == "cuda" else "Reference")
    options = {"Precision": "mixed"} if BACKEND == "cuda" else {}
    context = mm.Context(system, integrator, platform, options)
    context.setPositions([[0.5 * i, 0, 0] for i in range(5)])
    integrator.step(1)

    def advance(steps: int) -> Any:
        """Returns the positions, in nm."""
        integrator.step(steps)
        return context.getState(getPositions=True).getPositions(asNumpy=True)._value

    imd = f"{{port: 0, version: {version}, forces: true, kill: true, timeout: 600}}"
    config = f"simulation: free\nclients:\n- {{type: stream, select: index 1 3 4, imd: {imd}}}"
    with attached(Path.cwd(), config) as messages:
        viewer = Viewer(port_in(messages))
        viewer.send(PUSH, 1, struct.pack("=i3f", 1, 3, -2, 1))
        until(lambda: advance(1)[3, 2] > 0)
        before, middle, after = advance(1), advance(50), advance(50)
        expected = np.zeros((5, 3))
        expected[3] = 10 * kilojoules * np.array([3, -2, 1]) / MASSES[3] * (50 * DT) ** 2
        assert after - 2 * middle + before == pytest.approx(expected, abs=2e-6)

        viewer.send(KILL)
        with pytest.raises(mm.OpenMMException, match=r"a viewer asked the run to stop at step \d+"):
            until(lambda: integrator.step(1))
        assert context.createCheckpoint()
        viewer.socket.close()
        until(lambda: "has left" in messages.read_text())
        until(lambda: np.abs(np.diff([advance(9) for _ in range(3)], 2, axis=0)).max() < 1e-5)
