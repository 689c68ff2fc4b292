/* A simulation as PLUMED's commands describe it, and its force evaluations through the hook. */
#ifndef TUG_ADAPTERS_GROMACS_RUN_H
#define TUG_ADAPTERS_GROMACS_RUN_H

#include "input.h"
#include "tracker.h"

#include <mdtug/hook.h>

typedef struct tug_plumed_run {
  /* What the engine has said. Units are in PLUMED's own: nm, kJ/mol, ps, amu and e. */
  tug_plumed_input input;
  bool gromacs, has_temperature;
  int atom_count, real_bytes;
  double length_unit, energy_unit, time_unit, mass_unit, charge_unit, dt;
  int64_t step;
  double cell[9];

  /* The engine's arrays, of its reals. They last for one step. */
  const void *positions, *masses, *charges;
  void *forces, *virial;

  bool stop; /* a viewer has asked for it */
  double energy;

  tug_integrator integrator; /* known from the first evaluation on */
  int64_t first_step;
  tug_tracker tracker;
  bool reordered; /* since the hook was last told */
  tug_hook *hook;
  tug_domain domain; /* as the hook has it */
} tug_plumed_run;

/* See tug_tracker_order. */
tug_status tug_plumed_run_order(tug_plumed_run *run, const int *ids, int first_id, int count,
                                tug_error *error);

/* Adds the bias to the forces and the virial. The first call registers the simulation. */
tug_status tug_plumed_run_evaluate(tug_plumed_run *run, tug_error *error);

void tug_plumed_run_end(tug_plumed_run *run);

#endif
