"""The command line that the examples share."""

import argparse


def parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("simulation", help="the name that the engine registered")
    parser.add_argument("first", help="a selection")
    parser.add_argument("second", help="a selection")
    parser.add_argument("--k", type=float, default=10, help="kcal/mol/A^2 (10)")
    parser.add_argument("--d0", type=float, default=8, help="A (8)")
    return parser
