"""The man page and the completion, against what the command says of itself."""

import re
import shutil
import subprocess

import pytest
from product import BUILD, MDTUG, mdtug

COMMANDS = re.findall(r"^  (\w+)", mdtug("--help").stdout, re.MULTILINE)


def flags_of(command: str) -> list[str]:
    return re.findall(r"^  (?:-\w,|   ) (--[\w-]+)", mdtug(command, "--help").stdout, re.MULTILINE)


def complete(*words: str) -> list[str]:
    script = """source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
                _mdtug "$1"; echo "${COMPREPLY[*]}" """
    command = ["bash", "-c", script, str(BUILD / "mdtug.bash"), str(MDTUG), *words]
    return subprocess.check_output(command, text=True, timeout=60).split()


def test_commands_and_flags_are_completed() -> None:
    assert len(COMMANDS) > 15 and complete("") == ["--help", "--version", *COMMANDS]
    assert complete("unw") == ["unwrap"]
    assert complete("wrap", "--center") == ["--center", "--center-select"]
    for command in COMMANDS:
        assert complete(command, "--") == ["--help", *flags_of(command)]


def test_values_and_files_are_left_to_the_shell() -> None:
    assert complete("wrap", "-s", "") == complete("wrap", "--first", "") == []
    assert complete("attach", "") == []


def test_running_simulations_are_completed() -> None:
    with pytest.importorskip("mdtug").Hook("window-3", 1):
        assert complete("status", "w") == complete("set", "") == ["window-3"]
        assert complete("set", "window-3", "") == []


@pytest.mark.skipif(not shutil.which("groff"), reason="groff is not installed")
def test_the_page_has_every_flag_under_its_command() -> None:
    command = ["groff", "-man", "-ww", "-Tascii", "-P-cbou", "-rLL=200n", str(BUILD / "mdtug.1")]
    done = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert done.returncode == 0 and not done.stderr
    sections = re.split(r"^   mdtug (\w+)", done.stdout, flags=re.MULTILINE)[1:]
    assert sections[::2] == COMMANDS
    for name, section in zip(COMMANDS, sections[1::2], strict=True):
        assert re.findall(r"^ {7}(?:-\w, )?(--[\w-]+)", section, re.MULTILINE) == flags_of(name)
