/* The binner's public calls: checks, room, and the choice of back end. */
#include "kernels/binning/backend.h"

#include "kernels/common/space.h"

#include <stdlib.h>

enum { MOST_ATOMS = 1 << 30, MOST_RECORD_BYTES = 65536 };

tug_status tug_binner_create(tug_space space, void *stream, tug_binner **binner, tug_error *error) {
  if (!binner)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "the place for the binner is NULL");
  *binner = NULL;
  TUG_TRY(tug_space_require(space, error));
  tug_binner *made = malloc(sizeof *made);
  if (!made)
    return TUG_NO_MEMORY(error);
  *made = (tug_binner){
      .backend = &tug_binner_cpu, .stream = stream, .count = -1, .fault = TUG_NO_FAULT};
#if TUG_CUDA
  if (space == TUG_CUDA_DEVICE)
    made->backend = &tug_binner_cuda;
#endif
  tug_status status = made->backend->create ? made->backend->create(made, error) : TUG_OK;
  if (status == TUG_OK)
    *binner = made;
  else
    tug_binner_destroy(made);
  return status;
}

void tug_binner_destroy(tug_binner *binner) {
  if (binner)
    binner->backend->destroy(binner);
  free(binner);
}

/* Spare room, since counts drift as atoms migrate; in whole 256-byte blocks, to align the arrays.
 */
static size_t room_for(size_t needed, size_t room) {
  return needed < room ? room : (needed + needed / 8 + 64) / 64 * 64;
}

static tug_status make_room(tug_binner *binner, size_t atoms, size_t bins, tug_error *error) {
  atoms = room_for(atoms, binner->atom_room);
  bins = room_for(bins + 2, binner->bin_room);
  if (atoms == binner->atom_room && bins == binner->bin_room)
    return TUG_OK;
  binner->atom_room = atoms;
  binner->bin_room = bins;
  tug_status status = binner->backend->reserve(binner, 3 * (atoms + bins), error);
  if (status != TUG_OK) {
    binner->atom_room = binner->bin_room = 0;
    return status;
  }
  binner->order = binner->memory;
  binner->bin = binner->order + atoms;
  binner->unsorted_bin = binner->bin + atoms;
  binner->start = binner->unsorted_bin + atoms;
  binner->locals = binner->start + bins;
  binner->ghosts = binner->locals + bins;
  binner->result =
      (tug_bins){binner->order, binner->bin, binner->start, binner->locals, binner->ghosts};
  return TUG_OK;
}

static tug_status adopt_points(tug_points *ours, const tug_points *theirs, tug_error *error) {
  TUG_TRY(tug_struct_adopt(ours, sizeof *ours, TUG_SIZE_THROUGH(tug_points, stride), theirs,
                           "tug_points", error));
  if (ours->count < 0 || ours->count > MOST_ATOMS)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "cannot bin %d atoms: the range is 0 to %d",
                    ours->count, MOST_ATOMS);
  if (ours->ghost_count < 0 || ours->ghost_count > ours->count)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "ghost_count is %d, but there are %d atoms",
                    ours->ghost_count, ours->count);
  int32_t width = ours->single ? sizeof(float) : sizeof(double);
  if (ours->stride < 0 || ours->stride % width)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "the stride is %d: it must be a multiple of %d bytes",
                    ours->stride, width);
  if (!ours->stride)
    ours->stride = width;
  for (int c = 0; c < 3 && ours->count; c++)
    if (!ours->axis[c] || (uintptr_t)ours->axis[c] % width)
      return TUG_FAIL(error, TUG_ERROR_INPUT, "the %c coordinates are NULL or misaligned",
                      "xyz"[c]);
  return TUG_OK;
}

static bool is_grid(const tug_grid *grid) {
  return grid && grid->bins[0] > 0 && grid->bins[1] > 0 && grid->bins[2] > 0 &&
         (double)grid->bins[0] * grid->bins[1] * grid->bins[2] == grid->bin_count;
}

tug_status tug_binner_sort(tug_binner *binner, const tug_grid *grid, const tug_points *points,
                           const tug_bins **bins, tug_error *error) {
  if (!binner)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "the binner is NULL");
  if (!is_grid(grid))
    return TUG_FAIL(error, TUG_ERROR_INPUT, "the grid is not from tug_grid_make");
  tug_points ours;
  TUG_TRY(adopt_points(&ours, points, error));
  binner->count = -1;
  binner->sorts++;
  TUG_TRY(make_room(binner, ours.count, grid->bin_count, error));
  TUG_TRY(binner->backend->sort(binner, grid, &ours, error));
  binner->count = ours.count;
  if (bins)
    *bins = &binner->result;
  return TUG_OK;
}

static bool overlap(const void *a, size_t a_bytes, const void *b, size_t b_bytes) {
  return (uintptr_t)a < (uintptr_t)b + b_bytes && (uintptr_t)b < (uintptr_t)a + a_bytes;
}

static tug_status check_payloads(const tug_payload *payloads, int32_t count, size_t atoms,
                                 tug_error *error) {
  for (int32_t i = 0; i < count; i++)
    if (!payloads[i].from || !payloads[i].to || !payloads[i].bytes ||
        payloads[i].bytes > MOST_RECORD_BYTES)
      return TUG_FAIL(error, TUG_ERROR_INPUT,
                      "payload %d needs two arrays, and records of 1 to %d bytes", i,
                      MOST_RECORD_BYTES);
  for (int32_t i = 0; i < count; i++)
    for (int32_t j = 0; j < count; j++) {
      size_t ours = atoms * payloads[i].bytes, theirs = atoms * payloads[j].bytes;
      if (overlap(payloads[i].to, ours, payloads[j].from, theirs) ||
          (i != j && overlap(payloads[i].to, ours, payloads[j].to, theirs)))
        return TUG_FAIL(error, TUG_ERROR_INPUT,
                        "payload %d would overwrite an array of payload %d: use a second buffer", i,
                        j);
    }
  return TUG_OK;
}

static tug_status move(tug_binner *binner, const tug_payload *payloads, int32_t count, bool reverse,
                       tug_error *error) {
  if (!binner || binner->count < 0)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "nothing is sorted: call tug_binner_sort first");
  if (count < 0 || (count && !payloads))
    return TUG_FAIL(error, TUG_ERROR_INPUT, "the payloads are NULL, or their count is negative");
  if (!binner->count)
    return TUG_OK;
  TUG_TRY(check_payloads(payloads, count, binner->count, error));
  return binner->backend->move(binner, payloads, count, reverse, error);
}

tug_status tug_binner_apply(tug_binner *binner, const tug_payload *payloads, int32_t count,
                            tug_error *error) {
  return move(binner, payloads, count, false, error);
}

tug_status tug_binner_reverse(tug_binner *binner, const tug_payload *payloads, int32_t count,
                              tug_error *error) {
  return move(binner, payloads, count, true, error);
}

tug_status tug_binner_check(tug_binner *binner, int32_t *atom, tug_error *error) {
  if (!binner)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "the binner is NULL");
  if (binner->backend->fetch_fault)
    TUG_TRY(binner->backend->fetch_fault(binner, error));
  if (binner->fault == TUG_NO_FAULT)
    return TUG_OK;
  int32_t culprit = tug_fault_atom(binner->fault);
  binner->fault = TUG_NO_FAULT;
  if (atom)
    *atom = culprit;
  return TUG_FAIL(error, TUG_ERROR_INPUT, "the position of atom %d is not finite", culprit);
}
