"""U = k/2 (|R2 - R1| - d0)^2 between two groups' centres of mass, with no minimum image."""

import arguments
import mdtug
import numpy as np

options = arguments.parser(__doc__).parse_args()
sidecar = mdtug.Sidecar()


@sidecar.bias(options.first, options.second, reads=["masses"])
def restraint(frame: mdtug.Frame) -> tuple[float, np.ndarray]:
    first, second = (frame.masses[group] for group in frame.groups)
    weights = np.concatenate([first / -first.sum(), second / second.sum()])
    gap = weights @ frame.positions
    distance = np.sqrt(gap @ gap)
    stretch = distance - options.d0
    pull = gap * (-options.k * stretch / distance)
    return options.k / 2 * stretch**2, np.outer(pull, weights).T


sidecar.attach(options.simulation)
