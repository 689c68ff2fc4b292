/* DCD dialects, built here byte by byte, and the writer's promises. */
#include "hook/molecule/formats/charmm/dcd_writer.h"
#include "hook/molecule/formats/trajectory.h"
#include "tests/support/support.h"

#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

enum { ATOMS = 3, FRAME_BYTES = 56 + 3 * (8 + 4 * ATOMS) };

static const double skewed[9] = {20, 0, 0, 10, 16, 0, 0, 0, 30};
static const float points[3 * ATOMS] = {1, 2, 3, 4, 5, 6, 7, 8, 9};

typedef struct dialect {
  bool swapped, wide, fixed, fourth;
  int32_t version;
  const double *record, *cell; /* as stored, and as meant */
  FILE *file;
} dialect;

static void put(const dialect *form, const void *values, size_t count, size_t size) {
  const char *bytes = values;
  for (size_t i = 0; i < count * size; i++)
    fputc(bytes[form->swapped ? i - i % size + size - 1 - i % size : i], form->file);
}

static void put_marker(const dialect *form, size_t bytes) {
  if (form->wide)
    put(form, &(int64_t){(int64_t)bytes}, 1, 8);
  else
    put(form, &(int32_t){(int32_t)bytes}, 1, 4);
}

static void put_record(const dialect *form, const void *values, size_t count, size_t size) {
  put_marker(form, count * size);
  put(form, values, count, size);
  put_marker(form, count * size);
}

/* Component c of atom j in frame f is 100 f + 10 c + j. With `fixed`, atom 1 stays. */
static void put_frame(const dialect *form, int frame) {
  if (form->record)
    put_record(form, form->record, 6, 8);
  for (int c = 0; c < 3 + form->fourth; c++) {
    float values[ATOMS];
    size_t count = 0;
    for (int j = 0; j < ATOMS; j++)
      if (!form->fixed || frame == 0 || j != 1)
        values[count++] = (float)(100 * frame + 10 * c + j);
    put_record(form, values, count, 4);
  }
}

/* The header claims 99 frames, from step 50 and 10 apart, with a step of 2 fs. */
static void put_header(dialect *form, const char *path) {
  form->file = fopen(path, "w");
  if (!form->file)
    abort();
  put_marker(form, 84);
  fputs("CORD", form->file);
  put(form, (int32_t[9]){99, 50, 10, [8] = form->fixed}, 9, 4);
  if (form->version) {
    put(form, &(float){0.04090966f}, 1, 4);
    put(form, &(int32_t){form->record != NULL}, 1, 4);
  } else {
    put(form, &(double){0.04090966}, 1, 8);
  }
  put(form, (int32_t[9]){form->fourth, [8] = form->version}, 9, 4);
  put_marker(form, 84);
  put_record(form, (int32_t[21]){1}, 21, 4);
  put_record(form, &(int32_t){ATOMS}, 1, 4);
  if (form->fixed)
    put_record(form, (int32_t[]){1, 3}, 2, 4);
}

static tug_trajectory_info read_last(const char *path, float xyz[3 * ATOMS], double cell[9]) {
  tug_trajectory *trajectory;
  tug_trajectory_info info;
  assert_ok(tug_trajectory_open(path, &trajectory, &info, &test_error));
  assert_int_equal(info.atom_count, ATOMS);
  assert_ok(tug_trajectory_read(trajectory, info.frame_count - 1, xyz, cell, &test_error));
  tug_trajectory_close(trajectory);
  return info;
}

static int64_t frames_in(const char *path) {
  return read_last(path, (float[3 * ATOMS]){0}, (double[9]){0}).frame_count;
}

static off_t size_of(const char *path) {
  struct stat file;
  return stat(path, &file) == 0 ? file.st_size : -1;
}

static void dialects_agree(void **state) {
  (void)state;
  const double cosines[6] = {20, 10 / sqrt(356), sqrt(356), 0, 0, 30}, none[9] = {0};
  const double degrees[6] = {20, atan2(16, 10) * 180 / M_PI, sqrt(356), 90, 90, 30};
  const double triangle[6] = {20, 0.5, 25, 0.25, 0.75, 30};
  const double matrix[9] = {20, 0.5, 0.25, 0.5, 25, 0.75, 0.25, 0.75, 30};
  const dialect forms[] = {{.version = 24, .record = cosines, .cell = skewed},
                           {.version = 24, .record = degrees, .cell = skewed},
                           {.version = 36, .record = triangle, .cell = matrix},
                           {.version = 24, .record = none, .cell = none},
                           {.version = 36, .fourth = true, .cell = none},
                           {.version = 0, .cell = none}};
  for (size_t i = 0; i < 8 * sizeof forms / sizeof *forms; i++) {
    dialect form = forms[i / 8];
    form.swapped = i & 1;
    form.wide = i & 2;
    form.fixed = i & 4;
    const char *path = test_path("dialect");
    put_header(&form, path);
    for (int frame = 0; frame < 4; frame++)
      put_frame(&form, frame);
    fclose(form.file);
    assert_int_equal(truncate(path, size_of(path) - 1), 0);
    float xyz[3 * ATOMS];
    double cell[9];
    tug_trajectory_info info = read_last(path, xyz, cell);
    assert_true(info.frame_count == 3 && info.first_step == 50 && info.stride == 10);
    assert_close(info.dt, 0.002, 1e-9);
    for (int k = 0; k < 9; k++) {
      int expected = (form.fixed && k % 3 == 1 ? 0 : 200) + 10 * (k / 3) + k % 3;
      assert_close(xyz[k], expected, 0);
      assert_close(cell[k], form.cell[k], 1e-12);
    }
  }
}

static void append(const char *path, tug_dcd_mode mode, int64_t first_step, int frames) {
  tug_dcd_writer *writer;
  tug_trajectory_info info = {.atom_count = ATOMS, .stride = 10};
  assert_ok(tug_dcd_create(path, mode, &info, &writer, &test_error));
  tug_dcd_set_origin(writer, first_step, 0.002);
  for (int i = 0; i < frames; i++) {
    assert_ok(tug_dcd_write(writer, points, skewed, &test_error));
    if (mode == TUG_DCD_CONTINUE)
      assert_int_equal(frames_in(path), tug_dcd_info(writer).frame_count);
  }
  assert_ok(tug_dcd_finish(writer, &test_error));
  tug_dcd_destroy(writer);
}

/* The file is a hole but for its ends. */
static void frames_lie_past_4_gb(void **state) {
  (void)state;
  const char *path = test_path("long.dcd");
  const int64_t frames = 40000000;
  append(path, TUG_DCD_WHOLE, 0, 1);
  assert_int_equal(truncate(path, size_of(path) + (frames - 1) * FRAME_BYTES), 0);
  append(path, TUG_DCD_CONTINUE, 0, 1);
  float xyz[3 * ATOMS];
  double cell[9];
  assert_int_equal(read_last(path, xyz, cell).frame_count, frames + 1);
  assert_memory_equal(xyz, points, sizeof points);

  tug_trajectory *trajectory;
  assert_ok(tug_trajectory_open(path, &trajectory, &(tug_trajectory_info){0}, &test_error));
  assert_fails(tug_trajectory_read(trajectory, 7, xyz, cell, &test_error), TUG_ERROR_INPUT,
               "frame 7: the frame is damaged");
  tug_trajectory_close(trajectory);
}

static void continuing_keeps_the_origin_and_cuts_a_torn_frame(void **state) {
  (void)state;
  const char *path = test_path("live.dcd");
  append(path, TUG_DCD_CONTINUE, 0, 0);
  assert_int_equal(size_of(path), -1);
  append(path, TUG_DCD_CONTINUE, 50000000007, 3);
  off_t whole = size_of(path);
  assert_int_equal(truncate(path, whole - 5), 0);
  append(path, TUG_DCD_CONTINUE, 1, 0);
  assert_int_equal(size_of(path), whole - FRAME_BYTES);
  append(path, TUG_DCD_CONTINUE, 1, 2);
  tug_trajectory_info info = read_last(path, (float[3 * ATOMS]){0}, (double[9]){0});
  assert_true(info.frame_count == 4 && info.first_step == 50000000007 && info.stride == 10);
  assert_close(info.dt, 0.002, 0);

  tug_dcd_writer *writer, *second;
  assert_ok(tug_dcd_create(path, TUG_DCD_CONTINUE, &info, &writer, &test_error));
  assert_fails(tug_dcd_create(path, TUG_DCD_CONTINUE, &info, &second, &test_error), TUG_ERROR_INPUT,
               "another stream");
  tug_dcd_destroy(writer);
  info.atom_count++;
  assert_fails(tug_dcd_create(path, TUG_DCD_CONTINUE, &info, &writer, &test_error), TUG_ERROR_INPUT,
               "a file of 3 atoms");
  assert_int_equal(frames_in(path), 4);
}

static void a_failed_write_loses_nothing(void **state) {
  (void)state;
  const char *path = test_path("full.dcd");
  append(path, TUG_DCD_WHOLE, 0, 2);
  off_t before = size_of(path);
  struct rlimit limit;
  getrlimit(RLIMIT_FSIZE, &limit);
  signal(SIGXFSZ, SIG_IGN);
  for (tug_dcd_mode mode = TUG_DCD_WHOLE; mode <= TUG_DCD_CONTINUE; mode++) {
    tug_dcd_writer *writer;
    tug_trajectory_info info = {.atom_count = ATOMS, .stride = 10};
    assert_ok(tug_dcd_create(path, mode, &info, &writer, &test_error));
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){(rlim_t)before + 20, limit.rlim_max});
    tug_status status = TUG_OK;
    for (int i = 0; i < 5 && status == TUG_OK; i++)
      status = tug_dcd_write(writer, points, skewed, &test_error);
    setrlimit(RLIMIT_FSIZE, &limit);
    assert_fails(status, TUG_ERROR_RUNTIME, "full.dcd: cannot write");
    tug_dcd_destroy(writer);
    assert_int_equal(size_of(path), before);
    assert_int_equal(frames_in(path), 2);
  }
}

static void inputs_are_never_outputs(void **state) {
  (void)state;
  const char *input = test_path("input.dcd"), *psf = test_file("input.psf", "PSF\n");
  append(input, TUG_DCD_WHOLE, 0, 2);
  assert_int_equal(symlink(input, test_path("soft.dcd")), 0);
  assert_int_equal(link(input, test_path("hard.dcd")), 0);
  assert_int_equal(symlink(psf, test_path("psf.dcd")), 0);
  tug_trajectory *trajectory;
  tug_trajectory_info info;
  assert_ok(tug_trajectory_open(input, &trajectory, &info, &test_error));
  const char *const cases[][2] = {{input, "also an input"},
                                  {test_path("soft.dcd"), "also an input"},
                                  {test_path("hard.dcd"), "also an input"},
                                  {test_path("psf.dcd"), "not a PSF file"},
                                  {test_file("notes", "mine"), "is not a DCD"},
                                  {test_path("."), "not a regular file"},
                                  {test_path("no/folder.dcd"), "No such file"}};
  for (size_t i = 0; i < 2 * sizeof cases / sizeof *cases; i++) {
    tug_dcd_writer *writer;
    assert_fails(
        tug_dcd_create(cases[i / 2][0], (tug_dcd_mode)(i % 2), &info, &writer, &test_error),
        TUG_ERROR_INPUT, cases[i / 2][1]);
  }
  tug_trajectory_close(trajectory);
  assert_int_equal(frames_in(input), 2);
  assert_int_equal(size_of(psf), 4);
}

/* Atom k lies on the tip of vector k, and must still lie there. */
static void any_cell_keeps_its_atoms(void **state) {
  (void)state;
  uint64_t seed = 5;
  for (int trial = 0; trial < 16; trial++) {
    double cell[9], read[9];
    float xyz[9];
    for (int k = 0; k < 9; k++) {
      cell[k] = trial >> k / 3 & 1 ? 0 : test_uniform(&seed, -6, 6) + (k % 4 ? 0 : 20);
      xyz[k / 3 + k % 3 * 3] = (float)cell[k];
    }
    tug_dcd_writer *writer;
    const char *path = test_path("turned.dcd");
    assert_ok(tug_dcd_create(path, TUG_DCD_WHOLE, &(tug_trajectory_info){.atom_count = ATOMS},
                             &writer, &test_error));
    assert_ok(tug_dcd_write(writer, xyz, cell, &test_error));
    assert_ok(tug_dcd_finish(writer, &test_error));
    tug_dcd_destroy(writer);
    read_last(path, xyz, read);
    for (int k = 0; k < 9; k++)
      assert_close(xyz[k / 3 + k % 3 * 3], read[k], 1e-5);
    assert_close(read[0], hypot(cell[0], hypot(cell[1], cell[2])), 1e-12);
  }
}

int main(int argc, char **argv) {
  test_start(argc, argv);
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(dialects_agree),
      cmocka_unit_test(frames_lie_past_4_gb),
      cmocka_unit_test(continuing_keeps_the_origin_and_cuts_a_torn_frame),
      cmocka_unit_test(a_failed_write_loses_nothing),
      cmocka_unit_test(inputs_are_never_outputs),
      cmocka_unit_test(any_cell_keeps_its_atoms),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
