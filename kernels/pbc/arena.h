/* Blocks of a back end's memory that are freed together. The first failure is kept, and makes
 * every later request give NULL, so a run of requests needs one check. */
#ifndef TUG_PBC_ARENA_H
#define TUG_PBC_ARENA_H

#include "hook/base/error.h"
#include "kernels/pbc/backend.h"

enum { TUG_ARENA_BLOCKS = 48 };

typedef struct tug_arena {
  const tug_pbc_backend *backend;
  tug_error *error;
  tug_status status;
  int count;
  void *blocks[TUG_ARENA_BLOCKS];
} tug_arena;

/* A copy of `host`, or zeros if it is NULL. */
static inline void *tug_arena_add(tug_arena *arena, const void *host, size_t count, size_t size) {
  void *block = NULL;
  if (arena->status == TUG_OK && arena->count == TUG_ARENA_BLOCKS)
    arena->status = TUG_NO_MEMORY(arena->error);
  if (arena->status == TUG_OK)
    arena->status = arena->backend->allocate(count ? host : NULL, count ? count * size : 1, &block,
                                             arena->error);
  if (arena->status == TUG_OK)
    arena->blocks[arena->count++] = block;
  return block;
}

#define TUG_ARENA_ZEROS(arena, count, type)                                                        \
  ((type *)tug_arena_add(arena, NULL, count, sizeof(type)))
#define TUG_ARENA_COPY(arena, host, count) tug_arena_add(arena, host, count, sizeof *(host))

/* Planar vectors with room for F64. */
static inline tug_array tug_arena_vectors(tug_arena *arena, size_t count) {
  size_t plane = (count + 31) / 32 * 32; /* keeps each plane on a 256-byte boundary */
  double *block = TUG_ARENA_ZEROS(arena, 3 * plane, double);
  if (!block)
    return (tug_array){0};
  return (tug_array){{block, block + plane, block + 2 * plane}, TUG_F64, sizeof(double), 1};
}

static inline void tug_arena_release(tug_arena *arena) {
  while (arena->count)
    arena->backend->release(arena->blocks[--arena->count]);
}

#endif
