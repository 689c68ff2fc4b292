"""A remote bias that needs only pyzmq: U = k/2 (|R2 - R1| - d0)^2.

R1 and R2 are the centres of mass of the config's two groups, with no minimum image. It prints the
step, the distance and the energy. docs/remote.md has the protocol, and conf/remote.yaml a config.
"""

import argparse
import math
import os
import struct
import sys
from collections.abc import Sequence
from pathlib import Path

import zmq

HELLO, GREETING, READY, REQUEST, REPLY, ERROR, GOODBYE = range(1, 8)
NEW_STEP = 1


def head(kind: int) -> bytes:
    return struct.pack("<4sHH", b"TUGR", 1, kind)


def numbers(code: str, frame: bytes) -> tuple[float, ...]:
    return struct.unpack(f"<{len(frame) // struct.calcsize(code)}{code}", frame)


def weigh(sizes: Sequence[float], masses: Sequence[float]) -> list[float]:
    """Gives the weights w for which R2 - R1 is the sum of w x."""
    if len(sizes) != 2:
        raise ValueError(f"'select' must list two groups, not {len(sizes)}")
    first, second = masses[: int(sizes[0])], masses[int(sizes[0]) :]
    totals = sum(first), sum(second)
    return [-m / totals[0] for m in first] + [m / totals[1] for m in second]


def restrain(
    weights: Sequence[float], x: Sequence[float], k: float, d0: float
) -> tuple[float, float, list[float]]:
    """Gives the distance, the energy and the forces."""
    r = [sum(w * value for w, value in zip(weights, x[c::3], strict=True)) for c in range(3)]
    d = math.hypot(*r)
    pull = -k * (d - d0) / d if d else 0.0
    return d, k / 2 * (d - d0) ** 2, [pull * w * r[c] for w in weights for c in range(3)]


def serve(socket: zmq.Socket[bytes], hangups: zmq.Socket[bytes], k: float, d0: float) -> None:
    weights: list[float] = []
    socket.send(head(HELLO))
    while True:
        # A killed sidecar says no goodbye. A last message can come just after the hang-up.
        zmq.select([socket, hangups], [], [])
        if not socket.poll(1000):
            sys.exit("the sidecar has gone, or does not accept these keys")
        first, *frames = socket.recv_multipart()
        kind = struct.unpack_from("<4sHH", first)[2]
        if kind == GREETING:
            weights = weigh(numbers("i", frames[0]), numbers("d", frames[2]))
            socket.send(head(READY))
        elif kind == REQUEST:
            evaluation, step, flags = struct.unpack_from("<QqQ", first, 8)
            d, energy, forces = restrain(weights, numbers("d", frames[0]), k, d0)
            reply = head(REPLY) + struct.pack("<Qqd", evaluation, step, energy)
            socket.send_multipart([reply, struct.pack(f"<{len(forces)}d", *forces)])
            if flags & NEW_STEP:
                print(step, d, energy)
        elif kind == ERROR:
            sys.exit(frames[0].decode(errors="replace"))
        elif kind == GOODBYE:
            return


def endpoint(address: str) -> str:
    folder = os.environ.get("MDTUG_RUNTIME_DIR") or f"/dev/shm/mdtug-{os.geteuid()}"
    return address if "://" in address else f"ipc://{folder}/{address}@remote"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("address", help="the simulation's name, or the config's address")
    parser.add_argument("--k", type=float, required=True, help="kcal/mol/A^2")
    parser.add_argument("--d0", type=float, required=True, help="A")
    parser.add_argument("--keys", type=Path, nargs=2, metavar=("OWN.secret", "SIDECAR.public"))
    options = parser.parse_args()
    with zmq.Context() as context, context.socket(zmq.DEALER) as socket:
        socket.linger = 1000
        socket.ipv6 = "[" in options.address
        if options.keys:
            secret, sidecar = (path.read_bytes().split()[1] for path in options.keys)
            socket.curve_secretkey = secret
            socket.curve_publickey = zmq.curve_public(secret)
            socket.curve_serverkey = sidecar
        with socket.get_monitor_socket(zmq.EVENT_DISCONNECTED) as hangups:
            socket.connect(endpoint(options.address))
            try:
                serve(socket, hangups, options.k, options.d0)
            except Exception as error:
                socket.send_multipart([head(ERROR), repr(error).encode()], zmq.DONTWAIT)
                raise
            finally:
                socket.disable_monitor()


if __name__ == "__main__":
    main()
