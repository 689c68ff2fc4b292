/* Random systems whose true, whole positions are known, and brute force to check them with. None of
 * it shares a formula with the kernels. */
#ifndef TUG_TEST_PBC_WORLD_H
#define TUG_TEST_PBC_WORLD_H

#include "tests/kernels/pbc/harness.h"

typedef struct world {
  uint64_t seed;
  double cell[9];
  point
      frame[3]; /* the cell, with a perpendicular unit vector for each axis that is not periodic */
  bool periodic[3];
  int32_t count, molecule_count, bond_count;
  int32_t *molecule, *bonds;
  double *masses;
  point *truth;
  int32_t *selection, selection_count; /* NULL for all atoms */
  bool *selected;
  storage how;
  double tolerance;
} world;

/* `atoms` is about how many. The seed picks the cell, the molecules, the selection and the layout.
 */
world world_create(uint64_t seed, int32_t atoms);
void world_destroy(world *w);
tug_pbc_options world_options(const world *w, tug_pbc_operation operation, bool by_molecule);

int pick(world *w, int count);
int32_t *shuffled(world *w, int32_t count);

double as_stored(const world *w, double x);

/* The true positions, each in a random image, as the storage's type holds them. */
point *scattered(world *w);

/* Scales the cell and the true positions, as a barostat does. */
void stretch(world *w, double factor);

void fractions(const world *w, const point d, point s);
void add_images(const world *w, const point n, point x);

/* Checks that `a` and `b` are whole cell vectors apart, and gives those. */
void assert_same_site(const world *w, const point a, const point b, point n);
void assert_in_shape(const world *w, tug_pbc_shape shape, const point p, const point center);

/* Of the chosen atoms of one molecule, or of all if `molecule` is -1. False if there are none. */
bool mass_center(const world *w, const bool *chosen, int32_t molecule, point *x, point center);

#endif
