#ifndef TUG_MOLECULE_FORMATS_COORDINATES_H
#define TUG_MOLECULE_FORMATS_COORDINATES_H

#include "hook/molecule/model/structure.h"

/* Replaces the structure's positions and cell with a frame of a file. As in VMD, a PDB also gives
 * beta, occupancy and elements to a structure that has none. */
tug_status tug_structure_load_frame(tug_structure *structure, const char *path, int64_t frame,
                                    tug_error *error);

#endif
