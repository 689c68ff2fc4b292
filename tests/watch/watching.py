"""Starts `mdtug watch`, and stands in for its page."""

import contextlib
import json
import struct
import subprocess
import time
from collections import namedtuple
from pathlib import Path
from urllib.parse import urlsplit

import numpy as np
import pytest
from product import MDTUG, mdtug

websocket = pytest.importorskip("websocket")

PATIENCE_S = 60
Watch = namedtuple("Watch", "process url port token")
Atoms = namedtuple("Atoms", "ids bonds kinds")
Frame = namedtuple("Frame", "number step time cell center xyz")


def until(condition, patience=PATIENCE_S):
    deadline = time.monotonic() + patience
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never came about"
        time.sleep(0.02)
    return value


def status(name="pulled"):
    return json.loads(mdtug("status", name, "--json").stdout)


def pushes(name="pulled"):
    """The rows of the push log, as step, force, work, source and atoms."""
    path = Path(f"{name}.pushes.dat")
    lines = path.read_text().split("\n")[:-1] if path.exists() else []
    rows = [line.split() for line in lines if line[0] != "#"]
    return [(int(r[0]), np.array(r[1:4], float), float(r[4]), r[5], r[6]) for r in rows]


@contextlib.contextmanager
def watching(*flags, port=0):
    command = [MDTUG, "watch", "--port", str(port), *flags]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            url = process.stdout.readline().strip()
            parts = urlsplit(url)
            yield Watch(process, url, parts.port, parts.query.removeprefix("token="))
        finally:
            process.kill()


def decode(data):
    kind, count, bond_count = struct.unpack_from("<3I", data)
    if kind == 1:
        numbers = np.frombuffer(data, "<i4", count + 2 * bond_count, 16)
        kinds = np.frombuffer(data, "u1", offset=16 + numbers.nbytes)
        return "atoms", Atoms(numbers[:count], numbers[count:].reshape(-1, 2), kinds)
    head = np.frombuffer(data, "<f8", 19, 8)
    xyz = head[15:18] + head[18] * np.frombuffer(data, "<u2", offset=160).reshape(count, 3)
    return "positions", Frame(*head[:3], head[3:12].reshape(3, 3), head[12:15], xyz)


class Page(contextlib.AbstractContextManager):
    def __init__(self, watch, name=None, **options):
        address = f"ws://127.0.0.1:{watch.port}/{watch.token}/socket"
        self.socket = websocket.create_connection(
            address, PATIENCE_S, http_no_proxy=["127.0.0.1"], skip_utf8_validation=True, **options
        )
        self.latest = {}
        if name:
            self.ask("open", name)

    def __exit__(self, *_):
        self.socket.shutdown()

    def send(self, *words):
        self.socket.send("\t".join(map(str, words)))

    def wait(self, wanted, condition=lambda _: True):
        deadline = time.monotonic() + PATIENCE_S
        self.send("alive")
        while time.monotonic() < deadline:
            data = self.socket.recv()
            message = None if isinstance(data, bytes) else json.loads(data)
            kind, message = (message["type"], message) if message else decode(data)
            self.latest[kind] = message
            if kind in ("positions", "runs"):
                self.send("drawn" if kind == "positions" else "alive")
            if kind == wanted and condition(message):
                return message
        raise AssertionError(f"no such {wanted} came; the last was {self.latest.get(wanted)}")

    def ask(self, *words):
        """The request's error, or None."""
        self.send(*words)
        return self.wait("answer", lambda answer: answer["request"] == words[0]).get("error")

    def show(self, style, select, center):
        self.send("show", style, select, center)
        self.wait("view", lambda view: view["select"] == select and center in view["center"])

    def run(self, condition=lambda _: True):
        return self.wait("status", lambda s: "step" in s.get("run", {}) and condition(s["run"]))[
            "run"
        ]

    def drag(self, offset, condition):
        """Goes on dragging until the condition holds."""
        until(lambda: self.ask("drag", offset) is None and condition())
