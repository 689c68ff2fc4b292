"""What the tests of the adapter share."""

import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from product import BUILD, MDTUG

ADAPTER = BUILD / "lib" / "libmdtug_plumed.so"


@contextmanager
def sidecar(*clients: str, more: str = "") -> Iterator[subprocess.Popen[bytes]]:
    """Runs a sidecar that waits for the simulation "run", and writes its messages to a file."""
    lines = "".join(f"  - {{{client}}}\n" for client in clients)
    Path("sidecar.yaml").write_text(f"simulation: run\n{more}\nclients:\n{lines}")
    command = [str(MDTUG), "attach", "sidecar.yaml", "--wait", "120"]
    with (
        Path("sidecar.err").open("w") as stderr,
        subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=stderr) as process,
    ):
        try:
            yield process
        finally:
            process.kill()


def assert_ends_well(process: subprocess.Popen[bytes]) -> None:
    assert process.wait(120) == 0, Path("sidecar.err").read_text()
