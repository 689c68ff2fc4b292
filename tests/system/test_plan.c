/* What `placement: auto` picks for an engine on a GPU. */
#include "hook/sidecar/session/plan.h"
#include "tests/support/support.h"

typedef enum kind { EACH_ATOM, CENTER, MOMENTS, HOST_ONLY } kind;

static tug_placement choose(uint32_t flags, kind acts, int32_t atoms) {
  tug_client client = {.request.on_host = acts == HOST_ONLY};
  bool summed = acts == CENTER || acts == MOMENTS;
  client.request.lists[TUG_READ].count = summed ? 0 : atoms;
  tug_client_list clients = {.count = 1, .steering_count = 1, .steering = {&client}};
  tug_sum sum = {acts == CENTER ? TUG_CENTER_SUM : TUG_MOMENTS_SUM, .member_count = atoms};
  tug_roster roster = {.count = atoms, .capacity = atoms, .sums.sums = &sum};
  if (summed)
    tug_sum_divide(&sum, &roster.sums.counts);
  tug_description engine = {.space = TUG_CUDA_DEVICE, .flags = flags, .domain_count = 1};
  static const tug_config config;
  tug_reasoned_plan choice;
  assert_ok(tug_plan_make(&config, &engine, &clients, &roster, &choice, &test_error));
  return (tug_placement)choice.plan.placement;
}

static void it_is_the_faster_of_the_two(void **state) {
  (void)state;
  const uint32_t released = TUG_ENGINE_EXPORTABLE, plain = released | TUG_ENGINE_SUMS;
  const uint32_t mps = plain | TUG_ENGINE_MPS;
  const tug_placement in_place = TUG_CUDA ? TUG_IN_PLACE : TUG_MAILBOX;
  assert_int_equal(choose(plain, EACH_ATOM, 1024), TUG_MAILBOX);
  assert_int_equal(choose(plain, EACH_ATOM, 4096), in_place);
  assert_int_equal(choose(mps, EACH_ATOM, 256), TUG_MAILBOX);
  assert_int_equal(choose(mps, EACH_ATOM, 1024), in_place);
  assert_int_equal(choose(plain, HOST_ONLY, 4096), TUG_MAILBOX);
  assert_int_equal(choose(plain, CENTER, 1000000), TUG_MAILBOX);
  assert_int_equal(choose(plain, MOMENTS, 1000000), TUG_MAILBOX);
  assert_int_equal(choose(released, MOMENTS, 1024), TUG_MAILBOX);
  assert_int_equal(choose(released, MOMENTS, 4096), in_place);
  assert_int_equal(choose(0, EACH_ATOM, 1000000), TUG_MAILBOX);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(it_is_the_faster_of_the_two)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
