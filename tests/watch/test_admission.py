"""Who gets in, and what they may ask."""

import http.client
import re
from pathlib import Path

import pytest
from product import ROOT, mdtug
from watching import Page, until, watching, websocket


def get(watch, path, method="GET", **headers):
    connection = http.client.HTTPConnection("127.0.0.1", watch.port, timeout=60)
    connection.request(method, path, headers=headers)
    response = connection.getresponse()
    return response.status, response.read().decode(), response


def test_only_the_token_admits():
    with watching() as watch:
        token, wrong = watch.token, watch.token[:-1] + "x"
        assert re.fullmatch("[0-9a-f]{32}", token)
        assert get(watch, f"/?token={token}")[0] == get(watch, f"/{token}/main.js")[0] == 200
        refused = ["/", "/main.js", "/?token=", f"/?token={wrong}", f"/?token={token}0"]
        for path in [*refused, f"/{wrong}/main.js", f"/{token[:-1]}/main.js", "/socket"]:
            code, text, _ = get(watch, path)
            assert code == 403 and token not in text, path
        assert get(watch, f"/{token}/absent.js")[0] == 404
        assert get(watch, f"/?token={token}", "PUT")[0] == 405
        with pytest.raises(websocket.WebSocketBadStatusException, match="403"):
            Page(watch._replace(token=wrong))
    with watching() as again:
        assert again.token != token
        with Page(again, "any"):
            again.process.terminate()
            assert again.process.wait(60) == 0


def test_host_and_origin_are_checked_but_a_tunnel_may_change_the_port():
    with watching() as watch:
        page = f"/?token={watch.token}"
        for host in ("localhost:9", "127.0.0.1", "[::1]:80"):
            assert get(watch, page, Host=host, Origin=f"http://{host}")[0] == 200
        for host in ("example.org", "localhost.example.org", "127.0.0.1:80.example.org"):
            assert get(watch, page, Host=host)[0] == 403
        for origin in ("http://example.org", "null", "http://127.0.0.1:1"):
            assert get(watch, page, Origin=origin)[0] == 403
            with pytest.raises(websocket.WebSocketBadStatusException, match="403"):
                Page(watch, origin=origin)


def test_it_listens_on_loopback_alone_and_names_a_taken_port():
    with watching() as watch:
        rows = [line.split() for line in Path("/proc/net/tcp").read_text().splitlines()]
        ours = [row[1] for row in rows if row[1].endswith(f":{watch.port:04X}") and row[3] == "0A"]
        assert ours == [f"0100007F:{watch.port:04X}"]
        assert str(watch.port) in mdtug("watch", "--port", watch.port, status=1).stderr


def test_the_page_is_built_in_and_loads_nothing_from_elsewhere():
    with watching() as watch:
        for path in (ROOT / "hook/watch/page").iterdir():
            _, text, response = get(watch, f"/{watch.token}/{path.name}")
            assert text == path.read_text().replace("{{token}}", watch.token)
            assert "://" not in text
            assert "default-src 'none'" in response.getheader("Content-Security-Policy")


@pytest.mark.parametrize(
    "words", ["pause", "resume", "set 1 k=1", "grab all", "drag 1,0,0", "release"]
)
def test_nothing_steers_without_the_flag(words):
    with watching() as watch, Page(watch, "any") as page:
        assert "--steer" in page.ask(*words.split())


def test_bad_requests_are_named_and_the_page_goes_on():
    with watching("pulled", "--steer") as watch, Page(watch) as page:
        assert "no run is open" in page.ask("pause")
        assert "no such request" in page.ask("detach") and "no such request" in page.ask("")
        assert "takes 1" in page.ask("open", 1, 2, 3, 4, 5, 6)
        for name in ("other", "pulled-", "pulled-x", "../pulled"):
            assert "not started for" in page.ask("open", name)
        assert page.ask("open", "pulled-12") is None
        assert "not among" in page.ask("pick", 0) and "not among" in page.ask("seek", -1)
        assert "no atoms yet" in page.ask("grab", "all")


@pytest.mark.parametrize("requests", [["x" * 4096], ["alive"] * 1100])
def test_a_page_past_the_limits_is_told_and_dropped(requests):
    with watching() as watch, Page(watch) as page:
        frames = [websocket.ABNF.create_frame(text, 1).format() for text in requests]
        page.socket.sock.sendall(b"".join(frames))
        until(lambda: "500 requests a second" in page.socket.recv())
        with Page(watch) as other:
            assert other.wait("runs")["runs"] == []


def test_a_ninth_viewer_waits_for_a_place():
    def admitted():
        with Page(watch) as page:
            return "runs" in page.socket.recv()

    with watching() as watch:
        pages = []
        for _ in range(8):
            pages.append(Page(watch))
            pages[-1].wait("runs")
        with Page(watch) as ninth:
            assert "full" in ninth.socket.recv()
        pages.pop().socket.shutdown()
        until(admitted)


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("--port 65536", "at most 65535"),
        ("--max-force 0", "not above 0"),
        ("-f a.dcd", "needs -s"),
        ("--steer -s a.pdb -f a.dcd", "neither NAME nor --steer"),
        ("-s a.pdb -f a.dcd", "a.pdb"),
    ],
)
def test_bad_flags_are_refused_before_it_listens(flags, words):
    done = mdtug("watch", *flags.split(), status=2)
    assert words in done.stderr and not done.stdout
