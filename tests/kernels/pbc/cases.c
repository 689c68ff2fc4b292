/* Worked values, and what the interface refuses. */
#include "tests/kernels/pbc/harness.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define CUBE(side) ((const double[9]){side, 0, 0, 0, side, 0, 0, 0, side})
#define IDS(...) ((const int32_t[]){__VA_ARGS__})
#define NUMBERS(...) ((const double[]){__VA_ARGS__})

static const double SKEWED[9] = {20, 0, 0, 10, 16, 0, 0, 0, 30};
static const tug_pbc_options JOIN = {.operation = TUG_PBC_JOIN, .flags = TUG_PBC_FRAGMENTS};

static void assert_point(const point actual, double x, double y, double z) {
  assert_close(actual[0], x, 1e-6);
  assert_close(actual[1], y, 1e-6);
  assert_close(actual[2], z, 1e-6);
}

static void assert_row(point *x, int count, const double *expected) {
  for (int id = 0; id < count; id++)
    assert_point(x[id], expected[id], 0, 0);
}

static tug_pbc_options bonded(tug_pbc_options options, int32_t atom_count, int bond_count,
                              const int32_t *bonds) {
  options.atom_count = atom_count;
  options.bond_count = bond_count;
  options.bonds = bonds;
  return options;
}

static void shapes_in_a_skewed_cell(void **state) {
  (void)state;
  point x[] = {{13.5, 7.2, 0}, {2, 12, 0}, {13.5, 7.2, 0}};
  apply_once((tug_pbc_options){.atom_count = 1, .shape = TUG_PBC_COMPACT}, SKEWED, x);
  apply_once((tug_pbc_options){.atom_count = 1}, SKEWED, x + 1);
  apply_once((tug_pbc_options){.atom_count = 1, .shape = TUG_PBC_BRICK}, SKEWED, x + 2);
  assert_point(x[0], 3.5, -8.8, 0);
  assert_point(x[1], -8, -4, 0);
  assert_point(x[2], -6.5, 7.2, 0);
}

static void halves_round_up(void **state) {
  (void)state;
  for (tug_pbc_shape shape = 0; shape <= TUG_PBC_COMPACT; shape++) {
    point x[] = {{8}, {-8}, {24}};
    apply_once((tug_pbc_options){.atom_count = 3, .shape = shape}, CUBE(16), x);
    assert_row(x, 3, NUMBERS(-8, -8, -8));
  }
}

/* Walks an atom out to x = 5 in image 100, and then lets the cell grow. */
static double unwrap_far_out(tug_pbc_scheme scheme) {
  subject tested = subject_create(
      (tug_pbc_options){.operation = TUG_PBC_UNWRAP, .scheme = scheme, .atom_count = 1});
  for (int step = 0; step <= 250; step++) {
    point x[] = {{fmod(5 + 8 * step, 20)}};
    subject_apply(&tested, &(storage){0}, CUBE(20), x);
    assert_point(x[0], 5 + 8 * step, 0, 0);
  }
  point x[] = {{5.05}};
  subject_apply(&tested, &(storage){0}, CUBE(20.2), x);
  subject_destroy(&tested);
  return x[0][0];
}

static void unwrapping_at_constant_pressure(void **state) {
  (void)state;
  assert_close(unwrap_far_out(TUG_PBC_LATTICE), 2025.05, 1e-9);
  assert_close(unwrap_far_out(TUG_PBC_TOROIDAL), 2005.05, 1e-9);
}

static void unwrapping_keeps_bonds(void **state) {
  (void)state;
  tug_pbc_options by_atom = {.operation = TUG_PBC_UNWRAP};
  tug_pbc_options by_molecule = {
      .operation = TUG_PBC_UNWRAP, .scheme = TUG_PBC_TOROIDAL, .flags = TUG_PBC_FRAGMENTS};
  for (int variant = 0; variant < 2; variant++) {
    subject tested = subject_create(bonded(variant ? by_molecule : by_atom, 2, 1, IDS(0, 1)));
    point frames[][2] = {{{18.5}, {19.5}}, {{19.5}, {0.5}}, {{19.5 * 1.01}, {0.5 * 1.01}}};
    for (int frame = 0; frame < 3; frame++)
      subject_apply(&tested, &(storage){0}, CUBE(frame < 2 ? 20 : 20.2), frames[frame]);
    assert_close(frames[2][1][0] - frames[2][0][0], 1.01, 1e-9);
    subject_destroy(&tested);
  }
}

static void restarting_forgets_the_frame_before(void **state) {
  (void)state;
  subject tested = subject_create((tug_pbc_options){.operation = TUG_PBC_UNWRAP, .atom_count = 1});
  point x[] = {{9}, {1}, {1}};
  subject_apply(&tested, &(storage){0}, CUBE(10), x);
  subject_apply(&tested, &(storage){0}, CUBE(10), x + 1);
  tug_pbc_restart(tested.plan);
  if (tested.twin)
    tug_pbc_restart(tested.twin);
  subject_apply(&tested, &(storage){0}, CUBE(10), x + 2);
  assert_row(x, 3, NUMBERS(9, 11, 1));
  subject_destroy(&tested);
}

static void long_molecule(void **state) {
  (void)state;
  point x[] = {{1}, {3}, {5}, {7}, {9}, {1}};
  apply_once(bonded(JOIN, 6, 5, IDS(0, 1, 1, 2, 2, 3, 3, 4, 4, 5)), CUBE(10), x);
  assert_row(x, 6, NUMBERS(1, 3, 5, 7, 9, 11));
}

static void interleaved_fragments(void **state) {
  (void)state;
  point x[] = {{9.5}, {4}, {0.5}, {5}, {7}};
  apply_once(bonded(JOIN, 5, 2, IDS(0, 2, 1, 3)), CUBE(10), x);
  assert_row(x, 5, NUMBERS(9.5, 4, 10.5, 5, 7));
}

static void a_ring_around_the_cell_is_cut_far_from_its_root(void **state) {
  (void)state;
  point x[] = {{1}, {3}, {5}, {7}, {9}};
  apply_once(bonded(JOIN, 5, 7, IDS(0, 1, 1, 2, 2, 3, 3, 4, 4, 0, 2, 2, 1, 0)), CUBE(10), x);
  assert_row(x, 5, NUMBERS(1, 3, 5, -3, -1));
}

static void a_compound_with_no_bonds_and_no_mass(void **state) {
  (void)state;
  point x[] = {{3}, {6}, {9}, {2}};
  tug_pbc_options options = {
      .atom_count = 4, .compounds = IDS(2, 2, 2, 2), .masses = NUMBERS(0, 0, 0, 0)};
  apply_once(options, CUBE(10), x);
  assert_row(x, 4, NUMBERS(-7, -4, -1, 2));
}

static void unbonded_partners(void **state) {
  (void)state;
  tug_pbc_options options = {
      .flags = TUG_PBC_FRAGMENTS, .center_selection = IDS(0, 1, 2, 3), .center_count = 4};
  point x[] = {{37.5}, {38.5}, {1.5}, {2.5}};
  subject done = apply_once(bonded(options, 4, 2, IDS(0, 1, 2, 3)), CUBE(40), x);
  assert_row(x, 4, NUMBERS(37.5, 38.5, 41.5, 42.5));
  assert_point(done.center, 40, 0, 0);
}

static tug_pbc_options center_of_all(int32_t count, const int32_t *ids) {
  return (tug_pbc_options){.operation = TUG_PBC_CENTER,
                           .atom_count = count,
                           .center_selection = ids,
                           .center_count = count};
}

static void split_group(void **state) {
  (void)state;
  tug_pbc_options options = center_of_all(2, IDS(0, 1));
  options.masses = NUMBERS(12, 4);
  point x[] = {{29}, {1}};
  assert_point(apply_once(options, CUBE(30), x).center, 29.5, 0, 0);
  assert_row(x, 2, NUMBERS(29, 1));
  point far[] = {{0}, {13.5, 7.2}};
  assert_point(apply_once(options, SKEWED, far).center, 3.5 / 4, -8.8 / 4, 0);
}

/* No piece is within half a cell of all the others. */
static void a_hollow_shell_that_nearly_fills_the_cell(void **state) {
  (void)state;
  enum { COUNT = 600 };
  const double dodecahedron[9] = {100, 0, 0, 0, 100, 0, 50, 50, 50 * M_SQRT2};
  uint64_t seed = 3;
  for (int trial = 0; trial < 40; trial++) {
    int32_t ids[COUNT];
    point x[COUNT], middle;
    for (int c = 0; c < 3; c++)
      middle[c] = test_uniform(&seed, -100, 100);
    for (int id = 0; id < COUNT; id++) {
      int pair = id / 2;
      double z = 1 - (2.0 * pair + 1) / COUNT, ring = sqrt(1 - z * z),
             turn = 2.39996 * pair + trial;
      point direction = {ring * cos(turn), ring * sin(turn), z};
      for (int c = 0; c < 3; c++)
        x[id][c] = middle[c] + (id % 2 ? -42 : 42) * direction[c] +
                   (id % 5) * dodecahedron[3 * (id % 3) + c];
      ids[id] = id;
    }
    subject done = apply_once(center_of_all(COUNT, ids), dodecahedron, x);
    assert_point(done.center, middle[0], middle[1], middle[2]);
  }
}

/* Its pieces fill two axes, and lie on both sides of the third's boundary. */
static void a_membrane_across_the_boundary(void **state) {
  (void)state;
  enum { COUNT = 800 };
  int32_t ids[COUNT];
  point x[COUNT];
  uint64_t seed = 5;
  for (int id = 0; id < COUNT; id++) {
    ids[id] = id;
    x[id][0] = test_uniform(&seed, 0, 80);
    x[id][1] = test_uniform(&seed, 0, 80);
    x[id][2] = id % 2 ? 70 : 20;
  }
  assert_close(apply_once(center_of_all(COUNT, ids), CUBE(80), x).center[2], 5, 1e-6);
}

static void to_origin_moves_every_atom(void **state) {
  (void)state;
  tug_pbc_options options = {.flags = TUG_PBC_TO_ORIGIN,
                             .atom_count = 3,
                             .selection = IDS(1),
                             .selection_count = 1,
                             .center_selection = IDS(0),
                             .center_count = 1};
  point x[] = {{8}, {1}, {1}};
  apply_once(options, CUBE(10), x);
  assert_row(x, 3, NUMBERS(0, 3, -7));
}

static void slots_and_image_counts(void **state) {
  (void)state;
  int64_t images[][3] = {{0}, {-127}, {-1}, {-128}};
  storage namd = {
      .ids = IDS(2, 0, 3, 1), .image_type = TUG_I8, .image_scale = -1, .images = images};
  subject tested = subject_create((tug_pbc_options){.atom_count = 4});
  point x[] = {{-7}, {12}, {23}, {12}};
  subject_apply(&tested, &namd, CUBE(10), x);
  assert_row(x, 4, NUMBERS(3, 2, 3, 12)); /* the last count has no room */
  assert_true(images[0][0] == 1 && images[1][0] == -128 && images[2][0] == -3 &&
              images[3][0] == -128);
  subject_destroy(&tested);
}

static void atoms_that_are_not_finite_harm_no_other(void **state) {
  (void)state;
  tug_pbc_options options = {.flags = TUG_PBC_FRAGMENTS, .shape = TUG_PBC_COMPACT};
  point x[] = {{NAN, 1, 1}, {1}, {INFINITY}, {1e300}, {19}, {0}};
  apply_once(bonded(options, 6, 2, IDS(0, 1, 4, 5)), SKEWED, x);
  assert_true(isnan(x[0][0]) && x[0][1] == 1 && isinf(x[2][0]) && x[3][0] == 1e300);
  assert_point(x[1], 1, 0, 0);
  assert_row(x + 4, 2, NUMBERS(-1, 0));
}

static void refused(tug_pbc_options options, const char *words) {
  tug_pbc *plan;
  options.size = sizeof options;
  options.space = test_space;
  options.atom_count += 2;
  assert_fails(tug_pbc_create(&options, &plan, &test_error), TUG_ERROR_INPUT, words);
  assert_null(plan);
}

static void bad_options(void **state) {
  (void)state;
  refused((tug_pbc_options){.atom_count = -2}, "atom_count is 0");
  refused((tug_pbc_options){.shape = 7}, "shape is 7");
  refused((tug_pbc_options){.flags = 4}, "flags is 4");
  refused((tug_pbc_options){.selection = IDS(2), .selection_count = 1}, "selection[0] is 2");
  refused((tug_pbc_options){.selection = IDS(0)}, "selection is empty");
  refused((tug_pbc_options){.bonds = IDS(0, -1), .bond_count = 1}, "bonds[1] is -1");
  refused((tug_pbc_options){.bond_count = 1}, "NULL");
  refused((tug_pbc_options){.compounds = IDS(0, 5)}, "compounds[1] is 5");
  refused((tug_pbc_options){.compounds = IDS(0, 0), .flags = TUG_PBC_FRAGMENTS}, "either");
  refused((tug_pbc_options){.masses = NUMBERS(1, NAN)}, "atom 1 has a mass of");
  refused((tug_pbc_options){.center = {0, INFINITY}}, "center is not finite");
  refused((tug_pbc_options){.operation = TUG_PBC_CENTER}, "center_selection is empty");
}

static void bad_frames(void **state) {
  (void)state;
  subject tested = subject_create(
      (tug_pbc_options){.operation = TUG_PBC_UNWRAP, .scheme = TUG_PBC_TOROIDAL, .atom_count = 1});
  double *x = test_upload((point){9}, sizeof(point));
  const tug_pbc_frame good = {.size = sizeof good,
                              .cell = {10, 0, 0, 0, 10, 0, 0, 0, 10},
                              .positions = {.axis = {x, x + 1, x + 2}, .type = TUG_F64}};
  assert_ok(tug_pbc_apply(tested.plan, &good, &test_error));
  test_write(x, (point){1}, sizeof(point));
#define REFUSED(member, value, words)                                                              \
  do {                                                                                             \
    tug_pbc_frame bad = good;                                                                      \
    bad.member = value;                                                                            \
    assert_fails(tug_pbc_apply(tested.plan, &bad, &test_error), TUG_ERROR_INPUT, words);           \
  } while (0)
  const tug_array images = {.axis = {x, x, x}, .type = TUG_I8};
  REFUSED(size, 0, "size");
  REFUSED(cell[0], NAN, "flat or not finite");
  REFUSED(cell[3], 1e9, "flat or not finite");
  REFUSED(cell[8], 0, "axis c is periodic in only one");
  REFUSED(positions.type, TUG_I32, "TUG_F32 or TUG_F64");
  REFUSED(positions.type, TUG_F32, "differs from the frame before");
  REFUSED(positions.stride, 3, "multiple of 8 bytes");
  REFUSED(positions.axis[2], NULL, "axis[2]");
  REFUSED(positions.scale, 10, "scale");
  REFUSED(images, images, "image counts cannot follow");
  REFUSED(center, x, "no center_selection");
  assert_ok(tug_pbc_apply(tested.plan, &good, &test_error));
  point result;
  test_download(result, x, sizeof result);
  assert_point(result, 11, 0, 0);
  test_release(x);
  subject_destroy(&tested);
}

int main(int argc, char **argv) {
  test_start(argc, argv);
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(shapes_in_a_skewed_cell),
      cmocka_unit_test(halves_round_up),
      cmocka_unit_test(unwrapping_at_constant_pressure),
      cmocka_unit_test(unwrapping_keeps_bonds),
      cmocka_unit_test(restarting_forgets_the_frame_before),
      cmocka_unit_test(long_molecule),
      cmocka_unit_test(interleaved_fragments),
      cmocka_unit_test(a_ring_around_the_cell_is_cut_far_from_its_root),
      cmocka_unit_test(a_compound_with_no_bonds_and_no_mass),
      cmocka_unit_test(unbonded_partners),
      cmocka_unit_test(split_group),
      cmocka_unit_test(a_hollow_shell_that_nearly_fills_the_cell),
      cmocka_unit_test(a_membrane_across_the_boundary),
      cmocka_unit_test(to_origin_moves_every_atom),
      cmocka_unit_test(slots_and_image_counts),
      cmocka_unit_test(atoms_that_are_not_finite_harm_no_other),
      cmocka_unit_test(bad_options),
      cmocka_unit_test(bad_frames),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
