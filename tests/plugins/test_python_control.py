"""A config as a dict, and live control from Python."""

import re
from pathlib import Path
from typing import Any

import mdtug
import numpy as np
import pytest
from standin import D0, SELECTIONS, Engine, K, check_restraint, joined, scripted, write_files

VARIABLES = {"d": {"type": "distance", "groups": ["index 0", "index 1"]}}


def spring(**keys: Any) -> dict[str, Any]:
    bias = {"type": "harmonic", "variables": "d", "k": 2, "target": 1, "output_every": 1}
    return {"variables": VARIABLES, "clients": [bias | keys]}


def replay(config: Any, **options: Any) -> Any:
    """Returns the distance in each frame."""
    _, frames = write_files()
    mdtug.Sidecar(config, structure="s.psf", **options).replay("t.dcd")
    return np.linalg.norm(frames[:, 0] - frames[:, 1], axis=1)


@pytest.mark.parametrize("name", ["t.dat", "a: #b, {c} \\\"d'", "\u00c5\u2028\U0001f9ea\n", "null"])
def test_text_stays_text_and_numpy_values_are_taken(name: str) -> None:
    distance = replay(spring(table=Path(name), k=np.float32(0.5), target=np.array([1e-7])))
    table = mdtug.read_table(name)
    assert table["step"].tolist() == [0, 1, 2, 3] and table.units["position"] == "A"
    assert table["energy"] == pytest.approx((distance - 1e-7) ** 2 / 4, rel=1e-10)


def test_each_replica_of_a_dict() -> None:
    config = spring(table="t.dat") | {"replicas": {"windows": {"k": range(2, 6, 2)}}}
    for replica in (0, 1):
        energy = (1 + replica) * (replay(config, replica=replica) - 1) ** 2
        assert mdtug.read_table(f"t-{replica}.dat")["energy"] == pytest.approx(energy)
    with pytest.raises(mdtug.UnavailableError, match="'x-1'"):
        mdtug.Sidecar(config, replica=1).attach("x", wait=0)


ENDLESS: dict[str, Any] = {}
ENDLESS["clients"] = ENDLESS


@pytest.mark.parametrize(
    ("config", "replica", "cause"),
    [
        (spring(k=-1), None, "config['clients'][0]['k']: k: -1 is less"),
        (spring(kk=1), None, "config['clients'][0]['kk']: "),
        (spring(k=np.nan), None, "config['clients'][0]['k']: "),
        (spring(k=None), None, "config['clients'][0]['k']: "),
        (spring(k={1, 2}), None, "config['clients'][0]['k'] is a set"),
        (spring(table="a\0b"), None, "NUL"),
        (spring(table="s.psf"), None, "give the output its own name"),
        ({}, None, "has no client"),
        (ENDLESS, None, "16 levels"),
        (spring() | {"replicas": {"count": 2}}, None, "it has 2 replicas"),
        (spring(), 0, "no 'replicas:'"),
        (None, 0, "there is no config"),
    ],
)
def test_a_mistake_is_named(config: Any, replica: int | None, cause: str) -> None:
    with pytest.raises(mdtug.InputError, match=re.escape(cause)):
        replay(config, replica=replica)


def test_control_of_a_live_run() -> None:
    config = spring(k=2 * K, target=0, table="t.dat")
    config["variables"] = {"d": {"type": "distance", "groups": SELECTIONS}}
    Path("more.yaml").write_text("clients: [{type: wall, variables: d, k: 1, upper: 0}]")
    control = mdtug.Control("toy")
    with Engine() as engine, joined(*scripted(f"mdtug.Sidecar({config}).attach('toy')")) as sidecar:
        engine.evaluate(0)
        control.set("harmonic", k=np.array([K]), target=np.float64(D0))
        with pytest.raises(mdtug.InputError, match="less than 0"):
            control.set(1, target=9, k=-1)
        control.add(Path("more.yaml"))
        control.set(2, lower=1e-3, upper=None)
        check_restraint(engine, [1])
        bias, _ = engine.evaluate(2)
        assert control.status()["clients"][0]["energy"] == pytest.approx(bias.energy, rel=1e-5)
        control.remove("wall")
        control.pause()
        assert (control.status()["state"], len(control.status()["clients"])) == ("paused", 1)
        control.resume()
        assert [found["simulation"] for found in mdtug.simulations()] == ["toy"]
        control.detach()
        assert sidecar.wait(60) == 0 and control.status()["state"] == "free"
        with pytest.raises(mdtug.UnavailableError, match="has no sidecar"):
            control.pause()
    assert mdtug.read_table("t.dat")["target"].tolist() == [0, D0, D0]
    with pytest.raises(mdtug.UnavailableError, match="no simulation is named 'toy'"):
        control.status()
    with pytest.raises(mdtug.InputError, match="cannot name a simulation"):
        mdtug.Control("--help me").status()
