/* A stream's extended XYZ, which goes on from any step. Each frame states its step. */
#ifndef TUG_CLIENTS_STREAM_XYZ_FILE_H
#define TUG_CLIENTS_STREAM_XYZ_FILE_H

#include "hook/molecule/formats/writer.h"
#include "hook/sidecar/clients/resumable_file.h"

/* Start it zeroed. */
typedef struct tug_xyz_file {
  tug_resumable_file text;
  const char *label;
  int64_t last_step; /* INT64_MIN unless the file ends with a frame of ours */
  tug_draft draft;   /* a frame is written in one piece */
} tug_xyz_file;

/* Close it even if this fails. */
tug_status tug_xyz_file_open(tug_xyz_file *file, const char *path, const char *label,
                             const tug_run *run, tug_file_mark *mark, tug_error *error);
void tug_xyz_file_close(tug_xyz_file *file);

/* Moves the frames of later steps aside, as far back as they are ours. */
tug_status tug_xyz_file_rewind(tug_xyz_file *file, const tug_evaluation *evaluation,
                               tug_error *error);

/* Follows a rewind. A frame that the file has for this step is kept if it is the same, and is
 * moved aside if not. */
tug_status tug_xyz_file_write(tug_xyz_file *file, const tug_subset *atoms, const tug_frame *frame,
                              tug_error *error);

/* Whether it has a frame of a step before this one, given that it has none of a later step. */
bool tug_xyz_file_has_earlier(const tug_xyz_file *file, int64_t step);

#endif
