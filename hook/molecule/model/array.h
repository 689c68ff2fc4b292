/* Arrays that grow with what was really read, so that no header's count sizes an allocation. */
#ifndef TUG_MOLECULE_MODEL_ARRAY_H
#define TUG_MOLECULE_MODEL_ARRAY_H

#include "hook/base/error.h"

#include <stdlib.h>
#include <string.h>

#define TUG_LENGTH(array) (sizeof(array) / sizeof *(array))

/* Makes room for `count` items in the array whose pointer lies at `array`. */
static inline tug_status tug_reserve(void *array, size_t *capacity, size_t count, size_t item_size,
                                     tug_error *error) {
  if (count <= *capacity)
    return TUG_OK;
  size_t larger = count > 2 * *capacity ? count : 2 * *capacity;
  void *items;
  memcpy(&items, array, sizeof items);
  items = reallocarray(items, larger, item_size);
  if (!items)
    return TUG_NO_MEMORY(error);
  memcpy(array, &items, sizeof items);
  *capacity = larger;
  return TUG_OK;
}

#endif
