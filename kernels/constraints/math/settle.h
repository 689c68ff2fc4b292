/* SETTLE (Miyamoto and Kollman 1992): the exact solution of a water's three constraints. */
#ifndef TUG_KERNELS_CONSTRAINTS_MATH_SETTLE_H
#define TUG_KERNELS_CONSTRAINTS_MATH_SETTLE_H

#include "kernels/common/inline.h"

/* About its centre of mass, a water has O at (0, ra) and the hydrogens at (-rc, -rb) and (rc, -rb).
 */
typedef struct tug_settle_shape {
  double ra, rb, rc;
  double inverse_ra, inverse_hh;
  double hydrogen_share; /* of the molecule's mass */
  double mass_ratio;     /* H over O */
} tug_settle_shape;

TUG_INLINE tug_settle_shape tug_settle_shape_make(double oh, double hh, double oxygen_mass,
                                                  double hydrogen_mass) {
  double height = sqrt(oh * oh - hh * hh / 4);
  double share = hydrogen_mass / (oxygen_mass + 2 * hydrogen_mass), ra = 2 * share * height;
  tug_settle_shape shape = {
      ra, height - ra, hh / 2, 1 / ra, 1 / hh, share, hydrogen_mass / oxygen_mass};
  return shape;
}

TUG_INLINE bool tug_is_positive(double x) {
  return x > 0 && x < HUGE_VAL;
}

/* Clears `*solved` instead of taking the root of what is not positive and finite. A flag keeps
 * SETTLE free of branches, and on a GPU one rsqrt costs less than a square root or a division
 * alone. */
TUG_INLINE double tug_inverse_sqrt(double x, bool *solved) {
  bool positive = tug_is_positive(x);
  *solved &= positive;
#ifdef __CUDA_ARCH__
  return rsqrt(positive ? x : 1.0);
#else
  return 1 / sqrt(positive ? x : 1.0);
#endif
}

TUG_INLINE void tug_make_unit(double v[3], bool *solved) {
  double scale = tug_inverse_sqrt(tug_dot(v, v), solved);
  for (int c = 0; c < 3; c++)
    v[c] *= scale;
}

/* `old` and `moved` are the two O-H vectors before and after a free step. Finds the shifts of O, H
 * and H, along the old bonds, that restore the shape. False if there are none. */
TUG_INLINE bool tug_settle(const tug_settle_shape *shape, double old[2][3], double moved[2][3],
                           double shift[3][3]) {
  double a[3], b[3], c[3]; /* the moved O, H and H, from their centre of mass */
  for (int i = 0; i < 3; i++) {
    a[i] = -shape->hydrogen_share * (moved[0][i] + moved[1][i]);
    b[i] = a[i] + moved[0][i];
    c[i] = a[i] + moved[1][i];
  }

  /* z is normal to the old plane, so no atom shifts along it; O lies in the yz plane. */
  double x[3], y[3], z[3];
  tug_cross(old[0], old[1], z);
  tug_cross(a, z, x);
  bool solved = true;
  tug_make_unit(z, &solved);
  tug_make_unit(x, &solved);
  tug_cross(z, x, y);

  /* Tilt the ideal water by phi about x and psi about y, to give each atom its height. */
  double sin_phi = tug_dot(a, z) * shape->inverse_ra, cos2_phi = 1 - sin_phi * sin_phi;
  double sec_phi = tug_inverse_sqrt(cos2_phi, &solved), cos_phi = cos2_phi * sec_phi;
  double sin_psi = (tug_dot(b, z) - tug_dot(c, z)) * shape->inverse_hh * sec_phi;
  double cos2_psi = 1 - sin_psi * sin_psi;
  double tilted_cx = shape->rc * cos2_psi * tug_inverse_sqrt(cos2_psi, &solved),
         tilted_bx = -tilted_cx;
  double tilted_by = -shape->rb * cos_phi - shape->rc * sin_psi * sin_phi;
  double tilted_cy = -shape->rb * cos_phi + shape->rc * sin_psi * sin_phi;

  /* Turn it by theta about z, so that the shifts have no torque:
   * alpha sin(theta) + beta cos(theta) = gamma. */
  double old_bx = tug_dot(old[0], x), old_by = tug_dot(old[0], y);
  double old_cx = tug_dot(old[1], x), old_cy = tug_dot(old[1], y);
  double bx = tug_dot(b, x), by = tug_dot(b, y), cx = tug_dot(c, x), cy = tug_dot(c, y);
  double alpha = tilted_bx * (old_bx - old_cx) + old_by * tilted_by + old_cy * tilted_cy;
  double beta = tilted_bx * (old_cy - old_by) + old_bx * tilted_by + old_cx * tilted_cy;
  double gamma = old_bx * by - bx * old_by + old_cx * cy - cx * old_cy;
  double norm = alpha * alpha + beta * beta, room = norm - gamma * gamma;
  double root = room * tug_inverse_sqrt(room, &solved), inverse_norm = 1 / norm;
  double sin_theta = (alpha * gamma - beta * root) * inverse_norm;
  double cos_theta = (beta * gamma + alpha * root) * inverse_norm;

  double shift_bx = tilted_bx * cos_theta - tilted_by * sin_theta - bx;
  double shift_by = tilted_bx * sin_theta + tilted_by * cos_theta - by;
  double shift_cx = tilted_cx * cos_theta - tilted_cy * sin_theta - cx;
  double shift_cy = tilted_cx * sin_theta + tilted_cy * cos_theta - cy;
  for (int i = 0; i < 3; i++) {
    shift[1][i] = shift_bx * x[i] + shift_by * y[i];
    shift[2][i] = shift_cx * x[i] + shift_cy * y[i];
    shift[0][i] = -shape->mass_ratio * (shift[1][i] + shift[2][i]);
  }
  return solved;
}

#endif
