/* What a structure takes from a trajectory. */
#ifndef TUG_MOLECULE_FORMATS_COORDINATES_H
#define TUG_MOLECULE_FORMATS_COORDINATES_H

#include "hook/molecule/formats/trajectory.h"
#include "hook/molecule/model/structure.h"

/* Replaces the structure's positions with a frame's, and its cell too if the frame has one. As in
 * VMD, a PDB also gives beta, occupancy and elements to a structure that has none. `name` is the
 * structure's, for messages. */
tug_status tug_structure_adopt_frame(tug_structure *structure, const char *name,
                                     tug_trajectory *trajectory, int64_t frame, bool *kept_cell,
                                     tug_error *error);

/* The same, from a file that is not open yet. */
tug_status tug_structure_load_frame(tug_structure *structure, const char *path, int64_t frame,
                                    tug_error *error);

#endif
