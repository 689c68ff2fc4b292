"""Each folder includes only the folders below it."""

import re

import pytest
from product import ROOT

BASE = ["hook/base"]
# Everyone may use the public headers, and the folder itself.
MAY_INCLUDE = {
    "hook/base": [],
    "hook/include": [],
    "kernels": BASE,
    "ipc": BASE,
    "hook/core": [*BASE, "ipc", "kernels"],
    "hook/molecule": [*BASE, "ipc/memory.h", "kernels"],
    "hook/analysis": [*BASE, "hook/molecule"],
    "hook/sidecar": [*BASE, "hook/molecule", "ipc", "kernels"],
    "hook/cli": [*BASE, "hook/molecule", "hook/analysis", "hook/sidecar", "ipc", "kernels"],
    "hook/adapters": [],
    "examples": [],
}
SUFFIXES = {".c", ".h", ".cu", ".cuh", ".cpp", ".hpp"}


@pytest.mark.parametrize("folder", MAY_INCLUDE)
def test_a_folder_includes_only_what_it_may(folder: str) -> None:
    sources = [path for path in (ROOT / folder).rglob("*") if path.suffix in SUFFIXES]
    strays = [
        f"{path.relative_to(ROOT)} includes {header}"
        for path in sources
        for header in re.findall(r'#include "(.*/.*)"', path.read_text())
        if not header.startswith((folder, *MAY_INCLUDE[folder]))
    ]
    assert sources and not strays


def test_public_headers_expose_no_other_library() -> None:
    text = "".join(path.read_text() for path in (ROOT / "hook/include").rglob("*.h"))
    included = set(re.findall(r"#include <(?!mdtug/)(.*)>", text))
    assert included and included <= {"math.h", "stdbool.h", "stddef.h", "stdint.h"}
