"""conf/reference.yaml and the manual's tables of keys, against what `mdtug check` accepts."""

import re
import subprocess
from pathlib import Path

import pytest
from product import BUILD, MDTUG, ROOT

REFERENCE = (ROOT / "conf" / "reference.yaml").read_text()
KEY = re.compile(r"^( *)(?:- |# )?(\w+):(?: |$)")
RENEW = "renew it with: cmake --build build --target reference"
# A section is named by its path: (), ("variables", "angle") or ("clients", "stream", "imd").
Section = tuple[str, ...]


def check(text: str) -> subprocess.CompletedProcess[str]:
    Path("c.yaml").write_text(text.replace("../examples", str(ROOT / "examples")))
    return subprocess.run([MDTUG, "check", "c.yaml"], capture_output=True, text=True, timeout=120)


def offered(text: str) -> set[str]:
    """What the error for an unknown word offers in its place."""
    return set(check(text).stderr.split("is not one of ")[1].strip().split(", ")) - {"type"}


def accepted(section: Section) -> set[str]:
    if not section:
        return offered("x: 1")
    keys = f"{{type: {section[1]}, " + (f"{section[2]}: {{x: 1}}}}" if section[2:] else "x: 1}")
    if section[0] == "clients":
        return offered(f"clients: [{keys}]")
    return offered(f"variables: {{v: {keys}}}\nclients: []")


def listed() -> dict[Section, dict[str, int]]:
    """Each section's keys in the reference, with the index of each one's line."""
    sections: dict[Section, dict[str, int]] = {}
    path = ["", "", ""]
    for index, line in enumerate(REFERENCE.splitlines()):
        found = KEY.match(line)
        if not found or len(found[1]) > 6:
            continue
        depth, key = len(found[1]) // 2, found[2]
        if key == "type":
            path[1] = line.split("type: ")[1].split()[0]
        elif depth != 1:
            sections.setdefault(tuple(path[:depth]), {})[key] = index
            path[depth : depth + 1] = [key]
    return sections


SECTIONS = listed()


def test_it_is_what_the_tables_give() -> None:
    """The tool also fails for a key with no help, or with neither a default nor an example."""
    tool = BUILD / "hook" / "cli" / "tug_reference"
    done = subprocess.run([tool, "made.yaml"], capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stderr
    assert Path("made.yaml").read_text() == REFERENCE, RENEW


def test_it_has_every_type() -> None:
    for kind, text in (
        ("clients", "clients: [{type: x}]"),
        ("variables", "variables: {v: {type: x}}\nclients: []"),
    ):
        assert {s[1] for s in SECTIONS if s[:1] == (kind,)} == offered(text), RENEW


@pytest.mark.parametrize("section", SECTIONS, ids="/".join)
def test_it_has_every_key_in_its_own_section(section: Section) -> None:
    assert set(SECTIONS[section]) == accepted(section), RENEW


def test_what_it_gives_as_a_default_is_one() -> None:
    """Leaving out all those lines changes nothing."""
    lines = REFERENCE.splitlines()
    for index in (index for keys in SECTIONS.values() for index in keys.values()):
        if re.match(r" *\w+: +# optional", lines[index]):
            lines[index] = lines[index].split("#")[0] + "{}"
        elif not re.match(r" *\w+: +#|.*# (required|example)", lines[index]):
            lines[index] = ""
    assert "output_every:" not in "".join(lines)
    assert check("\n".join(lines)).stdout == check(REFERENCE).stdout != ""


def test_each_example_that_is_commented_out_can_be_read() -> None:
    """It may clash with another key, or name a missing file, but its own line gets no blame."""
    lines = REFERENCE.splitlines()
    hidden = [i for keys in SECTIONS.values() for i in keys.values() if lines[i].strip()[0] == "#"]
    assert hidden
    for index in hidden:
        line = lines[index].replace("# ", "", 1).replace("replicas: ", "replicas: {} ")
        done = check("\n".join([*lines[:index], line, *lines[index + 1 :]]))
        assert done.returncode in (0, 2) and f"line {index + 1}:" not in done.stderr, done.stderr


@pytest.mark.parametrize(
    ("page", "heading", "section"),
    [
        ("streams", "Key", ("clients", "stream")),
        ("streams", "Key of `imd`", ("clients", "stream", "imd")),
        ("plugins", "Key", ("clients", "plugin")),
        ("remote", "Key", ("clients", "remote")),
        ("plumed", "Key", ("clients", "plumed")),
    ],
)
def test_a_page_tabulates_the_keys_that_exist(page: str, heading: str, section: Section) -> None:
    text = (ROOT / "docs" / f"{page}.md").read_text()
    rows = text.split(f"\n| {heading} |")[1].split("\n\n")[0].splitlines()[2:]
    keys = {key for row in rows for key in re.findall(r"`(\w+)`", row.split("|")[1])}
    assert keys and keys <= accepted(section)
