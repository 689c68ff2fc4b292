"""Samplers that run many replicas through one Context."""

import contextlib
import copy
from typing import Any

import pytest

mm = pytest.importorskip("openmm")
adapter = pytest.importorskip("openmm_adapter").adapter
argon = pytest.importorskip("argon")
KELVINS = [300 * mm.unit.kelvin, 310 * mm.unit.kelvin]


def own_sampler(system: Any, topology: Any) -> None:
    integrator = mm.LangevinMiddleIntegrator(300, 1, 0.002)
    simulation = mm.app.Simulation(
        topology, system, integrator, mm.Platform.getPlatformByName("Reference")
    )
    simulation.context.setPositions(argon.START)
    mm.app.ReplicaExchangeSampler([{"temperature": t} for t in KELVINS], simulation, 2).simulate(1)


def openmmtools_sampler(system: Any, topology: Any) -> None:
    import openmmtools as tools

    states = [tools.states.ThermodynamicState(system, kelvin) for kelvin in KELVINS]
    box = system.getDefaultPeriodicBoxVectors()
    start = tools.states.SamplerState(argon.START * mm.unit.nanometer, box_vectors=box)
    reporter = tools.multistate.MultiStateReporter("a.nc")
    tools.multistate.ReplicaExchangeSampler().create(states, start, storage=reporter)


@pytest.mark.parametrize("sample", [own_sampler, openmmtools_sampler])
@pytest.mark.parametrize("hooked", ["no", "yes", "shared"])
def test_a_hooked_system_is_refused_unless_it_is_to_share_its_bias(
    sample: Any, hooked: str
) -> None:
    if sample is openmmtools_sampler:
        pytest.importorskip("openmmtools")
    elif not hasattr(mm.app, "ReplicaExchangeSampler"):
        pytest.skip("this OpenMM has no ReplicaExchangeSampler")
    system, topology = argon.bare()
    adapter.hook(system, topology, "argon", share_bias=hooked == "shared")
    system = adapter.without_hook(system) if hooked == "no" else copy.deepcopy(system)
    refusal = pytest.raises(ValueError, match=r"ReplicaExchangeSampler runs all .* share_bias")
    with refusal if hooked == "yes" else contextlib.nullcontext():
        sample(system, topology)
