"""mdtug pmf on the states of real runs of metadynamics and ABF, in potentials whose profiles are
known exactly. PMF_SETS asks for more runs, and `-s` prints how often the errors cover the truth."""

import os
from pathlib import Path

import numpy as np
import pytest
import wells
from histories import HEADER_BYTES
from pictures import curves
from product import mdtug
from profiles import check_coverage, pmf

SETS = int(os.environ.get("PMF_SETS", 32))
HILLS = "type: metadynamics, height: 0.2, pace: 25, bias_factor: 6"
ALONG_X = {
    "metadynamics": f"{HILLS}, variables: x, sigma: 0.15",
    "abf": "type: abf, variables: x, lower: -1.4, upper: 1.4, width: 0.1, oscillation: 30, pace: 2",
}
AROUND_RING = {
    "metadynamics": f"{HILLS}, variables: phi, sigma: 12",
    "abf": "type: abf, variables: phi, width: 10, oscillation: 30, pace: 2",
}
IN_PLANE = {
    "metadynamics": f"{HILLS}, variables: [x, y], sigma: 0.2",
    "abf": "type: abf, variables: [x, y], lower: [-1.4, -1], upper: [1.4, 1], width: 0.2, "
    "oscillation: 30, pace: 2",
}
each_method = pytest.mark.parametrize("method", ALONG_X)


def run(keys: str, steps: int, seed: int = 1, name: str = "s", kelvin=300, **options) -> str:
    Path(name).unlink(missing_ok=True)
    own_seed = f", seed: {seed}" if "abf" in keys else ""
    client = f"{{{keys}{own_seed}, temperature: {kelvin}, state: {name}}}"
    wells.run(Path(), client, steps=steps, seed=seed, **options)
    return name


def spread(found, exact) -> float:
    """Of the misses, where the profile is within 4 kcal/mol of its lowest."""
    return float(np.std(found.misses(exact)[found.energy < 4]))


@each_method
def test_the_errors_along_a_line_cover_the_truth(method: str) -> None:
    found = [pmf([run(ALONG_X[method], 60_000, seed + 1)]) for seed in range(SETS)]
    assert max(spread(each, wells.along_x) for each in found) < 0.25
    assert all(each.points.min() < -1.3 and each.points.max() > 1.3 for each in found)
    check_coverage([each.scores(wells.along_x) for each in found])


@each_method
def test_around_a_circle(method: str) -> None:
    state = run(AROUND_RING[method], 150_000, potential="ring", start=wells.on_ring(0))
    found = pmf([state], "--bin", 10, "--plot", "out.svg")
    assert list(found.points[:, 0]) == list(range(-170, 181, 10)) and curves("free-energy")
    assert spread(found, wells.around_ring) < 0.2


@each_method
def test_in_a_plane(method: str) -> None:
    found = pmf([run(IN_PLANE[method], 150_000)], "--bin", 0.2, "--plot", "out.svg")
    assert (found.energy < 4).sum() > 70 and spread(found, wells.in_plane) < 0.2


@each_method
def test_a_walker_s_records_count_once(method: str) -> None:
    keys = f"{ALONG_X[method]}, walkers: shared"
    first, second = (run(keys, 20_000, seed, f"walker{seed}") for seed in (1, 2))
    alone, both = pmf([second]), pmf([first, second])
    assert (
        alone.text.splitlines()[2] == both.text.splitlines()[2] != pmf([first]).text.splitlines()[2]
    )
    assert spread(both, wells.along_x) < 0.3


def refusal(*files: str) -> str:
    said = mdtug("pmf", *files, "-o", "pmf.out", status=2).stderr
    assert not Path("pmf.out").exists()
    return said


def test_what_gives_no_one_profile_is_named() -> None:
    hills = run(ALONG_X["metadynamics"], 5000)
    assert "different methods" in refusal(hills, run(ALONG_X["abf"], 500, name="abf"))
    assert "320 K" in refusal(hills, run(ALONG_X["metadynamics"], 5000, 2, "warm", 320))
    assert "a profile with errors needs" in refusal(run(ALONG_X["metadynamics"], 500, name="few"))
    history = Path(f"{hills}.history")
    whole = history.read_bytes()
    history.write_bytes(whole[:HEADER_BYTES] + whole[HEADER_BYTES + 40 :])
    assert "lacks hills" in refusal(hills)
    history.unlink()
    assert "there is no s.history" in refusal(hills)
