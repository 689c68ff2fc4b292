/* The probe is a client for tests. It reads every field, changes all three lists, and returns
 * forces that are a known function of what it read. */
#ifndef TUG_TEST_PROBE_H
#define TUG_TEST_PROBE_H

#include <stdint.h>

enum { PROBE_READ, PROBE_TOTAL, PROBE_PUSH };

/* The lists are those of an epoch, which grows after every second step. They repeat atoms. */
static inline int32_t probe_count(int64_t size, int list, int64_t epoch) {
  return (int32_t)(size - (epoch + list) % 3);
}

static inline int32_t probe_id(int32_t atom_count, int list, int64_t epoch, int64_t place) {
  return (int32_t)((place * place + 5 * epoch + 11 * (int64_t)list) % atom_count);
}

static inline double probe_force(double x, double v, double images, double mass, double charge,
                                 double total) {
  return x + 0.5 * v + 3 * images + 0.25 * mass - 2 * charge + 0.01 * total;
}

#endif
