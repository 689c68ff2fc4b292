/* The sort's order and counts, the payloads, and their way back. */
#include "tests/support/support.h"

#include <mdtug/binning.h>

#include <stdlib.h>
#include <string.h>

enum { MOST = 70001, SIDE = 8, BINS = SIDE * SIDE * SIDE };

static const double width = 2.5;
static tug_binner *binner;
static tug_grid grid;
static double x[3][MOST];
static int32_t home[MOST]; /* the bin that each atom was drawn in */
static int32_t order[MOST];

static int set_up(void **state) {
  (void)state;
  double length = SIDE * width;
  assert_ok(tug_grid_make((double[]){length, 0, 0, 0, length, 0, 0, 0, length}, NULL, NULL,
                          0.99 * width, BINS, &grid, &test_error));
  assert_ok(tug_binner_create(test_space, NULL, &binner, &test_error));
  return 0;
}

static int tear_down(void **state) {
  (void)state;
  tug_binner_destroy(binner);
  return 0;
}

/* Atoms in the bins from `low` to below `high`, in random periodic images. */
static void draw(int32_t count, int low, int high) {
  uint64_t seed = count;
  for (int32_t atom = 0; atom < count; atom++) {
    home[atom] = (int32_t)test_uniform(&seed, low, high);
    for (int c = 0, rest = home[atom]; c < 3; c++, rest /= SIDE)
      x[c][atom] = width * (rest % SIDE + test_uniform(&seed, 0.01, 0.99) +
                            SIDE * floor(test_uniform(&seed, -3, 3)));
  }
}

static void expect_sorted(const tug_points *points) {
  const tug_bins *bins;
  assert_ok(tug_binner_sort(binner, &grid, points, &bins, &test_error));
  static int32_t bin[MOST];
  int32_t start[BINS + 2], locals[BINS + 1], ghosts[BINS + 1], drawn[2][BINS + 1] = {{0}};
  test_download(order, bins->order, points->count * sizeof *order);
  test_download(bin, bins->bin, points->count * sizeof *bin);
  test_download(start, bins->start, sizeof start);
  test_download(locals, bins->locals, sizeof locals);
  test_download(ghosts, bins->ghosts, sizeof ghosts);
  for (int32_t atom = 0; atom < points->count; atom++)
    drawn[atom >= points->count - points->ghost_count][home[atom]]++;
  assert_memory_equal(locals, drawn[0], sizeof locals);
  assert_memory_equal(ghosts, drawn[1], sizeof ghosts);
  assert_int_equal(start[0], 0);
  for (int32_t b = 0; b <= BINS; b++) {
    assert_int_equal(start[b + 1] - start[b], locals[b] + ghosts[b]);
    for (int32_t place = start[b]; place < start[b + 1]; place++) {
      assert_int_equal(home[order[place]], b);
      assert_int_equal(bin[place], b);
      assert_true(place == start[b] || order[place - 1] < order[place]);
    }
  }
}

static void sort_planar(int32_t count, int32_t ghost_count) {
  tug_points points = {sizeof points, .count = count, .ghost_count = ghost_count};
  for (int c = 0; c < 3; c++)
    points.axis[c] = test_upload(x[c], count * sizeof **x);
  expect_sorted(&points);
  for (int c = 0; c < 3; c++)
    test_release((void *)points.axis[c]);
}

/* Random bytes, in records of these sizes, go into the sorted order and back. */
static void expect_round_trip(size_t count, const size_t *sizes, int32_t arrays) {
  tug_payload there[32], back[32];
  unsigned char *original[32];
  uint64_t seed = 5;
  for (int32_t i = 0; i < arrays; i++) {
    size_t bytes = count * sizes[i];
    original[i] = test_malloc(bytes + 1);
    for (size_t at = 0; at < bytes; at++)
      original[i][at] = (unsigned char)test_uniform(&seed, 0, 256);
    there[i] = (tug_payload){test_upload(original[i], bytes), test_upload(NULL, bytes), sizes[i]};
    back[i] = (tug_payload){there[i].to, test_upload(NULL, bytes), sizes[i]};
  }
  assert_ok(tug_binner_apply(binner, there, arrays, &test_error));
  assert_ok(tug_binner_reverse(binner, back, arrays, &test_error));
  for (int32_t i = 0; i < arrays; i++) {
    unsigned char *seen = test_malloc(count * sizes[i] + 1);
    test_download(seen, there[i].to, count * sizes[i]);
    for (size_t place = 0; place < count; place++)
      assert_memory_equal(seen + place * sizes[i], original[i] + order[place] * sizes[i], sizes[i]);
    test_download(seen, back[i].to, count * sizes[i]);
    assert_memory_equal(seen, original[i], count * sizes[i]);
    test_free(seen);
    test_free(original[i]);
    test_release((void *)there[i].from);
    test_release(there[i].to);
    test_release(back[i].to);
  }
}

/* Planar position, velocity and force, then type, tag, mass and charge. */
static const size_t atom_data[] = {8, 8, 8, 8, 8, 8, 8, 8, 8, 4, 4, 8, 8};

static void any_count_is_sorted_and_put_back(void **state) {
  (void)state;
  const int32_t counts[] = {0, 1, 255, 257, 5003, MOST, 31};
  for (size_t i = 0; i < sizeof counts / sizeof *counts; i++) {
    draw(counts[i], 0, BINS);
    sort_planar(counts[i], i % 2 ? counts[i] / 3 : 0);
    expect_round_trip(counts[i], atom_data, 13);
  }
  sort_planar(31, 31);
  assert_ok(tug_binner_check(binner, NULL, &test_error));
}

static void one_bin_holds_every_atom(void **state) {
  (void)state;
  draw(MOST, 77, 78);
  sort_planar(MOST, 1234);
  expect_round_trip(MOST, atom_data, 13);
}

static void records_have_any_size_and_number(void **state) {
  (void)state;
  size_t sizes[32] = {1, 2, 3, 24, 12, 24, 16, 6, 1, 100};
  for (int i = 10; i < 32; i++)
    sizes[i] = 8;
  draw(1001, 0, BINS);
  sort_planar(1001, 0);
  expect_round_trip(1001, sizes, 32);
}

static void interleaved_floats_are_read(void **state) {
  (void)state;
  float packed[999][4] = {{0}};
  draw(999, 0, BINS);
  for (int atom = 0; atom < 999; atom++)
    for (int c = 0; c < 3; c++)
      packed[atom][c] = (float)x[c][atom];
  float *memory = test_upload(packed, sizeof packed);
  expect_sorted(&(tug_points){
      sizeof(tug_points), {memory, memory + 1, memory + 2}, 999, .single = 1, .stride = 16});
  test_release(memory);
}

static void lost_atoms_are_kept_and_reported(void **state) {
  (void)state;
  draw(600, 0, BINS);
  x[1][412] = NAN;
  x[2][599] = -INFINITY;
  home[412] = home[599] = BINS;
  sort_planar(600, 10);
  expect_round_trip(600, atom_data, 13);
  x[0][3] = NAN; /* a later sort's fault does not hide the first */
  home[3] = BINS;
  sort_planar(600, 10);
  int32_t atom = -1;
  assert_fails(tug_binner_check(binner, &atom, &test_error), TUG_ERROR_INPUT, "atom 412 is not");
  assert_int_equal(atom, 412);
  assert_ok(tug_binner_check(binner, &atom, &test_error));
  sort_planar(600, 10);
  assert_fails(tug_binner_check(binner, &atom, &test_error), TUG_ERROR_INPUT, "atom 3 is not");
}

static void expect_refusal(tug_points points, const char *words) {
  assert_fails(tug_binner_sort(binner, &grid, &points, NULL, &test_error), TUG_ERROR_INPUT, words);
}

static void bad_calls_are_refused(void **state) {
  (void)state;
  size_t size = sizeof(tug_points);
  tug_payload in_place = {x[0], x[0] + 9, 8}, empty = {x[0], x[1], 0};
  assert_fails(tug_binner_apply(binner, &in_place, 1, &test_error), TUG_ERROR_INPUT, "sort first");
  expect_refusal((tug_points){0}, "sizeof(tug_points)");
  expect_refusal((tug_points){size, .count = -1}, "-1 atoms");
  expect_refusal((tug_points){size, .count = 2, .ghost_count = 3}, "ghost_count is 3");
  expect_refusal((tug_points){size, .count = 2, .stride = 12}, "stride is 12");
  expect_refusal((tug_points){size, {x[0]}, .count = 2}, "y coordinates");
  assert_fails(tug_binner_sort(binner, &(tug_grid){0}, NULL, NULL, &test_error), TUG_ERROR_INPUT,
               "tug_grid_make");
  draw(10, 0, BINS);
  sort_planar(10, 0);
  assert_fails(tug_binner_apply(binner, &in_place, 1, &test_error), TUG_ERROR_INPUT, "overwrite");
  assert_fails(tug_binner_reverse(binner, &empty, 1, &test_error), TUG_ERROR_INPUT, "payload 0");
  tug_binner *other;
  assert_fails(tug_binner_create((tug_space)7, NULL, &other, &test_error), TUG_ERROR_INPUT, "7");
  if (!TUG_CUDA)
    assert_fails(tug_binner_create(TUG_CUDA_DEVICE, NULL, &other, &test_error),
                 TUG_ERROR_UNAVAILABLE, "without CUDA");
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(int argc, char **argv) {
  test_start(argc, argv);
  const struct CMUnitTest tests[] = {
      TEST(any_count_is_sorted_and_put_back), TEST(one_bin_holds_every_atom),
      TEST(records_have_any_size_and_number), TEST(interleaved_floats_are_read),
      TEST(lost_atoms_are_kept_and_reported), TEST(bad_calls_are_refused),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
