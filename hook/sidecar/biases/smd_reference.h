/* NAMD's SMDFile: a PDB of every atom, in order, whose nonzero occupancies mark the group. */
#ifndef TUG_BIASES_SMD_REFERENCE_H
#define TUG_BIASES_SMD_REFERENCE_H

#include "hook/sidecar/variables/group.h"

typedef struct tug_smd_reference {
  double *positions; /* planar, in the group's order; the caller frees it */
  double cell[9];
} tug_smd_reference;

tug_status tug_smd_reference_read(const char *path, const tug_run *run, tug_group *group,
                                  tug_smd_reference *reference, tug_error *error);

/* R0, with the group made whole in the file's cell or, if it has none, in the run's. */
void tug_smd_reference_center(const tug_smd_reference *reference, const tug_group *group,
                              const tug_cell *run_cell, double center[3]);

#endif
