#ifndef TUG_KERNELS_BINNING_MATH_POINTS_H
#define TUG_KERNELS_BINNING_MATH_POINTS_H

#include "kernels/common/inline.h"

#include <mdtug/binning.h>

/* The stride must have been filled in. */
TUG_INLINE int32_t tug_points_locate(const tug_points *points, const tug_grid *grid, int32_t atom) {
  double x[3];
  for (int c = 0; c < 3; c++) {
    const void *at = (const char *)points->axis[c] + (ptrdiff_t)atom * points->stride;
    x[c] = points->single ? *(const float *)at : *(const double *)at;
  }
  return tug_grid_locate(grid, x);
}

#endif
