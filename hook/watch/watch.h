/* `mdtug watch`: a process of its own, which serves a page that shows a run and can steer it.
 *
 *   server.c    HTTP: who is admitted, and the page's files, which are in page/
 *   viewer.c    one page's WebSocket: its requests, and what it is sent
 *   view.c      the atoms that one page shows, wrapped and packed
 *   source.c    a run's or a trajectory's structure and frames
 *   live.c      following a live run, through its sidecar or a bare one
 *   profiles.c  the free energies of its adaptive biases */
#ifndef TUG_WATCH_WATCH_H
#define TUG_WATCH_WATCH_H

#include "hook/molecule/formats/sequence.h"

#include <stdatomic.h>

enum { TUG_WATCH_PORT = 8891, TUG_MOST_VIEWERS = 8 };

typedef struct tug_watch_options {
  const char *simulation; /* with its replicas; NULL for all */
  const char *structure, *index;
  tug_frame_choice frames; /* it has no paths for live runs */
  int port;                /* 0 for any; -1 for TUG_WATCH_PORT, or any if that is taken */
  bool steer;
  double max_force;
} tug_watch_options;

/* Prints the page's address, and serves it until `interrupted`. The options must last as long as
 * the process. */
tug_status tug_watch(const tug_watch_options *options, const _Atomic bool *interrupted,
                     tug_error *error);

#endif
