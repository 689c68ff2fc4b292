/* One attachment to a live simulation, from the handshake to the last frame. */
#ifndef TUG_SESSION_SESSION_H
#define TUG_SESSION_SESSION_H

#include "hook/sidecar/master/master.h"
#include "hook/sidecar/session/connection.h"
#include "hook/sidecar/session/plan.h"
#include "hook/sidecar/session/spin_policy.h"
#include "hook/sidecar/session/supervision.h"
#include "ipc/block.h"
#include "ipc/orders.h"

#include <pthread.h>

/* Runs until the simulation ends or `interrupted` is set, and then detaches. It waits up to
 * `wait_s` for the simulation to appear. `*structure` is a file's or NULL; it takes on what the
 * engine hands over, and the caller frees it. */
tug_status tug_attach(const tug_config *config, tug_structure **structure, double wait_s,
                      const _Atomic bool *interrupted, tug_error *error);

/* The same under `mdtug run`. It starts with the clients that its predecessor ended with. */
tug_status tug_attach_supervised(const tug_config *config, tug_structure **structure, double wait_s,
                                 const _Atomic bool *interrupted, tug_supervision *supervision,
                                 tug_error *error);

/* The rest is for session.c, which sets up, and the files that work for it. */

typedef struct tug_sample {
  double time;
  int64_t step;
  double hook_s, sidecar_s;
} tug_sample;

typedef struct tug_control {
  tug_channel channel;
  tug_order order;
  bool paused;
  double next_poll;
  double busy_s;         /* spent in answering events */
  tug_sample samples[2]; /* the older first */
} tug_control;

typedef struct tug_added_config {
  struct tug_added_config *next;
  tug_config config;
} tug_added_config;

typedef struct tug_reconfiguration {
  bool pending;
  double deadline;
  tug_client *removed; /* or NULL to add the clients of the newest config */
  int first_added;
  tug_added_config *configs;
  tug_live_change record;
  char news[TUG_MAX_CLIENTS * 64]; /* the answer to a change that was made */
} tug_reconfiguration;

typedef struct tug_session {
  const tug_config *config;
  tug_supervision *supervision; /* or NULL */
  tug_run run;
  tug_run_control run_control;
  tug_control control;
  tug_reconfiguration change;
  tug_connection connection;
  tug_description engine;
  tug_structure *structure;
  tug_client_list clients;
  tug_roster roster;
  tug_plan plan;
  tug_link_view view; /* its header is NULL while there is no link */
  tug_mappings link_mappings;
  tug_handle link_handle;
  /* The steering loop's. */
  tug_master *master;
  void *stream;
  tug_mappings array_mappings;
  bool connected; /* the master's sources are those of `generation` */
  uint64_t generation, answered;
  tug_spin_policy spin_policy;
  /* The observers' thread's. */
  void *snapshots;
  pthread_t observers;
  bool observing;
  _Atomic bool stopping, draining, observers_failed;
  tug_status observers_status;
  tug_error observers_error;
} tug_session;

/* steering.c. Points the master at the mailbox, or at the engine's arrays. */
tug_status tug_lockstep_connect(tug_session *session, const tug_layout *layout, tug_error *error);

/* Answers events until the link closes, the user interrupts, an observer fails or a change is due.
 */
tug_status tug_lockstep_run(tug_session *session, tug_error *error);

/* observers.c. Stopping gives their status. With `drain` they first take the frames that were
 * posted; without, those are left to the next sidecar. */
tug_status tug_observers_start(tug_session *session, tug_error *error);
tug_status tug_observers_stop(tug_session *session, bool drain, tug_error *error);

/* control.c. Takes the session. Call it often: it beats the heart, and obeys any order. */
void tug_control_serve(void *argument);

/* change.c. These two take a hold on the engine, and leave the change pending. */
tug_status tug_reconfigure_add(tug_session *session, const char *path, tug_error *error);
tug_status tug_reconfigure_remove(tug_session *session, tug_client *client, tug_error *error);
bool tug_reconfigure_is_due(const tug_session *session);

/* With the observers stopped: changes the clients, or leaves them whole and tells the user why. */
bool tug_reconfigure_make(tug_session *session);

/* Once the hook has taken the new plan: records the change for a successor, and tells the user. A
 * sidecar that is killed sooner has promised nothing, and its successor fits the hook's old plan.
 */
void tug_reconfigure_confirm(tug_session *session);

/* Before joining: makes the changes that this sidecar's predecessors confirmed. */
tug_status tug_reconfigure_repeat(tug_session *session, tug_error *error);
void tug_reconfigure_free(tug_reconfiguration *change);

#endif
