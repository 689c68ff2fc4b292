/* The reference positions of a variable's moments, from a file of all atoms or of just its own. */
#ifndef TUG_VARIABLES_REFERENCE_FILE_H
#define TUG_VARIABLES_REFERENCE_FILE_H

#include "hook/sidecar/clients/sums.h"

/* Fills each set's references. A molecule that the file splits over its cell is made whole. */
tug_status tug_reference_file_read(const char *path, const tug_structure *system, const char *label,
                                   tug_moment_sums *moments, tug_error *error);

#endif
