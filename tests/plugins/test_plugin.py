"""Plugins that a config names."""

import json
from pathlib import Path

import numpy as np
import pytest
from mdtug import LostError
from product import BACKEND, BUILD, mdtug
from standin import D0, SELECTIONS, Engine, K, check_restraint, configured, joined, write_files


def plugin(library: str, select: str | list[str] = "index 3 5", more: str = "") -> str:
    return f"{{type: plugin, library: '{BUILD}/lib/lib{library}.so', select: {select}, {more}}}"


def restraint(library: str = "restraint") -> str:
    return plugin(library, SELECTIONS, f"options: {{k: {K}, d0: {D0}}}")


CASES = [("restraint", "mailbox"), ("restraint", "in-place")]


@pytest.mark.parametrize(
    ("library", "placement"), CASES + [("restraint_cuda", "auto")] * (BACKEND == "cuda")
)
def test_the_example_gives_the_gradient_of_its_energy(library: str, placement: str) -> None:
    command = configured(restraint(library), f"placement: {placement}")
    with Engine() as engine, joined(*command) as sidecar:
        check_restraint(engine)
        assert f"placement {placement.replace('auto', 'in-place')}" in sidecar.said()


def test_a_stride_gives_impulses_and_the_plugin_adds_energy_and_virial() -> None:
    command = configured(plugin("probe_plugin", more="stride: 3"))
    with Engine() as engine, joined(*command) as sidecar:
        for step in range(7):
            bias, forces = engine.evaluate(step)
            impulse = 0 if step % 3 else 3
            assert forces[[3, 5], 0].tolist() == [impulse * (step // 3 + 1)] * 2
            assert bias.energy == 7
            extra = bias.virial - forces.T @ engine.x
            assert extra.ravel() == pytest.approx([0, 1000 * impulse, *[0] * 7], abs=1e-9)
        (client,) = json.loads(mdtug("status", "toy", "--json").stdout)["clients"]
        assert (client["name"], client["atoms"], client["stride"]) == ("probe", 2, 3)
        engine.hook.close()
        assert sidecar.wait(60) == 0
        assert "probe stops after 3 steps" in sidecar.said()


@pytest.mark.parametrize(
    ("select", "start", "count"), [("index 3 5", "restored", 4), ("index 3 6", "afresh", 1)]
)
def test_state_goes_to_a_later_sidecar_with_the_same_atoms(
    select: str, start: str, count: int
) -> None:
    with Engine() as engine:
        with joined(*configured(plugin("probe_plugin"))) as sidecar:
            for step in (0, 1, 1, 2):
                engine.evaluate(step)
            mdtug("detach", "toy")
            assert sidecar.wait(60) == 0
        assert not engine.evaluate(3)[0].applied
        with joined(*configured(plugin("probe_plugin", select))) as sidecar:
            assert engine.evaluate(4)[1][3, 0] == count
            assert f"probe starts {start}" in sidecar.said()


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        ("error", "at step 2: the probe gives up"),
        ("mute", "at step 2: it failed, and did not say why"),
        ("force", "at step 2 its force on atom 5 is not finite"),
        ("energy", "at step 2 its energy or virial is not finite"),
    ],
)
def test_a_fault_is_named_and_no_client_s_force_is_applied(fault: str, words: str) -> None:
    faulty = plugin("probe_plugin", more=f"options: {{fault: {fault}, at: 2}}")
    command = configured(f"{restraint()}, {faulty}", "on_loss: stop")
    with Engine() as engine, joined(*command) as sidecar:
        assert engine.evaluate(1)[1][0].all()
        with pytest.raises(LostError):
            engine.evaluate(2)
        assert np.all(engine.forces == 1)
        assert sidecar.wait(60) == 1
        assert f"client 2 (probe): {words}" in sidecar.said()


@pytest.mark.parametrize(
    ("client", "words"),
    [
        (plugin("absent"), "libabsent.so: cannot open"),
        (plugin("mdtug"), "does not define tug_plugin_entry"),
        (plugin("future_plugin"), "has version 2, and this mdtug runs up to 1"),
        (plugin("probe_plugin", "index 3 8"), "index 8 is out of range"),
        (plugin("probe_plugin", "[index 3, name X]"), "is empty"),
        (plugin("probe_plugin", "nmae X"), "'nmae'"),
        (plugin("probe_plugin", more="options: {fualt: 1}"), "has no option 'fualt'"),
        (plugin("probe_plugin", more="options: {fault: a}"), "option 'at': it is missing"),
        (plugin("probe_plugin", more="options: {fault: a, at: b}"), "option 'at': 'b'"),
        (plugin("probe_plugin", more="options: {at: 1, AT: 2}"), "'AT' is given twice"),
        (plugin("probe_plugin", more="options: {at: {a: 1}}"), "at: it takes one value"),
        (plugin("probe_plugin", more="options: 3"), "'name: value' pairs"),
        (plugin("restraint"), "client 1 (restraint): select must list two groups"),
    ],
    ids=range(13),
)
def test_check_finds_a_mistake(client: str, words: str) -> None:
    write_files()
    configured(client)
    said = mdtug("check", "c.yaml", "-s", "s.psf", status=2).stderr
    assert words in said
    assert said.count("\n") == 1


def test_check_prints_groups_and_options_back() -> None:
    configured(restraint())
    printed = mdtug("check", "c.yaml").stdout
    assert "k: 3.5" in printed and SELECTIONS[1] in printed
    Path("c.yaml").write_text(printed)
    assert mdtug("check", "c.yaml").stdout == printed


def test_a_replay_runs_it() -> None:
    write_files()
    configured(plugin("probe_plugin"))
    assert "stops after 4 steps" in mdtug("replay", "c.yaml", "-s", "s.psf", "-f", "t.dcd").stderr


def test_a_step_is_new_once_whatever_comes_between_its_evaluations() -> None:
    """The probe pushes with the number of new steps. Python's biases are plugins too."""
    command = configured(plugin("probe_plugin"))
    Path("more.yaml").write_text("clients: [{type: stream, xyz: a.xyz}]")
    with Engine() as engine:

        def count_at(*steps: int) -> list[float]:
            return [engine.evaluate(step)[1][3, 0] for step in steps]

        with joined(*command):
            assert count_at(0, 1, 1) == [1, 2, 2]
            mdtug("add", "toy", "more.yaml")
            assert count_at(1, 2) == [2, 3]
        with joined(*command):
            assert count_at(2, 3) == [3, 4]
            mdtug("detach", "toy")
        with joined(*command):
            assert count_at(3, 4, 1) == [4, 5, 6]
