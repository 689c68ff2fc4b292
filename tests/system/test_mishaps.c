/* What the machine can do to a run: full file systems, stale files, other users, long runs. */
#include "hook/base/clock.h"
#include "tests/system/pull.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static void start(double wait_s) {
  engine = (toy){.count = 30, .domain_count = 2, .wait_s = wait_s};
  toy_start(&engine);
}

static void assert_nothing_is_left(void) {
  toy_stop(&engine);
  assert_int_equal(access(test_path("run/toy"), F_OK), -1);
}

static void arrays_may_move_while_sidecars_come_and_go(void **state) {
  start(0);
  assert_ok(toy_evaluate(&engine, 0, 0));
  sidecar pulling = sidecar_spawn("%s" PULL "}", PAIR(state));
  int64_t step = 0;
  for (double since = tug_now(); !engine.result.applied; assert_true(tug_now() - since < 60)) {
    toy_reallocate(&engine);
    assert_ok(toy_evaluate(&engine, ++step, 0));
  }
  pull_begin(step);
  pull_check(step);
  sidecar_end(&pulling, SIGKILL);
  toy_reallocate(&engine);
  pulling = sidecar_spawn("%s" PULL "}", PAIR(state));
  for (int i = 0; i < 20; i++, tug_sleep(0.001))
    toy_reallocate(&engine);
  pull_run(step + 1, step + 3);
  assert_int_equal(sidecar_end(&pulling, SIGINT), 0);
  assert_nothing_is_left();
}

static void a_full_disk_is_a_lost_sidecar(void **state) {
  start(60);
  sidecar pulling = sidecar_spawn("%son_loss: stop\n" PULL ", output: /dev/full}", PAIR(state));
  assert_fails(toy_evaluate(&engine, 0, 0), TUG_ERROR_LOST, "there is no bias from step 0 on");
  assert_int_equal(sidecar_end(&pulling, 0), 1);
  assert_says(read_text(pulling.err), "/dev/full: No space left on device");
  assert_nothing_is_left();
}

/* A limit on the size of files stands in for the end of the disk. */
static void limit_files(rlim_t bytes) {
  signal(SIGXFSZ, SIG_IGN);
  assert_int_equal(setrlimit(RLIMIT_FSIZE, &(struct rlimit){bytes, RLIM_INFINITY}), 0);
}

static void a_stream_that_fills_the_disk_leaves_whole_frames(void **state) {
  (void)state;
  start(60);
  limit_files(20000);
  sidecar writing = sidecar_spawn("clients:\n- {type: stream, every: 1, dcd: full.dcd}");
  limit_files(RLIM_INFINITY);
  assert_ok(toy_run_ahead(&engine, 0, 100));
  assert_int_equal(sidecar_end(&writing, 0), 1);
  assert_says(read_text(writing.err), "full.dcd");
  assert_hook_says("was lost; nothing is streamed from step");
  int32_t header[3];
  memcpy(header, read_text(test_path("full.dcd")), sizeof header);
  const int frame_bytes = 56 + 3 * (8 + 4 * 30);
  assert_in_range(20000 - header[2] * frame_bytes, 1, 400 + frame_bytes);
  assert_nothing_is_left();
}

static void full_shared_memory_turns_the_sidecar_away(void **state) {
  start(0);
  assert_ok(toy_evaluate(&engine, 0, 0));
  sidecar pulling = sidecar_spawn("%s" PULL "}", PAIR(state));
  sidecar_await_joining(&pulling);
  limit_files(20000);
  tug_status status = toy_evaluate(&engine, 1, 0);
  limit_files(RLIM_INFINITY);
  assert_ok(status);
  assert_unbiased();
  assert_int_equal(sidecar_end(&pulling, 0), 1);
  assert_says(read_text(pulling.err), "bytes of shared memory at");
  pulling = sidecar_spawn("%s" PULL "}", PAIR(state));
  sidecar_await_joining(&pulling);
  pull_begin(2);
  pull_run(2, 3);
}

static void a_crashs_files_are_cleared_by_the_next_run(void **state) {
  (void)state;
  mkdir(test_path("run"), 0700);
  assert_int_equal(mkdir(test_path("run/toy"), 0700), 0);
  const char *stale[] = {"run/toy/lock", "run/toy/socket", "run/toy/control", "run/toy/block-999"};
  for (int i = 0; i < 4; i++)
    test_file(stale[i], "stale");
  /* So many that a waiting sidecar looks in while they are being cleared. */
  int folder = open(test_path("run/toy"), O_DIRECTORY | O_CLOEXEC);
  assert_true(folder >= 0);
  for (int i = 0; i < 20000; i++) {
    char name[32];
    snprintf(name, sizeof name, "block-%d", 1000 + i);
    assert_int_equal(linkat(folder, "block-999", folder, name, 0), 0);
  }
  close(folder);
  sidecar pulling = sidecar_spawn(PULL "}");
  assert_null(strstr(sidecar_order("list", 0), "toy"));
  start(60);
  pull_begin(0);
  pull_run(0, 2);
  assert_int_equal(sidecar_end(&pulling, SIGINT), 0);
  assert_nothing_is_left();
}

/* The folder lets no other user in, and one that would is refused. */
static void only_a_private_folder_is_used(void **state) {
  (void)state;
  start(0);
  struct stat status;
  assert_int_equal(stat(test_path("run/toy"), &status), 0);
  assert_int_equal(status.st_mode & 0777, 0700);
  assert_int_equal(chmod(test_path("run"), 0755), 0);
  assert_says(sidecar_order("status toy", 1), "a folder of your own with mode 0700");
  assert_int_equal(chmod(test_path("run"), 0700), 0);
}

static void another_users_folder_is_refused(void **state) {
  (void)state;
  start(0);
  if (chown(test_path("run"), geteuid() + 1, (gid_t)-1) != 0) {
    puts("skipped: only root can give a folder to another user");
    skip();
  }
  sidecar stranger = sidecar_spawn(PULL "}");
  int exit_status = sidecar_end(&stranger, 0);
  assert_int_equal(chown(test_path("run"), geteuid(), (gid_t)-1), 0);
  assert_int_equal(exit_status, 1);
  assert_says(read_text(stranger.err), "a folder of your own");
}

static void steps_may_pass_two_to_the_32(void **state) {
  const int64_t first = (INT64_C(1) << 32) - 4;
  start(60);
  unlink(test_path("late.dcd"));
  sidecar pulling =
      sidecar_spawn("%s" PULL "}\n- {type: stream, every: 2, dcd: late.dcd}", PAIR(state));
  pull_begin(first);
  pull_run(first, first + 5);
  sidecar_end(&pulling, SIGKILL);
  pulling = sidecar_spawn("%s" PULL "}\n- {type: stream, every: 2, dcd: late.dcd}", PAIR(state));
  pull_run(first + 6, first + 7);
  toy_stop(&engine);
  assert_int_equal(sidecar_end(&pulling, 0), 0);
  assert_says(read_text(pulling.out), "SMD  4294967299 ");
  assert_close(sidecar_number_after(&pulling, "the work is "), pull_work(), 1e-9);
  assert_int_equal(read_text(test_path("late.dcd"))[8], 4);
}

int main(int argc, char **argv) {
  harness_start(argc, argv);
  const struct CMUnitTest tests[] = {EACH_PAIR(arrays_may_move_while_sidecars_come_and_go),
                                     EACH_PAIR(a_full_disk_is_a_lost_sidecar),
                                     ONCE(a_stream_that_fills_the_disk_leaves_whole_frames),
                                     EACH_PAIR(full_shared_memory_turns_the_sidecar_away),
                                     ONCE(a_crashs_files_are_cleared_by_the_next_run),
                                     ONCE(only_a_private_folder_is_used),
                                     ONCE(another_users_folder_is_refused),
                                     EACH_PAIR(steps_may_pass_two_to_the_32)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
