/* Counter-based random numbers: each is a hash of what it is for. There is no state, so they do not
 * depend on threads, domains, the atoms' order or a restart. */
#ifndef ENGINE_RANDOM_H
#define ENGINE_RANDOM_H

#include "common.h"

/* One round of SplitMix64 over the key and a counter. */
FORMULA uint64_t random_mix(uint64_t key, int64_t counter) {
  uint64_t z = key + ((uint64_t)counter + 1) * 0x9e3779b97f4a7c15U;
  z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9U;
  z = (z ^ (z >> 27)) * 0x94d049bb133111ebU;
  return z ^ (z >> 31);
}

/* In (0, 1]. */
FORMULA double random_uniform(uint64_t key, int counter) {
  return (double)((random_mix(key, counter) >> 11) + 1) * 0x1p-53;
}

/* Three independent standard normal numbers, by Box and Muller's method. */
FORMULA void random_normals(uint64_t seed, int64_t step, int32_t id, double out[3]) {
  uint64_t key = random_mix(random_mix(random_mix(seed, 0), step), id);
  double radius = sqrt(-2 * log(random_uniform(key, 0)));
  double angle = 2 * M_PI * random_uniform(key, 1);
  out[0] = radius * cos(angle);
  out[1] = radius * sin(angle);
  out[2] = sqrt(-2 * log(random_uniform(key, 2))) * cos(2 * M_PI * random_uniform(key, 3));
}

#endif
