"""The time that mdtug adds to a step of stock OpenMM, beside OpenMM's own ways and PLUMED's.

    PYTHONPATH=build/python:tests/support:tests/watch python tests/bench/openmm_step.py [ROW...]

openmm_rows.py has the rows, and openmm_timer.py the method. Rows with PLUMED need PLUMED_KERNEL.
Figures go to stdout, with the bias's last energy, and the sidecars' messages go to stderr.
"""

import argparse
import fnmatch
import os
import re
import signal
import sys
import tempfile
import time
from pathlib import Path

from openmm_rows import GROUPS, ROWS
from openmm_turns import SHARERS, Process, deal, take_turns
from openmm_worker import HEADER, Options, Task

SETUP_SHARE = 0.4  # of the time, after which rows that are ready do not wait for the others' set-up


def tasks_of(requests: list[str]) -> list[Task]:
    tasks: list[Task] = []
    for request in requests:
        settings = tuple(word for word in request.split() if "=" in word)
        for setting in settings:
            if not re.match(r"((engine|sidecar|config):)?\w+=", setting):
                raise ValueError(f"'{setting}' is not [engine:|sidecar:|config:]NAME=VALUE")
        for pattern in [word for word in request.split() if "=" not in word] or [request]:
            rows = GROUPS.get(pattern) or fnmatch.filter(ROWS, pattern)
            if not rows:
                raise ValueError(f"no row is named '{pattern}'; there are {', '.join(ROWS)}")
            tasks += [Task(len(tasks) + i, row, settings) for i, row in enumerate(rows, 1)]
    return tasks


def parse() -> tuple[argparse.Namespace, list[Task]]:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument(
        "rows",
        nargs="*",
        default=list(GROUPS),
        help=f"names, patterns or groups: by default {' '.join(GROUPS)}. Within one argument, "
        "NAME=VALUE sets an environment variable for its rows, after their Contexts are made; "
        "engine:NAME=VALUE and sidecar:NAME=VALUE set it for one process, and config:KEY=VALUE "
        "sets a key of the config",
    )
    parser.add_argument("--list", action="store_true", help="print the rows and their budgets")
    parser.add_argument("--scale", type=float, default=1, help="a factor for each row's budget")
    parser.add_argument(
        "--seconds", type=float, default=3600, help="for the whole run, set-up included"
    )
    parser.add_argument("--folder", default="/dev/shm", help="where the sidecars write")
    parser.add_argument("--after", type=Path, help="set up, but time only once this file exists")
    parser.add_argument("--rehearse", action="store_true", help="a few steps of each, on the CPU")
    options = parser.parse_args()
    try:
        return options, tasks_of(options.rows)
    except ValueError as error:
        parser.error(str(error))


def main() -> int:
    options, tasks = parse()
    if options.list:
        for task in tasks:
            print(f"{task}{ROWS[task.row].seconds * options.scale:5.1f} s")
        return 0
    os.environ["PYTHONPATH"] = os.pathsep.join(map(os.path.abspath, sys.path))  # for the examples
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))
    start = time.monotonic()

    def may_start() -> bool:
        all_set = not any(p.tasks and p.state == "starting" for p in processes)
        waited = time.monotonic() - start > SETUP_SHARE * options.seconds
        return (all_set or waited) and (not options.after or options.after.exists())

    print(f"{'':40}{HEADER}", flush=True)
    with tempfile.TemporaryDirectory(dir=options.folder, ignore_cleanup_errors=True) as folder:
        hands = deal(tasks, 1 if options.rehearse else SHARERS)
        processes = [
            Process(hand, Options(folder, options.rehearse, options.scale)) for hand in hands
        ]
        try:
            return 0 if take_turns(processes, may_start, start + options.seconds) else 1
        finally:
            for process in processes:
                process.dismiss()
            for process in processes:
                process.process.join(0 if process.tasks else 20)
                process.end()


if __name__ == "__main__":
    sys.exit(main())
