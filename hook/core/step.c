/* Post and collect: the part of the hook that runs for every force evaluation. */
#include "hook/core/hook_state.h"

#include "hook/base/clock.h"

#include <string.h>

static const double SLICE_S = 0.05;
/* Beyond the sidecar's time-out, which the watchdog enforces, only a hung GPU delays a verdict. */
static const double HUNG_GPU_S = 600;

static tug_status check_domain(tug_hook *hook, int32_t d, void *since, tug_error *error) {
  double waited = tug_now() - *(const double *)since;
  if (waited > hook->attachment->plan.timeout_s + HUNG_GPU_S)
    return TUG_FAIL(error, TUG_ERROR_RUNTIME, "the engine's stream has stood still for %.0f s",
                    waited);
  return waited < SLICE_S ? TUG_OK : hook->memory->check(hook->domains[d].stream, error);
}

tug_status tug_step_await_verdict(tug_hook *hook, tug_error *error) {
  tug_link_header *header = hook->attachment->view.header;
  for (double since = tug_now();;) {
    uint32_t seen = tug_bell_read(&header->for_engine);
    if (tug_link_verdict(header, hook->attachment->event.sequence) != TUG_PENDING)
      return TUG_OK;
    TUG_TRY(tug_domain_each(hook, check_domain, &since, error));
    tug_bell_wait(&header->for_engine, seen, 2e-4, SLICE_S);
  }
}

/* A slot is free once the stream has passed the event after its last user. */
static tug_status await_event_slot(tug_hook *hook, uint64_t sequence, tug_error *error) {
  tug_ready *ready = hook->attachment->view.header->ready;
  double since = 0;
  while (sequence > TUG_EVENT_RING &&
         !tug_link_ready(ready, hook->options.domain_count, sequence - TUG_EVENT_RING + 1)) {
    since = since > 0 ? since : tug_now();
    TUG_TRY(tug_domain_each(hook, check_domain, &since, error));
    tug_pause(since);
  }
  return TUG_OK;
}

static tug_status offer_domain(tug_hook *hook, int32_t d, void *unused, tug_error *error) {
  (void)unused;
  const tug_engine_domain *domain = &hook->domains[d];
  tug_attachment *attachment = hook->attachment;
  tug_attached_domain *attached = &attachment->domains[d];
  const tug_link_view *view = &attachment->view;
  _Atomic uint32_t *ready = &view->header->ready[d].count;
  uint32_t sequence = (uint32_t)attachment->event.sequence;
  if (!attached->located) {
    tug_locate_job job = {attached->lookup, domain->ids, domain->count};
    TUG_TRY(hook->kernels->locate(&job, domain->stream, error));
    attached->located = true;
    attachment->event.order++;
  }
  if (attachment->plan.placement == TUG_MAILBOX) {
    tug_gather_job job = {.atoms = domain->atoms,
                          .lookup = attached->lookup,
                          .positions = view->positions,
                          .velocities = view->velocities,
                          .images = view->images,
                          .fixed = view->fixed,
                          .stamps = view->stamps,
                          .ready = (uint32_t *)ready,
                          .tickets = attached->tickets,
                          .sequence = sequence};
    memcpy(job.cell, attachment->event.cell, sizeof job.cell);
    if (!(attachment->event.flags & TUG_EVENT_CONDENSED))
      return hook->kernels->gather(&job, domain->stream, error);
    tug_condense_job centers = {job,
                                {attachment->plan.center_count, attached->weights},
                                tug_link_center_sums(view, d),
                                attached->center_scratch};
    return hook->kernels->condense(&centers, domain->stream, error);
  }
  for (int i = 0; i < attached->stage_count; i++) {
    const tug_stage *stage = &attached->stages[i];
    TUG_TRY(hook->memory->copy(stage->block.base, stage->source, stage->block.handle.length,
                               domain->stream, error));
  }
  return hook->memory->signal(domain->stream, ready, sequence, error);
}

/* Leaves the phase alone if the link closes meanwhile. */
static tug_status post_event(tug_hook *hook, tug_error *error) {
  tug_attachment *attachment = hook->attachment;
  tug_link_header *header = attachment->view.header;
  tug_event *event = &attachment->event;
  TUG_TRY(await_event_slot(hook, attachment->posted + 1, error));
  event->sequence = attachment->posted + 1;
  tug_status status = tug_domain_each(hook, offer_domain, NULL, error);
  pthread_mutex_lock(&hook->mutex);
  if (status == TUG_OK && attachment->closure == TUG_OPEN) {
    tug_loss_count_replies(attachment);
    tug_event_slot *slot = tug_link_slot(header, event->sequence);
    slot->event = *event;
    atomic_store(&slot->verdict, tug_verdict_word(event->sequence, TUG_PENDING));
    atomic_store(&header->posted, ++attachment->posted);
    if (attachment->plan.signal == TUG_ZMQ)
      tug_service_send(hook, TUG_EVENT, &(tug_notice){event->sequence, event->step});
    else
      tug_bell_ring(&header->for_steering);
    hook->phase = TUG_POSTED;
  }
  event->sequence = attachment->posted;
  pthread_mutex_unlock(&hook->mutex);
  return status;
}

static void describe_event(tug_hook *hook, const tug_step *step) {
  tug_attachment *attachment = hook->attachment;
  tug_event *event = &attachment->event;
  event->step = step->step;
  event->time = step->time * hook->options.time_unit;
  event->dt = step->dt * hook->options.time_unit;
  for (int i = 0; i < 9; i++)
    event->cell[i] = step->cell[i] * hook->options.length_unit;
  /* A client anchors itself at its first step and when the step goes back, and needs atoms then. */
  bool onward = attachment->stepped && step->step >= attachment->last_step;
  event->flags = attachment->plan.center_count && onward ? TUG_EVENT_CONDENSED : 0;
  event->missed_steps = 0;
  if ((step->flags & TUG_STEP_TRIAL) ||
      (attachment->stepped && step->step == attachment->last_step))
    return;
  event->flags |= TUG_EVENT_NEW_STEP | (attachment->stepped ? 0 : TUG_EVENT_FIRST) |
                  (attachment->has_totals ? TUG_EVENT_TOTALS : 0);
  event->missed_steps = tug_gap_end(&hook->gap, step->step);
  event->totals_step = attachment->last_step;
  attachment->stepped = true;
  attachment->has_totals = false;
  attachment->last_step = step->step;
}

static tug_status post(tug_hook *hook, tug_error *error) {
  tug_attachment *attachment = hook->attachment;
  tug_status status = tug_frames_post(hook, error);
  if (status == TUG_OK && attachment->plan.capacity)
    status = post_event(hook, error);
  if (status != TUG_OK)
    tug_lifecycle_close(hook, TUG_DIED);
  else if (hook->phase != TUG_POSTED)
    status = tug_lifecycle_report(hook, attachment->event.step, error);
  if (attachment->reported && (attachment->event.flags & TUG_EVENT_NEW_STEP))
    tug_gap_extend(&hook->gap, attachment->event.step);
  return status;
}

bool tug_step_is_linked(const tug_hook *hook) {
  return hook->attachment && hook->attachment->started && !hook->attachment->reported;
}

static void account(tug_hook *hook, double since, bool busy) {
  tug_link_header *header = hook->attachment->view.header;
  atomic_fetch_add(&header->nanoseconds, (uint64_t)(1e9 * (tug_now() - since)));
  atomic_store(&header->busy, busy);
}

/* A link that closes during a pause may have a successor, which gets this very evaluation. */
static tug_status await_turn(tug_hook *hook, int64_t step, tug_error *error) {
  for (bool closed = true; closed;) {
    closed = false;
    if (hook->attachment || hook->requested || hook->options.wait_s > 0)
      TUG_TRY(tug_lifecycle_settle(hook, step, error));
    if (tug_step_is_linked(hook))
      TUG_TRY(tug_pause_obey(hook, step, &closed, error));
  }
  return TUG_OK;
}

tug_status tug_step_open(tug_hook *hook, const char *call, const tug_step *given,
                         tug_error *error) {
  tug_step step;
  TUG_TRY(tug_step_require_between(hook, call, error));
  TUG_TRY(tug_struct_adopt(&step, sizeof step, TUG_SIZE_THROUGH(tug_step, flags), given, "tug_step",
                           error));
  if (!hook->described)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "%s needs every domain to be set", call);
  atomic_store_explicit(&hook->step, step.step, memory_order_relaxed);
  TUG_TRY(await_turn(hook, step.step, error));
  if (tug_step_is_linked(hook)) {
    double since = tug_now();
    describe_event(hook, &step);
    tug_frames_choose(hook);
    account(hook, since, true);
  } else if (!(step.flags & TUG_STEP_TRIAL)) {
    tug_gap_extend(&hook->gap, step.step);
  }
  hook->step_flags = step.flags;
  return TUG_OK;
}

tug_status tug_hook_post(tug_hook *hook, const tug_step *step, tug_error *error) {
  if (!hook->prepared)
    TUG_TRY(tug_step_open(hook, __func__, step, error));
  else if (!step || step->step != hook->step)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "tug_hook_post needs the step that was prepared");
  hook->prepared = false;
  if (tug_step_is_linked(hook)) {
    double since = tug_now();
    tug_status status = post(hook, error);
    account(hook, since, status == TUG_OK);
    TUG_TRY(status);
  }
  if (hook->phase != TUG_POSTED)
    hook->phase = TUG_POSTED_ALONE;
  return TUG_OK;
}

int tug_hook_has_reply(const tug_hook *hook) {
  const tug_attachment *attachment = hook->attachment;
  return hook->phase == TUG_POSTED && !attachment->view.totals && !attachment->awaiting_forces &&
         tug_link_verdict(attachment->view.header, attachment->event.sequence) != TUG_PENDING;
}

bool tug_step_has_forces(const tug_hook *hook) {
  return !(hook->step_flags & (TUG_STEP_ENERGY_ONLY | TUG_STEP_TRIAL));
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
  tug_scatter_job job = {.lookup = attachment->domains[d].lookup,
                         .bias = attachment->view.bias,
                         .next_roster = attachment->view.roster,
                         .verdict = (const uint32_t *)verdict,
                         .decided = known == TUG_PENDING ? 0 : tug_verdict_word(sequence, known),
                         .apply = tug_verdict_word(sequence, TUG_APPLY),
                         .apply_and_relist = tug_verdict_word(sequence, TUG_APPLY_AND_RELIST)};
  if (!(hook->step_flags & TUG_STEP_ENERGY_ONLY))
    job.forces = domain->added_forces;
  if (attachment->event.flags & TUG_EVENT_CONDENSED) {
    tug_spread_job centers = {
        .scatter = job,
        .centers = {attachment->plan.center_count, attachment->domains[d].weights},
        .atoms = domain->atoms};
    if (job.decided == job.apply)
      memcpy(centers.forces, job.bias, 3 * sizeof(double) * (size_t)centers.centers.count);
    return hook->kernels->spread(&centers, domain->stream, error);
  }
  TUG_TRY(hook->kernels->scatter(&job, domain->stream, error));
  if (!attachment->view.totals || !tug_step_has_forces(hook))
    return TUG_OK;
  /* The engine clears its forces before the next post, so they are saved now. */
  tug_totals_job totals = {
      .atoms = domain->atoms, .lookup = job.lookup, .totals = attachment->view.totals};
  memcpy(totals.forces, domain->forces, sizeof totals.forces);
  attachment->has_totals = true;
  return hook->kernels->totals(&totals, domain->stream, error);
}

static tug_status collect(tug_hook *hook, bool block, tug_bias *bias, tug_error *error) {
  tug_attachment *attachment = hook->attachment;
  if (!hook->gpu)
    TUG_TRY(tug_step_await_verdict(hook, error));
  TUG_TRY(tug_domain_each(hook, collect_domain, NULL, error));
  if (hook->gpu && !block)
    return TUG_OK;
  TUG_TRY(tug_step_await_verdict(hook, error));
  if (tug_link_verdict(attachment->view.header, attachment->event.sequence) == TUG_SKIP)
    return tug_lifecycle_report(hook, attachment->event.step, error);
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

tug_status tug_hook_collect(tug_hook *hook, tug_bias *result, tug_error *error) {
  tug_bias bias = {0};
  if (result)
    TUG_TRY(tug_struct_adopt(&bias, sizeof bias.size, TUG_SIZE_THROUGH(tug_bias, net_force), result,
                             "tug_bias", error));
  tug_phase phase = hook->phase;
  if (phase == TUG_BETWEEN)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "tug_hook_collect needs a post before it");
  hook->phase = TUG_BETWEEN;
  bool linked = tug_step_is_linked(hook);
  double since = linked ? tug_now() : 0;
  tug_status status = phase == TUG_POSTED ? collect(hook, result != NULL, &bias, error) : TUG_OK;
  if (status == TUG_OK && tug_step_is_linked(hook) && tug_step_has_forces(hook))
    status = tug_frames_collect(hook, error);
  if (linked)
    account(hook, since, false);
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
