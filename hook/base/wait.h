/* Waiting for another process. Every such wait is a loop that sleeps for at most one slice, and
 * then looks at whether the other side still lives and whether its own time is up. */
#ifndef TUG_BASE_WAIT_H
#define TUG_BASE_WAIT_H

#include "hook/base/clock.h"

#include <math.h>
#include <sched.h>

#define TUG_WAIT_SLICE_S 0.05

/* Measures a wait against its time-out. It starts at its first reading, so begin with it zeroed.
 *
 * The loop reads it at least once a slice. A longer gap between two readings therefore means that
 * this process was not running, as when a whole job is suspended. The other side is not to blame
 * for that time, so the gap counts as one slice. */
typedef struct tug_stopwatch {
  double elapsed_s, read_at;
} tug_stopwatch;

static inline double tug_stopwatch_read(tug_stopwatch *watch) {
  double now = tug_now();
  if (watch->read_at > 0)
    watch->elapsed_s += fmin(now - watch->read_at, TUG_WAIT_SLICE_S);
  watch->read_at = now;
  return watch->elapsed_s;
}

/* Leaves out the time from the last reading to the next. */
static inline double tug_stopwatch_stop(tug_stopwatch *watch) {
  watch->read_at = 0;
  return watch->elapsed_s;
}

/* One sleep in a wait, begun at `since`, for something that wakes nobody, such as a word that a GPU
 * writes. The sleeps grow with the wait, which keeps the added delay a small fraction of it. */
static inline void tug_wait_back_off(double since) {
  double waited_s = tug_now() - since;
  if (waited_s < 3e-3)
    sched_yield();
  else
    tug_sleep(fmin(waited_s / 100, 5e-3));
}

#endif
