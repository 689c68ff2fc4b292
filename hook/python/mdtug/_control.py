"""Live control. It runs the `mdtug` command of this installation, so both always agree."""

import json
import operator
import subprocess
from typing import Any

import numpy as np
import numpy.typing as npt

from ._native import Error, InputError, PathLike, UnavailableError, encode, installed

_BAD_INPUT = 2  # the command's exit status


def _command(*words: PathLike) -> str:
    command = [encode(word) or b"" for word in (installed("program-folder") / "mdtug", *words)]
    done = subprocess.run(
        command, stdin=subprocess.DEVNULL, capture_output=True, encoding="utf-8", errors="replace"
    )
    if done.returncode:
        cause = done.stderr.partition("error: ")[2] or done.stderr
        kind = InputError if done.returncode == _BAD_INPUT else Error
        raise kind(cause.strip() or f"mdtug ended with status {done.returncode}")
    return done.stdout


def simulations() -> list[dict[str, Any]]:
    """Your running simulations, as `mdtug list --json` gives them."""
    return list(json.loads(_command("list", "--json")))


def _word(value: npt.ArrayLike | None) -> str:
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_word, value))}]"
    return "none" if value is None else str(value)


def _client(given: int | str) -> str:
    return given if isinstance(given, str) else str(operator.index(given))


class Control:
    """The commands that talk to the sidecar of `simulation`, wherever on this machine that runs.

    A client is named by its number, from 1, or by its type if it is the only one. A bias must not
    call these, since its sidecar answers only between steps.
    """

    def __init__(self, simulation: str) -> None:
        self.simulation = simulation

    def status(self) -> dict[str, Any]:
        """What `mdtug status --json` gives: the step, the rate, and each client's values."""
        return dict(json.loads(self._order("status", flag="--json")))

    def set(self, client: int | str, /, **values: npt.ArrayLike | None) -> None:
        """Changes a client from its next step: all of the values, or none if one is refused."""
        if not values:
            raise InputError("set needs a value, as in set('harmonic', k=5)")
        self._order("set", _client(client), *(f"{key}={_word(values[key])}" for key in values))

    def add(self, config: PathLike) -> None:
        """Adds the clients of a file. A sidecar that takes over reads it again, so keep it."""
        self._order("add", config)

    def remove(self, client: int | str) -> None:
        """Removes a client, and completes its files."""
        self._order("remove", _client(client))

    def pause(self) -> None:
        """Holds the run before its next force evaluation."""
        self._order("pause")

    def resume(self) -> None:
        """Lets a paused run go on."""
        self._order("resume")

    def detach(self) -> None:
        """Ends the sidecar, and returns once its files are complete. The run goes on unbiased."""
        self._order("detach")

    def _order(self, verb: str, *words: PathLike, flag: str | None = None) -> str:
        try:
            return _command(verb, *([flag] if flag else []), "--", self.simulation, *words)
        except InputError:
            raise
        except Error as error:
            states = {found["simulation"]: found["state"] for found in simulations()}
            if states.get(self.simulation, "free") == "free":
                raise UnavailableError(*error.args) from None
            raise
