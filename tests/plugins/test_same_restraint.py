"""One distance restraint as a built-in, a plugin, PLUMED input and a remote program.

test_python.py and test_arrays.py hold its Python forms to the same reference.
"""

import contextlib
import os
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

import pytest
from product import BUILD, ROOT
from standin import D0, SELECTIONS, Engine, K, check_restraint, configured, joined

CLIENTS = {
    "built-in": f"type: distance, from: {SELECTIONS[0]}, select: {SELECTIONS[1]}, "
    f"k: {K}, target: {D0}",
    "plugin": f"type: plugin, library: '{BUILD}/lib/librestraint.so', select: {SELECTIONS}, "
    f"options: {{k: {K}, d0: {D0}}}",
    "plumed": "type: plumed, input: plumed.dat",
    "remote": f"type: remote, select: {SELECTIONS}",
}
PLUMED = f"""UNITS LENGTH=A ENERGY=kcal/mol
a: COM ATOMS=1-300 NOPBC
b: COM ATOMS=291-600 NOPBC
d: DISTANCE ATOMS=a,b NOPBC
RESTRAINT ARG=d AT={D0} KAPPA={K}
"""


@contextlib.contextmanager
def remote_program() -> Iterator[None]:
    pytest.importorskip("zmq")
    script = ROOT / "examples" / "remote" / "distance.py"
    with subprocess.Popen([sys.executable, script, "toy", f"--k={K}", f"--d0={D0}"]) as program:
        try:
            yield
        finally:
            program.kill()


@pytest.mark.parametrize("placement", ["mailbox", "in-place"])
@pytest.mark.parametrize("ways", [*CLIENTS, " ".join(CLIENTS)])
def test_each_gives_the_gradient_and_together_they_add_up(ways: str, placement: str) -> None:
    if "plumed" in ways and not os.environ.get("PLUMED_KERNEL"):
        pytest.skip("PLUMED_KERNEL is not set")
    Path("plumed.dat").write_text(PLUMED)
    clients = ", ".join(f"{{{CLIENTS[way]}}}" for way in ways.split())
    with (
        remote_program() if "remote" in ways else contextlib.nullcontext(),
        Engine() as engine,
        joined(*configured(clients, f"placement: {placement}")),
    ):
        check_restraint(engine, copies=len(ways.split()))
