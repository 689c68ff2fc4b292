"""PLUMED under `mdtug check` and `mdtug replay`: inputs as people write them, and their files."""

import os
import shutil
import sys
from pathlib import Path

import pytest
from oracle import KERNEL, table
from product import ROOT, mdtug

sys.path.append(str(ROOT / "tests" / "cli"))
from systems import write_dcd, write_pdb, write_psf

DISTANCE = "d: DISTANCE ATOMS=1,2\n"
PRINTED = DISTANCE + "r: RESTRAINT ARG=d AT=0 KAPPA=200\nPRINT ARG=d,r.bias FILE=COLVAR\n"
ROWS = [[0, 0.2, 4], [0.002, 0.3, 9], [0.004, 0.4, 16]]


def write(text: str, keys: str = "", folder: str = ".") -> None:
    write_psf("s.psf", [12, 4, 1])
    write_dcd("t.dcd", [[(1, 0, 0), (x, 0, 0), (5, 5, 5)] for x in (19, 18, 17)], [20] * 3)
    Path(folder).mkdir(exist_ok=True)
    Path(folder, "plumed.dat").write_bytes(text.encode())
    Path("c.yaml").write_text(f"clients: [{{type: plumed, input: {folder}/plumed.dat, {keys}}}]")


def replay(*flags: object, status: int = 0) -> str:
    return mdtug("replay", "c.yaml", "-s", "s.psf", "-f", "t.dcd", *flags, status=status).stderr


def files() -> dict[Path, tuple[bytes, int]]:
    paths = (path for path in Path().rglob("*") if path.is_file())
    return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in paths}


@pytest.mark.parametrize(
    "text",
    [
        PRINTED,
        PRINTED.replace("\n", "\r\n"),
        "\ufeff" + PRINTED,
        PRINTED.replace("\n", "  \n"),
        PRINTED.rstrip(),
    ],
)
def test_a_replay_prints_each_frame(text: str) -> None:
    write(text)
    replay()
    assert table("COLVAR") == ROWS


def test_each_replica_has_its_own_files() -> None:
    write(PRINTED + "PRINT ARG=d FILE=d.dat\n")
    for replica in (0, 1):
        replay("--set", "replicas={count: 2}", "--replica", replica)
    assert table("COLVAR-0") == table("COLVAR-1") == ROWS and len(table("d-1.dat")) == 3
    assert not Path("COLVAR").exists()


def test_paths_start_at_the_inputs_folder() -> None:
    write("INCLUDE FILE=more.dat\n", "log: plumed.log", "sub")
    Path("sub/more.dat").write_text(PRINTED)
    assert "PLUMED:" not in replay("--first-step", 1000, "--stride", 500)
    assert [row[0] for row in table("sub/COLVAR")] == [2, 3, 4]
    assert "Action RESTRAINT" in Path("plumed.log").read_text()


def test_old_output_is_backed_up_unless_it_restarts() -> None:
    write(PRINTED)
    replay()
    replay()
    assert table("COLVAR") == table("bck.0.COLVAR") == ROWS
    write(PRINTED, "restart: true")
    replay()
    write("RESTART\n" + PRINTED)
    replay()
    assert table("COLVAR") == 3 * ROWS and not Path("bck.1.COLVAR").exists()


def test_a_stop_ends_a_replay_and_final_jobs_run() -> None:
    write(
        PRINTED + "COMMITTOR ARG=d BASIN_LL1=0.25 BASIN_UL1=1\n"
        "h: HISTOGRAM ARG=d GRID_MIN=0 GRID_MAX=1 GRID_BIN=10 BANDWIDTH=0.1\n"
        "DUMPGRID GRID=h FILE=histogram\n"
    )
    assert "PLUMED ends the run at step 1" in replay()
    assert table("COLVAR") == ROWS[:2]
    assert max(row[1] for row in table("histogram")) > 0


def test_the_temperature_reaches_a_tempered_bias() -> None:
    text = DISTANCE + "METAD ARG=d SIGMA=1 HEIGHT=1 PACE=1 BIASFACTOR=2"
    write(text + " TEMP=310 FILE=OWN")
    replay()
    write(text, "temperature: 310")
    replay()
    assert table("HILLS")[-1] == pytest.approx(table("OWN")[-1], rel=1e-5)
    assert table("HILLS")[-1][3] < 0.9 * table("HILLS")[0][3]


@pytest.mark.parametrize("flags", [(), ("-s", "s.psf")])
@pytest.mark.parametrize("first", ["", "RESTART\n"])
def test_check_touches_no_file(first: str, flags: tuple[str, ...], tmp_path: Path) -> None:
    text = PRINTED + (
        "METAD ARG=d SIGMA=1 HEIGHT=1 PACE=1 GRID_MIN=0 GRID_MAX=9 GRID_WFILE=GRID GRID_WSTRIDE=1\n"
        f"PRINT ARG=d FILE={tmp_path}/far.gz\nDUMPATOMS ATOMS=1-3 FILE=atoms.xtc\n"
    )
    write(text, "log: plumed.log")
    replay()
    write(first + text + "PRINT ARG=d FILE=NEW\n", "log: plumed.log")
    before = files()
    mdtug("check", "c.yaml", *flags)
    assert files() == before


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("e: ENERGY\nRESTRAINT ARG=e AT=0 KAPPA=1", "ENERGY cannot be served"),
        ("e: EXTRACV NAME=lambda", "EXTRACV cannot be served"),
        ("EFFECTIVE_ENERGY_DRIFT PRINT_STRIDE=1 FILE=drift", "EFFECTIVE_ENERGY_DRIFT cannot be"),
        ("e: ENSEMBLE ARG=d", "ENSEMBLE cannot be served"),
        ("RESTRAIN ARG=d", "RESTRAIN"),
        ("RESTRAINT ARG=d AT=0 KAPA=1", "KAPA=1"),
        ("e: DISTANCE ATOMS=1,4", "out of range"),
        ("INCLUDE FILE=absent.dat", "absent.dat"),
        ("PRINT ARG=d FILE=absent/COLVAR", "cannot write absent/COLVAR"),
        ("PRINT ARG=d FILE=plumed.dat", "also an input or another output"),
    ],
)
def test_a_bad_input_is_named_and_loses_nothing(line: str, words: str) -> None:
    write(PRINTED + line + "\n")
    Path("COLVAR").write_text("precious")
    before = files()
    message = replay(status=2).splitlines()[-1]
    assert words in message and "plumed.dat" in message
    assert files() == before


def test_check_parses_without_a_structure() -> None:
    write("RESTRAIN ARG=d\n")
    assert "RESTRAIN" in mdtug("check", "c.yaml", status=2).stderr
    write("d: DISTANCE ATOMS=1,5000000\n")
    assert "checked only up to there" in mdtug("check", "c.yaml").stderr


def test_unknown_charges_are_not_taken_for_zero() -> None:
    write("p: DIPOLE GROUP=1-3\nPRINT ARG=p FILE=COLVAR\n")
    write_pdb("s.pdb", [(0, 0, 0), (1, 0, 0), (2, 0, 0)], [1, 1, 1])
    assert "name a PSF" in mdtug("check", "c.yaml", "-s", "s.pdb", status=2).stderr


def test_two_inputs_run_side_by_side_but_share_no_file() -> None:
    write(PRINTED, folder="a")
    shutil.copytree("a", "b")
    both = "clients: [{type: plumed, input: a/plumed.dat}, {type: plumed, input: %s/plumed.dat}]"
    Path("c.yaml").write_text(both % "b")
    replay()
    assert table("a/COLVAR") == table("b/COLVAR") == ROWS
    Path("c.yaml").write_text(both % "a")
    assert "another output" in replay(status=2)


def test_the_kernel_comes_from_the_key_or_the_environment(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.delenv("PLUMED_KERNEL")
    write(PRINTED)
    assert "PLUMED_KERNEL" in replay(status=2)
    assert "is not parsed" in mdtug("check", "c.yaml").stderr
    write(PRINTED, "kernel: s.psf")
    assert "cannot load the PLUMED kernel" in replay(status=2)
    write(PRINTED, f"kernel: {os.environ['TUG_BUILD']}/lib/libmdtug.so")
    assert "is not a PLUMED kernel" in replay(status=2)
    monkeypatch.setenv("PLUMED_KERNEL", "absent.so")
    write(PRINTED, f"kernel: {KERNEL}")
    replay()
    assert table("COLVAR") == ROWS
