"""Several runs, minimisation, sidecars that come and go, and what the plugin refuses."""

import re
import signal
import socket
import struct
from pathlib import Path

import gas
import numpy as np
import pytest
from numpy.testing import assert_allclose
from product import mdtug
from stock_lammps import (
    PLUGIN,
    await_condition,
    load,
    run,
    sidecar,
    started,
    steer,
    tables,
    thermo,
)
from systems import write_psf

NVE = "fix nve all nve\n" + thermo("f_mdtug pe ke")
PULL = """clients:
- {type: smd, select: resid 1, k: 2, k2: 2, velocity: 0.1, direction: [0, 1, 0], table: pull.dat}
- {type: stream, every: 1, select: index 0, xyz: one.xyz}
"""


def output() -> str:
    return Path("lmp.out").read_text()


def hold(mark: str) -> str:
    """LAMMPS makes the file MARK, and waits until the test removes it."""
    return f"shell \"touch {mark}; timeout 200 sh -c 'while [ -e {mark} ]; do sleep .02; done'\"\n"


def test_several_runs_are_one() -> None:
    steer(gas.script() + load() + NVE + "run 30", PULL)
    whole = np.loadtxt("pull.dat")
    Path("pull.dat").unlink()
    Path("one.xyz").unlink()
    runs = "run 0\nrun 10\nrun 0\nrun 0\nrun 5 pre no\nrun 15"
    steer(gas.script() + load() + NVE + runs, PULL, 2)
    assert_allclose(np.loadtxt("pull.dat"), whole, rtol=1e-7, atol=1e-9)
    assert len(whole) == len(Path("one.xyz").read_text().splitlines()) / 3 == 31


def test_a_minimisation_feels_the_spring_and_takes_no_step() -> None:
    script = gas.script() + load() + NVE + "run 20\nminimize 0 0 15 500\nreset_timestep 20\nrun 1"
    before, found, _ = steer(script, PULL, 2)
    assert np.loadtxt("pull.dat")[:, 0].tolist() == list(range(22))
    assert len(Path("one.xyz").read_text().splitlines()) == 3 * 22
    assert found[0, 1] == pytest.approx(before[-1, 1]) and found[-1, 1] < 0.7 * found[0, 1]

    # The target has moved 2 A by step 20, and must stay there.
    start = "".join(f"variable {a} equal $(xcm(pulled,{a}):%.17g)\n" for a in "xyz")
    swap = "unfix mdtug\nfix own pulled spring tether 2 $x $(v_y+2:%.17g) $z 0\n"
    swap += "fix_modify own energy yes\n" + thermo("f_own pe ke")
    script = gas.script() + start + load() + NVE + "run 20\n" + swap + "minimize 0 0 15 500"
    assert_allclose(found, steer(script, PULL, 2)[1], rtol=0, atol=1e-7)


def test_a_sidecar_joins_and_leaves_between_runs() -> None:
    script = gas.script() + load(wait=0) + NVE
    script += "run 10\n" + hold("alone") + "run 10\n" + hold("steered") + "run 10"
    with started(script, 2) as lammps:
        await_condition(Path("alone").exists)
        assert "lmp" in mdtug("list").stdout
        with sidecar(gas.spring(1)) as attached:
            await_condition(lambda: "joining" in Path("lmp.err").read_text())
            Path("alone").unlink()
            await_condition(Path("steered").exists)
            attached.send_signal(signal.SIGINT)
            assert attached.wait(60) == 0
        Path("steered").unlink()
        assert lammps.wait(200) == 0, output()
    found = np.vstack(tables())
    script = gas.script() + "fix nve all nve\nrun 10\n" + gas.tether(1) + NVE + "run 10\n"
    _, steered, after = run(script + "unfix mdtug\n" + thermo("pe ke") + "run 10")
    assert not found[:11, 1].any() and not found[22:, 1].any()
    assert_allclose(found[11:22], steered, rtol=0, atol=1e-8)
    assert_allclose(found[22:, 2:], after[:, 1:], rtol=0, atol=1e-8)


@pytest.mark.parametrize(
    ("ranks", "settings", "blow", "words"),
    [
        (1, "on_loss: stop", signal.SIGKILL, "the sidecar was lost"),
        (2, "timeout: 3", signal.SIGKILL, "the sidecar was lost"),
        (2, "timeout: 3", signal.SIGSTOP, "the sidecar missed its deadline"),
    ],
)
def test_a_lost_sidecar_is_an_error(ranks: int, settings: str, blow: int, words: str) -> None:
    script = gas.script() + load() + NVE + "run 5\n" + hold("steered") + "run 5\nprint survived"
    with sidecar(f"{settings}\n{gas.spring(1)}") as attached, started(script, ranks) as lammps:
        await_condition(Path("steered").exists)
        attached.send_signal(blow)
        Path("steered").unlink()
        status = lammps.wait(200)
        attached.kill()
    assert status == 1
    assert f"ERROR: mdtug hook 'lmp': {words}; there is no bias from step 5 on" in output()
    assert "survived" not in output() and not mdtug("list").stdout.count("lmp")


def test_an_error_in_one_partition_ends_the_others() -> None:
    script = (
        gas.script() + "variable patience world 0.1 0\n" + load("lmp${patience}", "${patience}")
    )
    with started(script + "run 2000000000", 4, "-partition", "2x2") as lammps:
        assert lammps.wait(200) != 0
    assert "no sidecar attached within 0.1 s" in output()


def test_temper_swaps_as_under_its_own_spring_and_is_warned_of() -> None:
    def temper(bias: str) -> tuple[list[str], list[np.ndarray]]:
        script = gas.script() + "variable p world 0 1\nvariable t world 300 330\n" + bias
        script += "fix heat all nvt temp $t $t 100\n" + thermo("f_mdtug pe ke")
        with started(script + "run 5\ntemper 200 10 $t heat 0 7", 2, "-partition", "2x1") as lammps:
            assert lammps.wait(200) == 0, output()
        swaps = re.findall(r"^\d+ ([01]) [01]$", Path("log.lammps").read_text(), re.MULTILINE)
        return swaps, [tables(f"log.lammps.{p}")[-1] for p in range(2)]

    swaps, expected = temper("variable k world 0.1 0.3\n" + gas.tether("$k"))
    with sidecar(gas.spring(0.1), "lmp0"), sidecar(gas.spring(0.3), "lmp1"):
        found_swaps, found = temper(load("lmp$p"))
    assert found_swaps == swaps and set(swaps) == {"0", "1"}
    assert_allclose(found, expected, rtol=0, atol=1e-7)
    for p in range(2):
        _, during_run, during_temper = re.split(
            r"^run 5|^temper 200 10 \$t", Path(f"log.lammps.{p}").read_text(), flags=re.MULTILINE
        )
        assert "WARNING: mdtug" not in during_run
        assert during_temper.count("WARNING: mdtug: temper changes") == 1


def test_loading_again_starts_a_new_simulation() -> None:
    script = gas.script() + load("first") + NVE + "run 5\nclear\n"
    script += gas.script() + "group gone molecule 20:30\ndelete_atoms group gone\n"
    script += load("second") + NVE + "run 5"
    with sidecar(gas.spring(1), "first") as first, sidecar(gas.spring(1), "second") as second:
        assert all(table[-1, 1] > 0.1 for table in run(script, 2))
        assert first.wait(60) == second.wait(60) == 0
    assert "(133 atoms" in Path("first.err").read_text()
    assert "(122 atoms" in Path("second.err").read_text()


BOX = "region all block 0 9 0 9 0 9\ncreate_box 1 all\nmass 1 1\ncreate_atoms 1 random 9 1 NULL\n"
REAL = "units real\n" + BOX
OPEN = REAL + load(wait=0)


@pytest.mark.parametrize(
    ("script", "words"),
    [
        ("units lj\n" + BOX + load(), "units lj are not supported; use real or metal"),
        ("units nano\n" + BOX + load(), "units nano are not supported"),
        ("units real\n" + load(), "load the plugin after read_data"),
        (REAL + f"plugin load {PLUGIN}", "variable mdtug_name string NAME"),
        (REAL + load(wait=-1), "mdtug_wait is '-1', not a number of seconds"),
        (REAL + load("a/b") + "run 0", "'a/b' cannot name a simulation"),
        (REAL + load(wait=0.1) + "run 0", "no sidecar attached within 0.1 s"),
        ("atom_modify id no\n" + OPEN + "run 0", "every atom needs an ID"),
        (OPEN + "run 1\nrun_style respa 2 2\nrun 1", "run_style respa is not supported"),
        (OPEN + "run 1\ncreate_atoms 1 single 1 1 1\nrun 1", "atoms has changed from 9 to 10"),
    ],
    ids=lambda value: "" if "\n" in value else value[:24],
)
def test_refusals(script: str, words: str) -> None:
    with started(script, 2) as lammps:
        assert lammps.wait(200) == 1
    # Only LAMMPS's own lines count: Open MPI may add a "PMIX ERROR" while the ranks exit.
    (error,) = re.findall(r"^ERROR.*", output(), re.MULTILINE)
    assert words in error


def test_changed_ids_are_an_error() -> None:
    script = gas.script() + load() + "run 1\nreset_atoms id\nrun 1"
    with sidecar(PULL), started(script, 2) as lammps:
        assert lammps.wait(200) == 1
    assert "atoms have been lost or have changed their IDs" in output()


def test_a_viewers_kill_ends_the_run_and_not_the_script() -> None:
    script = gas.script() + load() + "fix nve all nve\nrun 2000000000\nwrite_restart last.restart"
    config = "clients:\n- {type: stream, every: 100, imd: {port: 0, version: 2, kill: true}}"
    with sidecar(config) as attached, started(script, 2) as lammps:
        await_condition(lambda: "a sidecar attached" in output())
        port = re.findall(r"127\.0\.0\.1:(\d+)", Path("lmp.err").read_text())[0]
        with socket.create_connection(("127.0.0.1", int(port)), 60) as viewer:
            viewer.recv(8)
            viewer.sendall(struct.pack("!4i", 3, 0, 5, 0))  # go, then kill
            assert lammps.wait(200) == attached.wait(60) == 0, output()
    assert "a viewer asked the run to stop" in output() and Path("last.restart").exists()


@pytest.mark.parametrize("command", ["set group all image 0 0 0", "reset_atoms image all"])
def test_new_image_flags_leave_the_bias_as_it_was(command: str) -> None:
    """The shear then flips the box, which changes what the flags mean."""
    shear = "fix shear all deform 1 xy erate 0.02 remap none\n" + thermo("xy") + "run 20"
    positions = []
    for between in ("", command):
        Path("pull.dat").unlink(missing_ok=True)
        steer(gas.script() + load() + NVE + f"run 10\n{between}\nrun 10\n" + shear, PULL, 2)
        positions.append(np.loadtxt("pull.dat")[:, 2])
    assert "WARNING: mdtug" not in output() and np.diff(tables()[-1][:, 1]).min() < -20
    assert_allclose(positions[1], positions[0], rtol=0, atol=1e-7)


def test_flags_that_split_a_molecule_are_named_to_a_later_sidecar() -> None:
    script = gas.script() + load(wait=0) + NVE + "run 1\nset group all image 0 0 0\n"
    with started(script + hold("alone") + "run 1") as lammps:
        await_condition(Path("alone").exists)
        with sidecar(gas.spring(1)):
            await_condition(lambda: "joining" in Path("lmp.err").read_text())
            Path("alone").unlink()
            assert lammps.wait(200) == 0, output()
    assert "the image flags have come to split the bond of atoms" in output()


@pytest.mark.parametrize(
    ("commands", "words"),
    [
        ("run 4\nminimize 0 0 3 500\nrun 1", "has gone from 4 to 7 with no dynamics"),
        ("run 4\nreset_timestep 0\nrun 1", "has gone from 4 to 0 with no dynamics"),
        ("run 0\nminimize 0 0 3 500\nreset_timestep 0\nrun 1", "'run 0' has started the biases"),
        ("minimize 0 0 3 500\nreset_timestep 50\nrun 0\nrun 2\nrun 0\nrun 1 pre no", None),
        ("run 4\nminimize 0 0 3 500\nreset_timestep 4\nrun 1", None),
    ],
)
def test_a_clock_that_moves_without_dynamics_is_named(commands: str, words: str | None) -> None:
    steer(gas.script() + load() + NVE + commands, PULL)
    warnings = [line for line in output().splitlines() if line.startswith("WARNING: mdtug")]
    assert [words in line for line in warnings] == [True] if words else not warnings


def test_a_restart_file_continues_the_steps_and_the_images() -> None:
    config = "clients:\n- {type: force, select: resid 1, force: 1, direction: [1, 0, 0], table: t}"
    steer(gas.script() + load() + NVE + "run 10\nwrite_restart saved", config)
    Path("t").rename("before")
    steer("read_restart saved\n" + load() + NVE + "run 1", config, 2)
    assert_allclose(np.loadtxt("t")[0, :3], np.loadtxt("before")[-1, :3], rtol=0, atol=1e-7)


def test_bonds_in_a_template_come_from_the_structure_file() -> None:
    Path("dimer.txt").write_text(
        "dimer\n\n2 atoms\n1 bonds\n\nCoords\n\n1 0 0 0\n2 1 0 0\n\nTypes\n\n1 1\n2 1\n\n"
        "Bonds\n\n1 1 1 2\n\nSpecial Bond Counts\n\n1 1 0 0\n2 1 0 0\n\nSpecial Bonds\n\n1 2\n2 1\n"
    )
    write_psf("dimer.psf", [12, 12], [(0, 1)])
    script = """
units real
molecule dimer dimer.txt
atom_style template dimer
region box block 0 20 0 20 0 20
create_box 1 box bond/types 1
create_atoms 0 single 5 5 5 mol dimer 1 units box
mass 1 12
pair_style zero 5
pair_coeff * *
bond_style zero
bond_coeff *
"""
    config = "structure: dimer.psf\nclients:\n- {type: stream, select: fragment 0, xyz: both.xyz}"
    steer(script + load() + "run 1", config, 2)
    assert Path("both.xyz").read_text().splitlines()[0] == "2"
