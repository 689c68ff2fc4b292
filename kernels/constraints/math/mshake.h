/* M-SHAKE (Kraeutler, van Gunsteren and Huenenberger 2001): Newton's method on up to four coupled
 * bonds. Multiplier l gives the far atom of bond l the shift lambda_l old_l / mass, and the near
 * atom the opposite, so that
 *
 *   bond_k(lambda) = moved_k + sum_l coupling_kl lambda_l old_l.
 *
 * `size` is always a constant, 3 or 4: once inlined, the loops unroll and the arrays stay in
 * registers. Fewer bonds are padded with idle ones, so that a warp's groups share one path. */
#ifndef TUG_KERNELS_CONSTRAINTS_MATH_MSHAKE_H
#define TUG_KERNELS_CONSTRAINTS_MATH_MSHAKE_H

#include "kernels/common/inline.h"

#define TUG_UNROLLED TUG_INLINE __attribute__((always_inline))

/* An idle bond has zero vectors and zero length. */
typedef struct tug_mshake {
  double old[4][3];
  double bond[4][3]; /* in: after the free step; out: constrained */
  double length2[4];
  double coupling[4][4];
  double lambda[4]; /* in: zero */
} tug_mshake;

#define TUG_MSHAKE_IDLE                                                                            \
  {                                                                                                \
    {{0}}, {{0}}, {0}, {{0}}, {                                                                    \
      0                                                                                            \
    }                                                                                              \
  }

/* Solves m x = b, where b is column 3 of m, by the adjugate. */
TUG_UNROLLED void tug_solve3(double m[4][5], double x[4]) {
  double adjugate[3][3];
  for (int k = 0; k < 3; k++)
    tug_cross(m[(k + 1) % 3], m[(k + 2) % 3], adjugate[k]);
  double inverse = 1 / tug_dot(m[0], adjugate[0]);
  for (int k = 0; k < 3; k++)
    x[k] =
        (adjugate[0][k] * m[0][3] + adjugate[1][k] * m[1][3] + adjugate[2][k] * m[2][3]) * inverse;
}

/* Solves m x = b, where b is column 4 of m, pivoting on the largest magnitude. */
TUG_UNROLLED void tug_solve4(double m[4][5], double x[4]) {
  double inverse[4];
  for (int k = 0; k < 4; k++) {
    for (int row = k + 1; row < 4; row++) {
      bool larger = fabs(m[row][k]) > fabs(m[k][k]);
      for (int column = k; column < 5; column++) {
        double upper = m[k][column], lower = m[row][column];
        m[k][column] = larger ? lower : upper;
        m[row][column] = larger ? upper : lower;
      }
    }
    inverse[k] = 1 / m[k][k];
    for (int row = k + 1; row < 4; row++)
      for (int column = k + 1; column < 5; column++)
        m[row][column] -= m[row][k] * inverse[k] * m[k][column];
  }
  for (int k = 3; k >= 0; k--) {
    x[k] = m[k][4] * inverse[k];
    for (int row = 0; row < k; row++)
      m[row][4] -= m[row][k] * x[k];
  }
}

/* False if it has not converged after `iterations` steps. A NaN never converges. */
TUG_UNROLLED bool tug_mshake_solve(tug_mshake *system, int size, double tolerance, int iterations) {
  for (int iteration = 0;; iteration++) {
    double m[4][5], step[4], sum = 0;
    bool converged = true;
    for (int k = 0; k < size; k++) {
      m[k][size] = (system->length2[k] - tug_dot(system->bond[k], system->bond[k])) / 2;
      converged &= fabs(m[k][size]) <= tolerance * system->length2[k];
      sum += m[k][size];
    }
    if (converged || iteration == iterations || !isfinite(sum))
      return converged;

    for (int k = 0; k < size; k++) {
      for (int l = 0; l < size; l++)
        m[k][l] = system->coupling[k][l] * tug_dot(system->bond[k], system->old[l]);
      if (system->length2[k] == 0)
        m[k][k] = 1;
    }
    if (size == 3)
      tug_solve3(m, step);
    else
      tug_solve4(m, step);

    for (int l = 0; l < size; l++) {
      system->lambda[l] += step[l];
      for (int k = 0; k < size; k++) {
        double along = system->length2[k] == 0 ? 0 : system->coupling[k][l] * step[l];
        for (int c = 0; c < 3; c++)
          system->bond[k][c] += along * system->old[l][c];
      }
    }
  }
}

#endif
