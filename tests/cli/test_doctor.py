"""`mdtug doctor`, on machines that are made up through its environment."""

import json
import os
import shutil
from pathlib import Path

import pytest
from product import BACKEND, BUILD, mdtug

Findings = dict[str, dict[str, str]]


def doctor(status: int = 0, **variables: str) -> Findings:
    variables = {"PATH": str(Path.cwd()), **variables}
    done = mdtug("doctor", "--json", status=status, env={**os.environ, **variables})
    findings = json.loads(done.stdout)
    assert all((item["grade"] == "ok") != bool(item.get("remedy")) for item in findings)
    return {item["topic"]: item for item in findings}


def test_it_reports_the_runtime_folder_and_leaves_it_empty() -> None:
    folder, found = os.environ["MDTUG_RUNTIME_DIR"], doctor()
    assert folder in found["runtime-folder"]["finding"]
    if (usage := shutil.disk_usage(folder)).total:
        free_mib = float(found["shared-memory"]["finding"].split()[0])
        assert free_mib == pytest.approx(usage.free / 2**20, rel=0.2)
    assert not os.listdir(folder)


def test_a_runtime_folder_that_others_can_enter_is_a_problem_and_stays_so() -> None:
    folder = Path(os.environ["MDTUG_RUNTIME_DIR"])
    folder.chmod(0o755)
    found = doctor(status=1)["runtime-folder"]
    assert found["grade"] == "problem" and "0700" in found["remedy"]
    assert folder.stat().st_mode & 0o777 == 0o755


def test_a_container_is_noted_with_its_namespaces() -> None:
    found = doctor(APPTAINER_CONTAINER="image.sif")["container"]
    shared = os.readlink("/proc/self/ns/ipc") == "ipc:[4026531839]"
    assert ("the host's IPC" in found["finding"]) == shared and "--ipc=host" in found["remedy"]


def test_a_hidden_gpu_is_no_problem() -> None:
    found = doctor(CUDA_VISIBLE_DEVICES="")
    assert found["gpu"]["grade"] == "note" and "cuda-ipc" not in found


if BACKEND == "cuda":

    def test_the_gpu_passes_its_trials() -> None:
        found = doctor()
        for topic in ("gpu", "gpu-kernels", "gpu-doorbell", "cuda-ipc"):
            assert found[topic]["grade"] == "ok", found
        assert found["mps"]["finding"].startswith("MPS is o")


@pytest.mark.parametrize(
    ("script", "grade", "finding"),
    [
        (None, "note", "not on the PATH"),
        ("exit 1", "note", "fails"),
        ("echo 'GROMACS version:    2022.5'", "note", "2022.5, which reports no PLUMED"),
        ("echo 'GROMACS version: 2025.1'; echo 'Plumed support:  disabled'", "note", "no PLUMED"),
        ("echo 'GROMACS version: 2026.3'; echo 'Plumed support:  enabled'", "ok", "2026.3"),
    ],
)
def test_gromacs(script: str | None, grade: str, finding: str) -> None:
    if script:
        Path("gmx").write_text(f"#!/bin/sh\n{script}\n")
        Path("gmx").chmod(0o755)
    found = doctor()["gromacs"]
    assert found["grade"] == grade and finding in found["finding"]


def test_the_adapter_is_told_apart_from_plumed() -> None:
    adapter = str((BUILD / "lib" / "libmdtug_plumed.so").resolve())
    found = doctor(PLUMED_KERNEL=adapter)
    assert found["plumed-adapter"]["finding"].endswith("PLUMED_KERNEL=" + adapter)
    assert "names mdtug's adapter" in found["plumed"]["finding"]
    assert "no readable file" in doctor(PLUMED_KERNEL="./absent.so")["plumed"]["finding"]


def test_text_has_a_line_for_each_finding_and_each_remedy() -> None:
    variables = {"PLUMED_KERNEL": "two\nlines", "PATH": str(Path.cwd())}
    found = doctor(status=0, **variables)
    lines = mdtug("doctor", env={**os.environ, **variables}).stdout.splitlines()
    assert {line.split()[1] for line in lines if line[0] != " "} == set(found)
    assert all(item["remedy"] in "".join(lines) for item in found.values() if "remedy" in item)


def test_wsl_is_named() -> None:
    assert "GPU cannot be attached" in doctor(WSL_DISTRO_NAME="Debian")["wsl"]["finding"]
