"""What pip puts on the PATH. It is outside the package, so that a command loads no NumPy."""

import os
import signal
import sys


def _become(name: str) -> None:
    # Python ignores these, and a program would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    os.execv(os.path.join(os.path.dirname(__file__), "mdtug", "bin", name), [name, *sys.argv[1:]])


def command() -> None:
    _become("mdtug")


def engine() -> None:
    _become("mdtug-engine")
