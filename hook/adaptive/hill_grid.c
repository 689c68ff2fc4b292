/* A hill is a Gaussian g that is lowered and stretched to reach 0 where g = exp(-6.25), at about
 * 3.5 sigma, as PLUMED's is:
 *
 *   height max(g - FLOOR, 0) / (1 - FLOOR)
 *
 * A cubic B-spline widens its coefficients by a variance of spacing^2 / 3, so they are taken from a
 * Gaussian that is narrower by just that. */
#include "hook/adaptive/hill_grid.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { AXES = TUG_ADAPTIVE_AXES, REACH = 15, MOST_SPAN = 2 * REACH + 2, LEAST_AROUND = MOST_SPAN };
static const double FLOOR = 0.0019304541362277093;
static const double FARTHEST_POINT = 0x1p50;

static double volume(const tug_point_box *box) {
  double points = 1;
  for (int a = 0; a < AXES; a++)
    points *= (double)(box->end[a] - box->first[a]);
  return points;
}

tug_status tug_hill_grid_make(const tug_history_header *header, tug_hill_grid *grid,
                              tug_error *error) {
  *grid = (tug_hill_grid){.first_axis = AXES - (int)header->axis_count, .around = {1, 1, 1}};
  double points = 1;
  for (int a = grid->first_axis; a < AXES; a++) {
    const tug_history_axis *axis = &header->axes[a - grid->first_axis];
    double around = fmax(ceil(TUG_POINTS_PER_SIGMA * axis->period / axis->width), LEAST_AROUND);
    points *= around;
    grid->sigma[a] = axis->width;
    grid->spacing[a] = axis->period ? axis->period / around : axis->width / TUG_POINTS_PER_SIGMA;
    grid->around[a] = axis->period ? (int64_t)fmin(around, TUG_MOST_HILL_POINTS) : 0;
  }
  if (points > TUG_MOST_HILL_POINTS)
    return TUG_FAIL(error, TUG_ERROR_INPUT,
                    "with this sigma the grid would have %.3g points, and it may have %d; sigma is "
                    "in degrees for an angle",
                    points, TUG_MOST_HILL_POINTS);
  return TUG_OK;
}

void tug_hill_grid_clear(tug_hill_grid *grid) {
  free(grid->coefficients);
  grid->coefficients = NULL;
}

int64_t tug_hill_grid_points(const tug_hill_grid *grid) {
  return grid->coefficients ? (int64_t)volume(&grid->reached) : 0;
}

/* The point at or below a value, and how far towards the next the value lies. */
static int64_t point_below(const tug_hill_grid *grid, int a, double value, double *fraction) {
  double place = fmax(fmin(value / grid->spacing[a], FARTHEST_POINT), -FARTHEST_POINT);
  *fraction = place - floor(place);
  return (int64_t)floor(place);
}

/* What the hills reach with one more at `center`. */
static tug_point_box reach_with(const tug_hill_grid *grid, const double *center) {
  tug_point_box box = {0};
  for (int a = 0; a < AXES; a++) {
    box.end[a] = grid->around[a];
    if (grid->around[a])
      continue;
    int64_t first = point_below(grid, a, center[a - grid->first_axis], &(double){0}) - REACH;
    bool any = grid->coefficients;
    box.first[a] = any && grid->reached.first[a] < first ? grid->reached.first[a] : first;
    box.end[a] =
        any && grid->reached.end[a] > first + MOST_SPAN ? grid->reached.end[a] : first + MOST_SPAN;
  }
  return box;
}

bool tug_hill_grid_fits(const tug_hill_grid *grid, const double *center) {
  tug_point_box box = reach_with(grid, center);
  return volume(&box) <= TUG_MOST_HILL_POINTS;
}

static size_t place_in(const tug_point_box *box, int64_t i, int64_t j, int64_t k) {
  int64_t row = (i - box->first[0]) * (box->end[1] - box->first[1]) + j - box->first[1];
  return (size_t)(row * (box->end[2] - box->first[2]) + k - box->first[2]);
}

/* It takes an eighth more on each side that may grow, so that it is seldom copied. */
static tug_status make_room(tug_hill_grid *grid, const tug_point_box *needed, tug_error *error) {
  tug_point_box box = *needed;
  bool enough = grid->coefficients;
  for (int a = 0; a < AXES; a++) {
    int64_t spare = grid->around[a] ? 0 : (box.end[a] - box.first[a]) / 8;
    enough &= box.first[a] >= grid->stored.first[a] && box.end[a] <= grid->stored.end[a];
    box.first[a] -= spare;
    box.end[a] += spare;
  }
  if (enough)
    return TUG_OK;
  double *larger = calloc((size_t)volume(&box), sizeof *larger);
  if (!larger)
    return TUG_NO_MEMORY(error);
  const tug_point_box *old = &grid->reached;
  for (int64_t i = old->first[0]; grid->coefficients && i < old->end[0]; i++)
    for (int64_t j = old->first[1]; j < old->end[1]; j++)
      memcpy(larger + place_in(&box, i, j, old->first[2]),
             grid->coefficients + place_in(&grid->stored, i, j, old->first[2]),
             sizeof *larger * (size_t)(old->end[2] - old->first[2]));
  free(grid->coefficients);
  grid->coefficients = larger;
  grid->stored = box;
  return TUG_OK;
}

/* Neighbouring points along one axis, with a factor for each. */
typedef struct span {
  int count;
  int64_t points[MOST_SPAN];
  double factors[MOST_SPAN];
} span;

static void start_span(const tug_hill_grid *grid, int a, int64_t first, int count, span *out) {
  int64_t around = grid->around[a], point = around ? (first % around + around) % around : first;
  out->count = count;
  for (int n = 0; n < count; n++, point = around && point + 1 == around ? 0 : point + 1)
    out->points[n] = point;
}

static void start_unused_span(span *out) {
  out->count = 1;
  out->points[0] = 0;
  out->factors[0] = 1;
}

/* A period has at least MOST_SPAN points, so each is met once, in its image nearest to the hill. */
static void span_hill(const tug_hill_grid *grid, int a, double center, span *out) {
  double fraction, sigma = grid->sigma[a] / grid->spacing[a], variance = sigma * sigma - 1.0 / 3;
  start_span(grid, a, point_below(grid, a, center, &fraction) - REACH, MOST_SPAN, out);
  for (int n = 0; n < MOST_SPAN; n++) {
    double distance = n - REACH - fraction;
    out->factors[n] = sigma / sqrt(variance) * exp(-distance * distance / (2 * variance));
  }
}

tug_status tug_hill_grid_add(tug_hill_grid *grid, const double *center, double height,
                             tug_error *error) {
  tug_point_box needed = reach_with(grid, center);
  if (volume(&needed) > TUG_MOST_HILL_POINTS)
    return TUG_OK;
  TUG_TRY(make_room(grid, &needed, error));
  grid->reached = needed;
  span spans[AXES];
  for (int a = 0; a < AXES; a++)
    if (a < grid->first_axis)
      start_unused_span(&spans[a]);
    else
      span_hill(grid, a, center[a - grid->first_axis], &spans[a]);
  double scale = height / (1 - FLOOR);
  int64_t first = grid->stored.first[2];
  for (int i = 0; i < spans[0].count; i++)
    for (int j = 0; j < spans[1].count; j++) {
      double across = spans[0].factors[i] * spans[1].factors[j];
      double *row = grid->coefficients +
                    place_in(&grid->stored, spans[0].points[i], spans[1].points[j], first);
      for (int k = 0; 2 * across > FLOOR && k < spans[2].count; k++) {
        double above = across * spans[2].factors[k] - FLOOR;
        row[spans[2].points[k] - first] += above > 0 ? scale * above : 0;
      }
    }
  return TUG_OK;
}

/* The four basis functions that are not 0 at a value, and their slopes. */
static void span_basis(const tug_hill_grid *grid, int a, double value, span *out, double *slopes) {
  double t, h = grid->spacing[a];
  start_span(grid, a, point_below(grid, a, value, &t) - 1, 4, out);
  double u = 1 - t;
  const double factors[4] = {u * u * u / 6, 2.0 / 3 - t * t * (1 - t / 2),
                             2.0 / 3 - u * u * (1 - u / 2), t * t * t / 6};
  const double rates[4] = {-u * u / 2, t * (1.5 * t - 2), u * (2 - 1.5 * u), t * t / 2};
  for (int n = 0; n < 4; n++) {
    bool inside = out->points[n] >= grid->reached.first[a] && out->points[n] < grid->reached.end[a];
    out->points[n] = inside ? out->points[n] : grid->reached.first[a];
    out->factors[n] = inside ? factors[n] : 0;
    slopes[n] = inside ? rates[n] / h : 0;
  }
}

double tug_hill_grid_read(const tug_hill_grid *grid, const double *point, double *slopes) {
  memset(slopes, 0, sizeof *slopes * (size_t)(AXES - grid->first_axis));
  if (!grid->coefficients)
    return 0;
  span spans[AXES];
  double rates[AXES][4] = {{0}}, sum = 0, gradient[AXES] = {0};
  for (int a = 0; a < AXES; a++)
    if (a < grid->first_axis)
      start_unused_span(&spans[a]);
    else
      span_basis(grid, a, point[a - grid->first_axis], &spans[a], rates[a]);
  for (int i = 0; i < spans[0].count; i++)
    for (int j = 0; j < spans[1].count; j++) {
      double along = 0, rate = 0, x = spans[0].factors[i], y = spans[1].factors[j];
      for (int k = 0; k < spans[2].count; k++) {
        double coefficient = grid->coefficients[place_in(&grid->stored, spans[0].points[i],
                                                         spans[1].points[j], spans[2].points[k])];
        along += spans[2].factors[k] * coefficient;
        rate += rates[2][k] * coefficient;
      }
      sum += x * y * along;
      gradient[0] += rates[0][i] * y * along;
      gradient[1] += x * rates[1][j] * along;
      gradient[2] += x * y * rate;
    }
  memcpy(slopes, gradient + grid->first_axis, sizeof *slopes * (size_t)(AXES - grid->first_axis));
  return sum;
}
