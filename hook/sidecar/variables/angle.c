/* The angle at the second of three centres of mass, from 0 to 180 degrees.
 *
 *   u = R1 - R2      v = R3 - R2      q = atan2(|u x v|, u . v) */
#include "hook/sidecar/variables/variable.h"

/* Below this sine, rounding alone decides the plane of the angle, and so the force's direction.
 * So it does if one arm is this much shorter than the other. */
static const double LEAST_SINE = 1e-9;

static const tug_key keys[] = {
    TUG_GROUPS_KEY("three selections; the angle is at the second", "[resid 1, resid 2, resid 3]"),
    {0}};

static double evaluate(const void *settings, tug_variable_point *point) {
  (void)settings;
  double u[3], v[3], normal[3], across_u[3], across_v[3];
  tug_difference(point->centers[0], point->centers[1], u);
  tug_difference(point->centers[2], point->centers[1], v);
  tug_cross(u, v, normal);
  tug_cross(u, normal, across_u);
  tug_cross(normal, v, across_v);
  double uu = tug_dot(u, u), vv = tug_dot(v, v), area = sqrt(tug_dot(normal, normal));
  for (int c = 0; area > LEAST_SINE * fmax(uu, vv) && c < 3; c++) {
    point->center_slopes[0][c] = TUG_DEGREES * across_u[c] / (uu * area);
    point->center_slopes[2][c] = TUG_DEGREES * across_v[c] / (vv * area);
    point->center_slopes[1][c] = -point->center_slopes[0][c] - point->center_slopes[2][c];
  }
  return TUG_DEGREES * atan2(area, tug_dot(u, v) + 0);
}

const tug_variable_type tug_angle_variable = {
    {"angle", "of three centres of mass", keys, sizeof(tug_variable_inputs), NULL},
    .least_groups = 3,
    .most_groups = 3,
    .traits = {.unit = "deg", .nonnegative = true, .most = 180},
    .evaluate = evaluate};
