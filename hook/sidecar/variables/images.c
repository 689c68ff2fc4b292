#include "hook/sidecar/variables/images.h"

#include "hook/base/log.h"
#include "kernels/common/images.h"

/* A centre moves much less than this in a step, and a cell is much wider. */
static const double REWRAP_ANGSTROM = 1;
/* Two ways to the same image differ by less than this, and the saved one then stays, bit for bit.
 */
static const double ROUNDING_ANGSTROM = 1e-9;

static tug_center_image *images_of(const tug_variable_set *set, const tug_variable *variable) {
  return &set->images->centers[variable->first_center];
}

static int own_groups(const tug_variable *variable) {
  return variable->owns_sums ? variable->sums->groups.count : 0;
}

static tug_center_image place(const tug_cell *cell, const double given[3], const double images[3]) {
  tug_center_image placed = {{images[0], images[1], images[2]}, {given[0], given[1], given[2]}};
  tug_cell_shift((const double *)cell->vector, images, placed.center);
  return placed;
}

static tug_center_image moved_by(const tug_cell *cell, const double given[3],
                                 tug_center_image image, const double n[3]) {
  for (int k = 0; k < 3; k++)
    image.images[k] += n[k];
  return place(cell, given, image.images);
}

static double distance_between(const double a[3], const double b[3]) {
  double d[3];
  tug_difference(a, b, d);
  return sqrt(tug_dot(d, d));
}

static tug_center_image moved_towards(const tug_cell *cell, const double given[3],
                                      tug_center_image image, const double goal[3]) {
  double d[3], n[3];
  tug_difference(goal, image.center, d);
  tug_cell_images(cell, d, n);
  return tug_images_any(n) ? moved_by(cell, given, image, n) : image;
}

static void tell_of_join(const tug_variable *variable, const tug_groups *groups, int g,
                         const tug_join *join) {
  static const char *const axes[] = {"",  "a",       "b",       "a and b",
                                     "c", "a and c", "b and c", "a, b and c"};
  char group[24] = "the group";
  if (groups->count > 1)
    snprintf(group, sizeof group, "group %d", g + 1);
  if (tug_images_any(join->images))
    tug_note("%s: %s is split over the boundary, and is made whole", variable->label, group);
  if (join->fills)
    tug_note("%s: %s fills the cell along %s, and is left there as the engine has it",
             variable->label, group, axes[join->fills]);
  if (join->ambiguous)
    tug_note("warning: %s: the pieces of %s could be brought together in several ways along %s, "
             "and are left as the engine has them%s",
             variable->label, group, axes[join->ambiguous],
             groups->bonded ? "" : "; a structure with bonds may settle it");
}

/* Groups in one molecule move together, so that what the bonds settled stays. */
static void bring_near(tug_variable_set *set, const tug_variable *variable, const tug_cell *cell,
                       bool tell) {
  const tug_center_sums *sums = variable->sums;
  tug_center_image *images = images_of(set, variable);
  double moves[TUG_MAX_GROUPS][3] = {{0}}, d[3];
  tug_lattice lattice;
  if (tug_lattice_make((const double *)cell->vector, &lattice, NULL) != TUG_OK)
    return;
  for (int g = 1; g < sums->groups.count; g++) {
    int first = sums->groups.items[g].bonded_to;
    tug_difference(images[g].center, images[g - 1].center, d);
    if (first == g)
      tug_lattice_nearest(&lattice, d, moves[g]);
    images[g] = moved_by(cell, sums->centers[g], images[g], moves[first]);
    if (tell && tug_images_any(moves[g]))
      tug_note("%s: no bonds join group %d to group %d, so it starts in the image nearest to that",
               variable->label, g + 1, g);
  }
}

void tug_images_begin(tug_variable_set *set, const tug_cell *cell, bool tell) {
  memcpy(set->images->cell, cell->vector, sizeof cell->vector);
  for (int i = 0; i < set->count; i++) {
    const tug_variable *variable = set->all[i];
    const tug_definition *definition = variable->definition;
    tug_variable_point point = {.cell = set->images->cell};
    const tug_moment_sums *moments = &variable->atoms.moments;
    bool unbonded = false;
    if (tell && moments->count)
      tell_of_join(variable, &moments->whole, 0, &moments->join);
    for (int g = 0; g < own_groups(variable); g++) {
      tug_center_image *image = &images_of(set, variable)[g];
      *image = place(cell, variable->sums->centers[g], variable->sums->joins[g].images);
      memcpy(point.centers[g], image->center, sizeof image->center);
      unbonded |= variable->sums->groups.items[g].bonded_to > 0;
      if (tell)
        tell_of_join(variable, &variable->sums->groups, g, &variable->sums->joins[g]);
    }
    if (unbonded && tell && tug_images_any(cell->vector[0]) && !variable->sums->groups.bonded &&
        !variable->sums->groups.whole)
      tug_note("%s: no bonds are known, so if the groups are in one molecule that spans more than "
               "half the cell, its value is wrong; a structure with bonds settles that",
               variable->label);
    if (unbonded && !definition->type->check_unbonded)
      bring_near(set, variable, cell, tell);
    else if (unbonded && tell)
      definition->type->check_unbonded(definition->settings, &point, variable->label);
  }
}

static tug_cell_change compare_cells(const tug_center_images *saved, const tug_cell *cell) {
  tug_cell before;
  tug_cell_make(saved->cell, &before);
  return tug_cell_compare(&before, cell);
}

/* A saved centre in the present cell: its images in that cell's basis, and its place strained with
 * the cell, as a barostat strains the atoms. Far from the origin, that is a long way. */
static tug_center_image carry_over(const tug_cell_change *change, const tug_center_image *last) {
  tug_center_image carried = *last;
  for (int k = 0; k < 3; k++) {
    double fraction = tug_dot(change->before.reciprocal[k], last->center);
    carried.images[k] = tug_dot(change->basis[k], last->images);
    for (int c = 0; c < 3; c++)
      carried.center[c] += fraction * (change->after.vector[k][c] - change->before.vector[k][c]);
  }
  return carried;
}

void tug_images_follow(tug_variable_set *set, const tug_center_images *saved, const tug_cell *cell,
                       bool just_before) {
  tug_cell_change change = compare_cells(saved, cell);
  memcpy(set->images->cell, cell->vector, sizeof cell->vector);
  for (int i = 0; i < set->count; i++)
    for (int g = 0; g < own_groups(set->all[i]); g++) {
      tug_center_image last = carry_over(&change, &saved->centers[set->all[i]->first_center + g]);
      const double *given = set->all[i]->sums->centers[g];
      tug_center_image *image = &images_of(set, set->all[i])[g];
      *image = place(cell, given, last.images);
      tug_center_image rewrapped = moved_towards(cell, given, *image, last.center);
      if (just_before && distance_between(rewrapped.center, last.center) < REWRAP_ANGSTROM)
        *image = rewrapped;
    }
}

/* If the engine kept its image counts, the saved images still hold. If it lost them, the group must
 * be made whole again. Whichever leaves the centre nearer to where it was is right. */
double tug_images_recover(tug_variable_set *set, const tug_center_images *saved,
                          const tug_cell *cell) {
  tug_cell_change change = compare_cells(saved, cell);
  double farthest = 0;
  tug_images_follow(set, saved, cell, false);
  for (int i = 0; i < set->count; i++)
    for (int g = 0; g < own_groups(set->all[i]); g++) {
      const tug_center_sums *sums = set->all[i]->sums;
      tug_center_image last = carry_over(&change, &saved->centers[set->all[i]->first_center + g]);
      tug_center_image *image = &images_of(set, set->all[i])[g];
      tug_center_image joined =
          moved_towards(cell, sums->centers[g],
                        place(cell, sums->centers[g], sums->joins[g].images), last.center);
      if (distance_between(joined.center, last.center) <
          distance_between(image->center, last.center) - ROUNDING_ANGSTROM)
        *image = joined;
      farthest = fmax(farthest, distance_between(image->center, last.center));
    }
  return farthest;
}
