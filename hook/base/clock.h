#ifndef TUG_BASE_CLOCK_H
#define TUG_BASE_CLOCK_H

#include <time.h>

/* Seconds on a clock that never jumps. */
static inline double tug_now(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static inline struct timespec tug_duration(double seconds) {
  struct timespec span = {(time_t)seconds, (long)(1e9 * (seconds - (double)(time_t)seconds))};
  return span;
}

static inline void tug_sleep(double seconds) {
  struct timespec span = tug_duration(seconds);
  nanosleep(&span, NULL);
}

#endif
