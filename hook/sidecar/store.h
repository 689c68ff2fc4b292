/* Memory that is freed all at once, and may so outlive the client and the master that use it. */
#ifndef TUG_SIDECAR_STORE_H
#define TUG_SIDECAR_STORE_H

#include "ipc/memory.h"

/* Start it zeroed. */
typedef struct tug_store {
  struct tug_holding *newest;
} tug_store;

/* As memory->allocate. */
tug_status tug_store_allocate(tug_store *store, const tug_memory *memory, size_t bytes,
                              bool visible, void **allocated, tug_error *error);
void tug_store_free(tug_store *store);

#endif
