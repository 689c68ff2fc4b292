"""The release's programs and today's, in one run. The release alone gives what is expected."""

import json
import os
import shutil
import signal
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pytest
from builds import RELEASE_SOURCE, TODAY, Build, build_release, run
from outputs import assert_close, data_lines, frames, rows
from runs import STORED, Process, bundled, evaluate, job, order, scripted, sidecar, started
from scripted_engine import MASSES, positions

PAIRS = [(p, s) for p in ("in-place", "mailbox") for s in ("zmq", "doorbell")]
SPRING = "k: 20, k2: 3, velocity: 0.01, direction: [0, 3, 4], output: /dev/null"
STREAM = "type: stream, every: 10, wrap: {compound: fragment, center: protein}, dcd: frames.dcd"
Crossing = tuple[Build, Build]


@pytest.fixture(scope="module")
def release() -> Build:
    return build_release()


@pytest.fixture(params=["released hook", "released sidecar"])
def crossing(request: pytest.FixtureRequest, release: Build) -> Crossing:
    """The build of the engine with its hook, and that of the sidecar."""
    return (release, TODAY) if request.param == "released hook" else (TODAY, release)


def configure(folder: str, simulation: str, *clients: str, pair: tuple[str, ...] = ()) -> str:
    """Writes a config into a new folder, where its outputs will go."""
    lines = [f"simulation: {simulation}"]
    lines += [f"placement: {pair[0]}", f"signal: {pair[1]}"] if pair else []
    lines += ["clients:", *(f"- {{{client}}}" for client in clients)]
    Path(folder).mkdir()
    Path(folder, "config.yaml").write_text("\n".join(lines) + "\n")
    return f"{folder}/config.yaml"


def short_run(steps: int = 30) -> str:
    """The bundled engine's flags. A checkpoint spares it the relaxation of a new system."""
    shutil.copy(STORED / "peptide-200/checkpoint", ".")
    return f"--restart checkpoint --steps {steps} --domains 2"


def peptide_clients(group: str) -> list[str]:
    return [
        f"type: smd, select: {group}, {SPRING}, table: pull.dat",
        "type: distance, select: resid 6, from: resid 1, k: 5, velocity: 0.01, table: distance.dat",
        STREAM,
    ]


def assert_peptide_runs_agree() -> None:
    for name in ("pull.dat", "distance.dat"):
        assert_close(rows(f"crossed/{name}"), rows(f"expected/{name}"), 1e-8)
    assert_close(frames("crossed/frames.dcd"), frames("expected/frames.dcd"), 1e-5)


# The release's hook sums the centres itself for a mailbox of 128 atoms or more.
@pytest.mark.parametrize(
    ("pair", "group"),
    [*((pair, "protein") for pair in PAIRS), *((pair, "index 0 to 299") for pair in PAIRS[2:])],
    ids=lambda value: value if isinstance(value, str) else "/".join(value),
)
def test_a_hook_and_a_sidecar_steer_and_stream(
    release: Build, crossing: Crossing, pair: tuple[str, str], group: str
) -> None:
    clients = peptide_clients(group)
    said = job(release, release, configure("expected", "pulled", *clients, pair=pair), short_run())
    assert ("the engine sums" in said) == (group != "protein")
    job(*crossing, configure("crossed", "pulled", *clients, pair=pair), short_run())
    assert_peptide_runs_agree()


def test_the_released_engine_runs_on_our_libraries(release: Build) -> None:
    path = f"{TODAY.libraries}:{os.environ.get('LD_LIBRARY_PATH', '')}".rstrip(":")
    loaded = run("env", f"LD_LIBRARY_PATH={path}", "ldd", release.engine)
    assert loaded.count(f"=> {TODAY.libraries}/libmdtug") == 2
    clients = peptide_clients("protein")
    job(release, release, configure("expected", "pulled", *clients), short_run())
    config = configure("crossed", "pulled", *clients)
    job(release, TODAY, config, short_run(), LD_LIBRARY_PATH=path)
    assert_peptide_runs_agree()


@pytest.mark.parametrize("library", ["mdtug", "mdtug_kernels", "mdtug_sidecar"])
def test_every_released_function_is_still_exported(release: Build, library: str) -> None:
    def functions(build: Build) -> set[str]:
        symbols = run("nm", "-D", "--defined-only", build.libraries / f"lib{library}.so.0")
        return {word for word in symbols.split() if word.startswith("tug_")}

    assert functions(release) and functions(release) - functions(TODAY) == set()


# Each bias on the scripted engine, with a live change. All but the last two take their reference
# from the first step, so a sidecar that began anew would give other forces.
BIASES = {
    "smd": (f"type: smd, select: index 0 to 49, {SPRING}", "velocity=-0.02 direction=1,0,0 k=9"),
    "large smd": (f"type: smd, select: index 0 to 149, {SPRING}, steps: 12", "k2=1"),
    "distance": (
        "type: distance, select: index 100 to 139, from: index 0 to 9, k: 5, velocity: 0.05",
        "k=8 velocity=0.1 steps=8",
    ),
    "position": ("type: position, select: index 20 to 39, k: 2", "k=3"),
    "wall": ("type: wall, select: index 60, direction: [1, 0, 0], k: 4, lower: 9", "lower=10"),
    "force": ("type: force, select: index 70 to 79, direction: [0, 1, 0], force: 2", "force=3"),
}


def steer_scripted(
    hook: Build, first: Build, config: str, names: list[str], second: Build | None, ending: int = 0
) -> np.ndarray:
    """Steps 0 to 19, with the biases' live changes at step 5.

    If there is a second sidecar, the first is sent the signal `ending` after step 9.
    """
    with scripted(hook.python_path) as engine, sidecar(first, config) as steering:
        results = [evaluate(engine, range(5))]
        for number, name in enumerate(names, 1):
            order(first, f"set scripted {number} {BIASES[name][1]}")
        results.append(evaluate(engine, range(5, 10 if second else 20)))
        if not second:
            engine.finish()
            steering.finish()
            return np.vstack(results)
        steering.send_signal(ending)
        assert steering.wait(120) == (-ending if ending == signal.SIGKILL else 0), steering.said()
        with sidecar(second, config) as successor:
            successor.await_words(" 'scripted' (")
            results.append(evaluate(engine, range(10, 20)))
            engine.finish()
            successor.finish()
    return np.vstack(results)


def test_an_engine_that_starts_anew_keeps_today_s_sidecar_and_ends_the_release_s(
    release: Build,
) -> None:
    config = configure("anew", "scripted", BIASES["position"][0])
    with scripted(TODAY.python_path) as engine, sidecar(release, config) as old:
        forces = [evaluate(engine, range(3))]
        print("anew", file=engine.stdin, flush=True)
        old.finish()
        with sidecar(TODAY, config) as new:
            forces.append(evaluate(engine, range(3, 6)))
            print("anew", file=engine.stdin, flush=True)
            forces.append(evaluate(engine, range(6, 9)))
            engine.finish()
            new.finish()
        assert engine.said().count("too old to stay") == 1
    moves = np.array([positions(step)[20:40] - positions(0)[20:40] for step in range(9)])
    assert_close(np.vstack(forces)[:, 0], (moves**2).sum(axis=(1, 2)), 1e-9)


def check_handover(
    release: Build,
    crossing: Crossing,
    second: Build,
    ending: int,
    names: list[str],
    pair: tuple[str, ...] = (),
) -> None:
    """A change of sidecar leaves the forces and the tables of the release's unbroken run."""
    clients = [f"{BIASES[name][0]}, table: {name}.dat" for name in names]
    clients.append("type: stream, every: 3, dcd: frames.dcd")
    config = configure("expected", "scripted", *clients, pair=pair)
    expected = steer_scripted(release, release, config, names, None)
    config = configure("crossed", "scripted", *clients, pair=pair)
    assert_close(steer_scripted(*crossing, config, names, second, ending), expected, 1e-9)
    for name in names:
        assert [int(row[0]) for row in data_lines(f"crossed/{name}.dat")] == list(range(20))
        assert_close(rows(f"crossed/{name}.dat"), rows(f"expected/{name}.dat"), 1e-9)
    assert_close(frames("crossed/frames.dcd"), frames("expected/frames.dcd"), 1e-6)


@pytest.mark.parametrize(
    ("pair", "names"),
    [*((pair, list(BIASES)) for pair in PAIRS), (PAIRS[-1], ["large smd", "distance"])],
    ids=[*map("/".join, PAIRS), "summed"],
)
def test_a_killed_sidecar_is_replaced(
    release: Build, crossing: Crossing, pair: tuple[str, str], names: list[str]
) -> None:
    check_handover(release, crossing, crossing[1], signal.SIGKILL, names, pair)


@pytest.mark.parametrize("hook", ["released hook", "our hook"])
@pytest.mark.parametrize("name", [*BIASES, "all"])
def test_our_sidecar_goes_on_where_the_released_one_detached(
    release: Build, hook: str, name: str
) -> None:
    crossing = (release if hook == "released hook" else TODAY, release)
    names = list(BIASES) if name == "all" else [name]
    check_handover(release, crossing, TODAY, signal.SIGINT, names)


@pytest.mark.parametrize("pair", PAIRS[1::2], ids="/".join)
def test_a_released_hook_serves_variables_that_it_cannot_sum(
    release: Build, pair: tuple[str, str]
) -> None:
    results = []
    for folder, hook in (("expected", TODAY), ("crossed", release)):
        spring = "type: harmonic, variables: [rg, near], k: [3, 0.001], target: 2"
        config = configure(folder, "scripted", spring, BIASES["position"][0], pair=pair)
        with open(config, "a") as file:
            file.write("variables:\n  rg: {type: gyration, select: all}\n")
            file.write("  near: {type: coordination, select: all, r0: 2, cutoff: 5}\n")
        results.append(steer_scripted(hook, TODAY, config, [], None))
    assert np.array_equal(*results) and results[0][-1].all()


# The examples' restraint, between the two halves of the scripted engine's atoms.
K, D0, HALVES = 3.5, 4.0, ["index 0 to 99", "index 100 to 199"]


def check_restraint(engine: Process, *others: Process) -> None:
    weights = np.concatenate(
        [-MASSES[:100] / MASSES[:100].sum(), MASSES[100:] / MASSES[100:].sum()]
    )
    for step, result in enumerate(evaluate(engine, range(3))):
        gap = weights @ positions(step)
        distance = np.linalg.norm(gap)
        forces = np.outer(weights, -K * (distance - D0) * gap / distance)
        assert_close(result, np.array([K / 2 * (distance - D0) ** 2, *forces.ravel()]), 1e-10)
    for process in (engine, *others):
        process.finish()


@pytest.mark.parametrize("pair", PAIRS[::3], ids="/".join)
def test_the_released_plugin_runs_in_our_sidecar(release: Build, pair: tuple[str, str]) -> None:
    library = json.dumps(str(release.libraries / "librestraint.so"))
    client = f"type: plugin, library: {library}, select: {HALVES}, options: {{k: {K}, d0: {D0}}}"
    config = configure("crossed", "scripted", client, pair=pair)
    with scripted(TODAY.python_path) as engine, sidecar(TODAY, config) as steering:
        check_restraint(engine, steering)


@pytest.mark.parametrize("package", ["released", "ours"])
def test_the_released_python_example_runs_on_our_libraries(release: Build, package: str) -> None:
    python_path = TODAY.python_path
    if package == "released":
        python_path = shutil.copytree(release.python_path, Path("python").resolve())
        (python_path / "mdtug/library-folder").write_text(str(TODAY.libraries))
    example = RELEASE_SOURCE / "examples/python/restraint_numpy.py"
    command = [sys.executable, example, "scripted", *HALVES, "--k", K, "--d0", D0]
    with scripted(python_path) as engine:
        await_registration(engine)
        with started(*command, PYTHONPATH=python_path) as steering:
            check_restraint(engine, steering)


def await_registration(engine: Process) -> None:
    """The example waits only a few seconds for its simulation."""
    while not json.loads(order(TODAY, "list --json")):
        assert engine.poll() is None, engine.said()
        time.sleep(0.01)


@pytest.mark.usefixtures("release")
def test_the_released_remote_example_answers_our_sidecar() -> None:
    pytest.importorskip("zmq")
    config = configure("crossed", "scripted", f"type: remote, select: {HALVES}")
    example = RELEASE_SOURCE / "examples/remote/distance.py"
    with (
        scripted(TODAY.python_path) as engine,
        sidecar(TODAY, config) as steering,
        started(sys.executable, example, "scripted", "--k", K, "--d0", D0) as program,
    ):
        check_restraint(engine, steering, program)


def await_status(commands: Build, condition: Callable[[Any], bool]) -> Any:
    deadline = time.monotonic() + 120
    while not condition(status := json.loads(order(commands, "status pulled --json"))):
        assert time.monotonic() < deadline, status
        time.sleep(0.01)
    return status


def test_one_build_s_commands_control_the_other_s_run(crossing: Crossing) -> None:
    running, commands = crossing
    config = configure("first", "pulled", f"type: smd, select: protein, {SPRING}, steps: 100")
    flags = f"{short_run(10**8)} --output-every {10**8}"
    with bundled(running, flags) as engine, sidecar(running, config) as steering:
        steering.await_words(" 'pulled' (")
        await_status(commands, lambda now: now.get("step", 0) > 205)
        (entry,) = json.loads(order(commands, "list --json"))
        assert (entry["simulation"], entry["state"]) == ("pulled", "attached")
        assert entry["process"] == engine.pid

        order(commands, "pause pulled")
        await_status(commands, lambda now: now["state"] == "paused")
        order(commands, "set pulled smd k=9 velocity=0")
        order(commands, "resume pulled")
        (pull,) = await_status(commands, lambda now: now["clients"][0]["k"] == 9)["clients"]
        assert (pull["type"], pull["atoms"], pull["k2"], pull["velocity"]) == ("smd", 57, 3, 0)
        assert pull["force"] == pytest.approx(9 * (pull["target"] - pull["position"]), abs=1e-6)

        order(commands, f"add pulled {configure('added', 'pulled', STREAM)}")
        added = await_status(commands, lambda now: len(now["clients"]) == 2 and "step" in now)
        await_status(commands, lambda now: now.get("step", 0) > added["step"] + 20)
        order(commands, "remove pulled stream")
        # The release's hook waits for a sidecar that detaches before its new link's first step.
        removed = await_status(commands, lambda now: len(now["clients"]) == 1 and "step" in now)
        await_status(commands, lambda now: now.get("step", 0) > removed["step"])
        assert len(frames("added/frames.dcd")) >= 2

        order(commands, "detach pulled")
        steering.finish()
        await_status(commands, lambda now: now["state"] == "free")
        engine.terminate()
        engine.finish()
