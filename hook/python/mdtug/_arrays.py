"""The sidecar's buffers as the arrays of NumPy, PyTorch, CuPy or JAX.

A bias may use any CUDA stream, so order is kept by waiting: for the sidecar's stream before the
bias is called, and for the library's work on the forces before the sidecar goes on.
"""

import ctypes
import importlib
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from ._native import InputError

_DL_CPU, _DL_CUDA = 1, 2
_capsule_pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


class _DLTensorHead(ctypes.Structure):
    _fields_ = (
        ("data", ctypes.c_void_p),
        ("device_type", ctypes.c_int32),
        ("device_id", ctypes.c_int32),
    )


@dataclass(frozen=True)
class Buffer:
    """Doubles in C order, which stay allocated while `owner` lives. A DLPack producer."""

    address: int
    shape: tuple[int, ...]
    gpu: int | None
    owner: object

    def __dlpack_device__(self) -> tuple[int, int]:
        return (_DL_CPU, 0) if self.gpu is None else (_DL_CUDA, self.gpu)

    def __dlpack__(self, **requests: object) -> Any:
        """NumPy makes the capsule, which never touches the data, and its device is then set.

        Its deleter is C code that holds the owner, and is safe in any thread and at exit. No work
        is pending on the memory, so the consumer's stream has nothing to wait for.
        """
        capsule = self.as_ndarray().__dlpack__()
        head = _DLTensorHead.from_address(_capsule_pointer(capsule, b"dltensor"))
        head.device_type, head.device_id = self.__dlpack_device__()
        return capsule

    def as_ndarray(self) -> Any:
        memory: Any = (ctypes.c_double * int(np.prod(self.shape))).from_address(self.address)
        memory.owner = self.owner
        return np.ndarray(self.shape, np.float64, memory)


class NumPy:
    """Also what each library has to provide. Buffers are planar, and arrays have a row an atom."""

    devices: tuple[str, ...] = ("cpu",)  # the first is the default
    renews = False  # whether `renew` does anything

    def view(self, buffer: Buffer) -> Any:
        array = buffer.as_ndarray().T
        array.flags.writeable = False
        return array

    def renew(self, view: Any) -> Any:
        return view

    def writer(self, buffer: Buffer, put: Callable[[int], None]) -> Callable[[Any], None]:
        """Gives a function that stores forces and waits for that. `put` copies from an address."""
        out = buffer.as_ndarray().T
        return lambda forces: np.copyto(out, forces)

    def number(self, energy: Any) -> float:
        return float(energy)


class Torch(NumPy):
    devices = ("cuda", "cpu")
    renews = True

    def __init__(self) -> None:
        self.torch = importlib.import_module("torch")

    def view(self, buffer: Buffer) -> Any:
        return self.torch.from_dlpack(buffer).t()

    def renew(self, view: Any) -> Any:
        return view.detach()  # or the gradients of successive steps would add up in one tensor

    def writer(self, buffer: Buffer, put: Callable[[int], None]) -> Callable[[Any], None]:
        out = self.view(buffer)

        def write(forces: Any) -> None:
            out.copy_(forces.detach())
            if buffer.gpu is not None:
                self.torch.cuda.current_stream(buffer.gpu).synchronize()

        return write

    def number(self, energy: Any) -> float:
        return float(energy.detach() if self.torch.is_tensor(energy) else energy)


class CuPy(NumPy):
    devices = ("cuda",)

    def __init__(self) -> None:
        self.cupy = importlib.import_module("cupy")

    def view(self, buffer: Buffer) -> Any:
        return self.cupy.from_dlpack(buffer).T

    def writer(self, buffer: Buffer, put: Callable[[int], None]) -> Callable[[Any], None]:
        out = self.view(buffer)

        def write(forces: Any) -> None:
            self.cupy.copyto(out, forces)
            self.cupy.cuda.get_current_stream().synchronize()

        return write


class Jax(NumPy):
    """Its arrays must never change, so each evaluation's are new ones, made on the same device."""

    devices = ("cuda", "cpu")
    renews = True

    def __init__(self) -> None:
        self.jnp = importlib.import_module("jax.numpy")
        if self.jnp.result_type(float) != np.float64:
            raise InputError('JAX needs doubles here: jax.config.update("jax_enable_x64", True)')

    def view(self, buffer: Buffer) -> Any:
        return buffer

    def renew(self, view: Any) -> Any:
        shared = self.jnp.from_dlpack(view)
        return (shared.T if shared.ndim == 2 else shared.copy()).block_until_ready()

    def writer(self, buffer: Buffer, put: Callable[[int], None]) -> Callable[[Any], None]:
        def write(forces: Any) -> None:
            planar = self.jnp.asarray(forces, float).T.block_until_ready()
            if buffer.gpu is None:
                np.copyto(buffer.as_ndarray(), planar)
            else:
                put(planar.unsafe_buffer_pointer())

        return write


LIBRARIES: dict[str, type[NumPy]] = {"numpy": NumPy, "torch": Torch, "cupy": CuPy, "jax": Jax}
