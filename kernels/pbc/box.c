#include "kernels/pbc/box.h"

#include <string.h>

tug_box tug_box_make(const tug_cell *cell, tug_pbc_shape shape) {
  tug_box box = {0};
  if (shape == TUG_PBC_PARALLELEPIPED) {
    memcpy(box.axis, cell->reciprocal, sizeof box.axis);
    return box;
  }
  double edges[3][3]; /* Gram-Schmidt */
  for (int k = 0; k < 3; k++) {
    memcpy(edges[k], cell->vector[k], sizeof edges[k]);
    for (int before = 0; before < k; before++)
      for (int c = 0; c < 3; c++)
        edges[k][c] -= tug_dot(box.axis[before], cell->vector[k]) * edges[before][c];
    double edge2 = tug_dot(edges[k], edges[k]);
    for (int c = 0; edge2 > 0 && c < 3; c++)
      box.axis[k][c] = edges[k][c] / edge2;
  }
  box.lean[0] = tug_dot(box.axis[1], cell->vector[2]);
  box.lean[1] = tug_dot(box.axis[0], cell->vector[2]);
  box.lean[2] = tug_dot(box.axis[0], cell->vector[1]);
  return box;
}
