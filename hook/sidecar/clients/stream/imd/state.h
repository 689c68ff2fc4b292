/* What the server's files share. All sockets belong to the network thread. */
#ifndef TUG_CLIENTS_STREAM_IMD_STATE_H
#define TUG_CLIENTS_STREAM_IMD_STATE_H

#include "hook/sidecar/clients/stream/imd/server.h"

#include <pthread.h>

enum {
  TUG_IMD_QUEUE = 4, /* frames that wait for one viewer */
  TUG_IMD_PARCELS = TUG_IMD_MAX_VIEWERS * TUG_IMD_QUEUE + 1
};

/* An encoded frame, which viewers share. The first free one is used, so most are never touched. */
typedef struct tug_parcel {
  char *data;
  size_t bytes;
  int users;
} tug_parcel;

typedef struct tug_viewer {
  /* Under the server's lock. */
  int64_t every; /* 0 while it takes no frames */
  bool muted;    /* it is paused, and the run is not */
  tug_parcel *queue[TUG_IMD_QUEUE];
  int queued;
  int64_t dropped;

  /* The network thread's. */
  int socket; /* -1 for a free seat */
  int number;
  bool going, paused, shut;
  unsigned refused; /* bits, by type, of the requests that were turned down */
  int32_t rate;     /* 0 unless it asked for one */
  size_t head_sent; /* of queue[0] */
  int64_t sent_frames, sent_bytes, delivered_bytes;
  double delivered_at;
  uint32_t header[2];
  char *body;
  size_t received, expected; /* of the message in progress, with its header */
  double heard_at;           /* when it connected, or the message in progress last grew */
  char farewell[120];        /* set when it is to go: why */
} tug_viewer;

struct tug_imd {
  tug_imd_setup setup;
  int listener, wake, port;
  pthread_t thread;
  bool running;
  _Atomic bool ending, closing;
  _Atomic int64_t every;

  /* The network thread's. */
  bool awaits_viewer, killed, holding, ever_paused;
  int64_t pace;
  int arrivals;

  pthread_mutex_t lock;
  pthread_cond_t room;
  tug_viewer viewers[TUG_IMD_MAX_VIEWERS];
  tug_parcel parcels[TUG_IMD_PARCELS];

  bool ever_full; /* the observer's */

  _Atomic int watching, pausing;
  _Atomic int64_t sent, dropped, expelled;
};

/* requests.c. Reads and obeys what has arrived. */
void tug_viewer_listen(tug_imd *server, tug_viewer *viewer);

/* queue.c. Sends what the socket takes; and gives up the queue. */
void tug_viewer_flush(tug_imd *server, tug_viewer *viewer);
void tug_viewer_discard(tug_imd *server, tug_viewer *viewer);

/* Marks a viewer that is to be dropped for a fault of its own. */
#define TUG_EXPEL(server, viewer, ...)                                                             \
  ((void)atomic_fetch_add(&(server)->expelled, 1),                                                 \
   (void)snprintf((viewer)->farewell, sizeof(viewer)->farewell, "is dropped: " __VA_ARGS__))

static inline void tug_viewer_leave(tug_viewer *viewer) {
  snprintf(viewer->farewell, sizeof viewer->farewell, "has left");
}

/* In VMD a person pauses. imdclient does so by itself when it falls behind, which is not to slow
 * the run unless that was asked for. */
static inline bool tug_imd_may_hold(const tug_imd *server) {
  const tug_imd_settings *s = server->setup.settings;
  return s->pause ? s->pause == TUG_IMD_PAUSE_RUN : s->wait || s->version == 2;
}

#endif
