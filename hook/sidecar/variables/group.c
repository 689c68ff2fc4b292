/* Only the group's own atoms are at hand, so bonds cannot be followed. Instead the group falls into
 * pieces, runs of atoms that are each near the one before, and the pieces are then brought together
 * along each axis on which they fit into half the cell. Pieces that are spread wider, such as a
 * membrane's lipids, have no whole form, and stay as the engine has them. */
#include "hook/sidecar/variables/group.h"

/* Longer than the step from one alpha carbon or phosphorus to the next. */
static const double NEAR_ANGSTROM = 8;

tug_status tug_group_create(int32_t *ids, int32_t count, const tug_run *run, tug_group *group,
                            tug_error *error) {
  tug_structure *structure = run->structure;
  bool bonded = structure->has & TUG_HAS_BONDS;
  *group = (tug_group){.count = count, .ids = ids, .whole = run->whole && bonded};
  TUG_TRY(tug_structure_need_masses(structure, error));
  group->masses = calloc((size_t)count, sizeof(double));
  group->fragments = bonded ? calloc((size_t)count, sizeof(int32_t)) : NULL;
  if (!group->masses || (bonded && !group->fragments))
    return TUG_NO_MEMORY(error);
  for (int32_t j = 0; j < count; j++) {
    group->masses[j] = structure->atoms[ids[j]].mass;
    group->total_mass += group->masses[j];
    if (bonded)
      group->fragments[j] = structure->fragment[ids[j]];
  }
  if (!(group->total_mass > 0))
    return TUG_FAIL(error, TUG_ERROR_INPUT, "the %d selected atoms have no mass", count);
  return TUG_OK;
}

void tug_group_destroy(tug_group *group) {
  free(group->ids);
  free(group->masses);
  free(group->fragments);
}

/* Whether atom j continues the piece of the atom before it; if so, n is the images between them. */
static bool continues(const tug_group *group, const double *positions, const tug_cell *cell,
                      int32_t j, double n[3]) {
  double x[3], hop[3];
  n[0] = n[1] = n[2] = 0;
  if (group->fragments && group->fragments[j] != group->fragments[j - 1])
    return false;
  if (group->whole)
    return true;
  tug_planar_get(positions, group->count, j - 1, x);
  tug_planar_get(positions, group->count, j, hop);
  for (int c = 0; c < 3; c++)
    hop[c] = x[c] - hop[c];
  tug_cell_images(cell, hop, n);
  for (int c = 0; c < 3; c++)
    for (int k = 0; k < 3; k++)
      hop[c] -= n[k] * cell->vector[k][c];
  return tug_dot(hop, hop) < NEAR_ANGSTROM * NEAR_ANGSTROM;
}

typedef struct piece {
  double mass;
  double moment[3], image_moment[3]; /* sums of m x and of m n */
} piece;

/* Returns the first atom past the piece. */
static int32_t take_piece(const tug_group *group, const double *positions, const tug_cell *cell,
                          int32_t j, piece *found) {
  double images[3] = {0}, n[3] = {0}, x[3];
  *found = (piece){0};
  do {
    tug_planar_get(positions, group->count, j, x);
    found->mass += group->masses[j];
    for (int c = 0; c < 3; c++) {
      images[c] += n[c];
      found->moment[c] += group->masses[j] * x[c];
      found->image_moment[c] += group->masses[j] * images[c];
    }
    j++;
  } while (j < group->count && continues(group, positions, cell, j, n));
  return j;
}

void tug_group_weigh(const tug_group *group, const double *positions, const tug_cell *cell,
                     double center[3], double images[3]) {
  double first[3] = {0}, low[3] = {0}, high[3] = {0}, gathered[3] = {0};
  bool any = false;
  for (int c = 0; c < 3; c++)
    center[c] = images[c] = 0;
  for (int32_t j = 0; j < group->count;) {
    piece part;
    j = take_piece(group, positions, cell, j, &part);
    for (int k = 0; k < 3 && part.mass > 0; k++) {
      double fraction =
          (tug_dot(cell->reciprocal[k], part.moment) + part.image_moment[k]) / part.mass;
      first[k] = any ? first[k] : fraction;
      double n = tug_round(fraction - first[k]);
      low[k] = fmin(low[k], fraction - first[k] - n);
      high[k] = fmax(high[k], fraction - first[k] - n);
      gathered[k] -= part.mass * n;
      center[k] += part.moment[k] / group->total_mass;
      images[k] += part.image_moment[k] / group->total_mass;
    }
    any |= part.mass > 0;
  }
  for (int k = 0; k < 3; k++)
    if (high[k] - low[k] < 0.5)
      images[k] += gathered[k] / group->total_mass;
}
