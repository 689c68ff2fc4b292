"""U = k/2 (|R2 - R1| - d0)^2 between two groups' centres of mass, with forces from autograd."""

import arguments
import mdtug
import torch

parser = arguments.parser(__doc__)
parser.add_argument("--device", choices=["cuda", "cpu"], default="cuda")
options = parser.parse_args()
sidecar = mdtug.Sidecar()


@sidecar.bias(
    options.first, options.second, reads=["masses"], arrays="torch", device=options.device
)
def restraint(frame: mdtug.Frame) -> tuple[torch.Tensor, torch.Tensor]:
    x, m = frame.positions.requires_grad_(), frame.masses
    first, second = (m[group] @ x[group] / m[group].sum() for group in frame.groups)
    energy = options.k / 2 * (torch.linalg.vector_norm(second - first) - options.d0) ** 2
    (gradient,) = torch.autograd.grad(energy, x)
    return energy, -gradient


sidecar.attach(options.simulation)
