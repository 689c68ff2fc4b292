#include <mdtug/grid.h>

#include "hook/base/error.h"
#include "kernels/common/cell.h"

#include <string.h>

enum { MOST_BINS = 1 << 30, MOST_REACH = 100 };

/* Bins are this much thicker than the cutoff, so that rounding at a face loses no pair. */
static const double margin = 1 + 1e-9;

/* A unit vector at right angles to the nonzero ones among `taken`, which are not all three. */
static void find_open_direction(double taken[3][3], double direction[3]) {
  tug_cell span;
  tug_cell_make((const double *)taken, &span);
  double longest = 0;
  for (int c = 0; c < 3; c++) {
    double rest[3] = {c == 0, c == 1, c == 2};
    double along[3] = {-span.reciprocal[0][c], -span.reciprocal[1][c], -span.reciprocal[2][c]};
    tug_cell_shift((const double *)taken, along, rest);
    double length = sqrt(tug_dot(rest, rest));
    if (length <= longest)
      continue;
    longest = length;
    for (int i = 0; i < 3; i++)
      direction[i] = rest[i] / length;
  }
}

/* Lays an axis that is not periodic across the box, and returns the grid's thickness along it. */
static double span_box(tug_grid *grid, int axis, const double direction[3], const double low[3],
                       const double high[3], double cutoff) {
  double from = 0, to = 0;
  for (int c = 0; low && high && c < 3; c++) {
    from += fmin(direction[c] * low[c], direction[c] * high[c]);
    to += fmax(direction[c] * low[c], direction[c] * high[c]);
  }
  double thickness = to - from < cutoff ? cutoff : to - from;
  for (int c = 0; c < 3; c++)
    grid->normal[axis][c] = direction[c] / thickness;
  grid->offset[axis] = from / thickness;
  return thickness;
}

static void divide(tug_grid *grid, const double thickness[3], double cutoff, int32_t max_bins) {
  double bins[3], most = fmin(max_bins, MOST_BINS);
  double width = fmax(cutoff * margin, fmax(thickness[0], fmax(thickness[1], thickness[2])) / most);
  do {
    for (int axis = 0; axis < 3; axis++)
      bins[axis] = fmax(1, floor(thickness[axis] / width));
    width *= 1.02;
  } while (bins[0] * bins[1] * bins[2] > most);
  for (int axis = 0; axis < 3; axis++)
    grid->bins[axis] = (int32_t)bins[axis];
  grid->bin_count = grid->bins[0] * grid->bins[1] * grid->bins[2];
}

static tug_status set_reach(tug_grid *grid, const double thickness[3], double cutoff,
                            tug_error *error) {
  grid->neighbour_count = 1;
  for (int axis = 0; axis < 3; axis++) {
    double reach = grid->bins[axis] > 1;
    if (grid->periodic[axis] && grid->bins[axis] == 1)
      reach = ceil(cutoff * margin / thickness[axis]);
    if (reach > MOST_REACH)
      return TUG_FAIL(error, TUG_ERROR_INPUT,
                      "the cutoff %g is over %d times the cell's thickness of %g along %c", cutoff,
                      MOST_REACH, thickness[axis], "abc"[axis]);
    grid->reach[axis] = (int32_t)reach;
    grid->neighbour_count *= 2 * grid->reach[axis] + 1;
  }
  return TUG_OK;
}

tug_status tug_grid_make(const double cell[9], const double low[3], const double high[3],
                         double cutoff, int32_t max_bins, tug_grid *grid, tug_error *error) {
  if (!grid)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "the grid is NULL");
  if (!(cutoff >= 1e-100 && cutoff <= 1e100))
    return TUG_FAIL(error, TUG_ERROR_INPUT, "the cutoff is %g: it must be positive and finite",
                    cutoff);
  if (max_bins < 0)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "max_bins is negative (%d)", max_bins);
  for (int c = 0; low && high && c < 3; c++)
    if (!(fabs(low[c]) <= 1e100 && fabs(high[c]) <= 1e100))
      return TUG_FAIL(error, TUG_ERROR_INPUT, "the box from %g to %g along %c is not finite",
                      low[c], high[c], "xyz"[c]);
  tug_cell periodic;
  if (!tug_cell_make(cell ? cell : (const double[9]){0}, &periodic))
    return TUG_FAIL(error, TUG_ERROR_INPUT, "the cell's vectors are not finite and independent");

  tug_grid made = {0};
  double taken[3][3], thickness[3];
  memcpy(made.cell, periodic.vector, sizeof made.cell);
  memcpy(made.normal, periodic.reciprocal, sizeof made.normal);
  memcpy(taken, periodic.vector, sizeof taken);
  for (int axis = 0; axis < 3; axis++) {
    made.periodic[axis] = tug_dot(made.cell[axis], made.cell[axis]) > 0;
    if (made.periodic[axis]) {
      thickness[axis] = 1 / sqrt(tug_dot(made.normal[axis], made.normal[axis]));
      continue;
    }
    double direction[3] = {0};
    find_open_direction(taken, direction);
    memcpy(taken[axis], direction, sizeof direction);
    thickness[axis] = span_box(&made, axis, direction, low, high, cutoff);
  }
  divide(&made, thickness, cutoff, max_bins ? max_bins : 1);
  TUG_TRY(set_reach(&made, thickness, cutoff, error));
  *grid = made;
  return TUG_OK;
}
