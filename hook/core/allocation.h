/* The host memory of tug_hook_alloc, which a sidecar can map. */
#ifndef TUG_CORE_ALLOCATION_H
#define TUG_CORE_ALLOCATION_H

#include "hook/core/hook_state.h"

/* Gives a handle for a range, if one allocation holds all of it. */
bool tug_allocation_find(const tug_hook *hook, const void *start, size_t bytes, tug_handle *handle);

#endif
