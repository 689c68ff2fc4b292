/* Image counts for coordinates that come with none. An atom whose fraction of a cell vector changes
 * by more than a half between two frames is taken to have crossed the boundary.
 *
 * When a cell gets too skewed, LAMMPS and GROMACS flip it: they add one of its vectors to another.
 * The lattice is the same, but fractions and counts are then in another basis. */
#ifndef TUG_KERNELS_COMMON_IMAGES_H
#define TUG_KERNELS_COMMON_IMAGES_H

#include "kernels/common/cell.h"

typedef struct tug_cell_change {
  tug_cell before, after; /* both in the basis of the later frame */
  double basis[3][3];     /* [k][i]: how many of the later vector k make the earlier vector i */
  bool flipped;
} tug_cell_change;

/* The nearest whole number; 0 for what is not finite or would not fit an image count. */
TUG_INLINE double tug_whole_images(double value) {
  return fabs(value) < 1e9 ? tug_round(value) : 0;
}

/* Two bases of one lattice, with the same handedness, are related by whole numbers of determinant
 * 1. A cell that has changed in any other way is taken to have been deformed. */
TUG_INLINE tug_cell_change tug_cell_compare(const tug_cell *before, const tug_cell *after) {
  tug_cell_change change = {*before, *after, {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}, false};
  double basis[3][3], inverse[3][3]; /* inverse[k][i]: how many of earlier i make later k */
  bool differs = false;
  for (int k = 0; k < 3; k++) {
    bool periodic = tug_dot(after->vector[k], after->vector[k]) > 0;
    for (int i = 0; i < 3; i++) {
      basis[k][i] =
          periodic ? tug_whole_images(tug_dot(after->reciprocal[k], before->vector[i])) : i == k;
      differs |= basis[k][i] != (i == k);
    }
  }
  for (int k = 0; k < 3; k++)
    tug_cross(basis[(k + 1) % 3], basis[(k + 2) % 3], inverse[k]);
  change.flipped = differs && tug_dot(basis[0], inverse[0]) == 1;
  for (int k = 0; k < 3 && change.flipped; k++)
    for (int c = 0; c < 3; c++) {
      const double vectors[3] = {before->vector[0][c], before->vector[1][c], before->vector[2][c]};
      const double rows[3] = {before->reciprocal[0][c], before->reciprocal[1][c],
                              before->reciprocal[2][c]};
      change.before.vector[k][c] = tug_dot(inverse[k], vectors);
      change.before.reciprocal[k][c] = tug_dot(basis[k], rows);
      change.basis[k][c] = basis[k][c];
    }
  return change;
}

/* Updates the counts n of an atom that has gone from `then` to `now`, so that its unwrapped
 * position, x + n . cell, does not jump. */
TUG_INLINE void tug_images_track(const tug_cell_change *change, const double then[3],
                                 const double now[3], int32_t n[3]) {
  const double earlier[3] = {(double)n[0], (double)n[1], (double)n[2]};
  for (int k = 0; k < 3; k++) {
    double jump =
        tug_dot(change->after.reciprocal[k], now) - tug_dot(change->before.reciprocal[k], then);
    n[k] = (int32_t)(tug_whole_images(tug_dot(change->basis[k], earlier)) - tug_whole_images(jump));
  }
}

#endif
