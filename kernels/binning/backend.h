/* What the binner's back ends share. api.c has checked every argument that reaches them. */
#ifndef TUG_KERNELS_BINNING_BACKEND_H
#define TUG_KERNELS_BINNING_BACKEND_H

#include "hook/base/error.h"
#include "kernels/common/fault.h"

#include <mdtug/binning.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct tug_binner_backend {
  tug_status (*create)(tug_binner *binner, tug_error *error); /* may be NULL */
  void (*destroy)(tug_binner *binner);                        /* also after a failed create */
  /* Replaces `memory` by a block of `words`, with any scratch that `atom_room` needs. */
  tug_status (*reserve)(tug_binner *binner, size_t words, tug_error *error);
  tug_status (*sort)(tug_binner *binner, const tug_grid *grid, const tug_points *points,
                     tug_error *error);
  tug_status (*move)(tug_binner *binner, const tug_payload *payloads, int32_t count, bool reverse,
                     tug_error *error);
  tug_status (*fetch_fault)(tug_binner *binner, tug_error *error); /* NULL if always current */
} tug_binner_backend;

struct tug_binner {
  const tug_binner_backend *backend;
  void *stream, *device; /* the CUDA back end's */
  size_t atom_room, bin_room;
  int32_t *memory; /* holds the arrays below */
  int32_t *order, *bin, *start, *locals, *ghosts;
  int32_t *unsorted_bin; /* scratch once a sort is over */
  tug_bins result;
  int32_t count; /* atoms in the last sort; -1 if there is none */
  uint32_t sorts;
  uint64_t fault;
};

extern const tug_binner_backend tug_binner_cpu, tug_binner_cuda;

#ifdef __cplusplus
}
#endif
#endif
