#include "hook/core/capture.h"

#include "hook/core/link_state.h"

static tug_status check_domain(tug_hook *hook, int32_t d, void *unused, tug_error *error) {
  (void)unused;
  if (!hook->gpu->is_capturing(hook->domains[d].stream))
    return TUG_OK;
  return TUG_FAIL(error, TUG_ERROR_UNAVAILABLE,
                  "mdtug hook '%s': the engine captures the stream of domain %d into a CUDA graph, "
                  "whose replays a sidecar cannot see; turn the engine's CUDA graphs off, or post "
                  "and collect outside the capture",
                  hook->name, d);
}

tug_status tug_capture_refuse(tug_hook *hook, tug_error *error) {
  tug_error reason;
  tug_status status = tug_hook_each_domain(hook, check_domain, NULL, &reason);
  if (status == TUG_OK)
    return TUG_OK;
  pthread_mutex_lock(&hook->mutex);
  hook->standing_refusal = tug_refusal_of(status, &reason);
  if (hook->requested)
    hook->refusal = hook->standing_refusal;
  hook->requested = false;
  if (hook->attachment)
    tug_link_close(hook, TUG_DIED);
  pthread_mutex_unlock(&hook->mutex);
  return TUG_FAIL(error, status, "%s", reason.message);
}
