/* One attachment to a live simulation, from the handshake to the last frame. */
#ifndef TUG_SIDECAR_SESSION_H
#define TUG_SIDECAR_SESSION_H

#include "hook/sidecar/connection.h"
#include "hook/sidecar/master.h"
#include "ipc/block.h"

#include <pthread.h>

/* Runs until the simulation ends or `interrupted` is set, and then detaches. It waits up to
 * `wait_s` for the simulation to appear. `*structure` is a file's or NULL; it takes on what the
 * engine hands over, and the caller frees it. */
tug_status tug_attach(const tug_config *config, tug_structure **structure, double wait_s,
                      const _Atomic bool *interrupted, tug_error *error);

/* The rest is for session.c, which sets up, and the two loops that it starts. */

typedef struct tug_session {
  tug_connection connection;
  tug_description engine;
  tug_structure *structure;
  tug_crew crew;
  tug_roster roster;
  tug_plan plan;
  tug_link_view view;
  tug_mappings link_mappings;
  /* The steering loop's. */
  tug_master *master;
  void *stream;
  tug_mappings array_mappings;
  bool connected; /* the master's sources are those of `generation` */
  uint64_t generation, answered;
  /* The observers' thread's. */
  void *snapshots;
  pthread_t observers;
  _Atomic bool stopping, observers_failed;
  tug_status observers_status;
  tug_error observers_error;
} tug_session;

/* steering.c. Points the master at the mailbox, or at the engine's arrays. */
tug_status tug_steering_connect(tug_session *session, const tug_layout *layout, tug_error *error);

/* Answers events until the link closes, the user interrupts or an observer fails. */
tug_status tug_steering_run(tug_session *session, tug_error *error);

/* observers.c. Stopping lets them finish the frames that were posted, and gives their status. */
tug_status tug_observers_start(tug_session *session, tug_error *error);
tug_status tug_observers_stop(tug_session *session, tug_error *error);

#endif
