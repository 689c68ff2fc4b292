#include "tests/system/harness.h"

#include "hook/base/clock.h"

#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MOST_SIDECARS = 512 };
static const double PATIENCE_S = 60;

toy engine;
const char *const pairs[4] = {
    "placement: in-place\nsignal: zmq\n", "placement: in-place\nsignal: doorbell\n",
    "placement: mailbox\nsignal: zmq\n", "placement: mailbox\nsignal: doorbell\n"};

static char programs[PATH_MAX];
static pid_t running[MOST_SIDECARS];
static int spawned;

void harness_start(int argc, char **argv) {
  test_start(argc, argv);
  snprintf(programs, sizeof programs, "%s", dirname(argv[0]));
  setenv("MDTUG_RUNTIME_DIR", test_path("run"), 1);
}

int harness_teardown(void **state) {
  (void)state;
  for (int i = 0; i < spawned; i++)
    if (running[i] && kill(running[i], SIGCONT) == 0)
      sidecar_end(&(sidecar){.process = running[i]}, SIGINT);
  toy_stop(&engine);
  return 0;
}

static const char *numbered_path(const char *ending) {
  char name[32];
  snprintf(name, sizeof name, "sidecar-%d.%s", spawned, ending);
  return test_path(name);
}

static sidecar spawn(char **argv) {
  assert_true(spawned < MOST_SIDECARS);
  sidecar started = {0, numbered_path("out"), numbered_path("err")};
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, started.out, O_WRONLY | O_CREAT, 0600);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, started.err, O_WRONLY | O_CREAT, 0600);
  assert_int_equal(posix_spawn(&started.process, argv[0], &actions, NULL, argv, environ), 0);
  posix_spawn_file_actions_destroy(&actions);
  running[spawned++] = started.process;
  return started;
}

sidecar sidecar_spawn(const char *format, ...) {
  char config[4096] = "simulation: toy\n", program[PATH_MAX + 32];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(config + strlen(config), sizeof config - strlen(config), format, arguments);
  va_end(arguments);
  snprintf(program, sizeof program, "%s/%s", programs,
           strstr(config, "type: probe") ? "probe_sidecar" : "mdtug");
  const char *argv[] = {program, "attach",
                        test_file(strrchr(numbered_path("yaml"), '/') + 1, config), NULL};
  return spawn((char **)argv);
}

void sidecar_await_joining(const sidecar *started) {
  double since = tug_now();
  while (!strstr(read_text(started->err), " 'toy' (") &&
         !strstr(read_text(started->err), "error") && tug_now() - since < PATIENCE_S)
    tug_sleep(0.002);
  assert_says(read_text(started->err), " 'toy' (");
}

int sidecar_end(sidecar *started, int signal) {
  int status = 0;
  if (signal)
    kill(started->process, signal);
  for (double since = tug_now(); waitpid(started->process, &status, WNOHANG) == 0; tug_sleep(0.002))
    assert_true(tug_now() - since < PATIENCE_S);
  for (int i = 0; i < spawned; i++)
    running[i] = running[i] == started->process ? 0 : running[i];
  return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

double sidecar_number_after(const sidecar *ended, const char *words) {
  const char *text = read_text(ended->err), *found = strstr(text, words);
  assert_says(text, words);
  return found ? strtod(found + strlen(words), NULL) : 0;
}

const char *sidecar_order(const char *words, int status) {
  char line[256], program[PATH_MAX + 32], *argv[16] = {program}, *rest;
  snprintf(program, sizeof program, "%s/mdtug", programs);
  snprintf(line, sizeof line, "%s", words);
  for (int i = 1; i < 15; i++)
    argv[i] = strtok_r(i == 1 ? line : NULL, " ", &rest);
  sidecar order = spawn(argv);
  assert_int_equal(sidecar_end(&order, 0), status);
  return read_text(status ? order.err : order.out);
}

const char *read_text(const char *path) {
  static char text[1 << 20];
  FILE *file = fopen(path, "r");
  text[file ? fread(text, 1, sizeof text - 1, file) : 0] = 0;
  if (file)
    fclose(file);
  return text;
}

int count_of(const char *text, const char *words) {
  int count = 0;
  for (; (text = strstr(text, words)); text++)
    count++;
  return count;
}

void harness_says(const char *text, const char *words, const char *file, int line) {
  if (strstr(text, words))
    return;
  print_error("'%s' is not in:\n%s\n", words, text);
  _fail(file, line);
}

void harness_hook_says(const char *words, const char *file, int line) {
  for (double since = tug_now(); !strstr(toy_log(), words) && tug_now() - since < PATIENCE_S;)
    tug_sleep(0.002);
  harness_says(toy_log(), words, file, line);
}
