/* PLUMED's state is in its files, which do not say reliably which step wrote what. INPUT.journal
 * records their lengths after each step that added to them, so that they can be cut back to any. */
#ifndef TUG_CLIENTS_PLUMED_JOURNAL_H
#define TUG_CLIENTS_PLUMED_JOURNAL_H

#include "hook/sidecar/clients/plumed/outputs.h"
#include "hook/sidecar/clients/resumable_file.h"

/* The file is this, then records in the order of their steps. */
typedef struct tug_plumed_journal_header {
  char magic[8];
  uint32_t version, reserved;
  int64_t first_step, last_step; /* that PLUMED has had */
  uint64_t first_positions;      /* a digest, which tells that step from a count reset to it */
} tug_plumed_journal_header;

/* Start it zeroed. Unless it is open, the functions below do nothing. */
typedef struct tug_plumed_journal {
  char path[PATH_MAX + 16];
  tug_resumable_file file;
  tug_file_mark mark;
  tug_plumed_journal_header header;
  bool begun;
  int64_t record_count;
} tug_plumed_journal;

/* Close it even if this fails. */
tug_status tug_plumed_journal_open(tug_plumed_journal *journal, const char *input,
                                   const tug_run *run, tug_error *error);
void tug_plumed_journal_close(tug_plumed_journal *journal);

/* Forgets all that it holds. */
tug_status tug_plumed_journal_begin(tug_plumed_journal *journal, int64_t step, uint64_t positions,
                                    tug_error *error);

/* Records that the step was served, and the outputs that have changed. */
tug_status tug_plumed_journal_record(tug_plumed_journal *journal, tug_plumed_outputs *outputs,
                                     int64_t step, tug_error *error);

/* Whether the journal begins before this step, and any output is still as it describes. */
tug_status tug_plumed_journal_leads_to(const tug_plumed_journal *journal,
                                       const tug_plumed_outputs *outputs, int64_t step, bool *leads,
                                       tug_error *error);

/* Takes what was written from `step` on out of the outputs that are provably the journal's, and
 * warns of the others. With `keep` it is moved aside; without, it is dropped. */
tug_status tug_plumed_journal_rewind(tug_plumed_journal *journal, const tug_plumed_outputs *outputs,
                                     int64_t step, bool keep, tug_error *error);

#endif
