#ifndef TUG_BASE_INTEGERS_H
#define TUG_BASE_INTEGERS_H

#include <stdint.h>

/* The greatest common divisor of two numbers that are not negative. That of 0 and n is n. */
static inline int64_t tug_gcd(int64_t a, int64_t b) {
  while (b) {
    int64_t rest = a % b;
    a = b;
    b = rest;
  }
  return a;
}

/* The least common multiple of two positive numbers, or `a` if that would overflow. */
static inline int64_t tug_lcm(int64_t a, int64_t b) {
  int64_t multiple;
  return __builtin_mul_overflow(a / tug_gcd(a, b), b, &multiple) ? a : multiple;
}

/* The place after the run of consecutive ids that starts at place `first`. */
static inline int32_t tug_ids_run_end(const int32_t *ids, int32_t count, int32_t first) {
  int32_t end = first + 1;
  while (end < count && ids[end] == ids[end - 1] + 1)
    end++;
  return end;
}

/* The place of `id` among `count` ids that ascend and include it. */
static inline int32_t tug_ids_find(const int32_t *ids, int32_t count, int32_t id) {
  int32_t low = 0;
  for (int32_t high = count - 1; low < high;) {
    int32_t middle = low + (high - low) / 2;
    if (ids[middle] < id)
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}

#endif
