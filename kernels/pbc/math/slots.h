/* Reading and writing the vectors of a tug_array. `single` says that the type is F32; it is an
 * argument so that a kernel can make it a constant. */
#ifndef TUG_KERNELS_PBC_MATH_SLOTS_H
#define TUG_KERNELS_PBC_MATH_SLOTS_H

#include "kernels/common/inline.h"

#include <mdtug/base.h>

/* The stride must be positive. Unsigned, the product is one instruction on a GPU. */
TUG_INLINE void *tug_slot_at(const tug_array *array, int c, int32_t slot) {
  return (char *)array->axis[c] + (size_t)(uint32_t)slot * (uint32_t)array->stride;
}

TUG_INLINE void tug_slot_load(const tug_array *array, bool single, int32_t slot, double x[3]) {
  for (int c = 0; c < 3; c++) {
    const void *at = tug_slot_at(array, c, slot);
    x[c] = single ? *(const float *)at : *(const double *)at;
  }
}

TUG_INLINE void tug_slot_store(const tug_array *array, bool single, int32_t slot,
                               const double x[3]) {
  for (int c = 0; c < 3; c++) {
    void *at = tug_slot_at(array, c, slot);
    if (single)
      *(float *)at = (float)x[c];
    else
      *(double *)at = x[c];
  }
}

TUG_INLINE int64_t tug_slot_integer(const tug_array *array, int c, int32_t slot) {
  const void *at = tug_slot_at(array, c, slot);
  return array->type == TUG_I8    ? *(const int8_t *)at
         : array->type == TUG_I16 ? *(const int16_t *)at
         : array->type == TUG_I32 ? *(const int32_t *)at
                                  : *(const int64_t *)at;
}

/* Notes a slot under the id that it holds, if that is in range. */
TUG_INLINE void tug_slot_register(const tug_array *ids, int32_t count, int32_t slot,
                                  int32_t *slots) {
  int64_t id = tug_slot_integer(ids, 0, slot);
  if (id >= 0 && id < count)
    slots[id] = slot;
}

/* Adds `change` to a slot's three integers. False, with none changed, if one would overflow. */
TUG_INLINE bool tug_slot_count(const tug_array *array, int32_t slot, const int64_t change[3]) {
  int64_t most = array->type == TUG_I8    ? INT8_MAX
                 : array->type == TUG_I16 ? INT16_MAX
                 : array->type == TUG_I32 ? INT32_MAX
                                          : INT64_MAX;
  int64_t old[3];
  for (int c = 0; c < 3; c++) {
    old[c] = tug_slot_integer(array, c, slot);
    if (change[c] > 0 ? old[c] > most - change[c] : old[c] < -most - 1 - change[c])
      return false;
  }
  for (int c = 0; c < 3; c++) {
    void *at = tug_slot_at(array, c, slot);
    if (array->type == TUG_I8)
      *(int8_t *)at = (int8_t)(old[c] + change[c]);
    else if (array->type == TUG_I16)
      *(int16_t *)at = (int16_t)(old[c] + change[c]);
    else if (array->type == TUG_I32)
      *(int32_t *)at = (int32_t)(old[c] + change[c]);
    else
      *(int64_t *)at = old[c] + change[c];
  }
  return true;
}

#endif
