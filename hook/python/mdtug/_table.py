"""Tables and profiles as arrays. docs/plots.md has the format, and the rules for a restart."""

import re
import warnings
from array import array
from collections.abc import Iterator, Mapping
from pathlib import Path

import numpy as np

from ._native import Doubles, InputError, PathLike

_VERSION = "1"
_MOST_LINE_LENGTH = 1 << 16
_TITLE = re.compile(r"#\s*mdtug (table|profile), version (\S+)", re.IGNORECASE)
_COLUMN = re.compile(r"([^\[]*)\[?(.*?)\]?")
_GAP = re.compile(r"#\s*gap: \{first: (\d+), last: (\d+)")
_RESET = re.compile(r"#\s*reset: \{step: (\d+)")
_CUT_NUMBER = re.compile(r"-?(na?|[\d.]*e[+-]?)?")


class Table(Mapping[str, Doubles]):
    """Each column's array, by its name. `units` has their units, and `gaps` the first and last
    step of each span that ran without the bias."""

    def __init__(
        self, columns: dict[str, Doubles], units: dict[str, str], gaps: list[tuple[int, int]]
    ) -> None:
        self._columns = columns
        self.units = units
        self.gaps = gaps

    def __getitem__(self, name: str) -> Doubles:
        if name not in self._columns:
            raise KeyError(f"{name} is not one of {', '.join(self)}")
        return self._columns[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._columns)

    def __len__(self) -> int:
        return len(self._columns)

    def __repr__(self) -> str:
        return f"<Table of {len(next(iter(self.values())))} rows: {', '.join(self)}>"


class _Reader:
    def __init__(self) -> None:
        self.kind = ""
        self.units: dict[str, str] = {}
        self.expects_names = False
        self.step_column: int | None = None  # a profile has none
        self.values = array("d")
        self.rows = 0
        # Each with the count of the rows before it, since later rows may run its steps again.
        self.gaps: list[tuple[int, int, int]] = []
        self.resets: list[tuple[int, int]] = []
        self.warnings: list[str] = []

    def read_names(self, line: str) -> None:
        found = [_COLUMN.fullmatch(word) for word in line[1:].split()]
        units = {column[1]: column[2] for column in found if column}
        if not units or len(units) < len(found) or (self.kind == "table" and "step" not in units):
            raise InputError("this should name the columns, each once")
        if self.units and list(self.units.items()) != list(units.items()):
            raise InputError("a table with other columns starts here; split the file")
        self.units, self.expects_names = units, False
        self.step_column = list(units).index("step") if self.kind == "table" else None

    def read_line(self, line: str, number: int) -> None:
        text = line.strip()
        if title := _TITLE.match(text):
            if title[2] != _VERSION:
                raise InputError(f"version {title[2]}, but this mdtug reads version {_VERSION}")
            self.kind, self.expects_names = title[1].lower(), True
        elif not self.kind:
            raise InputError("neither a table nor a profile of mdtug's, as plain text")
        elif text[0] != "#":
            self.read_row(text.split(), line.endswith("\n"), number)
        elif self.expects_names:
            self.read_names(text)
        elif gap := _GAP.match(text):
            self.gaps.append((self.rows, int(gap[1]), int(gap[2])))
        elif reset := _RESET.match(text):
            self.resets.append((self.rows, int(reset[1])))

    def read_row(self, words: list[str], ended: bool, number: int) -> None:
        if len(words) > len(self.units):
            raise InputError(f"{len(words)} values, but {len(self.units)} columns are named")
        if len(words) < len(self.units) or not ended or _CUT_NUMBER.fullmatch(words[-1]):
            self.warnings.append(f"line {number} is cut short, and is left out")
            return
        try:
            row = list(map(float, words))
        except ValueError as error:
            raise InputError(str(error)) from None
        if self.step_column is not None and not row[self.step_column].is_integer():
            raise InputError("the step is not a whole number")
        self.values.extend(row)
        self.rows += 1

    def table(self) -> Table:
        values = np.array(self.values).reshape(self.rows, len(self.units))
        gaps = []
        if self.step_column is not None:
            steps = values[:, self.step_column]
            # For each row, the lowest step from it on: a restart has run all from there again.
            lowest = np.minimum.accumulate(np.append(steps, np.inf)[::-1])[::-1]
            values = values[steps < lowest[1:]]
            gaps = [
                (first, int(min(last, lowest[row] - 1)))
                for row, first, last in self.gaps
                if first < lowest[row]
            ]
            self.warnings += [f"steps {first} to {last} ran with no bias" for first, last in gaps]
            self.warnings += [
                f"the work starts again at step {step}"
                for row, step in self.resets
                if step <= lowest[row]
            ]
        return Table(dict(zip(self.units, values.T.copy(), strict=True)), self.units, gaps)


def read_table(path: PathLike) -> Table:
    """Reads a client's table, which may still be growing, or a profile from `mdtug pmf`.

    Rows that a restart wrote again replace the earlier ones. A warning names each row that was cut
    short, each gap in the bias, and each reset of the work.
    """
    reader = _Reader()
    with Path(path).open(encoding="utf-8-sig", errors="replace") as file:
        for number, line in enumerate(iter(lambda: file.readline(_MOST_LINE_LENGTH), ""), 1):
            try:
                if reader.kind and len(line) == _MOST_LINE_LENGTH:
                    raise InputError(f"longer than {_MOST_LINE_LENGTH} characters")
                if not line.isspace():
                    reader.read_line(line, number)
            except InputError as error:
                raise InputError(f"{path}: line {number}: {error}") from None
    if not reader.units:
        raise InputError(f"{path}: no line names the columns; has the run begun?")
    table = reader.table()
    for message in reader.warnings:
        warnings.warn(f"{path}: {message}", stacklevel=2)
    return table
