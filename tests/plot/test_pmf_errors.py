"""Whether the standard errors of mdtug pmf cover the truth as often as they claim: 68% of the time
within one, and 95% within two. The points of one profile move together, so each case takes many
sets of windows or pulls. PMF_SETS asks for more, and `-s` prints the shares."""

import itertools
import os

import numpy as np
import pytest
import wells
from profiles import KT, check_coverage, correlated, header, in_plane, pmf, rows_of, save, windows

SETS = int(os.environ.get("PMF_SETS", 40))


@pytest.mark.parametrize(("count", "memory"), [(400, 0), (2000, 0.9)])
def test_windows(count: int, memory: float) -> None:
    """With this memory, 19 rows make one independent sample."""
    rng = np.random.default_rng(1)
    found = [pmf(save(windows(rng, count=count, memory=memory)), "--bin", 0.1) for _ in range(SETS)]
    check_coverage([each.scores(wells.along_x, 0.1) for each in found])
    assert np.mean([each.warnings != "" for each in found]) <= 0.15


def test_windows_in_a_plane() -> None:
    rng = np.random.default_rng(2)
    targets = list(itertools.product(np.linspace(-1.3, 1.3, 7), (-0.5, 0, 0.5)))

    def scores():
        tables = [
            header("x", "y") + rows_of(in_plane(rng, t, 20, 500, 0.6), t, 20) for t in targets
        ]
        return pmf(save(tables), "--bin", 0.25).scores(wells.in_plane, 0.25)

    check_coverage([scores() for _ in range(SETS // 2)])


@pytest.mark.parametrize(("pulls", "spread"), [(30, 1), (30, 2)])
def test_pulls(pulls: int, spread: float) -> None:
    """Gaussian work, whose mean lies variance / 2kT above the free energy. `spread` is in kT."""
    rng = np.random.default_rng(3)
    targets = np.linspace(-1, 1, 21)
    variance = (spread * KT) ** 2 * np.arange(21) / 20
    mean = wells.along_x(targets) - wells.along_x(-1) + variance / (2 * KT)

    def table() -> str:
        work = mean + np.cumsum([0, *(np.sqrt(variance[1]) * correlated(rng, 20))])
        values = targets + 0.02 * correlated(rng, 21)
        return header("x") + rows_of(values, targets[:, None], 1000, work=work)

    found = [pmf(save([table() for _ in range(pulls)])) for _ in range(2 * SETS)]
    check_coverage([each.scores(wells.along_x) for each in found])
    warned = np.mean(["too few" in each.warnings for each in found])
    assert warned > 0.9 if spread > 1.5 else warned < 0.1
