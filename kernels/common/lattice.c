#include "kernels/common/lattice.h"

#include "hook/base/error.h"

#include <string.h>

static double length2(const tug_neighbor *neighbor) {
  return tug_dot(neighbor->vector, neighbor->vector);
}

static tug_neighbor plus(tug_neighbor sum, double times, const tug_neighbor *other) {
  for (int c = 0; c < 3; c++) {
    sum.vector[c] += times * other->vector[c];
    sum.images[c] += times * other->images[c];
  }
  return sum;
}

static bool keep_shorter(tug_neighbor *best, tug_neighbor other) {
  if (!(length2(&other) < (1 - 1e-12) * length2(best)))
    return false;
  *best = other;
  return true;
}

/* Minkowski's reduction: no vector can be shortened by adding the other two. */
static void reduce(tug_neighbor basis[3]) {
  for (bool changed = true; changed;) {
    changed = false;
    for (int i = 0; i < 3; i++) {
      const tug_neighbor *others[] = {&basis[(i + 1) % 3], &basis[(i + 2) % 3]};
      for (int j = 0; j < 2; j++) {
        if (length2(others[j]) == 0)
          continue;
        double times = -tug_round(tug_dot(basis[i].vector, others[j]->vector) / length2(others[j]));
        changed |= keep_shorter(&basis[i], plus(basis[i], times, others[j]));
      }
      for (int signs = 0; signs < 4; signs++)
        changed |= keep_shorter(&basis[i], plus(plus(basis[i], signs & 1 ? 1 : -1, others[0]),
                                                signs & 2 ? 1 : -1, others[1]));
    }
  }
}

/* Voronoi: the faces belong to the shortest vectors of the seven classes modulo twice the lattice.
 * In a reduced basis their coefficients are 0, 1 or -1. `members` has a bit for each that is odd.
 */
static tug_neighbor shortest_of_class(const tug_neighbor basis[3], int members) {
  tug_neighbor best = {0};
  for (int signs = 0; signs < 4; signs++) {
    tug_neighbor sum = {0};
    for (int k = 0; k < 3; k++)
      if (members >> k & 1)
        sum = plus(sum, signs >> k & 1 ? -1 : 1, &basis[k]);
    if (signs == 0 || length2(&sum) < length2(&best))
      best = sum;
  }
  return best;
}

tug_status tug_lattice_make(const double vectors[9], tug_lattice *lattice, tug_error *error) {
  *lattice = (tug_lattice){.inner_radius2 = HUGE_VAL};
  if (!tug_cell_make(vectors, &lattice->cell))
    return TUG_FAIL(error, TUG_ERROR_INPUT,
                    "the cell (%g %g %g) (%g %g %g) (%g %g %g) is flat or not finite", vectors[0],
                    vectors[1], vectors[2], vectors[3], vectors[4], vectors[5], vectors[6],
                    vectors[7], vectors[8]);
  tug_neighbor basis[3] = {0};
  for (int k = 0; k < 3; k++) {
    const double *vector = lattice->cell.vector[k];
    memcpy(basis[k].vector, vector, sizeof basis[k].vector);
    basis[k].images[k] = length2(&basis[k]) > 0;
    lattice->skewed |= tug_dot(vector, lattice->cell.vector[(k + 1) % 3]) != 0;
  }
  reduce(basis);
  for (int k = 0; k < TUG_FACE_PAIRS; k++) {
    tug_neighbor *neighbor = &lattice->neighbors[k];
    *neighbor = shortest_of_class(basis, k + 1);
    if (length2(neighbor) == 0)
      continue;
    for (int c = 0; c < 3; c++)
      neighbor->dual[c] = neighbor->vector[c] / length2(neighbor);
    /* A vector shorter than half of every lattice vector is its own nearest image. The bound is a
     * little below that, so that a tie still goes through the rounding rule. */
    lattice->inner_radius2 = fmin(lattice->inner_radius2, 0.2499 * length2(neighbor));
  }
  return TUG_OK;
}
