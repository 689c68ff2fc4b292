/* Frames from a live engine: what they hold, and that none is lost. */
#include "hook/molecule/formats/trajectory.h"
#include "tests/system/harness.h"

#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { ATOMS = 999, FRAMES = 12 };

static double truth[FRAMES][ATOMS][3];

/* Scatters the molecules far and wide, with their atoms in different images. */
static void start(toy_layout layout) {
  engine = (toy){.count = ATOMS, .domain_count = 2, .layout = layout, .wait_s = 60};
  toy_start(&engine);
  memcpy(engine.cell, (double[9]){40, 0, 0, 20, 32, 0, 0, 0, 60}, sizeof engine.cell);
  for (int first = 0; first < ATOMS; first += 3)
    for (int c = 0; c < 3; c++) {
      double shift = test_uniform(&engine.seed, -80, 80);
      for (int id = first; id < first + 3; id++)
        engine.atoms[id].x[c] += shift;
    }
}

/* Frame f is step 2 f. */
static void run_frames(int first, int last) {
  for (int f = first; f <= last; f++) {
    toy_move(&engine);
    toy_shuffle(&engine);
    for (int32_t id = 0; id < ATOMS; id++)
      toy_unwrapped(&engine, id, truth[f][id]);
    assert_ok(toy_evaluate(&engine, 2 * (int64_t)f, 0));
    assert_ok(toy_run_ahead(&engine, 2 * (int64_t)f, 2)); /* the same step again, then an odd one */
  }
}

static void read_frames(const char *name, int32_t count, float *frames) {
  tug_trajectory *file;
  tug_trajectory_info info;
  assert_ok(tug_trajectory_open(test_path(name), &file, &info, &test_error));
  assert_int_equal(info.atom_count, count);
  assert_int_equal(info.frame_count, FRAMES);
  assert_int_equal(info.stride, 2);
  assert_close(info.dt, 0.002, 1e-8);
  for (int f = 0; f < FRAMES; f++) {
    double cell[9];
    assert_ok(tug_trajectory_read(file, f, frames + (ptrdiff_t)3 * count * f, cell, &test_error));
    assert_close(cell[3], 20, 1e-9);
  }
  tug_trajectory_close(file);
  unlink(test_path(name));
}

static void fractions(const double x[3], double s[3]) {
  s[2] = x[2] / 60;
  s[1] = x[1] / 32;
  s[0] = (x[0] - 20 * s[1]) / 40;
}

/* The molecule moved as one, by whole cell vectors, and its centre is in the cell. */
static void check_molecule(const float *frame, double (*atoms)[3], int first) {
  double center[3] = {0}, moved[3], s[3], first_shift[3], mass = 0;
  for (int id = first; id < first + 3; id++) {
    for (int c = 0; c < 3; c++) {
      moved[c] = frame[id + c * ATOMS] - atoms[id][c];
      center[c] += engine.masses[id] * frame[id + c * ATOMS];
    }
    mass += engine.masses[id];
    fractions(moved, s);
    for (int k = 0; k < 3; k++) {
      first_shift[k] = id == first ? round(s[k]) : first_shift[k];
      assert_close(s[k], first_shift[k], 1e-5);
    }
  }
  fractions(center, s);
  for (int k = 0; k < 3; k++)
    assert_close(s[k] / mass, 0, 0.50001);
}

static void frames_are_wrapped_by_molecule(void **state) {
  static float wrapped[FRAMES][3 * ATOMS], plain[FRAMES][ATOMS];
  start(TOY_OPENMM);
  sidecar streams =
      sidecar_spawn("%sclients:\n"
                    "- {type: stream, every: 2, wrap: {compound: fragment}, dcd: wrapped.dcd}\n"
                    "- {type: stream, every: 2, select: name B, dcd: plain.dcd}",
                    PAIR(state));
  run_frames(0, FRAMES - 1);
  assert_int_equal(sidecar_end(&streams, SIGINT), 0);
  bool by_ipc = test_space != TUG_HOST && !strstr(PAIR(state), "mailbox");
  assert_says(read_text(streams.err), !by_ipc ? "from shared memory"
                                      : strstr(PAIR(state), "copy")
                                          ? "over CUDA IPC by the copy engine"
                                          : "over CUDA IPC, and wrapped in place");
  read_frames("wrapped.dcd", ATOMS, wrapped[0]);
  read_frames("plain.dcd", ATOMS / 3, plain[0]);
  for (int f = 0; f < FRAMES; f++)
    for (int first = 0; first < ATOMS; first += 3) {
      check_molecule(wrapped[f], truth[f], first);
      for (int c = 0; c < 3; c++)
        assert_close(plain[f][first / 3 + c * ATOMS / 3], truth[f][first + 1][c], 1e-4);
    }
}

/* The engine sends a selection's molecules and the centre's, or all atoms, with the same result. */
static void a_selection_is_wrapped_as_among_all_atoms(void **state) {
  static const char *const wraps[] = {"{compound: fragment, center: index 901, to_origin: true}",
                                      "{compound: residue, cell: compact}", "{compound: atom}"};
  /* A plan has spans for only eight runs of atoms, so the narrowest gaps are sent too. */
  static const int ids[] = {4, 10, 100, 109, 200, 301, 400, 500, 602, 998};
  static const int sent[] = {10 * 3 + 3 + 6 + 3 + 87, 10 * 3 + 3 + 6, 10 + 5 + 8};
  enum { COUNT = sizeof ids / sizeof *ids };
  static float all[FRAMES][3 * ATOMS], some[FRAMES][3 * COUNT];
  char config[1024], name[48];
  int used = snprintf(config, sizeof config, "%sclients:\n", PAIR(state));
  for (int w = 0; w < 3; w++)
    used += snprintf(config + used, sizeof config - (size_t)used,
                     "- {type: stream, every: 2, wrap: %s, dcd: all%d.dcd}\n"
                     "- {type: stream, every: 2, wrap: %s, dcd: some%d.dcd,\n"
                     "   select: index 4 10 100 109 200 301 400 500 602 998}\n",
                     wraps[w], w, wraps[w], w);
  start(TOY_OPENMM);
  sidecar streams = sidecar_spawn("%s", config);
  run_frames(0, FRAMES - 1);
  assert_int_equal(sidecar_end(&streams, SIGINT), 0);
  for (int w = 0; w < 3; w++) {
    snprintf(name, sizeof name, "the engine sends %d atoms", sent[w]);
    assert_says(read_text(streams.err), name);
    snprintf(name, sizeof name, "all%d.dcd", w);
    read_frames(name, ATOMS, all[0]);
    snprintf(name, sizeof name, "some%d.dcd", w);
    read_frames(name, COUNT, some[0]);
    for (int f = 0; f < FRAMES; f++)
      for (int i = 0; i < 3 * COUNT; i++)
        assert_close(some[f][i], all[f][ids[i % COUNT] + i / COUNT * ATOMS], 0);
  }
}

static void a_killed_sidecar_loses_and_repeats_no_frame(void **state) {
  static float frames[FRAMES][3 * ATOMS], part[FRAMES][3 * 2];
  const char *config = "on_loss: wait\nclients:\n- {type: stream, every: 2, dcd: resumed.dcd}\n"
                       "- {type: stream, every: 2, select: index 7 500, dcd: part.dcd}";
  start(TOY_NAMD);
  sidecar stream = sidecar_spawn("%s%s", PAIR(state), config);
  run_frames(0, 4);
  sidecar_end(&stream, SIGKILL);
  stream = sidecar_spawn("%s%s", PAIR(state), config);
  run_frames(5, FRAMES - 1);
  toy_stop(&engine);
  assert_int_equal(sidecar_end(&stream, 0), 0);
  read_frames("resumed.dcd", ATOMS, frames[0]);
  read_frames("part.dcd", 2, part[0]);
  for (int f = 0; f < FRAMES; f++) {
    assert_close(frames[f][ATOMS - 1], truth[f][ATOMS - 1][0], 1e-4);
    assert_close(part[f][5], truth[f][500][2], 1e-4);
  }
}

static void a_dead_observer_does_not_hold_the_run(void **state) {
  (void)state;
  start(TOY_NAMD);
  sidecar stream =
      sidecar_spawn("timeout: 1000\nclients:\n- {type: stream, every: 1, dcd: dead.dcd}");
  run_frames(0, 0);
  sidecar_end(&stream, SIGKILL);
  assert_ok(toy_run_ahead(&engine, 2, 20));
  assert_hook_says("nothing is streamed from step");
}

static bool is_near_first_atom(double (*atoms)[3], int id) {
  double d[3], s[3];
  for (int c = 0; c < 3; c++)
    d[c] = atoms[id][c] - atoms[0][c];
  fractions(d, s);
  for (int k = 0; k < 3; k++)
    s[k] -= round(s[k]);
  return hypot(hypot(40 * s[0] + 20 * s[1], 32 * s[1]), 60 * s[2]) <= 9;
}

static void a_distance_selection_follows_each_frame(void **state) {
  (void)state;
  start(TOY_NAMD);
  sidecar stream = sidecar_spawn("clients:\n- {type: stream, every: 2, xyz: shell.xyz,\n"
                                 "   select: name A and same residue as pbwithin 9 of index 0}");
  for (int f = 0; f < FRAMES; f++) {
    for (int id = 0; id < 3; id++)
      engine.atoms[id].x[2] += 7;
    run_frames(f, f);
  }
  toy_stop(&engine);
  assert_int_equal(sidecar_end(&stream, 0), 0);
  const char *line = read_text(test_path("shell.xyz"));
  for (int f = 0; f < FRAMES; f++) {
    long count = strtol(line, NULL, 10);
    line = strchrnul(strchrnul(line, '\n') + 1, '\n') + 1;
    for (int id = 0; id < ATOMS; id += 3) {
      if (!is_near_first_atom(truth[f], id) && !is_near_first_atom(truth[f], id + 1) &&
          !is_near_first_atom(truth[f], id + 2))
        continue;
      char *at = strchrnul(line, ' ');
      for (int c = 0; c < 3; c++)
        assert_close(strtod(at, &at), truth[f][id][c], 1e-3);
      assert_int_equal(strtol(at, &at, 10), id);
      line = at + 1;
      count--;
    }
    assert_int_equal(count, 0);
  }
}

static const char *const paths[] = {"frames: in-place\n", "frames: mailbox\n", "frames: copy\n"};
#define ONE_PATH(test, name, index)                                                                \
  { #test "/" name, test, NULL, harness_teardown, (void *)&paths[index] }
#define EACH_PATH(test)                                                                            \
  ONE_PATH(test, "in-place", 0), ONE_PATH(test, "mailbox", 1), ONE_PATH(test, "copy", 2)

int main(int argc, char **argv) {
  harness_start(argc, argv);
  const struct CMUnitTest tests[] = {EACH_PATH(frames_are_wrapped_by_molecule),
                                     EACH_PATH(a_selection_is_wrapped_as_among_all_atoms),
                                     EACH_PATH(a_killed_sidecar_loses_and_repeats_no_frame),
                                     ONCE(a_dead_observer_does_not_hold_the_run),
                                     ONCE(a_distance_selection_follows_each_frame)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
