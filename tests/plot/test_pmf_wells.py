"""mdtug pmf on the tables of real runs, in potentials whose profiles are known exactly."""

import itertools
from pathlib import Path

import numpy as np
import wells
from pictures import curves
from profiles import KT, LINE, TARGETS, check_coverage, pmf, save


def run_each(springs: list[str], steps: int, starts=None, **options) -> list[str]:
    for i, spring in enumerate(springs):
        start = {"start": starts[i]} if starts else {}
        client = f"{{type: harmonic, {spring}, table: {i}.dat, output_every: 5}}"
        wells.run(Path(), client, steps=steps, seed=i + 1, name=f"run{i}", **start, **options)
    return [f"{i}.dat" for i in range(len(springs))]


def rms(values) -> float:
    return float(np.sqrt(np.mean(np.square(values))))


def test_windows_along_a_line() -> None:
    """Every window starts in the left well, so most have a start to drop."""
    names = run_each([f"variables: x, k: 30, target: {at:.2f}" for at in TARGETS], 12_000)
    found = pmf(names, "--bin", 0.1, "--plot", "out.svg")
    assert found.text.splitlines()[1] == "# x[A] free_energy[kcal/mol] error[kcal/mol]"
    assert found.points.min() < -1.3 and found.points.max() > 1.3 and found.warnings == ""
    assert rms(found.misses(wells.along_x, 0.1)) < 0.15
    assert np.abs(found.scores(wells.along_x, 0.1)).max() < 4


def test_their_errors_cover_the_truth() -> None:
    """Each long run is cut into 40, which make as many sets of windows."""
    names = run_each([f"variables: x, k: 30, target: {at:.2f}" for at in TARGETS], 60_000)
    tables = [Path(name).read_text().splitlines(keepends=True) for name in names]
    sets = (
        ["".join(lines[:4] + lines[first : first + 300]) for lines in tables]
        for first in range(4, 12_000, 300)
    )
    check_coverage([pmf(save(each), "--bin", 0.1).scores(wells.along_x, 0.1) for each in sets])


def test_windows_around_a_circle() -> None:
    targets = range(-150, 181, 30)
    springs = [f"variables: phi, k: 0.006, target: {at}" for at in targets]
    names = run_each(springs, 12_000, [wells.on_ring(at) for at in targets], potential="ring")
    found = pmf(names, "--bin", 10, "--plot", "out.svg")
    assert list(found.points[:, 0]) == list(range(-170, 181, 10)) and found.warnings == ""
    assert len(curves("overlap")) == len(targets)
    assert rms(found.misses(wells.around_ring, 10)) < 0.2
    assert np.abs(found.scores(wells.around_ring, 10)).max() < 4


def test_windows_in_a_plane() -> None:
    targets = list(itertools.product(np.linspace(-1.4, 1.4, 8).round(2).tolist(), (-0.6, 0, 0.6)))
    springs = [f"variables: [x, y], k: [25, 8], target: [{x}, {y}]" for x, y in targets]
    found = pmf(run_each(springs, 6000, targets), "--bin", 0.2, "--plot", "out.svg")
    assert len(found.energy) > 100 and found.warnings == ""
    assert np.median(np.abs(found.misses(wells.in_plane, 0.2))) < 0.15
    assert rms(found.scores(wells.in_plane, 0.2)) < 2


def test_pulls_over_the_barrier() -> None:
    spring = "variables: x, k: 200, target: -1, start: 200, velocity: 0.001"
    found = pmf(run_each([spring] * 24, 2200), "--bin", 0.1, "--plot", "out.svg")
    assert "Jarzynski from 24 pulls" in found.text and len(found.energy) == 21

    def with_spring(target: float) -> float:
        return -KT * np.log(np.exp(-(wells.along_x(LINE) + 100 * (LINE - target) ** 2) / KT).sum())

    assert np.abs(found.scores(with_spring)).max() < 4
    assert rms(found.misses(wells.along_x)) < 0.2
