"""Today's build, and release 0.1.0, which is built from the git history."""

import os
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

import pytest
from product import BACKEND, BUILD, ROOT

# The tree of commit 347de4e. Unlike a commit's id, a tree's survives a rewrite of the history.
RELEASE_TREE = "f2aba064fbdd2af00ed4eec857d9902dd8993eae"
RELEASE_SOURCE = BUILD / "release-source"


@dataclass(frozen=True)
class Build:
    folder: Path

    @property
    def mdtug(self) -> Path:
        return self.folder / "bin" / "mdtug"

    @property
    def engine(self) -> Path:
        return self.folder / "bin" / "mdtug-engine"

    @property
    def libraries(self) -> Path:
        return self.folder / "lib"

    @property
    def python_path(self) -> Path:
        return self.folder / "python"


TODAY = Build(BUILD)


def run(*command: object) -> str:
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, timeout=1500)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def unpack_release() -> None:
    git = ["git", "-C", str(ROOT)]
    if not shutil.which("git") or subprocess.call([*git, "cat-file", "-e", RELEASE_TREE]):
        pytest.skip("release 347de4e is not in the git history")
    archive, unfinished = BUILD / "release.tar", BUILD / "release-unpacking"
    run(*git, "archive", "--output", archive, RELEASE_TREE)
    unfinished.mkdir(exist_ok=True)
    run("tar", "--extract", "--file", archive, "--directory", unfinished)
    archive.unlink()
    unfinished.rename(RELEASE_SOURCE)


def build_release() -> Build:
    """Builds it inside today's build folder, where later runs find it ready."""
    if not RELEASE_SOURCE.exists():
        unpack_release()
    cmake, folder = os.environ.get("TUG_CMAKE", "cmake"), BUILD / f"release-{BACKEND}"
    options = ["-DTUG_TESTS=OFF", f"-DTUG_CUDA={'ON' if BACKEND == 'cuda' else 'OFF'}"]
    run(cmake, "-S", RELEASE_SOURCE, "-B", folder, *options)
    targets = ["mdtug_command", "mdtug-engine", "mdtug_sidecar", "restraint"]
    run(cmake, "--build", folder, "--parallel", len(os.sched_getaffinity(0)), "--target", *targets)
    return Build(folder)
