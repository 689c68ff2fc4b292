/* The link's state: every change of it is made here. Either thread may be the caller. The inline
 * questions need no lock and take NULL; all else needs the mutex and an attachment. */
#ifndef TUG_CORE_LINK_STATE_H
#define TUG_CORE_LINK_STATE_H

#include "hook/core/hook_state.h"

static inline bool tug_link_is_in(const tug_attachment *attachment, unsigned states) {
  return attachment && (states & 1U << attachment->state);
}

/* Events can still be answered. */
static inline bool tug_link_is_open(const tug_attachment *attachment) {
  return tug_link_is_in(attachment, 1U << TUG_LINK_OFFERED | 1U << TUG_LINK_SERVING |
                                        1U << TUG_LINK_HOLDING | 1U << TUG_LINK_RESUMING);
}

/* The engine's evaluations go through it. Only the engine's thread changes the answer. */
static inline bool tug_link_is_in_use(const tug_attachment *attachment) {
  return tug_link_is_in(attachment, 1U << TUG_LINK_SERVING | 1U << TUG_LINK_HOLDING |
                                        1U << TUG_LINK_RESUMING | 1U << TUG_LINK_CLOSED |
                                        1U << TUG_LINK_ABANDONED);
}

/* A live sidecar may have its memory mapped. */
static inline bool tug_link_has_sidecar(const tug_attachment *attachment) {
  return tug_link_is_in(attachment, 1U << TUG_LINK_OFFERED | 1U << TUG_LINK_SERVING |
                                        1U << TUG_LINK_RESUMING | 1U << TUG_LINK_CLOSED |
                                        1U << TUG_LINK_RETIRED);
}

/* Each of these does nothing in a state to which it does not apply. */
void tug_link_start(tug_hook *hook);
void tug_link_close(tug_hook *hook, tug_closure closure);
void tug_link_lose_sidecar(tug_hook *hook);
void tug_link_accept_successor(tug_attachment *attachment);
void tug_link_retire(tug_attachment *attachment);

/* The sidecar has unmapped the engine's arrays. */
void tug_link_return_arrays(tug_attachment *attachment);

/* A sidecar commits a reply in shared memory and tells nobody, so `applied` lags until this. */
void tug_link_count_replies(tug_attachment *attachment);

/* Keeps the clients' state as of the last applied reply, for the next sidecar. */
void tug_link_save_client_state(tug_hook *hook);

/* False if the sidecar joined unasked and has not steered yet: losing it then changes nothing. */
bool tug_link_loss_matters(const tug_attachment *attachment);

/* Reads the stopwatch of a wait for the sidecar. Time in which a successor sets up is left out. */
double tug_link_read_lateness(const tug_hook *hook, tug_stopwatch *watch);

/* The watchdog: closes the link if a reply is overdue. Call it at least once a slice. */
void tug_link_check_deadline(tug_hook *hook);

#endif
