"""Damaged copies of good messages. TUG_MUTATIONS and TUG_SEED make a longer or another run."""

import math
import os
import random
import struct

ROUNDS = int(os.environ.get("TUG_MUTATIONS", "3000"))
SEED = int(os.environ.get("TUG_SEED", "1"))
EXTREMES = [
    *(struct.pack(f"{order}i", n) for order in "<>" for n in (0, 1, -1, 2**31 - 1, -(2**31))),
    *(struct.pack(f"<{kind}", x) for kind in "fd" for x in (math.nan, math.inf, 3e38)),
    b"%s%n",
    b"1e999",
]


def mutated(chance: random.Random, message: bytes) -> bytes:
    data = bytearray(message)
    for _ in range(chance.randrange(3)):
        at = chance.randrange(len(data) + 1)
        piece = chance.choice([chance.choice(EXTREMES), chance.randbytes(1)])
        kind = chance.randrange(8)
        if kind == 0:
            del data[at:]
        elif kind == 1:
            data[at:at] = piece
        else:
            at -= at % min(len(piece), 4)
            data[at : at + len(piece)] = piece
    return bytes(data)


def assert_no_sanitizer_spoke(messages: str) -> None:
    assert "Sanitizer" not in messages and "runtime error" not in messages, messages
