/* Neighbours found through the grid and the binner, against brute force. */
#include "tests/support/support.h"

#include <mdtug/binning.h>

#include <string.h>

enum { ATOMS = 97 };

typedef struct scene {
  double cell[9], cutoff;
  int32_t max_bins;
} scene;

static double x[ATOMS][3];

static bool within(const double a[3], const double b[3], const double shift[3], double cutoff) {
  double square = 0;
  for (int c = 0; c < 3; c++)
    square += (b[c] + shift[c] - a[c]) * (b[c] + shift[c] - a[c]);
  return square <= cutoff * cutoff;
}

static int images_by_brute_force(const scene *s, const double a[3], const double b[3]) {
  int range[3], found = 0;
  for (size_t k = 0; k < 3; k++)
    range[k] = s->cell[3 * k] || s->cell[3 * k + 1] || s->cell[3 * k + 2] ? 5 : 0;
  for (int i = -range[0]; i <= range[0]; i++)
    for (int j = -range[1]; j <= range[1]; j++)
      for (int k = -range[2]; k <= range[2]; k++) {
        double shift[3];
        for (int c = 0; c < 3; c++)
          shift[c] = i * s->cell[c] + j * s->cell[3 + c] + k * s->cell[6 + c];
        found += within(a, b, shift, s->cutoff);
      }
  return found;
}

/* Atoms in and around the cell, a quarter of them on its faces, and past the box on open axes. */
static void scatter_atoms(const scene *s, uint64_t seed) {
  memset(x, 0, sizeof x);
  for (int atom = 0; atom < ATOMS; atom++)
    for (size_t k = 0; k < 3; k++) {
      const double *vector = &s->cell[3 * k];
      double fraction = test_uniform(&seed, -0.9, 1.4);
      if (atom % 4 == 0 && k == (size_t)atom % 3)
        fraction = round(fraction);
      for (int c = 0; c < 3; c++)
        x[atom][c] +=
            vector[0] || vector[1] || vector[2] ? fraction * vector[c] : test_uniform(&seed, -8, 8);
    }
}

static void compare_with_brute_force(const scene *s) {
  scatter_atoms(s, 11);
  tug_grid grid;
  assert_ok(tug_grid_make(s->cell, (double[]){-9, -7, -8}, (double[]){8, 9, 7}, s->cutoff,
                          s->max_bins, &grid, &test_error));
  assert_in_range(grid.bin_count, 1, s->max_bins);
  double *memory = test_upload(x, sizeof x);
  tug_points points = {sizeof points, {memory, memory + 1, memory + 2}, ATOMS, .stride = 24};
  tug_binner *binner;
  const tug_bins *bins;
  assert_ok(tug_binner_create(test_space, NULL, &binner, &test_error));
  assert_ok(tug_binner_sort(binner, &grid, &points, &bins, &test_error));
  int32_t order[ATOMS], bin[ATOMS], start[1002];
  test_download(order, bins->order, sizeof order);
  test_download(bin, bins->bin, sizeof bin);
  test_download(start, bins->start, (grid.bin_count + 2) * sizeof *start);
  tug_binner_destroy(binner);
  test_release(memory);

  double wrapped[ATOMS][3];
  for (int i = 0; i < ATOMS; i++) {
    memcpy(wrapped[i], x[order[i]], sizeof *x);
    tug_grid_wrap(&grid, bin[i], wrapped[i]);
  }
  int pairs = 0;
  for (int i = 0; i < ATOMS; i++) {
    int images[ATOMS] = {0}, visits[ATOMS] = {0};
    for (int32_t step = 0; step < grid.neighbour_count; step++) {
      double shift[3];
      int32_t other = tug_grid_neighbour(&grid, bin[i], step, shift);
      for (int j = other < 0 ? 0 : start[other]; j < start[other + 1]; j++)
        images[j] += within(wrapped[i], wrapped[j], shift, s->cutoff);
      other = tug_grid_neighbour(&grid, bin[i], step, NULL);
      for (int j = other < 0 ? 0 : start[other]; j < start[other + 1]; j++)
        visits[j]++;
    }
    for (int j = 0; j < ATOMS; j++) {
      assert_int_equal(images[j], images_by_brute_force(s, x[order[i]], x[order[j]]));
      assert_in_range(visits[j], images[j] > 0, 1);
      pairs += i != j && images[j];
    }
  }
  assert_true(pairs >= 20);
}

static void neighbours_equal_brute_force(void **state) {
  (void)state;
  static const scene scenes[] = {
      {{20, 0, 0, 0, 20, 0, 0, 0, 20}, 4.1, 1000},
      {{20, 0, 0, 10, 16, 0, 0, 0, 30}, 4.5, 1000},    /* triclinic */
      {{20, 0, 0, 10, 16, 0, 0, 0, 30}, 4.5, 10},      /* coarsened */
      {{14, 3, -2, -9, 12, 4, 5, -8, -13}, 3.3, 1000}, /* turned, and left-handed */
      {{9, 0, 0, 0, 5, 0, 0, 0, 13}, 4.2, 1000},       /* two, one and three bins */
      {{4, 0, 0, 1, 3, 0, 0, 1, 20}, 5.3, 1000},       /* the cutoff spans several cells */
      {{15, 0, 4, 0, 0, 0, -3, 5, 14}, 3.1, 1000},     /* a tilted slab */
      {{0, 0, 0, 0, 0, 0, 7, 7, 7}, 3.7, 1000},        /* a tilted wire */
      {{0}, 4, 1000},                                  /* no cell */
      {{0}, 25, 1000},
  };
  for (size_t i = 0; i < sizeof scenes / sizeof *scenes; i++)
    compare_with_brute_force(&scenes[i]);
}

static void bins_follow_the_thickness_of_the_cell(void **state) {
  (void)state;
  /* The faces across a are 20 * 16 / sqrt(356) = 16.96 apart, not 20. */
  tug_grid grid;
  assert_ok(tug_grid_make((double[]){20, 0, 0, 10, 16, 0, 0, 0, 30}, NULL, NULL, 4.5, 1000, &grid,
                          &test_error));
  assert_memory_equal(grid.bins, ((int32_t[]){3, 3, 6}), sizeof grid.bins);
  assert_int_equal(grid.neighbour_count, 27);
  double point[3] = {2, 12, -1}; /* fractions -0.275, 0.75, -0.033 */
  int32_t bin = tug_grid_locate(&grid, point);
  assert_int_equal(bin, 2 + 3 * (2 + 3 * 5));
  tug_grid_wrap(&grid, bin, point);
  assert_memory_equal(point, ((double[]){22, 12, 29}), sizeof point);
  assert_in_range(tug_grid_locate(&grid, (double[]){-1e-300, 1e300, -1e18}), 0, 53);
}

static void a_vast_box_gets_no_more_bins_than_allowed(void **state) {
  (void)state;
  tug_grid grid;
  assert_ok(tug_grid_make(NULL, (double[]){-1e30, 0, 0}, (double[]){1e30, 1e9, 0}, 1e-3, INT32_MAX,
                          &grid, &test_error));
  assert_in_range(grid.bin_count, 1 << 29, 1 << 30);
  assert_ok(tug_grid_make(NULL, NULL, NULL, 3, 0, &grid, &test_error));
  assert_int_equal(grid.bin_count, 1);
}

static void bad_grids_are_refused(void **state) {
  (void)state;
  tug_grid grid;
  const double cube[9] = {1, 0, 0, 0, 1, 0, 0, 0, 1}, flat[9] = {1, 0, 0, 2, 0, 0, 0, 0, 1};
  const double zero[3] = {0}, lost[3] = {0, NAN, 0};
  assert_fails(tug_grid_make(cube, NULL, NULL, 0, 9, &grid, &test_error), TUG_ERROR_INPUT,
               "cutoff is 0");
  assert_fails(tug_grid_make(cube, NULL, NULL, NAN, 9, &grid, &test_error), TUG_ERROR_INPUT,
               "cutoff is nan");
  assert_fails(tug_grid_make(cube, NULL, NULL, 500, 9, &grid, &test_error), TUG_ERROR_INPUT,
               "over 100 times");
  assert_fails(tug_grid_make(cube, NULL, NULL, 1, -9, &grid, &test_error), TUG_ERROR_INPUT,
               "max_bins");
  assert_fails(tug_grid_make(flat, NULL, NULL, 1, 9, &grid, &test_error), TUG_ERROR_INPUT,
               "independent");
  assert_fails(tug_grid_make(NULL, zero, lost, 1, 9, &grid, &test_error), TUG_ERROR_INPUT,
               "along y is not finite");
}

int main(int argc, char **argv) {
  test_start(argc, argv);
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(neighbours_equal_brute_force),
      cmocka_unit_test(bins_follow_the_thickness_of_the_cell),
      cmocka_unit_test(a_vast_box_gets_no_more_bins_than_allowed),
      cmocka_unit_test(bad_grids_are_refused),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
