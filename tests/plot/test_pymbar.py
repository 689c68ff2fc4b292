"""mdtug pmf against pymbar, on the very rows that it says it kept."""

import itertools

import numpy as np
import profiles
import pytest
from profiles import KT, TARGETS, header, pmf, rows_of, save, wrapped

pymbar = pytest.importorskip("pymbar")
PLANE = list(itertools.product(np.linspace(-1.3, 1.3, 7), (-0.5, 0, 0.5)))
CASES = {
    "line": (["x"], profiles.along_x, TARGETS, 30, 0, 0.1, 1e-4),
    "circle": (["phi"], profiles.around_ring, range(-150, 181, 30), 0.006, 360, 10, 1e-4),
    "plane": (["x", "y"], profiles.in_plane, PLANE, 20, 0, 0.25, 3e-3),
}


@pytest.mark.parametrize("case", CASES)
def test_the_profile_and_its_errors(case: str) -> None:
    names, sample, targets, k, period, width, tolerance = CASES[case]
    rng = np.random.default_rng(4)
    runs = [
        sample(rng, at, k, 600 + 20 * i).reshape(-1, len(names)) for i, at in enumerate(targets)
    ]
    tables = [
        header(*names, period=period) + rows_of(run, at, k, period=period)
        for run, at in zip(runs, targets, strict=True)
    ]
    found = pmf(save(tables), "--bin", width)
    dropped = [int(line.split()[-4]) for line in found.listing.splitlines()[1:]]
    runs = [run[first:] for run, first in zip(runs, dropped, strict=True)]
    values = np.concatenate(runs)
    bias = [k / 2 / KT * (wrapped(values - at, period) ** 2).sum(axis=1) for at in targets]
    mbar = pymbar.MBAR(np.array(bias), [len(run) for run in runs], solver_protocol="robust")
    # Each bin is a state with no bias inside it, and an energy too high to matter outside.
    inside = (np.abs(wrapped(values - found.points[:, None], period)) < width / 2).all(axis=2)
    theirs = mbar.compute_perturbed_free_energies(np.where(inside, 0.0, 500.0))
    miss = np.abs(found.energy - KT * theirs["Delta_f"][found.zero]).max()
    ratio = np.delete(found.error, found.zero) / np.delete(
        KT * theirs["dDelta_f"][found.zero], found.zero
    )
    print(f"differs by {miss:.1g} kcal/mol; errors {np.percentile(ratio, [0, 50, 100])} of theirs")
    assert miss < tolerance
    # The rows are independent, as pymbar's errors assume. Those from blocks have their own noise.
    assert np.median(ratio) == pytest.approx(1, abs=0.2) and 0.5 < ratio.min() < ratio.max() < 1.6
