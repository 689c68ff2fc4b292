/* PLUMED's interface does not say which integrator GROMACS runs, but it matters twice. A
 * minimiser's iterations come as steps, and its "masses" are all 1. Under Brownian dynamics the
 * "masses" are half the friction times the time step: all equal with `bd-fric`, and otherwise the
 * true ones times dt / (2 tau-t). */
#ifndef TUG_ADAPTERS_GROMACS_INTEGRATOR_H
#define TUG_ADAPTERS_GROMACS_INTEGRATOR_H

#include "input.h"

#include <stdbool.h>

/* Infers it from what GROMACS has passed, and says so on stderr unless it is plainly dynamics.
 * `charges` may be NULL. */
tug_integrator tug_integrator_infer(const double *masses, const double *charges, int count,
                                    bool has_temperature);

#endif
