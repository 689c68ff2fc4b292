#include "hook/core/allocation.h"

#include <stdlib.h>

tug_status tug_hook_alloc(tug_hook *hook, size_t bytes, void **memory, tug_error *error) {
  *memory = NULL;
  tug_allocation *allocation = malloc(sizeof *allocation);
  if (!allocation)
    return TUG_NO_MEMORY(error);
  tug_status status = tug_block_create(&hook->folder, TUG_HOST, bytes ? bytes : 1, false,
                                       &allocation->block, error);
  if (status != TUG_OK) {
    free(allocation);
    return status;
  }
  allocation->next = hook->allocations;
  hook->allocations = allocation;
  *memory = allocation->block.base;
  return TUG_OK;
}

void tug_hook_free(tug_hook *hook, void *memory) {
  tug_allocation **place = &hook->allocations;
  while (*place && (*place)->block.base != memory)
    place = &(*place)->next;
  tug_allocation *allocation = *place;
  if (!allocation)
    return;
  *place = allocation->next;
  tug_block_destroy(&hook->folder, &allocation->block);
  free(allocation);
}

bool tug_allocation_find(const tug_hook *hook, const void *start, size_t bytes,
                         tug_handle *handle) {
  for (const tug_allocation *a = hook->allocations; a; a = a->next)
    if (tug_block_part(&a->block, start, bytes, handle))
      return true;
  return false;
}
