/* One call of the constraint solver, and how its two forms read and write an atom. Both forms solve
 * the same problem: given old positions and a free step, find each atom's shift. */
#ifndef TUG_KERNELS_CONSTRAINTS_MATH_RIGID_JOB_H
#define TUG_KERNELS_CONSTRAINTS_MATH_RIGID_JOB_H

#include "kernels/common/fault.h"
#include "kernels/constraints/math/settle.h"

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
  const double *moving[3]; /* what is corrected: velocities for RATTLE, else positions */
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

/* Shifts an atom by `value`. An atom that takes no constraint force, a lone pair or a fixed atom,
 * is passed with no mass, and is put at `value` instead. Both cases share their stores, so that a
 * warp writes whole sectors; all loads come first, since a store might alias them and make each
 * wait. */
TUG_INLINE void tug_rigid_write(const tug_rigid_job *job, int32_t slot, double mass,
                                const double value[3]) {
  bool put = mass == 0, adds_force = job->atoms.force[0] && !put;
  bool from_travel = job->atoms.velocity[0] && (put || !job->rattle);
  double moving[3], old[3], force[3];
  for (int c = 0; c < 3; c++) {
    moving[c] = job->moving[c][slot];
    old[c] = from_travel ? job->old[c][slot] : 0;
    force[c] = adds_force ? job->atoms.force[c][slot] : 0;
  }
  for (int c = 0; c < 3; c++) {
    double position = put ? value[c] : moving[c] + value[c], kick = value[c] * job->inverse_dt;
    double velocity = from_travel ? (position - old[c]) * job->inverse_dt : moving[c] + kick;
    if (!job->rattle)
      job->atoms.position[c][slot] = position;
    if (job->atoms.velocity[0])
      job->atoms.velocity[c][slot] = velocity;
    if (adds_force)
      job->atoms.force[c][slot] = force[c] + mass * job->inverse_dt * kick;
  }
}

/* Applies `push`, a shift times a mass, to an atom that is fixed if its inverse mass is zero. */
TUG_INLINE void tug_rigid_push(const tug_rigid_job *job, int32_t slot, double mass,
                               double inverse_mass, const double push[3]) {
  bool fixed = inverse_mass == 0;
  double value[3];
  for (int c = 0; c < 3; c++)
    value[c] = fixed ? job->old[c][slot] : push[c] * inverse_mass;
  tug_rigid_write(job, slot, fixed ? 0 : mass, value);
}

#endif
