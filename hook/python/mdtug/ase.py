"""Lets `mdtug attach` steer and stream any ASE dynamics, with any calculator."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from ase import Atoms, units
from ase.calculators.calculator import BaseCalculator
from ase.md.md import MolecularDynamics
from ase.stress import full_3x3_to_voigt_6_stress

from ._hook import Bias, Hook
from ._native import InputError

__all__ = ["hook"]

_PS = 1000 * units.fs


def _labels(atoms: Atoms) -> dict[str, Any]:
    """ASE keeps a PDB's or a GRO's names in these arrays."""
    symbols = atoms.get_chemical_symbols()
    resnames = atoms.arrays.get("residuenames")
    return {
        "elements": symbols,
        "names": [str(name).strip() for name in atoms.arrays.get("atomtypes", symbols)],
        "resnames": symbols if resnames is None else [str(name).strip() for name in resnames],
        "resids": atoms.arrays.get("residuenumbers", np.arange(1, len(atoms) + 1)),
    }


class _Biased(BaseCalculator):  # type: ignore[misc]
    """The atoms' own calculator, plus the bias. Whatever asks for it makes a trial."""

    def __init__(self, dynamics: Any, atoms: Atoms, link: Hook) -> None:
        super().__init__()
        self.base, self._dynamics, self._hook = atoms.calc, dynamics, link
        self.implemented_properties = list(
            getattr(self.base, "implemented_properties", ["energy", "forces", "stress"])
        )
        self._count = len(atoms)
        self._ahead = 0  # 1 inside a step, whose new positions are those of the next
        self._announced: int | None = None
        self._bias: Bias | None = None

    def _exchange(self, atoms: Atoms, step: int, trial: bool) -> None:
        if len(atoms) != self._count:
            raise InputError(f"there are {len(atoms)} atoms, but {self._count} were hooked")
        dt = self._dynamics.dt if isinstance(self._dynamics, MolecularDynamics) else 0
        self._bias = None
        self._hook.post(
            step,
            atoms.cell.array * atoms.pbc[:, None],
            time=step * dt,
            dt=dt,
            trial=trial,
            positions=atoms.positions,
            velocities=atoms.get_velocities(),
        )
        self._bias = self._hook.collect()

    def _own(self, name: str, atoms: Atoms) -> Any:
        if hasattr(self.base, "get_property"):
            return self.base.get_property(name, atoms)
        return getattr(self.base, "get_potential_energy" if name == "energy" else f"get_{name}")(
            atoms
        )

    def calculate(self, atoms: Atoms, properties: list[str], system_changes: list[str]) -> None:
        if system_changes or self._bias is None:
            self._exchange(atoms, self._dynamics.nsteps + self._ahead, trial=True)
        assert self._bias is not None
        asked = {name: self._own(name, atoms) for name in properties}
        results = {**getattr(self.base, "results", {}), **asked}
        for name in results.keys() & {"energy", "free_energy"}:
            results[name] = results[name] + self._bias.energy
        if "forces" in results:
            results["forces"] = results["forces"] + self._hook.bias_forces
        if "stress" in results and atoms.cell.rank == 3:
            stress = -(self._bias.virial + self._bias.virial.T) / (2 * atoms.get_volume())
            voigt = np.shape(results["stress"]) == (6,)
            results["stress"] = results["stress"] + (
                full_3x3_to_voigt_6_stress(stress) if voigt else stress
            )
        self.results = results

    def _announce(self, atoms: Atoms, step: int) -> None:
        self.atoms, self.results = None, {}
        self._exchange(atoms, step, trial=False)
        self.atoms, self._announced = atoms.copy(), step

    @contextmanager
    def stepping(self, atoms: Atoms) -> Iterator[None]:
        """Integrators evaluate when they like, so each step is shown in an event of its own."""
        if atoms.calc is not self:
            raise InputError("the calculator was replaced after mdtug.ase.hook, so it has no bias")
        step = self._dynamics.nsteps
        if self._announced != step:
            self._announce(atoms, step)
        self._ahead = 1
        try:
            yield
        finally:
            self._ahead = 0
        self._announce(atoms, step + 1)


@contextmanager
def hook(dynamics: Any, name: str, *, wait: float = 0) -> Iterator[None]:
    """Within the `with` block, a sidecar can attach to the dynamics or optimiser under `name`.

    With `wait`, the first evaluation waits that many seconds for a sidecar, and raises if none
    comes. The atoms get their own calculator back at the end.
    """
    given = getattr(dynamics, "atoms", None)
    atoms = given if isinstance(given, Atoms) else getattr(given, "atoms", None)  # in a filter
    if not isinstance(atoms, Atoms) or not hasattr(dynamics, "nsteps"):
        raise TypeError("hook takes the dynamics or optimiser of one Atoms, and a name")
    if atoms.calc is None or isinstance(atoms.calc, _Biased):
        raise InputError("the atoms need a calculator, and cannot be hooked twice")
    with Hook(
        name,
        len(atoms),
        masses=atoms.get_masses(),
        charges=atoms.arrays.get("initial_charges"),
        energy_unit=units.mol / units.kcal,
        time_unit=1 / _PS,
        wait=wait,
        **_labels(atoms),
    ) as link:
        atoms.calc = biased = _Biased(dynamics, atoms, link)
        plain_step = dynamics.step

        def step(*arguments: Any, **options: Any) -> Any:
            with biased.stepping(atoms):
                return plain_step(*arguments, **options)

        if isinstance(dynamics, MolecularDynamics):
            dynamics.step = step
        try:
            yield
        finally:
            dynamics.step = plain_step
            atoms.calc = biased.base if atoms.calc is biased else atoms.calc
