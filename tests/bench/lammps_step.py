"""The time that one pull adds to a step of stock LAMMPS: mdtug beside fix colvars and fix plumed.

    TUG_LAMMPS=$(which lmp) PYTHONPATH=tests/support python tests/bench/lammps_step.py

One LAMMPS process takes turns with each, on its solvated peptide. A figure is the median, over the
rounds, of the time added to LAMMPS's "Modify" timer, which covers the wait for the sidecar. With
the pair forces off, steps are so short that the change in the whole loop's time is used instead.
"""

import argparse
import os
import re
import sys
import tempfile
from pathlib import Path

import numpy as np
from product import MDTUG
from stock_lammps import PEPTIDE, load, run, thermo

# The same spring on the height of the peptide's 84 atoms. None of them writes a file.
FILES = {
    "pull.yaml": """simulation: bench
clients:
- {type: smd, select: resid 1, k: 10, direction: [0, 0, 1], output_every: 1000000000}
""",
    "pull.colvars": """colvarsTrajFrequency 0
colvar {
  name z
  distanceZ {
    main { atomNumbersRange 1-84 }
    ref { dummyAtom (0, 0, 42.9) }
  }
}
harmonic {
  colvars z
  centers 0
  forceConstant 10
}
""",
    "pull.plumed": """UNITS LENGTH=A ENERGY=kcal/mol
c: COM ATOMS=1-84 NOPBC
p: POSITION ATOM=c NOPBC
RESTRAINT ARG=p.z AT=42.9 KAPPA=10
""",
}
WAYS = {
    "bare": "fix mdtug pulled store/state 0 x\n",  # does nothing after it is defined
    "mdtug, no sidecar": load("idle", wait=0),
    "mdtug": load("bench") + f'shell "{MDTUG} attach --wait 100 pull.yaml >>sidecar.log 2>&1 &"\n',
    "fix colvars": "fix mdtug all colvars pull.colvars output NULL\n",
    "fix plumed": "fix mdtug all plumed plumedfile pull.plumed outfile plumed.log\n",
}
PAIRS_OFF = "dihedral_style none\n"
PAIRS_OFF += "kspace_style none\npair_style zero 2\npair_coeff * *\ncomm_modify cutoff 6\n"


def measure(setup: str, timer: str, steps: int, rounds: int, ranks: int) -> np.ndarray:
    """Microseconds per step, by round and way."""
    turn = f"run 3\nrun {steps} pre no\nunfix mdtug\n"
    script = PEPTIDE + setup + thermo("pe", 0)
    run(script + "".join(way + turn for way in WAYS.values()) * rounds, ranks)
    seconds = np.array(re.findall(timer, Path("log.lammps").read_text())[1::2], dtype=float)
    return 1e6 * seconds.reshape(rounds, len(WAYS)) / steps


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--ranks", type=int, default=1)
    parser.add_argument("--rounds", type=int, default=7)
    options = parser.parse_args()
    cases = [
        ("Full forces", "fix nve all nve\ntimestep 0.5\n", r"Modify +\| +\S+ +\| +(\S+)", 50),
        ("Pair forces off", PAIRS_OFF, r"Loop time of (\S+)", 1000),
    ]
    cheapest = True
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for name, text in FILES.items():
            Path(name).write_text(text)
        for title, setup, timer, steps in cases:
            times = measure(setup, timer, steps, options.rounds, options.ranks)
            added = dict(zip(list(WAYS)[1:], (times[:, 1:] - times[:, :1]).T, strict=True))
            print(f"\n{title}, {options.ranks} rank(s), load average {os.getloadavg()[0]:.1f}")
            print(f"{'':20}{'added us':>9}  range of rounds")
            for way, values in added.items():
                print(f"{way:20}{np.median(values):9.1f}  {values.min():.1f} to {values.max():.1f}")
            rivals = min(np.median(added["fix colvars"]), np.median(added["fix plumed"]))
            cheapest &= bool(np.median(added["mdtug"]) <= rivals)
    print(f"\nmdtug costs {'no more than either' if cheapest else 'MORE than one of them'}")
    return 0 if cheapest else 1


if __name__ == "__main__":
    sys.exit(main())
