"""Compares the profiles from the runs in the working folder, and draws them. See `run`."""

import itertools
import subprocess
import sys
from pathlib import Path

import matplotlib.pyplot as plt
import mdtug
import numpy as np

KT = 0.0019872043 * 300
ENDS = np.arange(12, 32.1, 0.2)
HISTORY_HEADER = 376  # bytes
PHI = np.arange(-170, 181, 10)


def pmf(pattern, *flags):
    files = sorted(Path().glob(pattern))
    command = ["mdtug", "pmf", *files, "-T", "300", "-o", "pmf.out", *flags]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return mdtug.read_table("pmf.out")


def save(name, x_label):
    plt.xlabel(x_label)
    plt.ylabel("Free energy (kcal/mol)")
    plt.legend(frameon=False)
    plt.savefig(name, bbox_inches="tight", metadata={"Date": None, "Creator": None})
    plt.close()


def deca_alanine(inputs):
    files = {"Umbrella": "window-*.dat", "ABF": "abf.state", "Metadynamics": "metadynamics-*.state"}
    curves = {}
    for name, pattern in files.items():
        table = pmf(pattern, "--bin", "0.2")
        energy, error = (np.interp(ENDS, table["ends"], table[c]) for c in ("free_energy", "error"))
        curves[name] = energy
        print(f"{name}: {energy[-1]:.1f} +- {error[-1]:.1f} at 32 A")
        plt.plot(ENDS, energy, label=name)
        plt.fill_between(ENDS, energy - error, energy + error, alpha=0.2)
    curves["Colvars"] = np.interp(ENDS, *np.loadtxt(inputs / "abf.pmf").T)
    plt.plot(ENDS, curves["Colvars"], "k--", label="Colvars' ABF, in NAMD")
    save("deca-alanine.svg", "Distance between the ends (Å)")
    for a, b in itertools.combinations(curves, 2):
        apart = curves[a] - curves[b]
        plain = np.sqrt(np.mean(apart**2))
        print(f"{a} - {b}: {apart.std():.2f} RMS after the best shift, {plain:.2f} from the minima")


def hills_at_26():
    """The plain estimate as the hills pile up. PLUMED's heights have the bias factor's scaling."""
    hills = {path.name: np.loadtxt(path)[:, [1, 3]] for path in Path().glob("DECA-*")}
    for path in Path().glob("metadynamics-*.state.history"):
        data = path.read_bytes()[HISTORY_HEADER:]
        records = np.frombuffer(data, count=len(data) // 40 * 5).reshape(-1, 5)
        hills[path.name] = records[:, 2:4] * [1, 15 / 14]
    for name, rows in sorted(hills.items()):
        energy = -np.cumsum(rows[:, 1:] * np.exp(-((ENDS - rows[:, :1]) ** 2) / (2 * 0.4**2)), 0)
        at_26 = energy[:, abs(ENDS - 26).argmin()] - energy.min(1)
        print(name, "at 26 A, every 3.5 ns:", at_26[3498::3500].round(1))


def our_density(state):
    table = pmf(state, "--bin", "10")
    return np.bincount(
        (table["phi"] // 10 + 17).astype(int), np.exp(-table["free_energy"] / KT), 36
    )


def plumed_density(hills):
    command = ["plumed", "--no-mpi", "sum_hills", "--hills", hills, "--bin", "36,36"]
    subprocess.run(command, check=True, capture_output=True)
    energy = np.loadtxt("fes.dat")[:, 2].reshape(36, 36)
    return np.roll(np.exp(-energy / KT).sum(0), -1)


def alanine_dipeptide():
    axial = (PHI > 0) & (PHI < 132)
    methods = {
        "mdtug": [our_density(path.name) for path in Path().glob("alanine-*.state")],
        "PLUMED": [plumed_density(path) for path in Path().glob("HILLS-*")],
    }
    for name, densities in methods.items():
        gaps = [-KT * np.log(each[axial].sum() / each[~axial].sum()) for each in densities]
        root = len(gaps) ** 0.5
        print(f"{name}: {np.mean(gaps):.2f} +- {np.std(gaps, ddof=1) / root:.2f} from {len(gaps)}")
        with np.errstate(divide="ignore", invalid="ignore"):
            curves = np.array([-KT * np.log(each / each.sum()) for each in densities])
            energy, error = curves.mean(0) - curves.mean(0).min(), curves.std(0, ddof=1) / root
        print({int(at): round(float(value), 1) for at, value in zip(PHI, energy, strict=True)})
        plt.plot(PHI, energy, label=name)
        plt.fill_between(PHI, energy - error, energy + error, alpha=0.2)
    save("alanine-dipeptide.svg", "φ (degrees)")


plt.rcParams.update({"svg.fonttype": "none", "figure.figsize": (7, 4)})
deca_alanine(Path(sys.argv[1]))
hills_at_26()
alanine_dipeptide()
