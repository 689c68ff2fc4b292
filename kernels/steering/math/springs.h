/* A spring or a pair of walls on each atom. With D = x - x0 on the chosen axes, less whole cell
 * vectors, and q = |D|, or D.n along a direction:
 *
 *   U = sum over the atoms of k (max(lower - q, 0)^2 + max(q - upper, 0)^2) / 2 */
#ifndef TUG_KERNELS_STEERING_MATH_SPRINGS_H
#define TUG_KERNELS_STEERING_MATH_SPRINGS_H

#include "kernels/common/atoms.h"
#include "kernels/common/lattice.h"

typedef struct tug_well {
  double k, lower, upper; /* a wall that is NaN is absent */
} tug_well;

/* How q follows from a position. */
typedef struct tug_springs_frame {
  double direction[3];     /* n, of length 1; zero for a length */
  double axes[3];          /* 1 or 0 */
  tug_cell cell;           /* all zeros leave D in its image */
  tug_cell reference_cell; /* x0 keeps its fractions of this in `cell`; all zeros keep it still */
} tug_springs_frame;

/* Sums over the atoms. */
typedef struct tug_springs_reading {
  double position;  /* of q along a direction, or else of q^2 */
  double force;     /* of -dU/dq */
  double energy;    /* U */
  double virial[9]; /* what the sum of f x over unwrapped positions lacks */
} tug_springs_reading;

enum { TUG_SPRINGS_SUMS = sizeof(tug_springs_reading) / sizeof(double) };

typedef struct tug_springs_job {
  tug_well well;
  tug_springs_frame frame;
  int32_t count;
  const double *positions;
  const double *references; /* x0, or NULL for the origin */
  double *forces;
  double *sums; /* a tug_springs_reading, in memory that the host can read */
} tug_springs_job;

/* Turns x into D, and gives in `shift` the part of D - x that moves with the cell. */
TUG_INLINE void tug_springs_displace(const tug_springs_frame *frame, double x0[3], double x[3],
                                     double shift[3]) {
  double fractions[3], n[3];
  for (int k = 0; k < 3; k++)
    fractions[k] = -tug_dot(frame->reference_cell.reciprocal[k], x0);
  /* x0 is now split in two: what stays still, and what moves with the cell as images do. */
  tug_images_add(&frame->reference_cell, fractions, x0);
  tug_images_add(&frame->cell, fractions, shift);
  for (int c = 0; c < 3; c++)
    x[c] += shift[c] - x0[c];
  for (int k = 0; k < 3; k++)
    n[k] = tug_images_back(tug_dot(frame->cell.reciprocal[k], x));
  tug_images_add(&frame->cell, n, x);
  tug_images_add(&frame->cell, n, shift);
  for (int c = 0; c < 3; c++)
    x[c] *= frame->axes[c];
}

/* A length of zero has no direction, and gets no force. */
TUG_INLINE void tug_springs_pull(const tug_springs_job *job, int32_t j, double *sums) {
  const double *direction = job->frame.direction;
  double d[3], x0[3] = {0, 0, 0}, shift[3] = {0, 0, 0}, force[3];
  tug_planar_get(job->positions, job->count, j, d);
  if (job->references)
    tug_planar_get(job->references, job->count, j, x0);
  tug_springs_displace(&job->frame, x0, d, shift);
  bool length = tug_dot(direction, direction) == 0;
  double q = length ? sqrt(tug_dot(d, d)) : tug_dot(d, direction);
  double below = fmax(job->well.lower - q, 0.0), above = fmax(q - job->well.upper, 0.0);
  double along = job->well.k * (below - above), per_length = length && q > 0 ? along / q : 0;
  for (int c = 0; c < 3; c++)
    force[c] = length ? per_length * d[c] : along * direction[c];
  tug_planar_put(job->forces, job->count, j, force);
  sums[0] += length ? q * q : q;
  sums[1] += along;
  sums[2] += 0.5 * job->well.k * (below * below + above * above);
  for (int i = 0; i < 9; i++)
    sums[3 + i] += force[i / 3] * shift[i % 3];
}

#endif
