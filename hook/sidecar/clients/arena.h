/* An arena's blocks from the host's or the GPU's allocator. */
#ifndef TUG_CLIENTS_ARENA_H
#define TUG_CLIENTS_ARENA_H

#include "hook/base/arena.h"
#include "ipc/memory.h"

/* As memory->allocate. tug_arena_free releases the block. */
tug_status tug_arena_allocate(tug_arena *store, const tug_memory *memory, size_t bytes,
                              bool visible, void **allocated, tug_error *error);

#endif
