/* The trajectory files that a stream writes. */
#ifndef TUG_CLIENTS_STREAM_FILES_H
#define TUG_CLIENTS_STREAM_FILES_H

#include "hook/sidecar/clients/stream/dcd_file.h"
#include "hook/sidecar/clients/stream/frame_file.h"
#include "hook/sidecar/clients/stream/settings.h"
#include "hook/sidecar/clients/stream/xyz_file.h"

/* Start it zeroed. */
typedef struct tug_stream_files {
  tug_client *client;
  const tug_structure *structure;
  tug_dcd_file dcd;
  tug_xyz_file xyz;
  tug_frame_file others[4];
  int other_count;
  float *subset;
  int64_t written; /* by this process */
} tug_stream_files;

static inline tug_frame tug_snapshot_frame(const tug_snapshot *snapshot, int32_t atom_count) {
  const tug_evaluation *evaluation = snapshot->evaluation;
  tug_frame frame = {atom_count,       snapshot->positions,      snapshot->velocities,
                     snapshot->forces, .step = evaluation->step, .time = evaluation->time};
  memcpy(frame.cell, evaluation->cell, sizeof frame.cell);
  return frame;
}

/* `count` is the atom count of all but the XYZ, whose atoms may change. */
tug_status tug_stream_files_open(tug_stream_files *files, tug_client *client, const tug_run *run,
                                 int32_t count, tug_error *error);

/* For every snapshot, whether or not a frame is due: what the files hold after the step at which
 * the engine restarted is moved aside. */
tug_status tug_stream_files_rewind(tug_stream_files *files, const tug_evaluation *evaluation,
                                   tug_error *error);

/* After the rewind: whether any file has a frame of a step before this one. */
bool tug_stream_files_have_earlier(const tug_stream_files *files, int64_t step);

/* For a snapshot on the host. */
tug_status tug_stream_files_write(tug_stream_files *files, const tug_snapshot *snapshot,
                                  const tug_subset *atoms, tug_error *error);
tug_status tug_stream_files_finish(tug_stream_files *files, tug_error *error);
void tug_stream_files_close(tug_stream_files *files);

#endif
