"""Damaged messages on each socket of a live run, which must go on. Best under sanitizers."""

import contextlib
import fcntl
import os
import random
import signal
import socket
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest
from live import FOREVER, GO, PAUSE, PUSH, RATE, RESUME, WAIT, Run, Viewer, streaming, until
from mutation import ROUNDS, SEED, assert_no_sanitizer_spoke, mutated
from product import mdtug

zmq = pytest.importorskip("zmq")


@contextlib.contextmanager
def surviving(stream: str, more: str = "") -> Iterator[Run]:
    with streaming(FOREVER, stream, more=more) as run:
        run.await_progress()
        yield run
        run.engine.terminate()
        assert_no_sanitizer_spoke(run.end() + Path("engine.err").read_text())


def runtime_file(name: str) -> str:
    return f"{os.environ['MDTUG_RUNTIME_DIR']}/live/{name}"


@contextlib.contextmanager
def connected(name: str, kind: int) -> Iterator[Any]:
    with zmq.Context() as context, context.socket(kind) as end:
        end.linger, end.rcvtimeo = 0, 60000
        end.connect(f"ipc://{runtime_file(name)}")
        yield end


@pytest.mark.parametrize("version", [2, 3])
def test_imd(version: int) -> None:
    chance = random.Random(SEED)
    requests = [struct.pack("!ii", kind, 1) for kind in (GO, PAUSE, RATE, RESUME, WAIT)]
    requests += [struct.pack("!ii", PUSH, 2) + struct.pack("=2i6f", 0, 5, *range(6))] * 3
    with surviving(f"every: 5, imd: {{port: 0, version: {version}, forces: true}}") as run:
        for _ in range(ROUNDS // 20):
            talk = requests[0] + b"".join(chance.choices(requests, k=4))
            with (
                socket.create_connection(("127.0.0.1", run.port()), timeout=60) as viewer,
                contextlib.suppress(ConnectionError),
            ):
                viewer.sendall(mutated(chance, talk))
                with contextlib.suppress(OSError):  # it may have been dropped already
                    viewer.shutdown(socket.SHUT_WR)
                while viewer.recv(1 << 16):
                    pass
        assert run.status()["viewers_dropped"] > 0
        assert next(Viewer(run.port()).steps()) > 0


def test_control() -> None:
    chance, answers = random.Random(SEED), set()
    orders = ["status json", "set smd k=0 direction=1,0,0", "set 2 velocity=1e-3 k2=0", "remove 77"]
    spring = "- {type: smd, select: protein, k: 0, direction: [0, 0, 1], output: /dev/null}"
    with (
        surviving("every: 1000, dcd: a.dcd", spring) as run,
        connected("control", zmq.REQ) as control,
    ):
        # While the run is paused, a valid but violent change waits, and is undone below.
        mdtug("pause")
        for _ in range(ROUNDS // 20):
            frames = mutated(chance, chance.choice(orders).encode()).split(b" ")
            control.send_multipart([b"mdtug-control 1", *frames])
            answers.add(control.recv_multipart()[0])
        assert answers >= {b"ok", b"input"}
        mdtug("set", "live", "smd", "k=0", "k2=0", "velocity=0")
        mdtug("resume")
        run.await_progress()


def test_the_hooks_socket() -> None:
    refusal, hello, attach, detach, query, types = 1, 3, 4, 7, 11, 13
    chance, answers = random.Random(SEED), set()
    plan = struct.pack("=8I16IQiId2I", 2, 2, 2, 33, 9, 64, 1, 0, *[0] * 16, 0, 1, 0, 5, 0, 0)

    def head(kind: int) -> bytes:
        return struct.pack("=4I", 0x47555421, 1, kind, 0)

    with surviving("every: 1000, dcd: a.dcd") as run:
        run.sidecar.send_signal(signal.SIGINT)
        assert run.sidecar.wait(60) == 0
        with open(runtime_file("lock"), "r+b") as lock, connected("socket", zmq.DEALER) as hook:
            fcntl.fcntl(lock, fcntl.F_OFD_SETLK, struct.pack("hhqqi4x", fcntl.F_WRLCK, 0, 1, 1, 0))
            for _ in range(ROUNDS // 4):
                kinds = attach, chance.randrange(types), chance.randrange(types)
                burst = [mutated(chance, head(kind) + plan) for kind in kinds]
                for message in (head(hello), *burst, head(detach), head(query)):
                    hook.send(message)
                while (kind := struct.unpack_from("=I", hook.recv(), 8)[0]) != query:
                    answers.add(kind)
        assert answers >= {refusal, attach, detach}
        before = mdtug("list").stdout
        until(lambda: mdtug("list").stdout != before)
