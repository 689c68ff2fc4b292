"""Runs wells.c, one particle whose free energies are known exactly. In kcal/mol and angstroms:

    plane:  U = 3 (x^2 - 1)^2 + x / 2 + 5 (y - x / 2)^2 + 5 z^2
    ring:   U = 3 sin^2 phi + cos(phi) / 2 + 5 (r - 2)^2 + 5 z^2

The other coordinates integrate to constants, so the profiles below are exact but for one each.
"""

import math
from pathlib import Path

from product import BUILD, Done, mdtug

VARIABLES = """variables:
  x: {type: distance, groups: [serial 1], direction: [1, 0, 0]}
  y: {type: distance, groups: [serial 1], direction: [0, 1, 0]}
  phi: {type: dihedral, groups: [serial 2, serial 3, serial 4, serial 1]}
"""


def along_x(x: float) -> float:
    return 3 * (x * x - 1) ** 2 + x / 2


def in_plane(x: float, y: float) -> float:
    return along_x(x) + 5 * (y - x / 2) ** 2


def around_ring(degrees: float) -> float:
    return 3 * math.sin(math.radians(degrees)) ** 2 + math.cos(math.radians(degrees)) / 2


def on_ring(degrees: float) -> tuple[float, float]:
    return 2 * math.cos(math.radians(degrees)), 2 * math.sin(math.radians(degrees))


def run(
    folder: Path,
    *clients: str,
    steps: int,
    potential: str = "plane",
    seed: int = 1,
    kelvin: float = 300,
    start: tuple[float, float] = (-1, -0.5),
    first_step: int = 0,
    name: str = "wells",
) -> Done:
    """Each client is a YAML mapping on one line, which may use x, y and phi."""
    config = folder / f"{name}.yaml"
    config.write_text(f"simulation: {name}\n{VARIABLES}clients: [{', '.join(clients)}]\n")
    engine = [BUILD / "bin" / "tug_wells", name, potential, steps, seed, kelvin, *start, first_step]
    return mdtug("run", config, "--", *engine, cwd=folder)
