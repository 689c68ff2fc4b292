/* The periodic cell. Everywhere, nine numbers are the vectors a, b, c in turn, and a zero vector
 * marks an axis that is not periodic. */
#ifndef TUG_KERNELS_COMMON_CELL_H
#define TUG_KERNELS_COMMON_CELL_H

#include "kernels/common/inline.h"

typedef struct tug_cell {
  double vector[3][3];
  double reciprocal[3][3]; /* reciprocal[k] . x is x's fraction of vector[k]; 0 if not periodic */
} tug_cell;

/* Halves round up, on CPU and GPU alike. */
TUG_INLINE double tug_round(double x) {
  return floor(x + 0.5);
}

/* False if the periodic vectors are not finite, or not independent. The reciprocal vectors are
 * G^-1 H for the metric G, which also serves cells with one or two periodic axes. */
TUG_INLINE bool tug_cell_make(const double vectors[9], tug_cell *cell) {
  double metric[3][3], adjugate[3][3], diagonal = 1;
  for (int i = 0; i < 9; i++)
    cell->vector[i / 3][i % 3] = vectors[i];
  for (int i = 0; i < 3; i++) {
    for (int j = 0; j < 3; j++)
      metric[i][j] = tug_dot(cell->vector[i], cell->vector[j]);
    if (metric[i][i] == 0)
      metric[i][i] = 1;
    diagonal *= metric[i][i];
  }
  for (int i = 0; i < 3; i++)
    tug_cross(metric[(i + 1) % 3], metric[(i + 2) % 3], adjugate[i]);
  double determinant = tug_dot(metric[0], adjugate[0]);
  for (int i = 0; i < 3; i++)
    for (int c = 0; c < 3; c++)
      cell->reciprocal[i][c] = (adjugate[i][0] * vectors[c] + adjugate[i][1] * vectors[3 + c] +
                                adjugate[i][2] * vectors[6 + c]) /
                               determinant;
  return determinant > 1e-12 * diagonal && diagonal < HUGE_VAL;
}

/* x += n[0] a + n[1] b + n[2] c */
TUG_INLINE void tug_cell_shift(const double vectors[9], const double n[3], double x[3]) {
  for (int c = 0; c < 3; c++)
    x[c] += n[0] * vectors[c] + n[1] * vectors[3 + c] + n[2] * vectors[6 + c];
}

/* The whole cell vectors in d: d minus them lies in the parallelepiped around the origin. */
TUG_INLINE void tug_cell_images(const tug_cell *cell, const double d[3], double n[3]) {
  for (int k = 0; k < 3; k++)
    n[k] = tug_round(tug_dot(cell->reciprocal[k], d));
}

#endif
