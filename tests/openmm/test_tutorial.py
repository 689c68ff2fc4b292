"""docs/tutorial.md, run from its own text with a twentieth of the steps."""

import os
import re
import subprocess
import sys
from pathlib import Path

import mdtug
import numpy as np
import pytest
from product import MDTUG, ROOT

pytest.importorskip("openmm_adapter")

PAGE = (ROOT / "docs" / "tutorial.md").read_text()
STEPS = 5000
# In kcal/mol, from PLUMED's metadynamics, as docs/validation.md describes it.
BASIN_DIFFERENCE = 1.81
PROFILE = {-150: 0.7, -110: 1.7, -80: 0, -40: 4.1, 0: 9.1, 30: 5.7, 60: 1.3, 90: 6.9, 160: 8.8}


def blocks(language: str) -> list[str]:
    return re.findall(f"^```{language}\n(.*?)^```", PAGE, re.M | re.S)


def shell(script: str) -> str:
    path = f"{MDTUG.parent}:{Path(sys.executable).parent}:{os.environ['PATH']}"
    done = subprocess.run(
        ["sh", "-ec", script],
        capture_output=True,
        text=True,
        timeout=600,
        env={**os.environ, "PATH": path},
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_the_page_quotes_its_files() -> None:
    folder = ROOT / "examples" / "tutorial"
    assert blocks("yaml") == [(folder / "umbrella.yaml").read_text()]
    assert blocks("python")[0] in (folder / "simulate.py").read_text()


def test_the_short_form(monkeypatch: pytest.MonkeyPatch) -> None:
    Path("examples").symlink_to(ROOT / "examples")
    script = "".join(blocks("sh"))
    assert " 100000 " in script
    shell(script.replace(" 100000 ", f" {STEPS} "))
    monkeypatch.chdir("tutorial")
    profile = mdtug.read_table("pmf.dat")
    found = np.interp(list(PROFILE), profile["phi"], profile["free_energy"])
    assert np.std(found - list(PROFILE.values())) < 0.7
    Path("number.py").write_text(blocks("python")[1])
    assert float(shell("python number.py").split()[0]) == pytest.approx(BASIN_DIFFERENCE, abs=1.5)

    first = mdtug.read_table("window-3.dat")["position"]
    longer = blocks("sh")[2].replace(" 100000 ", f" {STEPS + 500} ")
    for _ in range(2):  # the second time, nothing is left to do
        shell(longer.replace("--jobs 2", "--replica 3"))
        table = mdtug.read_table("window-3.dat")
        assert table["step"].tolist() == list(range(0, STEPS + 500, 50))
        assert np.array_equal(table["position"][: len(first)], first)
