#include "hook/sidecar/clients/arena.h"

#include "hook/base/error.h"

#include <stdlib.h>

typedef struct tug_holding {
  struct tug_holding *older;
  const tug_memory *memory;
  void *start;
  bool visible;
} tug_holding;

tug_status tug_arena_allocate(tug_arena *store, const tug_memory *memory, size_t bytes,
                              bool visible, void **allocated, tug_error *error) {
  tug_holding *held = malloc(sizeof *held);
  if (!held)
    return TUG_NO_MEMORY(error);
  *held = (tug_holding){store->newest, memory, NULL, visible};
  store->newest = held;
  TUG_TRY(memory->allocate(bytes, visible, &held->start, error));
  *allocated = held->start;
  return TUG_OK;
}

void tug_arena_free(tug_arena *store) {
  while (store->newest) {
    tug_holding *held = store->newest;
    store->newest = held->older;
    held->memory->release(held->start, held->visible);
    free(held);
  }
}
