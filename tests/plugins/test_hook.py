"""`mdtug.Hook`: what a Python engine describes is what a bias reads."""

import pickle
from pathlib import Path
from typing import Any

import mdtug
import numpy as np
import pytest
from product import attached
from standin import joined, scripted

READER = """
import pickle
sidecar = mdtug.Sidecar(placement={placement!r})
READS = ["masses", "charges", "velocities", "total_forces"]
OTHERS = ["positions", "ids", "step", "time", "dt", "cell", "new_step", "total_forces_step"]

@sidecar.bias("same fragment as (name O and resname W and resid 8 and segname S)", reads=READS)
def reader(frame):
    with open("seen", "wb") as file:
        pickle.dump({{name: getattr(frame, name) for name in READS + OTHERS}}, file)
    return 12, np.full((2, 3), 6.0)

sidecar.attach("toy")
"""


@pytest.mark.parametrize("placement", ["mailbox", "in-place"])
def test_layouts_units_and_topology_arrive(placement: str) -> None:
    random = np.random.default_rng(3)
    x = random.normal(size=(4, 4)).astype(np.float32)[:, :3]
    v, f = random.normal(size=(3, 4)).T, np.ones((4, 3))
    images, ids = random.integers(-2, 3, (4, 3), np.int16), np.arange(4)
    fixed = np.array([0, 0, 1, 0], np.int8)
    topology: dict[str, Any] = {
        "masses": [1, 16, 2, 16],
        "charges": [0.5, -1, 0.25, -2],
        "bonds": [(0, 1), (2, 3)],
        "names": ["H", "O", "H", "O"],
        "resnames": ["W"] * 4,
        "segnames": ["S"] * 4,
        "resids": [7, 7, 8, 8],
    }
    with mdtug.Hook("toy", 4, **topology, length_unit=10, energy_unit=4, time_unit=2) as hook:

        def evaluate(step: int, **flags: bool) -> Any:
            f[:] = 1
            hook.post(step, np.diag([3, 4, 5]), time=1.5, dt=0.25, **flags)
            return hook.collect()

        hook.set_arrays(x, f, velocities=v, images=images, ids=ids, fixed=fixed)
        assert not evaluate(0).applied
        with joined(*scripted(READER.format(placement=placement))):
            bias = evaluate(1)
            assert pickle.loads(Path("seen").read_bytes())["total_forces"] is None
            assert f[:, 0].tolist() == [1, 1, 1, 16]
            assert (bias.energy, bias.net_force.tolist()) == (3, [15] * 3)
            ids[:] = [3, 2, 1, 0]
            hook.reorder()
            evaluate(2, trial=True, energy_only=True)
            assert np.all(f == 1)
            evaluate(2)
            evaluate(3)
    seen = pickle.loads(Path("seen").read_bytes())
    assert seen["positions"] == pytest.approx(10 * (x + images * [3.0, 4, 5])[[1, 0]], abs=1e-12)
    assert seen["velocities"] == pytest.approx(5 * v[[1, 0]], abs=1e-12)
    assert seen["total_forces"] == pytest.approx(np.full((2, 3), 16 * 0.4), abs=1e-12)
    assert seen["cell"].tolist() == np.diag([30, 40, 50]).tolist()
    lists = [seen[name].tolist() for name in ("ids", "masses", "charges")]
    assert lists == [[2, 3], [2, 16], [0.25, -2]]
    scalars = [seen[name] for name in ("step", "total_forces_step", "time", "dt", "new_step")]
    assert scalars == [3, 2, 3, 0.5, True]


def test_mistakes_are_refused() -> None:
    x = np.zeros((2, 3))
    for options in {"masses": [1]}, {"names": ["A"]}, {"bonds": [0, 1]}, {"bonds": [(0, 2)]}:
        with pytest.raises(mdtug.InputError):
            mdtug.Hook("toy", 2, **options)
    with mdtug.Hook("toy", 2) as hook:
        with pytest.raises(mdtug.Error, match="toy"):
            mdtug.Hook("toy", 2)
        with pytest.raises(TypeError, match="not list"):
            hook.set_arrays(x.tolist())
        for bad in x.T, x[:1], x.astype(">f8"), x.astype(np.int32), np.broadcast_to(x, (2, 3)):
            with pytest.raises(mdtug.InputError, match="forces"):
                hook.set_arrays(x, bad)
    with pytest.raises(mdtug.InputError, match="closed"):
        hook.post(0)


def test_new_arrays_at_every_step_are_copied_and_followed_through_the_boundary() -> None:
    config = "simulation: toy\nclients: [{type: position, select: index 0, k: 2}]"
    with mdtug.Hook("toy", 2, masses=[1, 1]) as hook:

        def force_at(step: int, x: float) -> float:
            hook.post(step, 10 * np.eye(3), positions=np.float32([[x, 0, 0], [5, 5, 5]]))
            hook.collect()
            return float(hook.bias_forces[0, 0])

        with pytest.raises(mdtug.InputError, match="needs post"):
            hook.bias_forces.any()
        force_at(0, 9)
        with attached(".", config):
            forces = [force_at(1 + i, x) for i, x in enumerate([9, 9.5, 0.5, 9.75])]
        assert forces == pytest.approx([0, -1, -3, -1.5])
        assert force_at(5, 1) == 0
        with pytest.raises(mdtug.InputError, match="must have shape"):
            hook.post(6, positions=np.zeros((3, 3)))
