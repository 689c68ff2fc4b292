/* The ways in which the engine's thread waits on a link. None of them is entered with the mutex. */
#ifndef TUG_CORE_WAITS_H
#define TUG_CORE_WAITS_H

#include "hook/core/hook_state.h"

/* Until the last event has a verdict. The watchdog bounds the sidecar's part of this wait. */
tug_status tug_wait_for_verdict(tug_hook *hook, tug_error *error);

/* Waits a few milliseconds for the verdict of a sidecar whose kernels need this GPU, unless it is
 * already behind. Without MPS they run only once this process gives the GPU up. A stream that waits
 * may keep it for a whole time slice, whereas one with nothing queued gives it up at once. */
void tug_wait_for_other_process(const tug_hook *hook);

/* Whether the event in hand has its verdict. If the sidecar already has a GPU's data, this first
 * waits some microseconds: the host has that time to spare, and it saves the stream a wait. */
bool tug_wait_for_near_verdict(const tug_hook *hook);

/* Until the ring has room for the event of that number. */
tug_status tug_wait_for_event_slot(tug_hook *hook, uint64_t sequence, tug_error *error);

/* Until the condition, which is tested under the mutex, holds. False if the time ran out. */
bool tug_wait_until(tug_hook *hook, bool (*condition)(const tug_attachment *), double limit_s);

/* A wait for the sidecar to end a pause or to take a frame. Start it zeroed. */
typedef struct tug_hold {
  tug_stopwatch lateness;
  uint32_t heartbeat;
} tug_hold;

/* Sleeps until the engine's bell differs from `seen`, for at most a slice. If the hold has
 * outlasted the time-out, it closes the link; a paused run has no time-out while the sidecar's
 * heartbeat advances. False once the link is closed. */
bool tug_wait_in_hold(tug_hook *hook, tug_hold *hold, uint32_t seen);

#endif
