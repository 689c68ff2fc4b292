/* `mdtug set`, `status` and `add` on the biases of named variables. */
#include "tests/system/harness.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#define VARIABLES                                                                                  \
  "variables:\n  d: {type: distance, groups: [index 3, index 6]}\n"                                \
  "  phi: {type: dihedral, groups: [index 0, index 3, index 6, index 9]}\n"                        \
  "  spare: {type: distance, groups: [index 0, index 3]}\nclients:\n"

static sidecar start(const char *pair, const char *clients) {
  engine = (toy){.count = 12, .domain_count = 2, .wait_s = 60};
  toy_start(&engine);
  return sidecar_spawn("%s" VARIABLES "%s", pair, clients);
}

static void finish(sidecar *started) {
  toy_stop(&engine);
  assert_int_equal(sidecar_end(started, 0), 0);
}

/* Evaluates a step at these values, with `spare` at 1, and gives the energy. */
static double step_at(int64_t step, double d, double phi) {
  const double x[4][3] = {
      {1, 0, 0}, {0, 0, 0}, {0, 0, d}, {cos(phi * M_PI / 180), sin(phi * M_PI / 180), d}};
  for (ptrdiff_t i = 0; i < 4; i++)
    memcpy(engine.atoms[3 * i].x, x[i], sizeof x[i]);
  assert_ok(toy_evaluate(&engine, step, 0));
  return engine.result.energy;
}

static void a_list_sets_each_variable_and_a_number_all(void **state) {
  sidecar started = start(PAIR(state), "- {type: harmonic, variables: [d, phi], k: [2, 0.02], "
                                       "target: [3, 170], table: set.dat}");
  assert_close(step_at(0, 2, -170), 1 + 4, 1e-9);
  sidecar_order("set toy 1 target=[4,-140]", 0);
  assert_close(step_at(1, 2, -170), 4 + 9, 1e-9);
  sidecar_order("set toy harmonic k=0.5", 0);
  assert_close(step_at(2, 2, -170), 1 + 225, 1e-9);
  sidecar_order("set toy 1 k=[2,0.02] velocity=[1,-10] steps=[1,5]", 0);
  for (int step = 3; step < 9; step++)
    step_at(step, 2, -170);
  assert_close(step_at(9, 2, -170), 9 + 4, 1e-9);

  assert_says(sidecar_order("set toy 1 k=[1,2,3]", 2), "3 numbers are given for 2 variables");
  assert_says(sidecar_order("set toy 1 k=1,2", 2), "k: ");
  assert_says(sidecar_order("set toy 1 k=[1,-2]", 2), "less than 0");
  assert_says(sidecar_order("set toy 1 k=9 target=[-1,0]", 2), "which d never is");
  assert_says(sidecar_order("set toy 1 target=auto", 2), "target: ");
  assert_close(step_at(10, 2, -170), 9 + 4, 1e-9);

  const char *status = sidecar_order("status toy", 0);
  assert_says(status, "k: [2, 0.02]\n");
  assert_says(status, "position: [2, -170]\n");
  assert_says(status, "target: [5, -190]\n");
  assert_says(status, "force: [6, -0.4]\n");
  assert_says(status, "energy: 13\n");
  assert_says(status, "work: 8\n"); /* the atoms never moved, so it is all in the springs */
  finish(&started);
  const char *table = read_text(test_path("set.dat"));
  assert_int_equal(count_of(table, "# bias: "), 4);
  assert_says(table, "# bias: {type: harmonic, step: 1, k: [2, 0.02], target: [4, -140], "
                     "velocity: [0, 0], steps: [none, none]}\n1 ");
  remove(test_path("set.dat"));
}

static void periodic_walls_and_forces_change_at_the_seam(void **state) {
  sidecar started = start(PAIR(state), "- {type: wall, variables: phi, k: 0.02, lower: 100, "
                                       "upper: 170}\n- {type: force, variables: phi, force: 0.1}");
  assert_close(step_at(0, 2, 160), -16, 1e-9);
  assert_close(step_at(1, 2, -170), 4 - 19, 1e-9);
  sidecar_order("set toy wall upper=-160", 0);
  sidecar_order("set toy force force=-0.2", 0);
  assert_close(step_at(2, 2, -170), 38, 1e-9);
  assert_close(step_at(3, 2, -150), 1 + 42, 1e-9);
  finish(&started);
  assert_close(sidecar_number_after(&started, "(wall): by step 3 the work is "), -4, 1e-9);
  assert_close(sidecar_number_after(&started, "(force): by step 3 the work is "), 3 - 4, 1e-9);
}

static void walls_that_are_set_past_each_other_get_a_warning(void **state) {
  (void)state;
  sidecar started = start("", "- {type: wall, variables: [d, phi], k: 2, lower: 1, upper: 4}");
  step_at(0, 3, 2);
  sidecar_order("set toy wall lower=6", 0);
  assert_close(step_at(1, 5, 2), 1 + 1, 1e-9);
  finish(&started);
  assert_says(read_text(started.err), "(wall): d: 'lower' is above 'upper'");
  assert_int_equal(count_of(read_text(started.err), "both walls push"), 1); /* phi is periodic */
}

static const char *add(const char *config, int status) {
  char order[256];
  snprintf(order, sizeof order, "add toy %s", test_file("more.yaml", config));
  return sidecar_order(order, status);
}

static void an_added_client_uses_the_running_variables(void **state) {
  sidecar started = start(PAIR(state), "- {type: record, variables: [d, phi]}");
  assert_close(step_at(0, 2, 30), 0, 0);
  const char *status = sidecar_order("status toy", 0);
  assert_says(status, " d: 2\n");
  assert_says(status, " phi: 30\n");
  assert_says(sidecar_order("set toy record k=1", 2), "nothing to set");

  add("clients: [{type: harmonic, variables: [phi, spare], k: [0.02, 2], target: [40, 3]}]", 0);
  assert_close(step_at(1, 2, 30), 1 + 4, 1e-9);
  add("variables: {both: {type: sum, terms: {d: 2, spare: 1}}}\n"
      "clients: [{type: force, variables: both, force: -2}]",
      0);
  assert_close(step_at(2, 2, 30), 1 + 4 + 10, 1e-9);
  assert_says(add("clients: [{type: record, variables: psi}]", 2), "'psi'");
  sidecar_order("remove toy record", 0);
  assert_close(step_at(3, 3, 20), 4 + 4 + 14, 1e-9);
  finish(&started);
}

int main(int argc, char **argv) {
  harness_start(argc, argv);
  const struct CMUnitTest tests[] = {EACH_PAIR(a_list_sets_each_variable_and_a_number_all),
                                     EACH_PAIR(periodic_walls_and_forces_change_at_the_seam),
                                     ONCE(walls_that_are_set_past_each_other_get_a_warning),
                                     EACH_PAIR(an_added_client_uses_the_running_variables)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
