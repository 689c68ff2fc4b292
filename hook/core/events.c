/* Why one mailbox and one bias buffer are enough, with up to 64 events in flight: it is only the
 * engine's host thread that runs ahead. Each domain's stream still does, in order,
 *
 *   offer n, ready = n, wait for verdict n, add bias n, offer n + 1, ready = n + 1, ...
 *
 * The sidecar touches nothing for event n + 1 until every domain's `ready` has reached n + 1, and
 * by then every stream has added bias n. No stream overwrites the data of event n until it has
 * passed verdict n, which the sidecar gives only when it has finished reading. The roster and the
 * total forces are safe for the same reason. A verdict of "skip" lets the streams run on under a
 * sidecar that may still be working, but it also closes the link, so nothing that it writes is ever
 * added. Only what the host thread writes, the event and its verdict word, needs a ring. */
#include "hook/core/events.h"

#include "hook/core/attachment.h"
#include "hook/core/lifecycle.h"
#include "hook/core/link_state.h"
#include "hook/core/placement.h"
#include "hook/core/summing.h"
#include "hook/core/waits.h"

#include <string.h>

void tug_events_describe(tug_hook *hook, const tug_step *step) {
  tug_attachment *attachment = hook->attachment;
  tug_event *event = &attachment->event;
  event->step = step->step;
  event->time = step->time * hook->options.time_unit;
  event->dt = step->dt * hook->options.time_unit;
  double cell[9];
  for (int i = 0; i < 9; i++)
    cell[i] = step->cell[i] * hook->options.length_unit;
  /* A client makes its groups whole at its first step and when the step goes back. It needs the
   * atoms for that, and not only their sums. */
  bool stepped = !(attachment->next_step_flags & TUG_EVENT_FIRST);
  bool onward = stepped && step->step >= attachment->last_step;
  event->flags = onward && tug_summing_is_possible(attachment, cell) ? TUG_EVENT_SUMMED : 0;
  memcpy(event->cell, cell, sizeof cell);
  event->missed_steps = 0;
  bool repeated = stepped && step->step == attachment->last_step;
  if (repeated || (step->flags & TUG_STEP_TRIAL))
    return;
  event->flags |= TUG_EVENT_NEW_STEP | attachment->next_step_flags;
  event->missed_steps = tug_gap_end(&hook->gap, step->step);
  attachment->restarted = !onward;
  event->totals_step = attachment->last_step;
  attachment->next_step_flags = 0;
  attachment->last_step = step->step;
}

static tug_status offer_domain(tug_hook *hook, int32_t d, void *argument, tug_error *error) {
  const tug_engine_domain *domain = &hook->domains[d];
  tug_attachment *attachment = argument;
  tug_attached_domain *attached = &attachment->domains[d];
  if (!attached->located) {
    tug_locate_job job = {attached->lookup, domain->ids, domain->count};
    TUG_TRY(hook->kernels->locate(&job, domain->stream, error));
    attached->located = true;
    attached->placed = false;
    attachment->event.order++;
  }
  return attachment->placement->offer(hook, d, attachment, error);
}

/* A list that cannot be loaded is the sidecar's fault and not the run's, and atoms serve as well.
 */
static tug_status prepare_sums(tug_hook *hook, tug_error *error) {
  tug_attachment *attachment = hook->attachment;
  if (!(attachment->event.flags & TUG_EVENT_SUMMED)) {
    attachment->has_list = false;
    return TUG_OK;
  }
  if (attachment->has_list)
    return TUG_OK;
  TUG_TRY(tug_wait_for_verdict(hook, error));
  attachment->has_list =
      tug_link_verdict(attachment->view.header, attachment->posted) == TUG_APPLY &&
      tug_hook_each_domain(hook, tug_summing_load, attachment, NULL) == TUG_OK;
  if (!attachment->has_list)
    attachment->event.flags &= ~(uint32_t)TUG_EVENT_SUMMED;
  return TUG_OK;
}

/* The event is announced only after its work is queued, so the sidecar never waits for data that a
 * failed launch will not bring. */
tug_status tug_events_post(tug_hook *hook, tug_error *error) {
  tug_attachment *attachment = hook->attachment;
  tug_link_header *header = attachment->view.header;
  tug_event *event = &attachment->event;
  TUG_TRY(tug_wait_for_event_slot(hook, attachment->posted + 1, error));
  TUG_TRY(prepare_sums(hook, error));
  event->sequence = attachment->posted + 1;
  tug_status status = tug_hook_each_domain(hook, offer_domain, attachment, error);
  pthread_mutex_lock(&hook->mutex);
  if (status == TUG_OK && tug_link_is_open(attachment)) {
    tug_link_count_replies(attachment);
    tug_event_slot *slot = tug_link_slot(header, event->sequence);
    slot->event = *event;
    atomic_store(&slot->verdict, tug_verdict_word(event->sequence, TUG_PENDING));
    atomic_store(&header->posted, ++attachment->posted);
    if (attachment->plan.signal == TUG_ZMQ)
      tug_hook_send(hook, TUG_EVENT, &(tug_notice){event->sequence, event->step});
    else
      tug_bell_ring(&header->for_steering);
    hook->phase = TUG_POSTED;
  }
  event->sequence = attachment->posted;
  pthread_mutex_unlock(&hook->mutex);
  return status;
}

static tug_status collect_domain(tug_hook *hook, int32_t d, void *unused, tug_error *error) {
  (void)unused;
  const tug_engine_domain *domain = &hook->domains[d];
  tug_attachment *attachment = hook->attachment;
  uint64_t sequence = attachment->event.sequence;
  _Atomic uint32_t *verdict = &tug_link_slot(attachment->view.header, sequence)->verdict;
  /* A wait costs the stream about as much as a kernel, even when it has nothing to wait for. */
  tug_verdict known = tug_link_verdict(attachment->view.header, sequence);
  if (known == TUG_PENDING)
    TUG_TRY(hook->gpu->await(domain->stream, verdict, tug_verdict_word(sequence, TUG_SKIP), error));
  tug_scatter_job job = {.lookup = tug_attachment_lookup(attachment, d),
                         .bias = attachment->view.bias,
                         .next_roster = attachment->view.roster,
                         .verdict = (const uint32_t *)verdict,
                         .decided = known == TUG_PENDING ? 0 : tug_verdict_word(sequence, known),
                         .apply = tug_verdict_word(sequence, TUG_APPLY),
                         .apply_and_relist = tug_verdict_word(sequence, TUG_APPLY_AND_RELIST)};
  if (!(hook->step_flags & TUG_STEP_ENERGY_ONLY))
    job.forces = domain->added_forces;
  if (attachment->event.flags & TUG_EVENT_SUMMED)
    TUG_TRY(tug_summing_collect(hook, d, &job, error));
  if (!tug_lookup_count(&job.lookup))
    return TUG_OK;
  TUG_TRY(hook->kernels->scatter(&job, domain->stream, error));
  if (!attachment->view.totals || !tug_hook_has_forces(hook))
    return TUG_OK;
  /* The engine clears its forces before the next post, so they are saved now. */
  tug_totals_job totals = {
      .atoms = domain->atoms, .lookup = job.lookup, .totals = attachment->view.totals};
  memcpy(totals.forces, domain->forces, sizeof totals.forces);
  attachment->next_step_flags |= TUG_EVENT_TOTALS;
  return hook->kernels->totals(&totals, domain->stream, error);
}

tug_status tug_events_collect(tug_hook *hook, tug_bias *bias, tug_error *error) {
  tug_attachment *attachment = hook->attachment;
  if (!hook->gpu)
    TUG_TRY(tug_wait_for_verdict(hook, error));
  else if (tug_attachment_lends_arrays(attachment) && !hook->domains[0].gpu.mps)
    tug_wait_for_other_process(hook);
  TUG_TRY(tug_hook_each_domain(hook, collect_domain, NULL, error));
  if (hook->gpu && !bias)
    return TUG_OK;
  TUG_TRY(tug_wait_for_verdict(hook, error));
  if (tug_link_verdict(attachment->view.header, attachment->event.sequence) == TUG_SKIP)
    return tug_lifecycle_report_closure(hook, attachment->event.step, error);
  if (!bias)
    return TUG_OK;
  const tug_reply *reply =
      &tug_link_slot(attachment->view.header, attachment->event.sequence)->reply;
  double energy_unit = hook->options.energy_unit;
  bias->applied = 1;
  bias->energy = reply->energy / energy_unit;
  for (int i = 0; i < 9; i++)
    bias->virial[i] = reply->virial[i] / energy_unit;
  for (int c = 0; c < 3; c++)
    bias->net_force[c] = reply->net_force[c] * hook->options.length_unit / energy_unit;
  return TUG_OK;
}
