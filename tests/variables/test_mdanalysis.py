"""The variables' values against MDAnalysis, which reads the same wrapped files and joins them."""

import numpy as np
import pytest
from replays import RECORD, assert_recorded, replay, write_tumbling_chain

mda = pytest.importorskip("MDAnalysis")
pytestmark = pytest.mark.filterwarnings("ignore")


@pytest.mark.parametrize("seed", range(10, 14))
def test_wrapped_and_split_groups_in_a_triclinic_cell(seed: int) -> None:
    _, masses = write_tumbling_chain(seed)
    replay(RECORD)
    universe = mda.Universe.empty(20)
    universe.add_TopologyAttr("masses", masses)
    universe.add_TopologyAttr("bonds", [(i, i + 1) for i in range(19)])
    universe.load_new("t.dcd")
    centers = []
    for _ in universe.trajectory:
        mda.lib.mdamath.make_whole(universe.atoms)
        centers.append([universe.atoms[g : g + 5].center_of_mass() for g in (0, 5, 10, 15)])
    p, q, r, s = np.transpose(centers, (1, 0, 2))
    d = mda.lib.distances.calc_bonds(p, r)
    a = np.degrees(mda.lib.distances.calc_angles(p, q, r))
    phi = np.degrees(mda.lib.distances.calc_dihedrals(p, q, r, s))
    assert_recorded({"d": d, "a": a, "phi": phi, "gap": 2 * d - a / 2})
