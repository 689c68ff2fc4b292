/* What a stream shows of a frame. It brings the frame to the host and wraps it, or else wraps it in
 * place on the GPU and then brings it. Last, it selects. */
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
  int32_t *needed, needed_count; /* the atoms on which those depend; NULL for all */
  int32_t *moved;                /* those of them that are wrapped */
  bool wraps;
  tug_wrapping wrapping;
  tug_pbc *plan;
  tug_space plan_space;
  const tug_memory *memory;
  float *downloads[3]; /* of positions, velocities and forces */
  float *spare;        /* positions in the ring's space, for a move to the origin */
  double *points;      /* a frame as selections take it */
} tug_stream_view;

tug_status tug_stream_view_create(tug_stream_view *view, const tug_stream_settings *settings,
                                  tug_structure *structure, tug_error *error);
void tug_stream_view_destroy(tug_stream_view *view);

/* Points the frame's arrays at host memory, and brings `ids` and `count` up to date. */
tug_status tug_stream_view_take(tug_stream_view *view, tug_snapshot *snapshot, tug_error *error);

#endif
