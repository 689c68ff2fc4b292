/* Sums that are polynomials in the positions, with a weight w for each atom.
 *
 *   centre    R = sum w x                                 force on an atom: w F
 *   moments   sum w y, sum w y y, sum w y r               w (F + a y + M r)
 *
 * Here y is x in the image that makes the atoms whole, and r is the atom's reference position. */
#ifndef TUG_KERNELS_SUMS_MATH_MOMENTS_H
#define TUG_KERNELS_SUMS_MATH_MOMENTS_H

#include "kernels/common/lattice.h"

/* The sums over the atoms that are not fixed give the virial. */
enum {
  TUG_CENTER_POSITION = 1,
  TUG_CENTER_FREE_WEIGHT = 4,
  TUG_CENTER_FREE_POSITION = 5,
  TUG_CENTER_TOTALS = 8
};

enum {
  TUG_MOMENTS_FIRST = 1,
  TUG_MOMENTS_SECOND = 4,       /* at tug_symmetric_place */
  TUG_MOMENTS_CORRELATION = 10, /* y_a r_b at 3 a + b */
  TUG_MOMENTS_TOTALS = 19
};

/* F, a and M. */
enum { TUG_MOMENTS_F = 0, TUG_MOMENTS_A = 3, TUG_MOMENTS_M = 4, TUG_MOMENTS_FACTORS = 13 };

/* xx, yy, zz, xy, xz, yz. */
TUG_INLINE int tug_symmetric_place(int a, int b) {
  return a == b ? a : 2 + a + b;
}

TUG_INLINE void tug_center_add(double weight, const double x[3], bool fixed, double *sums) {
  double free_weight = fixed ? 0 : weight;
  sums[TUG_CENTER_FREE_WEIGHT] += free_weight;
  for (int c = 0; c < 3; c++) {
    sums[TUG_CENTER_POSITION + c] += weight * x[c];
    sums[TUG_CENTER_FREE_POSITION + c] += free_weight * x[c];
  }
}

TUG_INLINE void tug_moments_add(double weight, const double y[3], const double reference[3],
                                double *sums) {
  for (int a = 0; a < 3; a++) {
    double weighted = weight * y[a];
    sums[TUG_MOMENTS_FIRST + a] += weighted;
    for (int b = 0; b < 3; b++) {
      if (b >= a)
        sums[TUG_MOMENTS_SECOND + tug_symmetric_place(a, b)] += weighted * y[b];
      sums[TUG_MOMENTS_CORRELATION + 3 * a + b] += weighted * reference[b];
    }
  }
}

TUG_INLINE double tug_moments_force(const double *factors, double weight, const double y[3],
                                    const double reference[3], int c) {
  return weight * (factors[TUG_MOMENTS_F + c] + factors[TUG_MOMENTS_A] * y[c] +
                   tug_dot(&factors[TUG_MOMENTS_M + 3 * c], reference));
}

#endif
