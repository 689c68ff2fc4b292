"""mdtug's Python side.

`Sidecar` runs Python functions as biases on a live simulation or a trajectory. `Hook` lets a
sidecar attach to an engine that is written in Python, and `mdtug.openmm` to OpenMM.
"""

from ._bias import Frame
from ._hook import Bias, Hook
from ._native import Error, InputError, LostError, StopRequested, UnavailableError
from ._sidecar import Sidecar

__all__ = [
    "Bias",
    "Error",
    "Frame",
    "Hook",
    "InputError",
    "LostError",
    "Sidecar",
    "StopRequested",
    "UnavailableError",
]
