/* mdtug run: an engine and its sidecar as one job, or one such job for each replica. */
#include "hook/base/log.h"
#include "hook/cli/job.h"
#include "hook/cli/placeholders.h"
#include "hook/cli/queue.h"
#include "hook/cli/sidecar.h"
#include "ipc/folder.h"

#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

enum { DEFAULT_RESTARTS = 10 };

typedef struct plan {
  const tug_arguments *arguments;
  tug_structure **structure;
  int64_t most_restarts;
  tug_share share; /* its count is 0 if the config has no replicas */
} plan;

/* With no name in the config, pull.yaml gives "pull", and its replicas "pull-0" and so on. */
static tug_status settle(const char *path, tug_config *config, char name[NAME_MAX],
                         tug_error *error) {
  config->keeps_state = true;
  /* A killed sidecar is replaced at once, so a run that is only streamed waits for it too. */
  if (!config->on_loss)
    config->on_loss = TUG_LOSS_WAIT;
  if (config->simulation)
    return TUG_OK;
  const char *slash = strrchr(path, '/'), *file = slash ? slash + 1 : path;
  const char *dot = strrchr(file, '.');
  snprintf(name, NAME_MAX, "%.*s%s", dot ? (int)(dot - file) : NAME_MAX / 2, file,
           config->replica.suffix);
  config->simulation = name;
  if (tug_folder_check_name(name, NULL) != TUG_OK)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "%s needs 'simulation: NAME', or give --simulation",
                    path);
  return TUG_OK;
}

/* Clients are not checked against the structure file, since the engine may know more than it. */
static tug_status check(const tug_config *config, tug_error *error) {
  for (const tug_string *path = config->strings; path; path = path->next)
    if (path->kind == TUG_KEY_INPUT && access(path->text, R_OK) != 0)
      return TUG_FAIL(error, TUG_ERROR_INPUT, "%s: %s", path->text, strerror(errno));
  return tug_check_clients(config, error);
}

static tug_status check_replica(void *user, tug_config *config, tug_error *error) {
  const plan *self = user;
  static char name[NAME_MAX];
  TUG_TRY(settle(self->arguments->operand, config, name, error));
  char log[PATH_MAX];
  snprintf(log, sizeof log, "%s/%s.out", config->folder, config->simulation);
  TUG_TRY(tug_config_protect(config, log, error));
  return check(config, error);
}

static tug_status check_share(plan *self, tug_error *error) {
  tug_note_each_once();
  for (int i = 0; i < self->share.count; i++)
    TUG_TRY(tug_with_replica(self->arguments, self->share.first + i * self->share.stride,
                             check_replica, self, error));
  return TUG_OK;
}

/* The check loads plugins and PLUMED, which may start threads or CUDA. A process that has done so
 * cannot fork a sidecar, so a child does it. Gives the exit status of `mdtug check`. */
static tug_status check_in_child(plan *self, const tug_config *config, int *exit_status,
                                 tug_error *error) {
  signal(SIGCHLD, SIG_DFL); /* a process that ignores it cannot wait for its children */
  pid_t child = fork();
  if (child == 0)
    exit(tug_command_finish(self->share.count ? check_share(self, error) : check(config, error),
                            error));
  int status = 0;
  if (child < 0 || waitpid(child, &status, 0) < 0)
    return TUG_FAIL(error, TUG_ERROR_RUNTIME, "cannot check the config: %s", strerror(errno));
  if (WIFSIGNALED(status))
    return TUG_FAIL(error, TUG_ERROR_RUNTIME, "the check of the config ended by signal %d (%s)",
                    WTERMSIG(status), strsignal(WTERMSIG(status)));
  *exit_status = WEXITSTATUS(status);
  return TUG_OK;
}

static tug_status run_job(const plan *self, const tug_config *config, int slot, int *exit_status,
                          tug_error *error) {
  tug_job_options options = {config, self->structure, self->arguments->rest, self->arguments->line,
                             self->most_restarts};
  if (!config->replica.total)
    return tug_job_run(&options, exit_status, error);
  tug_note("replica %d of 0 to %d is '%s'%s", config->replica.number, config->replica.total - 1,
           config->simulation, tug_window_describe(&config->replica).text);
  tug_launcher_hide();
  char **engine = NULL;
  tug_status status = tug_placeholders_fill(config, slot, options.engine, &engine, error);
  options.engine = engine;
  if (status == TUG_OK)
    status = tug_job_run(&options, exit_status, error);
  tug_placeholders_free(engine);
  return status;
}

typedef struct turn {
  const plan *plan;
  int slot, exit_status;
} turn;

static tug_status take_turn(void *user, tug_config *config, tug_error *error) {
  turn *self = user;
  static char name[NAME_MAX];
  TUG_TRY(settle(self->plan->arguments->operand, config, name, error));
  return run_job(self->plan, config, self->slot, &self->exit_status, error);
}

static int run_replica(const void *user, int replica, int slot) {
  turn self = {.plan = user, .slot = slot};
  tug_error error = {""};
  tug_status status = tug_with_replica(self.plan->arguments, replica, take_turn, &self, &error);
  return status == TUG_OK ? self.exit_status : tug_command_finish(status, &error);
}

static tug_status run_share(const plan *self, const tug_config *config, int64_t jobs,
                            int *exit_status, tug_error *error) {
  char prefix[PATH_MAX];
  snprintf(prefix, sizeof prefix, "%s/%.*s", config->folder,
           (int)(strlen(config->simulation) - strlen(config->replica.suffix)), config->simulation);
  if (!tug_placeholders_tell_apart(config, self->arguments->rest))
    tug_note("the engine's command has no {replica}, so it must tell its files and its seed from "
             "the others' by MDTUG_REPLICA");
  tug_queue_options options = {.share = self->share,
                               .jobs = jobs < self->share.count ? (int)jobs : self->share.count,
                               .log_prefix = prefix,
                               .command_line = self->arguments->line,
                               .run = run_replica,
                               .user = self};
  return tug_queue_run(&options, exit_status, error);
}

static tug_status run_config(const tug_arguments *arguments, tug_config *config,
                             tug_structure **structure, tug_error *error) {
  plan self = {.arguments = arguments, .structure = structure, .most_restarts = DEFAULT_RESTARTS};
  int64_t jobs = 1;
  TUG_TRY(tug_argument_integer(arguments, "restarts", 0, &self.most_restarts, error));
  TUG_TRY(tug_argument_integer(arguments, "jobs", 1, &jobs, error));
  static char name[NAME_MAX];
  TUG_TRY(settle(arguments->operand, config, name, error));
  if (config->replica.total && !tug_argument(arguments, "replica"))
    TUG_TRY(tug_launcher_share(config->replica.total, &self.share, error));
  int exit_status = 0;
  TUG_TRY(check_in_child(&self, config, &exit_status, error));
  if (!exit_status)
    TUG_TRY(self.share.count ? run_share(&self, config, jobs, &exit_status, error)
                             : run_job(&self, config, 0, &exit_status, error));
  exit(exit_status); /* a tug_status cannot carry an engine's */
}

static tug_status run(const tug_arguments *arguments, tug_error *error) {
  return tug_with_config(arguments, TUG_LIVE | TUG_ALL_REPLICAS, run_config, error);
}

static const tug_flag flags[] = {
    TUG_OVERRIDE_FLAGS,
    {"jobs", 'j', "N", "how many replicas run at a time (default 1)", false},
    {"restarts", 0, "N", "how often to start a killed sidecar again (default 10)", false},
    {0}};

const tug_command tug_run_command = {"run", "Run an engine and its sidecar as one job.",
                                     "CONF.yaml -- ENGINE [ARGS...]", flags, run};
