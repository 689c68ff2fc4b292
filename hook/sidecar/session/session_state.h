/* What session.c, which sets up, shares with the files that change a session as it runs. */
#ifndef TUG_SESSION_SESSION_STATE_H
#define TUG_SESSION_SESSION_STATE_H

#include "hook/sidecar/clients/watch/guests.h"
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
  double pause_until; /* 0 for a pause that lasts until it is ended */
  double next_poll;
  tug_sample samples[2]; /* the older first */
} tug_control;

typedef struct tug_added_config {
  struct tug_added_config *next;
  tug_config config;
} tug_added_config;

typedef struct tug_reconfiguration {
  bool pending;
  bool same_clients; /* the engine has asked for a new link */
  double deadline;
  tug_client *removed; /* or NULL to add the guest, or else the clients of the newest config */
  tug_client_config guest;
  tug_error
      *guest_refusal; /* NULL unless the change is of a guest, which no one waits to hear of */
  int first_added;
  tug_added_config *configs;
  tug_live_change record;
  char news[TUG_MAX_CLIENTS * 64]; /* the answer to a change that was made */
} tug_reconfiguration;

typedef struct tug_guests {
  char frames_path[PATH_MAX], drag_path[PATH_MAX];
  double watched_at, next_try, rate_since;
  int64_t rate_step, every;
  tug_drag_settings drag;
  int64_t drag_number; /* of the last drag that began */
  double drag_until;
  bool keeps_other_state; /* the simulation does, and no client of this sidecar steers */
  tug_error watch_refusal, drag_refusal;
} tug_guests;

typedef struct tug_session {
  const tug_config *config;
  tug_supervision *supervision; /* or NULL */
  tug_run run;
  tug_run_control run_control;
  tug_control control;
  tug_reconfiguration change;
  tug_guests guests;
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

/* guests.c. Before joining: takes on the guests of a lost sidecar, or the watch of a bare one. */
tug_status tug_guests_inherit(tug_session *session, tug_error *error);
/* Removes the files of the guests that are not there, or of all. */
void tug_guests_clear_files(const tug_session *session, bool all);
/* The orders `watch`, and `drag NUMBER [ATOMS CAP OFFSET]`. The short form ends that drag. */
void tug_guests_watch(tug_session *session);
tug_status tug_guests_drag(tug_session *session, const tug_order *order, tug_error *error);
void tug_guests_expire(tug_session *session, double now);

/* reconfigure.c. These three take a hold on the engine, and leave the change pending. */
tug_status tug_reconfigure_add(tug_session *session, const char *path, tug_error *error);
tug_status tug_reconfigure_remove(tug_session *session, tug_client *client, tug_error *error);
void tug_reconfigure_guest(tug_session *session, const tug_client_config *added,
                           tug_client *removed, tug_error *refusal);
/* Does the same, with no change of clients, if the engine waits for a new link. */
void tug_reconfigure_heed_engine(tug_session *session);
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
