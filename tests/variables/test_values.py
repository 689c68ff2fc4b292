"""The variables' values in `mdtug replay`, against values worked by hand and with NumPy."""

from pathlib import Path

import numpy as np
import pytest
from replays import (
    RECORD,
    TRICLINIC,
    Array,
    assert_recorded,
    cell_vectors,
    columns,
    replay,
    torsion,
    write_system,
    write_tumbling_chain,
)

FOUR = """\
variables:
  d: {type: distance, groups: [index 1, index 2]}
  a: {type: angle, groups: [index 0, index 1, index 2]}
  phi: {type: dihedral, groups: [index 0, index 1, index 2, index 3]}
"""


def record(names: str, more: str = "") -> str:
    return replay(f"{FOUR}{more}\nclients: [{{type: record, variables: [{names}], table: r.dat}}]")


def unit(vectors: Array) -> Array:
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


@pytest.mark.parametrize("bonded", [True, False])
@pytest.mark.parametrize("seed", range(4))
def test_wrapped_and_split_groups_in_a_triclinic_cell(seed: int, bonded: bool) -> None:
    chain, masses = write_tumbling_chain(seed, bonded)
    messages = replay(RECORD)
    p, q, r, s = (
        np.average(chain[:, g : g + 5], axis=1, weights=masses[g : g + 5]) for g in (0, 5, 10, 15)
    )
    d = np.linalg.norm(p - r, axis=1)
    a = np.degrees(np.arccos((unit(p - q) * unit(r - q)).sum(1)))
    # The last group's bearing, in a frame with z along the axis and x towards the first group.
    y = unit(np.cross(r - q, p - q))
    x = np.cross(y, unit(r - q))
    phi = np.angle(((s - r) * (x + 1j * y)).sum(1), deg=True)
    z = (s - q) @ [2, -1, 2] / 3
    assert_recorded({"a": a, "phi": phi})
    if bonded:
        assert "warning" not in messages
        assert_recorded({"d": d, "z": z, "gap": 2 * d - a / 2})
    else:  # a distance then takes its groups in the images that the file has them in
        assert f"but {d[0]:.1f} A with 'image: nearest'" in messages


def test_the_nearest_image_in_a_triclinic_cell() -> None:
    frames = np.random.default_rng(1).uniform(size=(200, 2, 3)) @ cell_vectors()
    write_system(frames, cell=TRICLINIC)
    replay(
        "variables: {d: {type: distance, groups: [index 0, index 1], image: nearest}}\n"
        "clients: [{type: record, variables: d, table: r.dat}]"
    )
    images = (np.indices((5, 5, 5)).reshape(3, -1).T - 2) @ cell_vectors()
    apart = (frames[:, 0] - frames[:, 1])[:, None] + images
    assert_recorded({"d": np.linalg.norm(apart, axis=2).min(1)})


def test_a_clockwise_turn_is_positive_and_trans_is_180() -> None:
    trans = [(1, 0, 0), (0, 0, 0), (0, 0, 2), (-1, -0.0, 2)]
    write_system([*map(torsion, (0, 60, 90, -90, -179)), trans])
    record("d, a, phi")
    assert_recorded({"d": [2] * 6, "a": [90] * 6, "phi": [0, 60, 90, -90, -179, 180]})


def test_degenerate_geometry_has_a_value() -> None:
    along = [(0, 1, 2, 3), (1, 0, 2, 1), (0, 0, 0, 0)]
    write_system([[(x, x, x) for x in frame] for frame in along])
    record("d, a, phi")
    assert_recorded({"d": [3**0.5, 12**0.5, 0], "a": [180, 0, 0], "phi": [0, 0, 0]})


def test_a_sum_is_periodic_if_it_takes_whole_multiples_of_periodic_terms() -> None:
    write_system([torsion(100), torsion(170), torsion(-170)])
    assert "warning" not in record("twice", "  twice: {type: sum, terms: {phi: 2}}")
    assert_recorded({"twice": [-160, -20, 20]})
    assert "{name: twice, type: sum, unit: deg, period: 360}" in Path("r.dat").read_text()
    assert "jumps whenever phi passes 180" in record(
        "half", "  half: {type: sum, terms: {phi: 0.5}}"
    )
    assert_recorded({"half": [50, 85, -85]})


def test_record_writes_each_variable_with_its_unit() -> None:
    write_system([torsion(10 * i, 1 + i) for i in range(5)])
    replay(
        f"{FOUR}  mix: {{type: sum, terms: {{d: 1, a: 1}}}}\n"
        "clients: [{type: record, variables: [phi, d, mix], output_every: 200, table: r.dat}]",
        *("--first-step", 100, "--stride", 100),
    )
    assert Path("r.dat").read_text().splitlines()[:5] == [
        "# mdtug table, version 1",
        "# step time[ps] phi[deg] d[A] mix[1]",
        "# variable: {name: phi, type: dihedral, unit: deg, period: 360}",
        "# variable: {name: d, type: distance, unit: A, period: 0}",
        "# variable: {name: mix, type: sum, unit: 1, period: 0}",
    ]
    assert list(columns()["step"]) == [200, 400]
    assert_recorded({"time": [0.4, 0.8], "phi": [10, 30], "d": [2, 4], "mix": [92, 94]})
