"""A config that is a dict, as the YAML that the sidecar reads."""

import json
import os
import re
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from ._native import InputError, encode

Config = Mapping[str, Any]
_MOST_LEVELS = 16  # as the sidecar allows; it also ends a dict that holds itself


def _quoted(text: str) -> str:
    """YAML has JSON's escapes, but for its surrogate pairs, and more kinds of line break."""
    encode(text)
    quoted = json.dumps(text, ensure_ascii=False)
    return re.sub(r"[^ -~]", lambda found: f"\\U{ord(found[0]):08x}", quoted)


def _scalar(value: object, place: str) -> str:
    if isinstance(value, str | os.PathLike):
        return _quoted(os.fsdecode(value))
    if value is None or isinstance(value, int | float):
        return json.dumps(value)
    raise InputError(f"{place} is a {type(value).__name__}; give a number, text, list or dict")


def _lines(value: object, lead: str, place: str, level: int) -> Iterator[tuple[str, str]]:
    """Each item's line of YAML, which starts with `lead`, and its place in the dict."""
    if level > _MOST_LEVELS:
        raise InputError(f"{place} is more than {_MOST_LEVELS} levels deep")
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, Mapping):
        yield lead + "{", place
        for key, item in value.items():
            yield from _lines(item, f"{_quoted(str(key))}: ", f"{place}[{key!r}]", level + 1)
        end = "}"
    elif isinstance(value, list | tuple | range):
        yield lead + "[", place
        for index, item in enumerate(value):
            yield from _lines(item, "", f"{place}[{index}]", level + 1)
        end = "]"
    else:
        end = lead + _scalar(value, place)
    yield end + ("," if level else ""), place


class ConfigText:
    """The YAML has a line for each item, so that an error's line tells which item is wrong."""

    def __init__(self, config: Config) -> None:
        lines, self._places = zip(*_lines(config, "", "config", 0), strict=True)
        self.text = "\n".join(lines)

    def explain(self, error: InputError) -> InputError:
        def place(found: re.Match[str]) -> str:
            return str(self._places[min(int(found[1]), len(self._places)) - 1])

        return InputError(re.sub(r"\bline (\d+)(?=:)", place, str(error), count=1))
