"""mdtug plot draws each variable against time: of a record, of windows, and of PLUMED's COLVAR."""

import os
from pathlib import Path

import numpy as np
import pytest
import wells
from pictures import charts, curves, labels, near
from product import mdtug
from profiles import header, rows_of, save

FIELDS = "#! FIELDS time d phi\n#! SET min_phi -pi\n#! SET max_phi pi\n"
ROWS = [
    " 0.000000 1.5 2.9\n",
    " 0.500000 1.7 3.1\n",
    " 1.000000 1.2 -3.0\n",
    " 1.500000 1.4 -2.8\n",
]
COLVAR = FIELDS + "".join(ROWS)


def plot(*tables: str, status: int = 0) -> str:
    return mdtug("plot", *save(tables), "-o", "out.svg", status=status).stderr


def test_a_record() -> None:
    wells.run(Path(), "{type: record, variables: [x, phi], table: cv.dat}", steps=200)
    assert plot(Path("cv.dat").read_text()) == ""
    rows = np.loadtxt("cv.dat")
    assert curves("variable-1") == [near(rows[:, [1, 2]].tolist(), 0.001, 0.005)]
    assert {"x (\u00c5)", "phi (deg)", "time (ps)"} <= set(labels()) and "force" not in charts()
    x, density = np.transpose(curves("distribution-1")[0][1:-1])
    assert density.sum() * (x[1] - x[0]) == pytest.approx(1, abs=0.02)
    assert np.average(x, weights=density) == pytest.approx(rows[:, 2].mean(), abs=0.02)


def test_windows_share_a_chart_and_a_long_one_keeps_its_peak() -> None:
    values = np.random.default_rng(1).normal(0, 0.1, 50_000)
    values[31_234] = 3
    assert plot(header("x") + rows_of(values, 0), header("x") + rows_of(values[:99] + 1, 1)) == ""
    assert set(charts()) == {"variable-1", "distribution-1"}
    long, short = curves("variable-1")
    assert [max(long, key=lambda point: point[1])] == near([(62.468, 3)], 0.05, 0.01)
    assert len(long) <= 800 and len(short) == 99


def test_a_colvar_whose_angle_wraps() -> None:
    assert plot(COLVAR) == ""
    assert curves("variable-1") == [near([(0, 1.5), (0.5, 1.7), (1, 1.2), (1.5, 1.4)], 0.01, 0.01)]
    assert [len(line) for line in curves("variable-2")] == [2, 2]


@pytest.mark.parametrize(
    "table",
    [
        COLVAR.replace("\n", "\r\n"),
        "\ufeff" + COLVAR.replace(" ", "\t"),
        COLVAR + " 2.000000 1.",
        FIELDS + "".join(ROWS[:3]) + FIELDS + "".join(ROWS[1:]),
    ],
    ids=["crlf", "bom and tabs", "torn", "restarted"],
)
def test_a_colvar_as_it_is_really_left(table: str) -> None:
    plot(COLVAR)
    clean = Path("out.svg").read_text()
    plot(table)
    assert Path("out.svg").read_text() == clean


@pytest.mark.parametrize(
    ("table", "words"),
    [
        ("#! FIELDS phi file.free\n0 1\n", "is not 'time'"),
        (COLVAR + "#! FIELDS time e phi\n", "changes from 'd' to 'e'"),
        (COLVAR + "#! FIELDS time d\n", "not those of the rows before"),
        (COLVAR + "2 1 x\n", "line 8"),
        ("#! FIELDS time " + " ".join(f"v{i}" for i in range(65)) + "\n", "more than 64"),
    ],
)
def test_a_bad_colvar(table: str, words: str) -> None:
    assert words in plot(table, status=2)


def test_the_colvar_of_real_plumed() -> None:
    if not os.environ.get("PLUMED_KERNEL"):
        pytest.skip("PLUMED_KERNEL is not set")
    actions = "d: DISTANCE ATOMS=1,3 COMPONENTS\nt: TORSION ATOMS=2,3,4,1\n"
    Path("plumed.dat").write_text(actions + "PRINT ARG=d.x,t FILE=COLVAR\n")
    wells.run(Path(), "{type: plumed, input: plumed.dat}", steps=100)
    assert plot(Path("COLVAR").read_text()) == "" and {"d.x", "t"} <= set(labels())
    assert curves("variable-1") == [near(np.loadtxt("COLVAR")[:, :2].tolist(), 0.001, 0.001)]
