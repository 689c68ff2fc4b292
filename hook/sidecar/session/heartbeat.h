/* A paused engine waits only while the link's heartbeat advances. The steering loop sees to that,
 * but it does not run while clients are being set up, which can take minutes. This thread stands in
 * for it, for at most TUG_LONGEST_SETUP_S, so that a setup which hangs still ends as a loss. */
#ifndef TUG_SESSION_HEARTBEAT_H
#define TUG_SESSION_HEARTBEAT_H

#include "ipc/block.h"
#include "ipc/link.h"

#include <pthread.h>

typedef struct tug_heartbeat {
  tug_mappings mappings; /* its own, since the session unmaps the old link in mid-setup */
  tug_link_header *header;
  pthread_t thread;
  tug_bell stop;
} tug_heartbeat;

/* Stop it only if this succeeds. */
tug_status tug_heartbeat_start(tug_heartbeat *heartbeat, const tug_folder *folder,
                               const tug_handle *link, tug_error *error);
void tug_heartbeat_stop(tug_heartbeat *heartbeat);

#endif
