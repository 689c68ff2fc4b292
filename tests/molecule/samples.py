"""MDAnalysisTests' real systems, and what mdtug reads from a file."""

import bz2
import gzip
import importlib.util
import subprocess
from pathlib import Path
from types import SimpleNamespace

import pytest
from product import BUILD, Done

np = pytest.importorskip("numpy")
_package = importlib.util.find_spec("MDAnalysisTests")
if not _package or not _package.origin:
    pytest.skip("MDAnalysisTests is not installed", allow_module_level=True)
DATA = Path(_package.origin).parent / "data"


def sample(name: str, folder: Path) -> Path:
    """A sample's path, unpacked into `folder` if it is compressed."""
    path = DATA / name
    packer = {".gz": gzip, ".bz2": bz2}.get(path.suffix)
    if not packer:
        return path
    plain = folder / path.stem
    plain.write_bytes(packer.decompress(path.read_bytes()))
    return plain


def dump(*arguments: Path | str) -> Done:
    program = BUILD / "bin" / "test_molecule_dump"
    done = subprocess.run([program, *arguments], capture_output=True, text=True, timeout=60)
    assert done.returncode == 0, done.stderr
    return done


def read_structure(path: Path, mode: str = "structure") -> SimpleNamespace:
    rows = [line.split("\t") for line in dump(mode, path).stdout.splitlines()]
    columns = list(zip(*(row[1:] for row in rows if row[0] == "atom"), strict=True))
    labels = ["names", "types", "resnames", "segids"]
    numbers = ["resids", "masses", "charges", "residues", "fragments", "occupancies", "betas"]
    return SimpleNamespace(
        **{key: list(column) for key, column in zip(labels, columns, strict=False)},
        **{key: np.array(column, float) for key, column in zip(numbers, columns[4:], strict=False)},
        positions=np.array(columns[11:], float).T,
        bonds={(int(row[1]), int(row[2])) for row in rows if row[0] == "bond"},
        cell=np.array(rows[-1][1:], float).reshape(3, 3),
    )
