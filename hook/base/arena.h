/* Blocks of memory, of any kind and number, that are freed together. */
#ifndef TUG_BASE_ARENA_H
#define TUG_BASE_ARENA_H

#include <mdtug/base.h>

/* Start it zeroed. */
typedef struct tug_arena {
  struct tug_arena_block *newest;
} tug_arena;

typedef void tug_arena_release(const void *allocator, void *block);

/* Makes the arena the owner of `block`. If this fails, the block has been released. */
tug_status tug_arena_adopt(tug_arena *arena, void *block, tug_arena_release *release,
                           const void *allocator, tug_error *error);

/* Releases every block, the newest first. The arena can then be used again. */
void tug_arena_free(tug_arena *arena);

#endif
