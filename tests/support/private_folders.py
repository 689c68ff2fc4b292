"""A fixture for every test, which pyproject.toml loads as a plugin.

As tests/conftest.py it would make pytest put tests/ on the import path, and a folder such as
tests/openmm would then be imported in place of a package that is not installed.
"""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import pytest


@pytest.fixture(autouse=True)
def private_folders(monkeypatch: pytest.MonkeyPatch, tmp_path: Path) -> Iterator[None]:
    """Each test has its own working folder, and sees no other simulation."""
    monkeypatch.chdir(tmp_path)
    with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
        monkeypatch.setenv("MDTUG_RUNTIME_DIR", folder)
        yield
