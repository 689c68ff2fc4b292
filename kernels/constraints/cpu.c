/* Constraints on the host. */
#include "kernels/constraints/backend.h"
#include "kernels/constraints/math/rigid_group.h"
#include "kernels/constraints/math/rigid_water.h"

#include <string.h>

/* The lists are cut into this many pieces whatever the number of threads, and the pieces' virials
 * are added in order, so that the sum is repeatable. */
enum { PIECES = 128, PARALLEL_ENTRIES = 4096 };

static uint64_t solve_water(const tug_rigid_job *job, int32_t entry, double *virial) {
  int32_t oxygen = job->atoms.waters[entry];
  double old[2][3];
  tug_water_update update;
  if (!tug_water_is_listed_rightly(job, oxygen) || tug_water_is_pinned(job, oxygen) ||
      !tug_water_settle(job, oxygen, old, update))
    return tug_water_solve_otherwise(job, entry, virial);
  tug_water_add_virial(job, old, update, virial);
  for (int part = 0; part < 3 + !!job->water.site; part++)
    tug_water_write(job, oxygen, part, update[part]);
  return TUG_NO_FAULT;
}

static uint64_t solve_group(const tug_rigid_job *job, int32_t entry, double *virial) {
  return job->atoms.groups[entry].hydrogen_count < 4 ? tug_group_solve(job, entry, 3, virial)
                                                     : tug_group_solve(job, entry, 4, virial);
}

static int32_t piece_start(int32_t count, int piece) {
  return (int32_t)((int64_t)count * piece / PIECES);
}

static tug_status solve(tug_constraints *solver, const tug_rigid_job *job, tug_error *error) {
  (void)error;
  int32_t waters = job->atoms.water_count, groups = job->atoms.group_count;
  double pieces[PIECES][TUG_RIGID_VIRIAL_TERMS], total[TUG_RIGID_VIRIAL_TERMS] = {0};
  uint64_t fault = solver->fault;
#pragma omp parallel for reduction(min : fault) if (waters + groups >= PARALLEL_ENTRIES)
  for (int piece = 0; piece < PIECES; piece++) {
    double sums[TUG_RIGID_VIRIAL_TERMS] = {0}, *virial = job->atoms.virial ? sums : NULL;
    for (int32_t i = piece_start(waters, piece); i < piece_start(waters, piece + 1); i++)
      fault = tug_fault_first(fault, solve_water(job, i, virial));
    for (int32_t i = piece_start(groups, piece); i < piece_start(groups, piece + 1); i++)
      fault = tug_fault_first(fault, solve_group(job, i, virial));
    memcpy(pieces[piece], sums, sizeof sums);
  }
  solver->fault = fault;
  for (int piece = 0; piece < PIECES; piece++)
    for (int term = 0; term < TUG_RIGID_VIRIAL_TERMS; term++)
      total[term] += pieces[piece][term];
  if (job->atoms.virial)
    tug_rigid_virial_store(job, total);
  return TUG_OK;
}

static tug_status spread(tug_constraints *solver, const tug_rigid_job *job, tug_error *error) {
  (void)error;
  int32_t waters = job->atoms.water_count;
  uint64_t fault = solver->fault;
#pragma omp parallel for reduction(min : fault) if (waters >= 8 * PARALLEL_ENTRIES)
  for (int32_t entry = 0; entry < waters; entry++)
    fault = tug_fault_first(fault, tug_water_spread(job, entry));
  solver->fault = fault;
  return TUG_OK;
}

const tug_constraints_backend tug_constraints_cpu = {.solve = solve, .spread = spread};
