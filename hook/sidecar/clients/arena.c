#include "hook/sidecar/clients/arena.h"

#include "hook/base/error.h"

static void release_visible(const void *memory, void *block) {
  ((const tug_memory *)memory)->release(block, true);
}

static void release_plain(const void *memory, void *block) {
  ((const tug_memory *)memory)->release(block, false);
}

tug_status tug_arena_allocate(tug_arena *store, const tug_memory *memory, size_t bytes,
                              bool visible, void **allocated, tug_error *error) {
  void *block = NULL;
  tug_status status = memory->allocate(bytes, visible, &block, error);
  /* An allocator may fail after it has made the block, as when it cannot zero it. */
  if (block)
    TUG_TRY(
        tug_arena_adopt(store, block, visible ? release_visible : release_plain, memory, error));
  if (status == TUG_OK)
    *allocated = block;
  return status;
}
