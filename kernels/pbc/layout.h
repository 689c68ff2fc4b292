/* Turning a forest into the arrays that the kernels read. Results live in `kept`, which is the
 * frames' space; `scratch` is host memory. */
#ifndef TUG_PBC_LAYOUT_H
#define TUG_PBC_LAYOUT_H

#include "kernels/pbc/forest.h"

/* `ids` must ascend. */
tug_atom_list tug_atom_list_make(const int32_t *ids, int32_t count, tug_pbc_memory *kept);

tug_status tug_layout_make(const tug_pbc_options *options, const tug_forest *forest,
                           tug_pbc_memory *scratch, tug_pbc_memory *kept, tug_layout *layout);

/* The pieces are the forest's trees, as `layout` has them. */
tug_status tug_gathering_make(const tug_pbc_options *options, const tug_forest *forest,
                              const tug_layout *layout, tug_pbc_memory *scratch,
                              tug_pbc_memory *kept, tug_gathering *gathering);

#endif
