/* GROMACS's index files: each group's name in square brackets, and then its atoms, from 1. */
#ifndef TUG_MOLECULE_FORMATS_GROMACS_INDEX_H
#define TUG_MOLECULE_FORMATS_GROMACS_INDEX_H

#include "hook/molecule/model/structure.h"

/* Replaces the structure's index groups, unless it fails. */
tug_status tug_structure_read_index(tug_structure *structure, const char *path, tug_error *error);

#endif
