"""The page itself, in Chromium."""

import contextlib
import select
import socket
import threading
from pathlib import Path

import numpy as np
import pytest
from browser import chromium, use_theme, webdriver
from bundled import steered
from watching import pushes, status, until, watching

FOREVER = "--steps 100000000 --output-every 100000000"
PULL = (
    "  - {type: smd, select: protein, k: 5, velocity: 0.001, direction: [0, 0, 1],"
    " output_every: 10, output: /dev/null, table: pull.dat}\n"
)
Keys = webdriver.Keys


@pytest.fixture(scope="module")
def browser():
    with chromium("900,620") as driver:
        yield driver


@pytest.fixture
def page(browser):
    browser.get_log("browser")
    yield browser
    errors = [entry for entry in browser.get_log("browser") if entry["source"] != "network"]
    browser.get("about:blank")
    assert not errors


def find(page, selector):
    return until(lambda: page.find_elements("css selector", selector))[0]


def says(page, selector, words):
    until(lambda: words in find(page, selector).text)


def picture(page):
    """Of the atoms alone, without what is drawn over them."""
    hide = "for (const e of document.querySelectorAll('#view :not(#atoms)')) e.style.opacity = "
    page.execute_script(hide + "0")
    image = find(page, "#view").screenshot_as_png
    page.execute_script(hide + "1")
    return image


def show(page, select, center=None):
    until(lambda: find(page, "#select").get_property("value"))
    if center:
        find(page, "#center").send_keys(Keys.CONTROL, "a", Keys.NULL, center)
    find(page, "#select").send_keys(Keys.CONTROL, "a", Keys.NULL, select, Keys.ENTER)


def pick_by_key(page, words):
    until(lambda: find(page, "#marks").send_keys("n") or words in find(page, "#picked").text)


def test_the_picture_changes_a_chart_grows_and_a_setting_reaches_the_table(page):
    with steered(FOREVER, PULL), watching("--steer") as watch:
        page.get(watch.url)
        says(page, "#state", "running")
        seen = set()
        until(lambda: seen.add(picture(page)) or len(seen) > 2)
        chart = find(page, "aside canvas")
        points = int(chart.get_attribute("data-points"))
        until(lambda: int(chart.get_attribute("data-points")) > points + 3)
        find(page, "aside input").send_keys("-1", Keys.ENTER)
        says(page, "aside output", "less than 0")
        find(page, "aside input").send_keys(Keys.CONTROL, "a", Keys.NULL, "11", Keys.ENTER)

        def stiffness():
            row = Path("pull.dat").read_text().split("\n")[-2]
            _, _, position, target, force, *_ = (
                [np.nan] * 5 if row[0] == "#" else map(float, row.split())
            )
            return force / (target - position)

        until(lambda: stiffness() == pytest.approx(11, rel=1e-3))
        find(page, "#marks").send_keys(" ")
        until(lambda: status()["state"] == "paused")
        says(page, "#pause", "Resume")
        find(page, "#pause").click()
        until(lambda: status()["state"] == "running")


def test_the_mouse_drags_an_atom_the_way_that_it_goes(page):
    clients = "  - {type: stream, every: 10, select: index 57, xyz: a.xyz}\n"
    with steered(FOREVER, clients), watching("--steer") as watch:
        page.get(watch.url)
        show(page, "index 57", "index 57")
        pick_by_key(page, "index 57")
        marks = find(page, "#marks")
        webdriver.ActionChains(page).click_and_hold(marks).move_by_offset(0, -150).perform()
        until(lambda: pushes() and pushes()[-1][2] > 25)
        webdriver.ActionChains(page).release().perform()
        until(lambda: not pushes()[-1][1].any() and status()["step"] > pushes()[-1][0] + 30)
    lines = Path("a.xyz").read_text().splitlines()[2::3]
    first, last = (int(pushes()[row][0]) // 10 for row in (0, -1))
    path = np.array([line.split()[1:4] for line in lines[first : last + 1]], float)
    moves = np.diff(path, axis=0)
    x, y, z = (moves - 18 * np.round(moves / 18)).sum(axis=0)
    assert pushes()[0][4] == "57" and z > max(2, abs(x), abs(y))


def test_the_keyboard_drags_too_and_leaving_the_page_ends_it(page):
    with steered(FOREVER, PULL), watching("--steer") as watch:
        page.get(watch.url)
        pick_by_key(page, "index")
        webdriver.ActionChains(page).key_down(Keys.SHIFT).send_keys(Keys.UP * 5).perform()
        until(lambda: pushes() and pushes()[-1][1].any())
        page.get("about:blank")
        webdriver.ActionChains(page).key_up(Keys.SHIFT).perform()
        until(lambda: not pushes()[-1][1].any())


def test_a_page_with_no_token_is_refused_and_one_without_steer_has_no_controls(page):
    with steered(FOREVER, PULL), watching() as watch:
        page.get(watch.url.partition("?")[0])
        says(page, "body", "with its token")
        page.get(watch.url)
        says(page, "aside", "smd")
        assert not find(page, "#pause").is_displayed()
        assert not page.find_elements("css selector", "aside form")


def test_a_stored_file_turns_zooms_and_follows_the_theme_and_names_stay_text(page):
    Path("<b>a.xyz").write_text("3\n\n<i>x 0 0 0\nC 1.5 0 0\nO 1.5 0 1.3\n")
    with watching("-s", "<b>a.xyz", "-f", "<b>a.xyz") as watch:
        use_theme(page, "light")
        page.get(watch.url)
        pick_by_key(page, "<i>x")
        assert find(page, "#runs").text == "<b>a.xyz"
        show(page, "<u>bad")
        says(page, "#refusal", "<")
        assert not page.find_elements("css selector", "b, i, u")
        seen = {picture(page)}
        marks = find(page, "#marks")
        for act in (
            lambda: marks.send_keys(Keys.LEFT * 3),
            lambda: marks.send_keys("+"),
            lambda: webdriver.ActionChains(page).drag_and_drop_by_offset(marks, 0, 60).perform(),
            lambda: use_theme(page, "dark"),
        ):
            act()
            seen.add(until(lambda: (image := picture(page)) not in seen and image))


@contextlib.contextmanager
def tunnel(port, to):
    """Forwards a port as ssh would, until it is left."""
    listener = socket.create_server(("127.0.0.1", port))
    peers, stop = {}, threading.Event()

    def forward():
        while not stop.is_set():
            for ready in select.select([listener, *peers], [], [], 0.05)[0]:
                if ready is listener:
                    near, far = listener.accept()[0], socket.create_connection(("127.0.0.1", to))
                    peers.update({near: far, far: near})
                elif ready in peers and not relay(ready):
                    for end in (peers.pop(ready), ready):
                        peers.pop(end, None)
                        end.close()

    def relay(ready):
        with contextlib.suppress(OSError):
            data = ready.recv(1 << 16)
            peers[ready].sendall(data)
            return data

    thread = threading.Thread(target=forward)
    thread.start()
    try:
        yield listener.getsockname()[1]
    finally:
        stop.set()
        thread.join()
        for end in [listener, *peers]:
            end.close()


def test_it_says_when_the_link_is_lost_or_the_run_has_ended_and_comes_back(page):
    with watching() as watch, steered(FOREVER, PULL) as (run, _):
        with tunnel(0, watch.port) as port:
            page.get(watch.url.replace(f":{watch.port}/", f":{port}/"))
            says(page, "#state", "running")
        says(page, "#notice", "link to mdtug watch is lost")
        with tunnel(port, watch.port):
            says(page, "#state", "running")
            seen = set()
            until(lambda: seen.add(picture(page)) or len(seen) > 2)
            run.kill()
            says(page, "#notice", "The run has ended")
        with watching() as other, tunnel(port, other.port):
            says(page, "#notice", "no longer works")
