#include "hook/sidecar/vigil.h"

#include <math.h>

/* The lead covers a timer's slack and the wake-up. Beyond the longest wait, waking costs too little
 * of a step to matter. */
static const double LEAD_S = 2e-4, LAG_S = 2e-4, EARLY = 0.975, LATE = 1.25, LONGEST_WAIT_S = 0.03;
/* A thread that spins on a busy core is not woken by the bell, and must wait for its turn. The
 * core counts as busy if it is lost at more than every other event. */
enum { PER_PREEMPTION = 2, CROWDED = 12, RESPITE = 500 };

tug_window tug_vigil_plan(tug_vigil *vigil, long preemptions) {
  if (vigil->crowding < CROWDED && vigil->count && preemptions != vigil->preemptions) {
    vigil->crowding += PER_PREEMPTION;
    vigil->crowding += vigil->crowding > CROWDED ? RESPITE : 0;
  }
  vigil->preemptions = preemptions;
  vigil->crowding -= vigil->crowding > 0;
  double shortest = HUGE_VAL;
  for (unsigned i = 0; i < TUG_VIGIL_WAITS && i < vigil->count; i++)
    shortest = fmin(shortest, vigil->waits_s[i]);
  if (vigil->crowding >= CROWDED || shortest > LONGEST_WAIT_S)
    return TUG_BRIEF_WINDOW;
  double from_s = shortest * EARLY - LEAD_S;
  return (tug_window){from_s > LEAD_S ? from_s : 0, shortest * LATE + LAG_S};
}
