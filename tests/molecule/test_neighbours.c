/* Distance selections and derived bonds, against brute force. */
#include "hook/molecule/select/select.h"
#include "tests/support/support.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

enum { ATOMS = 240, TARGETS = 9 };

static size_t allocations;

/* The linker sends the library's allocations here. */
#define COUNTED(name, parameters, arguments)                                                       \
  void *real_##name parameters __asm__("__real_" #name);                                           \
  void *counted_##name parameters __asm__("__wrap_" #name);                                        \
  void *counted_##name parameters {                                                                \
    allocations++;                                                                                 \
    return real_##name arguments;                                                                  \
  }
COUNTED(malloc, (size_t size), (size))
COUNTED(calloc, (size_t count, size_t size), (count, size))
COUNTED(realloc, (void *old, size_t size), (old, size))
COUNTED(reallocarray, (void *old, size_t count, size_t size), (old, count, size))

typedef struct scene {
  double cell[9];
  double near[ATOMS][3]; /* within one cell */
  double far[ATOMS][3];  /* the same, each in some other image */
} scene;

/* A skewed cell; the bits of `open` make axes not periodic. */
static void scatter(scene *made, uint64_t *seed, int open) {
  double size = test_uniform(seed, 8, 24), vectors[9];
  for (int k = 0; k < 9; k++) {
    vectors[k] = size * (k % 4 ? test_uniform(seed, -0.35, 0.35) : test_uniform(seed, 1, 1.5));
    made->cell[k] = open >> k / 3 & 1 ? 0 : vectors[k];
  }
  memset(made->near, 0, sizeof made->near);
  memset(made->far, 0, sizeof made->far);
  for (int i = 0; i < ATOMS; i++)
    for (int k = 0; k < 3; k++) {
      double fraction = test_uniform(seed, 0, 1), images = floor(test_uniform(seed, -3, 4));
      for (int c = 0; c < 3; c++) {
        made->near[i][c] += fraction * vectors[3 * k + c];
        made->far[i][c] += fraction * vectors[3 * k + c] + images * made->cell[3 * k + c];
      }
    }
}

static double distance(const double a[3], const double b[3], const double cell[9]) {
  double least = HUGE_VAL;
  for (int image = 0; image < (cell ? 125 : 1); image++) {
    const int n[3] = {image % 5 - 2, image / 5 % 5 - 2, image / 25 - 2};
    double sum = 0;
    for (int c = 0; c < 3; c++) {
      double d =
          a[c] - b[c] + (cell ? n[0] * cell[c] + n[1] * cell[3 + c] + n[2] * cell[6 + c] : 0);
      sum += d * d;
    }
    least = sum < least ? sum : least;
  }
  return sqrt(least);
}

static tug_structure *carbons(void) {
  tug_structure *structure;
  assert_ok(tug_structure_create(ATOMS, &structure, &test_error));
  structure->has = TUG_HAS_NAMES;
  for (int i = 0; i < ATOMS; i++)
    structure->atoms[i] = (tug_atom){.name = "C", .resname = "LIG", .resid = i / 3};
  assert_ok(tug_structure_index(structure, &test_error));
  return structure;
}

static void within_equals_brute_force(void **state) {
  (void)state;
  static const char *const words[] = {"pbwithin", "within", "exwithin"};
  tug_structure *structure = carbons();
  uint64_t seed = 11;
  for (int trial = 0; trial < 84; trial++) {
    scene frame;
    scatter(&frame, &seed, trial % 7);
    if (trial % 2 && trial % 3) /* a stray */
      frame.far[ATOMS - 1][0] = 1e9;
    double cutoff = trial == 0 ? 1e6 : exp(test_uniform(&seed, 0, 3.3));
    char text[100];
    snprintf(text, sizeof text, "%s %.17g of index < %d", words[trial % 3], cutoff, TARGETS);
    tug_selection *selection;
    int32_t ids[ATOMS], count, expected = 0;
    assert_ok(tug_selection_parse(text, &selection, &test_error));
    assert_ok(tug_selection_evaluate(selection, structure, frame.far[0], frame.cell, ids, &count,
                                     &test_error));
    for (int i = trial % 3 == 2 ? TARGETS : 0; i < ATOMS; i++) {
      bool near = false;
      for (int j = 0; j < TARGETS; j++)
        near |= (trial % 3 ? distance(frame.far[i], frame.far[j], NULL)
                           : distance(frame.near[i], frame.near[j], frame.cell)) < cutoff;
      if (near)
        assert_true(expected < count && ids[expected] == i);
      expected += near;
    }
    assert_int_equal(count, expected);
    tug_selection_destroy(selection);
  }
  tug_structure_destroy(structure);
}

static void derived_bonds_equal_brute_force(void **state) {
  (void)state;
  uint64_t seed = 12;
  for (int open = 0; open < 8; open++) {
    scene frame;
    scatter(&frame, &seed, open);
    tug_structure *structure = carbons();
    assert_ok(tug_structure_need_bonds(structure, frame.far[0], frame.cell, &test_error));
    int64_t expected = 0;
    for (int i = 0; i < ATOMS; i++)
      for (int j = i + 1; j < ATOMS; j++)
        if (distance(frame.near[i], frame.near[j], frame.cell) < 2 * 0.76 + 0.45) {
          assert_true(expected < structure->bond_count);
          assert_memory_equal(structure->bonds + 2 * expected++, ((int32_t[]){i, j}), 8);
        }
    assert_true(expected > 0);
    assert_int_equal(structure->bond_count, expected);
    tug_structure_destroy(structure);
  }
}

static void later_frames_allocate_nothing(void **state) {
  (void)state;
  tug_structure *structure = carbons();
  tug_selection *selection;
  const char *text = "name \"C.*\" and same residue as pbwithin 4 of resid 0";
  assert_ok(tug_selection_parse(text, &selection, &test_error));
  uint64_t seed = 13;
  scene frame;
  int32_t ids[ATOMS], count;
  for (int i = 0; i < 30; i++) {
    scatter(&frame, &seed, 0);
    allocations = 0;
    assert_ok(tug_selection_evaluate(selection, structure, frame.far[0], frame.cell, ids, &count,
                                     &test_error));
    assert_true(i == 0 ? allocations > 0 : allocations == 0);
    assert_true(count > 3 && count % 3 == 0);
  }
  frame.far[17][1] = NAN;
  assert_fails(tug_selection_evaluate(selection, structure, frame.far[0], frame.cell, ids, &count,
                                      &test_error),
               TUG_ERROR_INPUT, "atom 17 is not finite");
  tug_selection_destroy(selection);
  tug_structure_destroy(structure);
}

int main(int argc, char **argv) {
  test_start(argc, argv);
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(within_equals_brute_force),
      cmocka_unit_test(derived_bonds_equal_brute_force),
      cmocka_unit_test(later_frames_allocate_nothing),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
