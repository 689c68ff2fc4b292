"""mdtug's Python side.

`Sidecar` runs Python functions as biases on a live simulation or a trajectory. `Hook` lets a
sidecar attach to an engine that is written in Python, and `mdtug.openmm` to OpenMM. `Control`
watches and changes a running sidecar, and `read_table` gives its results as arrays.
"""

from ._bias import Frame
from ._control import Control, simulations
from ._hook import Bias, Hook
from ._native import Error, InputError, LostError, StopRequested, UnavailableError
from ._sidecar import Sidecar
from ._table import Table, read_table

__all__ = [
    "Bias",
    "Control",
    "Error",
    "Frame",
    "Hook",
    "InputError",
    "LostError",
    "Sidecar",
    "StopRequested",
    "Table",
    "UnavailableError",
    "read_table",
    "simulations",
]
