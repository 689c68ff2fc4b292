/* A stream's files through restarts, rewinds and kills. Atom 0's x says which step made a frame,
 * and its y which attempt at that step. */
#include "hook/molecule/formats/trajectory.h"
#include "tests/system/harness.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { ATOMS = 6, EVERY = 10, TEXT = 4096 };

static const char *stem;

static const char *path_of(const char *ending) {
  char name[64];
  snprintf(name, sizeof name, "%s.%s", stem, ending);
  return test_path(name);
}

static void start_engine(void) {
  engine = (toy){.count = ATOMS, .domain_count = 1, .layout = TOY_NAMD, .wait_s = 60};
  toy_start(&engine);
  for (int id = 0; id < ATOMS; id++)
    engine.atoms[id] = (toy_atom){.x = {1, 2, id}};
}

static sidecar start_stream(const char *lines) {
  return sidecar_spawn("%son_loss: wait\nclients:\n"
                       "- {type: stream, every: %d, dcd: %s.dcd, xyz: %s.xyz}",
                       lines, EVERY, stem, stem);
}

static void run_steps(int first, int last, int attempt) {
  for (int step = first; step <= last; step++) {
    memcpy(engine.atoms[0].x, (double[]){step, attempt, 0}, sizeof engine.atoms[0].x);
    assert_ok(toy_evaluate(&engine, step, 0));
  }
}

/* Gives the sidecar's messages. */
static const char *end_job(sidecar *stream) {
  toy_stop(&engine);
  if (sidecar_end(stream, 0) != 0)
    fail_msg("the sidecar failed:\n%s", read_text(stream->err));
  return read_text(stream->err);
}

static const char *run_job(int first, int last, int attempt) {
  start_engine();
  sidecar stream = start_stream("");
  run_steps(first, last, attempt);
  return end_job(&stream);
}

static char *put_frame(char *at, double step, double attempt) {
  return at + sprintf(at, "%.0f%c ", step, 'a' + (int)attempt);
}

static void assert_dcd(const char *ending, const char *expected) {
  char found[TEXT] = "", *at = found;
  tug_trajectory *file;
  tug_trajectory_info info;
  assert_ok(tug_trajectory_open(path_of(ending), &file, &info, &test_error));
  for (int64_t f = 0; f < info.frame_count; f++) {
    float frame[3 * ATOMS];
    double cell[9];
    assert_ok(tug_trajectory_read(file, f, frame, cell, &test_error));
    at = put_frame(at, frame[0], frame[ATOMS]);
  }
  tug_trajectory_close(file);
  assert_string_equal(found, expected);
  assert_int_equal(info.first_step, strtol(expected, NULL, 10));
}

static void assert_xyz(const char *ending, const char *expected) {
  char found[TEXT] = "", *at = found;
  const char *text = read_text(path_of(ending));
  int frames = 0;
  for (const char *mark = text; (mark = strstr(mark, " step=")); frames++) {
    char *end = strchr(strchrnul(mark, '\n'), ' ');
    double step = strtod(end, &end);
    assert_close(strtod(mark + strlen(" step="), NULL), step, 0);
    at = put_frame(at, step, strtod(end, NULL));
    mark = end;
  }
  assert_string_equal(found, expected);
  assert_int_equal(count_of(text, "\n"), frames * (ATOMS + 2));
}

/* Of the files themselves for 0, or else of those that were moved aside with that number. */
static void assert_frames(int aside, const char *expected) {
  char ending[32];
  int length = aside ? sprintf(ending, "abandoned-%d.", aside) : 0;
  sprintf(ending + length, "dcd");
  assert_dcd(ending, expected);
  sprintf(ending + length, "xyz");
  assert_xyz(ending, expected);
}

static bool exists(const char *ending) {
  return access(path_of(ending), F_OK) == 0;
}

static off_t size_of(const char *ending) {
  struct stat about;
  assert_int_equal(stat(path_of(ending), &about), 0);
  return about.st_size;
}

static void a_restart_at_the_last_frame_moves_nothing(void **state) {
  (void)state;
  stem = "last";
  run_job(0, 20, 0);
  run_job(20, 30, 0);
  assert_frames(0, "0a 10a 20a 30a ");
  assert_false(exists("abandoned-1.dcd") || exists("abandoned-1.xyz") || exists("dcd.gaps"));
}

static void each_abandoned_future_gets_a_file_of_its_own(void **state) {
  (void)state;
  stem = "futures";
  run_job(0, 45, 0);
  assert_says(run_job(17, 33, 1), "the frames of steps 20 to 40 are moved to");
  run_job(22, 24, 2); /* which ends before a frame is due */
  assert_frames(0, "0a 10a 20b ");
  run_job(20, 30, 3);
  assert_frames(0, "0a 10a 20d 30d ");
  assert_frames(1, "20a 30a 40a ");
  assert_frames(2, "30b ");
  assert_frames(3, "20b ");
}

static void a_late_sidecar_drops_the_future_that_it_did_not_see_replaced(void **state) {
  (void)state;
  stem = "late";
  run_job(0, 50, 0);
  engine = (toy){.count = ATOMS, .domain_count = 1, .layout = TOY_NAMD};
  toy_start(&engine);
  memset(engine.atoms, 0, ATOMS * sizeof *engine.atoms);
  run_steps(15, 34, 1);
  sidecar stream = start_stream("");
  sidecar_await_joining(&stream);
  run_steps(35, 50, 1);
  assert_says(end_job(&stream), "has no frames between steps 10 and 40");
  assert_frames(0, "0a 10a 40b 50b ");
  assert_frames(1, "20a 30a 40a 50a ");
}

static void a_gap_is_named_and_later_restarts_allow_for_it(void **state) {
  (void)state;
  stem = "gap";
  run_job(0, 20, 0);
  assert_says(run_job(55, 80, 0), "has no frames between steps 20 and 60");
  assert_says(read_text(path_of("dcd.gaps")), "\n3 60\n");
  assert_null(strstr(run_job(75, 90, 1), "warning"));
  assert_frames(0, "0a 10a 20a 60a 70a 80b 90b ");
  run_job(15, 30, 2);
  assert_frames(0, "0a 10a 20c 30c ");
  assert_dcd("abandoned-2.dcd", "60a 70a 80b 90b ");
  assert_dcd("abandoned-3.dcd", "20a ");
  assert_false(exists("dcd.gaps"));
}

static void write_at(const char *ending, int flags, off_t place, const char *bytes, size_t count) {
  int file = open(path_of(ending), O_WRONLY | O_CREAT | O_CLOEXEC | flags, 0666);
  assert_int_equal(pwrite(file, bytes, count, place), count);
  assert_int_equal(close(file), 0);
}

static void copy_file(const char *from, const char *to) {
  static char bytes[1 << 16];
  size_t count = (size_t)size_of(from);
  int file = open(path_of(from), O_RDONLY | O_CLOEXEC);
  assert_int_equal(pread(file, bytes, sizeof bytes, 0), count);
  close(file);
  write_at(to, O_TRUNC, 0, bytes, count);
}

/* The files are put as such a kill leaves them: the copy is there, and the source is not cut. */
static void a_kill_while_frames_are_moved_leaves_one_copy(void **state) {
  (void)state;
  stem = "moving";
  run_job(0, 30, 0);
  copy_file("dcd", "saved.dcd");
  copy_file("xyz", "saved.xyz");
  run_job(15, 16, 1);
  copy_file("saved.dcd", "dcd");
  copy_file("saved.xyz", "xyz");
  run_job(15, 20, 1);
  assert_frames(0, "0a 10a 20b ");
  assert_frames(1, "20a 30a ");
  assert_false(exists("abandoned-2.dcd") || exists("abandoned-2.xyz"));
}

static void a_torn_frame_is_cut_off(void **state) {
  (void)state;
  stem = "torn";
  run_job(0, 10, 0);
  off_t whole = size_of("xyz");
  run_job(10, 20, 0);
  off_t line = (off_t)strlen("X 1.0000 2.0000 5.0000 5\n");
  const off_t lengths[] = {whole + 1, whole + 2, whole + 30, size_of("xyz") - line,
                           size_of("xyz") - 1};
  for (size_t i = 0; i < sizeof lengths / sizeof *lengths; i++) {
    assert_int_equal(truncate(path_of("xyz"), lengths[i]), 0);
    assert_int_equal(truncate(path_of("dcd"), size_of("dcd") - 9), 0);
    run_job(15, 20, 0);
    assert_frames(0, "0a 10a 20a ");
  }
}

static void another_programs_frames_are_never_moved(void **state) {
  (void)state;
  static const char foreign[] = "1\nstep=500\nC 0 0 0\n", title[] = "REMARKS by NAMD";
  stem = "foreign";
  run_job(0, 20, 0);
  write_at("xyz", O_TRUNC, 0, foreign, strlen(foreign));
  write_at("dcd", 0, 100, title, strlen(title));
  assert_says(run_job(5, 20, 1), "another program wrote");
  run_job(5, 10, 2);
  assert_dcd("dcd", "0a 10a 20a 10b 20b 10c ");
  assert_xyz("abandoned-1.xyz", "10b 20b ");
  const char *text = read_text(path_of("xyz"));
  assert_memory_equal(text, foreign, strlen(foreign));
  assert_int_equal(count_of(text, "\n"), 3 + ATOMS + 2);
}

static void random_faults_leave_the_frames_of_the_last_history(void **state) {
  enum { LAST_STEP = 400 };
  int attempts[LAST_STEP + 1] = {0}, step = 0, attempt = 0;
  uint64_t seed = 12;
  stem = strstr(PAIR(state), "mailbox") ? "random-mailbox" : "random-in-place";
  start_engine();
  sidecar stream = start_stream(PAIR(state));
  while (step <= LAST_STEP) {
    for (int count = (int)test_uniform(&seed, 2, 70); count && step <= LAST_STEP; count--, step++)
      run_steps(step, step, attempts[step] = attempt);
    int fault = step > LAST_STEP ? -1 : (int)test_uniform(&seed, 0, 4);
    if (fault == 0 || fault == 1) {
      step -= (int)test_uniform(&seed, 2, step < 35 ? step : 35);
      attempt = (attempt + 1) % 26;
    }
    if (fault == 1) {
      end_job(&stream);
      start_engine();
    }
    if (fault > 1)
      sidecar_end(&stream, SIGKILL);
    if (fault > 0)
      stream = start_stream(PAIR(state));
    /* An engine that ends before the successor is there has nobody to hand its frames to. */
    if (fault > 1)
      sidecar_await_joining(&stream);
  }
  end_job(&stream);
  char expected[TEXT], *at = expected;
  for (step = 0; step <= LAST_STEP; step += EVERY)
    at = put_frame(at, step, attempts[step]);
  assert_frames(0, expected);
  assert_true(exists("abandoned-2.dcd") && !exists("dcd.gaps"));
}

int main(int argc, char **argv) {
  harness_start(argc, argv);
  const struct CMUnitTest tests[] = {
      ONCE(a_restart_at_the_last_frame_moves_nothing),
      ONCE(each_abandoned_future_gets_a_file_of_its_own),
      ONCE(a_late_sidecar_drops_the_future_that_it_did_not_see_replaced),
      ONCE(a_gap_is_named_and_later_restarts_allow_for_it),
      ONCE(a_kill_while_frames_are_moved_leaves_one_copy),
      ONCE(a_torn_frame_is_cut_off),
      ONCE(another_programs_frames_are_never_moved),
      ONE_PAIR(random_faults_leave_the_frames_of_the_last_history, "in-place", 0),
      ONE_PAIR(random_faults_leave_the_frames_of_the_last_history, "mailbox", 3)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
