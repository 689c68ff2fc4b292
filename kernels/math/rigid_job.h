/* One call of the constraint solver, and how its two forms read and write an atom. Both forms solve
 * the same problem: given old positions and a free step, find each atom's shift. */
#ifndef TUG_MATH_RIGID_JOB_H
#define TUG_MATH_RIGID_JOB_H

#include "kernels/math/fault.h"
#include "kernels/math/settle.h"

#include <mdtug/constraints.h>

typedef struct tug_rigid_water {
  int32_t slots;
  int32_t hydrogen, site; /* the first H and the lone pair, from the oxygen; 0 if there is none */
  double site_weight;     /* M = O + site_weight ((H1 - O) + (H2 - O)) */
  double oxygen_mass, hydrogen_mass, oh, hh;
  tug_settle_shape shape;
} tug_rigid_water;

typedef struct tug_rigid_job {
  tug_rigid_atoms atoms;
  const double *old[3];
  double *moving[3]; /* what is corrected: velocities for RATTLE, else positions */
  bool rattle;
  uint32_t call;
  int32_t iterations;
  double tolerance, dt, inverse_dt;
  tug_rigid_water water;
} tug_rigid_job;

enum tug_rigid_reason {
  TUG_RIGID_NOT_FINITE,
  TUG_RIGID_UNSOLVED,
  TUG_RIGID_BAD_WATER, /* these two name a list entry, not an atom */
  TUG_RIGID_BAD_GROUP
};

/* The virial of forces along bonds is symmetric: xx, xy, xz, yy, yz and zz are summed. */
enum { TUG_RIGID_VIRIAL_TERMS = 6 };

TUG_INLINE void tug_rigid_virial_add(double *sums, double weight, const double shift[3],
                                     const double bond[3]) {
  for (int a = 0, term = 0; a < 3; a++)
    for (int b = a; b < 3; b++)
      sums[term++] += weight * shift[a] * bond[b];
}

TUG_INLINE void tug_rigid_virial_store(const tug_rigid_job *job, const double *sums) {
  for (int a = 0, term = 0; a < 3; a++)
    for (int b = a; b < 3; b++)
      job->atoms.virial[3 * a + b] = job->atoms.virial[3 * b + a] =
          sums[term++] * job->inverse_dt * job->inverse_dt;
}

TUG_INLINE bool tug_rigid_is_fixed(const tug_rigid_job *job, int32_t slot) {
  return job->atoms.fixed && job->atoms.fixed[slot];
}

typedef struct tug_rigid_atom {
  double old[3], step[3];
} tug_rigid_atom;

TUG_INLINE tug_rigid_atom tug_rigid_load(const tug_rigid_job *job, int32_t slot, bool fixed) {
  tug_rigid_atom atom;
  for (int c = 0; c < 3; c++) {
    double moving = job->moving[c][slot];
    atom.old[c] = job->old[c][slot];
    atom.step[c] = fixed ? 0 : job->rattle ? moving * job->dt : moving - atom.old[c];
  }
  return atom;
}

/* The vector between two atoms, before and after the free step. */
TUG_INLINE void tug_rigid_bond(const tug_rigid_atom *from, const tug_rigid_atom *to, double old[3],
                               double moved[3]) {
  for (int c = 0; c < 3; c++) {
    old[c] = to->old[c] - from->old[c];
    moved[c] = old[c] + (to->step[c] - from->step[c]);
  }
}

/* Reads the atom again so that the solvers need not keep it: it is still in the cache. */
TUG_INLINE bool tug_rigid_is_finite(const tug_rigid_job *job, int32_t slot) {
  tug_rigid_atom atom = tug_rigid_load(job, slot, tug_rigid_is_fixed(job, slot));
  return isfinite(tug_dot(atom.old, atom.old) + tug_dot(atom.step, atom.step));
}

TUG_INLINE uint64_t tug_rigid_fault(const tug_rigid_job *job, int32_t heavy, bool finite) {
  return tug_fault_pack(job->call, job->atoms.ids ? job->atoms.ids[heavy] : heavy,
                        finite ? TUG_RIGID_UNSOLVED : TUG_RIGID_NOT_FINITE);
}

/* Puts an atom that takes no constraint force at `target`: a lone pair, or a fixed atom. */
TUG_INLINE void tug_rigid_put(const tug_rigid_job *job, int32_t slot, const double target[3]) {
  double old[3] = {job->old[0][slot], job->old[1][slot], job->old[2][slot]};
  for (int c = 0; c < 3; c++) {
    if (!job->rattle)
      job->moving[c][slot] = target[c];
    if (job->atoms.velocity[0])
      job->atoms.velocity[c][slot] = (target[c] - old[c]) * job->inverse_dt;
  }
}

/* All loads come before the first store, which might alias them and so would make each wait. */
TUG_INLINE void tug_rigid_shift(const tug_rigid_job *job, int32_t slot, double mass,
                                const double shift[3]) {
  bool sets_velocity = !job->rattle && job->atoms.velocity[0], adds_force = job->atoms.force[0];
  double moving[3], old[3], force[3];
  for (int c = 0; c < 3; c++) {
    moving[c] = job->moving[c][slot];
    old[c] = sets_velocity ? job->old[c][slot] : 0;
    force[c] = adds_force ? job->atoms.force[c][slot] : 0;
  }
  for (int c = 0; c < 3; c++) {
    double kick = shift[c] * job->inverse_dt;
    moving[c] += job->rattle ? kick : shift[c];
    job->moving[c][slot] = moving[c];
    if (sets_velocity)
      job->atoms.velocity[c][slot] = (moving[c] - old[c]) * job->inverse_dt;
    if (adds_force)
      job->atoms.force[c][slot] = force[c] + mass * job->inverse_dt * kick;
  }
}

/* Applies `push`, a shift times a mass, to an atom that is fixed if its inverse mass is zero. */
TUG_INLINE void tug_rigid_push(const tug_rigid_job *job, int32_t slot, double mass,
                               double inverse_mass, const double push[3]) {
  if (inverse_mass == 0) {
    double old[3] = {job->old[0][slot], job->old[1][slot], job->old[2][slot]};
    tug_rigid_put(job, slot, old);
    return;
  }
  double shift[3] = {push[0] * inverse_mass, push[1] * inverse_mass, push[2] * inverse_mass};
  tug_rigid_shift(job, slot, mass, shift);
}

#endif
