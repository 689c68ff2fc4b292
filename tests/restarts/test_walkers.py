"""Walkers that share one bias through a folder, and that die, join late or go back."""

import contextlib
import os
import shutil
from pathlib import Path

import numpy as np
import pytest
from histories import records, sum_of_hills
from product import mdtug as command
from walk import START, rows, walking

CONFIG = """variables:
  d: {type: distance, groups: [index 0 1, index 10 11]}
clients:
  - {type: %s, variables: d, pace: 10, temperature: 300, walkers: ../common, share_every: 20,
     table: t, state: s}
"""
META = CONFIG % "metadynamics, sigma: 0.1, height: 0.05, bias_factor: 5"
ABF = CONFIG % "abf, lower: 0, upper: 20, width: 0.5"


class Walker:
    """Each has a folder and a simulation of its own, which `with` makes the present ones."""

    def __init__(self, stack, number, config=META, **options):
        self.folder = Path(str(number)).absolute()
        self.folder.mkdir(exist_ok=True)
        self.name = f"walk{number}"
        with self:
            options.setdefault("positions", START * (1 + number / 200))
            self.manager = walking(config, name=self.name, **options)
            self.walk = self.manager.__enter__()
        stack.callback(self.end)

    def __enter__(self):
        os.chdir(self.folder)

    def __exit__(self, *exception):
        os.chdir(self.folder.parent)

    def end(self):
        with self:
            self.manager.__exit__(None, None, None)

    def run(self, until):
        self.walk.run(until)
        command("status", self.name)  # which is answered once the step's files are written

    def replace_sidecar(self):
        with self:
            self.walk.kill()
            self.walk.attach()

    def said(self):
        return (self.folder / "said").read_text()

    def records(self):
        return records(self.folder / "s.history")

    def values(self):
        return sorted(map(tuple, self.records()["v"]))


@pytest.fixture
def stack():
    with contextlib.ExitStack() as exits:
        yield exits


@pytest.mark.parametrize("config", [META, ABF], ids=["metadynamics", "abf"])
def test_each_gets_every_record_once_through_kills_deaths_and_late_starts(stack, config):
    first, second = Walker(stack, 1, config), Walker(stack, 2, config, status=-9)
    for until in (31, 41, 65):
        first.run(until)
        second.run(until)
        first.replace_sidecar()
    second.walk.kill()
    with next(Path("common").iterdir()).open("ab") as torn:
        torn.write(b"\0" * 13)
    late = Walker(stack, 3, config)
    late.run(1)
    assert len(late.records()) == 12
    late.run(35)
    first.run(106)
    late.run(39)
    late.walk.step = 41  # past the step of its next record, to that of its next look
    late.run(42)
    assert first.values() == late.values() and len(set(late.values())) == 10 + 6 + 3
    assert "warning" not in first.said()


def test_a_walker_feels_the_hills_of_all(stack):
    first, second = Walker(stack, 1), Walker(stack, 2)
    for until in range(25, 126, 25):
        first.run(until)
        second.run(until)
    hills = first.records()
    assert hills["imported"].sum() == 9
    for step, _, position, _, _, energy, _ in rows("1/t"):
        felt = hills[hills["step"] < step]
        assert energy == pytest.approx(sum_of_hills(felt, position, 0.1, 0), abs=1e-4)
    assert "imported: 9" in command("status", first.name).stdout


def test_a_walker_goes_back_to_a_checkpoint_with_no_need_of_the_folder(stack):
    other = Walker(stack, 2)
    other.run(60)
    with contextlib.ExitStack() as inner:
        first = Walker(inner, 1)
        first.run(100)
    expected = rows("1/t")
    shutil.move("common", "lost")
    again = Walker(stack, 1, positions=first.walk.checkpoints[45], step=45)
    again.run(100)
    assert np.array_equal(rows("1/t"), expected, equal_nan=True)


def test_what_a_walker_abandons_stays_in_the_bias_of_all(stack):
    first, second = Walker(stack, 1), Walker(stack, 2)
    first.run(55)
    second.run(5)
    first.walk.load(25)
    first.run(46)
    second.walk.step = 21
    second.run(22)
    assert first.values() == second.values() and len(second.values()) == 5 + 2


def test_a_folder_of_another_bias_is_refused_and_a_stray_file_is_named(stack):
    first = Walker(stack, 1)
    first.run(15)
    other = Walker(stack, 2, META.replace("sigma: 0.1", "sigma: 0.2"), status=2)
    assert "a folder of its own" in other.said()
    Path("common/walker-00000001.history").write_bytes(b"x" * 1000)
    Path("common/notes.txt").write_text("mine")
    first.run(65)
    assert first.said().count("a walker is left out") == 1 and len(first.records()) == 6


def test_a_walker_goes_on_alone_when_the_folder_goes(stack):
    first = Walker(stack, 1)
    first.run(5)
    Path("common").rmdir()
    first.run(45)
    assert first.said().count("warning") == 2 and len(first.records()) == 4
    Path("common").mkdir()
    first.run(65)
    assert records(next(Path("common").iterdir()))["step"].tolist() == [50, 60]
