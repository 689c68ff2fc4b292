/* Holding the engine's thread for the sidecar, for as long as that shows signs of life. */
#include "hook/core/hook_state.h"

#include "hook/base/clock.h"

#include <inttypes.h>

static const double SLICE_S = 0.05;
static const double LEAST_PATIENCE_S = 0.5; /* ten of an idle sidecar's heartbeats */

bool tug_pause_endure(tug_hook *hook, tug_patience *patience, uint32_t seen) {
  tug_link_header *header = hook->attachment->view.header;
  uint32_t heartbeat = atomic_load(&header->heartbeat);
  double now = tug_now();
  if (patience->deadline == 0 || (atomic_load(&header->paused) && heartbeat != patience->heartbeat))
    *patience =
        (tug_patience){now + fmax(hook->attachment->plan.timeout_s, LEAST_PATIENCE_S), heartbeat};
  if (now > patience->deadline)
    tug_lifecycle_close(hook, TUG_LATE);
  if (!tug_lifecycle_open(hook))
    return false;
  tug_bell_wait(&header->for_engine, seen, 0, SLICE_S);
  return true;
}

/* An engine saves its state as it stops, so a loss in the steps still under way is reported first.
 */
static tug_status ask_to_stop(tug_hook *hook, int64_t step, tug_error *error) {
  if (hook->attachment->posted)
    TUG_TRY(tug_step_await_verdict(hook, error));
  TUG_TRY(tug_lifecycle_report(hook, step, error));
  return TUG_FAIL(error, TUG_STOP_REQUESTED,
                  "mdtug hook '%s': a viewer asked the run to stop at step %" PRId64, hook->name,
                  step);
}

tug_status tug_pause_obey(tug_hook *hook, int64_t step, bool *closed, tug_error *error) {
  tug_link_header *header = hook->attachment->view.header;
  atomic_store(&header->step, step);
  for (tug_patience patience = {0}; !*closed;) {
    uint32_t seen = tug_bell_read(&header->for_engine);
    if (atomic_load(&header->killed) && atomic_exchange(&header->killed, 0))
      return ask_to_stop(hook, step, error);
    atomic_store(&header->busy, 1);
    if (!atomic_load(&header->paused))
      return TUG_OK;
    atomic_store(&header->busy, 0);
    *closed = !tug_pause_endure(hook, &patience, seen);
  }
  return TUG_OK;
}
