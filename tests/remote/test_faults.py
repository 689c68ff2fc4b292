"""Programs that are wrong, late or gone."""

import math
import random
import signal
import struct
from collections.abc import Callable, Iterator

import pytest
from bundled import Process
from mutation import ROUNDS, SEED, assert_no_sanitizer_spoke, mutated

pytest.importorskip("zmq")
from programs import (
    ERROR,
    FRAMES,
    GOODBYE,
    GREETING,
    HELLO,
    READY,
    Program,
    ending,
    head,
    replaying,
)

NAN, INFINITY = struct.pack("<d", math.nan), struct.pack("<d", math.inf)
Pair = tuple[Process, Program]
FAULTS: dict[str, Callable[[bytes, bytes], list[bytes]]] = {
    "the force on atom 3 is not finite": lambda h, f: [h, f[:80] + NAN + f[88:]],
    "the energy is not finite": lambda h, f: [h[:24] + INFINITY, f],
    "the virial is not finite": lambda h, f: [h, f, bytes(64) + NAN],
    "the forces have 60 bytes, but three doubles for each of 5 atoms": lambda h, f: [h, f[:60]],
    "the forces have 144 bytes": lambda h, f: [h, f + f[:24]],
    "the forces have 0 bytes": lambda h, f: [h + f],
    "the virial has 48 bytes": lambda h, f: [h, f, bytes(48)],
    "the reply's first frame has 24 bytes": lambda h, f: [h[:24], f],
    "the reply is for evaluation 1 of step 1": lambda h, f: [h[:8] + b"\1" + h[9:], f],
    "the reply is for evaluation 2 of step 0": lambda h, f: [h[:16] + b"\0" + h[17:], f],
    "the program sent a message of type 1, not 5": lambda h, f: [head(HELLO)],
    "the program sent a message that does not start with 'TUGR'": lambda h, f: [b"", h, f],
    "the program reports: no model": lambda h, f: [head(ERROR), b"no model"],
}


def fails(sidecar: Process, words: str) -> str:
    status, messages = ending(sidecar)
    assert status == 1
    assert words in messages.splitlines()[-1]
    return messages


@pytest.fixture
def at_step_1() -> Iterator[Pair]:
    with replaying() as (sidecar, endpoint), Program(endpoint) as program:
        program.greet()
        program.send(*program.draft())
        yield sidecar, program


@pytest.mark.parametrize("words", FAULTS)
def test_a_bad_reply_is_explained_to_both_sides(at_step_1: Pair, words: str) -> None:
    sidecar, program = at_step_1
    program.send(*FAULTS[words](*program.draft()))
    assert words in program.expect(ERROR)[1].decode()
    fails(sidecar, f"client 1 (remote): no bias was applied at step 1: {words}")


def test_a_damaged_reply_is_taken_or_explained() -> None:
    chance, statuses = random.Random(SEED), set()
    for _ in range(ROUNDS // 60):
        with replaying("", frames=FRAMES[:1]) as (sidecar, endpoint), Program(endpoint) as program:
            program.greet()
            program.send(*(mutated(chance, frame) for frame in [*program.draft(), bytes(72)]))
            status, messages = ending(sidecar)
        assert_no_sanitizer_spoke(messages)
        assert status == 0 or "no bias was applied at step 0: " in messages
        statuses.add(status)
    assert statuses == {0, 1}


def test_a_report_stays_one_short_line_of_text(at_step_1: Pair) -> None:
    sidecar, program = at_step_1
    program.send(head(ERROR), ("a\n\033[2J%s%n " + "é" * 9000).encode())
    messages = fails(sidecar, "reports: a??[2J%s%n éé")
    assert messages.endswith("é?...\n")


def test_a_program_that_goes_is_noticed_before_the_deadline(at_step_1: Pair) -> None:
    sidecar, program = at_step_1
    program.draft()
    program.socket.close()
    fails(sidecar, "step 1: the program has gone")


def test_a_frame_has_a_limit(at_step_1: Pair) -> None:
    sidecar, program = at_step_1
    program.send(program.draft()[0], bytes(65777))
    fails(sidecar, "a frame of more than 65776 bytes")


def test_a_missed_deadline() -> None:
    with replaying("deadline: 0.3") as (sidecar, endpoint), Program(endpoint) as program:
        program.greet()
        fails(sidecar, "step 0: the program missed its deadline of 0.3 s")


def test_what_a_later_release_may_add_is_ignored() -> None:
    with replaying() as (sidecar, endpoint), Program(endpoint) as program:
        program.send(head(HELLO) + b"more", b"more")
        program.expect(GREETING)
        program.send(head(READY), b"more")
        for _ in range(3):
            first, forces = program.draft()
            program.send(first + NAN, forces, b"", NAN, NAN)
        program.expect(GOODBYE)
        assert ending(sidecar)[0] == 0


def test_strangers_are_turned_away_and_the_run_goes_on() -> None:
    with replaying() as (sidecar, endpoint), Program(endpoint) as good, Program(endpoint) as other:
        for frames, words in (
            ([head(HELLO, version=2)], b"version 2, and this mdtug 1"),
            ([b"", head(HELLO)], b"DEALER"),
            ([head(READY)], b"not HELLO"),
        ):
            other.send(*frames)
            assert words in other.expect(ERROR)[1]
        good.greet()
        reply = good.draft()
        for _ in range(20):
            other.send(*reply)
            assert b"another program" in other.expect(ERROR)[1]
        good.send(*reply)
        good.send(*good.draft())
        good.send(*good.draft())
        status, messages = ending(sidecar)
    assert status == 0
    assert messages.count("refused a program") == 10


def test_the_wait_for_a_program_ends() -> None:
    with replaying("wait: 0.2") as (sidecar, endpoint):
        fails(sidecar, f"no program said HELLO at {endpoint} within 0.2 s")
    with replaying("wait: 3") as (sidecar, endpoint), Program(endpoint) as program:
        program.send(head(HELLO))
        fails(sidecar, "did not send READY")
    with replaying("wait: 1000") as (sidecar, _):
        sidecar.send_signal(signal.SIGINT)
        fails(sidecar, "interrupted")
