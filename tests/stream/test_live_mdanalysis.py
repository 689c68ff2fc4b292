"""MDAnalysis reads a live run through imdclient, and opens the PSF and PDB that streams write."""

import time
from pathlib import Path

import pytest
from live import streaming, until
from product import mdtug

np = pytest.importorskip("numpy")
mda = pytest.importorskip("MDAnalysis")
pytest.importorskip("imdclient")
samples = pytest.importorskip("MDAnalysisTests.datafiles")


def test_live_frames_equal_the_dcds() -> None:
    stream = (
        "every: 4, select: protein or resid 10 to 90, dcd: part.dcd, imd: {port: 0, wait: true}"
    )
    stream += ", wrap: {compound: fragment, center: protein}"
    with streaming("--steps 200", stream, "every: 50, dcd: all.dcd") as run:
        address = f"imd://localhost:{run.port()}"
        # So small a buffer makes imdclient pause and resume the run.
        live = mda.Universe("part.psf", address, buffer_size=100_000)
        frames = []
        for frame in live.trajectory:
            frames.append(frame.copy())
            until(lambda: "has paused" in run.messages.read_text())
            time.sleep(0.01)
        live.trajectory.close()
        run.end()
    saved = mda.Universe("part.psf", "part.dcd")
    assert [frame.data["step"] for frame in frames] == list(range(0, 201, 4))
    for frame, written in zip(frames, saved.trajectory, strict=True):
        assert np.array_equal(frame.positions, written.positions)
        assert frame.dimensions == pytest.approx(written.dimensions)
        assert frame.time == pytest.approx(written.time, abs=1e-6)
        assert frame.has_velocities and frame.has_forces
        assert 200 < frame.data["temperature"] < 450
    assert mda.Universe("part.pdb").atoms.positions == pytest.approx(frames[0].positions, abs=1e-3)
    assert saved.bonds.values().max() < 2
    whole = mda.Universe("all.psf", "all.dcd")
    assert len(whole.trajectory) == 5
    assert list(whole.select_atoms("protein or resid 10 to 90").names) == list(saved.atoms.names)


def replay(structure: str, trajectory: str, stream: str, status: int = 0) -> str:
    Path("replay.yaml").write_text(f"clients:\n- {{type: stream, {stream}}}")
    return str(
        mdtug("replay", "replay.yaml", "-s", structure, "-f", trajectory, status=status).stderr
    )


@pytest.mark.parametrize(
    ("structure", "trajectory", "selection"),
    [
        (samples.PSF, samples.DCD, "resid 5 to 40 and not name O"),
        (samples.PSF_NAMD_TRICLINIC, samples.DCD_NAMD_TRICLINIC, "index 100 to 900"),
    ],
)
def test_a_subset_opens_with_its_structure(structure: str, trajectory: str, selection: str) -> None:
    assert "serves IMD" in replay(
        structure, trajectory, f"select: {selection}, dcd: a.dcd, imd: {{port: 0, forces: true}}"
    )
    source = mda.Universe(structure, trajectory)
    atoms = source.select_atoms(selection)
    psf, pdb = mda.Universe("a.psf", "a.dcd").atoms, mda.Universe("a.pdb").atoms
    for field in ("names", "resnames", "resids", "segids"):
        assert list(getattr(psf, field)) == list(getattr(pdb, field)) == list(getattr(atoms, field))
    assert psf.masses == pytest.approx(atoms.masses)
    assert psf.charges == pytest.approx(atoms.charges)
    bonds = {tuple(pair) for pair in atoms.indices[psf.bonds.indices]}
    assert bonds == {tuple(pair) for pair in atoms.intra_bonds.indices}
    assert pdb.positions == pytest.approx(atoms.positions, abs=1e-3)
    if source.dimensions is not None:
        assert pdb.dimensions == pytest.approx(source.dimensions, abs=0.01)
    for name in ("a.psf", "a.pdb"):
        assert len(mdtug("select", "-s", name, "all").stdout.split()) == len(atoms)


def test_no_structure_file_is_lost() -> None:
    files = samples.PSF, samples.DCD
    Path("a.pdb").write_text("mine")
    assert "not replaced" in replay(*files, "select: name CA, dcd: a.dcd")
    assert "not replaced" in replay(*files, "select: name CA, dcd: a.dcd, pdb: a.pdb", status=2)
    assert Path("a.pdb").read_text() == "mine"
    edited = Path("a.psf").read_text() + "\n"
    Path("a.psf").write_text(edited)
    replay(*files, "select: name CA, dcd: a.dcd")
    assert Path("a.psf").read_text() == edited
    replay(*files, "select: name CB, dcd: a.dcd")
    assert Path("a.psf.BAK").read_text() == edited
    assert set(mda.Universe("a.psf", "a.dcd").atoms.names) == {"CB"}


def test_a_large_and_far_flung_system_keeps_the_pdbs_columns() -> None:
    count = 100_010
    far = [[-12345.6, 123456.7, -999.9], [9999.9999, -1000.5, 0.125]]
    positions = np.resize(np.array(far, dtype="f4"), (count, 3))
    atoms = "".join(f"{i} W {i} SOL LONGNAME X 0 16 0\n" for i in range(1, count + 1))
    Path("big.psf").write_text(f"PSF NAMD\n\n{count} !NATOM\n{atoms}")
    system = mda.Universe.empty(count, trajectory=True)
    system.atoms.positions, system.dimensions = positions, [50, 50, 50, 90, 90, 90]
    system.atoms.write("big.dcd")
    replay("big.psf", "big.dcd", "dcd: a.dcd")
    for name in ("a.psf", "a.pdb"):
        assert mda.Universe(name).residues.resids[-1] == count
    assert mda.Universe("a.pdb").atoms.positions == pytest.approx(positions, rel=1e-5, abs=1e-3)
