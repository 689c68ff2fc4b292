/* When the sidecar spins for a CPU engine's next event, and when it leaves the core alone. */
#include "hook/sidecar/session/spin_policy.h"
#include "tests/support/support.h"

#include <stdbool.h>

/* Over that many events, how often it was awake when one came. */
static int count_awake(tug_spin_policy *spin_policy, int events, double wait_s, bool preempted) {
  int awake = 0;
  for (int i = 0; i < events; i++) {
    tug_window window = tug_spin_policy_plan(spin_policy, spin_policy->preemptions + preempted);
    awake += window.from_s < wait_s && wait_s < window.until_s;
    tug_spin_policy_record(spin_policy, wait_s);
  }
  return awake;
}

static void it_follows_the_engines_pace_and_sleeps_most_of_a_step(void **state) {
  (void)state;
  tug_spin_policy spin_policy = {0};
  assert_int_equal(count_awake(&spin_policy, 20, 0.01, false), 19);
  assert_int_equal(count_awake(&spin_policy, 1, 60, false), 0);
  assert_int_equal(count_awake(&spin_policy, 20, 0.01, false), 20);
  assert_int_equal(count_awake(&spin_policy, 20, 0.005, false), 19);
  tug_window window = tug_spin_policy_plan(&spin_policy, 0);
  assert_true(window.until_s - window.from_s < 0.002);
  assert_int_equal(count_awake(&spin_policy, 20, 1, false), 0);
}

static void it_gives_way_on_a_shared_core_and_tries_again_later(void **state) {
  (void)state;
  tug_spin_policy spin_policy = {0};
  count_awake(&spin_policy, 10, 0.005, false);
  assert_int_equal(count_awake(&spin_policy, 1, 0.005, true), 1);
  assert_in_range(count_awake(&spin_policy, 5000, 0.005, true), 1, 50);
  assert_in_range(count_awake(&spin_policy, 3000, 0.005, false), 2400, 3000);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(it_follows_the_engines_pace_and_sleeps_most_of_a_step),
      cmocka_unit_test(it_gives_way_on_a_shared_core_and_tries_again_later)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
