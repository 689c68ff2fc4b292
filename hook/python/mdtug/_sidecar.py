"""The sidecar in the user's own process."""

import contextvars
import ctypes
import threading
from collections.abc import Callable, Collection, Iterable, Mapping
from typing import Any, Literal, TypeVar

import numpy as np
import numpy.typing as npt

from . import _plugin
from ._arrays import LIBRARIES
from ._bias import Client, Function, Recipe
from ._config import Config, ConfigText
from ._native import Error, InputError, PathLike, call, encode, integers, library, whole

_F = TypeVar("_F", bound=Function)
Reading = Literal["masses", "charges", "velocities", "total_forces"]

_FILE_STEPS = -1  # TUG_FILE_STEPS


class _Handle:
    """A tug_sidecar, which is destroyed once no view of its buffers is left."""

    def __init__(self, sidecar: ctypes.CDLL, options: _plugin.Options) -> None:
        self.library = sidecar
        self.pointer = ctypes.c_void_p()
        call(self.library.tug_sidecar_create, ctypes.byref(options), ctypes.byref(self.pointer))

    def __del__(self) -> None:
        self.library.tug_sidecar_destroy(self.pointer)

    def interrupt(self) -> None:
        self.library.tug_sidecar_interrupt(self.pointer)


def _group(given: str | npt.ArrayLike) -> str | npt.NDArray[np.int32]:
    if isinstance(given, str):
        return given
    if callable(given):
        raise TypeError('bias needs its atoms, as in @sidecar.bias("name CA")')
    ids = integers(given, "a group's indices")
    if ids.ndim != 1 or not ids.size:
        raise InputError("a group is a selection, or a list of at least one index")
    return ids


def _check_words(words: Iterable[str], choices: Collection[str]) -> None:
    for word in words:
        if word not in choices:
            raise InputError(f"{word!r} is not one of {', '.join(choices)}")


def _check_state(state: object) -> None:
    plain = isinstance(state, np.ndarray) and state.flags.carray and not state.dtype.hasobject
    if not plain:
        raise InputError("state must be a contiguous, writable NumPy array without objects")
    whole(np.asarray(state).nbytes, "the state's size in bytes", 0, 32)


class Sidecar:
    """Runs Python functions as biases, beside any clients that `config` names.

    `config` is a YAML file, or a dict of the same keys whose paths start at the working folder.
    `replica` chooses one of its replicas. The other arguments are the config's keys of the same
    names, and take their place.
    """

    def __init__(
        self,
        config: PathLike | Config | None = None,
        *,
        replica: int | None = None,
        structure: PathLike | None = None,
        placement: Literal["auto", "in-place", "mailbox"] | None = None,
        signal: Literal["auto", "zmq", "doorbell"] | None = None,
        on_loss: Literal["auto", "wait", "continue", "stop"] | None = None,
        timeout: float | None = None,
    ) -> None:
        if timeout == 0:
            raise InputError("timeout must be more than 0")
        self._options = _plugin.Options(
            structure=encode(structure),
            placement=encode(placement),
            signal=encode(signal),
            on_loss=encode(on_loss),
            timeout_s=timeout or 0,
        )
        self._text: ConfigText | None = None
        if isinstance(config, Mapping):
            self._text = ConfigText(config)
            self._options.config_text = encode(self._text.text)
        else:
            self._options.config = encode(config)
        if replica is not None:
            self._options.replica = ctypes.pointer(ctypes.c_int64(whole(replica, "replica", 0)))
        self._recipes: list[Recipe] = []
        self._running: _Handle | None = None

    def bias(
        self,
        *groups: str | npt.ArrayLike,
        variables: str | Iterable[str] = (),
        reads: Iterable[Reading] = (),
        arrays: Literal["numpy", "torch", "cupy", "jax"] = "numpy",
        device: Literal["cpu", "cuda"] | None = None,
        stride: int = 1,
        state: npt.NDArray[Any] | None = None,
        name: str | None = None,
    ) -> Callable[[_F], _F]:
        """Adds the decorated function, which takes a `Frame` and returns (energy, forces).

        Each group is a selection or a list of indices. `reads` is what the frame holds besides
        positions. `device` is "cuda" unless the arrays are NumPy's. `state` is committed at each
        step, and a later sidecar's bias of the same `name` and groups finds it restored.

        `variables` are names from the config. With them the function runs on the CPU, and returns
        (energy, derivatives), or with groups too, (energy, forces, derivatives).
        """
        atoms = tuple(map(_group, groups))
        names = (variables,) if isinstance(variables, str) else tuple(variables)
        wanted = tuple(dict.fromkeys([reads] if isinstance(reads, str) else reads))
        _check_words(wanted, _plugin.READS)
        _check_words([arrays], LIBRARIES)
        kind = LIBRARIES[arrays]
        if not all(isinstance(name, str) for name in names):
            raise InputError("variables are names from the config")
        if names and wanted and not atoms:
            raise InputError(f"{wanted[0]} are those of a bias's groups, and this one has none")
        if names and (device := device or "cpu") != "cpu":
            raise InputError("a bias on variables runs on the cpu")
        if device is not None and device not in kind.devices:
            raise InputError(f"{arrays} arrays are on {' or '.join(kind.devices)}, not {device!r}")
        if state is not None:
            _check_state(state)
        settings = (kind(), device or kind.devices[0], whole(stride, "stride", 1), state)

        def add(function: _F) -> _F:
            label = name or str(getattr(function, "__name__", type(function).__name__))
            self._recipes.append(Recipe(function, atoms, names, wanted, *settings, label))
            return function

        return add

    def attach(self, simulation: str | None = None, *, wait: float = 5) -> None:
        """Waits up to `wait` seconds for the simulation, and steers it until it ends.

        Ctrl-C detaches cleanly, and then raises KeyboardInterrupt.
        """
        self._run(simulation, "tug_sidecar_attach", ctypes.c_double(wait))

    def replay(
        self,
        trajectory: PathLike,
        *,
        first_step: int = 0,
        stride: int = 1,
        file_steps: bool = False,
    ) -> None:
        """Runs the clients over a file, whose frame i is step first_step + i * stride.

        With `file_steps`, each frame has the step and the time that the file gives it.
        """
        steps = whole(first_step, "first_step", 0), whole(stride, "stride", 1)
        if file_steps and steps != (0, 1):
            raise InputError("give either file_steps, or first_step and stride")
        steps = (0, _FILE_STEPS) if file_steps else steps
        self._run(None, "tug_sidecar_replay", encode(trajectory), *map(ctypes.c_int64, steps))

    def detach(self) -> None:
        """Ends `attach` cleanly, from a bias or any other thread. The simulation runs on."""
        if running := self._running:
            running.interrupt()

    def _run(self, simulation: str | None, function: str, *arguments: object) -> None:
        if self._running:
            raise InputError("this sidecar is running already")
        self._options.simulation = encode(simulation)
        try:
            handle = _Handle(library("mdtug_sidecar"), self._options)
        except InputError as error:
            raise (self._text.explain(error) if self._text else error) from None
        clients = [Client(recipe, handle) for recipe in self._recipes]
        for client in clients:
            call(handle.library.tug_sidecar_add, handle.pointer, ctypes.byref(client.description))
        outcome: list[Error] = []
        done = threading.Event()

        # Python handles signals only in the main thread, and only outside C calls. After a second
        # Ctrl-C the thread outlives this call, so it holds the clients, whose callbacks C may use.
        def work(_keep: list[Client]) -> None:
            try:
                call(getattr(handle.library, function), handle.pointer, *arguments)
            except Error as error:
                outcome.append(error)
            finally:
                self._running = None
                done.set()

        thread = threading.Thread(
            target=contextvars.copy_context().run, args=(work, clients), name="mdtug", daemon=True
        )
        self._running = handle
        try:
            thread.start()
            done.wait()
        except BaseException:
            handle.interrupt()
            if thread.is_alive():
                done.wait()
            raise
        cause = next((client.failure for client in clients if client.failure is not None), None)
        if cause is not None and not isinstance(cause, Exception):
            raise cause
        if outcome:
            raise outcome[0] from cause
