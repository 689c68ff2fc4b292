/* The two clients that a sidecar takes on while `mdtug watch` asks for them. No config names them,
 * and neither fails once it has started, so that watching cannot end a sidecar. */
#ifndef TUG_CLIENTS_WATCH_GUESTS_H
#define TUG_CLIENTS_WATCH_GUESTS_H

#include "hook/base/ranges.h"
#include "hook/sidecar/clients/client.h"

/* Copies frames to a file of shared_frames.h, whose path is its settings. It drops what it is too
 * slow for, and takes none until it is told a pace. */
extern const tug_client_type tug_watch_client;

#define TUG_GREATEST_DRAG_CAP 1e4

typedef struct tug_drag_settings {
  double max_force; /* on the whole group, in kcal/mol/A */
  char atoms[TUG_RANGES_SIZE];
} tug_drag_settings;

/* Pulls a group's centre of mass by a spring whose force is capped. */
extern const tug_client_type tug_drag_client;
#define TUG_DRAG_IDENTITY UINT64_C(0x6d64747567647261)

/* These hold from the next step. `offset` is from where the centre was at the drag's first step. */
void tug_drag_aim(tug_client *client, const double offset[3]);
void tug_drag_release(tug_client *client);

#endif
