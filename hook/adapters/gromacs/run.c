#include "run.h"

#include "failure.h"
#include "integrator.h"

#include <stdlib.h>
#include <string.h>

static const double ANGSTROM_PER_NM = 10, KJ_PER_KCAL = 4.184;

tug_status tug_plumed_run_order(tug_plumed_run *run, const int *ids, int first_id, int count,
                                tug_error *error) {
  bool changed;
  TRY(tug_tracker_order(&run->tracker, ids, first_id, count, &changed, error));
  run->reordered |= changed;
  return TUG_OK;
}

static const double *by_id(const tug_tracker *tracker, const void *values, double unit,
                           double *sorted) {
  for (size_t slot = 0; values && slot < (size_t)tracker->count; slot++)
    if (tracker->ids[slot] >= 0)
      sorted[tracker->ids[slot]] = unit * tug_real_at(values, tracker->real_bytes, slot);
  return values ? sorted : NULL;
}

/* Masses and charges only come with the first step, so the hook cannot be made before it. */
static tug_status create_hook(tug_plumed_run *run, tug_error *error) {
  if (!run->input.name[0])
    return REFUSE(error, "the engine's PLUMED input must hold the line 'MDTUG NAME=name'");
  double *values = calloc(2 * (size_t)run->atom_count, sizeof(double));
  if (!values)
    return NO_MEMORY(error);
  tug_topology topology = {
      .size = sizeof topology,
      .masses = by_id(&run->tracker, run->masses, run->mass_unit, values),
      .charges = by_id(&run->tracker, run->charges, run->charge_unit, values + run->atom_count)};
  run->first_step = run->step;
  run->integrator = run->input.integrator;
  if (!run->integrator && run->gromacs && topology.masses)
    run->integrator = tug_integrator_infer(topology.masses, topology.charges, run->atom_count,
                                           run->has_temperature);
  if (run->integrator == TUG_INTEGRATOR_BROWNIAN || run->integrator == TUG_INTEGRATOR_MINIMISER)
    topology.masses = NULL;
  tug_hook_options options = {.size = sizeof options,
                              .name = run->input.name,
                              .atom_count = run->atom_count,
                              .topology = &topology,
                              .length_unit = run->length_unit * ANGSTROM_PER_NM,
                              .energy_unit = run->energy_unit / KJ_PER_KCAL,
                              .time_unit = run->time_unit,
                              .wait_s = run->input.wait_s};
  tug_status status = tug_hook_create(&options, &run->hook, error);
  free(values);
  return status;
}

static tug_array vectors(void *first, tug_type type, size_t bytes) {
  char *x = first;
  return (tug_array){{x, x + bytes, x + 2 * bytes}, type, 3 * (int32_t)bytes, 1};
}

/* GROMACS has a second force array for the steps on which it needs the virial. Neither holds the
 * total force, so none is offered. */
static tug_status describe(tug_plumed_run *run, tug_error *error) {
  const tug_tracker *tracker = &run->tracker;
  if (run->domain.added_forces.axis[0] == run->forces && run->domain.capacity == tracker->capacity)
    return run->reordered ? tug_hook_reorder(run->hook, 0, tracker->count, error) : TUG_OK;
  tug_type real = tracker->real_bytes == sizeof(float) ? TUG_F32 : TUG_F64;
  tug_domain domain = {.size = sizeof domain,
                       .count = tracker->count,
                       .capacity = tracker->capacity,
                       .positions = vectors(tracker->positions, real, tracker->real_bytes),
                       .added_forces = vectors(run->forces, real, tracker->real_bytes),
                       .images = vectors(tracker->images, TUG_I32, sizeof(int32_t)),
                       .ids = {{tracker->ids}, TUG_I32, 0, 1}};
  TRY(tug_hook_set_domain(run->hook, 0, &domain, error));
  run->domain = domain;
  return TUG_OK;
}

/* PLUMED's [a][b] is minus the sum of x_a f_b. */
static void add_virial(const tug_plumed_run *run, const double virial[9]) {
  for (int i = 0; i < 9; i++) {
    double term = virial[3 * (i % 3) + i / 3];
    if (run->real_bytes == sizeof(float))
      ((float *)run->virial)[i] -= (float)term;
    else
      ((double *)run->virial)[i] -= term;
  }
}

tug_status tug_plumed_run_evaluate(tug_plumed_run *run, tug_error *error) {
  run->energy = 0;
  if (!run->positions || !run->forces)
    return REFUSE(error, "the engine gave no %s for this step",
                  run->positions ? "forces (setForces)" : "positions (setPositions)");
  if (!run->tracker.count)
    TRY(tug_plumed_run_order(run, NULL, 0, run->atom_count, error));
  if (!run->hook)
    TRY(create_hook(run, error));
  tug_tracker_advance(&run->tracker, run->positions, run->cell);
  TRY(describe(run, error));
  run->reordered = false;

  /* A minimiser counts its iterations as steps, but must meet one unchanging energy function. */
  bool minimising = run->integrator == TUG_INTEGRATOR_MINIMISER;
  int64_t number = minimising ? run->first_step : run->step;
  tug_step step = {.size = sizeof step,
                   .step = number,
                   .time = (double)number * run->dt,
                   .dt = run->dt,
                   .flags = minimising ? TUG_STEP_TRIAL : 0};
  memcpy(step.cell, run->cell, sizeof step.cell);
  tug_status status = tug_hook_post(run->hook, &step, error);
  /* The engine stops in its own time, and the steps until then are steered like any other. */
  while (status == TUG_STOP_REQUESTED) {
    fprintf(stderr, "%s\n", error->message);
    run->stop = true;
    status = tug_hook_post(run->hook, &step, error);
  }
  TRY(status);
  tug_bias bias = {.size = sizeof bias};
  TRY(tug_hook_collect(run->hook, &bias, error));
  run->energy = bias.energy;
  if (run->virial)
    add_virial(run, bias.virial);
  return TUG_OK;
}

void tug_plumed_run_end(tug_plumed_run *run) {
  tug_hook_destroy(run->hook);
  tug_tracker_free(&run->tracker);
}
