/* Binning on the host: a counting sort. */
#include "kernels/binning/backend.h"
#include "kernels/binning/math/points.h"

#include <stdlib.h>
#include <string.h>

/* Below this, waking threads costs more than it saves. */
enum { PARALLEL_ATOMS = 32768 };

static void destroy(tug_binner *binner) {
  free(binner->memory);
}

static tug_status reserve(tug_binner *binner, size_t words, tug_error *error) {
  free(binner->memory);
  binner->memory = malloc(words * sizeof *binner->memory);
  return binner->memory ? TUG_OK : TUG_NO_MEMORY(error);
}

static tug_status sort(tug_binner *binner, const tug_grid *grid, const tug_points *points,
                       tug_error *error) {
  (void)error;
  int32_t count = points->count, local_count = count - points->ghost_count;
  int32_t bins = grid->bin_count + 1;
  int32_t *unsorted = binner->unsorted_bin, *start = binner->start;
#pragma omp parallel for if (count >= PARALLEL_ATOMS)
  for (int32_t atom = 0; atom < count; atom++)
    unsorted[atom] = tug_points_locate(points, grid, atom);

  memset(binner->locals, 0, bins * sizeof *binner->locals);
  memset(binner->ghosts, 0, bins * sizeof *binner->ghosts);
  for (int32_t atom = 0; atom < count; atom++)
    (atom < local_count ? binner->locals : binner->ghosts)[unsorted[atom]]++;

  /* start[b + 1] is bin b's cursor, so that the scatter leaves it at the next bin's start. */
  start[0] = start[1] = 0;
  for (int32_t bin = 1; bin < bins; bin++)
    start[bin + 1] = start[bin] + binner->locals[bin - 1] + binner->ghosts[bin - 1];
  for (int32_t atom = 0; atom < count; atom++) {
    int32_t place = start[unsorted[atom] + 1]++;
    binner->order[place] = atom;
    binner->bin[place] = unsorted[atom];
  }

  if (start[bins - 1] < count)
    binner->fault = tug_fault_first(
        binner->fault, tug_fault_pack(binner->sorts, binner->order[start[bins - 1]], 0));
  return TUG_OK;
}

/* Inlined with a constant `bytes`, each memcpy is one move. */
static inline void move_records(const tug_payload *payload, size_t bytes, const int32_t *order,
                                size_t first, size_t end, bool reverse) {
  const char *from = payload->from;
  char *to = payload->to;
  for (size_t place = first; place < end; place++) {
    size_t atom = order[place];
    memcpy(to + (reverse ? atom : place) * bytes, from + (reverse ? place : atom) * bytes, bytes);
  }
}

static tug_status move(tug_binner *binner, const tug_payload *payloads, int32_t count, bool reverse,
                       tug_error *error) {
  (void)error;
  const size_t atoms = binner->count, tile = 4096; /* a tile of `order` serves all payloads */
#pragma omp parallel for if (atoms >= PARALLEL_ATOMS)
  for (size_t first = 0; first < atoms; first += tile) {
    size_t end = first + tile < atoms ? first + tile : atoms;
    for (const tug_payload *payload = payloads; payload < payloads + count; payload++) {
      if (payload->bytes == 8)
        move_records(payload, 8, binner->order, first, end, reverse);
      else if (payload->bytes == 4)
        move_records(payload, 4, binner->order, first, end, reverse);
      else
        move_records(payload, payload->bytes, binner->order, first, end, reverse);
    }
  }
  return TUG_OK;
}

const tug_binner_backend tug_binner_cpu = {
    .destroy = destroy, .reserve = reserve, .sort = sort, .move = move};
