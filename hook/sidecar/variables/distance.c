/* The distance between two centres of mass, or its part along a direction n.
 *
 *   D = R1 - R2, or R1 - point if there is one group      q = |D|, or D . n */
#include "hook/sidecar/variables/distance.h"

#include "hook/base/log.h"
#include "kernels/common/lattice.h"

const char *const tug_distance_images[] = {"unwrapped", "nearest", NULL};

static const tug_key keys[] = {
    TUG_GROUPS_KEY(
        "the first is measured from the second; with a direction or a point, one will do",
        "[resname LIG, protein and name CA]"),
    TUG_DISTANCE_KEYS(0),
    {"point", TUG_KEY_NUMBERS, offsetof(tug_distance_settings, point), .least = -HUGE_VAL,
     .unit = "A", .help = "a fixed point, in place of the second group", .example = "[0, 0, 10]"},
    {0}};

static double length_of(const double v[3]) {
  return sqrt(tug_dot(v, v));
}

static tug_status validate(const tug_schema *schema, const void *given, tug_error *error) {
  (void)schema;
  const tug_distance_settings *s = given;
  if (s->point.count && (s->point.count != 3 || s->inputs.groups.count != 1))
    return TUG_FAIL(error, TUG_ERROR_INPUT, "'point' takes three numbers, and one group");
  if (s->inputs.groups.count < 2 && !s->point.count && (s->nearest || length_of(s->direction) == 0))
    return TUG_FAIL(error, TUG_ERROR_INPUT, "give two groups, or one and a 'direction'%s",
                    s->nearest ? " without 'image: nearest'" : "");
  return TUG_OK;
}

static void refine_traits(const void *given, tug_variable_traits *traits) {
  traits->nonnegative = length_of(((const tug_distance_settings *)given)->direction) == 0;
}

static double measure(const tug_distance_settings *s, bool nearest, tug_variable_point *point) {
  double d[3], n[3];
  tug_lattice lattice;
  tug_difference(point->centers[0], s->point.count ? s->point.items : point->centers[1], d);
  if (nearest && tug_lattice_make(point->cell, &lattice, NULL) == TUG_OK &&
      tug_lattice_nearest(&lattice, d, n))
    tug_images_add(&lattice.cell, n, point->centers[0]);
  const double *along = length_of(s->direction) > 0 ? s->direction : d;
  double length = length_of(along);
  for (int c = 0; length > 0 && c < 3; c++) {
    point->center_slopes[0][c] = along[c] / length;
    point->center_slopes[1][c] = -along[c] / length;
  }
  return along == d ? length : tug_dot(d, point->center_slopes[0]);
}

static double evaluate(const void *given, tug_variable_point *point) {
  return measure(given, ((const tug_distance_settings *)given)->nearest, point);
}

static void check_unbonded(const void *given, const tug_variable_point *point, const char *label) {
  tug_variable_point copy = *point;
  double taken = fabs(evaluate(given, &copy)), nearest = fabs(measure(given, true, &copy));
  if (nearest < taken - 1e-6)
    tug_note("warning: %s: the groups are %.1f A apart, but %.1f A with 'image: nearest'", label,
             taken, nearest);
}

const tug_variable_type tug_distance_variable = {
    {"distance", "between two centres of mass", keys, sizeof(tug_distance_settings), validate},
    .least_groups = 1,
    .most_groups = 2,
    .traits = {.unit = "A"},
    .evaluate = evaluate,
    .refine_traits = refine_traits,
    .check_unbonded = check_unbonded};
