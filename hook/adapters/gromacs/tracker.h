/* Image counts for an engine that gives none. It keeps the last positions, and takes a move of more
 * than half a cell vector for a crossing of the boundary. Its arrays are by slot, as the engine's
 * are, and stay where they are until it is made to grow. */
#ifndef TUG_ADAPTERS_GROMACS_TRACKER_H
#define TUG_ADAPTERS_GROMACS_TRACKER_H

#include "kernels/common/images.h"

#include <mdtug/base.h>

#include <stdbool.h>

typedef struct tug_tracker {
  int32_t atom_count;
  size_t real_bytes; /* 4 or 8 */

  int32_t count, capacity; /* slots */
  int32_t *ids;            /* -1 for a slot that holds no atom */
  void *positions;         /* xyz of each slot */
  int32_t *images;         /* likewise */

  struct tug_tracked_atom *by_id; /* scratch for a change of order */
  bool started;
  tug_cell cell;
} tug_tracker;

static inline double tug_real_at(const void *reals, size_t real_bytes, size_t index) {
  return real_bytes == sizeof(float) ? ((const float *)reals)[index]
                                     : ((const double *)reals)[index];
}

/* Slot s now holds atom `ids[s] - first_id`, or with NULL atom s. Each atom must be there once. */
tug_status tug_tracker_order(tug_tracker *self, const int *ids, int first_id, int32_t count,
                             bool *changed, tug_error *error);

/* Takes the next positions. A zero cell vector is not periodic. */
void tug_tracker_advance(tug_tracker *self, const void *positions, const double vectors[9]);

void tug_tracker_free(tug_tracker *self);

#endif
