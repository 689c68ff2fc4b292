/* One water of a job. `virial` is NULL or holds the running sums. */
#ifndef TUG_KERNELS_CONSTRAINTS_MATH_RIGID_WATER_H
#define TUG_KERNELS_CONSTRAINTS_MATH_RIGID_WATER_H

#include "kernels/constraints/math/mshake.h"
#include "kernels/constraints/math/rigid_job.h"

/* What SETTLE wants written, by part: the shifts of O, H and H, then the lone pair's place. */
enum { TUG_WATER_SITE = 3 };
typedef double tug_water_update[4][3];

TUG_INLINE int32_t tug_water_slot(const tug_rigid_water *water, int32_t oxygen, int part) {
  return oxygen + (part == 0                ? 0
                   : part == TUG_WATER_SITE ? water->site
                                            : water->hydrogen + part - 1);
}

TUG_INLINE bool tug_water_is_listed_rightly(const tug_rigid_job *job, int32_t oxygen) {
  return oxygen >= 0 && oxygen <= job->atoms.count - job->water.slots;
}

TUG_INLINE bool tug_water_is_pinned(const tug_rigid_job *job, int32_t oxygen) {
  const uint8_t *fixed = job->atoms.fixed;
  int32_t hydrogen = oxygen + job->water.hydrogen;
  return fixed && (fixed[oxygen] | fixed[hydrogen] | fixed[hydrogen + 1]);
}

TUG_INLINE uint64_t tug_water_fault(const tug_rigid_job *job, int32_t oxygen) {
  bool finite = true;
  for (int part = 0; part < 3; part++)
    finite &= tug_rigid_is_finite(job, tug_water_slot(&job->water, oxygen, part));
  return tug_rigid_fault(job, oxygen, finite);
}

/* `bonds` is the sum of the two constrained O-H vectors. */
TUG_INLINE double tug_water_site(const tug_rigid_water *water, double oxygen, double bonds) {
  return oxygen + water->site_weight * bonds;
}

/* Solves a water as if none of its atoms were fixed, and writes nothing. */
TUG_UNROLLED bool tug_water_settle(const tug_rigid_job *job, int32_t oxygen, double old[2][3],
                                   tug_water_update update) {
  tug_rigid_atom centre = tug_rigid_load(job, oxygen, false);
  double moved[2][3];
  for (int h = 0; h < 2; h++) {
    tug_rigid_atom hydrogen = tug_rigid_load(job, oxygen + job->water.hydrogen + h, false);
    tug_rigid_bond(&centre, &hydrogen, old[h], moved[h]);
  }
  /* The lone pair is linear in its parents: place it by the free step, then by the shifts. */
  for (int c = 0; c < 3; c++)
    update[TUG_WATER_SITE][c] =
        tug_water_site(&job->water, centre.old[c] + centre.step[c], moved[0][c] + moved[1][c]);
  bool solved = tug_settle(&job->water.shape, old, moved, update);
  for (int c = 0; c < 3; c++)
    update[TUG_WATER_SITE][c] +=
        tug_water_site(&job->water, update[0][c], update[1][c] + update[2][c] - 2 * update[0][c]);
  return solved;
}

TUG_INLINE void tug_water_add_virial(const tug_rigid_job *job, double old[2][3],
                                     tug_water_update update, double *virial) {
  for (int h = 0; virial && h < 2; h++)
    tug_rigid_virial_add(virial, job->water.hydrogen_mass, update[1 + h], old[h]);
}

TUG_INLINE void tug_water_write(const tug_rigid_job *job, int32_t oxygen, int part,
                                const double value[3]) {
  double mass = part == 0 ? job->water.oxygen_mass : job->water.hydrogen_mass;
  tug_rigid_write(job, tug_water_slot(&job->water, oxygen, part), part == TUG_WATER_SITE ? 0 : mass,
                  value);
}

/* SETTLE needs three free atoms, so a water with a fixed one is an M-SHAKE of its triangle. */
TUG_UNROLLED uint64_t tug_water_solve_pinned(const tug_rigid_job *job, int32_t oxygen,
                                             double *virial) {
  const tug_rigid_water *water = &job->water;
  const int near[3] = {0, 0, 1}, far[3] = {1, 2, 2};
  const double mass[3] = {water->oxygen_mass, water->hydrogen_mass, water->hydrogen_mass};
  tug_rigid_atom atom[3];
  double inverse_mass[3];
  for (int part = 0; part < 3; part++) {
    int32_t slot = tug_water_slot(water, oxygen, part);
    bool fixed = tug_rigid_is_fixed(job, slot);
    atom[part] = tug_rigid_load(job, slot, fixed);
    inverse_mass[part] = fixed ? 0 : 1 / mass[part];
  }
  tug_mshake system = TUG_MSHAKE_IDLE;
  for (int k = 0; k < 3; k++) {
    if (inverse_mass[near[k]] + inverse_mass[far[k]] == 0)
      continue;
    tug_rigid_bond(&atom[near[k]], &atom[far[k]], system.old[k], system.bond[k]);
    system.length2[k] = k < 2 ? water->oh * water->oh : water->hh * water->hh;
    for (int l = 0; l < 3; l++)
      system.coupling[k][l] = inverse_mass[far[k]] * ((far[l] == far[k]) - (near[l] == far[k])) -
                              inverse_mass[near[k]] * ((far[l] == near[k]) - (near[l] == near[k]));
  }
  if (!tug_mshake_solve(&system, 3, job->tolerance, job->iterations))
    return tug_water_fault(job, oxygen);

  double push[3][3] = {{0}}, placed[3][3], site[3];
  for (int k = 0; k < 3; k++) {
    if (virial)
      tug_rigid_virial_add(virial, system.lambda[k], system.old[k], system.old[k]);
    for (int c = 0; c < 3; c++) {
      push[near[k]][c] -= system.lambda[k] * system.old[k][c];
      push[far[k]][c] += system.lambda[k] * system.old[k][c];
    }
  }
  for (int part = 0; part < 3; part++) {
    tug_rigid_push(job, tug_water_slot(water, oxygen, part), mass[part], inverse_mass[part],
                   push[part]);
    for (int c = 0; c < 3; c++)
      placed[part][c] = atom[part].old[c] + atom[part].step[c] + inverse_mass[part] * push[part][c];
  }
  for (int c = 0; c < 3; c++)
    site[c] = tug_water_site(water, placed[0][c], placed[1][c] + placed[2][c] - 2 * placed[0][c]);
  if (water->site)
    tug_water_write(job, oxygen, TUG_WATER_SITE, site);
  return TUG_NO_FAULT;
}

/* For an entry that SETTLE has not served: solves it if it has a fixed atom, or says what is wrong.
 */
TUG_UNROLLED uint64_t tug_water_solve_otherwise(const tug_rigid_job *job, int32_t entry,
                                                double *virial) {
  int32_t oxygen = job->atoms.waters[entry];
  if (!tug_water_is_listed_rightly(job, oxygen))
    return tug_fault_pack(job->call, entry, TUG_RIGID_BAD_WATER);
  return tug_water_is_pinned(job, oxygen) ? tug_water_solve_pinned(job, oxygen, virial)
                                          : tug_water_fault(job, oxygen);
}

/* The transpose of tug_water_site. */
TUG_INLINE uint64_t tug_water_spread(const tug_rigid_job *job, int32_t entry) {
  int32_t oxygen = job->atoms.waters[entry];
  if (!tug_water_is_listed_rightly(job, oxygen))
    return tug_fault_pack(job->call, entry, TUG_RIGID_BAD_WATER);
  double force[4][3], weight = job->water.site_weight;
  for (int part = 0; part < 4; part++)
    for (int c = 0; c < 3; c++)
      force[part][c] = job->atoms.force[c][tug_water_slot(&job->water, oxygen, part)];
  const double fraction[4] = {1 - 2 * weight, weight, weight, -1};
  for (int c = 0; c < 3; c++)
    for (int part = 0; part < 4; part++)
      job->atoms.force[c][tug_water_slot(&job->water, oxygen, part)] =
          force[part][c] + fraction[part] * force[TUG_WATER_SITE][c];
  return TUG_NO_FAULT;
}

#endif
