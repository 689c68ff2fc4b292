"""The PUB socket, read with the code in docs/streams.md."""

import re
import signal
from pathlib import Path
from typing import Any

import pytest
from live import FOREVER, streaming
from product import ROOT

zmq = pytest.importorskip("zmq")
np = pytest.importorskip("numpy")

SPRING = "- {type: smd, select: name CA, k: 5, velocity: 0.001, direction: [0, 0, 1], "
SPRING += "output: /dev/null, table: pull.dat}"


def decode(message: bytes) -> Any:
    manual = (ROOT / "docs" / "streams.md").read_text()
    scope: dict[str, Any] = {}
    exec(re.findall(r"```python\n(import struct.*?)\n\n\nsocket", manual, re.S)[0], scope)
    return scope["decode"](message)


def test_frames_and_steps_equal_the_files() -> None:
    stream = "every: 5, select: name OH2 O and x > 0, xyz: a.xyz, publish: {port: 0}"
    stream += ", wrap: {compound: residue}"
    got: dict[bytes, list[Any]] = {b"frame": [], b"steps": []}
    with streaming(f"{FOREVER} --output-every 5", stream, more=SPRING) as run, zmq.Context() as hub:
        with hub.socket(zmq.SUB) as subscriber:
            subscriber.rcvtimeo = 120_000
            subscriber.connect(f"tcp://127.0.0.1:{run.port('publishes')}")
            subscriber.subscribe(b"")
            while min(map(len, got.values())) < 8:
                message = subscriber.recv()
                got[message[:5]].append(decode(message))
        assert run.status()["frames_published"] >= 8
        run.engine.send_signal(signal.SIGTERM)
        run.end()

    table = np.loadtxt("pull.dat")
    steps = np.concatenate(got[b"steps"])
    assert set(np.diff(steps["step"])) == {1}
    assert steps["time"] == pytest.approx(table[steps["step"], 1])
    assert steps["energy"] == pytest.approx(table[steps["step"], -2], rel=1e-5, abs=1e-9)
    assert steps["force"][:, 2] ** 2 == pytest.approx(2 * 5 * steps["energy"], abs=1e-9)

    blocks = re.findall(r"step=(\d+) .*\n((?:[A-Z].*\n)+)", Path("a.xyz").read_text())
    written = {int(n): np.loadtxt(text.splitlines(), usecols=(1, 2, 3, 4)) for n, text in blocks}
    log = np.loadtxt("engine.out")
    for frame in got[b"frame"]:
        atoms = written[frame["step"]]
        assert frame["sequence"] == frame["step"] // 5
        assert list(frame["ids"]) == list(atoms[:, 3])
        assert frame["positions"] == pytest.approx(atoms[:, :3], abs=1e-4)
        assert frame["cell"] == pytest.approx(18 * np.eye(3))
        assert frame["energies"][2] == pytest.approx(log[frame["sequence"], 4], abs=1e-3)
        # Oxygen at 300 K has 3.9 A/ps along each axis.
        assert frame["velocities"].std() == pytest.approx(3.9, rel=0.35)
        assert frame["forces"].shape == atoms[:, :3].shape
