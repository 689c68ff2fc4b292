/* The lockstep: wait for an event and its data, run the global master, commit the reply. */
#ifndef TUG_SESSION_LOCKSTEP_H
#define TUG_SESSION_LOCKSTEP_H

#include "hook/sidecar/master/master.h"
#include "hook/sidecar/session/link_end.h"
#include "hook/sidecar/session/spin_policy.h"

/* Set the first five, and zero the rest. */
typedef struct tug_lockstep {
  tug_link_end *link;
  tug_client_list *clients;
  /* Called often between evaluations. It returns true to end tug_lockstep_run. */
  bool (*between)(void *user);
  const _Atomic bool *observers_failed;
  void *user;
  tug_roster roster;
  tug_master *master;
  tug_mappings array_mappings;
  bool connected; /* the master's sources are those of `generation` */
  uint64_t generation, answered;
  tug_spin_policy spin_policy;
  double busy_s; /* spent in answering events */
} tug_lockstep;

/* Points the master at the mailbox, or at the engine's arrays. */
tug_status tug_lockstep_connect(tug_lockstep *self, const tug_layout *layout, tug_error *error);

/* Answers events until the link closes, the user interrupts, an observer fails or `between` says
 * so.
 */
tug_status tug_lockstep_run(tug_lockstep *self, tug_error *error);

/* Frees the master and the roster, ready for another link. */
void tug_lockstep_leave(tug_lockstep *self);

#endif
