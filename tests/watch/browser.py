"""Debian's headless Chromium, with WebGL 2 in software."""

import contextlib
import os
import shutil
from unittest import mock

import pytest

webdriver = pytest.importorskip("selenium.webdriver")

FLAGS = ["--headless=new", "--use-angle=swiftshader", "--enable-unsafe-swiftshader"]
# Tests may run as root, where there is no sandbox. Chromium looks up no name but the page's.
FLAGS += ["--no-sandbox", "--disable-dev-shm-usage", "--no-proxy-server"]
FLAGS += ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]


@contextlib.contextmanager
def chromium(size="1100,700"):
    if not shutil.which("chromium") or not shutil.which("chromedriver"):
        pytest.skip("Chromium and its driver are not installed")
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    options.set_capability("goog:loggingPrefs", {"browser": "SEVERE"})
    for flag in [*FLAGS, f"--window-size={size}"]:
        options.add_argument(flag)
    service = webdriver.chrome.service.Service(shutil.which("chromedriver"))
    direct = mock.patch.dict(os.environ, no_proxy="localhost,127.0.0.1")
    with direct, webdriver.Chrome(options=options, service=service) as driver:
        yield driver


def use_theme(driver, theme):
    features = [{"name": "prefers-color-scheme", "value": theme}]
    driver.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": features})
