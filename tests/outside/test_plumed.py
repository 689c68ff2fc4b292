"""PLUMED on the config's variables, against the built-in biases and against its own variables."""

import os
from pathlib import Path

import numpy as np
import pytest
from mdtug import StopRequested
from product import mdtug
from scripted import MASSES, SIZE, Run, assert_same, configure, eventful, said
from systems import write_psf

if not os.environ.get("PLUMED_KERNEL"):
    pytest.skip("PLUMED_KERNEL is not set", allow_module_level=True)

OWN = (
    "".join(f"c{g}: COM ATOMS={SIZE * g + 1}-{SIZE * g + SIZE} NOPBC\n" for g in range(4))
    + "d: DISTANCE ATOMS=c0,c2 NOPBC\nphi: TORSION ATOMS=c0,c1,c2,c3 NOPBC\n"
)
METAD = """m: METAD ARG=d,phi SIGMA=0.02,0.2 HEIGHT=2 PACE=4 BIASFACTOR=9 TEMP=300
PRINT ARG=d,phi,m.bias STRIDE=2 FILE=COLVAR FMT=%.12f
"""
ADAPTIVE = {
    "METAD": METAD,
    "grid": METAD.replace("TEMP", "GRID_MIN=0,-pi GRID_MAX=1,pi TEMP"),
    "PBMETAD": METAD.replace("METAD", "PBMETAD FILE=HILLS,HILLS.phi"),
    "extended": "x: EXTENDED_LAGRANGIAN ARG=d,phi KAPPA=500,50 TAU=0.1,0.1\n"
    + METAD.replace("d,phi", "x.d_fict,x.phi_fict"),
}


def client(text: str, variables: str = "d, phi", folder: str = ".") -> str:
    Path(folder).mkdir(exist_ok=True)
    Path(folder, "plumed.dat").write_bytes(text.encode())
    listed = f", variables: [{variables}]" if variables else ""
    return f"{{type: plumed, input: {folder}/plumed.dat, log: plumed.log{listed}}}"


@pytest.mark.parametrize(
    ("opening", "angstrom", "kcal"),
    [
        ("", 0.1, 4.184),
        ("\ufeff# remark\r\n\r\nRESTART NO\r\nunits LENGTH=A ENERGY=kcal/mol # ...\r\n", 1, 1),
        ("UNITS ...\n LENGTH=0.5\n\n ENERGY=2 TIME=fs\n... UNITS\n", 0.2, 2.092),
        ("INCLUDE FILE=opening.dat\n", 1, 4.184),
    ],
)
def test_a_restraint_in_any_units_is_the_built_in_one(
    opening: str, angstrom: float, kcal: float
) -> None:
    Path("opening.dat").write_text("UNITS LENGTH=A\nPRINT ARG=far FILE=FAR\nENDPLUMED\nnonsense")
    names, k, target = "far, a, phi, gap, mix-1", [2, 0.03, 0.01, 1, 0.1], [4, 90, 170, -1, -50]
    scales = np.array([angstrom, np.pi / 180, np.pi / 180, angstrom, 1])
    at, kappa = (",".join(map(str, row)) for row in (target * scales, kcal * (k / scales**2)))
    text = f"{opening}RESTRAINT ARG={names.replace(' ', '')} AT={at} KAPPA={kappa}"
    expected = eventful(f"{{type: harmonic, variables: [{names}], k: {k}, target: {target}}}")
    assert_same(eventful(client(text, names)), expected)
    assert "(plumed): 0 of 150 atoms" in said()


def test_a_restraint_outlives_a_kill_bit_for_bit() -> None:
    clients = client("RESTRAINT ARG=far AT=0.1 KAPPA=100\n", "far")
    assert np.array_equal(eventful(clients, kills=True), eventful(clients))


@pytest.mark.parametrize("text", ADAPTIVE.values(), ids=ADAPTIVE)
def test_an_adaptive_bias_is_as_on_its_own_variables(text: str) -> None:
    expected = eventful(client(OWN + text, "", "own"), wraps=False)
    assert_same(eventful(client(text), wraps=False), expected, 1e-9)
    assert Path("HILLS").read_text().count("#!") == Path("own/HILLS").read_text().count("#!")
    np.testing.assert_allclose(np.loadtxt("HILLS"), np.loadtxt("own/HILLS"), atol=1e-10)


def assert_files_are_unbroken() -> None:
    for name in ("HILLS", "COLVAR"):
        np.testing.assert_allclose(np.loadtxt(name), np.loadtxt(f"unbroken/{name}"), atol=1e-10)


def test_metadynamics_goes_on_through_kills_and_checkpoints() -> None:
    configure(client(METAD, folder="unbroken"))
    with Run() as run:
        expected = run.steps(range(25))
    configure(client(METAD))
    with Run() as run:
        found = run.steps(range(9))
        run.kill()
        run.attach()
        assert_same([run.evaluate(8)], [expected[8]], 1e-9)  # without that step's own hill
        found += run.steps(range(9, 20))[:4]
        found += run.steps(range(13, 22))[:3]
    with Run() as run:
        found += run.steps(range(16, 25))
    assert_same(found, expected, 1e-9)
    assert_files_are_unbroken()


@pytest.mark.parametrize(
    "text",
    [
        "e: DISTANCE ATOMS=1,150 NOPBC\nRESTRAINT ARG=e,d AT=0.1,0.1 KAPPA=50,70\n",
        "v: VOLUME\nRESTRAINT ARG=v,d AT=7,0.1 KAPPA=5,70\n",
        "unused: DISTANCE ATOMS=1,2\nRESTRAINT ARG=d AT=0.1 KAPPA=70\n",
        "DUMPATOMS ATOMS=@mdatoms STRIDE=10 FILE=all.xyz\nRESTRAINT ARG=d AT=0.1 KAPPA=70\n",
        "RESTRAINT ARG=d AT=0.1 KAPPA=70 STRIDE=2\n",
    ],
    ids=["atoms", "cell", "unused atoms", "output", "stride"],
)
def test_variables_go_with_whatever_else_the_input_uses(text: str) -> None:
    expected = eventful(client(OWN + text, "", "own"), wraps=False)
    assert_same(eventful(client(text), wraps=False), expected)
    assert "ends the run" not in said()
    if "DUMPATOMS" in text:
        assert Path("all.xyz").read_text() == Path("own/all.xyz").read_text()


def test_an_added_input_uses_the_running_config_s_variables() -> None:
    configure("{type: harmonic, variables: d, k: 2, target: 1}")
    with Run() as run:
        expected = np.array(run.steps(range(6)))
    expected[2:4] *= 2
    added = client("UNITS LENGTH=A ENERGY=kcal/mol\nRESTRAINT ARG=d AT=1 KAPPA=2\n", "d")
    Path("more.yaml").write_text(f"clients: [{added}]")
    with Run() as run:
        found = run.steps(range(2))
        run.order("add", "s", "more.yaml")
        found += run.steps(range(2, 4))
        run.order("remove", "s", "2")
        assert_same(found + run.steps(range(4, 6)), expected)


def test_a_committor_ends_the_run() -> None:
    configure(client("COMMITTOR ARG=far STRIDE=2 BASIN_LL1=0.6 BASIN_UL1=9\n", "far"))
    with Run() as run, pytest.raises(StopRequested):
        run.steps(range(5000))
    assert "PLUMED ends the run at step 8\n" in said()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("d: DISTANCE ATOMS=1,2", "label d has been already used"),
        ("RESTRAINT ARG=far AT=0 KAPPA=1", "far"),
        ("x: EXTRACV NAME=d", "list a variable of the config in the client's 'variables'"),
        ("METAD ARG=d SIGMA=0.1 ADAPTIVE=GEOM HEIGHT=1 PACE=1", "ADAPTIVE=GEOM cannot be served"),
        ("INCLUDE FILE=plumed.dat", "plumed.dat includes itself"),
        ("INCLUDE FILE=absent.dat", "cannot read absent.dat"),
    ],
)
def test_an_input_is_refused(text: str, message: str) -> None:
    write_psf("s.psf", MASSES.tolist())
    configure(client(text))
    for flags in ((), ("-s", "s.psf")):
        assert message in mdtug("check", "c.yaml", *flags, status=2).stderr
