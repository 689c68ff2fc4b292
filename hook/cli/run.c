/* mdtug run: an engine and its sidecar as one job. */
#include "hook/cli/job.h"
#include "hook/cli/sidecar.h"
#include "ipc/folder.h"

#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

enum { DEFAULT_RESTARTS = 10 };

/* Clients are not checked against the structure file, since the engine may know more than it. */
static tug_status check(const tug_config *config, tug_error *error) {
  for (const tug_string *path = config->strings; path; path = path->next)
    if (path->kind == TUG_KEY_INPUT && access(path->text, R_OK) != 0)
      return TUG_FAIL(error, TUG_ERROR_INPUT, "%s: %s", path->text, strerror(errno));
  return tug_check_clients(config, error);
}

/* The check loads plugins and PLUMED, which may start threads or CUDA. A process that has done so
 * cannot fork a sidecar, so a child does it. Gives the exit status of `mdtug check`. */
static tug_status check_in_child(const tug_config *config, int *exit_status, tug_error *error) {
  signal(SIGCHLD, SIG_DFL); /* a process that ignores it cannot wait for its children */
  pid_t child = fork();
  if (child == 0)
    exit(tug_command_finish(check(config, error), error));
  int status = 0;
  if (child < 0 || waitpid(child, &status, 0) < 0)
    return TUG_FAIL(error, TUG_ERROR_RUNTIME, "cannot check the config: %s", strerror(errno));
  if (WIFSIGNALED(status))
    return TUG_FAIL(error, TUG_ERROR_RUNTIME, "the check of the config ended by signal %d (%s)",
                    WTERMSIG(status), strsignal(WTERMSIG(status)));
  *exit_status = WEXITSTATUS(status);
  return TUG_OK;
}

/* pull.yaml gives "pull". */
static tug_status name_after_file(const char *path, char name[NAME_MAX], tug_error *error) {
  const char *slash = strrchr(path, '/'), *file = slash ? slash + 1 : path;
  const char *dot = strrchr(file, '.');
  snprintf(name, NAME_MAX, "%.*s", dot ? (int)(dot - file) : NAME_MAX - 1, file);
  if (tug_folder_check_name(name, NULL) != TUG_OK)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "%s needs 'simulation: NAME', or give --simulation",
                    path);
  return TUG_OK;
}

static tug_status run_job(const tug_arguments *arguments, tug_config *config,
                          tug_structure **structure, tug_error *error) {
  tug_job_options options = {config, structure, arguments->rest, arguments->line, DEFAULT_RESTARTS};
  TUG_TRY(tug_argument_integer(arguments, "restarts", 0, &options.most_restarts, error));
  static char name[NAME_MAX];
  if (!config->simulation) {
    TUG_TRY(name_after_file(arguments->operand, name, error));
    config->simulation = name;
  }
  config->keeps_state = true;
  /* A killed sidecar is replaced at once, so a run that is only streamed waits for it too. */
  if (!config->on_loss)
    config->on_loss = TUG_LOSS_WAIT;
  int exit_status = 0;
  TUG_TRY(check_in_child(config, &exit_status, error));
  if (!exit_status)
    TUG_TRY(tug_job_run(&options, &exit_status, error));
  exit(exit_status); /* a tug_status cannot carry an engine's */
}

static tug_status run(const tug_arguments *arguments, tug_error *error) {
  return tug_with_config(arguments, true, run_job, error);
}

static const tug_flag flags[] = {
    TUG_OVERRIDE_FLAGS,
    {"restarts", 0, "N", "how often to start a killed sidecar again (default 10)", false},
    {0}};

const tug_command tug_run_command = {"run", "Run an engine and its sidecar as one job.",
                                     "CONF.yaml -- ENGINE [ARGS...]", flags, run};
