/* A kernel's failure, packed in one word so that the least of them is the one to report: the
 * earliest call, since a NaN soon spreads, and in it the lowest atom. */
#ifndef TUG_KERNELS_COMMON_FAULT_H
#define TUG_KERNELS_COMMON_FAULT_H

#include "kernels/common/inline.h"

#define TUG_NO_FAULT UINT64_MAX

/* `reason` is below 4. Calls are counted modulo 2^29. */
TUG_INLINE uint64_t tug_fault_pack(uint32_t call, int32_t atom, int reason) {
  return (uint64_t)(call & 0x1fffffff) << 34 | (uint64_t)(uint32_t)atom << 2 | (uint64_t)reason;
}

TUG_INLINE int32_t tug_fault_atom(uint64_t fault) {
  return (int32_t)(uint32_t)(fault >> 2);
}

TUG_INLINE int tug_fault_reason(uint64_t fault) {
  return (int)(fault & 3);
}

TUG_INLINE uint64_t tug_fault_first(uint64_t a, uint64_t b) {
  return a < b ? a : b;
}

#endif
