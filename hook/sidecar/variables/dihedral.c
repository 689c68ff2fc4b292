/* The dihedral angle of four centres of mass, with IUPAC's sign, in (-180, 180] degrees.
 *
 *   b_i = R_(i+1) - R_i      m = b1 x b2      n = b2 x b3      q = atan2(|b2| b1 . n, m . n) */
#include "hook/sidecar/variables/variable.h"

/* Three centres are in line below this sine: their plane, and so the angle, is left to rounding.
 * So it is if one of their two arms is this much shorter than the other. */
static const double LEAST_SINE = 1e-6;

static const tug_key keys[] = {TUG_GROUPS_KEY("four selections; the axis joins the middle two",
                                              "[resid 1, resid 2, resid 3, resid 4]"),
                               {0}};

static double evaluate(const void *settings, tug_variable_point *point) {
  (void)settings;
  double b[3][3], m[3], n[3], (*slopes)[3] = point->center_slopes;
  for (int i = 0; i < 3; i++)
    tug_difference(point->centers[i + 1], point->centers[i], b[i]);
  tug_cross(b[0], b[1], m);
  tug_cross(b[1], b[2], n);
  double axis2 = tug_dot(b[1], b[1]), axis = sqrt(axis2), mm = tug_dot(m, m), nn = tug_dot(n, n);
  bool defined = sqrt(mm) > LEAST_SINE * fmax(axis2, tug_dot(b[0], b[0])) &&
                 sqrt(nn) > LEAST_SINE * fmax(axis2, tug_dot(b[2], b[2]));
  for (int c = 0; defined && c < 3; c++) {
    slopes[0][c] = -TUG_DEGREES * axis * m[c] / mm;
    slopes[3][c] = TUG_DEGREES * axis * n[c] / nn;
    /* What the middle two must share so that the forces give no torque. */
    double lever =
        (tug_dot(b[2], b[1]) * slopes[3][c] - tug_dot(b[0], b[1]) * slopes[0][c]) / axis2;
    slopes[1][c] = lever - slopes[0][c];
    slopes[2][c] = -lever - slopes[3][c];
  }
  return TUG_DEGREES * atan2(axis * tug_dot(b[0], n), tug_dot(m, n) + 0);
}

const tug_variable_type tug_dihedral_variable = {
    {"dihedral", "of four centres of mass", keys, sizeof(tug_variable_inputs), NULL},
    .least_groups = 4,
    .most_groups = 4,
    .traits = {.unit = "deg", .period = 360},
    .evaluate = evaluate};
