/* The PSF and the PDB that go beside a trajectory of only some atoms, so that it can be opened. */
#ifndef TUG_CLI_REWRITE_SUBSET_FILES_H
#define TUG_CLI_REWRITE_SUBSET_FILES_H

#include "hook/cli/rewrite/rewrite.h"
#include "hook/molecule/formats/writer.h"

#include <limits.h>

/* Start it zeroed. With no files opened, the other functions do nothing. */
typedef struct tug_subset_files {
  char paths[2][PATH_MAX];
  tug_writer *writers[2];
} tug_subset_files;

/* They are named after the output. An input, or a file that no command wrote for this purpose, is
 * never replaced: they then take other names. */
tug_status tug_subset_files_open(tug_subset_files *files, const tug_rewriting *request,
                                 tug_subset subset, tug_error *error);
tug_status tug_subset_files_write(tug_subset_files *files, const tug_frame *first,
                                  tug_error *error);
tug_status tug_subset_files_finish(tug_subset_files *files, tug_error *error);
void tug_subset_files_close(tug_subset_files *files);

#endif
