/* Writes some of a structure's atoms as PSF or PDB. Labels are cut to the format's width, and what
 * would break a line or a column becomes '_'. The caller checks the stream for errors. */
#ifndef TUG_MOLECULE_MODEL_SUBSET_H
#define TUG_MOLECULE_MODEL_SUBSET_H

#include "hook/molecule/model/structure.h"

#include <stdio.h>

typedef struct tug_subset {
  const tug_structure *structure;
  const int32_t *ids; /* ascending */
  int32_t count;
  const char *remark; /* one short line */
} tug_subset;

/* It has the bonds whose atoms are both in the subset. */
void tug_subset_write_psf(const tug_subset *subset, FILE *to);

/* From a planar frame of all atoms, turned as a DCD's frames are. */
void tug_subset_write_pdb(const tug_subset *subset, const float *frame, const double cell[9],
                          FILE *to);

#endif
