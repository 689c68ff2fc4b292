"""Each folder includes only the folders below it."""

import re
from pathlib import Path

import pytest
from product import ROOT

BASE = ["hook/base"]
KERNEL_FAMILIES = sorted({p.name for p in (ROOT / "kernels").iterdir() if p.is_dir()} - {"common"})
MODEL = [*BASE, "kernels/common", "hook/molecule/model"]
CLIENTS = sorted(p.name for p in (ROOT / "hook/sidecar/clients").iterdir() if p.is_dir())
INTERFACE = [str(p.relative_to(ROOT)) for p in (ROOT / "hook/sidecar/clients").glob("*.h")]
CLIENT = [*BASE, "hook/molecule", "kernels/common", "hook/sidecar/config/keys.h", *INTERFACE]
SOCKETS = ["ipc/channel.h", "ipc/folder.h"]  # for their own ports
# Everyone may use the public headers, and the folder itself.
MAY_INCLUDE = {
    "hook/base": [],
    "hook/include": [],
    "kernels/common": BASE,
    **{f"kernels/{family}": [*BASE, "kernels/common"] for family in KERNEL_FAMILIES},
    "ipc": BASE,
    "hook/core": [*BASE, "ipc", "kernels"],
    "hook/molecule/model": MODEL,
    "hook/molecule/select": MODEL,
    "hook/molecule/formats": MODEL,
    "hook/molecule/fit": [*MODEL, "hook/molecule/formats", "hook/molecule/select"],
    "hook/adaptive": BASE,
    "hook/analysis": [*BASE, "hook/adaptive", "hook/molecule"],
    "hook/sidecar/variables": CLIENT,
    "hook/sidecar/biases": [*CLIENT, "hook/adaptive", "hook/sidecar/variables"],
    **{f"hook/sidecar/clients/{name}": [*CLIENT, *SOCKETS] for name in CLIENTS},
    **{
        f"hook/sidecar/clients/{name}": [*CLIENT, *SOCKETS, "hook/sidecar/variables/exported.h"]
        for name in ("plugin", "plumed", "remote")
    },
    "hook/sidecar/config": [*CLIENT, "hook/sidecar/variables/variable.h", "ipc/folder.h"],
    "hook/sidecar/master": [*CLIENT, "hook/sidecar/config/config.h", "ipc", "kernels"],
    "hook/sidecar/session": [*BASE, "hook/molecule", "hook/sidecar", "ipc", "kernels"],
    "hook/import": [*BASE, "hook/molecule", "hook/sidecar/config"],
    "hook/watch": [
        *BASE,
        "hook/analysis",
        "hook/molecule",
        "hook/sidecar/clients/report.h",
        "hook/sidecar/clients/watch/shared_frames.h",
        "ipc/folder.h",
        "ipc/orders.h",
    ],
    "hook/cli": [
        "hook/watch/watch.h",
        *BASE,
        "hook/molecule",
        "hook/analysis",
        "hook/import",
        "hook/sidecar",
        "ipc",
        "kernels",
    ],
    "hook/adapters": ["kernels/common/images.h"],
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


def included_by(path: Path, found: set[str]) -> set[str]:
    for header in re.findall(r'#include [<"](.*)[>"]', path.read_text()):
        if header not in found and (found.add(header) or (ROOT / header).exists()):
            included_by(ROOT / header, found)
    return found


@pytest.mark.parametrize("folder", ["variables", "biases", "clients"])
def test_no_client_sees_the_link_or_yaml_even_through_another_header(folder: str) -> None:
    sources = list((ROOT / "hook/sidecar" / folder).rglob("*.[ch]"))
    for path in sources:
        seen = included_by(path, set())
        assert not seen & {"ipc/link.h", "yaml.h", "kernels/sums/summer.h"}, path
        assert not re.search(r"\b(tug_event|tug_reply|TUG_EVENT_\w+)\b", code_of(path)), path
    assert sources


@pytest.mark.parametrize("family", KERNEL_FAMILIES)
def test_every_kernel_family_has_the_same_parts(family: str) -> None:
    folder = ROOT / "kernels" / family
    assert {"backend.h", "cpu.c", "cuda.cu", "math"} <= {path.name for path in folder.iterdir()}
    assert all(path.match("cuda*.cu") for path in folder.rglob("*.cu"))
    assert {path.suffix for path in (folder / "math").iterdir()} == {".h"}


def test_public_headers_expose_no_other_library() -> None:
    text = "".join(path.read_text() for path in (ROOT / "hook/include").rglob("*.h"))
    included = set(re.findall(r"#include <(?!mdtug/)(.*)>", text))
    assert included and included <= {"math.h", "stdbool.h", "stddef.h", "stdint.h"}


def code_of(path: Path) -> str:
    return re.sub(r"/\*.*?\*/", "", path.read_text(), flags=re.DOTALL) if path.exists() else ""


@pytest.mark.parametrize("folder", ["hook/core", "ipc"])
def test_each_file_calls_only_those_listed_before_it(folder: str) -> None:
    order = re.findall(r"\b(\w+)\.c\b", (ROOT / folder / "CMakeLists.txt").read_text())
    assert sorted(order) == sorted(path.stem for path in (ROOT / folder).glob("*.c"))
    code = {
        name: code_of(ROOT / folder / f"{name}.h") + code_of(ROOT / folder / f"{name}.c")
        for name in order
    }
    # A function that either of two files defines, depending on the build, counts as the lower's.
    definition = r"^(?:static inline |(?!static))\w[^(\n]*\b(tug_\w+)\([^;{]*\{"
    home = {
        function: name
        for name in reversed(order)
        for function in re.findall(definition, code[name], re.MULTILINE)
    }
    assert set(home.values()) >= set(order) - {"gpu"}
    upward = [
        f"{name} uses {used}, of {home.get(used, used)}"
        for place, name in enumerate(order)
        for used in re.findall(r"\btug_\w+", code[name])
        + re.findall(rf'#include "{folder}/(\w+)\.h"', code[name])
        if home.get(used, used) in order[place + 1 :]
    ]
    assert not upward
