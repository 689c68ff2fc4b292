"""The hook, for an engine that is written in Python. mdtug/hook.h has the rules."""

import ctypes
import weakref
from collections.abc import Sequence
from ctypes import POINTER, c_char_p, c_double, c_int, c_int32, c_int64, c_uint32, c_void_p
from typing import Any, NamedTuple

import numpy as np
import numpy.typing as npt

from ._copies import Copies, as_interface
from ._native import (
    CUDA_DEVICE,
    HOST,
    Doubles,
    InputError,
    Sized,
    call,
    encode,
    integers,
    library,
    whole,
)

_LABELS = ("names", "types", "elements", "resnames", "chains", "segnames")
_TYPES = {np.dtype(code).str: i for i, code in enumerate(("f8", "f4", "i8", "i4", "i2", "i1"), 1)}


class _Topology(Sized):
    _fields_ = (
        ("masses", c_void_p),
        ("charges", c_void_p),
        ("bonds", c_void_p),
        ("bond_count", c_int64),
        ("resids", c_void_p),
        *((label, POINTER(c_char_p)) for label in _LABELS),
    )


class _Options(Sized):
    _fields_ = (
        ("name", c_char_p),
        ("atom_count", c_int32),
        ("domain_count", c_int32),
        ("topology", POINTER(_Topology)),
        *((name, c_double) for name in ("length_unit", "energy_unit", "time_unit", "wait_s")),
        ("flags", c_uint32),
        *((name, c_void_p) for name in ("log", "log_user", "energies", "energies_user")),
    )


class _Array(ctypes.Structure):
    _fields_ = (("axis", c_void_p * 3), ("type", c_int), ("stride", c_int32), ("scale", c_double))


class _Domain(Sized):
    _fields_ = (
        ("space", c_int),
        ("stream", c_void_p),
        ("count", c_int32),
        ("capacity", c_int32),
        *((name, _Array) for name in ("positions", "position_corrections", "velocities")),
        *((name, _Array) for name in ("forces", "more_forces", "last_forces", "added_forces")),
        *((name, _Array) for name in ("images", "ids", "fixed")),
    )


class _Step(Sized):
    _fields_ = (
        ("step", c_int64),
        ("time", c_double),
        ("dt", c_double),
        ("cell", c_double * 9),
        ("flags", c_uint32),
    )


class _Bias(Sized):
    _fields_ = (
        ("applied", c_int32),
        ("energy", c_double),
        ("virial", c_double * 9),
        ("net_force", c_double * 3),
    )


class Bias(NamedTuple):
    """What the sidecar added in one evaluation. All is zero unless `applied`."""

    applied: bool
    energy: float
    virial: Doubles
    """[a, b] is the sum of f_a x_b over unwrapped positions."""
    net_force: Doubles


def _describe(name: str, array: Any, shape: tuple[int, ...]) -> tuple[int, _Array]:
    """The space and the layout of an array, which is never copied."""
    array = as_interface(array)
    on_gpu = getattr(array, "__cuda_array_interface__", None)
    interface = on_gpu or getattr(array, "__array_interface__", None)
    if not interface:
        raise TypeError(f"{name} must be a NumPy array or a CUDA array, not {type(array).__name__}")
    if tuple(interface["shape"]) != shape:
        raise InputError(f"{name} has shape {tuple(interface['shape'])}, and must have {shape}")
    address, read_only = interface["data"]
    if interface["typestr"] not in _TYPES or (read_only and name == "forces"):
        raise InputError(f"{name} is read-only, or has a type that the hook does not take")
    size = np.dtype(interface["typestr"]).itemsize
    strides = interface.get("strides") or [3 * size, size][-len(shape) :]
    axes = [address + c * strides[1] for c in range(3)] if len(shape) == 2 else [address]
    stride = whole(strides[0], f"the stride of {name}", 1, 32)
    return CUDA_DEVICE if on_gpu else HOST, _Array(
        tuple(axes), _TYPES[interface["typestr"]], stride
    )


def _address(name: str, array: npt.NDArray[Any] | None, count: int) -> int | None:
    if array is not None and array.shape != (count,):
        raise InputError(f"{name} has shape {array.shape}, and there are {count} atoms")
    return None if array is None else array.ctypes.data


class Hook:
    """Registers a simulation under `name`, so that a sidecar can attach to it.

    Masses are in amu and charges in e. All else is in the engine's units, which `length_unit`,
    `energy_unit` and `time_unit` give in angstrom, kcal/mol and ps. With `wait`, the first `post`
    waits that many seconds for a sidecar. `whole_molecules` says that unwrapped positions never
    split a molecule.
    """

    def __init__(
        self,
        name: str,
        atom_count: int,
        *,
        masses: npt.ArrayLike | None = None,
        charges: npt.ArrayLike | None = None,
        bonds: npt.ArrayLike | None = None,
        resids: npt.ArrayLike | None = None,
        names: Sequence[str] | None = None,
        types: Sequence[str] | None = None,
        elements: Sequence[str] | None = None,
        resnames: Sequence[str] | None = None,
        chains: Sequence[str] | None = None,
        segnames: Sequence[str] | None = None,
        length_unit: float = 1,
        energy_unit: float = 1,
        time_unit: float = 1,
        wait: float = 0,
        whole_molecules: bool = False,
    ) -> None:
        self._count = count = whole(atom_count, "atom_count", 1, 32)
        columns = {
            "masses": None if masses is None else np.array(masses, np.float64),
            "charges": None if charges is None else np.array(charges, np.float64),
            "resids": None if resids is None else integers(resids, "resids"),
        }
        topology = _Topology(**{key: _address(key, got, count) for key, got in columns.items()})
        if bonds is not None:
            pairs = integers(bonds, "bonds")
            if pairs.size and pairs.shape[1:] != (2,):
                raise InputError(f"bonds has shape {pairs.shape}, and must be pairs of indices")
            topology.bonds, topology.bond_count = pairs.ctypes.data, pairs.size // 2
        labels = (names, types, elements, resnames, chains, segnames)
        for key, texts in zip(_LABELS, labels, strict=True):
            if texts is not None and len(texts) != count:
                raise InputError(f"{key} has {len(texts)} items, and there are {count} atoms")
            if texts is not None:
                setattr(topology, key, (c_char_p * count)(*map(encode, texts)))
        options = _Options(
            name=encode(name),
            atom_count=count,
            topology=ctypes.pointer(topology),
            length_unit=length_unit,
            energy_unit=energy_unit,
            time_unit=time_unit,
            wait_s=wait,
            flags=bool(whole_molecules),
        )
        self._library = library("mdtug")
        self._pointer = c_void_p()
        call(self._library.tug_hook_create, ctypes.byref(options), ctypes.byref(self._pointer))
        self._arrays: dict[str, Any] = {}
        self._copies: Copies | None = None
        self._stream = 0
        self._destroy = weakref.finalize(self, self._end, self._pointer, self._arrays)

    @staticmethod
    def _end(pointer: c_void_p, arrays: dict[str, Any]) -> None:
        library("mdtug").tug_hook_destroy(pointer)
        arrays.clear()

    def _call(self, function: str, *arguments: object) -> None:
        if not self._destroy.alive:
            raise InputError("the hook is closed")
        call(getattr(self._library, function), self._pointer, *arguments)

    def set_arrays(
        self,
        positions: Any,
        forces: Any = None,
        *,
        velocities: Any = None,
        images: Any = None,
        ids: Any = None,
        fixed: Any = None,
        stream: int = 0,
    ) -> None:
        """Names the arrays that the engine updates in place; call it again to replace them.

        All are NumPy arrays, or all have `__cuda_array_interface__`, and their work is ordered by
        the CUDA stream whose handle is `stream`. `ids` and `fixed` are (n,), and the rest (n, 3).
        """
        vectors = {"positions": positions, "forces": forces, "velocities": velocities}
        self._set_domain({**vectors, "images": images, "ids": ids, "fixed": fixed}, stream)
        self._copies = None

    def _set_domain(self, given: dict[str, Any], stream: int) -> None:
        arrays = {name: array for name, array in given.items() if array is not None}
        domain = _Domain(stream=stream, count=self._count)
        spaces = set()
        for name, array in arrays.items():
            shape = (self._count,) if name in ("ids", "fixed") else (self._count, 3)
            domain.space, layout = _describe(name, array, shape)
            spaces.add(domain.space)
            setattr(domain, name, layout)
        if len(spaces) > 1:
            raise InputError("some arrays are on the host, and some on a GPU")
        self._call("tug_hook_set_domain", 0, ctypes.byref(domain))
        self._arrays.clear()
        self._arrays.update(arrays)
        self._stream = stream

    def _copy(self, positions: Any, velocities: Any, cell: Doubles) -> None:
        for name, array in (("positions", positions), ("velocities", velocities)):
            if array is not None and tuple(np.shape(array)) != (self._count, 3):
                raise InputError(f"{name} must have shape {(self._count, 3)}")
        copies = self._copies or Copies(positions, self._count, velocities is not None)
        if copies is not self._copies or copies.stream != self._stream:
            arrays = {"positions": copies.positions, "velocities": copies.velocities}
            self._set_domain({**arrays, "added_forces": copies.forces}, copies.stream)
        self._copies = copies
        copies.take(positions, velocities, cell)

    @property
    def bias_forces(self) -> Any:
        """After a `post` with `positions`, and its `collect`: the forces to add, in doubles."""
        if self._copies is None:
            raise InputError(
                "bias_forces needs post(positions=...); set_arrays' are added in place"
            )
        return self._copies.forces

    def reorder(self) -> None:
        """Says that the rows were sorted anew, as `ids` now shows."""
        self._call("tug_hook_reorder", 0, self._count)

    def post(
        self,
        step: int,
        cell: npt.ArrayLike | None = None,
        *,
        time: float = 0,
        dt: float = 0,
        trial: bool = False,
        energy_only: bool = False,
        positions: Any = None,
        velocities: Any = None,
    ) -> None:
        """Offers the positions. The rows of `cell` are a, b and c. Raises LostError on a loss.

        An engine that makes new arrays at every step gives them here, in place of `set_arrays`.
        They are copied on their own device, and followed through the cell's boundaries.
        """
        flags = bool(trial) | bool(energy_only) << 1
        event = _Step(step=whole(step, "step", -(2**63)), time=time, dt=dt, flags=flags)
        if cell is not None:
            if np.shape(cell) != (3, 3):
                raise InputError(f"cell has shape {np.shape(cell)}, and must have (3, 3)")
            event.cell[:] = np.ravel(cell).tolist()
        if positions is not None:
            self._copy(positions, velocities, np.reshape(event.cell[:], (3, 3)))
        self._call("tug_hook_post", ctypes.byref(event))

    def collect(self) -> Bias:
        """Adds the sidecar's forces to `forces`, once the engine's own are there or are queued."""
        bias = _Bias()
        self._call("tug_hook_collect", ctypes.byref(bias))
        virial = np.array(bias.virial).reshape(3, 3)
        return Bias(bool(bias.applied), bias.energy, virial, np.array(bias.net_force))

    def close(self) -> None:
        """Lets the sidecar finish, and removes the simulation's name."""
        self._destroy()

    def __enter__(self) -> "Hook":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
