/* A link's first event says how many steps ran just before it with no link. */
#include "tests/system/harness.h"

#include <signal.h>

#define PROBE "on_loss: continue\nclients: [{type: probe, push: 0, forgets: true}]"

static void run_alone(int64_t step, uint32_t flags) {
  assert_ok(toy_evaluate(&engine, step, flags));
  assert_false(engine.result.applied);
}

/* Joins at `step`, and leaves by the signal. */
static double missed_before(int64_t step, int signal) {
  sidecar probe = sidecar_spawn(PROBE);
  if (engine.wait_s == 0)
    sidecar_await_joining(&probe);
  assert_ok(toy_evaluate(&engine, step, 0));
  assert_true(engine.result.applied);
  sidecar_end(&probe, signal);
  engine.wait_s = 0;
  return sidecar_number_after(&probe, "missed steps: ");
}

static void only_real_steps_with_no_link_count(void **state) {
  (void)state;
  engine = (toy){.count = 6, .wait_s = 60};
  toy_start(&engine);
  assert_int_equal(missed_before(100, SIGINT), 0);

  run_alone(100, TUG_STEP_TRIAL);
  assert_int_equal(missed_before(101, SIGKILL), 0);

  /* Whether or not the hook has noticed the death by then, step 102 is the first one missed. */
  for (int64_t step = 102; step < 107; step++)
    run_alone(step, 0);
  assert_int_equal(missed_before(107, SIGINT), 5);

  run_alone(108, 0);
  run_alone(40, 0);
  run_alone(50, 0);
  assert_int_equal(missed_before(60, SIGINT), 20);

  run_alone(61, 0);
  run_alone(70, 0);
  assert_int_equal(missed_before(65, SIGINT), 0);

  run_alone(66, 0);
  assert_int_equal(missed_before(INT64_C(1) << 40, SIGINT), UINT32_MAX);
}

int main(int argc, char **argv) {
  harness_start(argc, argv);
  const struct CMUnitTest tests[] = {ONCE(only_real_steps_with_no_link_count)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
