"""The tests themselves hold on a machine that has no engine, and whichever pytest runs them."""

import ast
import importlib.util
import inspect
import os
from pathlib import Path

import pytest
from product import ROOT
from skipped import summary

TESTS = ROOT / "tests"


def test_no_folder_of_tests_is_taken_for_a_package() -> None:
    for folder in (path for path in TESTS.iterdir() if path.is_dir() and path.name.isidentifier()):
        spec = importlib.util.find_spec(folder.name)
        places = (spec and spec.submodule_search_locations) or []
        assert folder not in [Path(place).resolve() for place in places]


def test_each_test_has_folders_of_its_own(tmp_path: Path) -> None:
    assert Path.cwd() == tmp_path and os.listdir(os.environ["MDTUG_RUNTIME_DIR"]) == []


def test_this_pytest_has_all_that_the_tests_ask_of_it() -> None:
    """This reads the source, so it covers the tests that are skipped here too."""

    def is_of_pytest(node: ast.AST) -> bool:
        return isinstance(node, ast.Attribute) and ast.unparse(node.value) == "pytest"

    for path in TESTS.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text())):
            if is_of_pytest(node):
                assert hasattr(pytest, node.attr), f"{path}:{node.lineno}"
            if isinstance(node, ast.Call) and is_of_pytest(node.func):
                keywords = {keyword.arg: None for keyword in node.keywords if keyword.arg}
                try:
                    inspect.signature(getattr(pytest, node.func.attr)).bind_partial(**keywords)
                except TypeError as error:
                    pytest.fail(f"{path}:{node.lineno}: {error}")


def test_the_closing_line_names_each_want_once_with_its_remedy() -> None:
    passed = "1/5 Testing: grid\n[  PASSED  ] 3 test(s).\n"
    assert summary(passed) == "Nothing was skipped."
    log = f"""{passed}2/5 Testing: grid_cuda
skipped: no GPU
3/5 Testing: gromacs
SKIPPED [1] tests/gromacs/test_mdrun.py:22: could not import 'MDAnalysis': No such module
SKIPPED [2] tests/gromacs/test_mdrun.py: no PLUMED: set PLUMED_KERNEL
4/5 Testing: plumed
skipped: PLUMED_KERNEL is not set
5/5 Testing: other
SKIPPED [1] tests/lammps/test_other.py:3: no moon
"""
    assert summary(log) == (
        "Skipped all or part of 4 of the tests, for want of: "
        '"no moon" (see build/Testing/Temporary/LastTest.log); '
        "MDAnalysis, PLUMED (run `tests/run --engines`, which needs micromamba); "
        "a GPU (run on a machine with one, and CUDA 12 or later)."
    )
