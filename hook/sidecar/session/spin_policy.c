#include "hook/sidecar/session/spin_policy.h"

#include <math.h>

/* The lead covers a timer's slack and the wake-up. Beyond the longest wait, waking costs too little
 * of a step to matter. */
static const double LEAD_S = 2e-4, LAG_S = 2e-4, EARLY = 0.975, LATE = 1.25, LONGEST_WAIT_S = 0.03;
/* A thread that spins on a busy core is not woken by the bell, and must wait for its turn. The
 * core counts as busy if it is lost at more than every other event. */
enum { PER_PREEMPTION = 2, CROWDED = 12, RESPITE = 500 };

tug_window tug_spin_policy_plan(tug_spin_policy *spin_policy, long preemptions) {
  if (spin_policy->crowding < CROWDED && spin_policy->count &&
      preemptions != spin_policy->preemptions) {
    spin_policy->crowding += PER_PREEMPTION;
    spin_policy->crowding += spin_policy->crowding > CROWDED ? RESPITE : 0;
  }
  spin_policy->preemptions = preemptions;
  spin_policy->crowding -= spin_policy->crowding > 0;
  double shortest = HUGE_VAL;
  for (unsigned i = 0; i < TUG_SPIN_POLICY_WAITS && i < spin_policy->count; i++)
    shortest = fmin(shortest, spin_policy->waits_s[i]);
  if (spin_policy->crowding >= CROWDED || shortest > LONGEST_WAIT_S)
    return TUG_BRIEF_WINDOW;
  double from_s = shortest * EARLY - LEAD_S;
  return (tug_window){from_s > LEAD_S ? from_s : 0, shortest * LATE + LAG_S};
}
