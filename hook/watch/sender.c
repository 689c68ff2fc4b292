#include "hook/base/clock.h"
#include "hook/base/thread.h"
#include "hook/watch/live.h"
#include "hook/watch/viewer.h"
#include "ipc/folder.h"

#include <stdlib.h>
#include <string.h>

static const double TICK_S = 0.004, LIST_S = 1, FRAME_S = 1.0 / 60;
static const double SILENT_S = 3; /* after which a page is sent nothing, and holds no pause */

typedef struct sender {
  tug_viewer *viewer;
  tug_view *view;
  int64_t status_serial, profiles_serial, wish_serial, generation, sent_number;
  double next_list, next_frame;
  bool failing; /* the page has been told that frames fail */
} sender;

void tug_viewer_send(tug_viewer *viewer, tug_message_text *message, tug_report *report) {
  tug_message_end(report);
  mg_websocket_write(viewer->connection, MG_WEBSOCKET_OPCODE_TEXT, message->text, message->bytes);
  free(message->text);
}

void tug_viewer_answer(tug_viewer *viewer, const char *request, tug_status status,
                       const tug_error *error) {
  tug_message_text message;
  tug_report report;
  if (!tug_message_begin(&message, &report, "answer"))
    return;
  tug_report_text(&report, "request", request);
  if (status != TUG_OK)
    tug_report_text(&report, "error", error->message);
  tug_viewer_send(viewer, &message, &report);
}

bool tug_watch_covers(const tug_watch_options *options, const char *name) {
  size_t length = options->simulation ? strlen(options->simulation) : 0;
  if (!length || strncmp(name, options->simulation, length) != 0)
    return !length;
  const char *rest = name + length;
  return !*rest || (rest[0] == '-' && rest[1] && !rest[1 + strspn(rest + 1, "0123456789")]);
}

typedef struct listing {
  const tug_watch_options *options;
  tug_report report;
} listing;

static void list_run(const char *name, void *argument) {
  listing *list = argument;
  if (!tug_watch_covers(list->options, name))
    return;
  tug_report_open(&list->report, NULL, '{');
  tug_report_text(&list->report, "name", name);
  tug_report_close(&list->report, '{');
}

/* The page also takes this as the sign that the link is alive. */
static void send_list(tug_viewer *viewer) {
  const tug_source *source = viewer->source;
  tug_message_text message;
  listing list = {.options = viewer->options};
  if (!tug_message_begin(&message, &list.report, "runs"))
    return;
  tug_report_switch(&list.report, "steer", viewer->options->steer);
  tug_report_number(&list.report, "max_force", viewer->options->max_force);
  tug_report_integer(&list.report, "stored_frames", source ? source->place_count : 0);
  tug_report_text(&list.report, "open", source ? source->name : "");
  tug_report_open(&list.report, "runs", '[');
  if (!viewer->options->frames.path_count)
    tug_folder_list(list_run, &list, NULL);
  tug_report_close(&list.report, '[');
  tug_viewer_send(viewer, &message, &list.report);
}

static void pass_on(tug_viewer *viewer, tug_bulletin *bulletin, int64_t *serial) {
  tug_message_text copy;
  if (tug_bulletin_take(bulletin, serial, &copy))
    mg_websocket_write(viewer->connection, MG_WEBSOCKET_OPCODE_TEXT, copy.text, copy.bytes);
  free(copy.text);
}

/* With the source's lock. A wish that cannot be met leaves the view as it was. False if there is
 * nothing to tell the page. */
static bool follow_wish(sender *self, tug_source *source, int64_t number, tug_status *status,
                        tug_error *error) {
  tug_viewer *viewer = self->viewer;
  pthread_mutex_lock(&viewer->lock);
  tug_view_wish wish = viewer->wish;
  int64_t serial = viewer->wish_serial;
  pthread_mutex_unlock(&viewer->lock);
  if (source->generation != self->generation) {
    wish = self->view && serial == self->wish_serial ? self->view->wish : wish;
    tug_view_destroy(self->view);
    self->view = NULL;
  } else if (serial == self->wish_serial) {
    return false;
  }
  tug_view *made = NULL;
  *status = source->structure ? tug_view_create(source, &wish, number, &made, error) : TUG_OK;
  if (*status == TUG_OK && !made)
    return false;
  self->generation = source->generation;
  self->wish_serial = serial;
  if (made) {
    tug_view_destroy(self->view);
    self->view = made;
    self->sent_number = -1;
  }
  return true;
}

static void tell_view(sender *self) {
  tug_message_text message;
  tug_report report;
  if (!tug_message_begin(&message, &report, "view"))
    return;
  tug_report_text(&report, "select", self->view->wish.select);
  tug_report_text(&report, "center", self->view->wish.center);
  tug_report_switch(&report, "trace", self->view->wish.trace);
  tug_viewer_send(self->viewer, &message, &report);
}

/* Nothing is written with the source's lock, so a stalled page holds up no other. */
static void send_frame(sender *self) {
  tug_viewer *viewer = self->viewer;
  tug_source *source = viewer->source;
  tug_error wish_error, error;
  tug_status wish_status = TUG_OK, status = TUG_OK;
  double now = tug_now();
  pthread_mutex_lock(&source->lock);
  int64_t number =
      source->sequence ? viewer->frame_number : tug_shared_frames_count(&source->frames);
  bool wished =
      (source->sequence || number) && follow_wish(self, source, number, &wish_status, &wish_error);
  bool due = self->view && self->generation == source->generation && number != self->sent_number &&
             viewer->credits > 0 && now >= self->next_frame;
  if (due)
    status = tug_view_take(self->view, source, number, &error);
  pthread_mutex_unlock(&source->lock);
  if (wished)
    tug_viewer_answer(viewer, "show", wish_status, &wish_error);
  if (wished && wish_status == TUG_OK && self->view)
    tell_view(self);
  if (!due)
    return;
  if ((status != TUG_OK) != self->failing)
    tug_viewer_answer(viewer, "frame", status, &error);
  self->failing = status != TUG_OK;
  self->sent_number = number;
  self->next_frame = now + FRAME_S;
  const tug_message_text *messages[] = {&self->view->atoms, &self->view->positions};
  viewer->credits -= status == TUG_OK && messages[1]->bytes;
  for (int i = 0; i < 2; i++)
    if (status == TUG_OK && messages[i]->bytes)
      mg_websocket_write(viewer->connection, MG_WEBSOCKET_OPCODE_BINARY, messages[i]->text,
                         messages[i]->bytes);
}

static void *run(void *argument) {
  sender self = {argument, .generation = -1};
  tug_viewer *viewer = self.viewer;
  for (; !viewer->stopping; tug_sleep(TICK_S)) {
    double now = tug_now();
    if (now > viewer->heard_at + SILENT_S)
      continue;
    if (now >= self.next_list) {
      self.next_list = now + LIST_S;
      send_list(viewer);
    }
    if (!viewer->source)
      continue;
    if (viewer->paused)
      tug_live_keep_paused(viewer->source);
    pass_on(viewer, &viewer->source->status, &self.status_serial);
    pass_on(viewer, &viewer->source->profiles, &self.profiles_serial);
    send_frame(&self);
  }
  tug_view_destroy(self.view);
  return NULL;
}

tug_status tug_sender_start(tug_viewer *viewer, tug_error *error) {
  viewer->stopping = false;
  TUG_TRY(tug_thread_start(run, viewer, &viewer->sender, error));
  viewer->sending = true;
  return TUG_OK;
}

void tug_sender_stop(tug_viewer *viewer) {
  viewer->stopping = true;
  if (viewer->sending)
    pthread_join(viewer->sender, NULL);
  viewer->sending = false;
}
