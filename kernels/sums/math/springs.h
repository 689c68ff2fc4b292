/* A spring or a pair of walls on each atom. With D = x - x0 on the chosen axes, less whole cell
 * vectors, and q = |D|, or D.n along a direction:
 *
 *   U = sum over the atoms of k (max(lower - q, 0)^2 + max(q - upper, 0)^2) / 2
 *
 * The sums and the gradient are those of k = 1, so that k need be known only with the reply. */
#ifndef TUG_KERNELS_SUMS_MATH_SPRINGS_H
#define TUG_KERNELS_SUMS_MATH_SPRINGS_H

#include "kernels/common/lattice.h"

/* How q follows from a position. */
typedef struct tug_springs_frame {
  double direction[3];     /* n, of length 1; zero for a length */
  double axes[3];          /* 1 or 0 */
  int32_t periodic;        /* 0 leaves D in its image */
  int32_t scales;          /* x0 keeps its fractions of `reference_cell` as the cell changes */
  tug_cell reference_cell; /* in the basis of the present cell */
} tug_springs_frame;

/* The walls are here until step `origin`, and then move for `steps` steps. A wall that is NaN is
 * absent, and NaN steps never end. */
typedef struct tug_walls {
  double lower, upper, velocity, origin, steps;
} tug_walls;

typedef struct tug_springs {
  tug_springs_frame frame;
  tug_walls walls;
} tug_springs;

enum {
  TUG_SPRINGS_POSITION = 1, /* of q along a direction, or else of q^2 */
  TUG_SPRINGS_FORCE,        /* of -dU/dq */
  TUG_SPRINGS_ENERGY,
  TUG_SPRINGS_NET_FORCE,
  TUG_SPRINGS_VIRIAL = TUG_SPRINGS_NET_FORCE + 3,
  TUG_SPRINGS_TOTALS = TUG_SPRINGS_VIRIAL + 9
};

/* Gives D, and in `shift` the part of D - x that moves with the cell. */
TUG_INLINE void tug_springs_displace(const tug_springs_frame *frame, const tug_cell *cell,
                                     const double reference[3], const double x[3], double d[3],
                                     double shift[3]) {
  double x0[3] = {reference[0], reference[1], reference[2]}, n[3];
  if (frame->scales) {
    for (int k = 0; k < 3; k++)
      n[k] = -tug_dot(frame->reference_cell.reciprocal[k], x0);
    /* x0 is now split in two: what stays still, and what moves with the cell as images do. */
    tug_images_add(&frame->reference_cell, n, x0);
    tug_images_add(cell, n, shift);
  }
  for (int c = 0; c < 3; c++)
    d[c] = x[c] + (shift[c] - x0[c]);
  if (frame->periodic) {
    for (int k = 0; k < 3; k++)
      n[k] = tug_images_back(tug_dot(cell->reciprocal[k], d));
    tug_images_add(cell, n, d);
    tug_images_add(cell, n, shift);
  }
  for (int c = 0; c < 3; c++)
    d[c] *= frame->axes[c];
}

/* Adds one atom to the sums, and gives its force. A length of zero has no direction, and gets no
 * force. A fixed atom's force is dropped, and so only its shift counts for the virial. */
TUG_INLINE void tug_springs_add(const tug_springs *springs, const tug_cell *cell, double step,
                                const double reference[3], const double x[3], bool fixed,
                                double force[3], double *sums) {
  const double *direction = springs->frame.direction;
  const tug_walls *walls = &springs->walls;
  double d[3], shift[3] = {0, 0, 0};
  tug_springs_displace(&springs->frame, cell, reference, x, d, shift);
  double travel = walls->velocity * fmin(fmax(step - walls->origin, 0.0), walls->steps);
  bool length = tug_dot(direction, direction) == 0;
  double q = length ? sqrt(tug_dot(d, d)) : tug_dot(d, direction);
  double below = fmax(walls->lower + travel - q, 0.0);
  double above = fmax(q - (walls->upper + travel), 0.0);
  double along = below - above;
  /* A plain spring is spared the division. */
  double per_length = !length || !(q > 0) ? 0 : along == -q ? -1 : along / q;
  sums[TUG_SPRINGS_POSITION] += length ? q * q : q;
  sums[TUG_SPRINGS_FORCE] += along;
  sums[TUG_SPRINGS_ENERGY] += 0.5 * (below * below + above * above);
  for (int a = 0; a < 3; a++) {
    force[a] = length ? per_length * d[a] : along * direction[a];
    sums[TUG_SPRINGS_NET_FORCE + a] += fixed ? 0 : force[a];
    for (int b = 0; b < 3; b++)
      sums[TUG_SPRINGS_VIRIAL + 3 * a + b] += force[a] * (fixed ? shift[b] : x[b] + shift[b]);
  }
}

#endif
