/* What the files of the periodic-boundary CPU back end share. */
#ifndef TUG_KERNELS_PBC_CPU_H
#define TUG_KERNELS_PBC_CPU_H

#include "kernels/common/vector_clones.h"
#include "kernels/pbc/backend.h"

enum { BLOCK = TUG_TILE_ATOMS, ATOMS_PER_THREAD = 1 << 14 };

/* A small job gets fewer threads, since waking one, and its spinning afterwards, would cost more
 * than it saves. */
static inline int thread_count(tug_queue queue, int64_t atom_count) {
  int64_t worthwhile = atom_count / ATOMS_PER_THREAD;
  return worthwhile < 1 ? 1 : worthwhile < queue.threads ? (int)worthwhile : queue.threads;
}

static inline bool is_single(const tug_array *array) {
  return array->type == TUG_F32;
}

tug_status tug_gather_on_cpu(tug_queue queue, const tug_pass *pass, const tug_gathering *gathering,
                             double *copy, tug_error *error);

#endif
