"""A remote bias on two of the config's variables, which sees no atom: U = k/2 (q2 - q1)^2.

tie.yaml is a config for it. distance.py shows keys, and how to report an error.
"""

import argparse
import math
import struct
import sys

import zmq
from distance import ERROR, GOODBYE, GREETING, HELLO, READY, REPLY, REQUEST, endpoint, head, numbers

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("address", help="the simulation's name, or the config's address")
parser.add_argument("--k", type=float, required=True, help="kcal/mol per square of their unit")
options = parser.parse_args()
socket = zmq.Context().socket(zmq.DEALER)
socket.linger = 0
hangups = socket.get_monitor_socket(zmq.EVENT_DISCONNECTED)
socket.connect(endpoint(options.address))
socket.send(head(HELLO))
period = 0.0
while zmq.select([socket, hangups], [], []) and socket.poll(1000):
    first, *frames = socket.recv_multipart()
    kind = struct.unpack_from("<4sHH", first)[2]
    if kind == GREETING:
        period = numbers("d", frames[4])[0]
        socket.send(head(READY))
    elif kind == REQUEST:
        q1, q2 = numbers("d", frames[4])
        gap = math.remainder(q2 - q1, period) if period else q2 - q1
        reply = head(REPLY) + first[8:24] + struct.pack("<d", options.k / 2 * gap**2)
        derivatives = struct.pack("<2d", -options.k * gap, options.k * gap)
        socket.send_multipart([reply, b"", b"", derivatives])
    elif kind == ERROR:
        sys.exit(frames[0].decode(errors="replace"))
    elif kind == GOODBYE:
        sys.exit()
sys.exit("the sidecar has gone")
