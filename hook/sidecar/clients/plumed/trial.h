/* Tries a PLUMED input in a child process that writes no file, to learn before the run is touched
 * whether it can be served, which atoms it needs and which files it writes. */
#ifndef TUG_CLIENTS_PLUMED_TRIAL_H
#define TUG_CLIENTS_PLUMED_TRIAL_H

#include "hook/sidecar/clients/plumed/declarations.h"

typedef struct tug_plumed_needs {
  size_t bytes;
  tug_status status;
  tug_error error;
  char outputs[1 << 16]; /* absolute paths, one after another, up to an empty one */
  /* The first `steady_count` ids, which may be none only beside variables, are needed at every
   * step, and the bias depends on them alone. The rest, if any, are needed only for output at
   * multiples of `period`. */
  int64_t period;
  int64_t bias_stride; /* at its multiples, every bias is computed */
  bool uses_cell;
  tug_plumed_units units; /* if there are variables */
  int32_t steady_count, count;
  int32_t ids[];
} tug_plumed_needs;

/* Relative paths start at the open `folder`. With `parse_only` the atoms are not listed. The
 * setup's log is not used. Free `needs` even if this fails. */
tug_status tug_plumed_try(const tug_plumed_setup *setup, int folder, bool parse_only,
                          tug_plumed_needs **needs, tug_error *error);
void tug_plumed_needs_free(tug_plumed_needs *needs);

bool tug_plumed_writes(const tug_plumed_needs *needs, const char *path);

#endif
