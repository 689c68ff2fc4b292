/* Restraints on a coordinate q of a displacement D: its length |D|, or its part D.n along a
 * direction. One well serves them all:
 *
 *   U = k (max(lower - q, 0)^2 + max(q - upper, 0)^2) / 2 - force q
 *
 * D is that of a group's mass centre from another's or from the origin, or each atom's own. */
#ifndef TUG_KERNELS_STEERING_MATH_RESTRAINT_H
#define TUG_KERNELS_STEERING_MATH_RESTRAINT_H

#include "kernels/common/atoms.h"
#include "kernels/common/lattice.h"

typedef struct tug_well {
  double k, lower, upper, force;
  double direction[3]; /* n, of length 1; zero for a length */
} tug_well;

typedef struct tug_reading {
  double position; /* q */
  double force;    /* -dU/dq */
  double energy;
  double virial[9]; /* what the sum of f x over unwrapped positions lacks */
} tug_reading;

/* Gives -dU/dD in `force`. A length of zero has no direction, and gets no force. */
TUG_INLINE tug_reading tug_well_read(const tug_well *well, const double d[3], double force[3]) {
  bool length = tug_dot(well->direction, well->direction) == 0;
  double q = length ? sqrt(tug_dot(d, d)) : tug_dot(d, well->direction);
  double below = fmax(well->lower - q, 0.0), above = fmax(q - well->upper, 0.0);
  tug_reading reading = {q,
                         well->k * (below - above) + well->force,
                         0.5 * well->k * (below * below + above * above) - well->force * q,
                         {0}};
  double per_length = length && q > 0 ? reading.force / q : 0;
  for (int c = 0; c < 3; c++)
    force[c] = length ? per_length * d[c] : reading.force * well->direction[c];
  return reading;
}

/* D = R - R_from. The buffers hold the first group's atoms, then those of `from`, if any. */
typedef struct tug_centers_job {
  tug_well well;
  int32_t count, first_count;
  const double *positions, *masses;
  double total_masses[2];
  double offset[3];    /* added to D: what making the groups whole moves it by */
  tug_lattice lattice; /* D is taken in its nearest image; all zeros leave it as it is */
  double *forces;
  tug_reading *result; /* in memory that the host can read */
} tug_centers_job;

TUG_INLINE double tug_centers_weight(const tug_centers_job *job, int32_t j) {
  return job->masses[j] / (j < job->first_count ? job->total_masses[0] : -job->total_masses[1]);
}

TUG_INLINE void tug_centers_weigh(const tug_centers_job *job, int32_t j, double sum[3]) {
  double weight = tug_centers_weight(job, j);
  for (int c = 0; c < 3; c++)
    sum[c] += weight * job->positions[j + (ptrdiff_t)c * job->count];
}

TUG_INLINE void tug_centers_settle(const tug_centers_job *job, const double sum[3],
                                   double force[3]) {
  double d[3], shift[3], n[3];
  for (int c = 0; c < 3; c++) {
    shift[c] = job->offset[c];
    d[c] = sum[c] + shift[c];
  }
  tug_lattice_nearest(&job->lattice, d, n);
  tug_images_add(&job->lattice.cell, n, shift);
  tug_reading reading = tug_well_read(&job->well, d, force);
  for (int i = 0; i < 9; i++)
    reading.virial[i] = force[i / 3] * shift[i % 3];
  *job->result = reading;
}

TUG_INLINE void tug_centers_share(const tug_centers_job *job, int32_t j, const double force[3]) {
  double weight = tug_centers_weight(job, j);
  for (int c = 0; c < 3; c++)
    job->forces[j + (ptrdiff_t)c * job->count] = weight * force[c];
}

/* For each atom, D = x - x0 on the chosen axes, less whole cell vectors. */
typedef struct tug_tethers_job {
  tug_well well;
  int32_t count;
  const double *positions;
  const double *references; /* x0, or NULL for the origin */
  double axes[3];           /* 1 or 0 */
  tug_cell cell;            /* all zeros leave D in its image */
  tug_cell reference_cell;  /* x0 keeps its fractions of this in `cell`; all zeros keep it still */
  double *forces;
  tug_reading *result; /* sums over the atoms, of q^2 for a length; the host can read it */
} tug_tethers_job;

enum { TUG_TETHER_SUMS = 12 };

TUG_INLINE void tug_tethers_pull(const tug_tethers_job *job, int32_t j, double *sums) {
  double d[3], x0[3] = {0, 0, 0}, shift[3] = {0, 0, 0}, fractions[3], n[3], force[3];
  tug_planar_get(job->positions, job->count, j, d);
  if (job->references)
    tug_planar_get(job->references, job->count, j, x0);
  for (int k = 0; k < 3; k++)
    fractions[k] = -tug_dot(job->reference_cell.reciprocal[k], x0);
  /* x0 is now split in two: what stays still, and what moves with the cell as images do. */
  tug_images_add(&job->reference_cell, fractions, x0);
  tug_images_add(&job->cell, fractions, shift);
  for (int c = 0; c < 3; c++)
    d[c] += shift[c] - x0[c];
  for (int k = 0; k < 3; k++)
    n[k] = tug_images_back(tug_dot(job->cell.reciprocal[k], d));
  tug_images_add(&job->cell, n, d);
  tug_images_add(&job->cell, n, shift);
  for (int c = 0; c < 3; c++)
    d[c] *= job->axes[c];
  tug_reading reading = tug_well_read(&job->well, d, force);
  tug_planar_put(job->forces, job->count, j, force);
  bool length = tug_dot(job->well.direction, job->well.direction) == 0;
  sums[0] += length ? reading.position * reading.position : reading.position;
  sums[1] += reading.force;
  sums[2] += reading.energy;
  for (int i = 0; i < 9; i++)
    sums[3 + i] += force[i / 3] * shift[i % 3];
}

TUG_INLINE void tug_tethers_settle(const tug_tethers_job *job, const double *sums) {
  job->result->position = sums[0];
  job->result->force = sums[1];
  job->result->energy = sums[2];
  for (int i = 0; i < 9; i++)
    job->result->virial[i] = sums[3 + i];
}

#endif
