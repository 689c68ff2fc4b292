/* Restraints over time: the work, live changes, and sidecars that come and go. */
#include "tests/system/harness.h"

#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define BOND "clients:\n- {select: index 3, from: index 0, type: "
#define WORK "the work is "

static void start(void) {
  engine = (toy){.count = 30, .domain_count = 2, .wait_s = 60};
  toy_start(&engine);
}

static double finish(sidecar *started) {
  toy_stop(&engine);
  assert_int_equal(sidecar_end(started, 0), 0);
  return sidecar_number_after(started, WORK);
}

/* Evaluates a step with atom 3 at q from atom 0, and gives the force that parts them. */
static double step_at(int64_t step, double q) {
  static const double direction[3] = {0.6, 0, -0.8};
  for (int c = 0; c < 3; c++)
    engine.atoms[3].x[c] = engine.atoms[0].x[c] + q * direction[c];
  assert_ok(toy_evaluate(&engine, step, 0));
  return engine.atoms[3].bias[0] / direction[0];
}

/* With d0 = 2 + 0.02 t and q = 2 + 1e-4 t^2, W = k 0.02 (0.01 T^2 - 1e-4 T^3 / 3). The trapezoid
 * rule's error is, exactly, T / 12 times the second derivative of the integrand. */
static void the_work_is_the_integral_through_a_killed_sidecar(void **state) {
  static const char keys[] = "distance, k: 7, velocity: 0.02, steps: 60, table: work.dat}";
  start();
  unlink(test_path("work.dat"));
  sidecar pulling = sidecar_spawn("%s" BOND "%s", PAIR(state), keys);
  for (int t = 0; t <= 70; t++) {
    double q = 2 + 1e-4 * t * t;
    assert_close(step_at(1000 + t, q), 7 * (2 + 0.02 * fmin(t, 60) - q), 1e-12);
    assert_ok(toy_evaluate(&engine, 1001 + t, TUG_STEP_TRIAL));
    if (t == 30) {
      assert_int_equal(sidecar_end(&pulling, SIGKILL), 128 + SIGKILL);
      pulling = sidecar_spawn("%s" BOND "%s", PAIR(state), keys);
    }
  }
  assert_close(finish(&pulling), 7 * 0.02 * (0.01 * 3600 - 1e-4 * 216000 / 3 - 5 * 2e-4), 1e-9);
  assert_int_equal(count_of(read_text(test_path("work.dat")), "\n10"), 71);
}

static void a_change_makes_no_jump_and_is_booked(void **state) {
  start();
  sidecar pulling = sidecar_spawn("%s" BOND "distance, k: 2, target: 3, velocity: 1}", PAIR(state));
  step_at(0, 3);
  step_at(1, 3);
  sidecar_order("set toy distance velocity=0.5 steps=2", 0);
  assert_close(step_at(2, 3), 2 * 2, 1e-12);
  assert_close(step_at(3, 3), 2 * 2.5, 1e-12);
  step_at(4, 3);
  sidecar_order("set toy 1 k=4", 0);
  assert_close(step_at(4, 3), 2 * 3, 1e-12); /* a repeat is not the next step */
  assert_close(step_at(5, 3), 4 * 3, 1e-12);
  assert_says(sidecar_order("set toy 1 k=1 target=-1", 2), "target: -1 is less than 0");
  assert_says(sidecar_order("set toy 1 lower=1", 2), "not one of k, target, velocity, steps");

  /* What was set outlasts the sidecar, until the config says something new. */
  assert_int_equal(sidecar_end(&pulling, SIGKILL), 128 + SIGKILL);
  pulling = sidecar_spawn("%s" BOND "distance, k: 2, target: 3, velocity: 1}", PAIR(state));
  assert_close(step_at(6, 3), 4 * 3, 1e-12);
  assert_int_equal(sidecar_end(&pulling, SIGINT), 0);
  pulling = sidecar_spawn("%s" BOND "distance, k: 6, target: 3, velocity: 1}", PAIR(state));
  sidecar_await_joining(&pulling);
  assert_close(step_at(7, 3), 6 * 3, 1e-12);
  sidecar_order("set toy 1 target=4 velocity=1", 0);
  assert_close(step_at(8, 3), 6 * 1, 1e-12);
  assert_close(step_at(9, 3), 6 * 2, 1e-12);
  const char *status = sidecar_order("status toy", 0);
  assert_says(status, "k: 6\n");
  assert_says(status, "target: 5\n");
  /* The atoms never moved, so all the work is in the spring. */
  assert_close(finish(&pulling), 6 * 2 * 2 / 2.0, 1e-9);
}

static void walls_and_forces_change_too(void **state) {
  start();
  sidecar pulling = sidecar_spawn("%s" BOND "wall, k: 2, upper: 4}\n"
                                  "- {type: force, select: index 3, from: index 0, force: 3}\n"
                                  "- {type: wall, select: index 3, each: true, k: 1, direction: "
                                  "[0, 1, 0], lower: -100}",
                                  PAIR(state));
  assert_close(step_at(0, 3), 3, 1e-12);
  assert_close(step_at(1, 5), 3 - 2, 1e-12);
  sidecar_order("set toy 1 upper=none lower=9", 0);
  sidecar_order("set toy force force=-1", 0);
  sidecar_order("set toy 3 lower=50", 0);
  assert_close(step_at(2, 6), -1 + 2 * 3, 1e-12);
  step_at(3, 7);
  double gap = 50 - engine.atoms[3].x[1];
  finish(&pulling);
  assert_close(sidecar_number_after(&pulling, "1 (wall): by step 3 " WORK), 9 - 4, 1e-9);
  assert_close(sidecar_number_after(&pulling, "(force): by step 3 " WORK), 3 * 3 - 1, 1e-9);
  assert_close(sidecar_number_after(&pulling, "3 (wall): by step 3 " WORK), gap * gap / 2, 1e-6);
}

static double held_step(int64_t step, double k, const toy_atom *reference) {
  double energy = 0, x[3];
  toy_move(&engine);
  assert_ok(toy_evaluate(&engine, step, 0));
  for (int32_t id = 0; id < engine.count; id++) {
    toy_unwrapped(&engine, id, x);
    for (int c = 0; c < 3; c++) {
      assert_close(engine.atoms[id].bias[c], k * (reference[id].x[c] - x[c]), 1e-10);
      energy += k * pow(reference[id].x[c] - x[c], 2) / 2;
    }
  }
  return energy;
}

/* Each sidecar lasts another number of steps, so that each page of state is the one restored. */
static void the_reference_outlasts_sidecars_and_links(void **state) {
  static const char keys[] = "clients:\n- {type: position, select: all, k: 5}";
  toy_atom reference[30];
  start();
  memcpy(reference, engine.atoms, sizeof reference);
  sidecar holding = sidecar_spawn("%s%s", PAIR(state), keys);
  assert_ok(toy_evaluate(&engine, 0, 0));
  int64_t step = 1;
  for (int life = 1; life < 7; life++) {
    for (int i = 0; i < life; i++)
      held_step(step++, 5, reference);
    sidecar_end(&holding, life % 3 == 2 ? SIGINT : SIGKILL);
    holding = sidecar_spawn("%s%s", PAIR(state), keys);
    if (life % 3 == 2)
      sidecar_await_joining(&holding);
    held_step(step++, 5, reference);
  }
  for (int i = 0; i < 4; i++)
    held_step(step++, 5, reference);
  char order[256];
  snprintf(order, sizeof order, "add toy %s",
           test_file("more.yaml", BOND "wall, k: 1, upper: 100}"));
  sidecar_order(order, 0);
  for (int i = 0; i < 3; i++)
    held_step(step++, 5, reference);
  sidecar_end(&holding, SIGINT);
  holding = sidecar_spawn("%s%s", PAIR(state), keys);
  sidecar_await_joining(&holding);
  held_step(step++, 5, reference);
  sidecar_order("set toy position k=2", 0);
  double energy = held_step(step, 2, reference);
  assert_close(finish(&holding), energy * (2 - 5) / 2, 1e-8);
}

static void no_work_is_counted_over_a_gap_or_going_back(void **state) {
  (void)state;
  static const char keys[] = BOND "distance, k: 2, target: 3, velocity: 1, start: 0}";
  start();
  sidecar pulling = sidecar_spawn(keys);
  step_at(0, 3);
  step_at(1, 3);
  sidecar_end(&pulling, SIGINT);
  assert_close(step_at(2, 3), 0, 0);
  pulling = sidecar_spawn(keys);
  sidecar_await_joining(&pulling);
  assert_close(step_at(5, 3), 2 * 5, 1e-12);
  step_at(6, 3);
  assert_close(step_at(1, 3), 2 * 1, 1e-12);
  assert_close(finish(&pulling), 1 + 11, 1e-9);
}

int main(int argc, char **argv) {
  harness_start(argc, argv);
  const struct CMUnitTest tests[] = {EACH_PAIR(the_work_is_the_integral_through_a_killed_sidecar),
                                     EACH_PAIR(a_change_makes_no_jump_and_is_booked),
                                     EACH_PAIR(walls_and_forces_change_too),
                                     EACH_PAIR(the_reference_outlasts_sidecars_and_links),
                                     ONCE(no_work_is_counted_over_a_gap_or_going_back)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
