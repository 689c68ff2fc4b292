/* tug_hook_prepare: an engine that supplies only what is asked for gets the same answers. */
#include "hook/molecule/formats/trajectory.h"
#include "tests/system/harness.h"

#include <signal.h>
#include <string.h>

enum { ATOMS = 60, STEPS = 9 };

static tug_status prepare(int64_t number, uint32_t flags, tug_needs *needs) {
  tug_step step = {sizeof step, number, 0.002 * (double)number, 0.002, .flags = flags};
  memcpy(step.cell, engine.cell, sizeof step.cell);
  *needs = (tug_needs){.size = sizeof *needs};
  return tug_hook_prepare(engine.hook, &step, needs, &test_error);
}

/* Whatever was not asked for is wrong during the evaluation. */
static tug_needs evaluate_sparingly(int64_t step, uint32_t flags) {
  tug_needs needs;
  assert_ok(prepare(step, flags, &needs));
  toy_atom right[ATOMS];
  memcpy(right, engine.atoms, sizeof right);
  for (int32_t id = 0, j = 0; id < ATOMS; id++) {
    bool listed = j < needs.count && needs.ids[j] == id;
    bool framed = listed || !needs.range_count;
    for (ptrdiff_t i = 0; i < needs.range_count; i++)
      framed |= id >= needs.ranges[2 * i] && id < needs.ranges[2 * i + 1];
    uint32_t fields = (framed ? needs.all_fields : 0) | (listed ? needs.fields : 0);
    j += listed;
    engine.atoms[id].x[0] += fields & TUG_NEED_POSITIONS ? 0 : 7;
    engine.atoms[id].v[0] += fields & TUG_NEED_VELOCITIES ? 0 : 7;
    engine.atoms[id].own[0] += fields & TUG_NEED_FORCES ? 0 : 7;
  }
  assert_ok(toy_evaluate(&engine, step, flags));
  for (int32_t id = 0; id < ATOMS; id++) {
    memcpy(right[id].bias, engine.atoms[id].bias, sizeof right[id].bias);
    engine.atoms[id] = right[id];
  }
  return needs;
}

static void start(double wait_s) {
  engine = (toy){.layout = TOY_PRIVATE, .count = ATOMS, .domain_count = 2, .wait_s = wait_s};
  toy_start(&engine);
}

static void changing_lists_get_the_same_bias(void **state) {
  static double expected[STEPS][ATOMS];
  for (int sparing = 0; sparing < 2; sparing++) {
    start(60);
    sidecar probe = sidecar_spawn("%sclients:\n- {type: probe, size: 6}", PAIR(state));
    for (int64_t step = 0; step < STEPS; step++) {
      toy_move(&engine);
      toy_shuffle(&engine);
      if (sparing)
        assert_int_equal(evaluate_sparingly(step, 0).generation, 1 + step / 2);
      else
        assert_ok(toy_evaluate(&engine, step, 0));
      for (int id = 0; id < ATOMS; id++) {
        if (!sparing)
          expected[step][id] = engine.atoms[id].bias[0];
        assert_close(engine.atoms[id].bias[0], expected[step][id], 1e-10);
      }
    }
    toy_stop(&engine);
    assert_int_equal(sidecar_end(&probe, 0), 0);
  }
}

static void all_atoms_are_needed_only_for_frames(void **state) {
  (void)state;
  start(60);
  sidecar both = sidecar_spawn("clients:\n- {type: stream, every: 4, dcd: needs.dcd}\n"
                               "- {type: smd, select: index 7 3, k: 1, direction: [1, 0, 0]}");
  double last[3];
  for (int64_t step = 0; step < STEPS; step++) {
    toy_move(&engine);
    toy_unwrapped(&engine, 20, last);
    assert_int_equal(evaluate_sparingly(step, TUG_STEP_TRIAL).all_fields, 0);
    tug_needs needs = evaluate_sparingly(step, 0);
    assert_int_equal(needs.all_fields, step % 4 ? 0 : TUG_NEED_POSITIONS);
    assert_int_equal(needs.fields, TUG_NEED_POSITIONS);
    assert_int_equal(needs.generation, 1);
    assert_int_equal(needs.count, 2);
    assert_memory_equal(needs.ids, ((int32_t[]){3, 7}), 2 * sizeof(int32_t));
    assert_int_equal(evaluate_sparingly(step, 0).all_fields, 0);
  }
  assert_int_equal(sidecar_end(&both, SIGINT), 0);
  tug_needs alone = evaluate_sparingly(12, 0);
  assert_true(alone.generation == 2 && !alone.count && !alone.fields && !alone.all_fields);

  tug_trajectory *file;
  tug_trajectory_info info;
  float frame[3 * ATOMS];
  double cell[9];
  assert_ok(tug_trajectory_open(test_path("needs.dcd"), &file, &info, &test_error));
  assert_int_equal(info.frame_count, 3);
  assert_ok(tug_trajectory_read(file, 2, frame, cell, &test_error));
  assert_close(frame[20], last[0], 1e-4);
  tug_trajectory_close(file);
}

static void a_frame_needs_only_its_streams_atoms(void **state) {
  (void)state;
  start(60);
  sidecar streams = sidecar_spawn(
      "clients:\n- {type: stream, every: 1, select: index 19 40, wrap: {compound: fragment},\n"
      "   xyz: a.xyz}\n- {type: stream, every: 2, select: index 2 19 21 22, xyz: b.xyz}\n"
      "- {type: stream, every: 3, xyz: c.xyz}");
  assert_int_equal(evaluate_sparingly(0, 0).range_count, 0);
  tug_needs needs = evaluate_sparingly(1, 0);
  assert_int_equal(needs.all_fields, TUG_NEED_POSITIONS);
  assert_int_equal(needs.range_count, 2);
  assert_memory_equal(needs.ranges, ((int32_t[]){18, 21, 39, 42}), 4 * sizeof(int32_t));
  needs = evaluate_sparingly(2, 0);
  assert_int_equal(needs.range_count, 3);
  assert_memory_equal(needs.ranges, ((int32_t[]){2, 3, 18, 23, 39, 42}), 6 * sizeof(int32_t));
  assert_int_equal(evaluate_sparingly(3, 0).range_count, 0);
  assert_int_equal(sidecar_end(&streams, SIGINT), 0);
}

static void a_prepare_needs_its_post(void **state) {
  (void)state;
  start(0);
  tug_needs needs;
  assert_ok(prepare(5, 0, &needs));
  assert_int_equal(prepare(5, 0, &needs), TUG_ERROR_INPUT);
  assert_int_equal(tug_hook_set_domain(engine.hook, 0, &engine.domains[0].arrays, NULL),
                   TUG_ERROR_INPUT);
  assert_int_equal(toy_evaluate(&engine, 6, 0), TUG_ERROR_INPUT);
  toy_shuffle(&engine);
  assert_ok(toy_evaluate(&engine, 5, 0));
}

int main(int argc, char **argv) {
  harness_start(argc, argv);
  const struct CMUnitTest tests[] = {
      EACH_PAIR(changing_lists_get_the_same_bias), ONCE(all_atoms_are_needed_only_for_frames),
      ONCE(a_frame_needs_only_its_streams_atoms), ONCE(a_prepare_needs_its_post)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
