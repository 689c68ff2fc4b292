"""What `mdtug import` makes of a Colvars config, where LAMMPS's Colvars cannot be the judge."""

import random
import re
import subprocess
from pathlib import Path

import pytest
from colvars_text import bias, block, colvar, group, groups
from mutation import ROUNDS, SEED, assert_no_sanitizer_spoke, mutated
from product import MDTUG, ROOT, mdtug

ENDS = block("distance", groups("1-3", "7"))
TWIST = block("dihedral", groups("1", "2", "3", "4"))
D = colvar("d", ENDS)
PHI = colvar("phi", TWIST)
SPRING = bias("harmonic", "d", "centers 5")
HILLS = bias("metadynamics", "d", "hillWeight 0.4184", "hillWidth 3")
GRID = "width 0.2\nlowerBoundary 1\nupperBoundary 3.05"
EXTENDED = colvar("d", GRID, "extendedLagrangian on", "extendedFluctuation 0.1", ENDS)
ABF = bias("abf", "d")


def imported(text, *flags, status=0):
    Path("in.colvars").write_bytes(text if isinstance(text, bytes) else text.encode())
    done = mdtug("import", "in.colvars", *flags, status=status)
    if status:
        assert not done.stdout
    else:
        Path("out.yaml").write_text(done.stdout)
        mdtug("check", "out.yaml")
    return done


def numbers(text, key):
    return [float(x) for x in re.findall(r"[-+\w.]+", re.search(rf" {key}: (.*)", text)[1])]


def inside(text, line):
    """Puts a line first in the outermost block."""
    return text.replace("{\n", f"{{\n{line}\n", 1)


def write_pdb():
    rows = [
        f"ATOM  {i + 1:5} {name:<4} ALA A{i // 2 + 1:4}    {i:8.3f}{i * i:8.3f}{i % 3:8.3f}"
        f"{i % 2:6.2f}{i // 3:6.2f}      {'PROA' if i < 6 else 'PROB'}\n"
        for i, name in enumerate(["CA", "C1'"] * 4)
    ]
    Path("s.pdb").write_text("".join(rows))


def test_the_manuals_example():
    source, result = re.findall(r"```\w*\n(.*?)```", (ROOT / "docs/import.md").read_text(), re.S)[
        1:3
    ]
    assert imported(source).stdout == result


@pytest.mark.parametrize("first, flags", [("units gromacs\n", ()), ("", ("--units", "gromacs"))])
def test_nanometres_and_kilojoules(first, flags):
    """418.4 kJ/mol over a width of 0.5 nm, squared, is 100 kcal/mol over 25 A^2."""
    point = block("distance", group("group1", "1"), "group2 { dummyAtom (0.1, 0, -2) }")
    config = colvar("d", "width 0.5", point) + colvar("phi", "width 10", TWIST)
    config += bias("harmonic", "d phi", "centers 1.2 60", "forceConstant 418.4")
    result = imported(first + config, *flags).stdout
    assert numbers(result, "k") == pytest.approx([4, 1])
    assert numbers(result, "target") == pytest.approx([12, 60])
    assert numbers(result, "point") == pytest.approx([1, 0, -20])


def assert_numbers(text, **expected):
    assert {key: numbers(text, key)[0] for key in expected} == pytest.approx(expected)


def test_metadynamics_in_nanometres_with_walkers():
    lines = "wellTempered on\nbiasTemperature 2790\nmultipleReplicas on\nreplicaUpdateFrequency 50"
    config = inside(D, "width 0.02") + inside(HILLS, lines)
    result = imported(config, "--units", "gromacs", "-T", 310).stdout
    assert_numbers(result, sigma=0.3, height=0.1, pace=1000, bias_factor=10, share_every=50)
    assert "walkers: " in result and "state: " in result
    assert "300 K is taken" in imported(config).stderr


def test_abf_with_colvars_defaults():
    """They are 200 fs, 1 / ps and 200 samples. The grid ends with its tenth bin."""
    result = imported(EXTENDED + ABF, "--units", "gromacs", "-T", 310, "--timestep", 4).stdout
    assert_numbers(result, lower=10, upper=30, width=2, coupling=1, temperature=310)
    assert_numbers(result, oscillation=50, damping=250, ramp=200)
    assert "give -T and --timestep" in imported(EXTENDED + ABF, "-T", 310, status=2).stderr


def test_mdtugs_own_limits_hold_for_the_result():
    config = EXTENDED.replace("width 0.2", "width 1e-8") + ABF
    assert "the grid would have" in imported(config, "-T", 300, "--timestep", 2, status=2).stderr


def test_a_sum_in_nanometres_and_degrees_keeps_colvars_numbers():
    bend = inside(block("angle", groups("1", "2", "3")), "componentCoeff 0.5")
    config = colvar("d", inside(ENDS, "componentCoeff 3"), bend) + SPRING
    result = imported(config, "--units", "gromacs").stdout
    assert "terms: {d_term1: 0.3, d_term2: 0.5}" in result
    assert numbers(result, "target") == [5]


@pytest.mark.parametrize(
    "lines, indices",
    [
        ("atomNumbers {\n 8 1 # 5\n 3 1 }\natomNumbersRange 2 - 3", [0, 1, 2, 7]),
        ("atomsFile s.pdb\natomsCol O", [1, 3, 5, 7]),
        ("atomsFile s.pdb\natomsCol B\natomsColValue 2", [6, 7]),
        (
            "psfSegID PROA PROB\natomNameResidueRange CA 2-4\natomNameResidueRange C1' 1-4",
            [2, 4, 7],
        ),
        ("atomsOfGroup first\natomNumbers 5", [1, 2, 4]),
    ],
)
def test_each_way_to_list_atoms(lines, indices):
    write_pdb()
    first = block("group1", "name first", "atomNumbers 2 3")
    result = imported(colvar("d", block("distance", first, block("group2", lines)))).stdout
    selection = re.search(r"groups: \[serial 2 3, (.*)\]", result)[1]
    assert mdtug("select", "-s", "s.pdb", selection).stdout.split() == list(map(str, indices))


def test_a_reference_whose_column_flags_the_group():
    write_pdb()
    lines = "refPositionsFile s.pdb\nrefPositionsCol O"
    config = colvar("r", block("rmsd", group("atoms", "2 4 6 8"), lines))
    assert f"file: {Path('s.pdb').resolve()}" in imported(config).stdout
    assert "flags other atoms" in imported(config.replace("2 4", "1 4"), status=2).stderr


@pytest.mark.parametrize(
    "text, message",
    [
        ("", "the file is empty"),
        ("3\n\nC 0 0 0\nC 1 0 0\n", "it is truncated"),
        ("3\n\nC 0 0 0\n1 0 0\n", "line 4: expected an atom's name, and then x, y and z"),
    ],
)
def test_a_damaged_xyz_reference(text, message):
    Path("r.xyz").write_text(text)
    config = colvar("r", block("rmsd", group("atoms", "1-3"), "refPositionsFile r.xyz"))
    assert message in imported(config, status=2).stderr


def test_files_are_found_beside_the_config_and_then_in_the_working_folder():
    Path("configs").mkdir()
    Path("configs/a.ndx").write_text("[ a ]\n1 2\n")
    Path("a.ndx").write_text("[ a ]\n8 9\n")
    Path("b.ndx").write_bytes(b"\xef\xbb\xbf[b]\r\n4\t5")
    ends = block("distance", "group1 { indexGroup a }", "group2 { indexGroup b }")
    Path("configs/in").write_text("indexFile a.ndx\nindexFile b.ndx\n" + colvar("d", ends))
    assert "groups: [serial 1 2, serial 4 5]" in mdtug("import", "configs/in").stdout


def test_names_that_mdtug_cannot_use_are_changed_aloud():
    done = imported("".join(colvar(name, ENDS) for name in ["time", "1.a:b", "x", "X", "no"]))
    assert "variables: [time_2, cv1_a_b, x, X_2, 'no']" in done.stdout
    assert len(re.findall(r"line \d+: name: mdtug calls", done.stderr)) == 3


def test_what_only_affects_output_is_named_and_changes_nothing():
    config = inside(D, "outputAppliedForce on") + inside(SPRING, "outputEnergy yes")
    done = imported("colvarsRestartFrequency 500\n" + config + bias("histogram", "d"))
    assert re.findall(r"note: in.colvars: line (\d+): (\w+): left out", done.stderr) == [
        ("1", "colvarsRestartFrequency"),
        ("3", "outputAppliedForce"),
        ("12", "outputEnergy"),
        ("16", "histogram"),
    ]
    assert done.stdout == imported(D + SPRING).stdout


def with_component(component, line):
    return colvar("d", inside(component, line))


# A '!' marks the line that is to be named.
REFUSED = [
    colvar("d", "!" + block("distanceXY", group("main", "1"), group("ref", "2"))),
    colvar("d", "!widht 2", ENDS),
    colvar("d", "width 2", "!WIDTH 3", ENDS),
    colvar("d", "!width 0,5", ENDS),
    colvar("d", "!width 0", ENDS),
    colvar("d", "!customFunction a*b", ENDS),
    colvar("d", "!extendedLagrangian on", ENDS),
    colvar("d", "!timeStepFactor 2", ENDS),
    block("colvar", "!name d width 2", ENDS),
    D + block("colvar", "!name d", ENDS),
    "!" + colvar("d"),
    with_component(ENDS, "!componentExp 2"),
    with_component(TWIST, "!componentCoeff 2"),
    with_component(TWIST, "!forceNoPBC on"),
    colvar("d", ENDS, "!" + TWIST),
    with_component(block("distanceZ", group("main", "1"), group("ref", "2")), "!period 30"),
    with_component(block("distanceZ", group("main", "1"), group("ref", "2")), "!ref2 { a }"),
    colvar("d", "!" + block("distance", group("group1", "1"))),
    *(
        colvar("d", block("distance", group("group1", "1"), block("group2", line)))
        for line in [
            "!atomNumbers 0",
            "!atomNumbers 1, 2",
            "!atomNumbersRange 9-3",
            "!indexGroup Protein",
            "!atomsOfGroup nobody",
            "atomsCol B\n!atomsFile absent.pdb",
            "atomNumbers 2\n!rotateToReference on",
            "atomNumbers 2\n!enableForces off",
        ]
    ),
    colvar("d", block("angle", groups("1", "2"), block("group3", "!dummyAtom (0, 0, 0)"))),
    D + inside(SPRING, "!targetForceConstant 3\ntargetNumSteps 10"),
    D + inside(SPRING, "targetCenters 3\ntargetNumSteps 10\n!targetNumStages 4"),
    D + inside(SPRING, "!lambdaSchedule 0 0.5 1"),
    D + inside(SPRING, "!timeStepFactor 4"),
    D + inside(SPRING, "!forceConstant -1"),
    D + "!" + inside(SPRING, "targetCenters 3"),
    D + bias("harmonic", "d", "!centers 1 2"),
    D + block("harmonic", "!colvars D", "centers 1"),
    D + "!" + bias("harmonicWalls", "d", "lowerWalls 5", "upperWalls 2"),
    PHI + "!" + bias("harmonicWalls", "phi", "upperWalls 2"),
    PHI + "!" + bias("linear", "phi", "centers 0"),
    D + "!" + bias("opes_metad", "d", "barrier 10"),
    D + inside(HILLS, "!ebMeta on"),
    D + "!" + inside(HILLS, "wellTempered on"),
    D + "!" + inside(HILLS, "gaussianSigmas 1"),
    D + "!" + ABF,
    EXTENDED + ABF + "!" + HILLS,
    EXTENDED + ABF + "!" + SPRING,
    EXTENDED + ABF + "!" + ABF,
    EXTENDED + inside(ABF, "!maxForce 10"),
    EXTENDED + inside(ABF, "!minSamples 10"),
    EXTENDED + inside(ABF, "!hideJacobian yes"),
    EXTENDED + inside(ABF, "!applyBias no"),
    EXTENDED + inside(ABF, "!inputPrefix old"),
    inside(EXTENDED, "!extendedTemp 900") + ABF,
    "!" + EXTENDED.replace("upperBoundary", "#") + ABF,
    D + "!scriptedColvarForces on\n",
    D + "!units furlongs\n",
    colvar("d", block("rmsd", group("atoms", "1-3"), "!refPositions (0,0,0) (1,0,0) (0,1,0)")),
    *(
        with_component(block("coordNum", groups("1", "2-9")), line)
        for line in ["!cutoff3 (1, 2, 3)", "!group2CenterOnly on", "!expNumer 5", "!forceNoPBC on"]
    ),
]


@pytest.mark.parametrize("marked", REFUSED, ids=lambda text: re.search(r"!(.*)", text)[1])
def test_it_is_refused_by_name_and_line(marked):
    before, after = marked.split("!")
    place = (str(before.count("\n") + 1), after.split()[0])
    messages = imported(before + after, "-T", 300, "--timestep", 2, status=2).stderr
    assert re.findall(r"refused: in.colvars: line (\d+): (\w+): ", messages) == [place], messages


def test_no_block_lets_a_strange_keyword_pass():
    lines = (D + PHI + SPRING + bias("harmonicWalls", "d", "upperWalls 9")).splitlines()
    for at in range(len(lines) + 1):
        messages = imported("\n".join([*lines[:at], "strange 1", *lines[at:]]), status=2).stderr
        assert f"line {at + 1}: strange: " in messages


def test_one_run_names_every_refusal():
    messages = imported(inside(D, "a 1") + inside(SPRING, "b 2") + "c 3", status=2).stderr
    assert "3 keywords are refused" in messages


@pytest.mark.parametrize(
    "change",
    [
        lambda text: text.replace("\n", "\r\n"),
        lambda text: "\ufeff" + text.rstrip(),
        lambda text: text.replace(" ", "\t").replace("\n", "  # } ünits\n\n"),
        lambda text: text.replace(" {", "{"),
        lambda text: text.replace("centers 5", "centers { +.5E1 }"),
    ],
)
def test_a_file_as_people_save_it(change):
    assert imported(change(D + SPRING)).stdout == imported(D + SPRING).stdout


@pytest.mark.parametrize(
    "text, message",
    [
        (D + "harmonic {\n", "line 9: this '{' is never closed"),
        (D + "}", "line 9: this '}' closes nothing"),
        (D + "a {" * 17, "nest more than 16 deep"),
        (D.replace("name d", "name\u00a0d"), "line 2 holds a no-break"),
        (D.replace("\n", "\r"), "CR alone"),
        (D.encode("utf-16"), "UTF-16"),
        (D + "#" * (4 << 20), "larger than 4 MiB"),
        (D + "a\n" * 20001, "more than 20000 keywords"),
        ("clients:\n- {type: stream}\n", "it has neither"),
    ],
    ids=range(9),
)
def test_a_file_that_cannot_be_read(text, message):
    assert message in imported(text, status=2).stderr


@pytest.mark.parametrize("command", ["check", "attach"])
@pytest.mark.parametrize("text, kind", [("\ufeff" + D, "Colvars"), ("SMD on\nSMDk 7\n", "NAMD")])
def test_other_commands_point_to_import(command, text, kind):
    Path("in").write_text(text)
    assert f"this is a {kind} config; 'mdtug import " in mdtug(command, "in", status=2).stderr


def test_a_missing_colon_is_not_taken_for_namd():
    Path("c.yaml").write_text("simulation: a\nstructure s.psf\nclients: []\n")
    assert "line 2: could not find expected ':'" in mdtug("check", "c.yaml", status=2).stderr


def test_damaged_configs_are_refused_or_give_a_sound_one():
    chance = random.Random(SEED)
    inner = D + inside(SPRING, "forceConstant $k")
    script = f'set k 7\nif {{1}} {{\ncolvars on\n}}\ncv config "\n{inner}"\n'
    for _ in range(ROUNDS // 10):
        Path("in").write_bytes(mutated(chance, chance.choice([D + PHI + SPRING, script]).encode()))
        done = subprocess.run([MDTUG, "import", "in"], capture_output=True, timeout=120)
        assert_no_sanitizer_spoke(done.stderr.decode(errors="replace"))
        assert done.returncode == (0 if done.stdout else 2), Path("in").read_bytes()
        if done.stdout:
            Path("out.yaml").write_bytes(done.stdout)
            mdtug("check", "out.yaml")
