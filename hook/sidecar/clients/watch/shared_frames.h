/* The file through which a sidecar gives `mdtug watch` its structure and its latest frame. It lies
 * in the simulation's folder. The reader maps it read-only and takes no lock, so nothing that it
 * does can reach the sidecar. */
#ifndef TUG_CLIENTS_WATCH_SHARED_FRAMES_H
#define TUG_CLIENTS_WATCH_SHARED_FRAMES_H

#include "hook/molecule/formats/frame.h"
#include "hook/molecule/model/structure.h"

/* The folder's owner removes files with this start, in every release. */
#define TUG_SHARED_FRAMES_FILE "block-watch"

/* Start it zeroed. */
typedef struct tug_shared_frames {
  struct tug_shared_header *header; /* NULL while it is closed */
  size_t bytes;
} tug_shared_frames;

/* The sidecar's side. It replaces any such file. */
tug_status tug_shared_frames_create(tug_shared_frames *self, const char *path,
                                    const tug_structure *structure, tug_error *error);
/* Where the next frame's planar positions go, before it is posted. */
float *tug_shared_frames_next(const tug_shared_frames *self);
size_t tug_shared_frames_frame_bytes(const tug_shared_frames *self);
void tug_shared_frames_post(const tug_shared_frames *self, int64_t step, double time,
                            const double cell[9]);

/* The reader's side. Close it, and destroy the structure, even if this fails. */
tug_status tug_shared_frames_open(tug_shared_frames *self, const char *path,
                                  tug_structure **structure, tug_error *error);
int64_t tug_shared_frames_count(const tug_shared_frames *self);
/* Copies the latest frame. False if there is none, or if it was overwritten meanwhile. */
bool tug_shared_frames_read(const tug_shared_frames *self, tug_frame *frame);

void tug_shared_frames_close(tug_shared_frames *self);

#endif
