"""A locale that writes decimals with a comma, as many a host program sets."""

import locale
import os
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch


@contextmanager
def comma_locale() -> Iterator[None]:
    """Builds the locale "comma" in the working folder, so none need be installed, and enters it."""
    characters = "".join(f"<U{code:04X}> \\x{code:02x}\n" for code in range(128))
    Path("charmap").write_text(f"<code_set_name> ASCII\nCHARMAP\n{characters}END CHARMAP\n")
    rules = 'decimal_point "<U002C>"\nthousands_sep ""\ngrouping -1'
    Path("source").write_text(f"LC_NUMERIC\n{rules}\nEND LC_NUMERIC\n")
    # Its status reports the categories that are missing.
    command = ["localedef", "-c", "-f", "./charmap", "-i", "./source", "./comma"]
    subprocess.run(command, capture_output=True, check=False)
    with patch.dict(os.environ, LOCPATH=str(Path.cwd())):
        locale.setlocale(locale.LC_NUMERIC, "comma")
        try:
            assert locale.str(0.5) == "0,5"
            yield
        finally:
            locale.setlocale(locale.LC_NUMERIC, "C")
