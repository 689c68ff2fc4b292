/* The constraint solver's public calls: settings, checks, and the choice of back end. */
#include "kernels/constraints/backend.h"

#include "kernels/common/space.h"

#include <stdlib.h>

enum { MOST_ITERATIONS = 10000, MOST_SLOTS = 1 << 30 };

static const struct {
  int32_t slots, hydrogen, site;
  double om_length;
} models[] = {
    [TUG_WATER_TIP3P] = {3, 1, 0, 0},
    [TUG_WATER_TIP4P] = {4, 1, 3, 0.15},
    [TUG_WATER_SWM4] = {5, 3, 2, 0.24034},
};

/* Replaces 0 by `usual`, and refuses what is not between 0 and `limit`. */
static tug_status adopt_number(const char *name, double *value, double usual, double limit,
                               tug_error *error) {
  if (*value == 0)
    *value = usual;
  if (*value > 0 && *value < limit)
    return TUG_OK;
  return TUG_FAIL(error, TUG_ERROR_INPUT, "%s is %g: it must be above 0 and below %g", name, *value,
                  limit);
}

static tug_status describe_water(tug_constraint_settings *settings, tug_rigid_water *water,
                                 tug_error *error) {
  if (settings->water == TUG_WATER_NONE)
    return TUG_OK;
  if ((unsigned)settings->water > TUG_WATER_SWM4)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "%d is no tug_water_model", (int)settings->water);
  TUG_TRY(adopt_number("oxygen_mass", &settings->oxygen_mass, 0, 1e9, error));
  TUG_TRY(adopt_number("hydrogen_mass", &settings->hydrogen_mass, 0, 1e9, error));
  TUG_TRY(adopt_number("oh_length", &settings->oh_length, 0.9572, 1e9, error));
  TUG_TRY(adopt_number("hoh_degrees", &settings->hoh_degrees, 104.52, 180, error));
  double half_angle = settings->hoh_degrees * M_PI / 360;
  water->slots = models[settings->water].slots;
  water->hydrogen = models[settings->water].hydrogen;
  water->site = models[settings->water].site;
  water->oxygen_mass = settings->oxygen_mass;
  water->hydrogen_mass = settings->hydrogen_mass;
  water->oh = settings->oh_length;
  water->hh = 2 * water->oh * sin(half_angle);
  water->shape =
      tug_settle_shape_make(water->oh, water->hh, water->oxygen_mass, water->hydrogen_mass);
  if (!water->site)
    return TUG_OK;
  TUG_TRY(adopt_number("om_length", &settings->om_length, models[settings->water].om_length, 1e9,
                       error));
  water->site_weight = settings->om_length / (2 * water->oh * cos(half_angle));
  return TUG_OK;
}

tug_status tug_constraints_create(const tug_constraint_settings *settings, tug_constraints **solver,
                                  tug_error *error) {
  if (!solver)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "the place for the solver is NULL");
  *solver = NULL;
  tug_constraint_settings ours;
  TUG_TRY(tug_struct_adopt(&ours, sizeof ours,
                           TUG_SIZE_THROUGH(tug_constraint_settings, iterations), settings,
                           "tug_constraint_settings", error));
  TUG_TRY(tug_space_require(ours.space, error));
  TUG_TRY(adopt_number("tolerance", &ours.tolerance, 1e-8, 1, error));
  if (ours.iterations < 0 || ours.iterations > MOST_ITERATIONS)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "iterations is %lld: the range is 1 to %d",
                    (long long)ours.iterations, MOST_ITERATIONS);
  tug_rigid_job common = {.tolerance = ours.tolerance,
                          .iterations = ours.iterations ? (int32_t)ours.iterations : 100};
  TUG_TRY(describe_water(&ours, &common.water, error));

  tug_constraints *made = malloc(sizeof *made);
  if (!made)
    return TUG_NO_MEMORY(error);
  *made = (tug_constraints){&tug_constraints_cpu, ours.stream, NULL, common, TUG_NO_FAULT};
#if TUG_CUDA
  if (ours.space == TUG_CUDA_DEVICE)
    made->backend = &tug_constraints_cuda;
#endif
  tug_status status = made->backend->create ? made->backend->create(made, error) : TUG_OK;
  if (status == TUG_OK)
    *solver = made;
  else
    tug_constraints_destroy(made);
  return status;
}

void tug_constraints_destroy(tug_constraints *solver) {
  if (solver && solver->backend->destroy)
    solver->backend->destroy(solver);
  free(solver);
}

static tug_status check_vector(const char *name, double *const vector[3], bool required,
                               tug_error *error) {
  int given = vector ? !!vector[0] + !!vector[1] + !!vector[2] : 0;
  if (given == 3 || (given == 0 && !required))
    return TUG_OK;
  return TUG_FAIL(error, TUG_ERROR_INPUT, "%s needs all three components, and has %d", name, given);
}

static tug_status start_job(tug_constraints *solver, const tug_rigid_atoms *theirs,
                            tug_rigid_job *job, tug_error *error) {
  if (!solver)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "the solver is NULL");
  solver->common.call++;
  *job = solver->common;
  tug_rigid_atoms *atoms = &job->atoms;
  TUG_TRY(tug_struct_adopt(atoms, sizeof *atoms, TUG_SIZE_THROUGH(tug_rigid_atoms, ids), theirs,
                           "tug_rigid_atoms", error));
  if (atoms->count < 0 || atoms->count > MOST_SLOTS)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "count is %d: the range is 0 to %d", atoms->count,
                    MOST_SLOTS);
  if (atoms->water_count < 0 || atoms->group_count < 0 ||
      (int64_t)job->water.slots * atoms->water_count + 2 * (int64_t)atoms->group_count >
          atoms->count)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "%d waters and %d groups cannot lie in %d slots",
                    atoms->water_count, atoms->group_count, atoms->count);
  if (atoms->water_count && !job->water.slots)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "there are waters, but the settings name no model");
  if (atoms->water_count && !atoms->waters)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "the list of waters is NULL");
  return TUG_OK;
}

static tug_status solve(tug_constraints *solver, const tug_rigid_atoms *theirs, bool rattle,
                        double *const previous[3], double dt, tug_error *error) {
  tug_rigid_job job;
  TUG_TRY(start_job(solver, theirs, &job, error));
  const tug_rigid_atoms *atoms = &job.atoms;
  if (!(fabs(dt) > 1e-100 && fabs(dt) < 1e100))
    return TUG_FAIL(error, TUG_ERROR_INPUT, "dt is %g: it must be finite and not zero", dt);
  if (atoms->group_count && !(atoms->groups && atoms->mass))
    return TUG_FAIL(error, TUG_ERROR_INPUT, "groups need both their list and the masses");
  bool any = atoms->water_count || atoms->group_count; /* an empty domain may have no arrays */
  TUG_TRY(check_vector("position", atoms->position, any, error));
  TUG_TRY(check_vector("previous", previous, any && !rattle, error));
  TUG_TRY(check_vector("velocity", atoms->velocity, any && rattle, error));
  TUG_TRY(check_vector("force", atoms->force, false, error));
  for (int c = 0; any && c < 3; c++) {
    job.old[c] = rattle ? atoms->position[c] : previous[c];
    job.moving[c] = rattle ? atoms->velocity[c] : atoms->position[c];
  }
  job.rattle = rattle;
  job.dt = dt;
  job.inverse_dt = 1 / dt;
  return any || atoms->virial ? solver->backend->solve(solver, &job, error) : TUG_OK;
}

tug_status tug_constraints_shake(tug_constraints *solver, const tug_rigid_atoms *atoms,
                                 double *const previous[3], double dt, tug_error *error) {
  return solve(solver, atoms, false, previous, dt, error);
}

tug_status tug_constraints_rattle(tug_constraints *solver, const tug_rigid_atoms *atoms, double dt,
                                  tug_error *error) {
  return solve(solver, atoms, true, NULL, dt, error);
}

tug_status tug_constraints_spread(tug_constraints *solver, const tug_rigid_atoms *atoms,
                                  tug_error *error) {
  tug_rigid_job job;
  TUG_TRY(start_job(solver, atoms, &job, error));
  if (!job.water.site || !job.atoms.water_count)
    return TUG_OK;
  TUG_TRY(check_vector("force", job.atoms.force, true, error));
  return solver->backend->spread(solver, &job, error);
}

tug_status tug_constraints_check(tug_constraints *solver, int32_t *atom, tug_error *error) {
  if (!solver)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "the solver is NULL");
  if (solver->backend->fetch_fault)
    TUG_TRY(solver->backend->fetch_fault(solver, error));
  if (solver->fault == TUG_NO_FAULT)
    return TUG_OK;
  int32_t culprit = tug_fault_atom(solver->fault);
  int reason = tug_fault_reason(solver->fault);
  solver->fault = TUG_NO_FAULT;
  if (atom)
    *atom = reason < TUG_RIGID_BAD_WATER ? culprit : -1;
  switch (reason) {
  case TUG_RIGID_NOT_FINITE:
    return TUG_FAIL(error, TUG_ERROR_INPUT,
                    "atom %d or one of its hydrogens has a position or velocity that is not finite",
                    culprit);
  case TUG_RIGID_UNSOLVED:
    return TUG_FAIL(error, TUG_ERROR_INPUT,
                    "the bonds of atom %d could not be constrained: look for a clash, too long a "
                    "time step, or a molecule that is split over the boundary",
                    culprit);
  case TUG_RIGID_BAD_WATER:
    return TUG_FAIL(error, TUG_ERROR_INPUT, "entry %d of the waters lies outside the slots",
                    culprit);
  default:
    return TUG_FAIL(error, TUG_ERROR_INPUT,
                    "entry %d of the groups needs 1 to 4 hydrogens, distinct slots in range, and "
                    "positive lengths and masses",
                    culprit);
  }
}
