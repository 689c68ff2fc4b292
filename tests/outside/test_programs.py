"""Plugins, Python and remote programs on the config's variables, against the built-in biases."""

import subprocess
import sys
from pathlib import Path
from typing import Any

import mdtug
import numpy as np
import pytest
from product import BUILD, MDTUG, ROOT
from product import mdtug as command
from scripted import ATTACH, COUNT, MASSES, START, G, Run, assert_same, configure, eventful, said
from systems import write_dcd, write_psf

K = 0.3
SCRIPT = (sys.executable, "script.py")
PYTHON = """import mdtug, numpy as np
sidecar = mdtug.Sidecar("c.yaml")
@sidecar.bias(variables=[{names}], stride={stride})
def tie(frame):
    gap, period = frame.values[1] - frame.values[0], frame.periods[0]
    gap -= period and period * round(gap / period)
    return 0.15 * gap**2, np.array([-0.3, 0.3]) * gap
sidecar.attach()
"""
WAYS = ["plugin", "python", "remote"]


def tie(way: str, names: str, stride: int = 1) -> tuple[Any, ...]:
    """The clients and the commands."""
    keys = f"variables: [{names}], stride: {stride}"
    if way == "plugin":
        return (f"{{type: plugin, library: '{BUILD}/lib/libtie.so', {keys}, options: {{k: {K}}}}}",)
    if way == "python":
        quoted = ", ".join(map(repr, names.split(", ")))
        Path("script.py").write_text(PYTHON.format(names=quoted, stride=stride))
        return "", SCRIPT
    pytest.importorskip("zmq")
    program = (sys.executable, ROOT / "examples" / "remote" / "tie.py", "s", f"--k={K}")
    return f"{{type: remote, {keys}}}", ATTACH, program


def harmonic(name: str) -> str:
    return f"{{type: harmonic, variables: {name}, k: {K}, target: 0}}"


@pytest.mark.parametrize("way", WAYS)
def test_a_periodic_bias_is_the_built_in_one(way: str) -> None:
    assert_same(eventful(*tie(way, "phi, psi")), eventful(harmonic("turn")))


@pytest.mark.parametrize("way", WAYS)
def test_a_distance_past_half_the_cell_outlives_a_kill_bit_for_bit(way: str) -> None:
    expected = eventful(harmonic("gap"))
    assert expected[-1, 0] > K / 2 * 11**2
    unbroken = eventful(*tie(way, "d, far"))
    assert_same(unbroken, expected)
    assert np.array_equal(eventful(*tie(way, "d, far"), kills=True), unbroken)


@pytest.mark.parametrize("way", WAYS)
def test_images_follow_the_steps_between_strides(way: str) -> None:
    configure(harmonic("gap"))
    with Run() as run:
        expected = np.array(run.steps(range(1, 33)))[7::8]
    clients, *commands = tie(way, "d, far", stride=8)
    configure(clients)
    with Run(*commands) as run:
        found = np.array(run.steps(range(1, 33)))
    expected[:, 1:] *= 8
    assert_same(found[7::8], expected)
    assert not np.delete(found, np.s_[7::8], axis=0)[:, 1:].any()


@pytest.mark.parametrize("checkpoint", [0, 5, 9])
def test_a_checkpoint_finds_the_molecule_whole_however_it_was_wrapped_since(
    checkpoint: int,
) -> None:
    configure(*tie("plugin", "phi, psi"))
    with Run() as run:
        first = run.steps(range(20))
        assert_same(run.steps(range(checkpoint, 20)), first[checkpoint:])
    with Run() as run:
        assert_same(run.steps(range(checkpoint, 20)), first[checkpoint:])


@pytest.mark.parametrize("way", WAYS)
def test_a_barostat_gets_the_energy_between_strides_and_the_impulse_at_one(way: str) -> None:
    def trials(*commands: Any) -> Any:
        with Run(*commands) as run:
            rows = []
            for step in range(8):
                run.evaluate(step)
                rows += [run.evaluate(step, 1.01, trial=True), run.evaluate(step)]
            return np.array(rows)

    configure(harmonic("gap"))
    expected = trials()
    expected[:, 1:] *= np.repeat([3 * (step % 3 == 0) for step in range(8)], 2)[:, None]
    clients, *commands = tie(way, "d, far", stride=3)
    configure(clients)
    assert_same(trials(*commands), expected)


BOTH = f"""import mdtug, numpy as np
sidecar = mdtug.Sidecar("c.yaml")
count = np.zeros(1)
@sidecar.bias("{G[4]}", variables="gap", reads=["masses"], state=count)
def both(frame):
    count[0] += frame.new_step
    assert not frame.new_step or count[0] == frame.step + 1
    lift = np.outer(frame.masses / frame.masses.sum(), [0, 0, 2])
    energy = 0.15 * frame.values[0] ** 2 - np.vdot(lift, frame.positions)
    return energy, lift, 0.3 * frame.values
sidecar.attach()
"""


@pytest.mark.parametrize("placement", ["mailbox", "in-place"])
def test_a_bias_has_atoms_variables_and_state_together(placement: str) -> None:
    lift = f"{{type: force, select: {G[4]}, direction: [0, 0, 1], force: 2}}"
    expected = eventful(f"{harmonic('gap')}, {lift}", wraps=False)
    Path("script.py").write_text(BOTH)
    settings = f"placement: {placement}"
    assert_same(eventful("", SCRIPT, wraps=False, kills=True, settings=settings), expected)


def test_a_stride_multiplies_forces_from_atoms_and_from_variables_alike() -> None:
    def steps(stride: int) -> Any:
        text = BOTH.replace("state=count", f"stride={stride}")
        Path("script.py").write_text(text.replace("frame.step + 1", f"frame.step / {stride} + 1"))
        with Run(SCRIPT) as run:
            return np.array(run.steps(range(9)))[::4]

    configure("")
    expected = steps(1)
    expected[:, 1:] *= 4
    assert_same(steps(4), expected)


def test_the_network_of_the_example_gives_the_gradient_of_its_energy() -> None:
    pytest.importorskip("torch")
    configure("")
    text = Path("c.yaml").read_text().replace("  d:", "  ends:").replace("  phi:", "  twist:")
    Path("c.yaml").write_text(text[: text.index("  psi:")])
    example = (sys.executable, ROOT / "examples" / "python" / "model_torch.py", "--config=c.yaml")
    shift = 1e-5 * np.random.default_rng(0).normal(size=START.shape)
    with Run(example) as run:
        forces = run.evaluate(0)[10:]
        up, down = (run.evaluate(0, trial=True, shift=sign * shift)[0] for sign in (1, -1))
    assert up != down and (down - up) / 2 == pytest.approx(forces @ shift.ravel(), rel=1e-5)


def biases_in_the_bundled_engine(*commands: Any) -> list[float]:
    flags = ["--wait=20", "--steps=10", "--output-every=5", "--backend=cpu"]
    others = [subprocess.Popen(command) for command in commands]
    try:
        output = subprocess.check_output([BUILD / "bin" / "mdtug-engine", *flags], timeout=100)
        assert all(other.wait(60) == 0 for other in others)
    finally:
        for other in others:
            other.kill()
    return list(np.loadtxt(output.splitlines())[:, 5])


def test_the_examples_run_as_shipped() -> None:
    pytest.importorskip("zmq")
    examples, attach = ROOT / "examples", (MDTUG, "attach", "--wait=60")
    library = f"--set=plugin.library={BUILD}/lib/libtie.so"
    plugin = biases_in_the_bundled_engine((*attach, examples / "plugin" / "tie.yaml", library))
    program = (sys.executable, examples / "remote" / "tie.py", "engine", "--k=10")
    remote = biases_in_the_bundled_engine((*attach, examples / "remote" / "tie.yaml"), program)
    assert max(plugin) > 0 and remote == pytest.approx(plugin)


def write_files() -> None:
    write_psf("s.psf", MASSES.tolist())
    write_dcd("t.dcd", [START.tolist()], [50])


def test_values_that_jax_was_given_never_change() -> None:
    jax = pytest.importorskip("jax")
    jax.config.update("jax_enable_x64", True)
    write_psf("s.psf", MASSES.tolist())
    write_dcd("t.dcd", [START.tolist(), (1.5 * START).tolist()], [50, 50])
    configure("")
    sidecar, kept = mdtug.Sidecar("c.yaml", structure="s.psf"), []

    @sidecar.bias(variables=["d", "a"], arrays="jax")
    def keep(frame: mdtug.Frame) -> Any:
        kept.append(frame.values)
        return jax.value_and_grad(jax.numpy.linalg.norm)(frame.values)

    sidecar.replay("t.dcd")
    np.testing.assert_allclose(kept[1] / kept[0], [1.5, 1], rtol=1e-5)


@pytest.mark.parametrize(
    ("client", "message"),
    [
        ("type: remote", "give it, 'variables' or both"),
        ("type: remote, variables: d, velocities: true", "are of the atoms in 'select'"),
        (f"type: plugin, library: '{BUILD}/lib/libtie.so'", "give it, 'variables' or both"),
        (
            f"type: plugin, library: '{BUILD}/lib/librestraint.so', select: [{G[0]}, {G[1]}], "
            "variables: d, options: {k: 1, d0: 1}",
            "it is given 'variables', but does not read any",
        ),
    ],
)
def test_a_config_is_refused(client: str, message: str) -> None:
    write_files()
    configure(f"{{{client}}}")
    assert message in command("check", "c.yaml", "-s", "s.psf", status=2).stderr


@pytest.mark.parametrize(
    ("name", "result", "message"),
    [
        ("e", None, "'e' is not defined under 'variables:'"),
        ("d", 1.0, r"returns \(energy, derivatives\), not float"),
        ("d", (1.0, np.zeros(2)), r"derivatives must be an array of shape \(1,\)"),
        ("d", (1.0, np.array([np.nan])), "at step 0 its derivative by 'd' is not finite"),
    ],
)
def test_a_python_mistake_is_named(name: str, result: Any, message: str) -> None:
    write_files()
    configure("")
    sidecar = mdtug.Sidecar("c.yaml", structure="s.psf")
    sidecar.bias(variables=name)(lambda _: result)
    with pytest.raises(mdtug.Error, match=message):
        sidecar.replay("t.dcd")


def test_a_remote_program_that_knows_no_variables_is_not_taken_for_a_zero_bias() -> None:
    pytest.importorskip("zmq")
    configure(f"{{type: remote, select: [{G[0]}, {G[1]}], variables: d}}", "on_loss: continue")
    program = (sys.executable, ROOT / "examples" / "remote" / "distance.py", "s", "--k=1", "--d0=1")
    with Run(ATTACH, program) as run:
        assert not run.evaluate(0)[-3 * COUNT :].any()
        assert run.processes[0].wait(60) == 1
        run.kill()
    assert "the derivatives have 0 bytes, but a double for each of 1 variables is 8" in said()
