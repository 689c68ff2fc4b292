"""The built programs, for tests that run them as a user would."""

import os
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("TUG_BUILD", ROOT / "build"))
BACKEND = os.environ.get("TUG_BACKEND", "cpu")
MDTUG = BUILD / "bin" / "mdtug"


def mdtug(*arguments, status=0, **options):
    """Runs the command, and checks its exit status."""
    done = subprocess.run(
        [MDTUG, *map(str, arguments)], capture_output=True, text=True, timeout=120, **options
    )
    assert done.returncode == status, done.stderr
    return done
