#include "hook/sidecar/clients/plumed/trial.h"

#include "hook/base/error.h"
#include "hook/base/integers.h"
#include "hook/sidecar/clients/plumed/dry.h"
#include "hook/sidecar/clients/plumed/log.h"

#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { PATIENCE_S = 600 };
/* A change of lists costs more than it saves below this many steps, or atoms. */
enum { LEAST_PERIOD = 10, LEAST_SAVING = 64 };

/* The child's: memory that it shares with its parent, and the first file that cannot be written. */
static tug_plumed_needs *found;
static tug_error unwritable;

bool tug_plumed_writes(const tug_plumed_needs *needs, const char *path) {
  for (const char *output = needs->outputs; *output; output += strlen(output) + 1)
    if (strcmp(output, path) == 0)
      return true;
  return false;
}

static void witness(const char *path) {
  static size_t used;
  char front[PATH_MAX], back[PATH_MAX], folder[PATH_MAX];
  snprintf(front, sizeof front, "%s", path);
  snprintf(back, sizeof back, "%s", path);
  if (!realpath(dirname(front), folder) ||
      access(access(path, F_OK) == 0 ? path : folder, W_OK) != 0) {
    if (!*unwritable.message)
      tug_error_format(&unwritable, "cannot write %s: %s", path, strerror(errno));
  } else if (strcmp(folder, "/dev") != 0 && used + 2 * sizeof folder + 2 < sizeof found->outputs) {
    char output[2 * sizeof folder];
    snprintf(output, sizeof output, "%s/%s", folder, basename(back));
    if (!tug_plumed_writes(found, output))
      used += (size_t)sprintf(found->outputs + used, "%s", output) + 1;
  }
}

/* Adds the atoms that a step needs to those listed. */
static void list_step(tug_plumed *plumed, int64_t step, int32_t atom_count, bool *listed) {
  const int *ids = NULL;
  int count = tug_plumed_prepare(plumed, step, &ids);
  for (int j = 0; j < count; j++)
    if (ids[j] < atom_count && !listed[ids[j]]) {
      listed[ids[j]] = true;
      found->ids[found->count++] = ids[j];
    }
}

/* Step 1 needs what every step does. Step 0 is a multiple of every stride and rebuilds every
 * neighbour list, so it needs all that any step does. */
static tug_status list_atoms(tug_plumed *plumed, int32_t atom_count, const char *log,
                             tug_error *error) {
  bool *listed = calloc((size_t)atom_count, sizeof *listed);
  if (!listed)
    return TUG_NO_MEMORY(error);
  const int *ids = NULL;
  int usual = tug_plumed_prepare(plumed, 1, &ids);
  list_step(plumed, 1, atom_count, listed);
  /* A client with no atoms or variables is never called, and a bias may be on the cell alone. */
  if (!found->count && !plumed->setup->variable_count)
    listed[found->ids[found->count++]] = true;
  found->steady_count = found->count;
  list_step(plumed, 0, atom_count, listed);
  free(listed);
  found->bias_stride = tug_plumed_log_bias_stride(log);
  int64_t stride = 0;
  for (const char *at = log; (at = tug_plumed_log_next_stride(at, &stride));)
    if (tug_plumed_prepare(plumed, stride, &ids) > usual)
      found->period = tug_gcd(stride, found->period);
  if (found->period < LEAST_PERIOD || found->count - found->steady_count < LEAST_SAVING ||
      !tug_plumed_log_is_steady(log)) {
    found->period = 0;
    found->steady_count = found->count;
  }
  return tug_plumed_verdict(plumed, TUG_ERROR_INPUT, error);
}

/* PLUMED names its atoms only once it has been through one calculation. */
static tug_status measure(tug_plumed *plumed, int32_t atom_count, const char *log,
                          tug_error *error) {
  tug_plumed_calculate(plumed);
  /* Any other failure may be due to the invented positions, as when they fall outside a grid. */
  if (strstr(plumed->failure.message, "charges") || strstr(plumed->failure.message, "masses"))
    return TUG_FAIL(error, TUG_ERROR_INPUT, "name a PSF as the structure; %s",
                    plumed->failure.message);
  plumed->failed = false;
  return list_atoms(plumed, atom_count, log, error);
}

/* Nothing is closed or freed: the process ends. */
static tug_status rehearse(tug_plumed_setup setup, int folder, bool parse_only, tug_error *error) {
  static tug_plumed plumed;
  static char *log;
  static size_t log_bytes;
  setup.log = open_memstream(&log, &log_bytes);
  if (!setup.log || fchdir(folder) != 0)
    return TUG_FAIL(error, TUG_ERROR_RUNTIME, "cannot try it: %s", strerror(errno));
  TUG_TRY(tug_plumed_run_dry(witness, error));
  tug_status status = tug_plumed_open(&plumed, &setup, error);
  fflush(setup.log);
  TUG_TRY(tug_plumed_log_refuse(log, setup.variable_count, error));
  TUG_TRY(status);
  if (*unwritable.message)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "%s", unwritable.message);
  const int *ids = NULL;
  /* OpenMP's threads do not survive a fork. */
  tug_plumed_command(&plumed, "setNumOMPthreads", &(int){1});
  tug_plumed_prepare(&plumed, 0, &ids);
  TUG_TRY(tug_plumed_verdict(&plumed, TUG_ERROR_INPUT, error));
  /* A copy, since the stream moves its buffer as it grows. */
  static const char *parsed;
  parsed = strdup(log);
  if (!parsed)
    return TUG_NO_MEMORY(error);
  if (parse_only)
    return TUG_OK;
  found->uses_cell = tug_plumed_log_uses_cell(parsed);
  TUG_TRY(measure(&plumed, setup.structure->atom_count, parsed, error));
  return setup.variable_count ? tug_plumed_measure_units(&setup, &found->units, error) : TUG_OK;
}

static _Noreturn void be_child(const tug_plumed_setup *setup, int folder, bool parse_only) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  signal(SIGINT, SIG_DFL);
  signal(SIGTERM, SIG_DFL);
  alarm(PATIENCE_S);
  found->status = rehearse(*setup, folder, parse_only, &found->error);
  _exit(0);
}

tug_status tug_plumed_try(const tug_plumed_setup *setup, int folder, bool parse_only,
                          tug_plumed_needs **needs, tug_error *error) {
  size_t bytes = sizeof **needs + sizeof(int32_t) * (size_t)setup->structure->atom_count;
  found = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (found == MAP_FAILED)
    return TUG_NO_MEMORY(error);
  *needs = found;
  found->bytes = bytes;
  found->status = TUG_FAIL(&found->error, TUG_ERROR_INPUT, "PLUMED exited while it read this");
  /* Or the child could write what is buffered a second time. */
  fflush(NULL);
  pid_t child = fork();
  if (child == 0)
    be_child(setup, folder, parse_only);
  int ending = 0;
  if (child < 0 || TEMP_FAILURE_RETRY(waitpid(child, &ending, 0)) < 0)
    return TUG_FAIL(error, TUG_ERROR_RUNTIME, "cannot try it: %s", strerror(errno));
  if (WIFSIGNALED(ending) && WTERMSIG(ending) == SIGALRM)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "PLUMED took more than %d s to read it", PATIENCE_S);
  if (WIFSIGNALED(ending))
    return TUG_FAIL(error, TUG_ERROR_INPUT, "PLUMED died on it: %s", strsignal(WTERMSIG(ending)));
  return found->status == TUG_OK ? TUG_OK
                                 : TUG_FAIL(error, found->status, "%s", found->error.message);
}

void tug_plumed_needs_free(tug_plumed_needs *needs) {
  if (needs)
    munmap(needs, needs->bytes);
}
