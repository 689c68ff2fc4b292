/* What the kernels need to know of a cell, worked out on the host for each frame. */
#ifndef TUG_PBC_GEOMETRY_H
#define TUG_PBC_GEOMETRY_H

#include "kernels/common/lattice.h"

#include <mdtug/pbc.h>

tug_status tug_lattice_make(const double vectors[9], tug_lattice *lattice, tug_error *error);

/* The box of that shape; for a compact cell, the one to start from. */
tug_box tug_box_make(const tug_cell *cell, tug_pbc_shape shape);

#endif
