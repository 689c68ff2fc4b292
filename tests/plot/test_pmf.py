"""What mdtug pmf keeps, leaves out, names and refuses."""

import re
from pathlib import Path

import numpy as np
import pytest
import wells
from pictures import charts, curves, labels
from product import ROOT, mdtug
from profiles import (
    KT,
    TARGETS,
    along_x,
    around_ring,
    header,
    in_plane,
    pmf,
    refusal,
    rows_of,
    save,
    windows,
)


@pytest.fixture
def rng():
    return np.random.default_rng(7)


def listed(found, column: str) -> list[float]:
    names, *rows = (line.lstrip("#").split() for line in found.listing.splitlines())
    return [float(row[names.index(column)]) for row in rows]


def pulls(rng, count: int = 8, k: float = 1000, heading: int = 1) -> list[str]:
    targets = heading * np.linspace(-1, 1, 21)
    work = [
        (wells.along_x(targets) - wells.along_x(targets[0])) * (1 + i / 1e3) for i in range(count)
    ]
    lag = rng.normal(0, 0.02, (count, 21))
    return [
        header("x") + rows_of(targets + lag[i], targets[:, None], k, work=work[i])
        for i in range(count)
    ]


def test_the_windows_are_listed_with_their_springs_and_correlation(rng) -> None:
    found = pmf(save(windows(rng, count=4000, memory=0.8)))
    assert listed(found, "target") == pytest.approx(TARGETS) and set(listed(found, "k")) == {30}
    inefficiency = np.divide(listed(found, "rows"), listed(found, "independent"))
    assert inefficiency.mean() == pytest.approx(1.8 / 0.2, rel=0.15)
    assert max(listed(found, "dropped")) < 2000 and found.warnings == ""


def test_equilibration_is_dropped(rng) -> None:
    relaxing = 0.5 * np.exp(-np.arange(3000) / 200)
    tables = [header("x") + rows_of(along_x(rng, at, count=3000) - relaxing, at) for at in TARGETS]
    found = pmf(save(tables), "--bin", 0.1)
    assert min(listed(found, "dropped")) > 300
    assert np.abs(found.misses(wells.along_x, 0.1)).max() < 0.4


def test_short_windows_are_named(rng) -> None:
    found = pmf(save(windows(rng, count=300, memory=0.95)))
    assert "fewer than 25 independent samples" in found.warnings


def test_a_steep_profile_far_from_the_origin(rng) -> None:
    """A slope of 40 kcal/mol/A spans 2,000 kT, which no double can hold as a probability."""
    targets = 1000 + 0.15 * np.arange(200)
    runs = [(at, rng.normal(at - 40 / 30, np.sqrt(KT / 30), 300)) for at in targets]
    found = pmf(save([header("x") + rows_of(run, at) for at, run in runs]), "--bin", 0.02)
    assert np.polyfit(found.points[:, 0], found.energy, 1)[0] == pytest.approx(40, abs=0.08)


def test_windows_with_different_springs_and_one_with_none(rng) -> None:
    tables = windows(rng, TARGETS[:5], 20) + windows(rng, TARGETS[5:], 45) + windows(rng, [0], 0)
    found = pmf(save(tables), "--bin", 0.1)
    assert listed(found, "k") == [20] * 5 + [45] * 6 + [0]
    assert np.abs(found.scores(wells.along_x, 0.1)).max() < 4


def test_one_run_that_glides_from_window_to_window(rng) -> None:
    runs = [along_x(rng, at) for at in TARGETS]
    table = header("x")
    for i, (at, run) in enumerate(zip(TARGETS, runs, strict=True)):
        glide = np.linspace(at - 0.29, at, 50, endpoint=False)
        table += rows_of(glide - 0.4, glide[:, None], first=1050 * i)
        table += rows_of(run, at, first=1050 * i + 50)
    apart = pmf(save([header("x") + rows_of(r, at) for at, r in zip(TARGETS, runs, strict=True)]))
    found = pmf(save([table]))
    assert found.text == apart.text
    assert "550 of its 11550 rows are left out" in found.warnings
    assert "counts as 11 windows" in found.warnings


def test_a_change_of_k_makes_another_window(rng) -> None:
    later = rows_of(along_x(rng, -1, 60), -1, 60, first=1000)
    assert listed(pmf(save([windows(rng, [-1])[0] + later])), "k") == [30, 60]


@pytest.mark.parametrize("stated", [True, False])
def test_after_a_gap_a_window_settles_again(rng, stated: bool) -> None:
    tables = windows(rng)
    returning = along_x(rng, 0) + np.exp(-np.arange(1000) / 30)
    tables[5] += "# gap: {first: 1000, last: 1499}\n" * stated + rows_of(returning, 0, first=1500)
    if not stated:
        tables = [table.replace(header("x"), header()) for table in tables]
    found = pmf(save(tables), "--bin", 0.1)
    assert "5.dat: a gap: steps 1000 to 1499" in found.warnings
    assert listed(found, "first_step")[6] > 1560
    assert np.abs(found.scores(wells.along_x, 0.1)).max() < 4


SAME = {
    "crlf": lambda table: table.replace("\n", "\r\n"),
    "bom and tabs": lambda table: "\ufeff" + re.sub(r"(\d) ", "\\1\t", table),
    "torn": lambda table: table + "1000 2 0.",
    "restarted": lambda table: table + "".join(table.splitlines(keepends=True)[-300:]),
    "release 0.1.0": lambda table: table.replace(header("x"), header()),
}


@pytest.mark.parametrize("form", SAME)
def test_tables_as_they_are_really_left(rng, form: str) -> None:
    tables = windows(rng)
    clean = pmf(save(tables))
    found = pmf(save([SAME[form](table) for table in tables]))
    assert found.text.replace("position[A]", "x[A]") == clean.text


def test_the_order_of_the_files_does_not_matter(rng) -> None:
    names = save(windows(rng))
    ordered, shuffled = pmf(names), pmf(rng.permutation(names))
    assert shuffled.energy == pytest.approx(ordered.energy, abs=1e-5)
    assert shuffled.error == pytest.approx(ordered.error, rel=1e-2)


def test_windows_that_do_not_overlap_are_refused(rng) -> None:
    message = refusal(windows(rng, [-1.2, -1, -0.8, 0.8, 1]))
    assert "2.dat (target -0.8) and 3.dat (target 0.8) do not overlap" in message
    assert "fall into 2 sets" in message


def test_windows_that_barely_overlap_are_named(rng) -> None:
    found = pmf(save(windows(rng, [-1.2, -0.9, -0.6, 0.1], count=5000)))
    assert "2.dat (target -0.6) and 3.dat (target 0.1) barely overlap" in found.warnings


def test_a_circle_with_one_hole_is_joined_the_other_way(rng) -> None:
    """The targets go past 180, as a user may write them."""
    tables = [
        header("phi", period=360)
        + rows_of(around_ring(rng, at, 0.006, 2000), at, 0.006, period=360)
        for at in range(60, 301, 30)
    ]
    found = pmf(save(tables), "--bin", 10)
    assert 0 not in found.points and {-170, 180} <= set(found.points[:, 0]) and not found.warnings
    assert np.abs(found.scores(wells.around_ring, 10)).max() < 4


def at_kelvin(table: str, kelvin: float) -> str:
    return table.replace("step: 0}", f"step: 0, temperature: {kelvin}}}")


def test_stated_temperatures_must_agree(rng) -> None:
    tables = windows(rng)
    expected = pmf(save(tables)).text
    assert "state no temperature; give it with -T" in refusal(tables, "--bin", 0.1)
    tables = [at_kelvin(table, 300) for table in tables]
    mdtug("pmf", *save(tables), "-o", "pmf.out")
    assert Path("pmf.out").read_text() == expected
    assert "0.dat states a temperature of 300 K" in refusal(tables, "-T", 310)
    restart = at_kelvin(header("x"), 350) + rows_of(along_x(rng, 1.5), 1.5, first=1000)
    assert "changes from 300 to 350 K" in refusal([*tables[:-1], tables[-1] + restart])


def test_plot_heeds_them_too(rng) -> None:
    tables = [at_kelvin(table, 310) for table in pulls(rng)]
    done = mdtug("plot", *save(tables), "-o", "out.svg")
    assert "8 pulls at 310 K" in done.stdout and "assumes" not in done.stderr
    done = mdtug("plot", *save([*tables[:-1], at_kelvin(pulls(rng)[-1], 350)]), "-o", "out.svg")
    assert done.stdout == "" and "7.dat states a temperature of 350 K" in done.stderr


def test_a_spring_states_its_temperature() -> None:
    for kelvin in (300, 350):
        keys = f"variables: x, k: 30, target: -1, temperature: {kelvin}, table: {kelvin}.dat"
        wells.run(Path(), f"{{type: harmonic, {keys}}}", steps=99, kelvin=kelvin, name=f"t{kelvin}")
    message = mdtug("pmf", "300.dat", "350.dat", "-o", "pmf.out", status=2).stderr
    assert "350.dat states a temperature of 350 K" in message


@pytest.mark.parametrize("kelvin", [260, 350])
def test_a_wrong_temperature_shows_in_the_overlaps(rng, kelvin: int) -> None:
    said = pmf(save(windows(rng, count=2000, kt=KT * kelvin / 300))).warnings
    (implied,) = re.findall(r"would at about (\d+) K, and not at 300 K", said)
    assert int(implied) == pytest.approx(kelvin, abs=15)


def test_one_hot_window_is_named(rng) -> None:
    tables = windows(rng, count=3000)
    tables[3:4] = windows(rng, TARGETS[3:4], count=3000, kt=1.5 * KT)
    said = pmf(save(tables)).warnings
    assert "temperatures or systems are mixed" in said and "in 3.dat (target -0.6)" in said


def test_tables_that_do_not_belong_together(rng) -> None:
    first, second = windows(rng, [-1, -0.8])
    plane = header("x", "y") + rows_of(in_plane(rng, (-1, 0), 20, 100), (-1, 0))
    for other, words in [
        (first, "0.dat and 1.dat are the same trajectory"),
        (second.replace("name: x", "name: y"), "its variable is 'y'"),
        (second.replace(header("x"), header("x", period=360)), "its unit is 'deg'"),
        (plane, "the number of variables is 2"),
        (second.replace("harmonic", "wall"), "the table of 'wall'"),
        (pulls(rng)[0], "1.dat is no window"),
        (header("x") + rows_of(np.zeros(50), 1), "x never changes"),
        (header("x") + rows_of(along_x(rng, -1), -1, -30), "points away from the target"),
        ("# mdtug table, version 1\n# step time[ps] x[A]\n0 0 1\n", "the table of 'record'"),
        ("#! FIELDS time x\n0 1\n", "PLUMED's files do not state their bias"),
        ("", "1.dat: not the table of a spring"),
    ]:
        assert words in refusal([first, other])


def test_a_wall_of_the_release_is_not_taken_for_a_spring() -> None:
    values = np.sin(np.arange(500) / 20)
    assert "table of 'wall'" in refusal([header() + rows_of(values, 0, 30 * (values > 0)[:, None])])


def test_no_input_is_overwritten_or_counted_twice(rng) -> None:
    names = save(windows(rng))
    kept = Path(names[0]).read_text()
    for arguments, words in [
        (["-o", *names], "0.dat is a table, and would be lost"),
        ([*names, "-o", "./0.dat"], "also an input"),
        ([*names, "./0.dat", "-o", "p"], "given twice"),
        ([*names, "-o", "p.svg", "--plot", "p.svg"], "both name"),
        ([*names, "-o", "p", "--plot", "p.png"], "must end with .svg"),
    ]:
        assert words in mdtug("pmf", "-T", 300, *arguments, status=2).stderr
    assert Path(names[0]).read_text() == kept
    pmf(names)
    assert "a profile already" in mdtug("pmf", *names, "pmf.out", "-o", "p", status=2).stderr


@pytest.mark.parametrize(
    ("widths", "words"),
    [
        ([0], "not above 0"),
        (["wide"], "--bin"),
        ([1e-300], "give a wider --bin"),
        ([1e-4], "no bin has 10 rows"),
        ([1e300], "give a narrower --bin"),
        ([0.1, 0.1], "the profile has 1 variable"),
    ],
)
def test_a_bad_bin(rng, widths: list, words: str) -> None:
    flags = [word for width in widths for word in ("--bin", width)]
    assert words in refusal(windows(rng, count=200), "-T", 300, *flags)


@pytest.mark.parametrize("heading", [1, -1])
def test_pulls_are_zero_where_they_start(rng, heading: int) -> None:
    found = pmf(save(pulls(rng, heading=heading)), "--bin", 0.2)
    assert found.points[:, 0] == pytest.approx(np.linspace(-1, 1, 11))
    assert found.points[found.zero] == -heading and found.warnings == ""
    assert np.abs(found.misses(wells.along_x)).max() < 0.02


def test_faults_of_pulls_are_named(rng) -> None:
    assert "spring is soft" in pmf(save(pulls(rng, k=10))).warnings
    tables = pulls(rng)
    assert "only if there are several" in refusal(tables[:1])
    tables[2] = tables[2].replace("\n9 ", "\n# gap: {first: 9, last: 9}\n# ")
    assert "2.dat is not one unbroken pull (a gap: steps 9 to 9" in refusal(tables)


def test_a_pull_that_the_release_wrote() -> None:
    table = (ROOT / "tests/release/stored/peptide-400/distance.dat").read_text()
    rows = np.loadtxt(table.splitlines())
    other = header() + rows_of(rows[:, 2] + 0.1, rows[:, 3:4], 5, work=2 * rows[:, 6])
    other = re.sub(
        r"^(\d+) \S+", lambda m: f"{20 * int(m[1])} {0.04 * int(m[1])}", other, flags=re.M
    )
    found = pmf(save([table, other]))
    expected = -KT * np.log((np.exp(-rows[:, 6] / KT) + np.exp(-2 * rows[:, 6] / KT)) / 2)
    assert found.points[:, 0] == pytest.approx(rows[:, 3])
    assert found.energy == pytest.approx(expected, abs=1e-5)


def test_the_picture_reads_back_as_the_profile(rng) -> None:
    found = pmf(save(windows(rng)), "--plot", "out.svg")
    assert set(charts()) == {"free-energy", "convergence", "windows", "overlap"}
    band, line = map(np.array, curves("free-energy"))
    assert line == pytest.approx(np.column_stack([found.points, found.energy]), abs=0.01)
    assert band[: len(line), 1] == pytest.approx(found.energy + found.error, abs=0.01)
    assert len(curves("convergence")) == 4 and len(curves("windows")) == 11
    assert len(curves("overlap")) == 10 and "first 25%" in labels()


def test_the_overlap_of_two_gaussians(rng) -> None:
    """On a flat profile, with W the share of the one window at x, it is <W(1 - W)> / <W^2>."""
    spread = np.sqrt(KT / 30)
    tables = [header("x") + rows_of(rng.normal(at, spread, 20_000), at) for at in (0, 0.3)]
    pmf(save(tables), "--plot", "out.svg")
    x = np.linspace(-1, 1.3, 1000)
    one, other = (np.exp(-(((x - at) / spread) ** 2) / 2) for at in (0, 0.3))
    expected = (one * other / (one + other)).sum() / (one * one / (one + other)).sum()
    assert curves("overlap")[0][0][1] == pytest.approx(expected, abs=0.01)


def test_the_convergence_shows_a_run_that_changed(rng) -> None:
    """Half way through, the profile tilts by 1 kcal/mol/A, which is as if the targets moved."""
    runs = [np.append(along_x(rng, at), along_x(rng, at - 1 / 30)) for at in TARGETS]
    pmf(
        save([header("x") + rows_of(r, t) for r, t in zip(runs, TARGETS, strict=True)]),
        "--plot",
        "out.svg",
    )
    early, *_, final = (np.interp([-1, 1], *np.transpose(c)) for c in curves("convergence"))
    assert np.diff(early) == pytest.approx(1, abs=0.45) and np.diff(final) > np.diff(early) + 0.6


def test_a_map_has_each_variable_and_names_stay_text(rng) -> None:
    targets = [(x, y) for x in (-1.2, -0.8) for y in (-0.7, -0.3)]
    tables = [header("a<b&", "y") + rows_of(in_plane(rng, t, 20, 900), t, 20) for t in targets]
    found = pmf(save(tables), "--bin", 0.1, "--bin", 0.2, "--plot", "out.svg")
    assert [np.diff(np.unique(axis)).max() for axis in found.points.T] == pytest.approx([0.1, 0.2])
    assert set(charts()) == {"free-energy", "error", "convergence", "convergence-2", "overlap"}
    assert "a<b& (\u00c5)" in labels() and len(curves("overlap")) == 4
    assert min(y for _, y in curves("convergence")[-1]) == pytest.approx(0, abs=0.01)
