/* A grid of bins over space, and the walk over a bin's neighbours. Lengths are in angstrom. The
 * inline functions work in host code and in CUDA device code. Link with libmdtug_kernels. */
#ifndef MDTUG_GRID_H
#define MDTUG_GRID_H

#include <mdtug/base.h>

#include <math.h>

#ifdef __cplusplus
extern "C" {
#endif

#ifdef __CUDACC__
#define TUG_GRID_INLINE static inline __host__ __device__
#else
#define TUG_GRID_INLINE static inline
#endif

/* A plain value, filled by tug_grid_make: copy it freely, also into a kernel's arguments. Its
 * layout will not change. Bin (i, j, k) has the number i + bins[0] * (j + bins[1] * k). */
typedef struct tug_grid {
  int32_t bin_count;
  int32_t neighbour_count; /* the steps of the walk: see tug_grid_neighbour */
  int32_t bins[3];
  int32_t reach[3]; /* how many bins the cutoff spans */
  int32_t periodic[3];
  double cell[3][3];
  double normal[3][3]; /* normal[k] . x - offset[k] runs from 0 to 1 across the grid */
  double offset[3];
} tug_grid;

/* Makes the finest grid of at most `max_bins` bins that are no thinner than `cutoff`, unless the
 * whole cell is. The number of atoms is a good `max_bins`.
 *
 * `cell` holds the vectors a, b, c in turn. A zero vector is an axis that is not periodic, and NULL
 * is no cell at all. Along such axes the grid covers the box from `low` to `high`. That box is only
 * a hint: atoms outside it go to the outermost bins, and their neighbours are still found. If it is
 * NULL, those axes have one bin. */
TUG_API tug_status tug_grid_make(const double cell[9], const double low[3], const double high[3],
                                 double cutoff, int32_t max_bins, tug_grid *grid, tug_error *error);

TUG_GRID_INLINE double tug_grid_fraction(const tug_grid *grid, int axis, const double x[3]) {
  const double *normal = grid->normal[axis];
  return normal[0] * x[0] + normal[1] * x[1] + normal[2] * x[2] - grid->offset[axis];
}

/* The bin of a point in any periodic image; `bin_count` if the point is not finite. */
TUG_GRID_INLINE int32_t tug_grid_locate(const tug_grid *grid, const double x[3]) {
  int32_t bin = 0;
  for (int axis = 2; axis >= 0; axis--) {
    double fraction = tug_grid_fraction(grid, axis, x);
    if (!(fabs(fraction) < HUGE_VAL))
      return grid->bin_count;
    if (grid->periodic[axis])
      fraction -= floor(fraction);
    int32_t bins = grid->bins[axis];
    double place = fraction * bins;
    bin = bin * bins + (place <= 0 ? 0 : place >= bins ? bins - 1 : (int32_t)place);
  }
  return bin;
}

/* Moves a point of `bin` into that bin, by whole cell vectors. It picks the image nearest to the
 * bin's middle, so rounding cannot leave a point on a face at the far side of the cell. */
TUG_GRID_INLINE void tug_grid_wrap(const tug_grid *grid, int32_t bin, double x[3]) {
  for (int axis = 0; axis < 3; bin /= grid->bins[axis++]) {
    double middle = (bin % grid->bins[axis] + 0.5) / grid->bins[axis];
    double images = floor(tug_grid_fraction(grid, axis, x) - middle + 0.5);
    for (int c = 0; c < 3; c++)
      x[c] -= images * grid->cell[axis][c];
  }
}

/* Step `step`, from 0 to below `neighbour_count`, of the walk around `bin`, itself included.
 * Returns a bin, or -1 for a step to skip. There are two ways to walk:
 *
 * - With `shift`, for points that tug_grid_wrap has moved. Add `shift` to the points of the bin
 *   returned. Every periodic image within the cutoff is met exactly once, in any cell, however
 *   small or skewed. A bin may come several times, with different shifts.
 * - With NULL, for callers that take the nearest image themselves. No bin comes twice. */
TUG_GRID_INLINE int32_t tug_grid_neighbour(const tug_grid *grid, int32_t bin, int32_t step,
                                           double shift[3]) {
  int32_t neighbour = 0, stride = 1;
  if (shift)
    shift[0] = shift[1] = shift[2] = 0;
  for (int axis = 0; axis < 3; axis++) {
    int32_t bins = grid->bins[axis], span = 2 * grid->reach[axis] + 1;
    int32_t place = bin % bins + step % span - grid->reach[axis];
    int32_t images = place < 0 ? (place + 1) / bins - 1 : place / bins;
    if (grid->periodic[axis] ? !shift && step % span >= bins : images != 0)
      return -1;
    for (int c = 0; shift && c < 3; c++)
      shift[c] += images * grid->cell[axis][c];
    neighbour += stride * (place - images * bins);
    stride *= bins;
    bin /= bins;
    step /= span;
  }
  return neighbour;
}

#ifdef __cplusplus
}
#endif
#endif
