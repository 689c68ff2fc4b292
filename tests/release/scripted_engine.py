"""An engine whose positions depend on the step alone, and which moves only when it is told to.

As a program, it reads a step from each line of stdin, and answers with a line of JSON: the bias
energy and then the forces. It is a process of its own so that it can carry any build's hook.
At the line `anew` it releases its arrays and sets them again, as one that remakes its CUDA context.
"""

import json
import sys

import numpy as np

COUNT, BOX, DT = 200, 60, 0.002
_random = np.random.default_rng(7)
MASSES = _random.uniform(1, 16, COUNT)
_START, _PHASES = _random.uniform(-5, 5, (2, COUNT, 3))
_START[COUNT // 2 :, 0] += 9


def positions(step: int) -> np.ndarray:
    return _START + 0.5 * np.sin(0.2 * step + _PHASES) + step * np.array([0.01, 0.02, -0.03])


def main() -> None:
    import mdtug

    x, forces = np.zeros((COUNT, 3)), np.zeros((COUNT, 3))
    with mdtug.Hook("scripted", COUNT, masses=MASSES, wait=120) as hook:
        hook.set_arrays(x, forces)
        for line in sys.stdin:
            if line == "anew\n":
                hook._library.tug_hook_release_domains(hook._pointer)
                hook.set_arrays(x, forces)
                continue
            step = int(line)
            x[:], forces[:] = positions(step), 0
            hook.post(step, BOX * np.eye(3), time=step * DT, dt=DT)
            bias = hook.collect()
            assert bias.applied
            print(json.dumps([bias.energy, *forces.ravel()]), flush=True)


if __name__ == "__main__":
    main()
