#include "hook/molecule/model/cell_parameters.h"

#include "kernels/common/cell.h"

#include <string.h>

static void implied_cell(const double lengths[3], const double cosines[3], double cell[9]) {
  double sine = sqrt(1 - cosines[2] * cosines[2]);
  double y = (cosines[0] - cosines[1] * cosines[2]) / sine;
  const double unit[9] = {
      1, 0, 0, cosines[2], sine, 0, cosines[1], y, sqrt(1 - cosines[1] * cosines[1] - y * y)};
  for (int i = 0; i < 9; i++)
    cell[i] = lengths[i / 3] == 0 ? 0 : lengths[i / 3] * unit[i];
}

bool tug_cell_from_cosines(const double lengths[3], const double cosines[3], double cell[9]) {
  if (lengths[0] == 1 && lengths[1] == 1 && lengths[2] == 1) {
    memset(cell, 0, sizeof(double[9]));
    return true;
  }
  implied_cell(lengths, cosines, cell);
  tug_cell checked;
  return lengths[0] >= 0 && lengths[1] >= 0 && lengths[2] >= 0 && tug_cell_make(cell, &checked);
}

bool tug_cell_from_degrees(const double lengths[3], const double degrees[3], double cell[9]) {
  double cosines[3];
  for (int k = 0; k < 3; k++) {
    if (!(degrees[k] >= 0 && degrees[k] <= 180))
      return false;
    cosines[k] = sin((90 - degrees[k]) * M_PI / 180); /* exactly 0 for a right angle */
  }
  return tug_cell_from_cosines(lengths, cosines, cell);
}

/* Right-handed unit axes, from the first two independent ones among a, b, c, x, y, z. */
static void cell_axes(const double cell[9], double axes[3][3]) {
  int found = 0;
  for (int k = 0; k < 6 && found < 2; k++) {
    double *axis = axes[found];
    for (int c = 0; c < 3; c++)
      axis[c] = k < 3 ? cell[3 * k + c] : k - 3 == c;
    double along = found ? tug_dot(axis, axes[0]) : 0;
    for (int c = 0; c < 3 && found; c++)
      axis[c] -= along * axes[0][c];
    double length = sqrt(tug_dot(axis, axis));
    if (!(length > 1e-6))
      continue;
    for (int c = 0; c < 3; c++)
      axis[c] /= length;
    found++;
  }
  tug_cross(axes[0], axes[1], axes[2]);
}

bool tug_cell_to_cosines(const double cell[9], double lengths[3], double cosines[3],
                         double rotation[3][3]) {
  double vectors[3][3], normal[3], implied[9];
  memcpy(vectors, cell, sizeof vectors);
  /* Parameters imply a right-handed cell; -c spans the same lattice. */
  tug_cross(vectors[0], vectors[1], normal);
  if (tug_dot(normal, vectors[2]) < 0)
    for (int c = 0; c < 3; c++)
      vectors[2][c] = -vectors[2][c];
  for (int k = 0; k < 3; k++)
    lengths[k] = sqrt(tug_dot(vectors[k], vectors[k]));
  for (int k = 0; k < 3; k++) {
    int i = (k + 1) % 3, j = (k + 2) % 3;
    double product = lengths[i] * lengths[j];
    cosines[k] = product > 0 ? tug_dot(vectors[i], vectors[j]) / product : 0;
  }
  implied_cell(lengths, cosines, implied);
  bool turned = false;
  for (int i = 0; i < 9; i++)
    turned |= fabs(implied[i] - vectors[i / 3][i % 3]) > 1e-6 * lengths[i / 3];
  if (!turned)
    return false;
  double from[3][3] = {{0}}, to[3][3] = {{0}};
  cell_axes(cell, from);
  cell_axes(implied, to);
  for (int i = 0; i < 3; i++)
    for (int j = 0; j < 3; j++)
      rotation[i][j] = to[0][i] * from[0][j] + to[1][i] * from[1][j] + to[2][i] * from[2][j];
  return true;
}

tug_upright tug_cell_upright(const double cell[9]) {
  tug_upright upright = {0};
  upright.turned = tug_cell_to_cosines(cell, upright.lengths, upright.cosines, upright.rotation);
  double normal[3];
  tug_cross(cell, cell + 3, normal);
  if (upright.turned || tug_dot(normal, cell + 6) < 0)
    implied_cell(upright.lengths, upright.cosines, upright.cell);
  else
    memcpy(upright.cell, cell, sizeof upright.cell);
  upright.cell[1] = upright.cell[2] = upright.cell[5] = 0;
  return upright;
}
