/* What cannot be constrained is named and left alone, and the rest is solved. */
#include "kernels/constraints/math/mshake.h"
#include "tests/kernels/rigid_system.h"

#include <stdio.h>
#include <string.h>

#if TUG_CUDA
#include <cuda_runtime_api.h>
#endif

static rigid_system *sample(void) {
  return rigid_make(TUG_WATER_TIP3P, 150, 70, 1e-12);
}

static void set_speed(rigid_system *s, int32_t slot, double speed) {
  for (int c = 0; c < 3; c++) {
    s->atoms.velocity[c][slot] = speed;
    s->atoms.position[c][slot] = s->old[c][slot] + speed * RIGID_DT;
  }
}

/* Slots from `first` to `last` must stay as they are; all others must come out as in `sample`. */
static void expect_fault(rigid_system *s, rigid_form form, int32_t first, int32_t last, int32_t id,
                         const char *words) {
  rigid_system *good = sample();
  tug_constraints *solver = rigid_solver(s);
  rigid_run(solver, good, form);
  assert_ok(tug_constraints_check(solver, NULL, &test_error));
  size_t count = s->atoms.count;
  for (size_t plane = 0; plane < 12; plane++)
    memcpy(good->vectors + plane * count + first, s->vectors + plane * count + first,
           (last + 1 - first) * sizeof(double));

  rigid_run(solver, s, form);
  int32_t atom = -7;
  assert_fails(tug_constraints_check(solver, &atom, &test_error), TUG_ERROR_INPUT, words);
  assert_int_equal(atom, id);
  assert_ok(tug_constraints_check(solver, &atom, &test_error));
  assert_memory_equal(s->vectors, good->vectors, 12 * count * sizeof(double));
  assert_true(isfinite(s->virial[0]));
  tug_constraints_destroy(solver);
  rigid_free(good);
  rigid_free(s);
}

static void wild_atoms_are_named_by_id(void **state) {
  (void)state;
  const double speeds[] = {NAN, INFINITY, 300, 1e100};
  for (rigid_form form = RIGID_SHAKE; form <= RIGID_RATTLE; form++)
    for (int i = 0; i < 4; i++) {
      const char *words = i < 2 ? "not finite" : "could not be constrained";
      for (int pinned = 0; pinned < 2; pinned++) {
        rigid_system *s = sample();
        int32_t oxygen = s->waters[140];
        s->fixed[oxygen] = pinned;
        set_speed(s, oxygen + 2, speeds[i]);
        expect_fault(s, form, oxygen, oxygen + 2, s->ids[oxygen], words);
      }
      for (int entry = 40; entry < 44; entry++) {
        rigid_system *s = sample();
        tug_rigid_group group = s->groups[entry];
        set_speed(s, group.hydrogen[0], speeds[i]);
        expect_fault(s, form, group.hydrogen[0], group.heavy, s->ids[group.heavy], words);
      }
    }
}

static void a_collapsed_water_is_named_by_slot_without_ids(void **state) {
  (void)state;
  rigid_system *s = sample();
  int32_t oxygen = s->waters[7];
  s->atoms.ids = NULL;
  for (int c = 0; c < 3; c++)
    s->old[c][oxygen + 1] = s->old[c][oxygen];
  char words[64];
  snprintf(words, sizeof words, "the bonds of atom %d could not", oxygen);
  expect_fault(s, RIGID_SHAKE, oxygen, oxygen + 2, oxygen, words);
}

static void bad_entries_are_named(void **state) {
  (void)state;
  for (int i = 0; i < 3; i++) {
    rigid_system *s = sample();
    int32_t oxygen = s->waters[149];
    s->waters[149] = (int32_t[]){-1, oxygen + 1, INT32_MAX}[i];
    expect_fault(s, RIGID_RATTLE, oxygen, oxygen + 2, -1, "entry 149 of the waters");
  }
  for (int i = 0; i < 8; i++) {
    rigid_system *s = sample();
    tug_rigid_group *group = &s->groups[66], intact = *group;
    group->hydrogen_count = i == 0 ? 0 : i == 1 ? 5 : 3;
    group->heavy = i == 2 ? s->atoms.count : intact.heavy;
    group->hydrogen[2] = i == 3 ? -1 : i == 4 ? intact.heavy : intact.hydrogen[i == 5 ? 0 : 2];
    group->length[1] *= i != 6;
    s->mass[intact.hydrogen[1]] *= i != 7;
    expect_fault(s, RIGID_SHAKE, intact.hydrogen[0], intact.heavy, -1, "entry 66 of the groups");
  }
}

static void the_first_call_to_fail_is_reported(void **state) {
  (void)state;
  rigid_system *s = sample();
  tug_constraints *solver = rigid_solver(s);
  set_speed(s, s->waters[3], NAN);
  set_speed(s, s->waters[90], NAN);
  rigid_run(solver, s, RIGID_RATTLE);
  set_speed(s, s->waters[120], NAN); /* a lower id, but later */
  rigid_run(solver, s, RIGID_RATTLE);
  int32_t atom;
  assert_fails(tug_constraints_check(solver, &atom, &test_error), TUG_ERROR_INPUT, "not finite");
  assert_int_equal(atom, s->ids[s->waters[90]]);
  tug_constraints_destroy(solver);
  rigid_free(s);
}

static void running_out_of_iterations_is_a_failure(void **state) {
  (void)state;
  rigid_system *s = sample();
  s->settings.iterations = 1;
  tug_constraints *solver = rigid_solver(s);
  rigid_run(solver, s, RIGID_SHAKE);
  assert_fails(tug_constraints_check(solver, NULL, &test_error), TUG_ERROR_INPUT, "could not be");
  tug_constraints_destroy(solver);
  rigid_free(s);
}

/* A stream that is being captured refuses any wait or allocation. The graph is never run, so the
 * host's arrays can stand in. */
static void a_good_step_is_one_launch_and_no_wait(void **state) {
  (void)state;
  if (test_space == TUG_HOST)
    skip();
#if TUG_CUDA
  rigid_system *s = sample();
  cudaStream_t stream;
  assert_int_equal(cudaStreamCreate(&stream), cudaSuccess);
  s->settings.stream = stream;
  tug_constraints *solver = rigid_solver(s);
  assert_int_equal(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal), cudaSuccess);
  assert_ok(tug_constraints_rattle(solver, &s->atoms, RIGID_DT, &test_error));
  assert_ok(tug_constraints_check(solver, NULL, &test_error));
  cudaGraph_t graph;
  size_t nodes = 0;
  assert_int_equal(cudaStreamEndCapture(stream, &graph), cudaSuccess);
  assert_int_equal(cudaGraphGetNodes(graph, NULL, &nodes), cudaSuccess);
  assert_int_equal(nodes, 1);
  cudaGraphDestroy(graph);
  tug_constraints_destroy(solver);
  cudaStreamDestroy(stream);
  rigid_free(s);
#endif
}

static void pivots_are_chosen_by_magnitude(void **state) {
  (void)state;
  double m[4][5] = {{0, 1, 0, 0, 2}, {-2, 0, 0, 1, 2}, {0, 0, 1e-20, 1, 4}, {0, -1, -1, 1, -1}},
         x[4];
  tug_solve4(m, x);
  for (int k = 0; k < 4; k++)
    assert_close(x[k], k + 1, 1e-14);
}

#define REFUSED(words, ...)                                                                        \
  assert_fails(tug_constraints_create(                                                             \
                   &(tug_constraint_settings){sizeof(tug_constraint_settings), __VA_ARGS__},       \
                   &solver, &test_error),                                                          \
               TUG_ERROR_INPUT, words)

static void bad_settings_are_refused(void **state) {
  (void)state;
  tug_constraints *solver;
  REFUSED("no tug_water_model", .water = (tug_water_model)4);
  REFUSED("oxygen_mass is 0", .water = TUG_WATER_TIP3P);
  REFUSED("hoh_degrees is 180", .water = TUG_WATER_TIP3P, .oxygen_mass = 16, .hydrogen_mass = 1,
          .hoh_degrees = 180);
  REFUSED("tolerance is nan", .tolerance = NAN);
  REFUSED("iterations is -1", .iterations = -1);
  REFUSED("no tug_space", .space = (tug_space)2);
}

static void bad_calls_are_refused(void **state) {
  (void)state;
  rigid_system *s = sample();
  tug_constraints *solver = rigid_solver(s);
  tug_rigid_atoms atoms[6] = {s->atoms, s->atoms, s->atoms, s->atoms, s->atoms, s->atoms};
  const char *words[] = {"sizeof",   "cannot lie in", "masses",
                         "velocity", "force",         "waters is NULL"};
  atoms[0].size = 8;
  atoms[1].water_count = INT32_MAX;
  atoms[2].mass = NULL;
  atoms[3].velocity[0] = NULL;
  atoms[4].force[2] = NULL;
  atoms[5].waters = NULL;
  for (int i = 0; i < 6; i++)
    assert_fails(tug_constraints_rattle(solver, &atoms[i], 1, &test_error), TUG_ERROR_INPUT,
                 words[i]);
  assert_fails(tug_constraints_rattle(solver, &s->atoms, 0, &test_error), TUG_ERROR_INPUT, "dt is");
  assert_fails(tug_constraints_shake(solver, &s->atoms, NULL, 1, &test_error), TUG_ERROR_INPUT,
               "previous");
  tug_constraints_destroy(solver);
  s->settings.water = TUG_WATER_NONE;
  solver = rigid_solver(s);
  assert_fails(tug_constraints_rattle(solver, &s->atoms, 1, &test_error), TUG_ERROR_INPUT,
               "no model");
  tug_constraints_destroy(solver);
  rigid_free(s);
}

int main(int argc, char **argv) {
  test_start(argc, argv);
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(wild_atoms_are_named_by_id),
      cmocka_unit_test(a_collapsed_water_is_named_by_slot_without_ids),
      cmocka_unit_test(bad_entries_are_named),
      cmocka_unit_test(the_first_call_to_fail_is_reported),
      cmocka_unit_test(running_out_of_iterations_is_a_failure),
      cmocka_unit_test(a_good_step_is_one_launch_and_no_wait),
      cmocka_unit_test(pivots_are_chosen_by_magnitude),
      cmocka_unit_test(bad_settings_are_refused),
      cmocka_unit_test(bad_calls_are_refused),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
