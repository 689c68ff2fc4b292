/* This process only watches. It forks a sidecar whenever the engine has registered a simulation
 * that has none, so an engine may make several in turn. The sidecar inherits the stop signals
 * blocked, and so serves until the simulation ends. */
#include "hook/cli/job.h"

#include "hook/base/clock.h"
#include "hook/base/log.h"
#include "hook/cli/command.h"
#include "hook/cli/reservation.h"
#include "hook/cli/signals.h"
#include "hook/sidecar/session/session.h"
#include "ipc/folder.h"

#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

/* How often to look for a new simulation, and how often to wake while a sidecar serves one. */
static const double SEARCH_S = 0.003, IDLE_S = 0.05;
/* An engine that waits in the hook for a failed sidecar cannot act on SIGTERM, and is killed. */
static const double GRACE_S = 3;
/* The engine's wait for its sidecar matters only if this process is killed, since it ends the
 * engine of a sidecar that fails. It is long, because a client may wait for a viewer or a peer. */
#define ENGINE_WAIT_S "3600"

typedef struct job {
  const tug_job_options *options;
  const char *name;
  tug_signals signals;
  tug_supervision *supervision;
  pid_t engine, sidecar; /* 0 once it has ended */
  int engine_status;     /* from waitpid */
  double engine_ended;
  tug_folder simulation; /* its lock is open from when it is found until it and its sidecar end */
  int64_t restarts;
  int passed_on;       /* the signal that was last passed on to the engine */
  bool met;            /* some sidecar has served a simulation */
  bool unfinished;     /* a sidecar was killed at work, and none has completed its files */
  int failure;         /* the exit status for a failure on our side */
  double ending_since; /* when we began to end the engine because of it, or 0 */
} job;

static void start_engine(job *self) {
  pid_t parent = getpid();
  self->engine = fork();
  if (self->engine != 0)
    return;
  /* If we are killed, the engine checkpoints and ends, while the sidecar serves on. */
  prctl(PR_SET_PDEATHSIG, SIGTERM);
  if (getppid() != parent)
    _exit(1);
  setenv("MDTUG_SIMULATION", self->name, 1);
  setenv("MDTUG_WAIT", ENGINE_WAIT_S, 1);
  sigprocmask(SIG_SETMASK, &self->signals.original_mask, NULL);
  execvp(self->options->engine[0], self->options->engine);
  int cause = errno;
  tug_note("error: cannot run '%s': %s", self->options->engine[0], strerror(cause));
  _exit(cause == ENOENT ? 127 : 126);
}

static pid_t parent_of(const char *process) {
  char path[300], text[512] = "";
  snprintf(path, sizeof path, "/proc/%s/stat", process);
  FILE *file = fopen(path, "re");
  if (!file)
    return 0;
  text[fread(text, 1, sizeof text - 1, file)] = 0;
  fclose(file);
  const char *name_end = strrchr(text, ')'); /* ") S 123": a state's letter, then the parent */
  return name_end && strlen(name_end) > 4 ? (pid_t)strtol(name_end + 4, NULL, 10) : 0;
}

/* Signals the engine's command, and what it has left behind as our children: a script that dies
 * leaves the engine that it started. Returns how many there are. Signal 0 only counts them. */
static int signal_engine(const job *self, int number) {
  int count = self->engine && kill(self->engine, number) == 0;
  DIR *processes = self->engine ? NULL : opendir("/proc");
  if (!processes)
    return count;
  for (const struct dirent *entry; (entry = readdir(processes));) {
    pid_t process = (pid_t)strtol(entry->d_name, NULL, 10);
    if (process > 0 && process != self->sidecar && process != self->signals.witness &&
        parent_of(entry->d_name) == getpid())
      count += kill(process, number) == 0;
  }
  closedir(processes);
  return count;
}

static bool simulation_lives(const job *self) {
  return self->simulation.lock >= 0 && tug_folder_peer_alive(&self->simulation);
}

/* With `on_loss: continue` the user has asked that a run outlive a sidecar that had served it. */
static void fail(job *self, int exit_status) {
  self->failure = exit_status;
  if (!simulation_lives(self) || (self->met && self->options->config->on_loss == TUG_LOSS_CONTINUE))
    return;
  tug_note("ending the engine, which has no sidecar");
  self->ending_since = tug_now();
  self->passed_on = SIGTERM;
  signal_engine(self, SIGTERM);
}

static void start_sidecar(job *self) {
  static const _Atomic bool never;
  self->supervision->joined = false;
  self->sidecar = fork();
  if (self->sidecar < 0) {
    tug_note("error: cannot start the sidecar: %s", strerror(errno));
    self->sidecar = 0;
    fail(self, 1);
  } else if (self->sidecar == 0) {
    prctl(PR_SET_NAME, "mdtug-sidecar");
    /* A fork closes the folder's lock file, so the child opens it again. */
    tug_folder_visit(self->name, &self->simulation, NULL);
    tug_error error = {""};
    tug_status status = tug_attach_supervised(self->options->config, self->options->structure, 0,
                                              &never, self->supervision, &error);
    /* A simulation that ends before its first step, as a trial Context does, is no failure. */
    if (status != TUG_ERROR_INPUT && !self->supervision->joined && !simulation_lives(self))
      exit(0);
    exit(tug_command_finish(status, &error));
  } else {
    tug_note("the sidecar of '%s' is process %d", self->name, (int)self->sidecar);
  }
}

static void sidecar_was_killed(job *self, int number) {
  tug_note("the sidecar was killed by signal %d (%s)", number, strsignal(number));
  self->unfinished |= self->supervision->joined;
  if (!simulation_lives(self) || self->failure)
    return;
  if (self->unfinished && self->options->config->on_loss == TUG_LOSS_STOP) {
    tug_note("error: with 'on_loss: stop' it is not started again");
    fail(self, 1);
  } else if (self->restarts == self->options->most_restarts) {
    tug_note("error: it has been started again %" PRId64 " times, which is all that --restarts "
             "allows",
             self->restarts);
    fail(self, 1);
  } else {
    tug_note("starting it again (%" PRId64 " of at most %" PRId64 " times)", ++self->restarts,
             self->options->most_restarts);
    start_sidecar(self);
  }
}

static void sidecar_ended(job *self, int wait_status) {
  self->sidecar = 0;
  self->met |= self->supervision->joined;
  if (WIFSIGNALED(wait_status))
    sidecar_was_killed(self, WTERMSIG(wait_status));
  else if (WEXITSTATUS(wait_status))
    fail(self, WEXITSTATUS(wait_status));
  else if (self->supervision->joined)
    self->unfinished = false;
}

static void engine_ended(job *self, int wait_status) {
  self->engine = 0;
  self->engine_status = wait_status;
  self->engine_ended = tug_now();
  if (WIFSIGNALED(wait_status) && WTERMSIG(wait_status) == self->passed_on)
    signal_engine(self, self->passed_on);
}

static void reap(job *self) {
  int wait_status = 0;
  for (pid_t child; (child = waitpid(-1, &wait_status, WNOHANG)) > 0;)
    if (child == self->engine)
      engine_ended(self, wait_status);
    else if (child == self->sidecar)
      sidecar_ended(self, wait_status);
    else
      tug_signals_reaped(&self->signals, child, wait_status);
}

/* A simulation whose sidecar was detached stays ours until it ends, and gets no other. */
static void find_simulation(job *self) {
  if (self->sidecar || simulation_lives(self))
    return;
  tug_folder_leave(&self->simulation);
  if (self->unfinished && !self->failure) {
    tug_note("error: the simulation ended before a new sidecar could complete its files");
    self->failure = 1;
  }
  if (tug_folder_visit(self->name, &self->simulation, NULL) != TUG_OK)
    return;
  if (self->failure)
    fail(self, self->failure);
  else
    start_sidecar(self);
}

/* A script or a launcher that was killed may have left the engine to write its checkpoint. That
 * wait has a limit, since what is left may also be a daemon. */
static bool is_running(const job *self) {
  if (self->engine || self->sidecar || simulation_lives(self))
    return true;
  return WIFSIGNALED(self->engine_status) &&
         tug_now() - self->engine_ended < TUG_DEFAULT_TIMEOUT_S && signal_engine(self, 0);
}

static void supervise(job *self) {
  while (is_running(self)) {
    int number = tug_signals_wait(&self->signals, self->simulation.lock < 0 ? SEARCH_S : IDLE_S);
    if (number && !atomic_exchange(&self->supervision->stopping, true))
      tug_note("got signal %d (%s); the sidecar serves on until the engine has ended", number,
               strsignal(number));
    reap(self);
    while ((number = tug_signals_take_lone(&self->signals))) {
      self->passed_on = number;
      signal_engine(self, number);
    }
    if (self->ending_since > 0 && tug_now() - self->ending_since > GRACE_S)
      signal_engine(self, SIGKILL);
    find_simulation(self);
  }
}

static int report_end(const job *self) {
  int status = self->engine_status;
  if (self->supervision->change_count)
    tug_note("clients were added or removed while this job ran; the next starts from the config");
  if (self->ending_since > 0)
    return self->failure;
  if (WIFSIGNALED(status)) {
    tug_note("the engine was ended by signal %d (%s)", WTERMSIG(status),
             strsignal(WTERMSIG(status)));
    return 128 + WTERMSIG(status);
  }
  if (WEXITSTATUS(status)) {
    tug_note("the engine exited with status %d", WEXITSTATUS(status));
    return WEXITSTATUS(status);
  }
  if (self->met || self->failure)
    return self->failure;
  tug_note("error: the engine ended without ever meeting the sidecar, so nothing was biased or "
           "recorded; does it carry mdtug's hook, and make a step on this machine?");
  return 1;
}

static tug_status run_reserved(job *self, int *exit_status, tug_error *error) {
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  tug_signals_start(&self->signals, self->options->command_line);
  start_engine(self);
  tug_status status = TUG_OK;
  if (self->engine < 0) {
    status = TUG_FAIL(error, TUG_ERROR_RUNTIME, "cannot start the engine: %s", strerror(errno));
  } else {
    supervise(self);
    *exit_status = report_end(self);
  }
  tug_signals_stop(&self->signals);
  return status;
}

tug_status tug_job_run(const tug_job_options *options, int *exit_status, tug_error *error) {
  job self = {.options = options, .name = options->config->simulation, .simulation.lock = -1};
  self.supervision = mmap(NULL, sizeof *self.supervision, PROT_READ | PROT_WRITE,
                          MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (self.supervision == MAP_FAILED)
    return TUG_NO_MEMORY(error);
  tug_reservation reservation;
  tug_status status = tug_reservation_take(self.name, &reservation, error);
  if (status == TUG_OK) {
    status = run_reserved(&self, exit_status, error);
    tug_reservation_release(&reservation);
  }
  munmap(self.supervision, sizeof *self.supervision);
  return status;
}
