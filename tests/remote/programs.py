"""A replay with a remote client, and programs for it that a test scripts."""

import contextlib
import struct
import subprocess
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import zmq
from bundled import Process
from product import MDTUG, ROOT
from systems import Frame, write_dcd, write_psf

HELLO, GREETING, READY, REQUEST, REPLY, ERROR, GOODBYE, PING = range(1, 9)
EXAMPLE = [sys.executable, ROOT / "examples" / "remote" / "distance.py"]
PIPES: dict[str, Any] = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
MASSES = [12, 1, 16, 14, 32]
FRAMES = [[(i + t, 2 * i - t / 2, i * i / 4) for i in range(5)] for t in range(3)]


def head(kind: int, version: int = 1) -> bytes:
    return struct.pack("<4sHH", b"TUGR", version, kind)


def write_config(
    keys: str = "", select: str = "[index 0 1, index 2 to 4]", name: str = "c.yaml"
) -> str:
    Path(name).write_text(f"clients:\n- {{type: remote, select: {select}, {keys}}}\n")
    return name


@contextlib.contextmanager
def process(*command: object) -> Iterator[Process]:
    with subprocess.Popen(list(map(str, command)), **PIPES) as started:
        try:
            yield started
        finally:
            started.kill()


def ending(started: Process) -> tuple[int, str]:
    """The exit status and the messages."""
    return started.wait(60), started.stderr.read()


def listening(sidecar: Process) -> str:
    """Waits for the address that a sidecar announces."""
    for line in sidecar.stderr:
        if "for a program at " in line:
            return str(line.split()[-1])
    raise AssertionError("the sidecar has ended")


@contextlib.contextmanager
def replaying(
    *config: str, frames: Sequence[Frame] = FRAMES, flags: Sequence[object] = ()
) -> Iterator[tuple[Process, str]]:
    write_psf("s.psf", MASSES)
    write_dcd("t.dcd", frames, [20] * len(frames))
    arguments = ["replay", write_config(*config), "-s", "s.psf", "-f", "t.dcd", *flags]
    with process(MDTUG, *arguments) as sidecar:
        yield sidecar, listening(sidecar)


class Program(contextlib.AbstractContextManager["Program"]):
    def __init__(self, endpoint: str, **options: object) -> None:
        self.context = zmq.Context()
        self.socket = self.context.socket(zmq.DEALER)
        for name, value in {"linger": 5000, "rcvtimeo": 60000, **options}.items():
            setattr(self.socket, name, value)
        self.socket.connect(endpoint)

    def __exit__(self, *_: object) -> None:
        self.context.destroy(linger=0)

    def send(self, *frames: bytes) -> None:
        self.socket.send_multipart(frames)

    def expect(self, kind: int) -> list[bytes]:
        while (frames := self.socket.recv_multipart())[0] == head(PING):
            pass
        assert frames[0][:8] == head(kind), frames
        return frames

    def greet(self) -> None:
        self.send(head(HELLO))
        self.expect(GREETING)
        self.send(head(READY))

    def draft(self) -> list[bytes]:
        """Waits for a request, and gives a good reply to it."""
        first, positions, *_ = self.expect(REQUEST)
        return [head(REPLY) + first[8:24] + struct.pack("<d", 1.5), bytes(len(positions))]

    def finish(self) -> None:
        for _ in FRAMES:
            self.send(*self.draft())
        self.expect(GOODBYE)
