"""Reads the charts of out.svg back."""

import itertools
import xml.etree.ElementTree as ET
from collections.abc import Sequence

import pytest

SVG = "{http://www.w3.org/2000/svg}"
Point = tuple[float, float]


def charts() -> dict[str, ET.Element]:
    return {group.attrib["id"]: group for group in ET.parse("out.svg").iter(SVG + "g")}


def curves(name: str) -> list[list[Point]]:
    """A chart's lines, as a reader would take them from the labelled ticks."""
    ticks: dict[str, list[Point]] = {"grid": [], "axis": []}
    parts = list(charts()[name])
    for line, label in itertools.pairwise(parts):
        if label.get("class") == "tick":
            kind, value = line.attrib["class"], str(label.text).replace("\u2212", "-")
            ticks[kind].append((float(line.attrib["y1" if kind == "grid" else "x1"]), float(value)))

    def read(place: str, kind: str) -> float:
        (p0, v0), (p1, v1) = ticks[kind][0], ticks[kind][-1]
        return v0 + (float(place) - p0) * (v1 - v0) / (p1 - p0)

    paths = [part.attrib["d"] for part in parts if part.tag == SVG + "path"]
    points = [
        [p.split(",") for p in d.strip("Mz").removesuffix("h0").split()] for d in paths if "," in d
    ]
    return [[(read(x, "axis"), read(y, "grid")) for x, y in line] for line in points]


def near(points: Sequence[Point], x_tolerance: float, y_tolerance: float) -> list[object]:
    return [
        (pytest.approx(x, abs=x_tolerance), pytest.approx(y, abs=y_tolerance)) for x, y in points
    ]


def labels() -> list[str | None]:
    return [label.text for label in ET.parse("out.svg").iter(SVG + "text")]
