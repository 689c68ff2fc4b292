/* A request is a verb and its arguments, parted by tabs. */
#include "hook/watch/viewer.h"

#include "hook/base/clock.h"
#include "hook/base/text.h"
#include "hook/base/thread.h"
#include "hook/watch/live.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MOST_WORDS = 4, MOST_REQUESTS_A_SECOND = 500, FRAMES_IN_FLIGHT = 4 };

static void end_drag(tug_viewer *viewer) {
  if (viewer->dragged[0])
    tug_live_order(viewer->source, (const char *[]){"drag", viewer->drag_number}, 2, NULL);
  viewer->dragged[0] = 0;
}

/* A pause is left to lapse in the sidecar, which knows whether someone else has asked for it too.
 */
static void leave_source(tug_viewer *viewer) {
  end_drag(viewer);
  tug_sender_stop(viewer);
  viewer->paused = false;
  if (viewer->source && !viewer->source->sequence)
    tug_live_close(viewer->source);
  viewer->source = NULL;
}

static tug_status open_run(tug_viewer *viewer, char **words, tug_error *error) {
  if (viewer->options->frames.path_count || !tug_watch_covers(viewer->options, words[1]))
    return TUG_FAIL(error, TUG_ERROR_INPUT, "this watch was not started for '%.60s'", words[1]);
  leave_source(viewer);
  tug_status status = tug_live_open(words[1], viewer->options, &viewer->source, error);
  TUG_TRY(tug_sender_start(viewer, error));
  return status;
}

static tug_status show(tug_viewer *viewer, char **words, tug_error *error) {
  static const char *const styles[] = {"atoms", "trace", NULL};
  int trace = 0;
  TUG_TRY(tug_parse_choice(words[1], styles, &trace, error));
  pthread_mutex_lock(&viewer->lock);
  viewer->wish.trace = trace;
  snprintf(viewer->wish.select, sizeof viewer->wish.select, "%s", words[2]);
  snprintf(viewer->wish.center, sizeof viewer->wish.center, "%s", words[3]);
  viewer->wish_serial++;
  pthread_mutex_unlock(&viewer->lock);
  return TUG_OK;
}

static tug_status drawn(tug_viewer *viewer, char **words, tug_error *error) {
  (void)words, (void)error;
  viewer->credits += viewer->credits < FRAMES_IN_FLIGHT;
  return TUG_OK;
}

static tug_status parse_below(const char *word, int64_t end, int64_t *value, tug_error *error) {
  TUG_TRY(tug_parse_integer(word, value, error));
  if (*value < 0 || *value >= end)
    return TUG_FAIL(error, TUG_ERROR_INPUT,
                    "%" PRId64 " is not among the %" PRId64 " that there are", *value, end);
  return TUG_OK;
}

static tug_status seek(tug_viewer *viewer, char **words, tug_error *error) {
  int64_t number;
  TUG_TRY(parse_below(words[1], viewer->source->place_count, &number, error));
  viewer->frame_number = number;
  return TUG_OK;
}

static tug_status parse_atom(const tug_source *source, const char *word, int64_t *id,
                             tug_error *error) {
  return parse_below(word, source->structure ? source->structure->atom_count : 0, id, error);
}

static tug_status pick(tug_viewer *viewer, char **words, tug_error *error) {
  tug_source *source = viewer->source;
  int64_t id;
  pthread_mutex_lock(&source->lock);
  tug_status status = parse_atom(source, words[1], &id, error);
  tug_atom atom = status == TUG_OK ? source->structure->atoms[id] : (tug_atom){.resid = 0};
  pthread_mutex_unlock(&source->lock);
  TUG_TRY(status);
  tug_message_text message;
  tug_report report;
  if (!tug_message_begin(&message, &report, "atom"))
    return TUG_NO_MEMORY(error);
  tug_report_integer(&report, "index", id);
  tug_report_text(&report, "name", atom.name);
  tug_report_text(&report, "resname", atom.resname);
  tug_report_integer(&report, "resid", atom.resid);
  tug_report_text(&report, "chain", atom.chain[0] ? atom.chain : atom.segname);
  tug_viewer_send(viewer, &message, &report);
  return TUG_OK;
}

static tug_status pause_or_resume(tug_viewer *viewer, char **words, tug_error *error) {
  viewer->paused = strcmp(words[0], "pause") == 0;
  return tug_live_order(viewer->source, (const char *[]){words[0], "watched"}, 2, error);
}

static tug_status set(tug_viewer *viewer, char **words, tug_error *error) {
  return tug_live_order(viewer->source, (const char *const *)words, 3, error);
}

/* With the source's lock. */
static tug_status list_grabbed(tug_viewer *viewer, const char *selection, tug_error *error) {
  int32_t *ids = NULL, count = 0;
  if (!viewer->source->structure)
    return TUG_FAIL(error, TUG_ERROR_UNAVAILABLE, "the run has given no atoms yet");
  tug_status status =
      tug_select_strictly(selection, viewer->source->structure, &ids, &count, error);
  if (status == TUG_OK && !tug_ranges_print(ids, count, viewer->dragged)) {
    viewer->dragged[0] = 0;
    status = TUG_FAIL(error, TUG_ERROR_INPUT,
                      "these atoms are too scattered to drag: as ranges they pass %d characters",
                      TUG_RANGES_SIZE);
  }
  free(ids);
  return status;
}

typedef struct grabbing {
  tug_viewer *viewer;
  const char *selection;
  tug_error *error;
  tug_status status;
} grabbing;

static void *select_grabbed(void *argument) {
  grabbing *work = argument;
  pthread_mutex_lock(&work->viewer->source->lock);
  work->status = list_grabbed(work->viewer, work->selection, work->error);
  pthread_mutex_unlock(&work->viewer->source->lock);
  return NULL;
}

/* Civetweb's threads have stacks of 100 kB, which a deeply nested selection would overrun. */
static tug_status grab(tug_viewer *viewer, char **words, tug_error *error) {
  static _Atomic uint32_t drags;
  end_drag(viewer);
  snprintf(viewer->drag_number, sizeof viewer->drag_number, "%" PRId64,
           (int64_t)getpid() << 24 | (++drags & 0xffffff));
  grabbing work = {viewer, words[1], error, TUG_OK};
  pthread_t thread;
  TUG_TRY(tug_thread_start(select_grabbed, &work, &thread, error));
  pthread_join(thread, NULL);
  return work.status;
}

static tug_status drag(tug_viewer *viewer, char **words, tug_error *error) {
  char cap[32];
  if (!viewer->dragged[0])
    return TUG_FAIL(error, TUG_ERROR_INPUT, "nothing has been grabbed");
  snprintf(cap, sizeof cap, "%.17g", viewer->options->max_force);
  return tug_live_order(
      viewer->source, (const char *[]){"drag", viewer->drag_number, viewer->dragged, cap, words[1]},
      5, error);
}

static tug_status release(tug_viewer *viewer, char **words, tug_error *error) {
  (void)words, (void)error;
  end_drag(viewer);
  return TUG_OK;
}

enum { NEEDS_SOURCE = 1, STEERS = 2, QUIET = 4 };

static const struct verb {
  const char *name;
  tug_status (*run)(tug_viewer *viewer, char **words, tug_error *error);
  int arguments;
  unsigned traits; /* a quiet one is answered only if it fails */
} VERBS[] = {{"alive", NULL, 0, QUIET},
             {"drawn", drawn, 0, QUIET},
             {"open", open_run, 1, 0},
             {"show", show, 3, QUIET},
             {"seek", seek, 1, NEEDS_SOURCE | QUIET},
             {"pick", pick, 1, NEEDS_SOURCE | QUIET},
             {"pause", pause_or_resume, 0, NEEDS_SOURCE | STEERS},
             {"resume", pause_or_resume, 0, NEEDS_SOURCE | STEERS},
             {"set", set, 2, NEEDS_SOURCE | STEERS},
             {"grab", grab, 1, NEEDS_SOURCE | STEERS},
             {"drag", drag, 1, NEEDS_SOURCE | STEERS},
             {"release", release, 0, NEEDS_SOURCE | STEERS},
             {0}};

static tug_status carry_out(tug_viewer *viewer, const struct verb *verb, char **words, int count,
                            tug_error *error) {
  if (!verb->name)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "there is no such request");
  if ((verb->traits & STEERS) && !viewer->options->steer)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "nothing can be changed without 'mdtug watch --steer'");
  if (count != verb->arguments + 1)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "'%s' takes %d arguments", verb->name, verb->arguments);
  if ((verb->traits & NEEDS_SOURCE) && !viewer->source)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "no run is open");
  return verb->run ? verb->run(viewer, words, error) : TUG_OK;
}

static tug_status check_limits(tug_viewer *viewer, size_t length, tug_error *error) {
  double now = viewer->heard_at = tug_now();
  if (now > viewer->counted_since + 1) {
    viewer->counted_since = now;
    viewer->counted = 0;
  }
  if (++viewer->counted > MOST_REQUESTS_A_SECOND || length >= TUG_MOST_REQUEST_BYTES)
    return TUG_FAIL(error, TUG_ERROR_INPUT,
                    "a page may send %d requests a second, each of less than %d bytes",
                    MOST_REQUESTS_A_SECOND, TUG_MOST_REQUEST_BYTES);
  return TUG_OK;
}

bool tug_viewer_take_request(tug_viewer *viewer, const char *bytes, size_t length) {
  tug_error error;
  if (check_limits(viewer, length, &error) != TUG_OK) {
    tug_viewer_answer(viewer, "limit", TUG_ERROR_INPUT, &error);
    return false;
  }
  char text[TUG_MOST_REQUEST_BYTES], *words[MOST_WORDS + 1], *rest = text;
  snprintf(text, sizeof text, "%.*s", (int)length, length ? bytes : "");
  int count = 0;
  do
    words[count++] = strsep(&rest, "\t");
  while (rest && count <= MOST_WORDS);
  const struct verb *verb = VERBS;
  while (verb->name && strcmp(verb->name, words[0]) != 0)
    verb++;
  tug_status status = carry_out(viewer, verb, words, count, &error);
  if (status != TUG_OK || !(verb->traits & QUIET))
    tug_viewer_answer(viewer, words[0], status, &error);
  return true;
}

tug_viewer *tug_viewer_create(struct mg_connection *connection, const tug_watch_options *options,
                              tug_source *stored) {
  tug_viewer *viewer = calloc(1, sizeof *viewer);
  if (!viewer)
    return NULL;
  viewer->connection = connection;
  viewer->options = options;
  viewer->source = stored;
  viewer->credits = FRAMES_IN_FLIGHT;
  viewer->heard_at = tug_now();
  pthread_mutex_init(&viewer->lock, NULL);
  if (tug_sender_start(viewer, NULL) == TUG_OK)
    return viewer;
  free(viewer);
  return NULL;
}

void tug_viewer_destroy(tug_viewer *viewer) {
  if (!viewer)
    return;
  leave_source(viewer);
  pthread_mutex_destroy(&viewer->lock);
  free(viewer);
}
