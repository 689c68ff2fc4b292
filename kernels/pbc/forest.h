/* A spanning tree for each compound that has a chosen atom. Built once, on the host. */
#ifndef TUG_PBC_FOREST_H
#define TUG_PBC_FOREST_H

#include "kernels/pbc/memory.h"

#include <mdtug/pbc.h>

typedef struct tug_forest {
  int32_t tree_count;    /* in the order of their roots, which are their first chosen atoms */
  const bool *chosen;    /* by id */
  const int32_t *starts; /* tree_count + 1 places in the next two */
  const int32_t *walk;   /* ids, parents before children */
  const int32_t *atoms;  /* the same ids: the root, then the rest ascending */
  const int32_t *parent; /* by id */
} tug_forest;

/* How atoms form compounds. With neither, each is on its own. */
typedef struct tug_grouping {
  bool by_number, by_bonds;
} tug_grouping;

/* `ids` are the chosen atoms; NULL means all. A tree keeps other atoms only on the way to chosen
 * ones. The options must be valid. The forest lives in `scratch`, which is host memory. */
tug_status tug_forest_build(const tug_pbc_options *options, tug_grouping grouping,
                            const int32_t *ids, int32_t id_count, tug_pbc_memory *scratch,
                            tug_forest *forest);

#endif
