/* A stream's DCD, which goes on from any step. The header gives the steps of evenly spaced frames.
 * Where frames are missing, PATH.gaps gives the step of the frame after them. */
#ifndef TUG_CLIENTS_STREAM_DCD_FILE_H
#define TUG_CLIENTS_STREAM_DCD_FILE_H

#include "hook/molecule/formats/charmm/dcd_gaps.h"
#include "hook/molecule/formats/charmm/dcd_writer.h"
#include "hook/sidecar/clients/client.h"

/* Start it zeroed. */
typedef struct tug_dcd_file {
  const char *path, *label;
  tug_dcd_writer *writer;
  bool replay, written;
  tug_dcd_gaps gaps;
} tug_dcd_file;

/* Close it even if this fails. */
tug_status tug_dcd_file_open(tug_dcd_file *file, const char *path, const char *label, bool replay,
                             const tug_trajectory_info *info, tug_error *error);
void tug_dcd_file_close(tug_dcd_file *file);

/* Moves the frames of later steps aside, unless another program wrote the file. */
tug_status tug_dcd_file_rewind(tug_dcd_file *file, const tug_evaluation *evaluation,
                               tug_error *error);

/* Follows a rewind. A frame that the file has for this step is kept if it is the same, and is
 * moved aside if not. */
tug_status tug_dcd_file_write(tug_dcd_file *file, const tug_evaluation *evaluation,
                              const float *positions, tug_error *error);

#endif
