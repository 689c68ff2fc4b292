/* The latest run of steps that no link served, for an event's `missed_steps`. */
#ifndef TUG_CORE_GAP_H
#define TUG_CORE_GAP_H

#include <stdbool.h>
#include <stdint.h>

typedef struct tug_gap {
  bool open;
  int64_t first, last;
} tug_gap;

static inline void tug_gap_extend(tug_gap *gap, int64_t step) {
  if (!gap->open || step < gap->last)
    gap->first = step;
  gap->open = true;
  gap->last = step;
}

/* Ends the gap at a step that is served, and gives its length. */
static inline uint32_t tug_gap_end(tug_gap *gap, int64_t step) {
  uint64_t length = gap->open && step >= gap->last ? (uint64_t)step - (uint64_t)gap->first : 0;
  gap->open = false;
  return length < UINT32_MAX ? (uint32_t)length : UINT32_MAX;
}

#endif
