#ifndef TUG_MOLECULE_FORMATS_POSITIONS_H
#define TUG_MOLECULE_FORMATS_POSITIONS_H

#include "hook/molecule/model/structure.h"

/* Reads reference positions: any structure, or the first frame of an XYZ file. The latter gives
 * positions alone, and so serves as a structure nowhere else. */
tug_status tug_positions_read(const char *path, tug_structure **structure, tug_error *error);

#endif
