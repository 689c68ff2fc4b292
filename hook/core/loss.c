/* Closing a link, and deciding when a sidecar is lost. Either thread may be the caller. */
#include "hook/core/hook_state.h"

#include "hook/base/clock.h"

#include <string.h>

static bool is_applied(tug_link_header *header, uint64_t sequence) {
  uint32_t word = atomic_load(&tug_link_slot(header, sequence)->verdict);
  return word == tug_verdict_word(sequence, TUG_APPLY) ||
         word == tug_verdict_word(sequence, TUG_APPLY_AND_RELIST);
}

void tug_loss_count_replies(tug_attachment *attachment) {
  while (attachment->applied < attachment->posted &&
         is_applied(attachment->view.header, attachment->applied + 1))
    attachment->applied++;
}

bool tug_loss_matters(const tug_attachment *attachment) {
  return attachment->applied || attachment->demanded || !attachment->plan.capacity;
}

void tug_loss_save_state(tug_hook *hook) {
  tug_attachment *attachment = hook->attachment;
  tug_loss_count_replies(attachment);
  if (attachment->started && attachment->plan.state_bytes)
    memcpy(hook->state.base, attachment->view.state[attachment->applied % 2],
           attachment->plan.state_bytes);
}

void tug_loss_close(tug_hook *hook, tug_closure closure) {
  tug_attachment *attachment = hook->attachment;
  tug_link_header *header = attachment->view.header;
  if (attachment->closure != TUG_OPEN)
    return;
  attachment->closure = closure;
  atomic_store(&header->closure, closure);
  /* Newest first, so that no reply can land after a skipped event. The stream is released even if
   * a broken sidecar has written rubbish into the word. */
  for (uint64_t sequence = attachment->posted; sequence > attachment->applied; sequence--)
    if (!tug_link_decide(header, sequence, TUG_SKIP) && !is_applied(header, sequence))
      atomic_store(&tug_link_slot(header, sequence)->verdict, tug_verdict_word(sequence, TUG_SKIP));
  tug_loss_save_state(hook);
  tug_bell_ring(&header->for_engine);
  tug_bell_ring(&header->for_steering);
  tug_bell_ring(&header->for_streams);
  tug_service_send(hook, TUG_NUDGE, NULL);
}

void tug_loss_sidecar_gone(tug_hook *hook) {
  tug_attachment *attachment = hook->attachment;
  if (attachment->orphaned)
    return;
  attachment->orphaned = true;
  attachment->lent = false;
  if (attachment->closure != TUG_OPEN)
    return;
  atomic_store(&attachment->view.header->paused, 0);
  tug_loss_count_replies(attachment);
  if (attachment->plan.on_loss != TUG_LOSS_WAIT || !attachment->started ||
      !tug_loss_matters(attachment))
    tug_loss_close(hook, TUG_DIED);
  else
    tug_hook_log(hook, "the sidecar is gone; the run waits up to %g s for another",
                 attachment->plan.timeout_s);
}

/* The clock starts when the data is ready: a slow GPU is not the sidecar's fault. */
void tug_loss_check_deadline(tug_hook *hook) {
  tug_attachment *attachment = hook->attachment;
  if (attachment->closure != TUG_OPEN)
    return;
  tug_loss_count_replies(attachment);
  uint64_t next = attachment->applied + 1;
  if (next > attachment->posted ||
      !tug_link_ready(attachment->view.header->ready, hook->options.domain_count, next))
    return;
  if (attachment->watched != next) {
    attachment->watched = next;
    attachment->watched_since = tug_now();
  }
  if (tug_now() - attachment->watched_since > attachment->plan.timeout_s)
    tug_loss_close(hook, attachment->orphaned ? TUG_DIED : TUG_LATE);
}
