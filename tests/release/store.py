"""Remakes the files in stored/ with the release. From the top of the tree:

    PYTHONPATH=tests/support /usr/bin/python3 tests/release/store.py

They stand for what users have on disk, so there is no reason to run this but to add to them.
"""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from builds import RELEASE_SOURCE, Build, build_release, run
from runs import STORED, evaluate, job, order, scripted, sidecar, write_reference

PEPTIDE = """\
simulation: pulled
clients:
  - type: smd
    select: protein
    k: 20
    k2: 3
    velocity: 0.01
    direction: [0, 3, 4]
    output_every: 20
    output: smd.log
    table: pull.dat
    state: pull.state
  - type: distance
    select: resid 6
    from: resid 1
    k: 5
    target: 8
    velocity: 0.002
    start: 0
    output_every: 20
    table: distance.dat
  - type: stream
    select: name CA
    every: 50
    wrap: {compound: fragment, center: protein}
    dcd: frames.dcd
    xyz: frames.xyz
"""
PULLS = """\
simulation: scripted
clients:
  - {type: smd, select: index 0 to 59, k: 7, velocity: 0.05, direction: [0, 0, 1],
     output: /dev/null, table: changed.dat, state: changed.state}
  - {type: smd, select: index 50 to 99, k: 4, k2: 1, velocity: -0.1, direction: [1, 1, 0],
     steps: 15, output: /dev/null, table: limited.dat, state: limited.state}
  - {type: smd, file: reference.pdb, k: 2, velocity: 0.02, direction: [1, 2, 2],
     output: /dev/null, table: from-file.dat, state: from-file.state}
"""


@contextmanager
def storing(name: str, *patterns: str) -> Iterator[None]:
    """Works in an empty folder, and keeps the files that match in stored/NAME."""
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        yield
        (STORED / name).mkdir(parents=True)
        for pattern in patterns:
            for path in Path().glob(pattern):
                shutil.copy(path, STORED / name)
        os.chdir(STORED)


def store_configs(release: Build) -> None:
    """The shipped configs, each beside the settings that the release made of it."""
    shutil.copytree(RELEASE_SOURCE / "conf", STORED / "conf")
    (STORED / "examples/plumed").mkdir(parents=True)
    shutil.copy(RELEASE_SOURCE / "examples/plumed/plumed.dat", STORED / "examples/plumed")
    for config in (STORED / "conf").glob("*.yaml"):
        settings = run(release.mdtug, "check", config)
        config.with_suffix(".checked").write_text(settings.replace(str(STORED), "STORED"))


def store_peptide(release: Build, steps: int, *patterns: str) -> None:
    with storing(f"peptide-{steps}", "*.dat", "*.log", "frames.dcd", "frames.xyz", *patterns):
        Path("pull.yaml").write_text(PEPTIDE)
        job(release, release, "pull.yaml", f"--box 18 --steps {steps} --checkpoint checkpoint")


def store_pulls(release: Build, steps: int, *patterns: str) -> None:
    with storing(f"pulls-{steps}", "*.dat", *patterns):
        Path("pull.yaml").write_text(PULLS)
        write_reference()
        with scripted(release.python_path) as engine, sidecar(release, "pull.yaml") as steering:
            evaluate(engine, range(5))
            order(release, "set scripted 1 velocity=-0.03 direction=1,0,1 k=11 k2=2")
            evaluate(engine, range(5, steps + 1))
            engine.finish()
            steering.finish()


def main() -> None:
    release = build_release()
    shutil.rmtree(STORED, ignore_errors=True)
    with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
        os.environ["MDTUG_RUNTIME_DIR"] = folder
        store_configs(release)
        store_peptide(release, 200, "*.state", "*.yaml", "frames.p*", "checkpoint")
        store_peptide(release, 300, "*.state")
        store_peptide(release, 400)
        store_pulls(release, 10, "*.state", "*.yaml")
        store_pulls(release, 20)


if __name__ == "__main__":
    main()
