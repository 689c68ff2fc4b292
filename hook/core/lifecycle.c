/* An attachment's life, as the engine's thread sees it between force evaluations. */
#include "hook/core/hook_state.h"

#include "hook/base/clock.h"

#include <inttypes.h>

static const double POLL_S = 2e-4;
/* How long a sidecar may take to map a new link, or to finish its frames when the run ends, if its
 * own time-out is shorter. */
static const double COURTESY_S = 10;

bool tug_lifecycle_open(tug_hook *hook) {
  pthread_mutex_lock(&hook->mutex);
  bool open = hook->attachment && hook->attachment->closure == TUG_OPEN;
  pthread_mutex_unlock(&hook->mutex);
  return open;
}

void tug_lifecycle_close(tug_hook *hook, tug_closure closure) {
  pthread_mutex_lock(&hook->mutex);
  tug_loss_close(hook, closure);
  pthread_mutex_unlock(&hook->mutex);
}

/* Returns false if the time ran out. The condition is tested under the mutex. */
static bool wait_until(tug_hook *hook, bool (*condition)(const tug_attachment *), double limit_s) {
  for (double deadline = tug_now() + limit_s;; tug_sleep(POLL_S)) {
    pthread_mutex_lock(&hook->mutex);
    bool met = condition(hook->attachment);
    pthread_mutex_unlock(&hook->mutex);
    if (met || tug_now() > deadline)
      return met;
  }
}

static bool is_started_or_closed(const tug_attachment *attachment) {
  return atomic_load(&attachment->view.header->started) || attachment->closure != TUG_OPEN;
}

static bool is_returned(const tug_attachment *attachment) {
  return !attachment->lent || attachment->closure == TUG_LATE;
}

static bool is_orphaned_or_late(const tug_attachment *attachment) {
  return attachment->orphaned || attachment->closure == TUG_LATE;
}

static void discard(tug_hook *hook) {
  tug_attachment *attachment = hook->attachment;
  pthread_mutex_lock(&hook->mutex);
  hook->attachment = NULL;
  pthread_mutex_unlock(&hook->mutex);
  tug_attachment_free(hook, attachment);
}

/* A loss between two links is met as a loss in the first would have been. */
static void expect_successor(tug_hook *hook, int64_t step) {
  const tug_plan *plan = &hook->attachment->plan;
  tug_hook_log(hook, "the clients change at step %" PRId64, step);
  if (plan->on_loss != TUG_LOSS_CONTINUE)
    hook->options.wait_s = plan->on_loss == TUG_LOSS_WAIT ? plan->timeout_s : POLL_S;
}

tug_status tug_lifecycle_report(tug_hook *hook, int64_t step, tug_error *error) {
  tug_attachment *attachment = hook->attachment;
  if (attachment->reported)
    return TUG_OK;
  pthread_mutex_lock(&hook->mutex);
  tug_closure closure = attachment->closure;
  pthread_mutex_unlock(&hook->mutex);
  if (closure == TUG_OPEN)
    return TUG_OK;
  /* Nothing else that is read here changes once the link is closed. */
  attachment->reported = true;
  if (attachment->started && closure == TUG_REPLACED)
    expect_successor(hook, step);
  if (!attachment->started || closure == TUG_REPLACED)
    return TUG_OK;
  for (uint64_t sequence = attachment->applied + 1; sequence <= attachment->posted; sequence++) {
    const tug_event *skipped = &tug_link_slot(attachment->view.header, sequence)->event;
    if (skipped->flags & TUG_EVENT_NEW_STEP)
      tug_gap_extend(&hook->gap, skipped->step);
  }
  if (attachment->applied < attachment->posted)
    step = tug_link_slot(attachment->view.header, attachment->applied + 1)->event.step;
  tug_error news;
  tug_error_format(&news, "the sidecar %s; %s from step %" PRId64 " on",
                   closure == TUG_DETACHED ? "detached"
                   : closure == TUG_LATE   ? "missed its deadline"
                                           : "was lost",
                   attachment->plan.capacity ? "there is no bias" : "nothing is streamed", step);
  if (closure != TUG_DETACHED && attachment->plan.on_loss != TUG_LOSS_CONTINUE &&
      tug_loss_matters(attachment))
    return TUG_FAIL(error, TUG_ERROR_LOST, "mdtug hook '%s': %s", hook->name, news.message);
  tug_hook_log(hook, "%s", news.message);
  return TUG_OK;
}

static tug_status load_roster(tug_hook *hook, int32_t d, void *unused, tug_error *error) {
  (void)unused;
  tug_attachment *attachment = hook->attachment;
  size_t bytes = sizeof(int32_t) * (size_t)attachment->plan.capacity;
  if (!bytes)
    return TUG_OK;
  size_t weights = (size_t)attachment->plan.center_count * (size_t)attachment->plan.capacity;
  if (weights)
    TUG_TRY(hook->memory->copy(attachment->domains[d].weights, attachment->view.weights,
                               sizeof(double) * weights, hook->domains[d].stream, error));
  return hook->memory->copy(attachment->domains[d].lookup.ids, attachment->view.roster, bytes,
                            hook->domains[d].stream, error);
}

/* Builds the requested link and waits for the sidecar to map it, so that this very evaluation is
 * the first one steered. Whatever goes wrong here is the sidecar's failure, not the run's. */
static void admit(tug_hook *hook, int64_t step) {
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
  if (!hook->attachment)
    return;

  if (!wait_until(hook, is_started_or_closed, COURTESY_S) ||
      tug_domain_each(hook, load_roster, NULL, NULL) != TUG_OK)
    tug_lifecycle_close(hook, TUG_LATE);
  pthread_mutex_lock(&hook->mutex);
  attachment = hook->attachment;
  attachment->started = attachment->closure == TUG_OPEN;
  attachment->demanded = hook->options.wait_s > 0;
  if (attachment->started && plan.state_bytes) {
    tug_block old = hook->state;
    hook->state = attachment->next_state;
    attachment->next_state = old;
  }
  pthread_mutex_unlock(&hook->mutex);
  if (attachment->started)
    tug_hook_log(hook, "a sidecar attached at step %" PRId64, step);
}

static tug_status settle_once(tug_hook *hook, int64_t step, tug_error *error) {
  tug_attachment *attachment = hook->attachment;
  if (attachment) {
    TUG_TRY(tug_lifecycle_report(hook, step, error));
    pthread_mutex_lock(&hook->mutex);
    /* GPU memory must not be freed while the sidecar's process may have it mapped. */
    bool finished = attachment->reported && attachment->orphaned;
    pthread_mutex_unlock(&hook->mutex);
    if (finished)
      discard(hook);
    else if (!attachment->reported && !attachment->exported)
      TUG_TRY(tug_attachment_export(hook, attachment, error));
  }
  if (!hook->attachment && hook->requested)
    admit(hook, step);
  return TUG_OK;
}

tug_status tug_lifecycle_settle(tug_hook *hook, int64_t step, tug_error *error) {
  TUG_TRY(settle_once(hook, step, error));
  double wait_s = hook->options.wait_s;
  if (wait_s <= 0)
    return TUG_OK;
  if (!hook->attachment)
    tug_hook_log(hook, "waiting up to %g s for a sidecar", wait_s);
  for (double deadline = tug_now() + wait_s; !tug_lifecycle_open(hook) && tug_now() < deadline;) {
    tug_sleep(10 * POLL_S);
    TUG_TRY(settle_once(hook, step, error));
  }
  hook->options.wait_s = 0;
  if (hook->attachment && hook->attachment->started)
    return TUG_OK;
  return TUG_FAIL(error, TUG_ERROR_LOST, "mdtug hook '%s': no sidecar attached within %g s",
                  hook->name, wait_s);
}

static tug_status finish_domain(tug_hook *hook, int32_t d, void *unused, tug_error *error) {
  (void)unused;
  return hook->memory->finish(hook->domains[d].stream, error);
}

/* Waits until all that the hook has queued is done. The watchdog bounds the sidecar's share. */
static tug_status drain(tug_hook *hook, tug_error *error) {
  if (hook->attachment->posted)
    TUG_TRY(tug_step_await_verdict(hook, error));
  return tug_domain_each(hook, finish_domain, NULL, error);
}

tug_status tug_lifecycle_recall(tug_hook *hook, tug_error *error) {
  tug_attachment *attachment = hook->attachment;
  TUG_TRY(drain(hook, error));
  if (attachment->plan.placement != TUG_IN_PLACE || !attachment->plan.capacity)
    return TUG_OK;
  pthread_mutex_lock(&hook->mutex);
  attachment->exported = false;
  atomic_store(&attachment->view.header->generation, ++attachment->layout.generation);
  tug_bell_ring(&attachment->view.header->for_steering);
  tug_service_send(hook, TUG_NUDGE, NULL);
  pthread_mutex_unlock(&hook->mutex);
  if (!wait_until(hook, is_returned, attachment->plan.timeout_s))
    tug_lifecycle_close(hook, TUG_LATE);
  return TUG_OK;
}

void tug_lifecycle_end(tug_hook *hook) {
  tug_attachment *attachment = hook->attachment;
  if (!attachment)
    return;
  tug_error error;
  if (drain(hook, &error) != TUG_OK ||
      tug_lifecycle_report(hook, attachment->event.step + 1, &error) != TUG_OK)
    tug_hook_log(hook, "at the end of the run: %s", error.message);
  tug_lifecycle_close(hook, TUG_ENDED);
  wait_until(hook, is_orphaned_or_late, fmax(COURTESY_S, attachment->plan.timeout_s));
  discard(hook);
}
