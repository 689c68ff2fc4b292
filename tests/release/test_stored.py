"""Files that the release stored are continued as if the run had never stopped.

store.py made them. A folder's number is the step at which its run ended, and the longest run of a
kind is the unbroken one.
"""

import re
import shutil
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from builds import TODAY
from outputs import assert_close, data_lines, frames, rows
from product import mdtug
from runs import STORED, evaluate, job, scripted, sidecar, write_reference

CHECKPOINT_STEP, FRAME_INTERVAL = 200, 50


def copy_stored(name: str) -> None:
    shutil.copytree(STORED / name, ".", dirs_exist_ok=True)


def assert_rows_are_kept(name: str, folder: str) -> None:
    """Each row before the restart step is still there, to the letter."""
    old = data_lines(STORED / folder / name)[:-1]
    assert data_lines(name)[: len(old)] == old


def sections(settings: str) -> list[set[str]]:
    """The top-level lines of what `mdtug check` prints, and then each client's."""
    settings = re.sub(r"direction: \[(.*)\]", r"direction: \1", settings)  # read alike
    return [set(section.splitlines()) for section in settings.split("\n- ")]


@pytest.mark.parametrize("config", sorted(STORED.glob("conf/*.yaml")), ids=lambda path: path.name)
def test_a_config_keeps_its_settings_and_its_defaults(config: Path) -> None:
    then = config.with_suffix(".checked").read_text()
    now = mdtug("check", config).stdout.replace(str(STORED), "STORED")
    for old, new in zip(sections(then), sections(now), strict=True):
        assert old - new == set()


@pytest.mark.parametrize(
    ("files", "jobs"),
    [("peptide-200", [200]), ("peptide-200", [100, 100]), ("peptide-300", [200])],
    ids=["one job", "two jobs", "files that run past the checkpoint"],
)
def test_a_pull_goes_on_from_its_checkpoint(files: str, jobs: list[int]) -> None:
    copy_stored("peptide-200")
    copy_stored(files)
    for steps in jobs:
        flags = f"--restart checkpoint --checkpoint checkpoint --steps {steps}"
        job(TODAY, TODAY, "pull.yaml", flags)
    unbroken = STORED / "peptide-400"
    assert_close(rows("pull.dat"), rows(unbroken / "pull.dat"), 1e-6)
    assert_close(rows("smd.log"), rows(unbroken / "smd.log"), 2e-5)  # it has six digits
    # The release stored nothing from which a restraint's work, the last column, could go on.
    assert_close(rows("distance.dat")[:, :-1], rows(unbroken / "distance.dat")[:, :-1], 1e-6)
    for name in ("pull.dat", "smd.log", "distance.dat"):
        assert_rows_are_kept(name, "peptide-200")
    old_count = CHECKPOINT_STEP // FRAME_INTERVAL
    for name in ("frames.dcd", "frames.xyz"):
        now, expected = frames(name), frames(unbroken / name)
        assert np.array_equal(now[:old_count], expected[:old_count])
        matches = [np.abs(expected - frame).max((1, 2)).argmin() for frame in now]
        assert_close(now, expected[matches], 2e-4)
        assert np.diff(matches).max() == 1 and matches[-1] == len(expected) - 1  # none is missing
    for name in ("frames.psf", "frames.pdb"):
        assert Path(name).read_bytes() == (STORED / "peptide-200" / name).read_bytes()


def test_a_journal_keeps_live_changes_a_last_step_and_a_reference_file() -> None:
    copy_stored("pulls-10")
    write_reference()
    with scripted(TODAY.python_path) as engine, sidecar(TODAY, "pull.yaml") as steering:
        evaluate(engine, range(10, 21))
        engine.finish()
        steering.finish()
    for name in ("changed.dat", "limited.dat", "from-file.dat"):
        assert_close(rows(name), rows(STORED / "pulls-20" / name), 1e-9)
        assert_rows_are_kept(name, "pulls-10")


def test_a_journal_is_still_refused_for_another_pull() -> None:
    copy_stored("pulls-10")
    write_reference()
    config = Path("pull.yaml")
    config.write_text(config.read_text().replace("velocity: 0.05", "velocity: 0.06"))
    with scripted(TODAY.python_path) as engine, sidecar(TODAY, "pull.yaml") as steering:
        print(10, file=engine.stdin, flush=True)
        assert steering.wait(120) == 2 and "changed.state" in steering.said()
    assert Path("changed.state").read_bytes() == (STORED / "pulls-10/changed.state").read_bytes()


@pytest.mark.parametrize("name", ["pull.dat", "distance.dat"])
def test_a_table_is_plotted(name: str) -> None:
    mdtug("plot", STORED / "peptide-400" / name, "-o", "plot.svg")
    assert "kcal/mol" in "".join(ElementTree.parse("plot.svg").getroot().itertext())


def test_a_trajectory_is_replayed_with_its_structure() -> None:
    copy_stored("peptide-200")
    Path("copy.yaml").write_text("clients: [{type: stream, select: name CA, xyz: copy.xyz}]")
    mdtug("replay", "copy.yaml", "-s", "frames.psf", "-f", "frames.dcd")
    assert_close(frames("copy.xyz"), frames("frames.xyz"), 2e-4)
