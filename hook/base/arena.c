#include "hook/base/arena.h"

#include "hook/base/error.h"

#include <stdlib.h>

typedef struct tug_arena_block {
  struct tug_arena_block *older;
  tug_arena_release *release;
  const void *allocator;
  void *start;
} tug_arena_block;

tug_status tug_arena_adopt(tug_arena *arena, void *block, tug_arena_release *release,
                           const void *allocator, tug_error *error) {
  tug_arena_block *entry = malloc(sizeof *entry);
  if (!entry) {
    release(allocator, block);
    return TUG_NO_MEMORY(error);
  }
  *entry = (tug_arena_block){arena->newest, release, allocator, block};
  arena->newest = entry;
  return TUG_OK;
}

void tug_arena_free(tug_arena *arena) {
  while (arena->newest) {
    tug_arena_block *entry = arena->newest;
    arena->newest = entry->older;
    entry->release(entry->allocator, entry->start);
    free(entry);
  }
}
