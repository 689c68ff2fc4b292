"""mdtug inside someone else's process: forks, locales, and names that are taken or odd."""

import ctypes
import json
import locale
import os
import signal
import subprocess
from collections.abc import Callable
from pathlib import Path

import pytest
from locales import comma_locale
from mdtug import Error, Hook, InputError, LostError
from product import BUILD, mdtug
from standin import Engine, configured, joined, scripted

pytestmark = pytest.mark.filterwarnings("ignore:.*use of fork:DeprecationWarning")
PUSH = "{type: force, select: index 3, force: 0.5, direction: [1, 0, 0]}"


def in_child(work: Callable[[], object]) -> str:
    """What the work gives, or the message of mdtug's error, in a forked child."""
    child = os.fork()
    if not child:
        try:
            signal.alarm(60)
            Path("child").write_text(str(work()))
        except Error as error:
            Path("child").write_text(str(error))
        finally:
            os._exit(0)
    assert os.waitpid(child, 0)[1] == 0
    return Path("child").read_text()


@pytest.mark.parametrize("placement", ["mailbox", "in-place"])
def test_a_fork_of_a_biased_run_is_refused_and_the_parent_goes_on(placement: str) -> None:
    with Engine() as engine, joined(*configured(PUSH, f"placement: {placement}")):
        engine.evaluate(0)
        assert "is a fork of the simulation" in in_child(lambda: engine.evaluate(1))
        engine.hook.post(1)
        assert "is a fork of the simulation" in in_child(engine.hook.collect)
        assert engine.hook.collect().applied
        assert in_child(engine.hook.close) == "None"
        assert engine.evaluate(2)[1][3].tolist() == [0.5, 0, 0]


def test_a_fork_of_a_run_with_no_bias_runs_alone() -> None:
    with Engine() as engine:
        assert in_child(lambda: engine.evaluate(0)[0].applied) == "False"
        with joined(*configured(PUSH)):
            # The child must not take the sidecar that is waiting for the parent's next step.
            assert in_child(lambda: engine.evaluate(0)[0].applied) == "False"
            assert engine.evaluate(0)[0].applied


def test_a_fork_neither_writes_nor_frees_its_parents_shared_arrays() -> None:
    library = ctypes.CDLL(str(BUILD / "lib" / "libmdtug.so"))
    with Hook("toy", 1) as hook:

        def allocate() -> ctypes.c_double:
            memory = ctypes.c_void_p()
            size = ctypes.c_size_t(8)
            assert library.tug_hook_alloc(hook._pointer, size, ctypes.byref(memory), None) == 0
            return ctypes.c_double.from_address(memory.value or 0)

        def scribble() -> float:
            seen, parents.value = parents.value, 2
            allocate().value = 3
            library.tug_hook_free(hook._pointer, ctypes.byref(parents))
            return seen

        parents = allocate()
        parents.value = 1
        folder = Path(os.environ["MDTUG_RUNTIME_DIR"], "toy")
        files = sorted(folder.iterdir())
        assert in_child(scribble) == "1.0"
        assert (parents.value, sorted(folder.iterdir())) == (1, files)


# The worker lives until the test closes its stdin.
FORK_A_WORKER = """
import os
def fork_a_worker():
    if not os.fork():
        os.read(0, 1)
        os._exit(0)
"""


def test_a_worker_does_not_keep_a_dead_engine_alive() -> None:
    script = f"""{FORK_A_WORKER}
hook, x, f = mdtug.Hook("toy", 9, masses=np.ones(9), wait=60), np.zeros((9, 3)), np.zeros((9, 3))
hook.set_arrays(x, f)
hook.post(0)
hook.collect()
fork_a_worker()
os.kill(os.getpid(), 9)
"""
    with subprocess.Popen(scripted(script), stdin=subprocess.PIPE):
        assert "'toy' is gone" in mdtug(*configured(PUSH)[1:], "--wait", 60, status=1).stderr
        Hook("toy", 1).close()


def test_a_worker_does_not_keep_a_dead_sidecar_alive() -> None:
    script = f"""{FORK_A_WORKER}
sidecar = mdtug.Sidecar(on_loss="stop", timeout=60)

@sidecar.bias([0])
def die(frame):
    fork_a_worker()
    os.kill(os.getpid(), 9)

sidecar.attach("toy", wait=60)
"""
    engine = Engine(wait=60)
    with engine.hook, subprocess.Popen(scripted(script), stdin=subprocess.PIPE):
        with pytest.raises(LostError, match="the sidecar was lost"):
            engine.evaluate(0)
        with joined(*configured(PUSH)):
            assert engine.evaluate(1)[0].applied


def test_a_name_that_is_taken_gives_the_remedy_for_who_has_it() -> None:
    with Hook("toy", 1):
        with pytest.raises(InputError, match=r"in this same process.*close its Hook"):
            Hook("toy", 1)
        assert "'mdtug list' shows its process" in in_child(lambda: Hook("toy", 1))
    Hook("toy", 1).close()


@comma_locale()
def test_the_hook_writes_points_and_leaves_the_locale(capfd: pytest.CaptureFixture[str]) -> None:
    engine = Engine(wait=0.01)
    with engine.hook, pytest.raises(LostError, match=r"within 0\.01 s"):
        engine.evaluate(0)
    assert "waiting up to 0.01 s" in capfd.readouterr().err
    assert locale.str(0.5) == "0,5"


@comma_locale()
def test_an_embedded_sidecar_writes_the_same_files_as_the_command() -> None:
    script = """
import locale
locale.setlocale(locale.LC_NUMERIC, "comma")
mdtug.Sidecar("c.yaml").attach()
assert locale.str(0.5) == "0,5"
"""
    pull = "type: smd, select: mass > 1.5, k: 0.5, velocity: 0.25, direction: [0, 0.5, 1]"
    clients = f"{{{pull}, output: log, table: table}}, {{type: stream, every: 1, dcd: t.dcd}}"
    written = []
    for command in configured(clients), scripted(script):
        with Engine(30) as engine, joined(*command) as sidecar:
            for step in range(3):
                engine.evaluate(step, time=0.5 * step, dt=0.5)
            engine.hook.close()
            assert sidecar.wait(60) == 0
        files = [Path(name) for name in ("log", "table", "t.dcd")]
        written.append([file.read_bytes() for file in files])
        for file in files:
            file.unlink()
    assert written[0] == written[1] and all(written[0])


@pytest.mark.parametrize(
    "name", ["007", "1.50", "1e5", "1_000", "0x1F", "2024-01-31", "no", "On", "NULL"]
)
def test_status_quotes_a_name_that_yaml_would_not_read_as_text(name: str) -> None:
    with Hook(name, 1):
        assert f'simulation: "{name}"\n' in mdtug("status", name).stdout


@pytest.mark.parametrize("name", ["1ubq", "window-0.5", "none"])
def test_status_leaves_other_names_bare(name: str) -> None:
    with Hook(name, 1):
        assert f"simulation: {name}\n" in mdtug("status", name).stdout


def test_status_is_utf_8_whatever_a_plugin_is_called() -> None:
    name = 'å€😀 "\\\t\x85'.encode() + b" \xe9 \xc0\xaf \xed\xa0\x80"
    script = f"""
sidecar = mdtug.Sidecar()
sidecar.bias([0], name={os.fsdecode(name)!a})(lambda frame: (0, np.zeros((1, 3))))
sidecar.attach("toy")
"""
    with Engine() as engine, joined(*scripted(script)):
        engine.evaluate(0)
        (client,) = json.loads(mdtug("status", "toy", "--json").stdout)["clients"]
        assert client["name"] == name.decode(errors="replace")


def test_status_writes_small_numbers_as_yaml_reads_them() -> None:
    with Engine() as engine, joined(*configured(PUSH.replace("0.5", "0.00001"))):
        engine.evaluate(0)
        assert ": 1.0e-05\n" in mdtug("status", "toy").stdout
