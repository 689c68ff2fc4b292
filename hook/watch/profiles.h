/* The free energies of a live run's adaptive biases, as `mdtug pmf` would give them now. They are
 * worked out from the state files, on a thread of their own, so they cost the sidecar nothing. */
#ifndef TUG_WATCH_PROFILES_H
#define TUG_WATCH_PROFILES_H

#include "hook/watch/source.h"

/* Start it zeroed, but for the bulletin. */
typedef struct tug_profiles {
  tug_bulletin *bulletin;
  char *status;
  pthread_t thread;
  bool started;
  _Atomic double next; /* infinite while the thread works */
} tug_profiles;

/* Starts on new ones if it is time to. `status` is the sidecar's answer to `watch`. */
void tug_profiles_renew(tug_profiles *self, const tug_message_text *status);
void tug_profiles_end(tug_profiles *self);

#endif
