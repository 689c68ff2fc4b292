#include "hook/cli/queue.h"

#include "hook/base/clock.h"
#include "hook/base/error.h"
#include "hook/base/log.h"
#include "hook/cli/signals.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static const double IDLE_S = 0.05;
enum { NOT_STARTED = -1 };

typedef struct slot {
  pid_t process;    /* 0 while it is free */
  int place;        /* of its replica in the share */
  off_t log_length; /* when it began */
} slot;

typedef struct queue {
  const tug_queue_options *options;
  tug_signals signals;
  slot *slots;
  int *statuses; /* by place */
  int started, ended;
  int stopped_by; /* the first signal */
  double since;
} queue;

static int replica_at(const queue *self, int place) {
  return self->options->share.first + place * self->options->share.stride;
}

static void log_path(const queue *self, int place, char path[PATH_MAX]) {
  snprintf(path, PATH_MAX, "%s-%d.out", self->options->log_prefix, replica_at(self, place));
}

/* Repeats the first error in the log since the replica began, which is the likeliest cause. */
static void quote_cause(const char *path, off_t from) {
  FILE *log = fopen(path, "re");
  if (!log)
    return;
  char line[800];
  bool found = false;
  fseeko(log, from, SEEK_SET);
  while (!found && fgets(line, sizeof line, log))
    found = strcasestr(line, "error:");
  if (found)
    tug_note("  %.*s", (int)strcspn(line, "\n"), line);
  fclose(log);
}

static void note_end(queue *self, const slot *ended, int status) {
  int place = ended->place;
  int count = self->options->share.count, left = count - ++self->ended;
  char path[PATH_MAX], outlook[48] = "";
  self->statuses[place] = status;
  log_path(self, place, path);
  if (left && self->ended >= self->options->jobs && !self->stopped_by)
    snprintf(outlook, sizeof outlook, ", about %.0f s left",
             (tug_now() - self->since) * left / self->ended);
  if (status)
    tug_note("[%d/%d] replica %d failed with status %d; see %s", self->ended, count,
             replica_at(self, place), status, path);
  else
    tug_note("[%d/%d] replica %d has ended%s", self->ended, count, replica_at(self, place),
             outlook);
  if (status)
    quote_cause(path, ended->log_length);
}

/* Until its job has blocked the signals again, a signal just ends the child. */
static int run_child(const queue *self, int place, int slot_number, pid_t parent) {
  prctl(PR_SET_PDEATHSIG, SIGTERM);
  if (getppid() != parent)
    return 1;
  sigprocmask(SIG_SETMASK, &self->signals.original_mask, NULL);
  char path[PATH_MAX];
  log_path(self, place, path);
  int log = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
  if (log < 0 || !freopen("/dev/null", "r", stdin) || dup2(log, STDOUT_FILENO) < 0 ||
      dup2(log, STDERR_FILENO) < 0) {
    tug_note("error: cannot write %s: %s", path, strerror(errno));
    return 1;
  }
  const tug_queue_options *options = self->options;
  return options->run(options->user, replica_at(self, place),
                      options->share.local_rank * options->jobs + slot_number);
}

static void start(queue *self, int slot_number) {
  int place = self->started++;
  char path[PATH_MAX];
  struct stat log;
  log_path(self, place, path);
  slot *taken = &self->slots[slot_number];
  *taken = (slot){.place = place, .log_length = stat(path, &log) == 0 ? log.st_size : 0};
  pid_t parent = getpid(), child = fork();
  if (child == 0)
    exit(run_child(self, place, slot_number, parent));
  if (child < 0) {
    tug_note("error: cannot start a process: %s", strerror(errno));
    note_end(self, taken, 1);
    return;
  }
  taken->process = child;
  tug_signals_relay_pending(&self->signals, child);
  tug_note("replica %d starts, as process %d", replica_at(self, place), (int)child);
}

static void reap(queue *self) {
  int status = 0;
  for (pid_t child; (child = waitpid(-1, &status, WNOHANG)) > 0;) {
    tug_signals_reaped(&self->signals, child, status);
    for (slot *at = self->slots; at < self->slots + self->options->jobs; at++)
      if (at->process == child) {
        at->process = 0;
        note_end(self, at, WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status));
      }
  }
}

static void take_signals(queue *self, double limit_s) {
  for (int number = tug_signals_wait(&self->signals, limit_s); number;
       number = tug_signals_wait(&self->signals, 0))
    if (!self->stopped_by) {
      self->stopped_by = number;
      tug_note("got signal %d (%s); no more replicas start", number, strsignal(number));
    }
  for (int number; (number = tug_signals_take_lone(&self->signals));)
    for (int i = 0; i < self->options->jobs; i++)
      if (self->slots[i].process)
        tug_signals_relay(self->slots[i].process, number);
}

static void supervise(queue *self) {
  int count = self->options->share.count;
  while (self->ended < (self->stopped_by ? self->started : count)) {
    for (int i = 0; i < self->options->jobs; i++) {
      if (self->slots[i].process || self->started == count)
        continue;
      take_signals(self, 0);
      if (!self->stopped_by)
        start(self, i);
    }
    take_signals(self, IDLE_S);
    reap(self);
  }
}

static bool has_failed(int status) {
  return status > 0;
}

static bool was_not_started(int status) {
  return status == NOT_STARTED;
}

/* Lists replicas as Slurm's --array takes them, such as 1,4-7. Returns the first place, or -1. */
static int name_those(const queue *self, bool (*matches)(int), const char *what) {
  const tug_share *share = &self->options->share;
  int first = -1;
  for (int place = 0; place < share->count; place++) {
    if (!matches(self->statuses[place]))
      continue;
    int from = place;
    while (share->stride == 1 && place + 1 < share->count && matches(self->statuses[place + 1]))
      place++;
    if (first < 0)
      fprintf(stderr, "mdtug: %s: ", what);
    fprintf(stderr, "%s%d", first < 0 ? "" : ",", replica_at(self, from));
    if (place > from)
      fprintf(stderr, "-%d", replica_at(self, place));
    first = first < 0 ? from : first;
  }
  if (first >= 0)
    fputc('\n', stderr);
  return first;
}

static int report_end(const queue *self) {
  int waiting = name_those(self, was_not_started, "replicas that were not started");
  int failed = name_those(self, has_failed, "error: replicas that failed");
  return failed >= 0 ? self->statuses[failed] : waiting >= 0 ? 128 + self->stopped_by : 0;
}

tug_status tug_queue_run(const tug_queue_options *options, int *exit_status, tug_error *error) {
  queue self = {.options = options,
                .slots = calloc((size_t)options->jobs, sizeof *self.slots),
                .statuses = calloc((size_t)options->share.count, sizeof *self.statuses),
                .since = tug_now()};
  bool allocated = self.slots && self.statuses;
  if (allocated) {
    for (int place = 0; place < options->share.count; place++)
      self.statuses[place] = NOT_STARTED;
    tug_signals_start(&self.signals, options->command_line);
    supervise(&self);
    tug_signals_stop(&self.signals);
    *exit_status = report_end(&self);
  }
  free(self.slots);
  free(self.statuses);
  return allocated ? TUG_OK : TUG_NO_MEMORY(error);
}
