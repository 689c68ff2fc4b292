#include "hook/core/waits.h"

#include "hook/core/link_state.h"

static const double SPIN_S = 2e-4, POLL_S = 2e-4;
static const double OTHER_PROCESS_S = 0.02, OTHER_PROCESS_SPIN_S = 2e-3;
/* Less than a GPU needs for the pair forces that the engine has just queued. */
static const double NEAR_VERDICT_S = 30e-6;
/* Beyond what the watchdog allows a sidecar, only a hung GPU delays a stream. */
static const double HUNG_GPU_S = 600;
/* An idle sidecar advances its heartbeat once a slice, and a hold allows for ten of those. */
static const double SHORTEST_HOLD_S = 10 * TUG_WAIT_SLICE_S;

static tug_status check_stream(tug_hook *hook, int32_t d, void *unused, tug_error *error) {
  (void)unused;
  return hook->memory->check(hook->domains[d].stream, error);
}

/* A stream that has faulted never writes the word that is being waited for. */
static tug_status check_streams(tug_hook *hook, tug_stopwatch *watch, tug_error *error) {
  double waited_s = tug_stopwatch_read(watch);
  if (waited_s > hook->attachment->plan.timeout_s + TUG_LONGEST_SETUP_S + HUNG_GPU_S)
    return TUG_FAIL(error, TUG_ERROR_RUNTIME, "the engine's stream has stood still for %.0f s",
                    waited_s);
  if (waited_s < TUG_WAIT_SLICE_S)
    return TUG_OK;
  return tug_hook_each_domain(hook, check_stream, NULL, error);
}

tug_status tug_wait_for_verdict(tug_hook *hook, tug_error *error) {
  const tug_attachment *attachment = hook->attachment;
  tug_link_header *header = attachment->view.header;
  for (tug_stopwatch watch = {0}; attachment->posted;) {
    uint32_t seen = tug_bell_read(&header->for_engine);
    if (tug_link_verdict(header, attachment->posted) != TUG_PENDING)
      break;
    TUG_TRY(check_streams(hook, &watch, error));
    tug_bell_wait(&header->for_engine, seen, SPIN_S, TUG_WAIT_SLICE_S);
  }
  return TUG_OK;
}

static bool is_pending(const tug_attachment *attachment, uint64_t sequence) {
  return sequence && tug_link_verdict(attachment->view.header, sequence) == TUG_PENDING;
}

void tug_wait_for_other_process(const tug_hook *hook) {
  const tug_attachment *attachment = hook->attachment;
  tug_bell *bell = &attachment->view.header->for_engine;
  if (is_pending(attachment, attachment->posted - 1))
    return;
  for (double end = tug_now() + OTHER_PROCESS_S;;) {
    uint32_t seen = tug_bell_read(bell);
    double left_s = end - tug_now();
    if (left_s <= 0 || !is_pending(attachment, attachment->posted))
      return;
    tug_bell_wait(bell, seen, fmin(left_s, OTHER_PROCESS_SPIN_S), left_s);
  }
}

bool tug_wait_for_near_verdict(const tug_hook *hook) {
  const tug_attachment *attachment = hook->attachment;
  uint64_t sequence = attachment->event.sequence;
  if (hook->gpu && is_pending(attachment, sequence) &&
      tug_link_ready(attachment->view.header->ready, hook->options.domain_count, sequence))
    for (double since = tug_now();
         is_pending(attachment, sequence) && tug_now() - since < NEAR_VERDICT_S;)
      continue;
  return !is_pending(attachment, sequence);
}

/* A stream reads an event's verdict before it makes the next event ready. So a slot is free once
 * every stream has made ready the event after the one that last had the slot. */
static bool is_slot_free(const tug_hook *hook, uint64_t sequence) {
  return sequence <= TUG_EVENT_RING ||
         tug_link_ready(hook->attachment->view.header->ready, hook->options.domain_count,
                        sequence - TUG_EVENT_RING + 1);
}

tug_status tug_wait_for_event_slot(tug_hook *hook, uint64_t sequence, tug_error *error) {
  if (is_slot_free(hook, sequence))
    return TUG_OK;
  tug_stopwatch watch = {0};
  for (double since = tug_now(); !is_slot_free(hook, sequence); tug_wait_back_off(since))
    TUG_TRY(check_streams(hook, &watch, error));
  return TUG_OK;
}

bool tug_wait_until(tug_hook *hook, bool (*condition)(const tug_attachment *), double limit_s) {
  for (tug_stopwatch watch = {0};; tug_sleep(POLL_S)) {
    pthread_mutex_lock(&hook->mutex);
    bool met = condition(hook->attachment);
    bool late = tug_link_read_lateness(hook, &watch) > limit_s;
    pthread_mutex_unlock(&hook->mutex);
    if (met || late)
      return met;
  }
}

bool tug_wait_in_hold(tug_hook *hook, tug_hold *hold, uint32_t seen) {
  tug_attachment *attachment = hook->attachment;
  tug_link_header *header = attachment->view.header;
  uint32_t heartbeat = atomic_load(&header->heartbeat);
  if (atomic_load(&header->paused) && heartbeat != hold->heartbeat)
    *hold = (tug_hold){.heartbeat = heartbeat};
  double limit_s = fmax(attachment->plan.timeout_s, SHORTEST_HOLD_S);
  pthread_mutex_lock(&hook->mutex);
  if (tug_link_read_lateness(hook, &hold->lateness) > limit_s)
    tug_link_close(hook, TUG_LATE);
  pthread_mutex_unlock(&hook->mutex);
  if (!tug_link_is_open(attachment))
    return false;
  tug_bell_wait(&header->for_engine, seen, 0, TUG_WAIT_SLICE_S);
  return true;
}
