#include "hook/analysis/protocol.h"

#include "hook/base/error.h"

#include <math.h>

static const double TOLERANCE = 1e-3; /* relative: of speeds and of spring constants */
static const double ROUNDING = 1e-9;  /* in the variable's unit, as is the next */
static const double LEAST_LAG = 1e-3; /* below it, force over lag says little of the spring */

/* The target first reaches `target` between the row that is returned and the one before it. */
static const tug_row *arrival(const tug_trace *trace, double target, double *fraction) {
  const tug_row *rows = trace->moving.rows;
  size_t low = 1, high = trace->moving.count - 1;
  while (low < high) {
    size_t middle = (low + high) / 2;
    if (trace->heading * (target - rows[middle].target) > ROUNDING)
      low = middle + 1;
    else
      high = middle;
  }
  double span = rows[low].target - rows[low - 1].target;
  *fraction = span != 0 ? (target - rows[low - 1].target) / span : 1;
  return &rows[low];
}

double tug_protocol_work(const tug_trace *trace, double target) {
  double fraction;
  const tug_row *row = arrival(trace, target, &fraction);
  return (1 - fraction) * row[-1].work + fraction * row->work;
}

static bool differ(double a, double b) {
  return fabs(a - b) > TOLERANCE * fmax(fabs(a), fabs(b));
}

static double clock_of(const tug_row *row, bool timed) {
  return timed ? row->time : row->step;
}

static double speed_before(const tug_row *row) {
  return (row->target - row[-1].target) / (row->step - row[-1].step);
}

/* When the target arrives. Between two rows where its speed changed, that is known only to within
 * their interval, which is added to `slack`. */
static double arrival_clock(const tug_trace *trace, double target, bool timed, double *slack) {
  double fraction;
  const tug_row *row = arrival(trace, target, &fraction);
  size_t index = (size_t)(row - trace->moving.rows), count = trace->moving.count;
  double interval = clock_of(row, timed) - clock_of(row - 1, timed);
  bool steady = count == 2 || (index > 1 && !differ(speed_before(row), speed_before(row - 1))) ||
                (index + 1 < count && !differ(speed_before(row), speed_before(row + 1)));
  *slack += steady ? 0 : interval;
  return clock_of(row - 1, timed) + fraction * interval;
}

static tug_status compare_speeds(const tug_trace *a, const tug_trace *b, double from, double to,
                                 tug_error *error) {
  enum { PLACES = 64 };
  bool timed = a->timed && b->timed;
  for (int i = PLACES; i > 0; i--) {
    double target = from + (to - from) * i / PLACES, slack = 0, taken[2];
    for (int k = 0; k < 2; k++) {
      taken[k] = arrival_clock(k ? b : a, target, timed, &slack);
      taken[k] -= arrival_clock(k ? b : a, from, timed, &slack);
    }
    if (differ(taken[0], taken[1]) && fabs(taken[0] - taken[1]) > slack)
      return TUG_FAIL(error, TUG_ERROR_INPUT,
                      "%s and %s differ in speed: from %g to %g %s takes %g and %g %s", a->name,
                      b->name, from, target, a->unit, taken[0], taken[1], timed ? "ps" : "steps");
  }
  return TUG_OK;
}

double tug_protocol_stiffness(const tug_trace *trace, double target) {
  double fraction;
  for (ptrdiff_t i = arrival(trace, target, &fraction) - trace->moving.rows; i >= 0; i--) {
    const tug_row *row = &trace->moving.rows[i];
    if (fabs(row->target - row->position) > LEAST_LAG)
      return row->force / (row->target - row->position);
  }
  return NAN;
}

/* A first row that already has work was written after the pull began, by up to one interval, so the
 * start is known only to within that. */
static double start_slack(const tug_trace *trace) {
  const tug_row *rows = trace->moving.rows;
  return ROUNDING + (rows[0].work != 0 ? fabs(rows[1].target - rows[0].target) : 0);
}

tug_status tug_protocol_compare(const tug_trace *a, const tug_trace *b, tug_error *error) {
  double heading = a->heading;
  if (b->heading != heading)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "the targets of %s and %s move in opposite directions",
                    a->name, b->name);
  double start_a = a->moving.rows[0].target, start_b = b->moving.rows[0].target;
  const tug_trace *later = heading * (start_a - start_b) > 0 ? a : b;
  if (fabs(start_a - start_b) > start_slack(later))
    return TUG_FAIL(error, TUG_ERROR_INPUT, "%s and %s start at different targets, %g and %g %s",
                    a->name, b->name, start_a, start_b, a->unit);
  double from = later->moving.rows[0].target;
  double to = heading * fmin(heading * a->moving.rows[a->moving.count - 1].target,
                             heading * b->moving.rows[b->moving.count - 1].target);
  for (int end = 0; end < 2; end++) {
    double k_a = tug_protocol_stiffness(a, end ? to : from),
           k_b = tug_protocol_stiffness(b, end ? to : from);
    if (differ(k_a, k_b))
      return TUG_FAIL(error, TUG_ERROR_INPUT,
                      "%s and %s have different spring constants, %g and %g kcal/mol/%s^2", a->name,
                      b->name, k_a, k_b, *a->unit ? a->unit : "1");
  }
  return compare_speeds(a, b, from, to, error);
}
