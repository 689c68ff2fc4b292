#include "hook/watch/live.h"

#include "hook/base/clock.h"
#include "hook/base/thread.h"
#include "hook/molecule/formats/formats.h"
#include "hook/molecule/formats/gromacs/index.h"
#include "hook/watch/profiles.h"
#include "ipc/orders.h"

#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static const double POLL_S = 0.1, LINGER_S = 3, PAUSE_S = 2;
/* A sidecar that was there may be about to be replaced, and a bare one would be in its way. */
static const double AFTER_SIDECAR_S = 3;

typedef struct live {
  tug_source source;
  struct live *next;
  int pages;
  double closed_at;
  _Atomic double paused_at;
  /* The thread's own. */
  tug_profiles profiles;
  tug_error trouble; /* with the structure */
  ino_t tried_inode;
  int64_t free_step; /* as last seen with no sidecar; or INT64_MIN */
  double next_start;
  int bare_log; /* the stderr of the last bare sidecar; or -1 */
} live;

static pthread_mutex_t list_lock = PTHREAD_MUTEX_INITIALIZER;
static live *followed;

static tug_status give(const tug_folder *folder, const char *const *words, int count,
                       tug_message_text *answer, tug_error *error) {
  FILE *to = open_memstream(&answer->text, &answer->bytes);
  if (!to)
    return TUG_NO_MEMORY(error);
  tug_status status = tug_orders_give(folder, words, count, to, error);
  fclose(to);
  return status;
}

tug_status tug_live_order(const tug_source *source, const char *const *words, int count,
                          tug_error *error) {
  tug_folder folder;
  tug_message_text answer = {0};
  tug_status status = tug_folder_visit(source->name, &folder, error);
  if (status == TUG_OK)
    status = give(&folder, words, count, &answer, error);
  tug_folder_leave(&folder);
  free(answer.text);
  return status;
}

/* `run` is the sidecar's status, or NULL. */
static void post(live *self, const char *link, const char *note, const char *run) {
  tug_message_text message;
  tug_report report;
  if (!tug_message_begin(&message, &report, "status"))
    return;
  tug_report_text(&report, "link", link);
  tug_report_text(&report, "note", note);
  if (run)
    fprintf(report.to, ", \"run\": %s", run);
  tug_message_end(&report);
  tug_bulletin_post(&self->source.status, &message);
}

static tug_status take_structure(tug_source *source, const char *path, tug_error *error) {
  const tug_watch_options *options = source->options;
  TUG_TRY(tug_shared_frames_open(&source->frames, path, &source->structure, error));
  if (options->structure) {
    int32_t count = source->structure->atom_count;
    tug_structure_destroy(source->structure);
    source->structure = NULL;
    TUG_TRY(tug_structure_read(options->structure, &source->structure, error));
    if (source->structure->atom_count != count)
      return TUG_FAIL(error, TUG_ERROR_INPUT, "%s has %d atoms, but the run has %d",
                      options->structure, source->structure->atom_count, count);
  }
  return options->index ? tug_structure_read_index(source->structure, options->index, error)
                        : TUG_OK;
}

/* Each sidecar makes the file anew. The last one's stays mapped, so its inode is not reused. */
static void follow_frames(live *self, const tug_folder *folder) {
  tug_source *source = &self->source;
  char path[sizeof folder->path + sizeof TUG_SHARED_FRAMES_FILE];
  struct stat status;
  snprintf(path, sizeof path, "%s/" TUG_SHARED_FRAMES_FILE, folder->path);
  if (stat(path, &status) != 0 || status.st_ino == self->tried_inode)
    return;
  self->tried_inode = status.st_ino;
  self->trouble.message[0] = 0;
  pthread_mutex_lock(&source->lock);
  tug_source_forget_structure(source);
  if (take_structure(source, path, &self->trouble) != TUG_OK)
    tug_source_forget_structure(source);
  pthread_mutex_unlock(&source->lock);
}

static void poll_sidecar(live *self, const tug_folder *folder) {
  const char *const words[] = {"watch", "paused"};
  tug_message_text run = {0};
  tug_error error;
  tug_status status =
      give(folder, words, tug_now() < self->paused_at + PAUSE_S ? 2 : 1, &run, &error);
  if (status == TUG_OK) {
    follow_frames(self, folder);
    post(self, "attached", self->trouble.message, run.text);
    tug_profiles_renew(&self->profiles, &run);
  } else if (status == TUG_ERROR_INPUT) {
    post(self, "waiting", "the run's sidecar is of a release that has no 'mdtug watch'", NULL);
  } else {
    post(self, "waiting", error.message, NULL);
  }
  free(run.text);
}

/* It ends with this thread. Its own session keeps a terminal's Ctrl-Z from stopping it. */
static void start_bare_sidecar(live *self) {
  char *const words[] = {"mdtug", "watch", "--sidecar", self->source.name, NULL};
  posix_spawn_file_actions_t files;
  posix_spawnattr_t attributes;
  sigset_t none;
  if (self->bare_log >= 0)
    close(self->bare_log);
  self->bare_log = memfd_create("sidecar", MFD_CLOEXEC);
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_adddup2(&files, self->bare_log, STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&files, self->bare_log, STDERR_FILENO);
  sigemptyset(&none);
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigmask(&attributes, &none);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK);
  int failure = posix_spawn(NULL, "/proc/self/exe", &files, &attributes, words, environ);
  if (failure)
    dprintf(self->bare_log, "mdtug: error: cannot start a sidecar: %s\n", strerror(failure));
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
}

/* A run that stands still may be waiting for its own sidecar, and a bare one would set it going
 * with no bias. So one is started only for a run that is seen to make steps by itself. */
static void poll_free_run(live *self, const tug_folder *folder) {
  tug_summary summary;
  bool stepped = tug_channel_query(folder, &summary) && summary.stepped;
  bool moving = stepped && self->free_step != INT64_MIN && summary.step > self->free_step;
  self->free_step = stepped ? summary.step : INT64_MIN;
  char log[1024] = "";
  if (self->bare_log >= 0 && pread(self->bare_log, log, sizeof log - 1, 0) < 0)
    log[0] = 0;
  const char *failure = strstr(log, "error: ");
  post(self, "waiting",
       failure  ? failure
       : moving ? "joining the run"
                : "the run has no sidecar, and is making no steps",
       NULL);
  if (moving && tug_now() >= self->next_start) {
    self->next_start = tug_now() + AFTER_SIDECAR_S;
    start_bare_sidecar(self);
  }
}

static void poll_run(live *self) {
  tug_folder folder;
  if (tug_folder_visit(self->source.name, &folder, NULL) != TUG_OK) {
    self->free_step = INT64_MIN;
    post(self, "ended", "", NULL);
  } else if (tug_folder_has_sidecar(&folder)) {
    self->free_step = INT64_MIN;
    self->next_start = tug_now() + AFTER_SIDECAR_S;
    poll_sidecar(self, &folder);
  } else {
    poll_free_run(self, &folder);
  }
  tug_folder_leave(&folder);
}

static void *follow(void *argument) {
  live *self = argument;
  for (bool wanted = true; wanted; tug_sleep(POLL_S)) {
    pthread_mutex_lock(&list_lock);
    bool shown = self->pages > 0;
    wanted = shown || tug_now() < self->closed_at + LINGER_S;
    for (live **link = &followed; !wanted && *link; link = &(*link)->next)
      if (*link == self) {
        *link = self->next;
        break;
      }
    pthread_mutex_unlock(&list_lock);
    if (shown)
      poll_run(self);
  }
  tug_profiles_end(&self->profiles);
  tug_source_end(&self->source);
  if (self->bare_log >= 0)
    close(self->bare_log);
  free(self);
  return NULL;
}

/* With the lock. */
static tug_status find_or_follow(const char *name, const tug_watch_options *options, live **found,
                                 tug_error *error) {
  enum { MOST_FOLLOWED = 8 * TUG_MOST_VIEWERS };
  int count = 0;
  for (*found = followed; *found; *found = (*found)->next, count++)
    if (strcmp((*found)->source.name, name) == 0)
      return TUG_OK;
  if (count >= MOST_FOLLOWED)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "more than %d runs were opened within %g s",
                    MOST_FOLLOWED, LINGER_S);
  live *self = calloc(1, sizeof *self);
  if (!self)
    return TUG_NO_MEMORY(error);
  tug_source_start(&self->source, name, options);
  self->profiles.bulletin = &self->source.profiles;
  self->free_step = INT64_MIN;
  self->bare_log = -1;
  pthread_t thread;
  if (tug_thread_start(follow, self, &thread, error) != TUG_OK) {
    free(self);
    return TUG_ERROR_RUNTIME;
  }
  pthread_detach(thread);
  self->next = followed;
  *found = followed = self;
  return TUG_OK;
}

tug_status tug_live_open(const char *name, const tug_watch_options *options, tug_source **source,
                         tug_error *error) {
  live *self = NULL;
  TUG_TRY(tug_folder_check_name(name, error));
  pthread_mutex_lock(&list_lock);
  tug_status status = find_or_follow(name, options, &self, error);
  if (status == TUG_OK) {
    self->pages++;
    *source = &self->source;
  }
  pthread_mutex_unlock(&list_lock);
  return status;
}

void tug_live_close(tug_source *source) {
  live *self = (live *)source;
  pthread_mutex_lock(&list_lock);
  self->pages--;
  self->closed_at = tug_now();
  pthread_mutex_unlock(&list_lock);
}

void tug_live_keep_paused(tug_source *source) {
  ((live *)source)->paused_at = tug_now();
}
