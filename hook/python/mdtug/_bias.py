"""A Python function as a plugin, and the frame that it is given."""

import ctypes
import functools
import itertools
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import numpy.typing as npt

from . import _plugin
from ._arrays import Buffer, NumPy
from ._native import HOST, MESSAGE_BYTES, Doubles, call, encode, library

_VECTORS = ("positions", "velocities", "total_forces")


class Frame:
    """One force evaluation, in angstrom, kcal/mol, amu, e and ps.

    The atoms are the bias's groups, one after another. The frame and its arrays are reused at the
    next evaluation: copy what is to be kept.
    """

    ids: npt.NDArray[np.int32]
    """The simulation's index of each atom."""
    groups: tuple[slice, ...]
    """The rows of each group."""
    positions: Any
    """Shape (n, 3), as are `velocities` and `total_forces`; `masses` and `charges` are (n,)."""
    velocities: Any
    total_forces: Any
    """Those of `total_forces_step`; None while there are none yet."""
    masses: Any
    charges: Any
    values: Any
    """Of the bias's variables, in angstrom or degrees."""
    periods: Doubles
    """Of the same; 0 for one that is not periodic."""
    _raw: _plugin.Frame

    @property
    def step(self) -> int:
        return int(self._raw.step)

    @property
    def new_step(self) -> bool:
        """False for a trial or a repeat, which must not advance the bias's history."""
        return bool(self._raw.flags & _plugin.NEW_STEP)

    @property
    def time(self) -> float:
        return float(self._raw.time)

    @property
    def dt(self) -> float:
        return float(self._raw.dt)

    @property
    def cell(self) -> Doubles:
        """The rows are a, b and c; a zero row marks an axis that is not periodic."""
        return np.array(self._raw.cell).reshape(3, 3)

    @property
    def total_forces_step(self) -> int:
        return int(self._raw.total_forces_step)

    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any:
            remedy = f"; add {name!r} to the bias's reads" if name in _plugin.READS else ""
            raise AttributeError(f"the frame has no {name}{remedy}")


Function = Callable[[Frame], tuple[Any, Any] | tuple[Any, Any, Any] | tuple[Any, Any, Any, Any]]


@dataclass(frozen=True)
class Recipe:
    """A bias as the user declared it."""

    function: Function
    groups: tuple[str | npt.NDArray[np.int32], ...]
    variables: tuple[str, ...]
    reads: tuple[str, ...]
    arrays: NumPy
    device: str
    stride: int
    state: npt.NDArray[Any] | None
    name: str


class Client:
    """A bias in one run. The C sidecar calls it, and `owner` keeps that sidecar's buffers."""

    def __init__(self, recipe: Recipe, owner: object) -> None:
        self.recipe = recipe
        self.owner = owner
        self.frame = Frame()
        self.failure: BaseException | None = None
        self.address = 0  # of the energy, which moves together with all other buffers
        # For each array that the function returns after the energy: name, shape and writer.
        self.outputs: list[tuple[str, tuple[int, ...], Callable[[Any], None]]] = []
        self.inputs: tuple[str, ...] = ()
        self.views: dict[str, Any] = {}
        groups = [
            _plugin.Group(encode(group))
            if isinstance(group, str)
            else _plugin.Group(None, group.ctypes.data, len(group))
            for group in recipe.groups
        ]
        plugin = _plugin.Plugin(
            version=_plugin.VERSION,
            name=encode(recipe.name),
            create=_plugin.Create(self.create),
            compute=_plugin.Compute(self.compute),
            destroy=_plugin.Destroy(self.destroy),
        )
        self.description = _plugin.Client(
            plugin=ctypes.pointer(plugin),
            groups=(_plugin.Group * len(groups))(*groups),
            group_count=len(groups),
            stride=recipe.stride,
            variables=(ctypes.c_char_p * (len(recipe.variables) + 1))(
                *map(encode, recipe.variables)
            ),
        )

    def fail(self, failure: BaseException, error: int) -> int:
        """No exception may leave a callback: ctypes would only print it, and return rubbish."""
        self.failure = failure
        try:
            text = f"{type(failure).__name__}: {failure}"
        except Exception:
            text = type(failure).__name__
        message = text.partition("\n")[0].encode(errors="replace")[: MESSAGE_BYTES - 1] + b"\0"
        ctypes.memmove(error, message, len(message))
        return 1

    def create(self, pointer: Any, error: int) -> int:
        try:
            setup, recipe = pointer.contents, self.recipe
            self.frame.ids = np.array(setup.ids[: setup.count], np.int32)
            self.frame.periods = np.array(setup.variable_periods[: setup.variable_count])
            starts = setup.starts[: setup.group_count + 1]
            self.frame.groups = tuple(slice(*ends) for ends in itertools.pairwise(starts))
            setup.reads = _plugin.VARIABLES + sum(_plugin.READS[name] for name in recipe.reads)
            setup.spaces = _plugin.SPACES[recipe.device]
            if (state := recipe.state) is not None:
                setup.state, setup.state_bytes = state.ctypes.data, state.nbytes
                setup.state_version = zlib.crc32(repr((state.dtype.descr, state.shape)).encode())
        except BaseException as failure:
            return self.fail(failure, error)
        return 0

    def bind(self, raw: _plugin.Frame) -> None:
        """Makes the views, which is done once unless the sidecar's clients change."""
        recipe = self.recipe
        gpu = None if raw.space == HOST else raw.device
        self.energy = ctypes.c_double.from_address(raw.energy)
        self.virial = Buffer(raw.virial, (3, 3), None, self.owner).as_ndarray()
        sidecar = library("mdtug_sidecar")
        self.wait = functools.partial(call, sidecar.tug_sidecar_await_frame, ctypes.byref(raw))

        def put(address: int) -> None:
            call(sidecar.tug_sidecar_put_forces, ctypes.byref(raw), ctypes.c_void_p(address))

        self.outputs.clear()
        self.views.clear()
        if raw.count:
            forces = Buffer(raw.forces, (3, raw.count), gpu, self.owner)
            self.outputs.append(("forces", (raw.count, 3), recipe.arrays.writer(forces, put)))
        if count := raw.variable_count:
            derivatives = Buffer(raw.derivatives, (count,), None, self.owner)
            self.outputs.append(("derivatives", (count,), recipe.arrays.writer(derivatives, put)))
        self.inputs = ("positions", *recipe.reads) * bool(raw.count) + ("values",) * bool(count)
        self.on_gpu = gpu is not None
        self.changing = self.on_gpu or recipe.arrays.renews or "total_forces" in recipe.reads
        self.refresh(raw)
        self.address = raw.energy

    def refresh(self, raw: _plugin.Frame) -> None:
        arrays = self.recipe.arrays
        if self.on_gpu:
            self.wait()
        for name in self.inputs:
            address = getattr(raw, name)
            if address and name not in self.views:
                count = raw.variable_count if name == "values" else raw.count
                shape = (3, count) if name in _VECTORS else (count,)
                gpu = raw.device if self.on_gpu else None
                self.views[name] = arrays.view(Buffer(address, shape, gpu, self.owner))
            setattr(self.frame, name, arrays.renew(self.views[name]) if address else None)

    def compute(self, _self: None, pointer: int, error: int) -> int:
        try:
            frame, recipe = self.frame, self.recipe
            raw = frame._raw = _plugin.Frame.from_address(pointer)
            if raw.energy != self.address:
                self.bind(raw)
            elif self.changing:
                self.refresh(raw)
            result = recipe.function(frame)
            if not isinstance(result, tuple) or len(result) - len(self.outputs) not in (1, 2):
                names = ", ".join(name for name, _, _ in self.outputs)
                raise TypeError(f"a bias returns (energy, {names}), not {type(result).__name__}")
            for place, (name, shape, write) in enumerate(self.outputs, 1):
                if getattr(result[place], "shape", None) != shape:
                    found = getattr(result[place], "shape", type(result[place]).__name__)
                    raise ValueError(f"the {name} must be an array of shape {shape}, not {found}")
                write(result[place])
            self.energy.value = recipe.arrays.number(result[0])
            if len(result) - len(self.outputs) == 2:
                self.virial[:] = np.reshape(result[-1], (3, 3))
        except BaseException as failure:
            return self.fail(failure, error)
        return 0

    def destroy(self, _: None) -> None:
        """The user may have kept the frame, whose struct is about to be freed."""
        if hasattr(self.frame, "_raw"):
            self.frame._raw = _plugin.Frame.from_buffer_copy(self.frame._raw)
