"""Calling mdtug's C libraries, and their errors as exceptions."""

import ctypes
import functools
import operator
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
import numpy.typing as npt

PathLike = str | os.PathLike[str]
Doubles = npt.NDArray[np.float64]
HOST, CUDA_DEVICE = 0, 1
MESSAGE_BYTES = 512


class Error(Exception):
    """A failure that mdtug reports."""


class InputError(Error, ValueError):
    """A bad argument, file or setting."""


class UnavailableError(Error):
    """This build or machine lacks the back end, or there is no such simulation."""


class LostError(Error):
    """The other process died or missed its deadline."""


class StopRequested(Error):
    """A client that is allowed to has asked the run to end."""


_ERRORS = {2: InputError, 3: UnavailableError, 4: LostError, 5: StopRequested}


def installed(signpost: str) -> Path:
    """The folder that the package's file `signpost` leads to."""
    package = Path(__file__).parent
    return package / (package / signpost).read_text().strip()


@functools.cache
def library(name: str) -> ctypes.CDLL:
    return ctypes.CDLL(str(installed("library-folder") / f"lib{name}.so.0"))


def call(function: Callable[..., int], *arguments: object) -> None:
    """Calls a function that returns a tug_status and whose last parameter is a tug_error."""
    error = ctypes.create_string_buffer(MESSAGE_BYTES)
    if status := function(*arguments, error):
        raise _ERRORS.get(status, Error)(error.value.decode(errors="replace"))


def encode(text: PathLike | None) -> bytes | None:
    encoded = None if text is None else os.fsencode(text)
    if encoded and b"\0" in encoded:
        raise InputError(f"{text!r} holds a NUL character")
    return encoded


def whole(value: int, name: str, least: int, bits: int = 64) -> int:
    """Checks an integer, since ctypes would wrap one that does not fit."""
    if not least <= operator.index(value) < 2 ** (bits - 1):
        raise InputError(f"{name} is {value}, and must be from {least} to {2 ** (bits - 1) - 1}")
    return operator.index(value)


def integers(values: npt.ArrayLike, name: str) -> npt.NDArray[np.int32]:
    given = np.asarray(values)
    if given.size and (given.dtype.kind not in "iu" or np.any(given.astype(np.int32) != given)):
        raise InputError(f"{name} must be integers that fit in 32 bits")
    return given.astype(np.int32, order="C")


class Sized(ctypes.Structure):
    """A struct that starts with its own size."""

    _fields_: ClassVar[Any] = (("size", ctypes.c_size_t),)

    def __init__(self, **members: Any) -> None:
        super().__init__(size=ctypes.sizeof(self), **members)
