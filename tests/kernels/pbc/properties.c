/* Every operation on seeded random systems, cells, selections and memory layouts. */
#include "tests/kernels/pbc/world.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#if TUG_CUDA
#include <cuda_runtime_api.h>
#endif

enum { TRIALS = 48, ATOMS = 900, FRAMES = 12 };

static void assert_near(const world *w, const point actual, const point expected) {
  for (int c = 0; c < 3; c++)
    assert_close(actual[c], expected[c], w->tolerance);
}

/* Unselected atoms keep their bits, and the others are images of the truth: by molecule, all in the
 * same one. Returns each molecule's first selected atom, plus 1. */
static int32_t *assert_images_of_truth(const world *w, bool by_molecule, point *before,
                                       point *after) {
  int32_t *firsts = zeros(w->molecule_count, sizeof *firsts);
  point *images = zeros(w->count, sizeof *images);
  for (int32_t id = 0; id < w->count; id++) {
    if (!w->selected[id]) {
      assert_memory_equal(after[id], before[id], sizeof(point));
      continue;
    }
    assert_same_site(w, after[id], w->truth[id], images[id]);
    int32_t *first = &firsts[w->molecule[id]];
    *first = *first ? *first : id + 1;
    if (by_molecule)
      assert_near(w, images[id], images[*first - 1]);
  }
  free(images);
  return firsts;
}

static void assert_wrapped(const world *w, bool by_molecule, tug_pbc_shape shape,
                           const point center, point *before, point *after) {
  free(assert_images_of_truth(w, by_molecule, before, after));
  int32_t count = by_molecule ? w->molecule_count : w->count;
  for (int32_t i = 0; i < count; i += 1 + count / 1000) {
    point p;
    if (by_molecule ? mass_center(w, w->selected, i, after, p) : w->selected[i])
      assert_in_shape(w, shape, by_molecule ? p : after[i], center);
  }
}

static point *applied(subject *tested, const world *w, point *before) {
  point *after = copy_of(before, w->count, sizeof *after);
  subject_apply(tested, &w->how, w->cell, after);
  return after;
}

static void check_join(world *w) {
  subject tested = subject_create(world_options(w, TUG_PBC_JOIN, true));
  point *before = scattered(w), *after = applied(&tested, w, before);
  int32_t *firsts = assert_images_of_truth(w, true, before, after);
  for (int32_t molecule = 0; molecule < w->molecule_count; molecule++)
    if (firsts[molecule])
      assert_memory_equal(after[firsts[molecule] - 1], before[firsts[molecule] - 1], sizeof(point));
  free(firsts), free(before), free(after);
  subject_destroy(&tested);
}

static void check_wrap(world *w) {
  bool by_molecule = pick(w, 3);
  tug_pbc_options options = world_options(w, TUG_PBC_WRAP, by_molecule);
  options.shape = pick(w, 3);
  for (int c = 0; c < 3; c++)
    options.center[c] = test_uniform(&w->seed, -30, 30);
  subject tested = subject_create(options);
  for (int frame = 0; frame < 2; frame++) {
    point *before = scattered(w), *after = applied(&tested, w, before);
    assert_wrapped(w, by_molecule, options.shape, options.center, before, after);
    free(before), free(after);
    stretch(w, 1.03);
  }
  subject_destroy(&tested);
}

/* An engine's unwrapped positions do not change, whatever its counts' type, as it re-sorts. */
static void check_image_counts(world *w) {
  bool by_molecule = pick(w, 2);
  subject tested = subject_create(world_options(w, TUG_PBC_WRAP, by_molecule));
  w->how.images = zeros(w->count, sizeof *w->how.images);
  w->how.image_type = TUG_I64 + pick(w, 4);
  w->how.image_scale = pick(w, 2) ? 1 : -1;
  point *start = scattered(w), *x = copy_of(start, w->count, sizeof *x);
  for (int frame = 0; frame < 3; frame++) {
    point drift = {0}, *before = copy_of(x, w->count, sizeof *x);
    subject_apply(&tested, &w->how, w->cell, x);
    assert_wrapped(w, by_molecule, TUG_PBC_PARALLELEPIPED, drift, before, x);
    for (int c = 0; c < 3; c++)
      drift[c] = pick(w, 41) - 20;
    for (int32_t id = 0; id < w->count; id++) {
      point n, unwrapped = {x[id][0], x[id][1], x[id][2]};
      for (int k = 0; k < 3; k++)
        n[k] = w->how.image_scale * (double)w->how.images[id][k];
      add_images(w, n, unwrapped);
      assert_near(w, unwrapped, start[id]);
      for (int c = 0; c < 3; c++) {
        start[id][c] += drift[c];
        w->truth[id][c] += drift[c];
        x[id][c] = as_stored(w, x[id][c] + drift[c]);
      }
    }
    free(before), free((void *)w->how.ids);
    w->how.ids = shuffled(w, w->count);
  }
  free(start), free(x), free(w->how.images);
  subject_destroy(&tested);
}

/* Molecules drift steadily, by less than half of the most skewed cell a frame. */
static void advance(world *w, bool together) {
  for (int32_t id = 0; id < w->count; id++)
    for (int c = 0; c < 3; c++)
      w->truth[id][c] += 1.2 * sin((together ? 0 : w->molecule[id]) + 2 * c + 1);
}

/* In a changing cell, every atom keeps the image of the truth that it had in the first frame. */
static void check_lattice_unwrap(world *w) {
  bool by_molecule = pick(w, 2);
  subject tested = subject_create(world_options(w, TUG_PBC_UNWRAP, by_molecule));
  point *first_images = zeros(w->count, sizeof *first_images);
  for (int frame = 0; frame < FRAMES; frame++) {
    point *before = scattered(w), *after = applied(&tested, w, before);
    free(assert_images_of_truth(w, by_molecule, before, after));
    if (frame == 0 && !by_molecule)
      assert_memory_equal(after, before, w->count * sizeof *after);
    for (int32_t id = 0; id < w->count; id++) {
      point n;
      assert_same_site(w, after[id], w->truth[id], frame ? n : first_images[id]);
      if (frame && w->selected[id])
        assert_near(w, n, first_images[id]);
    }
    free(before), free(after);
    advance(w, false);
    stretch(w, test_uniform(&w->seed, 0.97, 1.03));
  }
  free(first_images);
  subject_destroy(&tested);
}

/* u' = u + d - H' rnd(H'^-1 d) with d = w' - w, for atoms or for joined molecules' centres. */
static void check_toroidal_unwrap(world *w) {
  bool by_molecule = pick(w, 2);
  tug_pbc_options options = world_options(w, TUG_PBC_UNWRAP, by_molecule);
  options.scheme = TUG_PBC_TOROIDAL;
  subject tested = subject_create(options);
  subject joiner = subject_create(world_options(w, TUG_PBC_JOIN, by_molecule));
  point *wrapped = zeros(w->count, sizeof(point)), *unwrapped = zeros(w->count, sizeof(point));
  point *shifts = zeros(w->count, sizeof(point));
  for (int frame = 0; frame < FRAMES; frame++) {
    point *before = scattered(w), *after = applied(&tested, w, before);
    point *whole = applied(&joiner, w, before);
    for (int32_t i = 0; i < (by_molecule ? w->molecule_count : w->count); i++) {
      point p = {whole[i][0], whole[i][1], whole[i][2]}, d, n;
      if (by_molecule && !mass_center(w, w->selected, i, whole, p))
        continue;
      for (int c = 0; c < 3; c++)
        d[c] = p[c] - wrapped[i][c];
      fractions(w, d, n);
      add_images(w, (point){-round(n[0]), -round(n[1]), -round(n[2])}, d);
      for (int c = 0; c < 3; c++) {
        unwrapped[i][c] = frame ? unwrapped[i][c] + d[c] : p[c];
        wrapped[i][c] = p[c];
        shifts[i][c] = unwrapped[i][c] - p[c];
      }
    }
    for (int32_t id = 0; id < w->count; id++) {
      for (int c = 0; w->selected[id] && c < 3; c++)
        whole[id][c] += shifts[by_molecule ? w->molecule[id] : id][c];
      assert_near(w, after[id], whole[id]);
    }
    free(before), free(after), free(whole);
    advance(w, false);
    stretch(w, test_uniform(&w->seed, 0.995, 1.005));
  }
  free(wrapped), free(unwrapped), free(shifts);
  subject_destroy(&tested), subject_destroy(&joiner);
}

/* Chooses some atoms of some molecules, and moves those molecules' centres into one small ball. */
static int32_t make_cluster(world *w, bool *chosen, int32_t *ids) {
  int32_t count = 0, molecules = pick(w, 2) ? 1 + pick(w, 4) : 200;
  for (int32_t id = 0; id < w->count; id++)
    if (w->molecule[id] < molecules && (!count || pick(w, 3))) {
      chosen[id] = true;
      ids[count++] = id;
    }
  for (int32_t molecule = 0; molecule < molecules; molecule++) {
    point center, target;
    if (!mass_center(w, chosen, molecule, w->truth, center))
      continue;
    for (int c = 0; c < 3; c++)
      target[c] = 9 + test_uniform(&w->seed, -2.5, 2.5);
    for (int32_t id = 0; id < w->count; id++)
      for (int c = 0; w->molecule[id] == molecule && c < 3; c++)
        w->truth[id][c] += target[c] - center[c];
  }
  return count;
}

/* Wrap's centre is in the image of the first chosen atom; recenter's stays in the first frame's. */
static void check_center_selection(world *w) {
  bool by_molecule = pick(w, 2), follows = pick(w, 2), to_origin = pick(w, 3) == 0;
  bool *chosen = zeros(w->count, sizeof *chosen);
  int32_t *ids = zeros(w->count, sizeof *ids);
  tug_pbc_options options =
      world_options(w, follows ? TUG_PBC_RECENTER : TUG_PBC_WRAP, by_molecule);
  options.shape = pick(w, 2);
  options.center_selection = ids;
  options.center_count = make_cluster(w, chosen, ids);
  subject tested = subject_create(options);
  options.flags |= TUG_PBC_TO_ORIGIN;
  subject shifter = subject_create(options);
  point n = {0}, center;
  for (int frame = 0; frame < 4; frame++) {
    point *before = scattered(w), *after = applied(&tested, w, before);
    if (frame == 0 || !follows)
      assert_same_site(w, before[ids[0]], w->truth[ids[0]], n);
    mass_center(w, chosen, -1, w->truth, center);
    add_images(w, n, center);
    assert_near(w, tested.center, center);
    assert_wrapped(w, by_molecule, options.shape, center, before, after);
    if (to_origin)
      subject_apply(&shifter, &w->how, w->cell, before);
    for (int32_t id = 0; to_origin && id < w->count; id++)
      for (int c = 0; c < 3; c++)
        assert_close(before[id][c], after[id][c] - center[c], w->tolerance);
    free(before), free(after);
    advance(w, true);
    stretch(w, test_uniform(&w->seed, 0.97, 1.03));
  }
  free(chosen), free(ids);
  subject_destroy(&tested), subject_destroy(&shifter);
}

typedef struct property {
  void (*check)(world *w);
} property;

static void on_random_worlds(void **state) {
  const property *tested = *state;
  for (uint64_t seed = 1; seed <= TRIALS; seed++) {
    world w = world_create(seed, seed % 8 ? ATOMS : 8);
    tested->check(&w);
    world_destroy(&w);
  }
}

/* Enough for several threads and for a scan of many blocks, with a molecule of 30,000 atoms. One
 * has so many atoms in large molecules that they are cut into long tiles. */
static void on_large_worlds(void **state) {
  (void)state;
  void (*const checks[])(world *) = {check_join, check_wrap, check_center_selection};
  for (uint64_t seed = 0; seed < 6; seed++) {
    world w = world_create(seed + 100, seed == 2 ? 1400000 : 140000);
    w.tolerance = w.how.single ? 1e-2 : 1e-4;
    checks[seed % 3](&w);
    world_destroy(&w);
  }
}

/* Capturing fails on any allocation, wait or use of another stream, and runs nothing. */
static void all_work_is_queued_on_the_stream(void **state) {
  (void)state;
  if (test_space != TUG_CUDA_DEVICE)
    skip();
#if TUG_CUDA
  world w = world_create(101, 140000);
  tug_pbc_options options = world_options(&w, TUG_PBC_WRAP, true);
  int32_t *ids = shuffled(&w, w.count);
  options.center_selection = ids;
  options.center_count = w.count / 2;
  subject tested = subject_create(options);
  size_t bytes = w.count * sizeof(point);
  point *start = scattered(&w), *result = zeros(w.count, sizeof(point));
  double *x = test_upload(start, bytes);
  cudaStream_t stream;
  cudaGraph_t graph;
  cudaGraphExec_t queued;
  assert_false(cudaStreamCreate(&stream));
  tug_pbc_frame frame = {.size = sizeof frame,
                         .stream = stream,
                         .positions = {{x, x + 1, x + 2}, TUG_F64, sizeof(point), 1}};
  memcpy(frame.cell, w.cell, sizeof frame.cell);
  assert_false(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  assert_ok(tug_pbc_apply(tested.plan, &frame, &test_error));
  assert_false(cudaStreamEndCapture(stream, &graph));
  test_download(result, x, bytes);
  assert_memory_equal(result, start, bytes);
  assert_false(cudaGraphInstantiate(&queued, graph, 0) || cudaGraphLaunch(queued, stream));
  test_download(result, x, bytes);
  subject_apply(&tested, &(storage){0}, w.cell, start);
  assert_memory_equal(result, start, bytes);
  assert_false(cudaGraphExecDestroy(queued) || cudaGraphDestroy(graph) ||
               cudaStreamDestroy(stream));
  test_release(x);
  free(ids), free(start), free(result);
  subject_destroy(&tested);
  world_destroy(&w);
#endif
}

#define PROPERTY(check)                                                                            \
  {                                                                                                \
#check, on_random_worlds, NULL, NULL, &(property) {                                            \
      check                                                                                        \
    }                                                                                              \
  }

int main(int argc, char **argv) {
  test_start(argc, argv);
  const struct CMUnitTest tests[] = {
      PROPERTY(check_join),
      PROPERTY(check_wrap),
      PROPERTY(check_image_counts),
      PROPERTY(check_lattice_unwrap),
      PROPERTY(check_toroidal_unwrap),
      PROPERTY(check_center_selection),
      cmocka_unit_test(on_large_worlds),
      cmocka_unit_test(all_work_is_queued_on_the_stream),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
