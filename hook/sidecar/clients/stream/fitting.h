/* A stream's fit. With no reference of its own it is to the first frame of the stream's files,
 * which is kept beside the first of them, so that a restarted run goes on in the same orientation.
 */
#ifndef TUG_CLIENTS_STREAM_FITTING_H
#define TUG_CLIENTS_STREAM_FITTING_H

#include "hook/molecule/fit/fit.h"
#include "hook/sidecar/clients/stream/files.h"

/* Start it zeroed. */
typedef struct tug_stream_fitting {
  tug_fit fit;
  const char *label;
  tug_structure *structure;
  char kept_path[PATH_MAX]; /* empty if the reference is not kept */
  /* Positions, velocities and forces. The engine's snapshot is left as it is, since a sidecar that
   * takes over may get it again, and could not wrap it once it is turned. */
  float *copies[3];
} tug_stream_fitting;

/* Writes no file. Destroy it even if this fails. */
tug_status tug_stream_fitting_create(tug_stream_fitting *self, const tug_client *client,
                                     const tug_run *run, tug_error *error);
void tug_stream_fitting_destroy(tug_stream_fitting *self);

/* For a snapshot on the host, after the files' rewind. It points the snapshot at fitted arrays, in
 * which the atoms of `shown` are right. */
tug_status tug_stream_fitting_apply(tug_stream_fitting *self, const tug_stream_files *files,
                                    const tug_subset *shown, tug_snapshot *snapshot,
                                    tug_error *error);

#endif
