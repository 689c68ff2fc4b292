"""mdtug.read_table."""

import gzip
import random
from pathlib import Path

import mdtug
import numpy as np
import pytest

pytestmark = pytest.mark.filterwarnings("error")
HEAD = "# mdtug table, version 1\n# step time[ps] phi.position[deg]\n"
CLEAN = HEAD + "# bias: {type: force, step: 0}\n0 0 nan\n10 0.02 -1e-3\n"


def read(text: str | bytes) -> mdtug.Table:
    Path("t.dat").write_bytes(text.encode() if isinstance(text, str) else text)
    return mdtug.read_table("t.dat")


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", " \n\n  ").replace("0 ", "0\t"),
        CLEAN + CLEAN,
    ],
)
def test_columns_by_name(text: str) -> None:
    table = read(text)
    assert table.units == {"step": "", "time": "ps", "phi.position": "deg"} and not table.gaps
    np.testing.assert_array_equal(list(table.values()), [[0, 10], [0, 0.02], [np.nan, -0.001]])


def test_later_rows_replace_earlier_ones() -> None:
    chance = random.Random(1)
    for _ in range(100):
        steps = [chance.randrange(8) for _ in range(chance.randrange(12))]
        kept: list[int] = []
        for row, step in enumerate(steps):
            kept = [earlier for earlier in kept if steps[earlier] < step] + [row]
        table = read(HEAD + "".join(f"{step} {row} 0\n" for row, step in enumerate(steps)))
        assert table["time"].tolist() == kept


@pytest.mark.parametrize("end", ["20 0.04", "20 0.04 1", "20 0.04 1e-\n", "20 0.04 -\n", "2\n"])
def test_a_row_that_is_cut_short(end: str) -> None:
    with pytest.warns(UserWarning, match="t.dat: line 6 is cut short"):
        assert read(CLEAN + end)["step"].tolist() == [0, 10]


def test_gaps_and_resets_count_unless_they_were_run_again() -> None:
    broken = CLEAN + "# gap: {first: 11, last: 29}\n# reset: {step: 30}\n30 0 0\n"
    with pytest.warns(UserWarning) as caught:
        assert read(broken).gaps == [(11, 29)]
    assert [str(warning.message) for warning in caught] == [
        "t.dat: steps 11 to 29 ran with no bias",
        "t.dat: the work starts again at step 30",
    ]
    with pytest.warns(UserWarning, match="steps 11 to 19"):
        assert read(broken + "20 0 0\n").gaps == [(11, 19)]
    assert read(broken + "10 0 0\n").gaps == []


def test_a_profile_keeps_every_row() -> None:
    profile = read("# mdtug profile, version 1\n# step[A] free_energy[kcal/mol]\n1 0\n1 2\n")
    assert profile["free_energy"].tolist() == [0, 2]
    with pytest.raises(KeyError, match="step, free_energy"):
        profile["error"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no line names the columns"),
        (gzip.compress(CLEAN.encode()), "line 1: neither a table nor a profile"),
        (CLEAN.replace("version 1", "version 2"), "line 1: version 2"),
        (CLEAN.replace("phi.position", "time"), "line 2: .* each once"),
        (CLEAN + "20 0,04 1\n", "line 6: .*'0,04'"),
        (CLEAN + "nan 0 1\n", "line 6: the step"),
        (CLEAN + "20 0 1 2\n", "line 6: 4 values"),
        (CLEAN + CLEAN.replace("deg", "A"), "line 7: a table with other columns"),
        pytest.param(CLEAN + "1" * 70000, "line 6: longer than", id="long"),
    ],
)
def test_mistakes(text: str | bytes, cause: str) -> None:
    with pytest.raises(mdtug.InputError, match=f"t.dat: {cause}"):
        read(text)
