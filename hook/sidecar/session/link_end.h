/* The sidecar's end of one link: what was agreed with the hook, and the memory that is mapped. The
 * session fills it while no other thread runs; the lockstep and the observers only read it. */
#ifndef TUG_SESSION_LINK_END_H
#define TUG_SESSION_LINK_END_H

#include "hook/sidecar/master/roster.h"
#include "hook/sidecar/session/connection.h"
#include "hook/sidecar/session/frame_plan.h"
#include "ipc/block.h"
#include "ipc/link.h"

typedef struct tug_link_end {
  tug_connection *connection;
  const tug_description *engine;
  tug_plan plan;
  tug_link_view view; /* its header is NULL while there is no link */
  void *snapshots;
  tug_frame_path frame_path;
  tug_handle handle; /* of the link's block */
  tug_mappings mappings;
  bool run_ended; /* while there was no link */
} tug_link_end;

static inline tug_closure tug_link_end_closure(const tug_link_end *link) {
  if (link->run_ended)
    return TUG_ENDED;
  return link->view.header ? atomic_load(&link->view.header->closure) : TUG_OPEN;
}

#endif
