"""Tables with known statistics, and what mdtug pmf makes of them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import NormalDist

import numpy as np
import wells
from product import mdtug

KT = 8.314462618 / 4184 * 300
LINE = np.linspace(-2.5, 2.5, 4001)
CIRCLE = np.linspace(-180, 180, 4001)
TARGETS = np.linspace(-1.5, 1.5, 11)
SCORES = np.linspace(-6, 6, 2001)
QUANTILES = np.array([NormalDist().cdf(score) for score in SCORES])


def wrapped(difference, period):
    return (difference + period / 2) % period - period / 2 if period else difference


def correlated(rng, count: int, memory: float = 0):
    """Standard normal values, whose autocorrelation at lag t is memory^t."""
    if not memory:
        return rng.normal(size=count)
    kernel = memory ** np.arange(int(-12 / np.log(memory)))
    noise = rng.normal(size=count + len(kernel) - 1)
    return np.convolve(noise, kernel / np.linalg.norm(kernel), "valid")


def boltzmann(scores, grid, energy, kt: float = KT):
    """Maps standard normal values, in their order, onto the distribution of this energy."""
    density = np.exp((energy.min() - energy) / kt)
    below = np.concatenate([[0], np.cumsum(density[1:] + density[:-1])])
    return np.interp(np.interp(scores, SCORES, QUANTILES), below / below[-1], grid)


def along_x(rng, target: float, k: float = 30, count: int = 1000, memory: float = 0, kt=KT):
    energy = wells.along_x(LINE) + k / 2 * (LINE - target) ** 2
    return boltzmann(correlated(rng, count, memory), LINE, energy, kt)


def around_ring(rng, target: float, k: float, count: int):
    angle = np.radians(CIRCLE + target)
    energy = 3 * np.sin(angle) ** 2 + np.cos(angle) / 2 + k / 2 * CIRCLE**2
    return wrapped(target + boltzmann(correlated(rng, count), CIRCLE, energy), 360)


def in_plane(rng, target: Sequence[float], k: float, count: int, memory: float = 0):
    """y is Gaussian at each x, and integrating over it leaves two springs in series."""
    energy = wells.along_x(LINE) + k / 2 * (LINE - target[0]) ** 2
    energy += 5 * k / (10 + k) * (LINE / 2 - target[1]) ** 2
    x = boltzmann(correlated(rng, count, memory), LINE, energy)
    spread = np.sqrt(KT / (10 + k))
    y = (5 * x + k * target[1]) / (10 + k) + spread * correlated(rng, count, memory)
    return np.column_stack([x, y])


def rows_of(values, target, k=30, first: int = 0, period: float = 0, work=0) -> str:
    values = np.reshape(values, (len(values), -1))
    target = np.broadcast_to(target, values.shape)
    stretch = wrapped(target - values, period)
    steps = first + np.arange(len(values))
    each = np.stack([values, target, k * stretch], axis=2).reshape(len(values), -1)
    energy = (k / 2 * stretch**2).sum(axis=1)
    rows = np.column_stack([steps, 0.002 * steps, each, energy, work + 0 * energy])
    return (" ".join(["%.12g"] * rows.shape[1]) + "\n") * len(rows) % tuple(rows.ravel().tolist())


def header(*names: str, period: float = 0, bias: str = "harmonic") -> str:
    """With no names, the header of release 0.1.0, which has no comments."""
    unit, kind = ("deg", "dihedral") if period else ("A", "distance")
    prefixes = [f"{name}." for name in names] if len(names) > 1 else [""]
    each = " ".join(
        f"{p}position[{unit}] {p}target[{unit}] {p}force[kcal/mol/{unit}]" for p in prefixes
    )
    text = f"# mdtug table, version 1\n# step time[ps] {each} energy[kcal/mol] work[kcal/mol]\n"
    for name in names:
        text += f"# variable: {{name: {name}, type: {kind}, unit: {unit}, period: {period}}}\n"
    return text + (f"# bias: {{type: {bias}, step: 0}}\n" if names else "")


def windows(rng, targets=TARGETS, k: float = 30, **options) -> list[str]:
    return [header("x") + rows_of(along_x(rng, at, k, **options), at, k) for at in targets]


def save(tables: Sequence[str]) -> list[str]:
    names = [f"{i}.dat" for i in range(len(tables))]
    for name, table in zip(names, tables, strict=True):
        Path(name).write_bytes(table.encode())
    return names


@dataclass
class Profile:
    points: np.ndarray  # a column for each variable
    energy: np.ndarray
    error: np.ndarray
    text: str
    listing: str
    warnings: str

    @property
    def zero(self) -> int:
        (index,) = np.flatnonzero((self.energy == 0) & (self.error == 0))
        return index

    def misses(self, exact: Callable, width: float = 0):
        """Against the exact free energy of each bin, or of each point if the width is 0."""
        offsets = width * (np.arange(15) - 7) / 15
        inside = np.stack(np.meshgrid(*[offsets] * self.points.shape[1]), -1)
        places = self.points[:, None] + inside.reshape(-1, self.points.shape[1])
        energy = np.vectorize(exact)(*np.moveaxis(places, -1, 0))
        truth = -KT * np.log(np.exp(-energy / KT).mean(axis=1))
        return self.energy - (truth - truth[self.zero])

    def scores(self, exact: Callable, width: float = 0):
        return np.delete(self.misses(exact, width), self.zero) / np.delete(self.error, self.zero)


def pmf(names: Sequence[str], *flags: object) -> Profile:
    done = mdtug("pmf", *names, "-T", 300, "-o", "pmf.out", *flags)
    rows = np.loadtxt("pmf.out", ndmin=2)
    text = Path("pmf.out").read_text()
    return Profile(rows[:, :-2], rows[:, -2], rows[:, -1], text, done.stdout, done.stderr)


def refusal(tables: Sequence[str], *flags: object) -> str:
    Path("pmf.out").write_text("old")
    done = mdtug("pmf", *save(tables), "-o", "pmf.out", *(flags or ("-T", 300)), status=2)
    assert Path("pmf.out").read_text() == "old"
    return done.stderr


def check_coverage(scores) -> None:
    scores = np.abs(np.concatenate(scores))
    one, two = np.mean(scores < 1), np.mean(scores < 2)
    print(f"within one error {one:.1%}, within two {two:.1%}")
    assert 0.57 < one < 0.79 and 0.86 < two < 0.995
