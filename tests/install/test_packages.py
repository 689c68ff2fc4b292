"""The .deb, the wheel and a git URL, each built from a copy of the source that is then removed."""

import json
import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import pytest
from product import ROOT

np = pytest.importorskip("numpy")

CMAKE = Path(shutil.which(os.environ.get("TUG_CMAKE", "cmake")) or "cmake")
# The same build folder in each copy lets ccache serve the later builds.
PIP_FLAGS = ("--config-settings=cmake.define.TUG_CUDA=OFF", "--config-settings=build-dir=build")
BOX, STEPS = 18, 400
CONFIG = """simulation: engine
clients:
  - {type: smd, select: protein, k: 200, velocity: 0.02, direction: [0, 0, 1], table: pull.dat}
  - {type: stream, every: 100, wrap: {compound: atom}, xyz: wrapped.xyz}
"""
HOOKED = """#include <mdtug/hook.h>
int main(void) {
  tug_hook *hook;
  tug_hook_options options = {.size = sizeof options, .name = "mine", .atom_count = 1};
  tug_status status = tug_hook_create(&options, &hook, NULL);
  tug_hook_destroy(hook);
  return status;
}
"""


def run(*command: str | Path, **variables: str) -> str:
    """Runs a program that cannot see the build tree's Python package."""
    environment = {**os.environ, "PYTHONPATH": "", **variables}
    done = subprocess.run(command, capture_output=True, text=True, timeout=900, env=environment)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def need(*programs: str) -> None:
    for program in programs:
        if not shutil.which(program):
            pytest.skip(f"{program} is not installed")


@dataclass
class Installation:
    prefix: Path  # of bin and share
    python: Path
    python_path: str = ""

    def findings(self) -> dict[str, str]:
        report = json.loads(run(self.prefix / "bin" / "mdtug", "doctor", "--json"))
        return {item["topic"]: item["finding"] for item in report if item["grade"] == "ok"}

    def libraries(self) -> Path:
        return Path(self.findings()["libraries"].split(" in ", 1)[1])


@contextmanager
def source_copy(folder: Path) -> Iterator[Path]:
    source = folder / "source"
    shutil.copytree(ROOT, source, ignore=shutil.ignore_patterns(".*", "build", "build-*"))
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CMAKE_BUILD_PARALLEL_LEVEL", str(len(os.sched_getaffinity(0))))
        patch.setenv("TMPDIR", str(folder))
        if shutil.which("ninja"):
            patch.setenv("CMAKE_GENERATOR", "Ninja")
        if shutil.which("ccache"):
            patch.setenv("CCACHE_BASEDIR", str(folder))
            for language in ("C", "CXX"):
                patch.setenv(f"CMAKE_{language}_COMPILER_LAUNCHER", "ccache")
        yield source
    shutil.rmtree(source)


def from_deb(folder: Path) -> Installation:
    need("dpkg-deb", "dpkg-shlibdeps", "file")
    with source_copy(folder) as source:
        build = source / "build"
        flags = ["-DTUG_CUDA=OFF", "-DTUG_TESTS=OFF", "-DTUG_PYTHON=/usr/bin/python3"]
        run(CMAKE, "-S", source, "-B", build, "-DCMAKE_INSTALL_PREFIX=/usr", *flags)
        run(CMAKE, "--build", build, "--target", "package")
        (package,) = build.glob("mdtug_*.deb")
        depends = run("dpkg-deb", "--field", package, "Depends")
        assert "libzmq" in depends and "libyaml" in depends
        run("dpkg-deb", "--extract", package, folder / "root")
    prefix = folder / "root" / "usr"
    return Installation(prefix, Path(sys.executable), str(prefix / "lib/python3/dist-packages"))


def environment_in(folder: Path, *flags: str) -> Installation:
    made = Installation(folder / "venv", folder / "venv" / "bin" / "python")
    try:
        run(sys.executable, "-m", "venv", *flags, made.prefix)
        run(made.python, "-m", "pip", "download", "--retries=1", "-d", folder, "scikit-build-core")
    except AssertionError as error:
        pytest.skip(f"no venv, or pip cannot reach its index: {error}")
    return made


def from_wheel(folder: Path) -> Installation:
    made = environment_in(folder)
    with source_copy(folder) as source:
        run(made.python, "-m", "pip", "wheel", "--no-deps", "-w", folder, *PIP_FLAGS, source)
    (wheel,) = folder.glob("mdtug-*-py3-none-linux_*.whl")
    run(made.python, "-m", "pip", "install", wheel)
    return made


def from_git(folder: Path) -> Installation:
    """Into an environment that has this Python's packages, such as OpenMM."""
    need("git")
    made = environment_in(folder, "--system-site-packages")
    with source_copy(folder) as source:
        git = ["git", "-C", str(source), "-c", "user.name=test", "-c", "user.email=test@invalid"]
        for words in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "Copy"]):
            run(*git, *words)
        run(made.python, "-m", "pip", "install", *PIP_FLAGS, f"git+{source.as_uri()}")
    return made


@pytest.fixture(scope="module", params=[from_deb, from_wheel, from_git])
def installed(
    request: pytest.FixtureRequest, tmp_path_factory: pytest.TempPathFactory
) -> Installation:
    made: Installation = request.param(tmp_path_factory.mktemp("package"))
    return made


def test_it_steers_and_wraps_a_live_run(installed: Installation) -> None:
    Path("pull.yaml").write_text(CONFIG)
    programs = installed.prefix / "bin"
    flags = f"--wait 120 --box {BOX} --steps {STEPS}".split()
    with subprocess.Popen([programs / "mdtug-engine", *flags], stdout=subprocess.DEVNULL) as engine:
        try:
            run(programs / "mdtug", "attach", "pull.yaml", "--wait", "120")
            assert engine.wait(120) == 0
        finally:
            engine.kill()
    step, _, position, target = np.loadtxt("pull.dat")[-1, :4]
    assert (step, target) == (STEPS, 8) and position == pytest.approx(8, abs=1)
    rows = [line.split() for line in Path("wrapped.xyz").read_text().splitlines()]
    atoms = int(rows[0][0])
    assert len(rows) == (STEPS // 100 + 1) * (atoms + 2)
    positions = np.array([row[1:4] for row in rows[-atoms:]], float)
    assert BOX / 2 - 0.5 < np.abs(positions).max() <= BOX / 2 + 1e-3


def test_python_finds_the_libraries(installed: Installation) -> None:
    script = """if True:
        import importlib.util, mdtug
        if importlib.util.find_spec("openmm") and PIP:
            import mdtug.openmm
        try:
            mdtug.Hook("not a name", 1)
        except mdtug.InputError as error:
            print(mdtug.__file__, error, mdtug.simulations())"""
    script = script.replace("PIP", str(not installed.python_path))
    answer = run(installed.python, "-c", script, PYTHONPATH=installed.python_path)
    assert answer.startswith(str(installed.prefix)) and "cannot name a simulation" in answer


def test_the_adapter_the_page_and_the_completion_are_in_place(installed: Installation) -> None:
    assert f"={installed.prefix}/" in installed.findings()["plumed-adapter"]
    assert "mdtug \\&doctor" in (installed.prefix / "share/man/man1/mdtug.1").read_text()
    completion = installed.prefix / "share/bash-completion/completions/mdtug"
    assert "_mdtug" in run("bash", "-c", 'source "$0" && complete -p mdtug', completion)


def test_an_engine_links_through_pkg_config(installed: Installation) -> None:
    libraries = installed.libraries()
    Path("main.c").write_text(HOOKED)
    flags = run(
        "pkg-config", "--cflags", "--libs", "mdtug", PKG_CONFIG_PATH=f"{libraries}/pkgconfig"
    )
    run("cc", "main.c", "-o", "hooked", *flags.split(), f"-Wl,-rpath,{libraries}")
    run("./hooked")
    assert f"libmdtug.so.0 => {libraries}/" in run("ldd", "hooked")


def test_an_engine_links_through_cmake(installed: Installation) -> None:
    Path("main.c").write_text(HOOKED)
    Path("CMakeLists.txt").write_text(
        """cmake_minimum_required(VERSION 3.22)
        project(hooked C)
        find_package(mdtug 0.1 REQUIRED)
        add_executable(hooked main.c)
        target_link_libraries(hooked mdtug::hook)"""
    )
    run(CMAKE, "-B", "build", f"-Dmdtug_DIR={installed.libraries()}/cmake/mdtug")
    run(CMAKE, "--build", "build")
    run("build/hooked")
