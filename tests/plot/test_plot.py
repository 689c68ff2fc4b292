"""mdtug plot, on tables whose pictures and estimates can be worked out by hand."""

import gzip
import math
import re
import statistics
import xml.etree.ElementTree as ET
from collections.abc import Sequence
from pathlib import Path

import pytest
from pictures import SVG, charts, curves, labels, near
from product import Done, mdtug

TITLE = "# mdtug table, version 1\n"
NAMES = "step time[ps] position[A] target[A] force[kcal/mol/A] energy[kcal/mol] work[kcal/mol]"
GAS_CONSTANT = 8.314462618 / 4184
Rows = list[list[float]]


def pull(lag: float, targets: Sequence[float] | None = None, k: float = 10, every: int = 1) -> Rows:
    """Rows of an atom that trails its target by `lag`, so that the work is k * lag * target."""
    targets = targets or [0.1 * step for step in range(21)]
    return [
        [step, 0.002 * step, target - lag, target, k * lag, k * lag**2 / 2, k * lag * target]
        for step, target in enumerate(targets)
    ][::every]


def text_of(rows: Rows, names: str = NAMES) -> str:
    lines = (" ".join(f"{value:.12g}" for value in row) + "\n" for row in rows)
    return f"{TITLE}# {names}\n" + "".join(lines)


def plot(*tables: Rows | str, flags: Sequence[object] = (), status: int = 0) -> Done:
    names = [f"{i}.dat" for i in range(len(tables))]
    for name, table in zip(names, tables, strict=True):
        Path(name).write_bytes((table if isinstance(table, str) else text_of(table)).encode())
    return mdtug("plot", *names, "-o", "out.svg", *flags, status=status)


def picture(*tables: Rows | str) -> str:
    plot(*tables)
    return Path("out.svg").read_text()


def estimates(done: Done) -> list[dict[str, float]]:
    names = [name.split("[")[0] for name in done.stdout.splitlines()[1].split()[1:]]
    rows = [line.split() for line in done.stdout.splitlines() if line[0] != "#"]
    return [dict(zip(names, map(float, row), strict=True)) for row in rows]


def test_the_lines_read_back_as_the_table() -> None:
    rows = [[s, 0.5 * s, s - 3 + s % 2 / 4, s, 9 * math.sin(s), 1, s * s - 20] for s in range(12)]
    assert plot(rows).stdout == ""
    assert curves("force") == [near([(r[2], r[4]) for r in rows], 0.01, 0.02)]
    assert curves("work") == [near([(r[1], r[6]) for r in rows], 0.005, 0.1)]


def test_a_long_table_keeps_its_peak_in_a_small_file() -> None:
    rows = pull(0.1, [1e-4 * step for step in range(50_000)])
    rows[31_234][4] = 77
    assert len(picture(rows)) < 100_000
    assert max(force for _, force in curves("force")[0]) == pytest.approx(77, abs=0.1)


def test_a_bias_with_no_coordinate_shows_its_energy() -> None:
    rows = [[step, step, math.nan, math.nan, math.nan, step % 3, 0] for step in range(9)]
    assert "nan" not in picture(text_of(rows).replace("nan", "-nan", 1) + "9 9 na")
    assert curves("energy") == [near([(r[1], r[5]) for r in rows], 0.01, 0.01)]
    assert "0.dat has no moving target" in plot(rows, pull(0.1)).stderr
    assert (len(curves("force")), len(curves("work"))) == (1, 2)


@pytest.mark.parametrize("rows", [pull(0.1)[:1], pull(0, [0] * 5), pull(1e12), pull(1e-200)])
def test_degenerate_ranges_give_finite_pictures(rows: Rows) -> None:
    text = picture(rows)
    assert "nan" not in text and "inf" not in text
    assert set(charts()) == {"force", "work"}


CLEAN = text_of(pull(0.2))
SAME = {
    "crlf": CLEAN.replace("\n", "\r\n"),
    "bom": "\ufeff" + CLEAN,
    "tabs and blank lines": CLEAN.replace(" 0", "\t0").replace("\n", "\n\n"),
    "capitals": CLEAN.upper(),
    "other columns": text_of(
        [[7, *row[::-1]] for row in pull(0.2)], " ".join(["new[K]", *NAMES.split()[::-1]])
    ),
    "torn in a row": CLEAN + "21 0.042 1.9",
    "torn in the last value": CLEAN + "21 0.042 1.9 2.1 2 0.2 4",
    "torn and continued": CLEAN.replace("\n5 ", "\n5 0.01 3e-\n5 "),
    "restarted": text_of(pull(0.2)[:8] + pull(0.21)[8:15] + pull(0.2)[8:]),
    "repeated step": text_of(pull(0.2)[:9] + pull(0.2)[8:]),
    "joined": text_of(pull(0.2)[:9]) + text_of(pull(0.2)[9:]),
}


@pytest.mark.parametrize("form", SAME)
def test_tables_as_they_are_really_left(form: str) -> None:
    assert picture(SAME[form]) == picture(CLEAN)


def test_repairs_are_reported() -> None:
    assert plot(CLEAN).stderr == ""
    assert "line 24 is cut short" in plot(SAME["torn in a row"]).stderr
    assert "later rows replace 7 earlier" in plot(SAME["restarted"]).stderr
    forgetful = [[*row[:6], row[6] + 50] for row in pull(0.2)[8:]]
    assert "work jumps at line 18" in plot(pull(0.2)[:15] + forgetful).stderr


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "has no rows"),
        (text_of([]), "has no rows"),
        ("SMD  0 1 2 3 0 0 0\n", "line 1: not a table"),
        (CLEAN.replace("version 1", "version 2"), "has version 2"),
        (CLEAN.replace("work[kcal/mol]", "work[kJ/mol]"), "should be 'work[kcal/mol]'"),
        (CLEAN.replace("target[A]", "goal[A]"), "no column is named 'target[A]'"),
        (CLEAN + "21 0 0 0 0 0 nan\n", "line 24: the work, 'nan', is not a finite"),
        (CLEAN + "21 0 inf 0 0 0 0\n", "line 24: the position, 'inf'"),
        (CLEAN + "21 0 0 0 0 0 0 0\n", "8 values, but the header names 7"),
    ],
)
def test_a_bad_table_is_named_and_the_old_plot_stays(text: str, words: str) -> None:
    Path("out.svg").write_text("old")
    message = plot(CLEAN, text, status=2).stderr
    assert "1.dat: " in message and words in message
    assert Path("out.svg").read_text() == "old"


def test_no_table_is_overwritten() -> None:
    for name in ("a.dat", "b.svg"):
        Path(name).write_text(CLEAN)
    assert "must end with .svg" in mdtug("plot", "-o", "a.dat", "b.svg", status=2).stderr
    assert "also an input" in mdtug("plot", "b.svg", "-o", "./b.svg", status=2).stderr
    assert Path("a.dat").read_text() == Path("b.svg").read_text() == CLEAN


@pytest.mark.parametrize(
    ("name", "shown"),
    [("<b a='\"&amp;]]>\u00c5.dat",) * 2, ("bell\a\udcff.dat", "bell\ufffd\ufffd.dat")],
)
def test_file_names_stay_text(name: str, shown: str) -> None:
    Path(name).write_text(CLEAN)
    mdtug("plot", name, "-o", "out.svg")
    assert shown in [label.text for label in ET.parse("out.svg").iter(SVG + "text")]


LAGS = [0.05, 0.06, 0.08, 0.09, 0.15]


@pytest.mark.parametrize(("flags", "kelvin"), [((), 300), (("-T", 150), 150)])
@pytest.mark.parametrize("speeds", [[0.1] * 20, [-0.1] * 20, [0.1] * 8 + [0] * 4 + [0.3] * 8])
def test_the_estimate_follows_its_formulas(
    flags: Sequence[object], kelvin: float, speeds: list[float]
) -> None:
    targets = [sum(speeds[:step]) for step in range(21)]
    done = plot(*(pull(lag, targets, every=1 + i % 2) for i, lag in enumerate(LAGS)), flags=flags)
    assert ("assumes 300 K" in done.stderr) == (not flags)
    kt, rows = GAS_CONSTANT * kelvin, estimates(done)

    def free_energy(work: list[float]) -> float:
        return -kt * math.log(statistics.fmean(math.exp(-w / kt) for w in work))

    assert [rows[0]["target"], rows[-1]["target"]] == pytest.approx([0, targets[-1]])
    for row in rows:
        work = [10 * lag * row["target"] for lag in LAGS]
        without = [free_energy(work[:i] + work[i + 1 :]) for i in range(5)]
        assert row["free_energy"] == pytest.approx(free_energy(work), abs=1e-6)
        assert row["error"] == pytest.approx(2 * statistics.pstdev(without), abs=1e-3)
        assert row["mean_work"] == pytest.approx(statistics.fmean(work), abs=1e-6)
        assert row["spread"] == pytest.approx(statistics.stdev(work), abs=1e-5)
    drawn = curves("free-energy")[-1][-1]
    assert [drawn] == near([(targets[-1], rows[-1]["free_energy"])], 0.01, 0.02)


def test_wide_work_neither_overflows_nor_is_trusted() -> None:
    done = plot(pull(100), pull(200), pull(300), pull(400))
    last = estimates(done)[-1]
    assert last["free_energy"] == pytest.approx(2000 + GAS_CONSTANT * 300 * math.log(4))
    assert (last["effective_pulls"], last["trusted"]) == (1, 0)
    assert "too few" in done.stderr


def test_the_estimate_ends_with_the_first_pull_to_stop_or_turn() -> None:
    done = plot(pull(0.1), pull(0.2)[:11])
    assert estimates(done)[-1]["target"] == 1 and "where 1.dat does" in done.stderr
    there_and_back = [0.1 * min(step, 24 - step) for step in range(21)]
    done = plot(pull(0.1, there_and_back), pull(0.2, there_and_back))
    assert estimates(done)[-1]["target"] == 1.2 and "turns back" in done.stderr


@pytest.mark.parametrize(
    ("other", "words"),
    [
        (pull(0.1), "the same trajectory"),
        (pull(0.2, k=11), "different spring constants"),
        (pull(0.2, [0.2 * step for step in range(21)]), "differ in speed"),
        (
            pull(0.2, [0.1 * step + 0.1 * max(step - 10, 0) for step in range(21)]),
            "differ in speed",
        ),
        (pull(0.2, [-0.1 * step for step in range(21)]), "opposite directions"),
        (pull(0.2)[5:], "start at different targets"),
    ],
)
def test_only_repeats_are_averaged(other: Rows, words: str) -> None:
    assert words in plot(pull(0.1), other, flags=("-T", 300), status=2).stderr
    assert not Path("out.svg").exists()
    done = plot(pull(0.1), other)
    assert words in done.stderr and done.stdout == ""
    assert set(charts()) == {"force", "work"}


@pytest.mark.parametrize("kelvin", ["0", "-3", "nan", "warm"])
def test_a_bad_temperature(kelvin: str) -> None:
    assert "--temperature" in plot(pull(0.1), pull(0.2), flags=("-T", kelvin), status=2).stderr


STATED = (
    "# variable: {name: phi, type: dihedral, unit: deg, period: 360}\n"
    "# bias: {type: harmonic, step: 0, k: 10, target: 170, velocity: 1}\n"
)


def in_degrees(rows: Rows) -> str:
    return text_of(rows, NAMES.replace("A]", "deg]") + "\n" + STATED.rstrip())


def test_a_periodic_variable_is_followed_in_its_own_unit() -> None:
    def wrapped(lag: float) -> str:
        rows = pull(lag, list(range(21)))
        turned = [
            [*r[:2], (r[2] + 350) % 360 - 180, (r[3] + 350) % 360 - 180, *r[4:]] for r in rows
        ]
        return in_degrees(turned)

    done = plot(wrapped(0.01), wrapped(0.02), flags=("-T", 300))
    assert "target[deg]" in done.stdout and "turns back" not in done.stderr
    assert (estimates(done)[-1]["target"], estimates(done)[-1]["mean_work"]) == (190, 3)
    assert {"position (deg)", "force (kcal/mol/deg)", "target (deg)"} <= set(labels())
    assert "cannot share an axis" in plot(CLEAN, wrapped(0.01), status=2).stderr
    assert "the unit changes from 'A' to 'deg'" in plot(CLEAN + wrapped(0.01), status=2).stderr


@pytest.mark.parametrize(("unit", "per"), [("[1]", "/1"), ("[]", ""), ("", "")])
def test_a_pure_number_has_no_unit(unit: str, per: str) -> None:
    plot(text_of(pull(0.1), NAMES.replace("[A]", unit).replace("/A", per)))
    assert {"position", "force (kcal/mol)"} <= set(labels())


def test_a_bias_on_several_variables_shows_its_energy_and_work() -> None:
    each = " ".join(f"{v}.position[A] {v}.target[A] {v}.force[kcal/mol/A]" for v in "uv")
    rows: Rows = [[s, s, 1, s, 3, 4, s, 6, s % 3, 2 * s] for s in range(9)]
    table = text_of(rows, f"step time[ps] {each} energy[kcal/mol] work[kcal/mol]")
    assert "several variables" in plot(table).stderr
    assert curves("energy") == [near([(r[1], r[8]) for r in rows], 0.01, 0.01)]
    assert curves("work") == [near([(r[1], r[9]) for r in rows], 0.01, 0.02)]
    assert "estimate is along one" in plot(table, table, flags=("-T", 300), status=2).stderr


def test_tables_that_cannot_be_drawn_are_named() -> None:
    assert "no column holds a variable" in plot(text_of([[0, 0]], "step time[ps]"), status=2).stderr
    assert "line 24: a gap needs" in plot(CLEAN + "# gap: {first: 3}\n", status=2).stderr
    Path("a.dat.gz").write_bytes(gzip.compress(CLEAN.encode()))
    mdtug("plot", "a.dat.gz", "-o", "out.svg")
    Path("a.dat.gz").write_bytes(gzip.compress(CLEAN.encode())[:-20])
    message = mdtug("plot", "a.dat.gz", "-o", "out.svg", status=2).stderr
    assert "a.dat.gz: its gzip data are truncated" in message


def lines_of(rows: Rows) -> str:
    return text_of(rows).split("\n", 2)[2]


ROWS = pull(0.2)
FROM_ZERO = [[*row[:6], row[6] - ROWS[12][6]] for row in ROWS[12:]]
ANEW = [[row[0] + 12, row[1] + 0.024, *row[2:]] for row in ROWS]
NEW = text_of([]) + STATED + lines_of(ROWS[:8])
GAP = "# gap: {first: 8, last: 11}\n"
BROKEN = {
    "stated gap": (NEW + GAP + lines_of(ROWS[12:]), "steps 8 to 11 ran with no bias"),
    "gap at the end": (NEW + GAP, "steps 8 to 11 ran with no bias"),
    "stated reset": (NEW + "# reset: {step: 7}\n" + lines_of(ROWS[7:]), "reset to 0 at step 7"),
    "missing rows": (text_of(ROWS[:8] + ROWS[12:]), "steps 8 to 11 have no rows"),
    "work from zero": (text_of(ROWS[:13] + FROM_ZERO), "work jumps at line 16"),
    "work from zero between rows": (text_of(ROWS[:13] + FROM_ZERO[1:]), "reset to 0 at step 13"),
    "target from zero too": (text_of(ROWS[:13] + ANEW), "reset to 0 at step 12"),
    "steps from zero": (text_of(ROWS[:13] + ROWS), "were reset at line 16"),
    "reset between writers": (text_of(ROWS[:13]) + STATED + lines_of(FROM_ZERO[1:]), "at step 13"),
}


@pytest.mark.parametrize("form", BROKEN)
def test_a_broken_pull_is_named_and_gives_no_free_energy(form: str) -> None:
    table, words = BROKEN[form]
    assert plot(table).stderr.count(words) == 1
    message = plot(pull(0.1), table, flags=("-T", 300), status=2).stderr.splitlines()[-1]
    assert "1.dat is not one unbroken pull" in message and words in message
    assert plot(pull(0.1), table).stdout == ""


def test_every_gap_is_named() -> None:
    second = "# gap: {last: 17, first: 15}\n"
    said = plot(NEW + GAP + lines_of(ROWS[12:15]) + second + lines_of(ROWS[18:])).stderr
    assert re.findall(r"steps (\d+) to (\d+)", said) == [("8", "11"), ("15", "17")]


@pytest.mark.parametrize(
    "table",
    [
        SAME["restarted"],
        SAME["torn and continued"],
        text_of(ROWS[:8] + ROWS[9::2] + ROWS[20:]),
        NEW + GAP + lines_of(ROWS[12:15] + ROWS[5:]),
        NEW + "# gap: in the membrane\n# later: {step: 3}\n" + lines_of(ROWS[8:]),
    ],
    ids=["restarted", "torn", "new interval", "gap that was run again", "other comments"],
)
def test_a_pull_that_was_continued_exactly_gives_one(table: str) -> None:
    done = plot(pull(0.1), table, flags=("-T", 300))
    assert estimates(done)[-1]["mean_work"] == 3 and "a gap" not in done.stderr
