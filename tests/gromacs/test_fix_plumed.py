"""A second engine that loads PLUMED. LAMMPS has doubles, other units, MPI and an energy."""

from pathlib import Path

import pytest
from stand_in import ADAPTER

lammps = pytest.importorskip("stock_lammps")
if lammps.MISSING:
    pytest.skip(f"there is no {lammps.MISSING}", allow_module_level=True)

START = lammps.PEPTIDE + "atom_modify sort 10 2\nfix move all nve\n" + lammps.SHAKE
END = lammps.thermo("f_bias pe") + "run 50\n"
THROUGH_PLUMED = START + "fix bias all plumed plumedfile mdtug.dat\n" + END


@pytest.fixture(autouse=True)
def adapter(private_folders: None, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv("PLUMED_KERNEL", str(ADAPTER))
    Path("mdtug.dat").write_text("MDTUG NAME=lmp WAIT=100\n")


def test_a_spring_matches_fix_spring() -> None:
    center = " ".join(f"$(xcm(pulled,{axis}):%.17g)" for axis in "xyz")
    spring = f"fix bias pulled spring tether 500 {center} 0\nfix_modify bias energy yes\n"
    (theirs,) = lammps.run(START + spring + END)
    client = "{type: smd, select: index 0 to 83, k: 500, k2: 500, direction: [1, 0, 0]}"
    (ours,) = lammps.steer(THROUGH_PLUMED, f"clients: [{client}]\n")
    # fix plumed asks for the bias before it has it computed, and so reports the last step's.
    assert theirs[:, 1].max() > 0.1 and ours[1:, 1] == pytest.approx(theirs[:-1, 1], abs=1e-8)
    # LAMMPS looks up Coulomb's energy in single precision, so a position's last bit can show in it.
    assert ours[:, 2] - ours[:, 1] == pytest.approx(theirs[:, 2] - theirs[:, 1], abs=1e-5)


def test_two_ranks_are_refused() -> None:
    with lammps.started(THROUGH_PLUMED, 2) as process:
        assert process.wait(300) != 0
    assert "several ranks cannot be served" in Path("lmp.out").read_text()
