/* The streams' part of a plan: which atoms their frames hold, and how those reach the sidecar. */
#ifndef TUG_SESSION_FRAME_PLAN_H
#define TUG_SESSION_FRAME_PLAN_H

#include "hook/sidecar/master/client_list.h"

typedef enum tug_frame_path {
  TUG_FRAMES_AUTO,
  TUG_FRAMES_IN_PLACE, /* the ring is on the GPU, and the sidecar's kernels wrap there */
  TUG_FRAMES_MAILBOX,  /* the ring is in shared host memory */
  TUG_FRAMES_COPY      /* the ring is on the GPU, and the copy engine brings frames to the host */
} tug_frame_path;

tug_status tug_frame_plan_make(const tug_config *config, const tug_description *engine,
                               const tug_client_list *clients, tug_plan *plan, tug_frame_path *path,
                               tug_error *error);

/* Logs the choice. */
void tug_frame_plan_note(const tug_plan *plan, tug_frame_path path, const tug_client_list *clients);

#endif
