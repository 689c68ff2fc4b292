"""The many-atom variables against `plumed driver`, in a triclinic cell."""

from pathlib import Path

import numpy as np
from oracle import plumed, table
from product import mdtug
from systems import write_dcd, write_psf

COUNT, CHAIN, CELL = 400, 40, np.array([[24.0, 0, 0], [12, 12 * 3**0.5, 0], [0, 0, 26]])
OURS = """variables:
  rg: {type: gyration, select: serial 1 to 40, weights: equal}
  fit: {type: rmsd, select: serial 1 to 40, file: fit.pdb}
  pose: {type: rmsd, select: serial 31 to 40, fit: serial 1 to 30, file: fit.pdb}
  near: {type: coordination, select: serial 1 to 40, r0: 4, n: 5, m: 9}
  wet: {type: coordination, select: serial 1 to 20, with: serial 11 to 400, r0: 3.5, cutoff: 8}
  all: {type: coordination, select: all, r0: 3, cutoff: 5}
clients: [{type: record, variables: [rg, fit, pose, near, wet, all], table: ours}]
"""
# With R_0 alone, PLUMED cuts the sum off where a pair counts 1e-5.
THEIRS = """UNITS LENGTH=A
rg: GYRATION ATOMS=1-40
fit: RMSD REFERENCE=fit.pdb TYPE=OPTIMAL
pose: RMSD REFERENCE=pose.pdb TYPE=OPTIMAL
near: COORDINATION GROUPA=1-40 SWITCH={RATIONAL R_0=4 NN=5 MM=9}
wet: COORDINATION GROUPA=1-20 GROUPB=11-400 SWITCH={RATIONAL R_0=3.5 D_MAX=8}
all: COORDINATION GROUPA=1-400 SWITCH={RATIONAL R_0=3 D_MAX=5}
PRINT ARG=rg,fit,pose,near,wet,all FILE=theirs FMT=%.10f
"""


def write_reference(path, positions, fitted, measured):
    lines = (
        f"ATOM  {i + 1:5}  C   MOL A   1    {x:8.3f}{y:8.3f}{z:8.3f}"
        f"{i in fitted:6.2f}{i in measured:6.2f}\n"
        for i, (x, y, z) in enumerate(positions)
    )
    Path(path).write_text("".join(lines) + "END\n")


def test_the_values_are_those_of_plumed() -> None:
    random = np.random.default_rng(4)
    x = random.uniform(size=(COUNT, 3)) @ CELL + random.normal(0, 0.2, (30, COUNT, 3)).cumsum(0)
    bonds = random.normal(size=(CHAIN, 3)) + random.normal(0, 0.2, (30, CHAIN, 3)).cumsum(0)
    x[:, :CHAIN] = (1.5 * bonds / np.linalg.norm(bonds, axis=2, keepdims=True)).cumsum(1)
    write_reference("fit.pdb", x[9, :CHAIN] + 0.1 * bonds[0], range(CHAIN), range(CHAIN))
    write_reference("pose.pdb", x[9, :CHAIN] + 0.1 * bonds[0], range(30), range(30, CHAIN))
    frames = (x @ np.linalg.inv(CELL) % 1 @ CELL).astype(np.float32).astype(float)
    write_psf("s.psf", [12] * COUNT, [(i, i + 1) for i in range(CHAIN - 1)])
    write_dcd("t.dcd", frames.tolist(), [(24, 24, 26, 90, 90, 60)] * len(frames))
    with Path("t.xyz").open("w") as file:
        for frame in frames:
            print(COUNT, " ".join(map(str, CELL.ravel())), sep="\n", file=file)
            np.savetxt(file, frame, fmt="X %.17g %.17g %.17g")
    Path("c.yaml").write_text(OURS)
    Path("plumed.dat").write_text(THEIRS)
    mdtug("replay", "c.yaml", "-s", "s.psf", "-f", "t.dcd")
    plumed(Path(), "driver", "--ixyz", "t.xyz", "--length-units", "A")
    np.testing.assert_allclose(np.loadtxt("ours")[:, 2:], np.array(table("theirs"))[:, 1:], 1e-7)
