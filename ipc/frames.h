/* The snapshot block, which holds each stream's ring of frames in turn. */
#ifndef TUG_IPC_FRAMES_H
#define TUG_IPC_FRAMES_H

#include "ipc/protocol.h"

#include <stdbool.h>

enum { TUG_FRAME_RING = 4 };

/* Planar floats, by id. What the plan does not ask for is NULL. There is room for every atom, but
 * only those of the stream's spans are written. */
typedef struct tug_frame_view {
  float *positions, *velocities, *forces;
} tug_frame_view;

size_t tug_frames_bytes(const tug_plan *plan, int32_t atom_count);

/* Frame number `count` of a stream. */
tug_frame_view tug_frames_view(const tug_plan *plan, int32_t atom_count, void *snapshots,
                               uint32_t stream, uint32_t count);

bool tug_frames_spans_are_valid(const tug_plan *plan, int32_t atom_count);

/* Gives the atoms of a stream's frames, and returns the number of spans, which is at least 1. */
int tug_frames_spans(const tug_plan *plan, int32_t atom_count, uint32_t stream,
                     tug_span spans[TUG_MAX_SPANS]);

/* The atoms of several streams together; bit s of `streams` stands for stream s. Gives a first id
 * and an end for each range, with room for all spans, and returns their number, or 0 for all atoms.
 */
int32_t tug_frames_ranges(const tug_plan *plan, int32_t atom_count, uint32_t streams,
                          int32_t *ranges);

#endif
