/* Memory that is freed all at once, and may so outlive the client and the master that use it. */
#ifndef TUG_CLIENTS_ARENA_H
#define TUG_CLIENTS_ARENA_H

#include "ipc/memory.h"

/* Start it zeroed. */
typedef struct tug_arena {
  struct tug_holding *newest;
} tug_arena;

/* As memory->allocate. */
tug_status tug_arena_allocate(tug_arena *store, const tug_memory *memory, size_t bytes,
                              bool visible, void **allocated, tug_error *error);
void tug_arena_free(tug_arena *store);

#endif
