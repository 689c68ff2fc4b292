/* The thread that takes snapshots from their rings, outside the lockstep. */
#ifndef TUG_SESSION_OBSERVERS_H
#define TUG_SESSION_OBSERVERS_H

#include "hook/sidecar/session/link_end.h"

/* Set the first three, and zero the rest. */
typedef struct tug_observers {
  const tug_link_end *link;
  const tug_client_list *clients;
  tug_run_control *run_control;
  pthread_t thread;
  bool running;
  _Atomic bool stopping, draining, failed;
  tug_status status;
  tug_error error;
} tug_observers;

tug_status tug_observers_start(tug_observers *self, tug_error *error);

/* Gives the thread's status. With `drain` it first takes the snapshots that were posted; without,
 * those are left to the next sidecar, unless the engine is gone. */
tug_status tug_observers_stop(tug_observers *self, bool drain, tug_error *error);

#endif
