/* Binning against a copy of its payloads: position, velocity and force as planar doubles, mass and
 * charge as doubles, type and tag as 32-bit integers. That is 96 bytes read and 96 written for each
 * atom; nothing is credited for the keys, the order or the counts. */
#include "tests/bench/against_copy.h"
#include "tests/support/support.h"

#include <mdtug/binning.h>

#include <math.h>
#include <stdio.h>

enum { PAYLOADS = 13 };

static tug_binner *binner;
static tug_grid grid;
static tug_points points = {.size = sizeof points};
static tug_payload there[PAYLOADS], back[PAYLOADS];

static void bin(void *context) {
  (void)context;
  assert_ok(tug_binner_sort(binner, &grid, &points, NULL, &test_error));
  assert_ok(tug_binner_apply(binner, there, PAYLOADS, &test_error));
}

static void reverse(void *context) {
  (void)context;
  assert_ok(tug_binner_reverse(binner, back, PAYLOADS, &test_error));
}

/* Each coordinate becomes its sorted self, or zero, plus noise from `low` to `high`. */
static void place_atoms(bool from_sorted, double low, double high) {
  uint64_t seed = 1 + from_sorted;
  double *x = test_malloc(points.count * sizeof *x);
  for (int c = 0; c < 3; c++) {
    test_download(x, there[c].to, points.count * sizeof *x);
    for (int32_t atom = 0; atom < points.count; atom++)
      x[atom] = (from_sorted ? x[atom] : 0) + test_uniform(&seed, low, high);
    test_write(back[c].to, x, points.count * sizeof *x);
  }
  test_free(x);
}

static void measure(const char *state, double width) {
  char name[64];
  snprintf(name, sizeof name, "%s, %g A bins", state, width);
  bench_report(name, 192.0 * points.count, NULL, bin, NULL);
  bench_report("  and its reverse", 192.0 * points.count, NULL, reverse, NULL);
  assert_ok(tug_binner_check(binner, NULL, &test_error));
}

int main(int argc, char **argv) {
  points.count = bench_start(argc, argv);
  points.ghost_count = points.count / 20;
  double side = cbrt(points.count / 0.1); /* water's density */
  assert_ok(tug_binner_create(test_space, NULL, &binner, &test_error));
  for (int i = 0; i < PAYLOADS; i++) {
    size_t bytes = i < 11 ? 8 : 4;
    void *unsorted = test_upload(NULL, points.count * bytes);
    there[i] = (tug_payload){unsorted, test_upload(NULL, points.count * bytes), bytes};
    back[i] = (tug_payload){there[i].to, unsorted, bytes};
    if (i < 3)
      points.axis[i] = unsorted;
  }
  const double widths[] = {12, 6, 3};
  for (int i = 0; i < 3; i++) {
    assert_ok(tug_grid_make((double[]){side, 0, 0, 0, side, 0, 0, 0, side}, NULL, NULL, widths[i],
                            points.count, &grid, &test_error));
    place_atoms(false, 0, side);
    for (int j = 3; j < PAYLOADS; j++) /* any numbers but zeros */
      bench_copy(back[j].to, there[j % 3].from, points.count * there[j].bytes);
    bin(NULL);
    if (i == 0)
      measure("random order", widths[i]);
    place_atoms(true, -0.5, 0.5);
    measure("nearly sorted", widths[i]);
  }
  place_atoms(false, 0.1, 2);
  measure("all in one bin", widths[2]);
  tug_binner_destroy(binner);
  return 0;
}
