"""What `mdtug import` makes of a NAMD config."""

import re
from pathlib import Path

import numpy as np
import pytest
from colvars_text import bias, block, colvar, groups
from product import mdtug
from systems import write_dcd, write_psf

PULL = "SMD on\nSMDFile pull.pdb\nSMDk 7\nSMDVel 0.25\nSMDDir 0 3 4\n"
COLVARS = colvar("d", block("distance", groups("1", "2"))) + bias("harmonic", "d", "centers 5")


@pytest.fixture(autouse=True)
def files(private_folders):
    write_psf("s.psf", [12, 4, 16], [(0, 1), (1, 2)])
    Path("pull.pdb").write_text(
        "".join(
            f"ATOM  {i + 1:5} C    ALA A   1    {x:8.3f}{0:8.3f}{0:8.3f}{pulled:6.2f}{0:6.2f}\n"
            for i, (x, pulled) in enumerate([(0, 1), (4, 1), (5, 0)])
        )
    )
    Path("in.colvars").write_text(COLVARS)


def imported(text, status=0):
    Path("run.namd").write_bytes(text.encode())
    return mdtug("import", "run.namd", status=status)


def test_a_pull_has_namds_force():
    """At step 8 the target is 2 A along n = (0, 0.6, 0.8). The centre has moved 1 A along x and
    0.5 A along n, so the force is 7 (2 - 0.5) n - 2 (1, 0, 0) kcal/mol/A."""
    Path("c.yaml").write_text(imported(f"structure s.psf\n{PULL}SMDk2 2\nSMDOutputFreq 4").stdout)
    moved = np.array([[0, 0, 0], [4, 0, 0], [5, 0, 0]]) + np.array([1, 0.3, 0.4])
    write_dcd("t.dcd", [moved.tolist()] * 4, [50] * 4)
    lines = mdtug("replay", "c.yaml", "-f", "t.dcd", "--first-step", 6).stdout.splitlines()
    (row,) = [line.split()[1:] for line in lines if line.startswith("SMD ")]
    force = 69.479 * np.array([-2, 6.3, 8.4])
    assert list(map(float, row)) == pytest.approx([8, 2, 0.3, 0.4, *force], rel=1e-5)


@pytest.mark.parametrize(
    "text",
    [
        PULL.replace("SMD", "smd").replace(" on", " YES"),
        "\ufeff" + PULL.replace("\n", "\r\n").replace(" ", "\t").rstrip(),
        PULL.replace("\n", " ;# a remark\n").replace("SMDk 7", "SMDk = 7"),
        PULL.replace("0 3 4", '"0 3 4"').replace("SMDk ", "SMDk \\\n  "),
        "set k 7; set name pull\n" + PULL.replace("7", "$k").replace("pull", "${name}"),
        f"set pulling 1\nif {{$pulling}} {{\n{PULL}}} else {{\nSMD off\n}}\nif {{0}} {{ SMDk2 9 }}",
        "source part.namd\nconstraints off\nfor {set i 0} {$i < 3} {incr i} { run [expr $i] }",
    ],
    ids=range(7),
)
def test_the_ways_of_writing_it(text):
    Path("part.namd").write_text(PULL)
    assert imported(text).stdout == imported(PULL).stdout


@pytest.mark.parametrize(
    "lines",
    [
        "colvarsConfig in.colvars",
        "cv configfile in.colvars",
        f"cv config {{\n{COLVARS}}}",
        f'set c 5\nrun 0\ncv config "{COLVARS.replace("5", "$c")}"',
    ],
    ids=range(4),
)
def test_it_takes_the_colvars_config_too(lines):
    alone = mdtug("import", "in.colvars").stdout
    assert imported(f"colvars on\n{lines}").stdout == alone
    assert re.findall("- type: (.*)", imported(f"{PULL}colvars on\n{lines}").stdout) == [
        "smd",
        "harmonic",
        "record",
    ]


def test_abf_gets_namds_temperature_and_time_step():
    lines = "lowerBoundary 1\nupperBoundary 9\nextendedLagrangian on\nextendedFluctuation 1"
    config = colvar("d", lines, block("distance", groups("1", "2"))) + bias("abf", "d")
    Path("in.colvars").write_text(config)
    script = "set T 310\nlangevinTemp $T\ntimestep 2.5\ncolvars on\ncolvarsConfig in.colvars\n"
    result = imported(script).stdout
    assert "temperature: 310\n" in result and "oscillation: 80\n" in result
    assert "give -T" in imported(script + "run 100\nlangevinTemp 400", status=2).stderr


def test_every_keyword_that_is_left_out_is_named():
    keywords = [f"setting{i}" for i in range(99)] + ["colvarsConfig"]
    messages = imported(PULL + "".join(f"{key} in.colvars\n" for key in keywords)).stderr
    assert set(keywords) <= set(re.findall(r"\w+", messages))


@pytest.mark.parametrize(
    "marked",
    [
        PULL + "!constraints on",
        PULL + "!tclForces yes",
        PULL + "!SMDk 8",
        PULL + "!SMDk3 8",
        PULL + "!SMDk2 [expr 1 + 1]",
        PULL + "!SMDk2 $unknown",
        PULL + "set k 1\nincr k\n!SMDk2 $k",
        PULL + "if {$a > 2} {\n!SMDk2 1\n}",
        PULL + "!source absent.namd",
        "!" + PULL.replace("SMDVel", "# SMDVel"),
        PULL.replace("SMDDir 0 3 4", "!SMDDir 0 0 0"),
        PULL.replace("SMDFile pull", "!SMDFile absent"),
        "colvars on\ncolvarsConfig in.colvars\n!colvarsInput old.colvars.state",
        "colvars on\ncv configfile in.colvars\n!cv load old",
        "colvars on\nrun 500\n!cv configfile in.colvars",
        f"colvars on\n\ncv config {{\n{COLVARS}!strange 1\n}}",
    ],
    ids=lambda text: re.search(r"!(.*)", text)[1],
)
def test_it_is_refused_by_name_and_line(marked):
    before, after = marked.split("!")
    done = imported(before + after, status=2)
    place = (str(before.count("\n") + 1), after.split()[0])
    assert re.findall(r"refused: run.namd: line (\d+): (\w+): ", done.stderr) == [place]
    assert not done.stdout


@pytest.mark.parametrize(
    "text, message",
    [
        (PULL.replace("SMD on", "SMD off"), "no pull, no bias"),
        (PULL + "source run.namd", "nest more than 16 deep"),
        (PULL + "if {1} {\n", "line 6 of run.namd: a brace, bracket or quote is never closed"),
    ],
    ids=range(3),
)
def test_a_config_that_gives_nothing(text, message):
    assert message in imported(text, status=2).stderr
