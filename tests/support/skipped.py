"""Says in one line what the last CTest run in a build folder skipped, and how to get it.

A test gives its reason on a line that starts with "skipped: ", or through pytest's summary.
"""

import argparse
import re
from pathlib import Path

GPU = "a GPU"
ENGINES = "run `tests/run --engines`, which needs micromamba"
# What a skipped test lacked, words of its reason, and the remedy. The first row that fits counts.
WANTS = [
    (GPU, r"\b(GPU|CUDA)\b", "run on a machine with one, and CUDA 12 or later"),
    ("pytest and NumPy", "lacks pytest", "pip install them for TUG_PYTHON"),
    ("pyzmq", "'zmq'", "pip install it for TUG_PYTHON"),
    ("websocket-client", "'websocket'", "pip install it for TUG_PYTHON"),
    ("CuPy", "cupy", "pip install it for TUG_PYTHON"),
    ("the release's source", "git history", "use a full git clone"),
    ("a package index", "pip cannot reach", "let pip reach one"),
    ("root", "only root", "run as root"),
    ("LAMMPS", r"lammps|\blmp", ENGINES),
    ("GROMACS", "gromacs|gmx", ENGINES),
    ("PLUMED", "plumed", ENGINES),
    ("OpenMM", "openmm", ENGINES),
    ("MDAnalysis", "mdanalysis|imdclient", ENGINES),
    ("VMD", "vmd", ENGINES),
    ("ASE", r"\base\b", ENGINES),
    ("TorchSim", "torch_sim", ENGINES),
    ("PyTorch", "torch", ENGINES),
    ("JAX", "jax", ENGINES),
    ("Chromium and Selenium", "chromium|selenium", ENGINES),
    ("pymbar", "pymbar", ENGINES),
]
REASON = re.compile(r"^(?:skipped|SKIPPED \[\d+\] .*?(?::\d+)?): (.*)", re.MULTILINE)


def want_of(reason: str) -> tuple[str, str]:
    for want, words, remedy in WANTS:
        if re.search(words, reason, re.IGNORECASE):
            return want, remedy
    return f'"{reason}"', "see build/Testing/Temporary/LastTest.log"


def wants_by_test(log: str) -> dict[str, set[tuple[str, str]]]:
    """What each test lacked, with the remedies. One that skipped nothing has an empty set."""
    _, *parts = re.split(r"^\d+/\d+ Testing: (.*)$", log, flags=re.MULTILINE)
    reasons = zip(parts[::2], map(REASON.findall, parts[1::2]), strict=True)
    return {test: set(map(want_of, found)) for test, found in reasons}


def summary(log: str) -> str:
    skipped = [wants for wants in wants_by_test(log).values() if wants]
    if not skipped:
        return "Nothing was skipped."
    by_remedy: dict[str, list[str]] = {}
    for want, remedy in sorted(set().union(*skipped)):
        by_remedy.setdefault(remedy, []).append(want)
    wants = "; ".join(f"{', '.join(names)} ({remedy})" for remedy, names in by_remedy.items())
    return f"Skipped all or part of {len(skipped)} of the tests, for want of: {wants}."


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument(
        "--list",
        choices=["whole", "lacking"],
        help="name the tests that skipped nothing, or those that lacked anything but a GPU",
    )
    options = parser.parse_args()
    log = (options.build / "Testing/Temporary/LastTest.log").read_text(errors="replace")
    if not options.list:
        print(summary(log))
        return
    for test, wants in wants_by_test(log).items():
        listed = {"whole": not wants, "lacking": any(want != GPU for want, _ in wants)}
        if listed[options.list]:
            print(test)


if __name__ == "__main__":
    main()
