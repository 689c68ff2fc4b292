"""What a page is sent of a stored trajectory, against the same frames read here."""

import struct
from pathlib import Path

import numpy as np
import pytest
from bundled import steered
from watching import Page, watching

BOX, PEPTIDE, TRACE = 18, 57, 8


@pytest.fixture
def stored():
    """Frames as the engine has them, and the flags that show them."""
    with steered("--steps 40", "  - {type: stream, every: 10, dcd: a.dcd}\n") as (_, sidecar):
        assert sidecar.wait(60) == 0
    data = Path("a.dcd").read_bytes()
    count = sum(
        line.startswith(("ATOM", "HETATM")) for line in Path("a.pdb").read_text().split("\n")
    )
    frames, size = struct.unpack_from("=i", data, 8)[0], 56 + 12 * (count + 2)
    words = np.frombuffer(data[-frames * size :], "f4").reshape(frames, -1)[:, 14:]
    return words.reshape(frames, 3, -1)[:, :, 1:-1].transpose(0, 2, 1), [
        "-s",
        "a.psf",
        "-f",
        "a.dcd",
    ]


def shown(page, *wish):
    page.show(*wish)
    frame = page.wait("positions")
    return page.latest["atoms"], frame


def nearest(differences):
    return differences - BOX * np.round(differences / BOX)


@pytest.mark.parametrize("select", ["all", "protein", "name OH2 OW O and water"])
def test_each_frame_is_the_file_s_with_whole_molecules_around_the_centre(stored, select):
    positions, flags = stored
    with watching(*flags) as watch, Page(watch) as page:
        assert page.wait("runs")["stored_frames"] == len(positions) == 5
        atoms, _ = shown(page, "atoms", select, "resid 1 and protein")
        for number in (3, 1, 4):
            page.send("seek", number)
            frame = page.wait("positions", lambda frame, n=number: frame.number == n)
            assert frame.step == 10 * number and np.allclose(frame.cell, BOX * np.eye(3))
            assert abs(nearest(frame.xyz - positions[number][atoms.ids])).max() < 1e-3
            ends = frame.xyz[atoms.bonds]
            assert np.linalg.norm(ends[:, 0] - ends[:, 1], axis=1).max(initial=0) < 2
            water = frame.xyz[atoms.ids >= PEPTIDE]
            assert abs(water - frame.center).max(initial=0) < BOX / 2 + 1
        assert (len(atoms.ids) == PEPTIDE) == (select == "protein")


def test_a_trace_sends_one_atom_of_each_residue_joined_in_order(stored):
    with watching(*stored[1]) as watch, Page(watch) as page:
        atoms, frame = shown(page, "trace", "protein", "")
        assert len(atoms.ids) > 3 and all(atoms.kinds & TRACE)
        assert atoms.bonds.tolist() == [[j, j + 1] for j in range(len(atoms.ids) - 1)]
        assert np.allclose(np.linalg.norm(np.diff(frame.xyz, axis=0), axis=1), 3.8, atol=0.3)
        page.send("pick", atoms.ids[1])
        assert page.wait("atom")["name"] == "CA"
        assert page.latest["atom"]["resid"] == 2


def test_a_selection_by_distance_follows_the_frames(stored):
    positions, flags = stored
    with watching(*flags) as watch, Page(watch) as page:
        shown(page, "atoms", "pbwithin 5 of index 0", "")
        for number in (4, 2):
            page.send("seek", number)
            page.wait("positions", lambda frame, n=number: frame.number == n)
            distances = np.linalg.norm(nearest(positions[number] - positions[number][0]), axis=1)
            assert page.latest["atoms"].ids.tolist() == np.flatnonzero(distances <= 5).tolist()


def test_a_bad_selection_is_named_and_the_view_stays_and_an_empty_one_is_none(stored):
    with watching(*stored[1]) as watch, Page(watch) as page:
        shown(page, "atoms", "protein", "")
        assert "protien" in page.ask("show", "atoms", "protien", "")
        assert "the centre" in page.ask("show", "atoms", "all", "name (")
        page.send("seek", 2)
        assert len(page.wait("positions", lambda frame: frame.number == 2).xyz) == PEPTIDE
        assert len(shown(page, "atoms", "none", "none")[1].xyz) == 0


def test_a_file_with_no_cell_or_bonds_is_shown_as_it_is():
    Path("a.xyz").write_text("3\n\nO 0 0 0\nH 0.96 0 0\nAr 900 0 -7\n")
    with watching("-s", "a.xyz", "-f", "a.xyz") as watch, Page(watch) as page:
        frame = page.wait("positions")
        assert np.allclose(frame.xyz, [[0, 0, 0], [0.96, 0, 0], [900, 0, -7]], atol=0.01)
        assert page.latest["atoms"].bonds.tolist() == [[0, 1]]
