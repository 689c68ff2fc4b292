"""The bundled engine with streams on it, and a plain IMD client."""

import contextlib
import json
import re
import socket
import struct
import subprocess
import time
from array import array
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from product import BACKEND, BUILD, MDTUG, mdtug

DISCONNECT, ENERGIES, COORDINATES, GO, HANDSHAKE, KILL, PUSH, PAUSE, RATE = range(9)
SESSION, RESUME, TIME, BOX, VELOCITIES, FORCES, WAIT = range(10, 17)
FOREVER = "--steps 100000000"
T = TypeVar("T")


def until(condition: Callable[[], T]) -> T:
    deadline = time.monotonic() + 120
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return result


def port_in(messages: Path, service: str = "IMD") -> int:
    pattern = rf"{service}.* on 127\.0\.0\.1:(\d+)|error"
    found = until(lambda: re.search(pattern, messages.read_text()))
    assert found and found[1], messages.read_text()
    return int(found[1])


@dataclass
class Run:
    engine: subprocess.Popen[bytes]
    sidecar: subprocess.Popen[bytes]
    messages: Path

    def port(self, service: str = "IMD") -> int:
        return port_in(self.messages, service)

    def status(self) -> dict[str, Any]:
        """The run's values, and the first client's."""
        until(lambda: "joining" in self.messages.read_text())
        status = json.loads(mdtug("status", "live", "--json").stdout)
        return {"step": -1, **status, **status["clients"][0]}

    def await_progress(self, steps: int = 20) -> None:
        start = self.status()["step"]
        until(lambda: self.status()["step"] > start + steps)

    def stands_still(self) -> bool:
        before = self.status()
        time.sleep(0.3)
        after = self.status()
        return bool(before["state"] == after["state"] == "held" and before["step"] == after["step"])

    def await_standstill(self) -> None:
        until(self.stands_still)

    def end(self) -> str:
        """Waits for both to end well, and gives the sidecar's messages."""
        assert self.sidecar.wait(120) == 0, self.messages.read_text()
        assert self.engine.wait(120) == 0, Path("engine.err").read_text()
        return self.messages.read_text()


@contextlib.contextmanager
def started(name: str, *command: object) -> Iterator[subprocess.Popen[bytes]]:
    with (
        open(f"{name}.out", "w") as out,
        open(f"{name}.err", "w") as err,
        subprocess.Popen(list(map(str, command)), stdout=out, stderr=err) as process,
    ):
        try:
            yield process
        finally:
            process.kill()


@contextlib.contextmanager
def streaming(flags: str, *streams: str, more: str = "") -> Iterator[Run]:
    clients = "".join(f"- {{type: stream, {stream}}}\n" for stream in streams)
    Path("live.yaml").write_text(f"simulation: live\nclients:\n{clients}{more}")
    system = "" if "--restart" in flags else "--box 18"
    flags = f"--backend {BACKEND} --name live --wait 120 {system} {flags}"
    with (
        started("engine", BUILD / "bin" / "mdtug-engine", *flags.split()) as engine,
        started("sidecar", MDTUG, "attach", "live.yaml", "--wait", 120) as sidecar,
    ):
        yield Run(engine, sidecar, Path("sidecar.err"))


class Viewer:
    def __init__(self, port: int, *first: tuple[int, int], opening: Any = ((GO, 0),)) -> None:
        """Connects, and sends `opening` and the `first` requests in one piece."""
        self.socket = socket.socket()
        self.socket.settimeout(120)
        self.socket.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1 << 16)
        self.socket.connect(("127.0.0.1", port))
        self.version = struct.unpack("=4xi", self.read(8))[0]
        flags = self.read(15)[8:] if self.version == 3 else bytes(7)
        self.last = FORCES if flags[6] else VELOCITIES if flags[5] else COORDINATES
        self.socket.sendall(b"".join(struct.pack("!ii", *one) for one in [*opening, *first]))

    def read(self, size: int) -> bytes:
        data = b""
        while len(data) < size and (more := self.socket.recv(size - len(data))):
            data += more
        return data

    def send(self, kind: int, value: int = 0, body: bytes = b"") -> None:
        self.socket.sendall(struct.pack("!ii", kind, value) + body)

    def frames(self) -> Iterator[dict[Any, Any]]:
        """Each has "step", and its packets by type. It closes when the server does."""
        frame: dict[Any, Any] = {}
        while header := self.read(8):
            kind, count = struct.unpack("!ii", header)
            body = self.read({TIME: 24, ENERGIES: 40, BOX: 36}.get(kind, 12 * count))
            frame[kind] = array("f", body)
            if kind in (TIME, ENERGIES):
                frame["step"] = struct.unpack_from("=16xq" if kind == TIME else "=i", body)[0]
            if kind == self.last:
                yield frame
                frame = {}
        self.socket.close()

    def steps(self) -> Iterator[int]:
        return (frame["step"] for frame in self.frames())
