"""The installed package, moved elsewhere, as users' projects see it."""

import importlib.util
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any

import pytest
from product import BUILD, ROOT, Done
from standin import write_files

CMAKE = os.environ.get("TUG_CMAKE", "cmake")


def run(*command: Any, **options: Any) -> str:
    done: Done = subprocess.run(command, capture_output=True, text=True, timeout=300, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def prefix(tmp_path_factory: pytest.TempPathFactory) -> Path:
    folder = tmp_path_factory.mktemp("install")
    run(CMAKE, "--install", BUILD, "--prefix", folder / "first")
    return (folder / "first").rename(folder / "moved here")


def build(source: Path, prefix: Path) -> None:
    shutil.copytree(source, ".", dirs_exist_ok=True, ignore=shutil.ignore_patterns("build"))
    run(CMAKE, "-B", "build", f"-DCMAKE_PREFIX_PATH={prefix}")
    run(CMAKE, "--build", "build")


def first_bias(prefix: Path, *sidecar: object, **options: Any) -> float:
    flags = ["--wait", "60", "--box", "18", "--steps", "10", "--backend", "cpu"]
    with subprocess.Popen(
        [prefix / "bin" / "mdtug-engine", *flags], stdout=subprocess.PIPE, text=True
    ) as engine:
        try:
            run(*sidecar, **options)
            return float(engine.communicate(timeout=60)[0].splitlines()[1].split()[5])
        finally:
            engine.kill()


def python_of(prefix: Path) -> dict[str, Any]:
    (package,) = prefix.rglob("py.typed")
    return {"env": {**os.environ, "PYTHONPATH": str(package.parents[1])}}


def test_the_example_plugin_and_the_example_script_steer_the_installed_engine_alike(
    prefix: Path,
) -> None:
    build(ROOT / "examples" / "plugin", prefix)
    plugin = first_bias(prefix, prefix / "bin" / "mdtug", "attach", "restraint.yaml")
    script = ROOT / "examples" / "python" / "restraint_numpy.py"
    groups = "protein and resid 1", "protein and resid 6"
    assert (
        first_bias(prefix, sys.executable, script, "engine", *groups, **python_of(prefix)) == plugin
    )
    assert plugin > 1


def test_a_program_can_be_the_sidecar(prefix: Path) -> None:
    build(Path(__file__).with_name("embedder"), prefix)
    _, frames = write_files()
    assert [float(line) for line in run("build/embedder").split()] == list(4 * frames[:, 2, 0])


def test_the_libraries_export_only_what_the_headers_declare(prefix: Path) -> None:
    headers = "".join(path.read_text() for path in prefix.glob("include/mdtug/*.h"))
    libraries = list(prefix.rglob("libmdtug*.so.0"))
    assert len(libraries) >= 3
    for library in libraries:
        names = re.findall(r" T (\w+)", run("nm", "-D", "--defined-only", library))
        assert names and not [name for name in names if f"{name}(" not in headers]


def test_the_openmm_adapter_loads(prefix: Path) -> None:
    if not importlib.util.find_spec("openmm"):
        pytest.skip("OpenMM is not installed")
    run(sys.executable, "-c", "import mdtug.openmm", **python_of(prefix))
