/* What a stream shows of a frame. It wraps in place, on the GPU if that is where the frame is, then
 * brings it to the host and selects. */
#ifndef TUG_CLIENTS_STREAM_VIEW_H
#define TUG_CLIENTS_STREAM_VIEW_H

#include "hook/molecule/model/wrapping.h"
#include "hook/molecule/select/select.h"
#include "hook/sidecar/clients/stream/settings.h"

/* Start it zeroed. */
typedef struct tug_stream_view {
  tug_structure *structure;
  tug_selection *changing; /* NULL if the selection does not depend on positions */
  int32_t *ids, count;
  bool wraps;
  tug_wrapping wrapping;
  tug_pbc *plan;
  const tug_memory *memory;
  float *downloads[3]; /* of positions, velocities and forces */
  double *points;      /* a frame as selections take it */
} tug_stream_view;

tug_status tug_stream_view_create(tug_stream_view *view, const tug_stream_settings *settings,
                                  tug_structure *structure, tug_error *error);
void tug_stream_view_destroy(tug_stream_view *view);

/* Points the frame's arrays at host memory, and brings `ids` and `count` up to date. */
tug_status tug_stream_view_take(tug_stream_view *view, tug_snapshot *snapshot, tug_error *error);

#endif
