#include "hook/core/link_state.h"

#include <string.h>

typedef enum cause { STARTED, SIDECAR_LEFT, SUCCESSOR_ACCEPTED, CLOSED, ENGINE_TOLD } cause;

static const struct {
  tug_link_state from;
  cause by;
  tug_link_state to;
} transitions[] = {
    {TUG_LINK_OFFERED, STARTED, TUG_LINK_SERVING},
    {TUG_LINK_OFFERED, CLOSED, TUG_LINK_RETIRED}, /* it never served, so there is nothing to tell */
    {TUG_LINK_SERVING, SIDECAR_LEFT, TUG_LINK_HOLDING},
    {TUG_LINK_SERVING, CLOSED, TUG_LINK_CLOSED},
    {TUG_LINK_HOLDING, SUCCESSOR_ACCEPTED, TUG_LINK_RESUMING},
    {TUG_LINK_HOLDING, CLOSED, TUG_LINK_ABANDONED},
    {TUG_LINK_RESUMING, STARTED, TUG_LINK_SERVING},
    {TUG_LINK_RESUMING, SIDECAR_LEFT, TUG_LINK_HOLDING},
    {TUG_LINK_RESUMING, CLOSED, TUG_LINK_CLOSED},
    {TUG_LINK_CLOSED, SIDECAR_LEFT, TUG_LINK_ABANDONED},
    {TUG_LINK_CLOSED, ENGINE_TOLD, TUG_LINK_RETIRED},
    {TUG_LINK_ABANDONED, ENGINE_TOLD, TUG_LINK_FINISHED},
    {TUG_LINK_RETIRED, SIDECAR_LEFT, TUG_LINK_FINISHED}};

/* False if the cause does not apply in the present state. */
static bool advance(tug_attachment *attachment, cause by) {
  for (size_t i = 0; i < sizeof transitions / sizeof *transitions; i++)
    if (transitions[i].from == attachment->state && transitions[i].by == by) {
      attachment->state = transitions[i].to;
      return true;
    }
  return false;
}

static bool is_applied(tug_link_header *header, uint64_t sequence) {
  uint32_t word = atomic_load(&tug_link_slot(header, sequence)->verdict);
  return word == tug_verdict_word(sequence, TUG_APPLY) ||
         word == tug_verdict_word(sequence, TUG_APPLY_AND_RELIST);
}

void tug_link_count_replies(tug_attachment *attachment) {
  while (attachment->applied < attachment->posted &&
         is_applied(attachment->view.header, attachment->applied + 1))
    attachment->applied++;
}

bool tug_link_loss_matters(const tug_attachment *attachment) {
  return attachment->applied || attachment->awaited || !attachment->plan.capacity;
}

void tug_link_save_client_state(tug_hook *hook) {
  tug_attachment *attachment = hook->attachment;
  tug_link_count_replies(attachment);
  if (tug_link_is_in_use(attachment) && attachment->plan.state_bytes)
    memcpy(hook->client_state.base, attachment->view.state[attachment->applied % 2],
           attachment->plan.state_bytes);
}

/* The last link's state is kept until now, so that a sidecar which dies as it joins loses none. */
void tug_link_start(tug_hook *hook) {
  tug_attachment *attachment = hook->attachment;
  if (attachment->state != TUG_LINK_OFFERED)
    return;
  advance(attachment, STARTED);
  if (attachment->plan.state_bytes) {
    tug_block old = hook->client_state;
    hook->client_state = attachment->next_client_state;
    attachment->next_client_state = old;
  }
}

void tug_link_close(tug_hook *hook, tug_closure closure) {
  tug_attachment *attachment = hook->attachment;
  tug_link_header *header = attachment->view.header;
  if (!advance(attachment, CLOSED))
    return;
  attachment->closure = closure;
  atomic_store(&header->closure, closure);
  /* Newest first, so that no reply can land after a skipped event. The stream is released even if
   * a broken sidecar has written rubbish into the word. */
  for (uint64_t sequence = attachment->posted; sequence > attachment->applied; sequence--)
    if (!tug_link_decide(header, sequence, TUG_SKIP) && !is_applied(header, sequence))
      atomic_store(&tug_link_slot(header, sequence)->verdict, tug_verdict_word(sequence, TUG_SKIP));
  tug_link_save_client_state(hook);
  tug_bell_ring(&header->for_engine);
  tug_bell_ring(&header->for_steering);
  tug_bell_ring(&header->for_streams);
  tug_hook_send(hook, TUG_NUDGE, NULL);
}

void tug_link_return_arrays(tug_attachment *attachment) {
  if (attachment->loan == TUG_ARRAYS_LENT)
    attachment->loan = TUG_ARRAYS_EXPORTED;
  else if (attachment->loan != TUG_ARRAYS_EXPORTED)
    attachment->loan = TUG_ARRAYS_WITHDRAWN;
}

void tug_link_lose_sidecar(tug_hook *hook) {
  tug_attachment *attachment = hook->attachment;
  if (!tug_link_has_sidecar(attachment))
    return;
  if (tug_link_is_open(attachment)) {
    atomic_store(&attachment->view.header->paused, 0);
    tug_link_count_replies(attachment);
    if (attachment->state != TUG_LINK_OFFERED && attachment->plan.on_loss == TUG_LOSS_WAIT &&
        tug_link_loss_matters(attachment))
      tug_log_queue(&hook->log, "the sidecar is gone; the run waits up to %g s for another",
                    attachment->plan.timeout_s);
    else
      tug_link_close(hook, TUG_DIED);
  }
  tug_link_return_arrays(attachment);
  advance(attachment, SIDECAR_LEFT);
}

void tug_link_accept_successor(tug_attachment *attachment) {
  if (!advance(attachment, SUCCESSOR_ACCEPTED))
    return;
  attachment->reply_time = (tug_stopwatch){0};
  attachment->heartbeat_before = atomic_load(&attachment->view.header->heartbeat);
}

void tug_link_retire(tug_attachment *attachment) {
  advance(attachment, ENGINE_TOLD);
}

/* A successor sets up from its HELLO, which makes it the peer, until its steering loop runs. */
static bool is_successor_setting_up(const tug_hook *hook) {
  tug_link_state state = hook->attachment->state;
  return state == TUG_LINK_RESUMING || (state == TUG_LINK_HOLDING && hook->peer.size);
}

double tug_link_read_lateness(const tug_hook *hook, tug_stopwatch *watch) {
  bool excused =
      is_successor_setting_up(hook) && hook->attachment->setup_time.elapsed_s < TUG_LONGEST_SETUP_S;
  return excused ? tug_stopwatch_stop(watch) : tug_stopwatch_read(watch);
}

/* The steering loop advances the heartbeat, so a new count shows that the loop is running. */
static void time_successor(tug_hook *hook) {
  tug_attachment *attachment = hook->attachment;
  if (attachment->state == TUG_LINK_RESUMING &&
      atomic_load(&attachment->view.header->heartbeat) != attachment->heartbeat_before) {
    advance(attachment, STARTED);
    attachment->setup_time = (tug_stopwatch){0};
  }
  if (is_successor_setting_up(hook))
    tug_stopwatch_read(&attachment->setup_time);
  else
    tug_stopwatch_stop(&attachment->setup_time);
}

/* An event's time starts when its data is ready, since a slow GPU is not the sidecar's fault. */
void tug_link_check_deadline(tug_hook *hook) {
  tug_attachment *attachment = hook->attachment;
  if (!tug_link_is_open(attachment))
    return;
  time_successor(hook);
  tug_link_count_replies(attachment);
  uint64_t next = attachment->applied + 1;
  if (next > attachment->posted ||
      !tug_link_ready(attachment->view.header->ready, hook->options.domain_count, next))
    return;
  if (attachment->timed_event != next) {
    attachment->timed_event = next;
    attachment->reply_time = (tug_stopwatch){0};
  }
  if (tug_link_read_lateness(hook, &attachment->reply_time) > attachment->plan.timeout_s)
    tug_link_close(hook, attachment->state == TUG_LINK_HOLDING ? TUG_DIED : TUG_LATE);
}
