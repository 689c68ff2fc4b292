/* An arena that is filled from a back end's memory. The first failure is kept, and makes every
 * later request give NULL, so a run of requests needs one check. */
#ifndef TUG_PBC_MEMORY_H
#define TUG_PBC_MEMORY_H

#include "hook/base/arena.h"
#include "hook/base/error.h"
#include "kernels/pbc/backend.h"

typedef struct tug_pbc_memory {
  const tug_pbc_backend *backend;
  tug_error *error;
  tug_status status;
  tug_arena arena;
} tug_pbc_memory;

static inline void tug_pbc_release(const void *backend, void *block) {
  ((const tug_pbc_backend *)backend)->release(block);
}

/* A copy of `host`, or zeros if it is NULL. */
static inline void *tug_pbc_allocate(tug_pbc_memory *memory, const void *host, size_t count,
                                     size_t size) {
  void *block = NULL;
  if (memory->status == TUG_OK)
    memory->status = memory->backend->allocate(count ? host : NULL, count ? count * size : 1,
                                               &block, memory->error);
  if (memory->status == TUG_OK)
    memory->status =
        tug_arena_adopt(&memory->arena, block, tug_pbc_release, memory->backend, memory->error);
  return memory->status == TUG_OK ? block : NULL;
}

#define TUG_PBC_ZEROS(memory, count, type)                                                         \
  ((type *)tug_pbc_allocate(memory, NULL, count, sizeof(type)))
#define TUG_PBC_COPY(memory, host, count) tug_pbc_allocate(memory, host, count, sizeof *(host))

/* Planar vectors with room for F64. */
static inline tug_array tug_pbc_allocate_vectors(tug_pbc_memory *memory, size_t count) {
  size_t plane = (count + 31) / 32 * 32; /* keeps each plane on a 256-byte boundary */
  double *block = TUG_PBC_ZEROS(memory, 3 * plane, double);
  if (!block)
    return (tug_array){0};
  return (tug_array){{block, block + plane, block + 2 * plane}, TUG_F64, sizeof(double), 1};
}

#endif
