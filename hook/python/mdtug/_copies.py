"""Lasting arrays for the hook, of an engine that makes new ones at every step.

A sidecar maps an engine's arrays once, so these are copied into, on the device that they are on.
"""

import sys
from typing import Any

import numpy as np

from ._native import Doubles


def as_interface(array: Any) -> Any:
    """A tensor on the CPU has neither array interface, but NumPy can share its memory."""
    return array.numpy() if _is_tensor(array) and not array.is_cuda else array


def _is_tensor(array: Any) -> bool:
    torch = sys.modules.get("torch")
    return torch is not None and torch.is_tensor(array)


class Copies:
    """In doubles: tensors on the device of `like` if that is one, or else NumPy arrays."""

    def __init__(self, like: Any, count: int, with_velocities: bool) -> None:
        if not _is_tensor(like) and hasattr(like, "__cuda_array_interface__"):
            raise TypeError("on a GPU, only tensors can be copied; give others to set_arrays")
        self._device = like.device if _is_tensor(like) else None
        self.positions, self.forces, self._images = (
            self._convert(np.zeros((count, 3))) for _ in range(3)
        )
        self.velocities = self._convert(np.zeros((count, 3))) if with_velocities else None
        self._fractions: Any = None
        self._cell: Doubles | None = None

    def _convert(self, array: Any) -> Any:
        if self._device is None:
            return np.asarray(array, np.float64)
        torch = sys.modules["torch"]
        return torch.as_tensor(array, dtype=torch.float64, device=self._device).detach()

    @property
    def stream(self) -> int:
        on_gpu = self._device is not None and self._device.type == "cuda"
        return sys.modules["torch"].cuda.current_stream(self._device).cuda_stream if on_gpu else 0

    def take(self, positions: Any, velocities: Any, cell: Doubles) -> None:
        """An atom that has gone more than half the cell is taken to have been wrapped."""
        if self._cell is None or not np.array_equal(cell, self._cell):
            self._cell = cell
            inverse = np.linalg.pinv(cell) if np.isfinite(cell).all() else cell
            self._vectors, self._inverse = self._convert(cell), self._convert(inverse)
        positions = self._convert(positions)
        fractions = positions @ self._inverse
        if self._fractions is not None:
            jumps = (fractions - self._fractions).round()
            # An evaluation that was not finite must not spoil those after it.
            self._images -= np.nan_to_num(jumps) if self._device is None else jumps.nan_to_num()
        self._fractions = fractions
        if self._device is None:
            self.positions[...] = positions + self._images @ self._vectors
            self.forces[...] = 0
        else:  # Each operation on a GPU is a launch, which costs more than its work.
            sys.modules["torch"].addmm(positions, self._images, self._vectors, out=self.positions)
            self.forces.zero_()
        if self.velocities is not None and velocities is not None:
            self.velocities[...] = self._convert(velocities)
