/* The PSF and the PDB of a stream's atoms. A remark in each says which atoms it is for. A file that
 * is for the same atoms is left as it is, and one that no stream wrote is never replaced. */
#ifndef TUG_CLIENTS_STREAM_STRUCTURE_H
#define TUG_CLIENTS_STREAM_STRUCTURE_H

#include "hook/molecule/formats/formats.h"
#include "hook/molecule/formats/output.h"
#include "hook/sidecar/clients/stream/files.h"

typedef struct tug_structure_file {
  const tug_format *format;
  char path[PATH_MAX];
  bool named;  /* by the user, so a failure is an error and not a warning */
  bool wanted; /* it is ours to write */
  bool drafted;
  tug_output output;
} tug_structure_file;

/* Start it zeroed. */
typedef struct tug_stream_structure {
  const char *label;
  bool replay; /* the files appear with its DCD, at the end, unless viewers need them */
  tug_subset subset;
  char remark[48];
  int64_t bond_count; /* of the structure, when the PSF was written */
  tug_structure_file psf, pdb;
  bool awaits_frame;
} tug_stream_structure;

/* Writes the PSF, which a viewer needs before it connects. `ids` are borrowed. */
tug_status tug_stream_structure_open(tug_stream_structure *files, const tug_client *client,
                                     const tug_run *run, const int32_t *ids, int32_t count,
                                     tug_error *error);

/* For the first frame: writes the PDB, and the PSF again if bonds have been derived since. */
tug_status tug_stream_structure_complete(tug_stream_structure *files, const tug_snapshot *snapshot,
                                         tug_error *error);
tug_status tug_stream_structure_finish(tug_stream_structure *files, tug_error *error);
void tug_stream_structure_close(tug_stream_structure *files);

#endif
