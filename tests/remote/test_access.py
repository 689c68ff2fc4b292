"""Addresses and keys. Only loopback is ever bound: other addresses go through `mdtug check`."""

import contextlib
import os
from collections.abc import Callable
from pathlib import Path

import pytest
from product import mdtug

zmq = pytest.importorskip("zmq")
from programs import (  # noqa: E402
    EXAMPLE,
    HELLO,
    Program,
    ending,
    head,
    process,
    replaying,
    write_config,
)

KEYS = "secret_key: sidecar.secret, allowed_keys: allowed"
LOOPBACK = "address: 'tcp://127.0.0.1:0'"


@pytest.fixture(autouse=True)
def keys(private_folders: None) -> None:
    for name in ("sidecar", "friend", "colleague", "stranger"):
        mdtug("keygen", name)
    Path("allowed").write_text(text("colleague.public") + text("friend.public"))


def text(path: str) -> str:
    return Path(path).read_text()


def key(path: str) -> bytes:
    return text(path).split()[1].encode()


def curve(name: str) -> dict[str, bytes]:
    files = {"secretkey": f"{name}.secret", "publickey": f"{name}.public"}
    return {f"curve_{option}": key(path) for option, path in files.items()} | {
        "curve_serverkey": key("sidecar.public")
    }


def check(keys: str, status: int = 0) -> str:
    return mdtug("check", write_config(keys), status=status).stderr


def test_keygen_makes_a_private_pair_and_replaces_nothing() -> None:
    assert zmq.curve_public(key("friend.secret")) == key("friend.public") != key("sidecar.public")
    assert os.stat("friend.secret").st_mode & 0o777 == 0o600
    before = text("friend.secret")
    assert "exists" in mdtug("keygen", "friend", status=2).stderr
    assert text("friend.secret") == before
    os.remove("friend.secret")
    assert "friend.public" in mdtug("keygen", "friend", status=2).stderr
    assert not Path("friend.secret").exists()


@pytest.mark.parametrize("host", ["*", "0.0.0.0", "192.0.2.1", "[::]", "[2001:db8::1]"])
def test_beyond_loopback_needs_keys(host: str) -> None:
    address = f"address: 'tcp://{host}:5555'"
    assert "needs 'secret_key' and 'allowed_keys'" in check(address, 2)
    assert "give both" in check(f"{address}, secret_key: sidecar.secret", 2)
    check(f"{address}, {KEYS}")


@pytest.mark.parametrize("host", ["localhost", "127.0.0.1", "127.8.9.1", "[::1]"])
def test_loopback_needs_none(host: str) -> None:
    check(f"address: 'tcp://{host}:5555'")


@pytest.mark.parametrize(
    "address",
    [
        "tcp://127.0.0.1",
        "tcp://127.0.0.1:",
        "tcp://127.0.0.1:65536",
        "tcp://127.0.0.1:1;0.0.0.0:2",
        "tcp://127.0.0.1.example:1",
        "tcp://eth0:1",
        "localhost:5555",
        "ipc://socket",
        "../socket",
    ],
)
def test_other_forms_of_address_are_refused(address: str) -> None:
    assert "neither a short name" in check(f"address: '{address}'", 2)


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (lambda: "# nobody\n", "holds no key"),
        (lambda: text("friend.secret"), "line 1: expected 'mdtug-public-1 KEY'"),
        (lambda: text("friend.public")[:-2], "not 40 characters"),
        (lambda: "mdtug-public-1 " + "é" * 20, "not 40 characters"),
        (lambda: "mdtug-public-1 " + "," * 40, "not 40 characters"),
        (lambda: text("friend.public").strip() + " " + text("friend.public"), "line of its own"),
        (lambda: text("friend.public") * 1025, "line 1025: more keys"),
    ],
)
def test_a_bad_list_of_keys_is_named(content: Callable[[], str], words: str) -> None:
    Path("allowed").write_text(content())
    messages = check(KEYS, 2)
    assert words in messages
    assert key("friend.secret").decode() not in messages


def test_a_secret_that_others_can_read_is_refused() -> None:
    os.chmod("sidecar.secret", 0o640)
    assert "chmod 600" in check(KEYS, 2)


def test_only_a_listed_key_gets_in() -> None:
    listed = (
        f"\ufeff# ours\n\n{text('colleague.public')}  {text('friend.public').strip()} laptop \n"
    )
    Path("allowed").write_text(listed, newline="\r\n")
    with (
        replaying(f"{LOOPBACK}, {KEYS}") as (sidecar, endpoint),
        Program(endpoint) as plain,
        Program(endpoint, **curve("stranger")) as stranger,
    ):
        for program in (plain, stranger):
            with contextlib.suppress(zmq.Again):  # it has been cut off already
                program.socket.send(head(HELLO), zmq.DONTWAIT)
        assert key("stranger.public").decode() in sidecar.stderr.readline()
        flags = ["--k", 1, "--d0", 1, "--keys", "friend.secret", "sidecar.public"]
        with process(*EXAMPLE, endpoint, *flags) as friend:
            assert ending(friend)[0] == ending(sidecar)[0] == 0
            assert len(friend.stdout.readlines()) == 3
        assert not plain.socket.poll(0) and not stranger.socket.poll(0)


def test_plain_tcp_on_loopback_and_a_port_in_use() -> None:
    with replaying(LOOPBACK) as (sidecar, endpoint), Program(endpoint) as program:
        second = write_config(f"address: '{endpoint}'", name="second.yaml")
        assert "in use" in mdtug("replay", second, "-s", "s.psf", "-f", "t.dcd", status=1).stderr
        program.greet()
        program.finish()
        assert ending(sidecar)[0] == 0


def test_a_named_socket_is_not_taken_from_its_listener() -> None:
    with replaying("address: shared") as (sidecar, endpoint):
        done = mdtug("replay", "c.yaml", "-s", "s.psf", "-f", "t.dcd", status=2)
        assert "another remote client listens at 'shared'" in done.stderr
        with Program(endpoint) as program:
            program.greet()
            program.finish()
        assert ending(sidecar)[0] == 0
