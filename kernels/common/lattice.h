/* Choosing periodic images. Every function gives the whole numbers n to add, as x + n . cell.
 *
 * The CPU and the GPU must choose alike even at a tie, so each fused multiply-add is written out,
 * and the compilers are told to add none of their own. */
#ifndef TUG_KERNELS_COMMON_LATTICE_H
#define TUG_KERNELS_COMMON_LATTICE_H

#include "kernels/common/cell.h"

#include <mdtug/base.h>

enum { TUG_FACE_PAIRS = 7 }; /* the most that the region nearest to a lattice point can have */

/* A lattice vector to a neighbour that shares a face of that region. */
typedef struct tug_neighbor {
  double vector[3];
  double dual[3]; /* vector / |vector|^2 */
  double images[3];
} tug_neighbor;

typedef struct tug_lattice {
  tug_cell cell;
  double inner_radius2; /* anything shorter is its own nearest image */
  bool skewed;          /* if not, rounding fractions finds the nearest image */
  tug_neighbor neighbors[TUG_FACE_PAIRS];
} tug_lattice;

/* For the host. Fails if the cell is flat or not finite. */
tug_status tug_lattice_make(const double vectors[9], tug_lattice *lattice, tug_error *error);

/* A box that tiles space. Along c, then b, then a, it takes off rnd(axis . d) cell vectors; `lean`
 * is what a step along c does to axis 1 and to axis 0, and a step along b to axis 0. */
typedef struct tug_box {
  double axis[3][3], lean[3];
} tug_box;

TUG_INLINE double tug_fused_dot(const double a[3], const double b[3]) {
  return fma(a[2], b[2], fma(a[1], b[1], a[0] * b[0]));
}

/* -rnd(fraction); 0 for what is not finite or would not fit an image count. */
TUG_INLINE double tug_images_back(double fraction) {
  return fabs(fraction) < 1e9 ? -tug_round(fraction) : 0;
}

TUG_INLINE bool tug_images_any(const double n[3]) {
  return (n[0] != 0) | (n[1] != 0) | (n[2] != 0);
}

TUG_INLINE void tug_images_add(const tug_cell *cell, const double n[3], double x[3]) {
  for (int c = 0; c < 3; c++)
    x[c] = fma(n[0], cell->vector[0][c],
               fma(n[1], cell->vector[1][c], fma(n[2], cell->vector[2][c], x[c])));
}

TUG_INLINE void tug_box_images(const tug_box *box, const double d[3], double n[3]) {
  n[2] = tug_images_back(tug_fused_dot(box->axis[2], d));
  n[1] = tug_images_back(fma(n[2], box->lean[0], tug_fused_dot(box->axis[1], d)));
  n[0] = tug_images_back(
      fma(n[1], box->lean[2], fma(n[2], box->lean[1], tug_fused_dot(box->axis[0], d))));
}

/* Moves d into the parallelepiped around the origin. */
TUG_INLINE void tug_lattice_round(const tug_lattice *lattice, double d[3], double n[3]) {
  for (int k = 0; k < 3; k++)
    n[k] = tug_images_back(tug_fused_dot(lattice->cell.reciprocal[k], d));
  tug_images_add(&lattice->cell, n, d);
}

/* Steps d through any face that it lies beyond, and counts the steps into n. Each step shortens d,
 * and the neighbours are nearly orthogonal, so two or three sweeps are the rule. */
TUG_INLINE void tug_lattice_shorten(const tug_lattice *lattice, double d[3], double n[3]) {
  bool moved = lattice->skewed;
  for (int sweep = 0; moved && sweep < 64 && tug_fused_dot(d, d) > lattice->inner_radius2;
       sweep++) {
    moved = false;
    for (int k = 0; k < TUG_FACE_PAIRS; k++) {
      const tug_neighbor *neighbor = &lattice->neighbors[k];
      double along = tug_fused_dot(neighbor->dual, d);
      if (!(fabs(along) > 0.5 + 0x1p-40))
        continue;
      double steps = tug_images_back(along);
      for (int c = 0; c < 3; c++) {
        d[c] = fma(steps, neighbor->vector[c], d[c]);
        n[c] = fma(steps, neighbor->images[c], n[c]);
      }
      moved = true;
    }
  }
}

/* Replaces d by its shortest image. False if it was plainly that already. */
TUG_INLINE bool tug_lattice_nearest(const tug_lattice *lattice, double d[3], double n[3]) {
  n[0] = n[1] = n[2] = 0;
  if (tug_fused_dot(d, d) < lattice->inner_radius2)
    return false;
  tug_lattice_round(lattice, d, n);
  tug_lattice_shorten(lattice, d, n);
  return true;
}

/* Lattice unwrapping. With u = w + H n from the frame before, H^-1 u holds both that frame's
 * fractions and its count, so n' = n - rnd(H'^-1 w' - H^-1 w) = -rnd(H'^-1 w' - H^-1 u). */
TUG_INLINE void tug_lattice_follow(const tug_cell *cell, const tug_cell *cell_before,
                                   const double w[3], const double u_before[3], double n[3]) {
  for (int k = 0; k < 3; k++)
    n[k] = tug_images_back(tug_fused_dot(cell->reciprocal[k], w) -
                           tug_fused_dot(cell_before->reciprocal[k], u_before));
}

#endif
