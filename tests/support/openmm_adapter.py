"""mdtug.openmm, for `pytest.importorskip("openmm_adapter").adapter`.

An adapter that was not built raises a plain ImportError, and versions of pytest differ on whether
importorskip skips for that.
"""

import pytest

try:
    import mdtug.openmm as adapter
except ImportError as error:
    pytest.skip(f"the OpenMM adapter cannot be loaded: {error}", allow_module_level=True)

__all__ = ["adapter"]
