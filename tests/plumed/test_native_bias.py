"""mdtug's own metadynamics against `plumed driver`, which sums its hills with no grid."""

from pathlib import Path

import numpy as np
import pytest
from oracle import plumed, table
from product import mdtug
from systems import write_dcd, write_psf

VARIABLES = """variables:
  phi: {type: dihedral, groups: [serial 1, serial 2, serial 3, serial 4]}
  psi: {type: dihedral, groups: [serial 2, serial 3, serial 4, serial 5]}
  d: {type: distance, groups: [serial 1, serial 5]}
"""
ACTIONS = """UNITS LENGTH=A ENERGY=kcal/mol
phi: TORSION ATOMS=1,2,3,4 NOPBC
psi: TORSION ATOMS=2,3,4,5 NOPBC
d: DISTANCE ATOMS=1,5 NOPBC
"""
SIGMAS = {"phi": 20, "psi": 25, "d": 0.3}


@pytest.mark.parametrize("names", ["d", "phi", "phi,psi", "psi,d,phi"])
def test_the_bias_is_that_of_plumed(names: str) -> None:
    random = np.random.default_rng(3)
    bonds = random.normal(size=(5, 3)) + random.normal(scale=0.1, size=(3000, 5, 3)).cumsum(0)
    chain = (1.5 * bonds / np.linalg.norm(bonds, axis=2, keepdims=True)).cumsum(1)
    frames = chain.astype(np.float32).astype(float)
    write_psf("s.psf", [12] * 5, [(i, i + 1) for i in range(4)])
    write_dcd("t.dcd", frames.tolist(), [50] * len(frames))
    with Path("t.xyz").open("w") as file:
        for frame in frames:
            file.write("5\n0 0 0\n")
            np.savetxt(file, frame, fmt="X %.17g %.17g %.17g")

    sigmas = [SIGMAS[name] for name in names.split(",")]
    Path("c.yaml").write_text(
        f"{VARIABLES}clients: [{{type: metadynamics, variables: [{names}], sigma: {sigmas}, "
        "height: 0.3, pace: 5, bias_factor: 6, temperature: 300, table: ours}]"
    )
    mdtug("replay", "c.yaml", "-s", "s.psf", "-f", "t.dcd")
    widths = ",".join(str(np.radians(s) if s > 1 else s) for s in sigmas)
    Path("plumed.dat").write_text(
        f"{ACTIONS}m: METAD ARG={names} SIGMA={widths} HEIGHT=0.3 PACE=5 BIASFACTOR=6 TEMP=300\n"
        "PRINT ARG=m.bias FILE=theirs FMT=%.10f\n"
    )
    plumed(Path(), "driver", "--ixyz", "t.xyz", "--length-units", "A")
    ours, theirs = np.loadtxt("ours")[:, -2], np.array(table("theirs"))[:, 1]
    print(f"{names}: differs by {np.abs(ours - theirs).max():.2g} in {theirs.max():.2g} kcal/mol")
    assert np.abs(ours - theirs).max() < 2e-3 < 2 < theirs.max()
