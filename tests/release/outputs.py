"""What a run's files mean, apart from their comments and their last digits."""

from pathlib import Path

import numpy as np
from smallfiles import read_dcd


def data_lines(path: Path | str) -> list[list[str]]:
    """The words of each row of a table or an SMD log, from the step on."""
    lines = Path(path).read_text().splitlines()
    rows = (line for line in lines if line and not line.startswith(("#", "SMDTITLE")))
    return [row.removeprefix("SMD").split() for row in rows]


def rows(path: Path | str) -> np.ndarray:
    """The last row that was written for each step, in the order of the steps."""
    latest = {int(words[0]): words for words in data_lines(path)}
    return np.array([latest[step] for step in sorted(latest)], float)


def frames(path: Path | str) -> np.ndarray:
    """The positions in a DCD or an XYZ file, by frame, atom and axis."""
    if Path(path).suffix == ".dcd":
        return np.array(read_dcd(Path(path))[1])
    lines = Path(path).read_text().splitlines()
    size = int(lines[0]) + 2
    blocks = (lines[first + 2 : first + size] for first in range(0, len(lines), size))
    return np.array([[line.split()[1:4] for line in block] for block in blocks], float)


def assert_close(actual: np.ndarray, expected: np.ndarray, tolerance: float) -> None:
    """The tolerance is both relative and absolute. NaN matches only where NaN is expected."""
    assert actual.shape == expected.shape and expected.size
    np.testing.assert_allclose(actual, expected, rtol=tolerance, atol=tolerance)
