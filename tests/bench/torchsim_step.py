"""The time that a restraint adds to a step of TorchSim, by mdtug and written in PyTorch.

    PYTHONPATH=build/python:tests/support python tests/bench/torchsim_step.py [cpu|cuda] [CELLS]

The restraint is a spring on the distance between the centres of two groups of 64 atoms. The
potential is Lennard-Jones over all pairs, by autograd, on an argon crystal of CELLS cubed cells.
"""

import json
import statistics
import sys
import tempfile
import time
from contextlib import ExitStack, chdir

import mdtug.torchsim
import torch
import torch_sim as ts
from ase.build import bulk
from product import attached
from torch_sim.models.interface import ModelInterface
from torch_sim.units import MetalUnits

DEVICE = torch.device(sys.argv[1] if len(sys.argv) > 1 else "cuda")
CELLS = int(sys.argv[2]) if len(sys.argv) > 2 else 6
GROUP, K, TARGET, KCAL = 64, 1, 3, 0.0433641
STEPS, ROUNDS = 20, 15
CONFIG = f"""
variables:
  d: {{type: distance, groups: [index < {GROUP}, index {GROUP} to {2 * GROUP - 1}]}}
clients: [{{type: harmonic, variables: d, k: {K}, target: {TARGET}}}]
"""
PLACEMENTS = ("auto", "in-place")


def lennard_jones(x, side):
    gaps = x[:, None] - x
    squares = (gaps - side * (gaps / side).round().detach()).square().sum(-1)
    sixths = (3.4**2 / (squares + 1e6 * torch.eye(len(x), device=DEVICE))) ** 3
    return 2 * 0.0104 * (sixths * (sixths - 1)).sum()


def spring(x):
    distance = (x[:GROUP].mean(0) - x[GROUP : 2 * GROUP].mean(0)).norm()
    return KCAL * K / 2 * (distance - TARGET) ** 2


class Argon(ModelInterface):
    _device, _dtype, _compute_forces, _compute_stress = DEVICE, torch.float32, True, False

    def __init__(self, restrained):
        super().__init__()
        self.restrained = restrained

    def forward(self, state, **_):
        x = state.positions.detach().requires_grad_()
        energy = lennard_jones(x, state.cell[0, 0, 0])
        if self.restrained:
            energy = energy + spring(x)
        return {"energy": energy.detach()[None], "forces": -torch.autograd.grad(energy, x)[0]}


class Run:
    def __init__(self, state, model, integrator):
        init, self.step = integrator
        self.model = model
        self.dt = torch.tensor(0.002 * float(MetalUnits.time), device=DEVICE)
        self.state = init(state.clone(), model, kT=torch.tensor(0.003, device=DEVICE), seed=1)

    def step_time(self, steps=STEPS):
        start = time.perf_counter()
        for _ in range(steps):
            self.state = self.step(state=self.state, model=self.model, dt=self.dt)
        self.state.energy.item()  # which waits for the GPU
        return 1e6 * (time.perf_counter() - start) / steps

    def largest_copy_to_host(self):
        with torch.profiler.profile() as profile:
            self.step_time(3)
        profile.export_chrome_trace("trace.json")
        with open("trace.json") as trace:
            events = json.load(trace)["traceEvents"]
        return max((e["args"]["bytes"] for e in events if "DtoH" in e["name"]), default=0)


def make_runs(stack):
    state = ts.initialize_state(bulk("Ar", a=5.3, cubic=True) * CELLS, DEVICE, torch.float32)
    nve = ts.nve_init, ts.nve_step
    runs = {"no bias": Run(state, Argon(False), nve), "PyTorch": Run(state, Argon(True), nve)}
    for name in ("idle", *PLACEMENTS):
        biased = stack.enter_context(mdtug.torchsim.hook(Argon(False), state, name))
        runs[f"mdtug, {name}"] = Run(state, biased, biased.integrator(nve))
        if name != "idle":
            folder = stack.enter_context(tempfile.TemporaryDirectory())
            stack.enter_context(attached(folder, f"simulation: {name}\nplacement: {name}{CONFIG}"))
    return runs


def main():
    with tempfile.TemporaryDirectory() as folder, chdir(folder), ExitStack() as stack:
        runs = make_runs(stack)
        rounds = [{name: run.step_time() for name, run in runs.items()} for _ in range(ROUNDS + 1)]
        bare = statistics.median(times["no bias"] for times in rounds[1:])
        print(f"{4 * CELLS**3} atoms; the bare step takes {bare:.0f} us")
        print(f"{'':18}{'added us':>10}{'added':>9}{'spring, eV':>12}{'largest copy to host':>22}")
        for name, run in runs.items():
            added = statistics.median(times[name] - times["no bias"] for times in rounds[1:])
            energy = float(spring(run.state.positions))
            copied = run.largest_copy_to_host()
            print(f"{name:18}{added:10.0f}{added / bare:9.1%}{energy:12.5f}{copied:20} B")


if __name__ == "__main__":
    main()
