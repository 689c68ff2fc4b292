/* One page's WebSocket. The server's thread for it takes its requests, and a second thread sends.
 * A frame is sent only for one that the page has drawn, so a slow page gets fewer, and no queue. */
#ifndef TUG_WATCH_VIEWER_H
#define TUG_WATCH_VIEWER_H

#include "hook/base/ranges.h"
#include "hook/watch/view.h"

#include <civetweb.h>

typedef struct tug_viewer {
  struct mg_connection *connection;
  const tug_watch_options *options;
  tug_source *source; /* NULL until the page has chosen */
  /* What the page has asked of the sending thread. */
  pthread_t sender;
  bool sending;
  _Atomic bool stopping, paused;
  _Atomic int credits;
  _Atomic int64_t frame_number;
  _Atomic double heard_at;
  pthread_mutex_t lock; /* for the wish */
  tug_view_wish wish;
  int64_t wish_serial;
  /* Of its requests. */
  double counted_since;
  int counted;
  char drag_number[24], dragged[TUG_RANGES_SIZE]; /* empty while it drags nothing */
} tug_viewer;

/* viewer.c. `stored` is NULL for live runs. Requests return false to end the connection. */
tug_viewer *tug_viewer_create(struct mg_connection *connection, const tug_watch_options *options,
                              tug_source *stored);
bool tug_viewer_take_request(tug_viewer *viewer, const char *bytes, size_t length);
void tug_viewer_destroy(tug_viewer *viewer);

/* sender.c */
tug_status tug_sender_start(tug_viewer *viewer, tug_error *error);
void tug_sender_stop(tug_viewer *viewer);
/* Ends the message, sends it and frees it. Any thread may. */
void tug_viewer_send(tug_viewer *viewer, tug_message_text *message, tug_report *report);
/* Says how a request went. */
void tug_viewer_answer(tug_viewer *viewer, const char *request, tug_status status,
                       const tug_error *error);

/* Whether `mdtug watch` was asked for this simulation, or for the one whose replica it is. */
bool tug_watch_covers(const tug_watch_options *options, const char *name);

#endif
