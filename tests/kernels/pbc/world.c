#include "tests/kernels/pbc/world.h"

#include "kernels/common/inline.h"

#include <stdlib.h>
#include <string.h>

int pick(world *w, int count) {
  return (int)test_uniform(&w->seed, 0, count);
}

int32_t *shuffled(world *w, int32_t count) {
  int32_t *order = zeros(count, sizeof *order);
  for (int32_t i = 0; i < count; i++) {
    int32_t other = pick(w, i + 1);
    order[i] = order[other];
    order[other] = i;
  }
  return order;
}

/* Rectangular, triclinic, leaning further than any engine allows, or with axes left out; the last
 * three are turned off the coordinate axes. */
static void make_cell(world *w) {
  int kind = pick(w, 5);
  double lean = kind == 0 ? 0 : kind == 3 ? 1.4 : 0.5;
  for (int k = 0; k < 3; k++) {
    w->periodic[k] = kind != 4 || pick(w, 3);
    w->frame[k][k] = w->periodic[k] ? test_uniform(&w->seed, 18, 30) : 1;
    for (int c = 0; c < k; c++)
      if (w->periodic[k] && w->periodic[c])
        w->frame[k][c] = w->frame[c][c] * test_uniform(&w->seed, -lean, lean);
  }
  for (int c = 0; kind >= 2 && c < 3; c++) {
    double angle = test_uniform(&w->seed, 0, 6);
    for (int k = 0; k < 3; k++) {
      double *u = &w->frame[k][c], *v = &w->frame[k][(c + 1) % 3], old = *u;
      *u = cos(angle) * old - sin(angle) * *v;
      *v = sin(angle) * old + cos(angle) * *v;
    }
  }
  stretch(w, 1);
}

void stretch(world *w, double factor) {
  for (int i = 0; i < 9; i++) {
    w->frame[i / 3][i % 3] *= factor;
    w->cell[i] = w->periodic[i / 3] ? w->frame[i / 3][i % 3] : 0;
  }
  for (int32_t id = 0; id < w->count; id++)
    for (int c = 0; c < 3; c++)
      w->truth[id][c] *= factor;
}

static void add_bond(world *w, int32_t a, int32_t b) {
  int flip = pick(w, 2);
  w->bonds[2 * w->bond_count + flip] = a;
  w->bonds[2 * w->bond_count++ + !flip] = b;
}

/* A branched chain with small rings, that drifts so far that long ones span several cells. */
static void add_molecule(world *w, const int32_t *ids, int32_t size) {
  bool massless = pick(w, 30) == 0, star = pick(w, 8) == 0;
  int32_t *parents = zeros(size, sizeof *parents);
  for (int32_t k = 0; k < size; k++) {
    int32_t parent = parents[k] = !k || star ? 0 : pick(w, 8) ? k - 1 : k - 1 - pick(w, 1 + k / 50);
    for (int c = 0; c < 3; c++)
      w->truth[ids[k]][c] = k ? w->truth[ids[parent]][c] + test_uniform(&w->seed, -0.8, 1)
                              : test_uniform(&w->seed, -60, 60);
    w->molecule[ids[k]] = w->molecule_count;
    w->masses[ids[k]] = massless ? 0 : test_uniform(&w->seed, 1, 30);
    if (k)
      add_bond(w, ids[parent], ids[k]);
    if (parent && pick(w, 10) == 0)
      add_bond(w, ids[parents[parent]], ids[k]);
  }
  w->molecule_count++;
  free(parents);
}

static void make_molecules(world *w) {
  static const int32_t sizes[] = {1, 1, 2, 3, 3, 3, 3, 4, 17, 33, 130, 192, 193, 768, 769, 1025};
  int32_t *ids = shuffled(w, w->count);
  for (int32_t id = 0, in_order = pick(w, 3); in_order && id < w->count; id++)
    ids[id] = id;
  int kinds = pick(w, 3) ? 16 : 3 + pick(w, 6);
  for (int32_t used = 0, size; used < w->count; used += size) {
    size = !used && w->count > 50000 ? 30000 : sizes[pick(w, kinds)];
    size = size < w->count - used ? size : w->count - used;
    add_molecule(w, ids + used, size);
  }
  free(ids);
}

/* All atoms, a range, or a random part listed in any order with a repeat. */
static void make_selection(world *w) {
  int kind = pick(w, 4);
  int32_t *order = shuffled(w, w->count), first = pick(w, w->count / 2);
  for (int32_t i = 0; kind == 0 && i < w->count; i++)
    order[i] = first + i;
  w->selection_count = kind < 2 ? 1 + pick(w, w->count / 2) : w->count;
  for (int32_t i = 0; i < w->selection_count; i++)
    w->selected[order[i]] = true;
  if (kind < 2) {
    order[w->selection_count++] = order[0];
    w->selection = order;
  } else {
    w->selection_count = 0;
    free(order);
  }
}

world world_create(uint64_t seed, int32_t atoms) {
  world w = {.seed = seed * 0x9e3779b97f4a7c15};
  make_cell(&w);
  w.count = atoms / 2 + pick(&w, atoms);
  w.molecule = zeros(w.count, sizeof *w.molecule);
  w.bonds = zeros(w.count, 4 * sizeof *w.bonds);
  w.masses = zeros(w.count, sizeof *w.masses);
  w.truth = zeros(w.count, sizeof *w.truth);
  w.selected = zeros(w.count, sizeof *w.selected);
  make_molecules(&w);
  make_selection(&w);
  w.how.single = pick(&w, 2);
  w.how.interleaved = pick(&w, 3) == 0;
  w.how.ids = pick(&w, 3) ? NULL : shuffled(&w, w.count);
  w.tolerance = w.how.single ? 2e-3 : 2e-5;
  return w;
}

void world_destroy(world *w) {
  void *arrays[] = {w->molecule,  w->bonds,    w->masses,         w->truth,
                    w->selection, w->selected, (void *)w->how.ids};
  for (size_t i = 0; i < sizeof arrays / sizeof *arrays; i++)
    free(arrays[i]);
}

tug_pbc_options world_options(const world *w, tug_pbc_operation operation, bool by_molecule) {
  bool numbered = by_molecule && w->count % 2;
  return (tug_pbc_options){.operation = operation,
                           .flags = by_molecule && !numbered ? TUG_PBC_FRAGMENTS : 0,
                           .threads = 3,
                           .atom_count = w->count,
                           .selection = w->selection,
                           .selection_count = w->selection_count,
                           .compounds = numbered ? w->molecule : NULL,
                           .bonds = w->bonds,
                           .bond_count = w->bond_count,
                           .masses = w->masses};
}

void add_images(const world *w, const point n, point x) {
  for (int i = 0; i < 9; i++)
    x[i % 3] += n[i / 3] * w->cell[i];
}

double as_stored(const world *w, double x) {
  volatile float rounded = (float)x; /* GCC 12's vectoriser drops a plain cast there and back */
  return w->how.single ? rounded : x;
}

point *scattered(world *w) {
  point *x = copy_of(w->truth, w->count, sizeof *x);
  int reach = pick(w, 3);
  for (int32_t id = 0; id < w->count; id++) {
    point n;
    for (int k = 0; k < 3; k++)
      n[k] = pick(w, 2 * reach + 1) - reach;
    add_images(w, n, x[id]);
    for (int c = 0; c < 3; c++)
      x[id][c] = as_stored(w, x[id][c]);
  }
  return x;
}

/* Cramer's rule. */
void fractions(const world *w, const point d, point s) {
  for (int k = 0; k < 3; k++) {
    point normal;
    tug_cross(w->frame[(k + 1) % 3], w->frame[(k + 2) % 3], normal);
    s[k] = w->periodic[k] ? tug_dot(normal, d) / tug_dot(normal, w->frame[k]) : 0;
  }
}

void assert_same_site(const world *w, const point a, const point b, point n) {
  point d = {a[0] - b[0], a[1] - b[1], a[2] - b[2]}, shift = {0};
  fractions(w, d, n);
  for (int k = 0; k < 3; k++)
    n[k] = round(n[k]);
  add_images(w, n, shift);
  for (int c = 0; c < 3; c++)
    assert_close(d[c], shift[c], w->tolerance);
}

static void assert_nearest(const world *w, const point d) {
  enum { REACH = 5, SIDE = 2 * REACH + 1 };
  double least = HUGE_VAL;
  for (int i = 0; i < SIDE * SIDE * SIDE; i++) {
    int a = i % SIDE, b = i / SIDE % SIDE, c = i / SIDE / SIDE;
    point other = {d[0], d[1], d[2]};
    add_images(w, (point){a - REACH, b - REACH, c - REACH}, other);
    least = tug_dot(other, other) < least ? tug_dot(other, other) : least;
  }
  assert_close(sqrt(tug_dot(d, d)), sqrt(least), 2 * w->tolerance);
}

/* The test cells are lower triangular before they are turned, which gives the brick's edges. */
static void assert_in_brick(const world *w, const point d) {
  point edges[3];
  memcpy(edges[0], w->frame[0], sizeof edges[0]);
  tug_cross(w->frame[0], w->frame[1], edges[2]);
  tug_cross(edges[2], edges[0], edges[1]);
  for (int k = 0; k < 3; k++)
    if (w->periodic[k])
      assert_close(tug_dot(edges[k], d) / tug_dot(edges[k], w->frame[k]), 0, 0.5 + w->tolerance);
}

void assert_in_shape(const world *w, tug_pbc_shape shape, const point p, const point center) {
  point d = {p[0] - center[0], p[1] - center[1], p[2] - center[2]}, s;
  fractions(w, d, s);
  for (int k = 0; shape == TUG_PBC_PARALLELEPIPED && k < 3; k++)
    assert_close(s[k], 0, 0.5 + w->tolerance);
  if (shape == TUG_PBC_BRICK)
    assert_in_brick(w, d);
  if (shape == TUG_PBC_COMPACT)
    assert_nearest(w, d);
}

bool mass_center(const world *w, const bool *chosen, int32_t molecule, point *x, point center) {
  double mass = 0, count = 0;
  point moment = {0}, sum = {0};
  for (int32_t id = 0; id < w->count; id++) {
    if (!chosen[id] || (molecule >= 0 && w->molecule[id] != molecule))
      continue;
    mass += w->masses[id];
    count++;
    for (int c = 0; c < 3; c++) {
      moment[c] += w->masses[id] * x[id][c];
      sum[c] += x[id][c];
    }
  }
  for (int c = 0; c < 3; c++)
    center[c] = mass > 0 ? moment[c] / mass : sum[c] / count;
  return count > 0;
}
