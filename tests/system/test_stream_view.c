/* How a stream reads a frame from its ring: by which copies, and what it leaves there. */
#include "hook/sidecar/clients/stream/view.h"
#include "tests/support/support.h"

#include <math.h>

enum { ATOMS = 100000, SIDE = 50 };

static float ring[3 * ATOMS];
static const tug_memory *memory;
static size_t copied_floats;

static tug_status count_and_copy(void *to, const void *from, size_t bytes, void *stream,
                                 tug_error *error) {
  copied_floats += bytes / sizeof(float);
  return memory->copy(to, from, bytes, stream, error);
}

/* Takes one frame twice, as a sidecar that dies and its successor do. */
static void take_twice(bool copy_first) {
  static const tug_span spans[] = {{10, 5}, {100, 2}, {60000, 1}};
  static const double center[] = {3, 40, -7};
  const tug_stream_settings settings = {
      .select = "index 10 to 14 100 101 60000",
      .wrap = {.given = true, .to_origin = true, .center = "3, 40, -7"}};
  const tug_evaluation evaluation = {.cell = {SIDE, 0, 0, 0, SIDE, 0, 0, 0, SIDE}};
  uint64_t seed = 1;
  for (int i = 0; i < 3 * ATOMS; i++)
    ring[i] = (float)test_uniform(&seed, -200, 200);
  float *positions = test_upload(ring, sizeof ring), *velocities = test_upload(ring, sizeof ring);
  assert_ok(tug_memory_of(test_space, &memory, &test_error));
  tug_memory counting = *memory;
  counting.copy = count_and_copy;
  tug_structure *structure;
  assert_ok(tug_structure_create(ATOMS, &structure, &test_error));
  tug_stream_view view = {0};
  assert_ok(tug_stream_view_create(&view, &settings, structure, &test_error));
  assert_int_equal(view.count, 8);
  for (int taking = 0; taking < 2; taking++) {
    tug_snapshot snapshot = {.evaluation = &evaluation,
                             .positions = positions,
                             .velocities = velocities,
                             .memory = &counting,
                             .spans = spans,
                             .span_count = 3,
                             .copy_first = copy_first};
    copied_floats = 0;
    assert_ok(tug_stream_view_take(&view, &snapshot, &test_error));
    for (int j = 0; j < view.count; j++)
      for (int c = 0; c < 3; c++) {
        int at = view.ids[j] + c * ATOMS;
        assert_close(snapshot.positions[at], remainder(ring[at] - center[c], SIDE), 1e-4);
        assert_close(snapshot.velocities[at], ring[at], 0);
      }
  }
  tug_stream_view_destroy(&view);
  tug_structure_destroy(structure);
  test_release(positions);
  test_release(velocities);
}

static void copies_cover_the_spans_and_only_narrow_gaps(void **state) {
  (void)state;
  take_twice(true);
  assert_int_equal(copied_floats, 2 * 3 * (102 - 10 + 1));
}

static void a_frame_in_place_is_moved_to_the_origin_only_once(void **state) {
  (void)state;
  take_twice(false);
}

int main(int argc, char **argv) {
  test_start(argc, argv);
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(copies_cover_the_spans_and_only_narrow_gaps),
      cmocka_unit_test(a_frame_in_place_is_moved_to_the_origin_only_once)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
