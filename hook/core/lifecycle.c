#include "hook/core/lifecycle.h"

#include "hook/core/attachment.h"
#include "hook/core/link_state.h"
#include "hook/core/waits.h"

#include <inttypes.h>

static const double POLL_S = 2e-3;
/* How long a sidecar may take to map a new link, or a late one to unmap GPU memory. It has at least
 * as long to finish its frames when the run ends. */
static const double COURTESY_S = 10;

void tug_lifecycle_close_link(tug_hook *hook, tug_closure closure) {
  pthread_mutex_lock(&hook->mutex);
  tug_link_close(hook, closure);
  pthread_mutex_unlock(&hook->mutex);
}

static void discard(tug_hook *hook) {
  tug_attachment *attachment = hook->attachment;
  pthread_mutex_lock(&hook->mutex);
  hook->attachment = NULL;
  pthread_mutex_unlock(&hook->mutex);
  tug_attachment_free(hook, attachment);
}

/* The sidecar may die before the new link serves. The old link's on_loss decides what happens then:
 * waiting for the shortest time turns that death into an error at once. */
static void expect_replacement(tug_hook *hook, const tug_plan *plan) {
  if (plan->on_loss != TUG_LOSS_CONTINUE)
    hook->wait_s = plan->on_loss == TUG_LOSS_WAIT ? plan->timeout_s : POLL_S;
}

/* A GPU engine learns of a closure some events late. This gives the step of the first of them. */
static int64_t count_skipped_events(tug_hook *hook, int64_t step) {
  const tug_attachment *attachment = hook->attachment;
  for (uint64_t sequence = attachment->applied + 1; sequence <= attachment->posted; sequence++) {
    const tug_event *skipped = &tug_link_slot(attachment->view.header, sequence)->event;
    if (sequence == attachment->applied + 1)
      step = skipped->step;
    if (skipped->flags & TUG_EVENT_NEW_STEP)
      tug_gap_extend(&hook->gap, skipped->step);
  }
  return step;
}

static const char *describe_closure(tug_closure closure) {
  switch (closure) {
  case TUG_DETACHED:
    return "detached";
  case TUG_LATE:
    return "missed its deadline";
  default:
    return "was lost";
  }
}

tug_status tug_lifecycle_report_closure(tug_hook *hook, int64_t step, tug_error *error) {
  tug_attachment *attachment = hook->attachment;
  if (tug_link_is_open(attachment) || !tug_link_is_in_use(attachment))
    return TUG_OK;
  /* Taking the mutex also waits for the closing thread. After it, the counts no longer change. */
  pthread_mutex_lock(&hook->mutex);
  tug_link_retire(attachment);
  tug_closure closure = attachment->closure;
  pthread_mutex_unlock(&hook->mutex);
  if (closure == TUG_REPLACED) {
    if (!hook->released_count)
      tug_log_write(&hook->log, "the clients change at step %" PRId64, step);
    expect_replacement(hook, &attachment->plan);
    return TUG_OK;
  }
  step = count_skipped_events(hook, step);
  tug_error news;
  tug_error_format(&news, "the sidecar %s; %s from step %" PRId64 " on", describe_closure(closure),
                   attachment->plan.capacity ? "there is no bias" : "nothing is streamed", step);
  if (closure != TUG_DETACHED && attachment->plan.on_loss != TUG_LOSS_CONTINUE &&
      tug_link_loss_matters(attachment))
    return TUG_FAIL(error, TUG_ERROR_LOST, "mdtug hook '%s': %s", hook->name, news.message);
  tug_log_write(&hook->log, "%s", news.message);
  return TUG_OK;
}

/* The link is built without the mutex, so the sidecar that asked for it may be gone by the end. */
static void build_requested_link(tug_hook *hook) {
  pthread_mutex_lock(&hook->mutex);
  tug_plan plan = hook->request;
  tug_peer asker = hook->peer;
  pthread_mutex_unlock(&hook->mutex);
  tug_error error;
  tug_attachment *attachment = NULL;
  tug_status status = tug_attachment_build(hook, &plan, &attachment, &error);

  pthread_mutex_lock(&hook->mutex);
  bool wanted = hook->requested && tug_peer_equal(&asker, &hook->peer);
  if (wanted) {
    hook->requested = false;
    hook->attachment = attachment;
    if (status != TUG_OK)
      hook->refusal = tug_refusal_of(status, &error);
  }
  pthread_mutex_unlock(&hook->mutex);
  if (attachment && !wanted)
    tug_attachment_free(hook, attachment);
  /* An engine that waits in vain would otherwise end with no hint of the cause. */
  if (status != TUG_OK && hook->wait_s > 0)
    tug_log_write(&hook->log, "a sidecar was turned away: %s", error.message);
}

static bool is_started_or_closed(const tug_attachment *attachment) {
  return atomic_load(&attachment->view.header->started) || !tug_link_is_open(attachment);
}

/* Waits for the sidecar to map the new link, so that this very evaluation is the first one steered.
 * Whatever goes wrong here is the sidecar's failure, not the run's. */
static void admit(tug_hook *hook, int64_t step) {
  build_requested_link(hook);
  if (!hook->attachment)
    return;
  bool started = tug_wait_until(hook, is_started_or_closed, COURTESY_S) &&
                 tug_attachment_load_roster(hook, NULL) == TUG_OK;
  pthread_mutex_lock(&hook->mutex);
  if (started)
    tug_link_start(hook);
  else
    tug_link_close(hook, TUG_LATE);
  pthread_mutex_unlock(&hook->mutex);
  if (tug_link_is_in_use(hook->attachment))
    tug_log_write(&hook->log, "a sidecar attached at step %" PRId64, step);
}

static tug_status update_once(tug_hook *hook, int64_t step, tug_error *error) {
  tug_attachment *attachment = hook->attachment;
  if (attachment) {
    TUG_TRY(tug_lifecycle_report_closure(hook, step, error));
    if (attachment->state == TUG_LINK_FINISHED)
      discard(hook);
    else if (attachment->loan == TUG_ARRAYS_WITHDRAWN && tug_link_is_in_use(attachment))
      TUG_TRY(tug_attachment_export(hook, attachment, error));
  }
  if (!hook->attachment && hook->requested)
    admit(hook, step);
  return TUG_OK;
}

tug_status tug_lifecycle_update(tug_hook *hook, int64_t step, tug_error *error) {
  TUG_TRY(update_once(hook, step, error));
  double wait_s = hook->wait_s;
  if (wait_s <= 0)
    return TUG_OK;
  if (!hook->attachment)
    tug_log_write(&hook->log, "waiting up to %g s for a sidecar", wait_s);
  tug_stopwatch watch = {0};
  while (!tug_link_is_open(hook->attachment) && tug_stopwatch_read(&watch) < wait_s) {
    tug_sleep(POLL_S);
    TUG_TRY(update_once(hook, step, error));
  }
  hook->wait_s = 0;
  if (tug_link_is_in_use(hook->attachment))
    return TUG_OK;
  return TUG_FAIL(error, TUG_ERROR_LOST, "mdtug hook '%s': no sidecar attached within %g s",
                  hook->name, wait_s);
}

static tug_status finish_stream(tug_hook *hook, int32_t d, void *unused, tug_error *error) {
  (void)unused;
  return hook->memory->finish(hook->domains[d].stream, error);
}

/* Waits until all that the hook has queued is done. */
static tug_status drain(tug_hook *hook, tug_error *error) {
  TUG_TRY(tug_wait_for_verdict(hook, error));
  return tug_hook_each_domain(hook, finish_stream, NULL, error);
}

static bool is_returned(const tug_attachment *attachment) {
  return attachment->loan != TUG_ARRAYS_RECALLED;
}

static bool is_returned_or_late(const tug_attachment *attachment) {
  return is_returned(attachment) || attachment->closure == TUG_LATE;
}

/* A sidecar that was dropped for being late unmaps as soon as it wakes. The engine's arrays are not
 * the hook's to keep, so one that stays stopped can only be named. */
static void wait_for_late_return(tug_hook *hook) {
  tug_wait_until(hook, is_returned, COURTESY_S);
  pthread_mutex_lock(&hook->mutex);
  bool overdue = !is_returned(hook->attachment);
  if (overdue)
    hook->attachment->loan = TUG_ARRAYS_OVERDUE;
  pthread_mutex_unlock(&hook->mutex);
  if (overdue)
    tug_log_write(&hook->log, "the dropped sidecar still has GPU arrays mapped that the engine is "
                              "about to free; kill it, and do not let it continue");
}

tug_status tug_lifecycle_recall_arrays(tug_hook *hook, tug_error *error) {
  tug_attachment *attachment = hook->attachment;
  TUG_TRY(drain(hook, error));
  if (!tug_attachment_lends_arrays(attachment))
    return TUG_OK;
  pthread_mutex_lock(&hook->mutex);
  if (attachment->loan == TUG_ARRAYS_LENT)
    attachment->loan = TUG_ARRAYS_RECALLED;
  else if (attachment->loan == TUG_ARRAYS_EXPORTED)
    attachment->loan = TUG_ARRAYS_WITHDRAWN;
  atomic_store(&attachment->view.header->generation, ++attachment->layout.generation);
  tug_bell_ring(&attachment->view.header->for_steering);
  tug_hook_send(hook, TUG_NUDGE, NULL);
  pthread_mutex_unlock(&hook->mutex);
  if (!tug_wait_until(hook, is_returned_or_late, attachment->plan.timeout_s))
    tug_lifecycle_close_link(hook, TUG_LATE);
  if (tug_attachment_shares_gpu_memory(attachment))
    wait_for_late_return(hook);
  return TUG_OK;
}

static bool is_left(const tug_attachment *attachment) {
  return !tug_link_has_sidecar(attachment);
}

static bool is_left_or_late(const tug_attachment *attachment) {
  return is_left(attachment) || attachment->closure == TUG_LATE;
}

/* The engine frees its own arrays next, so it is worth waiting for a sidecar that has those. */
static void spare_mapped_memory(tug_hook *hook) {
  tug_attachment *attachment = hook->attachment;
  bool has_arrays = tug_attachment_lends_arrays(attachment) && attachment->loan == TUG_ARRAYS_LENT;
  if (has_arrays)
    tug_wait_until(hook, is_left, COURTESY_S);
  if (is_left(attachment))
    return;
  tug_attachment_leak_gpu_memory(attachment);
  tug_log_write(&hook->log, "the sidecar still has GPU memory mapped as the run ends, so the hook "
                            "leaves its own allocated; kill the sidecar");
}

static void end_link(tug_hook *hook, const char *occasion) {
  tug_attachment *attachment = hook->attachment;
  tug_error error;
  if (drain(hook, &error) != TUG_OK ||
      tug_lifecycle_report_closure(hook, attachment->event.step + 1, &error) != TUG_OK)
    tug_log_write(&hook->log, "%s: %s", occasion, error.message);
  tug_lifecycle_close_link(hook, TUG_ENDED);
  tug_wait_until(hook, is_left_or_late, fmax(COURTESY_S, attachment->plan.timeout_s));
  if (tug_attachment_shares_gpu_memory(attachment))
    spare_mapped_memory(hook);
  discard(hook);
}

/* A sidecar that is between two links has no other way to tell the run's end from its death. */
static void dismiss_waiting_sidecar(tug_hook *hook) {
  bool waits = true;
  for (tug_stopwatch watch = {0}; waits && tug_stopwatch_read(&watch) < COURTESY_S;) {
    pthread_mutex_lock(&hook->mutex);
    waits = hook->requested && hook->replaces && hook->request.relinks;
    if (waits)
      hook->refusal = (tug_refusal){TUG_STOP_REQUESTED, "the simulation has ended"};
    pthread_mutex_unlock(&hook->mutex);
    if (waits)
      tug_sleep(POLL_S);
  }
}

void tug_lifecycle_end(tug_hook *hook) {
  if (hook->attachment)
    end_link(hook, "at the end of the run");
  dismiss_waiting_sidecar(hook);
}

static bool is_closed_or_left(const tug_attachment *attachment) {
  return !tug_link_is_open(attachment) || is_left(attachment);
}

/* A loss cannot be raised here, so the next post waits for a sidecar, and raises if none comes. */
void tug_lifecycle_release(tug_hook *hook) {
  tug_attachment *attachment = hook->attachment;
  if (!hook->requested)
    hook->wait_s = fmax(hook->wait_s, hook->options.wait_s);
  if (!attachment)
    return;
  drain(hook, NULL);
  pthread_mutex_lock(&hook->mutex);
  bool relinks = attachment->relinks && tug_link_is_in_use(attachment);
  if (relinks) {
    atomic_store(&attachment->view.header->wants_new_link, 1);
    tug_bell_ring(&attachment->view.header->for_steering);
    tug_hook_send(hook, TUG_NUDGE, NULL);
  }
  pthread_mutex_unlock(&hook->mutex);
  if (relinks) {
    tug_wait_until(hook, is_closed_or_left, fmax(COURTESY_S, attachment->plan.timeout_s));
    pthread_mutex_lock(&hook->mutex);
    tug_link_close(hook, is_left(attachment) ? TUG_DIED : TUG_LATE);
    if (attachment->closure != TUG_DETACHED)
      expect_replacement(hook, &attachment->plan);
    pthread_mutex_unlock(&hook->mutex);
  } else if (tug_link_is_open(attachment)) {
    tug_log_write(&hook->log, "this sidecar is too old to stay while the engine starts anew");
  }
  end_link(hook, "as the engine starts anew");
}
