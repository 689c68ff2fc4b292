/* A stream's XTC, TRR, GRO or PDB of many models: frames that each state their step, and that go on
 * from any step. These formats have no room for a signature, so PATH.stream says that a stream
 * began the file. Without that proof, a file is only added to. */
#ifndef TUG_CLIENTS_STREAM_FRAME_FILE_H
#define TUG_CLIENTS_STREAM_FRAME_FILE_H

#include "hook/molecule/formats/writer.h"
#include "hook/sidecar/clients/resumable_file.h"

#include <limits.h>

/* Start it zeroed. */
typedef struct tug_frame_file {
  tug_resumable_file bytes;
  tug_file_mark mark; /* not kept, since steps show what a successor must write again */
  const tug_format *format;
  const char *label;
  char proof_path[PATH_MAX];
  bool replay, ours, written;
  int64_t count, first_step, last_step;
  int64_t step_offset; /* what the steps that are read lack, where a format has only 32 bits */
  tug_draft draft;
} tug_frame_file;

/* Close it even if this fails. */
tug_status tug_frame_file_open(tug_frame_file *file, const tug_format *format, const char *path,
                               int32_t atom_count, const char *label, const tug_run *run,
                               tug_error *error);
void tug_frame_file_close(tug_frame_file *file);

/* Moves the frames of later steps aside. */
tug_status tug_frame_file_rewind(tug_frame_file *file, const tug_evaluation *evaluation,
                                 tug_error *error);

/* Follows a rewind. A frame that the file has for this step is kept if it is the same, and is
 * moved aside if not. */
tug_status tug_frame_file_write(tug_frame_file *file, const tug_subset *atoms,
                                const tug_frame *frame, tug_error *error);

#endif
