"""A small neural network of a distance and a dihedral as a bias. It sees no atom."""

import argparse
from pathlib import Path

import mdtug
import torch

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--config", default=Path(__file__).with_name("model.yaml"))
parser.add_argument("--weights", help="a state_dict from torch.save; without it they are random")
options = parser.parse_args()

torch.manual_seed(0)
torch.set_num_threads(1)
model = torch.nn.Sequential(torch.nn.Linear(3, 16), torch.nn.Tanh(), torch.nn.Linear(16, 1))
if options.weights:
    model.load_state_dict(torch.load(options.weights, weights_only=True))
model.double().requires_grad_(False)
sidecar = mdtug.Sidecar(options.config)


@sidecar.bias(variables=["ends", "twist"], arrays="torch")
def network(frame: mdtug.Frame) -> tuple[torch.Tensor, torch.Tensor]:
    values = frame.values.requires_grad_()
    twist = torch.deg2rad(values[1])
    energy = model(torch.stack([values[0] / 10, torch.cos(twist), torch.sin(twist)]))[0]
    (derivatives,) = torch.autograd.grad(energy, values)
    return energy, derivatives


sidecar.attach()
