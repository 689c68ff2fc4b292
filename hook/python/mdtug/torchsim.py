"""Lets `mdtug attach` steer and stream TorchSim. Positions and forces stay on their device."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
import torch
from torch_sim.integrators import INTEGRATOR_REGISTRY
from torch_sim.integrators.md import MDState
from torch_sim.models.interface import ModelInterface
from torch_sim.units import MetalUnits

from ._hook import Bias, Hook
from ._native import Doubles, InputError

__all__ = ["BiasedModel", "hook"]

_KCAL_PER_MOL = 1.602176634e-19 * 6.02214076e23 / 4184  # in an eV
# Fewer may be an optimiser's or a report's look at a state that some dynamics has left.
_UNCOUNTED_CALLS = 3
_SYMBOLS = (
    "X H He Li Be B C N O F Ne Na Mg Al Si P S Cl Ar K Ca Sc Ti V Cr Mn Fe Co Ni Cu Zn Ga Ge As Se "
    "Br Kr Rb Sr Y Zr Nb Mo Tc Ru Rh Pd Ag Cd In Sn Sb Te I Xe Cs Ba La Ce Pr Nd Pm Sm Eu Gd Tb Dy "
    "Ho Er Tm Yb Lu Hf Ta W Re Os Ir Pt Au Hg Tl Pb Bi Po At Rn Fr Ra Ac Th Pa U Np Pu Am Cm Bk Cf"
)


class BiasedModel(ModelInterface):  # type: ignore[misc]
    """A model plus the bias. Its calls are trials, and `integrator` makes the steps."""

    def __init__(
        self, model: Any, hooks: list[tuple[Hook, slice]], first_step: int, periodic: Any
    ) -> None:
        super().__init__()
        self.model, self._hooks, self._step = model, hooks, first_step
        self._device, self._dtype = model.device, model.dtype
        self._compute_forces, self._compute_stress = model.compute_forces, model.compute_stress
        self._memory_scales_with = model.memory_scales_with
        self._periodic = np.broadcast_to(torch.as_tensor(periodic).cpu().numpy(), 3)[:, None]
        self._source: tuple[Any, Any] = None, None  # of the hooks' copies
        self._versions: list[int | None] = []
        self._cells = np.zeros((len(hooks), 3, 3))
        self._dt = 0.0
        self._announced = self._counted = False
        self._uncounted_calls = 0

    @contextmanager
    def _exchange(self, state: Any, trial: bool) -> Iterator[list[tuple[Bias, Doubles]]]:
        """Posts each system, and afterwards fills the list with its bias and its cell."""
        if (state.n_systems, state.n_atoms) != (len(self._hooks), self._hooks[-1][1].stop):
            raise InputError(
                f"this state has {state.n_systems} systems of {state.n_atoms} atoms in all, and is "
                "not the one that was hooked; a batch must stay whole, so use no autobatcher"
            )
        # A step mostly ends where it last had its forces, and copying costs more than the exchange.
        source = state.positions, state.cell
        versions = [None if array.is_inference() else array._version for array in source]
        same = all(a is b for a, b in zip(source, self._source, strict=True))
        moved = trial or not same or None in versions or versions != self._versions
        if moved:
            self._source, self._versions = source, versions
            self._cells = state.row_vector_cell.detach().cpu().numpy().astype(np.float64)
        answers: list[tuple[Bias, Doubles]] = []
        with ExitStack() as posted:
            for (link, atoms), cell in zip(self._hooks, self._cells, strict=True):
                link.post(
                    self._step,
                    cell * self._periodic,
                    time=self._step * self._dt,
                    dt=self._dt,
                    trial=trial,
                    positions=state.positions[atoms] if moved else None,
                )
                posted.callback(self._collect, link, cell, answers)
            yield answers

    @staticmethod
    def _collect(link: Hook, cell: Doubles, answers: list[tuple[Bias, Doubles]]) -> None:
        answers.insert(0, (link.collect(), cell))  # an ExitStack unwinds from the last

    def forward(self, state: Any, **options: Any) -> dict[str, Any]:
        self._uncounted_calls += isinstance(state, MDState) and not self._counted
        if self._uncounted_calls >= _UNCOUNTED_CALLS:
            raise InputError(
                "this dynamics would make no step for mdtug: give it "
                "integrator=model.integrator(...), of the hooked model"
            )
        with self._exchange(state, trial=True) as answers:
            results = dict(self.model(state, **options))
        if not any(bias.applied for bias, _ in answers):
            return results

        def add(name: str, values: Any) -> None:
            results[name] = results[name] + torch.as_tensor(values).to(results[name])

        add("energy", np.array([bias.energy for bias, _ in answers]))
        if "forces" in results:
            forces = [link.bias_forces for link, _ in self._hooks]
            add("forces", torch.cat(forces) if len(forces) > 1 else forces[0])
        if "stress" in results:
            volumes = np.array([abs(np.linalg.det(cell)) or np.inf for _, cell in answers])
            virials = np.array([bias.virial + bias.virial.T for bias, _ in answers]) / 2
            add("stress", -virials / volumes[:, None, None])
        return results

    def integrator(self, kind: Any) -> tuple[Callable[..., Any], Callable[..., Any]]:
        """For `integrate`: an `Integrator`, or a pair of init and step, whose steps are counted."""
        init, plain_step = kind if isinstance(kind, tuple) else INTEGRATOR_REGISTRY[kind]
        self._counted = True

        def announce(state: Any) -> None:
            with self._exchange(state, trial=False):
                self._announced = True

        def step(state: Any, model: Any, *, dt: Any, **options: Any) -> Any:
            if model is not self:
                raise InputError("a hooked integrator needs the hooked model, which has the bias")
            self._dt = float(dt.flatten()[0] if torch.is_tensor(dt) and dt.dim() else dt)
            if not self._announced:
                announce(state)
            self._step += 1
            state = plain_step(state=state, model=model, dt=dt, **options)
            announce(state)
            return state

        return init, step


@contextmanager
def hook(
    model: Any, state: Any, name: str, *, wait: float = 0, first_step: int = 0
) -> Iterator[BiasedModel]:
    """Gives the model to use for `state`, to which a sidecar can attach under `name`.

    The systems of a batch are the simulations `name`-0, `name`-1 and so on. With `wait`, the first
    evaluation waits that many seconds for the sidecar of each, and raises if none comes.
    """
    if not isinstance(model, ModelInterface) or not hasattr(state, "n_atoms_per_system"):
        raise TypeError("hook takes a model, a SimState and a name, in that order")
    table = _SYMBOLS.split()
    symbols = [table[z] if 0 < z < len(table) else "X" for z in state.atomic_numbers.tolist()]
    ends = list(accumulate(state.n_atoms_per_system.tolist(), initial=0))
    with ExitStack() as stack:
        hooks = []
        for number, (first, end) in enumerate(pairwise(ends)):
            link = Hook(
                name if len(ends) == 2 else f"{name}-{number}",
                end - first,
                masses=state.masses[first:end].tolist(),
                names=symbols[first:end],
                elements=symbols[first:end],
                resnames=symbols[first:end],
                resids=np.arange(1, end - first + 1),
                energy_unit=_KCAL_PER_MOL,
                time_unit=1 / float(MetalUnits.time),
                wait=wait,
            )
            hooks.append((stack.enter_context(link), slice(first, end)))
        yield BiasedModel(model, hooks, first_step, state.pbc)
