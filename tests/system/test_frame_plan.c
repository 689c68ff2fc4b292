/* The path and the atoms that a plan asks for frames. */
#include "hook/sidecar/session/frame_plan.h"
#include "ipc/frames.h"
#include "tests/support/support.h"

static tug_config config;
static tug_plan plan;

static tug_status make(const tug_description *engine, tug_observing wish, tug_frame_path *path) {
  tug_client client = {.number = 1, .observing = wish};
  tug_client_list clients = {.count = 1, .observer_count = 1, .observers = {&client}};
  plan = (tug_plan){.stream_count = 1};
  return tug_frame_plan_make(&config, engine, &clients, &plan, path, &test_error);
}

static tug_frame_path path_for(uint32_t flags, int32_t atoms, int64_t every, bool wraps) {
  tug_description engine = {.atom_count = atoms, .space = TUG_CUDA_DEVICE, .flags = flags};
  tug_frame_path path;
  assert_ok(make(&engine, (tug_observing){.pacing.paces[0].every = every, .wraps = wraps}, &path));
  assert_int_equal(plan.snapshot_space, path == TUG_FRAMES_MAILBOX ? TUG_HOST : TUG_CUDA_DEVICE);
  return path;
}

static void the_copy_engine_serves_unless_the_cpu_would_fall_behind(void **state) {
  (void)state;
  const tug_frame_path copy = TUG_CUDA ? TUG_FRAMES_COPY : TUG_FRAMES_MAILBOX;
  const tug_frame_path in_place = TUG_CUDA ? TUG_FRAMES_IN_PLACE : TUG_FRAMES_MAILBOX;
  assert_int_equal(path_for(0, 23558, 1, true), copy);
  assert_int_equal(path_for(0, 921000, 10, true), copy);
  assert_int_equal(path_for(0, 921000, 1, false), copy);
  assert_int_equal(path_for(0, 921000, 1, true), in_place);
  assert_int_equal(path_for(0, 92224, 1, true), in_place);
  assert_int_equal(path_for(0, 92224, 2, true), copy);
  assert_int_equal(path_for(TUG_ENGINE_MPS, 23558, 1, true), in_place);
  assert_int_equal(path_for(TUG_ENGINE_SEVERAL_GPUS, 23558, 10, true), TUG_FRAMES_MAILBOX);
  config.placement = TUG_IN_PLACE;
  assert_int_equal(path_for(0, 23558, 100, true), in_place);
  config.placement = TUG_MAILBOX;
  assert_int_equal(path_for(0, 921000, 1, true), TUG_FRAMES_MAILBOX);
  config.frames = TUG_FRAMES_COPY;
  tug_description several = {.space = TUG_CUDA_DEVICE, .flags = TUG_ENGINE_SEVERAL_GPUS};
  tug_frame_path path;
  assert_int_equal(make(&several, (tug_observing){0}, &path), TUG_ERROR_INPUT);
  config.placement = config.frames = 0;
}

static void assert_first_span(const tug_description *engine, int32_t first, int32_t count) {
  static const int32_t ids[] = {5, 6, 7};
  tug_frame_path path;
  assert_ok(make(engine, (tug_observing){.ids = ids, .count = 3}, &path));
  assert_int_equal(plan.frame_spans[0][0].first, first);
  assert_int_equal(plan.frame_spans[0][0].count, count);
}

static void spans_suit_the_hook_and_a_lost_sidecars_link(void **state) {
  (void)state;
  tug_description engine = {.atom_count = 100, .plan.stream_count = 1};
  assert_first_span(&engine, 0, 0);
  engine.flags = TUG_ENGINE_SPANS;
  assert_first_span(&engine, 5, 3);
  engine.flags |= TUG_ENGINE_WAITING;
  assert_first_span(&engine, 0, 0);
  engine.plan.frame_spans[0][0] = (tug_span){2, 6};
  assert_first_span(&engine, 2, 6);
  engine.plan.frame_spans[0][0] = (tug_span){2, 5};
  assert_first_span(&engine, 5, 3);
}

static void spans_must_ascend_within_the_atoms(void **state) {
  (void)state;
  const tug_span seconds[] = {{20, 80}, {20, 81}, {19, 1},
                              {-5, 2},  {30, -1}, {INT32_MAX, INT32_MAX}};
  for (size_t i = 0; i < sizeof seconds / sizeof *seconds; i++) {
    plan = (tug_plan){.frame_spans[3] = {{10, 10}, seconds[i]}};
    assert_int_equal(tug_frames_spans_are_valid(&plan, 100), i == 0);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(the_copy_engine_serves_unless_the_cpu_would_fall_behind),
      cmocka_unit_test(spans_suit_the_hook_and_a_lost_sidecars_link),
      cmocka_unit_test(spans_must_ascend_within_the_atoms)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
