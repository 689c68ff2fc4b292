"""Refuses OpenMM's samplers that run many replicas through one Context.

A Context has one hook, which cannot tell whose turn it is. Every state would get the same bias, and
its schedule, work and hills would pass from one replica to the next.
"""

import functools
import sys
from collections.abc import Callable, Iterable
from typing import Any

_REASON = (
    "mdtug: {} runs all replicas through one Context, so they would share one bias, with its "
    "schedule, work and hills. Give each window a Simulation of its own (see docs/replicas.md), "
    "or, for a bias that never changes, pass share_bias=True to hook"
)


def _openmm_systems(states: Any, simulation: Any, *_: Any, **__: Any) -> Iterable[Any]:
    return [simulation.context.getSystem()]


def _openmmtools_systems(*arguments: Any, **options: Any) -> Iterable[Any]:
    states = arguments[0] if arguments else options.get("thermodynamic_states")
    states = states or options.get("thermodynamic_state") or []
    return (state.system for state in (states if isinstance(states, Iterable) else [states]))


# The module, the class, its method that is given the Systems, and how to find them.
_SAMPLERS: list[tuple[str, str, str, Callable[..., Iterable[Any]]]] = [
    ("openmm.app", "ReplicaExchangeSampler", "__init__", _openmm_systems),
    ("openmmtools.multistate", "MultiStateSampler", "create", _openmmtools_systems),
]


def _guarded(
    method: Any, systems_of: Callable[..., Iterable[Any]], is_refused: Callable[[Any], bool]
) -> Any:
    @functools.wraps(method)
    def guarded(self: Any, *arguments: Any, **options: Any) -> Any:
        if any(map(is_refused, systems_of(*arguments, **options))):
            raise ValueError(_REASON.format(type(self).__name__))
        return method(self, *arguments, **options)

    guarded.mdtug_guard = True  # type: ignore[attr-defined]
    return guarded


def guard(is_refused: Callable[[Any], bool]) -> None:
    """Wraps the samplers that have been imported so far. A System with no hook passes as before."""
    for module, name, method, systems_of in _SAMPLERS:
        sampler = getattr(sys.modules.get(module), name, None)
        if sampler and not hasattr(getattr(sampler, method), "mdtug_guard"):
            setattr(sampler, method, _guarded(getattr(sampler, method), systems_of, is_refused))
