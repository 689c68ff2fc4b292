#include "hook/core/step.h"

#include "hook/core/capture.h"
#include "hook/core/events.h"
#include "hook/core/frames.h"
#include "hook/core/lifecycle.h"
#include "hook/core/link_state.h"
#include "hook/core/waits.h"

#include <inttypes.h>
#include <string.h>

/* An engine saves its state as it stops, so a loss in the steps still under way is reported first.
 */
static tug_status ask_to_stop(tug_hook *hook, int64_t step, tug_error *error) {
  TUG_TRY(tug_wait_for_verdict(hook, error));
  TUG_TRY(tug_lifecycle_report_closure(hook, step, error));
  return TUG_FAIL(error, TUG_STOP_REQUESTED,
                  "mdtug hook '%s': a viewer asked the run to stop at step %" PRId64, hook->name,
                  step);
}

/* Returns once the run is not paused, with `busy` set in the link, or once the link is closed. */
static tug_status wait_while_paused(tug_hook *hook, int64_t step, bool *closed, tug_error *error) {
  tug_link_header *header = hook->attachment->view.header;
  atomic_store(&header->step, step);
  for (tug_hold hold = {0}; !*closed;) {
    uint32_t seen = tug_bell_read(&header->for_engine);
    /* The plain load spares each step a write to the sidecar's cache line. */
    if (atomic_load(&header->killed) && atomic_exchange(&header->killed, 0))
      return ask_to_stop(hook, step, error);
    atomic_store(&header->busy, 1);
    if (!atomic_load(&header->paused))
      return TUG_OK;
    atomic_store(&header->busy, 0);
    *closed = !tug_wait_in_hold(hook, &hold, seen);
  }
  return TUG_OK;
}

/* Forces and energies without the bias would look right and be wrong. */
static tug_status refuse_forked_copy(const tug_hook *hook, tug_error *error) {
  if (!hook->forked_from_bias)
    return TUG_OK;
  return TUG_FAIL(error, TUG_ERROR_UNAVAILABLE,
                  "mdtug hook '%s': this process is a fork of the simulation, and cannot have its "
                  "bias; evaluate forces in the parent, or give the child a system with no hook",
                  hook->name);
}

/* A link that closes during a pause may have a replacement, which gets this very evaluation. */
static tug_status wait_for_link(tug_hook *hook, int64_t step, tug_error *error) {
  /* An engine that no sidecar is to steer may use graphs. It then only has to be left alone, since
   * building or freeing a link makes CUDA calls that would spoil the capture. */
  if (hook->gpu && tug_capture_refuse(hook, error) != TUG_OK)
    return tug_link_is_in_use(hook->attachment) || hook->wait_s > 0 ? TUG_ERROR_UNAVAILABLE
                                                                    : TUG_OK;
  bool closed;
  do {
    closed = false;
    if (hook->attachment || hook->requested || hook->wait_s > 0)
      TUG_TRY(tug_lifecycle_update(hook, step, error));
    if (tug_link_is_in_use(hook->attachment))
      TUG_TRY(wait_while_paused(hook, step, &closed, error));
  } while (closed);
  return TUG_OK;
}

/* Adds to the time that `mdtug status` shows, and says whether the evaluation is still open. */
static void record_time(tug_hook *hook, double since, bool busy) {
  tug_link_header *header = hook->attachment->view.header;
  atomic_fetch_add(&header->nanoseconds, (uint64_t)(1e9 * (tug_now() - since)));
  atomic_store(&header->busy, busy);
}

static tug_status post(tug_hook *hook, tug_error *error) {
  tug_attachment *attachment = hook->attachment;
  tug_status status = tug_frames_post(hook, error);
  if (status == TUG_OK && attachment->plan.capacity)
    status = tug_events_post(hook, error);
  if (status != TUG_OK)
    tug_lifecycle_close_link(hook, TUG_DIED);
  else if (hook->phase != TUG_POSTED)
    status = tug_lifecycle_report_closure(hook, attachment->event.step, error);
  if (!tug_link_is_in_use(attachment) && (attachment->event.flags & TUG_EVENT_NEW_STEP))
    tug_gap_extend(&hook->gap, attachment->event.step);
  return status;
}

tug_status tug_step_open(tug_hook *hook, const char *call, const tug_step *given,
                         tug_error *error) {
  tug_step step;
  TUG_TRY(refuse_forked_copy(hook, error));
  TUG_TRY(tug_step_require_between(hook, call, error));
  TUG_TRY(tug_struct_adopt(&step, sizeof step, TUG_SIZE_THROUGH(tug_step, flags), given, "tug_step",
                           error));
  if (!hook->described || hook->released_count)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "%s needs every domain to be set", call);
  atomic_store_explicit(&hook->step, step.step, memory_order_relaxed);
  TUG_TRY(wait_for_link(hook, step.step, error));
  if (tug_link_is_in_use(hook->attachment)) {
    double since = tug_now();
    tug_events_describe(hook, &step);
    tug_frames_choose(hook);
    record_time(hook, since, true);
  } else if (!(step.flags & TUG_STEP_TRIAL)) {
    tug_gap_extend(&hook->gap, step.step);
  }
  hook->step_flags = step.flags;
  return TUG_OK;
}

/* The engine has had control since the prepare, and may have forked or begun a capture. */
static tug_status resume_prepared(tug_hook *hook, const tug_step *step, tug_error *error) {
  if (!step || step->step != hook->step)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "tug_hook_post needs the step that was prepared");
  hook->prepared = false;
  TUG_TRY(refuse_forked_copy(hook, error));
  return hook->gpu && tug_link_is_in_use(hook->attachment) ? tug_capture_refuse(hook, error)
                                                           : TUG_OK;
}

tug_status tug_hook_post(tug_hook *hook, const tug_step *step, tug_error *error) {
  TUG_TRY(hook->prepared ? resume_prepared(hook, step, error)
                         : tug_step_open(hook, __func__, step, error));
  if (tug_link_is_in_use(hook->attachment)) {
    double since = tug_now();
    tug_status status = post(hook, error);
    record_time(hook, since, status == TUG_OK);
    TUG_TRY(status);
  }
  if (hook->phase != TUG_POSTED)
    hook->phase = TUG_POSTED_ALONE;
  return TUG_OK;
}

int tug_hook_has_reply(const tug_hook *hook) {
  const tug_attachment *attachment = hook->attachment;
  return hook->phase == TUG_POSTED && !attachment->view.totals && !attachment->awaiting_forces &&
         tug_wait_for_near_verdict(hook);
}

/* If the link has closed since the post, this step is the first that is not streamed. */
static tug_status collect_frames(tug_hook *hook, tug_error *error) {
  const tug_attachment *attachment = hook->attachment;
  bool only_streams = attachment->awaiting_forces && !attachment->plan.capacity;
  TUG_TRY(tug_frames_collect(hook, error));
  return only_streams ? tug_lifecycle_report_closure(hook, attachment->event.step, error) : TUG_OK;
}

tug_status tug_hook_collect(tug_hook *hook, tug_bias *result, tug_error *error) {
  tug_bias bias = {0};
  if (result)
    TUG_TRY(tug_struct_adopt(&bias, sizeof bias.size, TUG_SIZE_THROUGH(tug_bias, net_force), result,
                             "tug_bias", error));
  tug_phase phase = hook->phase;
  if (phase == TUG_BETWEEN)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "tug_hook_collect needs a post before it");
  hook->phase = TUG_BETWEEN;
  TUG_TRY(refuse_forked_copy(hook, error));
  bool linked = tug_link_is_in_use(hook->attachment);
  double since = linked ? tug_now() : 0;
  tug_status status = linked && hook->gpu ? tug_capture_refuse(hook, error) : TUG_OK;
  if (status == TUG_OK && phase == TUG_POSTED)
    status = tug_events_collect(hook, result ? &bias : NULL, error);
  if (status == TUG_OK && tug_link_is_in_use(hook->attachment) && tug_hook_has_forces(hook))
    status = collect_frames(hook, error);
  if (linked)
    record_time(hook, since, false);
  if (result)
    memcpy(result, &bias, bias.size < sizeof bias ? bias.size : sizeof bias);
  return status;
}

tug_status tug_step_require_between(tug_hook *hook, const char *call, tug_error *error) {
  if (hook->phase == TUG_BETWEEN)
    return TUG_OK;
  hook->step_flags = TUG_STEP_ENERGY_ONLY;
  tug_hook_collect(hook, NULL, NULL);
  return TUG_FAIL(error, TUG_ERROR_INPUT,
                  "%s came between a post and its collect; that evaluation got no bias", call);
}
