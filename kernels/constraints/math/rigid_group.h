/* One group of a job: a heavy atom and its hydrogens. `virial` is NULL or holds the running sums.
 */
#ifndef TUG_KERNELS_CONSTRAINTS_MATH_RIGID_GROUP_H
#define TUG_KERNELS_CONSTRAINTS_MATH_RIGID_GROUP_H

#include "kernels/constraints/math/mshake.h"
#include "kernels/constraints/math/rigid_job.h"

TUG_UNROLLED bool tug_group_is_listed_rightly(const tug_rigid_job *job,
                                              const tug_rigid_group *group, int size) {
  uint32_t slots = job->atoms.count;
  bool right =
      group->hydrogen_count >= 1 && group->hydrogen_count <= size && (uint32_t)group->heavy < slots;
  for (int k = 0; k < size; k++) {
    if (k >= group->hydrogen_count)
      continue;
    right &= (uint32_t)group->hydrogen[k] < slots && group->hydrogen[k] != group->heavy &&
             group->length[k] > 1e-100 && group->length[k] < 1e100;
    for (int l = 0; l < k; l++)
      right &= group->hydrogen[l] != group->hydrogen[k];
  }
  return right;
}

TUG_INLINE uint64_t tug_group_fault(const tug_rigid_job *job, int32_t entry) {
  const tug_rigid_group *group = &job->atoms.groups[entry];
  bool finite = tug_rigid_is_finite(job, group->heavy);
  for (int k = 0; k < group->hydrogen_count; k++)
    finite &= tug_rigid_is_finite(job, group->hydrogen[k]);
  return tug_rigid_fault(job, group->heavy, finite);
}

/* `size` is a constant: 4 for any group, or 3 for up to three hydrogens. */
TUG_UNROLLED uint64_t tug_group_solve(const tug_rigid_job *job, int32_t entry, int size,
                                      double *virial) {
  const tug_rigid_group group = job->atoms.groups[entry];
  const double *mass = job->atoms.mass;
  if (!tug_group_is_listed_rightly(job, &group, size))
    return tug_fault_pack(job->call, entry, TUG_RIGID_BAD_GROUP);

  /* In the place of a missing hydrogen the heavy atom is read again. That avoids a branch, so a GPU
   * issues all the loads together. */
  bool heavy_fixed = tug_rigid_is_fixed(job, group.heavy), fixed[4];
  double heavy_mass = mass[group.heavy], hydrogen_mass[4];
  tug_rigid_atom heavy = tug_rigid_load(job, group.heavy, heavy_fixed);
  tug_mshake system = TUG_MSHAKE_IDLE;
  for (int k = 0; k < size; k++) {
    int32_t slot = k < group.hydrogen_count ? group.hydrogen[k] : group.heavy;
    fixed[k] = tug_rigid_is_fixed(job, slot);
    hydrogen_mass[k] = mass[slot];
    tug_rigid_atom hydrogen = tug_rigid_load(job, slot, fixed[k]);
    tug_rigid_bond(&heavy, &hydrogen, system.old[k], system.bond[k]);
  }

  bool massive = heavy_fixed || tug_is_positive(heavy_mass);
  double heavy_inverse = heavy_fixed ? 0 : 1 / heavy_mass, inverse[4];
  for (int k = 0; k < size; k++) {
    massive &= fixed[k] || tug_is_positive(hydrogen_mass[k]);
    inverse[k] = fixed[k] ? 0 : 1 / hydrogen_mass[k];
    for (int l = 0; l < size; l++)
      system.coupling[k][l] = k == l ? heavy_inverse + inverse[k] : heavy_inverse;
    /* Three fixed hydrogens already hold the heavy atom: a fourth would make the system singular.
     */
    bool held = heavy_fixed || (k == 3 && fixed[0] && fixed[1] && fixed[2]);
    if (k < group.hydrogen_count && !(held && fixed[k]))
      system.length2[k] = group.length[k] * group.length[k];
    else
      for (int c = 0; c < 3; c++)
        system.old[k][c] = system.bond[k][c] = 0;
  }
  if (!massive)
    return tug_fault_pack(job->call, entry, TUG_RIGID_BAD_GROUP);
  if (!tug_mshake_solve(&system, size, job->tolerance, job->iterations))
    return tug_group_fault(job, entry);

  double recoil[3] = {0};
  for (int k = 0; k < size; k++) {
    if (k >= group.hydrogen_count)
      continue;
    double push[3];
    for (int c = 0; c < 3; c++) {
      push[c] = system.lambda[k] * system.old[k][c];
      recoil[c] -= push[c];
    }
    if (virial)
      tug_rigid_virial_add(virial, 1, push, system.old[k]);
    tug_rigid_push(job, group.hydrogen[k], mass[group.hydrogen[k]], inverse[k], push);
  }
  tug_rigid_push(job, group.heavy, mass[group.heavy], heavy_inverse, recoil);
  return TUG_NO_FAULT;
}

#endif
