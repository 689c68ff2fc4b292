/* The files that a stream writes: DCD, and extended XYZ, whose atom count may change. */
#ifndef TUG_CLIENTS_STREAM_FILES_H
#define TUG_CLIENTS_STREAM_FILES_H

#include "hook/sidecar/clients/stream/dcd_file.h"
#include "hook/sidecar/clients/stream/xyz_file.h"

/* Start it zeroed. */
typedef struct tug_stream_files {
  tug_client *client;
  const tug_structure *structure;
  tug_dcd_file dcd;
  tug_xyz_file xyz;
  float *subset;
  int64_t written; /* by this process */
} tug_stream_files;

/* Either path may be NULL. `count` is the DCD's atom count. */
tug_status tug_stream_files_open(tug_stream_files *files, tug_client *client, const tug_run *run,
                                 const char *dcd, const char *xyz, int32_t count, tug_error *error);

/* For every snapshot, whether or not a frame is due: what the files hold after the step at which
 * the engine restarted is moved aside. */
tug_status tug_stream_files_rewind(tug_stream_files *files, const tug_evaluation *evaluation,
                                   tug_error *error);

/* Writes the atoms `ids` of a planar frame of all atoms. */
tug_status tug_stream_files_write(tug_stream_files *files, const tug_evaluation *evaluation,
                                  const float *frame, const int32_t *ids, int32_t count,
                                  tug_error *error);
tug_status tug_stream_files_finish(tug_stream_files *files, tug_error *error);
void tug_stream_files_close(tug_stream_files *files);

#endif
