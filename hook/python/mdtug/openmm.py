"""Lets `mdtug attach` steer and stream an unmodified OpenMM."""

import copy
import ctypes
import functools
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import openmm
import openmm.app

from . import _replica_exchange

__all__ = ["hook", "without_hook"]


def _load() -> ctypes.CDLL:
    path = Path(__file__).with_name("libmdtug_openmm.so")
    remedy = "build mdtug with -DTUG_PYTHON set to this Python"
    if not path.exists():
        raise ImportError(f"mdtug's OpenMM adapter was not built; {remedy}")
    library = ctypes.CDLL(str(path))
    library.tug_openmm_load.restype = ctypes.c_char_p
    library.tug_openmm_is_hook.restype = ctypes.c_bool
    built, running = library.tug_openmm_load().decode(), openmm.Platform.getOpenMMVersion()
    if built != running:
        raise ImportError(f"mdtug was built for OpenMM {built}, and this is {running}; {remedy}")
    return library


_library = _load()
_SHARED = "mdtug, shared by replicas"  # as the Force's name, which its copies keep


def _resid(residue: openmm.app.Residue) -> int:
    number = re.match(r"\s*-?[0-9]{1,9}", str(residue.id))
    return int(number[0] if number else residue.index + 1)


def _describe(atom: openmm.app.Atom) -> str:
    residue = atom.residue
    element = atom.element.symbol if atom.element else ""
    labels = (atom.name, element, residue.name, residue.chain.id)
    fields = [re.sub(r"[\x00-\x1f]", " ", str(label)).strip() for label in labels]
    return "\t".join([*fields, f"{_resid(residue)}\n"])


def _bonds(system: openmm.System, topology: openmm.app.Topology) -> Iterator[tuple[int, int]]:
    """The topology's bonds, and one from each virtual site and Drude particle to its parent."""
    lone = set(range(system.getNumParticles()))
    for first, second in topology.bonds():
        lone -= {first.index, second.index}
        yield first.index, second.index
    for index in sorted(lone):
        if system.isVirtualSite(index):
            yield system.getVirtualSite(index).getParticle(0), index
    for force in system.getForces():
        if isinstance(force, openmm.DrudeForce):
            pairs = (force.getParticleParameters(i)[:2] for i in range(force.getNumParticles()))
            yield from ((parent, drude) for drude, parent in pairs if drude in lone)


def _hooks(system: openmm.System) -> list[int]:
    pointer = ctypes.c_void_p(int(system.this))
    return [i for i in range(system.getNumForces()) if _library.tug_openmm_is_hook(pointer, i)]


def _is_unshared(system: openmm.System) -> bool:
    return any(system.getForce(index).getName() != _SHARED for index in _hooks(system))


def hook(
    system: openmm.System,
    topology: openmm.app.Topology,
    name: str,
    *,
    wait: float = 0,
    share_bias: bool = False,
) -> int:
    """Lets a sidecar attach, under `name`, to a Context or Simulation made from `system` later.

    With `wait`, the first force evaluation waits that many seconds for a sidecar, and raises if
    none comes. Replica exchange is refused, unless `share_bias` lets all replicas have the same
    one. Returns the index in `system` of the Force that carries the bias.
    """
    if not isinstance(system, openmm.System) or not isinstance(topology, openmm.app.Topology):
        raise TypeError("hook takes a System, a Topology and a name, in that order")
    if topology.getNumAtoms() > system.getNumParticles():
        raise ValueError(
            f"the topology has {topology.getNumAtoms()} atoms, "
            f"but the system has {system.getNumParticles()}"
        )
    ids = [index for bond in _bonds(system, topology) for index in bond]
    added: int = _library.tug_openmm_add(
        ctypes.c_void_p(int(system.this)),
        name.encode(),
        ctypes.c_double(wait),
        "".join(map(_describe, topology.atoms())).encode(),
        (ctypes.c_int32 * len(ids))(*ids),
        ctypes.c_int64(len(ids) // 2),
    )
    if added < 0:
        raise MemoryError
    if share_bias:
        system.getForce(added).setName(_SHARED)
    _replica_exchange.guard(_is_unshared)
    return added


def without_hook(system: openmm.System) -> openmm.System:
    """A copy of `system` that has no hook, so that its XML can be read where mdtug is absent."""
    if not isinstance(system, openmm.System):
        raise TypeError("without_hook takes a System")
    bare = copy.deepcopy(system)
    for index in reversed(_hooks(bare)):
        bare.removeForce(index)
    return bare


def _keep_hooks_through_reinitialize() -> None:
    """OpenMM does not tell a Force whether its Context is being destroyed or made anew."""
    plain = openmm.Context.reinitialize

    @functools.wraps(plain)
    def reinitialize(*arguments: Any, **options: Any) -> Any:
        _library.tug_openmm_reinitialising(True)
        try:
            return plain(*arguments, **options)
        finally:
            _library.tug_openmm_reinitialising(False)

    openmm.Context.reinitialize = reinitialize


_keep_hooks_through_reinitialize()
_replica_exchange.guard(_is_unshared)  # for Systems that are read from XML
