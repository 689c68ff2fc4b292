#ifndef TUG_PBC_BOX_H
#define TUG_PBC_BOX_H

#include "kernels/common/lattice.h"

#include <mdtug/pbc.h>

/* The box into which atoms are wrapped. A compact cell is no box: for it this gives the brick, from
 * which the search for the nearest image starts. */
tug_box tug_box_make(const tug_cell *cell, tug_pbc_shape shape);

#endif
