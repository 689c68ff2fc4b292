/* When to be awake for a CPU engine's next event. Waking a sleeper costs the engine more than most
 * biases do, and spinning all the time would take a core. So the sidecar sleeps until shortly
 * before the event is due, and spins from there, if it has a core to itself. */
#ifndef TUG_SESSION_SPIN_POLICY_H
#define TUG_SESSION_SPIN_POLICY_H

enum { TUG_SPIN_POLICY_WAITS = 8 };

/* All zeros before the first event. */
typedef struct tug_spin_policy {
  double waits_s[TUG_SPIN_POLICY_WAITS];
  unsigned count;
  long preemptions;
  int crowding; /* rises when the core is shared, and falls with each event */
} tug_spin_policy;

/* In seconds from the start of the wait. */
typedef struct tug_window {
  double from_s, until_s;
} tug_window;

#define TUG_BRIEF_WINDOW ((tug_window){0, 5e-5})

/* `preemptions` is how often the thread has had to give up its core so far. */
tug_window tug_spin_policy_plan(tug_spin_policy *spin_policy, long preemptions);

static inline void tug_spin_policy_record(tug_spin_policy *spin_policy, double waited_s) {
  spin_policy->waits_s[spin_policy->count++ % TUG_SPIN_POLICY_WAITS] = waited_s;
}

#endif
