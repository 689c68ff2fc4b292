"""TorchSim's integrators under a bias, on the CPU or the GPU."""

import contextlib
from pathlib import Path

import numpy as np
import pytest
from crystal import KCAL, PULL, SPRING, argon, sidecar, spring_energy, strained, table
from mdtug import InputError
from product import BACKEND

ts = pytest.importorskip("torch_sim")
adapter = pytest.importorskip("mdtug.torchsim")
import torch  # noqa: E402
from torch_sim.models.interface import ModelInterface  # noqa: E402

DEVICE = torch.device(BACKEND)
torch.set_num_threads(1)
torch.manual_seed(1)


def state_of(*atoms):
    return ts.initialize_state(list(atoms), DEVICE, torch.float64)


class SoftSpheres(ModelInterface):
    """By autograd. The forces of TorchSim 0.5.2's own pair models are twice their gradient."""

    _device, _dtype, _compute_forces, _compute_stress = DEVICE, torch.float64, True, True

    def forward(self, state, **_):
        x, cells = state.positions.detach().requires_grad_(), state.row_vector_cell
        strains = torch.zeros_like(cells, requires_grad=True)
        energies = []
        for number, (cell, strain) in enumerate(zip(cells, strains, strict=True)):
            own = x[state.system_idx == number]
            i, j = torch.triu_indices(len(own), len(own), 1, device=DEVICE)
            gaps = own[i] - own[j]
            gaps = gaps - (gaps @ cell.inverse()).round().detach() @ cell
            lengths = (gaps + gaps @ strain).norm(dim=1)
            energies.append((1 - lengths / 4.2).clamp(min=0).pow(3).sum())
        energy = torch.stack(energies)
        slopes, stresses = torch.autograd.grad(energy.sum(), [x, strains])
        stresses = stresses / cells.det().abs()[:, None, None]
        return {"energy": energy.detach(), "forces": -slopes, "stress": stresses}


@pytest.fixture
def model():
    return SoftSpheres()


def integrate(state, biased, kind, steps, **options):
    integrator = biased.integrator(kind)
    options = {"n_steps": steps, "temperature": 30, "timestep": 0.004, **options}
    return ts.integrate(state, biased, integrator=integrator, **options)


def total_energy(state):
    return float(state.energy.sum() + (state.momenta**2 / (2 * state.masses[:, None])).sum())


def test_the_energy_that_a_pull_adds_is_its_work(model):
    state = state_of(argon())
    with sidecar(PULL), adapter.hook(model, state, "argon", wait=60) as biased:
        state = integrate(state, biased, ts.Integrator.nve, 1, init_kwargs={"seed": 1})
        before = total_energy(state)
        state = integrate(state, biased, ts.Integrator.nve, 299)
    rows, gained = table(), total_energy(state) - before
    assert rows[:, 0].tolist() == list(range(301)) and rows[-1, 1] == pytest.approx(1.2)
    assert gained > 0.05 and gained == pytest.approx(KCAL * (rows[-1, 6] - rows[1, 6]), rel=5e-3)


def test_energy_and_stress_have_the_bias_and_agree_with_finite_differences(model):
    atoms = strained(argon(), 0, 1, 0.05)
    state = state_of(atoms)
    with sidecar(SPRING), adapter.hook(model, state, "argon", wait=60) as biased:

        def energy(of):
            return float(biased(state_of(of))["energy"])

        added = energy(atoms) - float(model(state)["energy"])
        assert added == pytest.approx(spring_energy(atoms), rel=1e-5)
        stress = biased(state)["stress"][0].tolist()
        for a, b in np.ndindex(3, 3):
            slope = (
                energy(strained(atoms, a, b, 1e-5)) - energy(strained(atoms, a, b, -1e-5))
            ) / 2e-5
            assert stress[a][b] == pytest.approx(slope / atoms.get_volume(), abs=1e-8)


def test_a_killed_sidecar_changes_nothing(model):
    def run(kills):
        Path("pull.dat").unlink(missing_ok=True)
        state = state_of(argon())
        with (
            contextlib.ExitStack() as sidecars,
            adapter.hook(model, state, "argon", wait=60) as biased,
        ):
            for part in range(3):
                if kills or not part:
                    process = sidecars.enter_context(sidecar(PULL))
                state = integrate(state, biased, ts.Integrator.nve, 15, init_kwargs={"seed": 1})
                if kills and part < 2:
                    process.kill()
                    process.wait()
        return np.concatenate([state.positions.cpu().numpy().ravel(), table().ravel()])

    # On a GPU, the model's own sums come in any order.
    assert abs(run(kills=True) - run(kills=False)).max() <= (1e-6 if BACKEND == "cuda" else 0)


@pytest.mark.parametrize("kind", ["nvt_langevin", "npt_langevin", "npt_nose_hoover"])
def test_a_step_is_one_row_however_often_it_evaluates(model, kind):
    state = state_of(argon())
    pressure = {"external_pressure": torch.tensor(0.002, device=DEVICE)} if "npt" in kind else {}
    if kind == "npt_langevin":  # whose default barostat is too fast for this crystal
        pressure["init_kwargs"] = {"b_tau": torch.tensor(1e4, device=DEVICE)}
    with sidecar(SPRING), adapter.hook(model, state, "argon", wait=60, first_step=50) as biased:
        state = integrate(state, biased, ts.Integrator[kind], 10, **pressure)
    assert table()[:, 0].tolist() == list(range(50, 61))
    atoms = state.to_atoms()[0]
    assert table()[-1, 2] == pytest.approx(atoms.get_distance(0, 13), abs=1e-5)


def test_each_system_of_a_batch_has_its_own_sidecar(model):
    atoms = [argon(1), argon(2)[:20]]
    state = state_of(*atoms)
    config = SPRING + "replicas: {count: 2}\n"
    with (
        sidecar(config, "--replica", "0"),
        sidecar(config, "--replica", "1"),
        adapter.hook(model, state, "argon", wait=60) as biased,
    ):
        added = (biased(state)["energy"] - model(state)["energy"]).tolist()
        assert added == pytest.approx([spring_energy(one) for one in atoms], rel=1e-5)
        pushed = (biased(state)["forces"] - model(state)["forces"]).abs().sum(1) > 1e-9
        assert pushed.nonzero().flatten().tolist() == [0, 13, 32, 45]
        state = integrate(state, biased, ts.Integrator.nve, 5)
        with pytest.raises(InputError, match="stay whole"):
            biased(state_of(atoms[0]))
    for number, one in enumerate(state.to_atoms()):
        assert table(f"pull-{number}.dat")[-1, 2] == pytest.approx(
            one.get_distance(0, 13), abs=1e-5
        )


def test_dynamics_that_would_lack_the_steps_or_the_bias_are_refused(model):
    state = state_of(argon())
    options = {"n_steps": 5, "temperature": 30, "timestep": 0.004}
    with adapter.hook(model, state, "argon") as biased:
        with pytest.raises(InputError, match="would make no step"):
            ts.integrate(state, biased, integrator=ts.Integrator.nve, **options)
        with pytest.raises(InputError, match="needs the hooked model"):
            ts.integrate(state, model, integrator=biased.integrator(ts.Integrator.nve), **options)
