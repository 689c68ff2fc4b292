/* What session.c, which sets up, shares with the two files that change a session as it runs. */
#ifndef TUG_SESSION_SESSION_STATE_H
#define TUG_SESSION_SESSION_STATE_H

#include "hook/sidecar/session/lockstep.h"
#include "hook/sidecar/session/observers.h"
#include "hook/sidecar/session/plan.h"
#include "hook/sidecar/session/supervision.h"
#include "ipc/orders.h"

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
  void *stream; /* the sidecar's own on the engine's GPU, if it needs one */
  char state_prefix[PATH_MAX];
  tug_link_end link;
  tug_lockstep lockstep;
  tug_observers observers;
} tug_session;

/* control.c. Takes the session. Call it often: it advances the link's heartbeat, without which the
 * hook ends a pause, and carries out any order that has come. */
void tug_control_serve(void *argument);

/* reconfigure.c. These two take a hold on the engine, and leave the change pending. */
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
