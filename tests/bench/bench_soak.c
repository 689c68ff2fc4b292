/* Whether a long run leaks, and what a sidecar costs while the engine stands still.
 * `bench_soak cpu|cuda [STEPS]`, of ten million steps unless told otherwise. */
#include "hook/base/clock.h"
#include "tests/system/pull.h"

#include <glob.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void print_use(pid_t process) {
  char path[64];
  snprintf(path, sizeof path, "/proc/%d/status", process);
  const char *resident = strstr(read_text(path), "VmRSS:");
  glob_t files;
  snprintf(path, sizeof path, "/proc/%d/fd/*", process);
  assert_true(resident && glob(path, 0, NULL, &files) == 0);
  printf("%12ld %6zu", strtol(resident + strlen("VmRSS:"), NULL, 10), files.gl_pathc);
  globfree(&files);
}

static double processor_seconds(pid_t process) {
  clockid_t clock;
  struct timespec used = {0};
  assert_true(clock_getcpuclockid(process, &clock) == 0 && clock_gettime(clock, &used) == 0);
  return (double)used.tv_sec + 1e-9 * (double)used.tv_nsec;
}

int main(int argc, char **argv) {
  harness_start(argc, argv);
  int64_t steps = argc > 2 ? strtoll(argv[2], NULL, 10) : 10000000;
  engine = (toy){.count = 30, .wait_s = 60};
  toy_start(&engine);
  sidecar pulling = sidecar_spawn(PULL ", output: /dev/null, output_every: 100}\n"
                                       "- {type: stream, every: 1000, dcd: soak.dcd}");
  printf("%10s%12s %6s%12s %6s\n", "step", "engine kB", "files", "sidecar kB", "files");
  for (int64_t step = 0; step < steps; step += steps / 10) {
    assert_ok(toy_run_ahead(&engine, step, (int)(steps / 10)));
    printf("%10" PRId64, step + steps / 10);
    print_use(getpid());
    print_use(pulling.process);
    printf("\n");
  }
  double before = processor_seconds(pulling.process);
  tug_sleep(5);
  printf("An idle sidecar takes %.2f%% of a core\n",
         100 * (processor_seconds(pulling.process) - before) / 5);
  toy_stop(&engine);
  return sidecar_end(&pulling, 0);
}
