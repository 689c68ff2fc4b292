#include "hook/core/requests.h"

#include "hook/core/attachment.h"
#include "hook/core/link_state.h"
#include "hook/core/placement.h"
#include "hook/core/summing.h"

#include <string.h>

void tug_requests_forget_sidecar(tug_hook *hook) {
  hook->peer.size = 0;
  hook->requested = false;
  hook->refusal.status = TUG_OK;
  if (hook->attachment)
    tug_link_lose_sidecar(hook);
}

static void hello(tug_hook *hook) {
  tug_description description = hook->description;
  if (tug_link_is_open(hook->attachment)) {
    tug_link_save_client_state(hook);
    description.flags |= TUG_ENGINE_WAITING;
    description.plan = hook->attachment->plan;
  }
  description.state = hook->client_state.handle;
  tug_hook_send(hook, hook->described ? TUG_HELLO : TUG_NOT_YET, &description);
}

static bool plan_is_valid(const tug_plan *plan, const tug_description *engine) {
  bool one_gpu = !(engine->flags & TUG_ENGINE_SEVERAL_GPUS);
  const tug_placement_type *placement = tug_placement_type_of(plan->placement);
  return placement && (one_gpu || !placement->lends_arrays) &&
         (plan->signal == TUG_ZMQ || plan->signal == TUG_DOORBELL) &&
         plan->on_loss >= TUG_LOSS_WAIT && plan->on_loss <= TUG_LOSS_STOP &&
         (plan->fields & TUG_FIELD_POSITIONS) && plan->capacity >= 0 &&
         plan->capacity <= engine->atom_count && plan->state_bytes <= TUG_MAX_STATE_BYTES &&
         plan->stream_count <= TUG_MAX_STREAMS && plan->center_count >= 0 &&
         plan->center_count <= TUG_MAX_CENTERS && tug_summing_plan_is_valid(plan, engine) &&
         plan->center_count <= plan->capacity &&
         (plan->snapshot_space == TUG_HOST || (plan->snapshot_space == engine->space && one_gpu)) &&
         tug_frames_spans_are_valid(plan, engine->atom_count) && plan->timeout_s > 0 &&
         isfinite(plan->timeout_s);
}

static bool same_plan(const tug_plan *a, const tug_plan *b) {
  return memcmp(a, b, offsetof(tug_plan, timeout_s)) == 0 && a->timeout_s == b->timeout_s &&
         memcmp(a->frame_spans, b->frame_spans, sizeof a->frame_spans) == 0 &&
         memcmp(&a->sums, &b->sums, sizeof a->sums) == 0;
}

static tug_status attach(tug_hook *hook, const tug_plan *plan, tug_error *error) {
  tug_attachment *attachment = hook->attachment;
  tug_acceptance acceptance = {0};
  if (hook->standing_refusal.status != TUG_OK)
    return TUG_FAIL(error, TUG_ERROR_UNAVAILABLE, "%s", hook->standing_refusal.reason);
  if (!hook->described || !plan_is_valid(plan, &hook->description) || hook->requested ||
      tug_link_has_sidecar(attachment))
    return TUG_FAIL(error, TUG_ERROR_RUNTIME, "the hook cannot serve this sidecar's plan");
  if (tug_link_is_open(hook->attachment)) {
    tug_link_count_replies(attachment);
    acceptance.resumed = plan->resume && same_plan(plan, &attachment->plan);
    if (!acceptance.resumed && attachment->applied < attachment->posted)
      return TUG_FAIL(
          error, TUG_ERROR_INPUT,
          "'%s' is holding a step for a lost sidecar, and only one with the same clients "
          "and top-level settings can answer it",
          hook->name);
  }
  if (acceptance.resumed) {
    tug_link_accept_successor(attachment);
    attachment->relinks = plan->relinks;
    acceptance.answered = attachment->applied;
    acceptance.posted = attachment->posted;
    tug_log_queue(&hook->log, "a sidecar has taken over, and no step was missed");
  } else {
    if (attachment)
      tug_link_close(hook, TUG_DETACHED);
    hook->request = *plan;
    hook->requested = true;
    hook->replaces = false;
  }
  tug_hook_send(hook, TUG_ATTACH, &acceptance);
  return TUG_OK;
}

/* The attachment of the sidecar that is talking, as opposed to a predecessor's. */
static tug_attachment *own_attachment(const tug_hook *hook) {
  return tug_link_has_sidecar(hook->attachment) ? hook->attachment : NULL;
}

static tug_status replace(tug_hook *hook, const tug_plan *plan, tug_error *error) {
  tug_attachment *attachment = own_attachment(hook);
  if (attachment)
    tug_link_count_replies(attachment);
  if (!attachment || !tug_link_is_open(hook->attachment) ||
      attachment->applied < attachment->posted || !plan_is_valid(plan, &hook->description))
    return TUG_FAIL(error, TUG_ERROR_RUNTIME, "the hook cannot change this sidecar's plan");
  tug_link_close(hook, TUG_REPLACED);
  tug_link_lose_sidecar(hook); /* it has unmapped the old link */
  hook->request = *plan;
  hook->requested = hook->replaces = true;
  tug_hook_send(hook, TUG_REPLACE, &(tug_acceptance){0});
  return TUG_OK;
}

/* A detach that follows a REPLACE cancels the new link, so the engine must not wait for that. */
static void detach(tug_hook *hook) {
  tug_attachment *attachment = hook->attachment;
  hook->requested = false;
  if (own_attachment(hook))
    tug_link_close(hook, TUG_DETACHED);
  else if (attachment && attachment->closure == TUG_REPLACED)
    attachment->closure = TUG_DETACHED;
  tug_hook_send(hook, TUG_DETACH, NULL);
}

static void answer_query(tug_hook *hook, const tug_peer *peer) {
  int64_t step = hook->step;
  tug_summary summary = {.process = hook->folder.process,
                         .atom_count = hook->options.atom_count,
                         .space = hook->description.space,
                         .stepped = step != INT64_MIN,
                         .step = step == INT64_MIN ? 0 : step};
  tug_channel_send(&hook->channel, peer, TUG_QUERY, &summary);
}

/* A run can end just after it has accepted a successor, which must still write the frames that are
 * in the rings. The hook keeps those until the sidecar leaves, but not the engine's own arrays. */
static bool has_last_frames(const tug_attachment *attachment) {
  return attachment->closure == TUG_ENDED && atomic_load(&attachment->view.header->started) &&
         !tug_attachment_lends_arrays(attachment);
}

static void layout(tug_hook *hook) {
  tug_attachment *attachment = own_attachment(hook);
  if (hook->refusal.status != TUG_OK) {
    tug_hook_send(hook, TUG_REFUSAL, &hook->refusal);
  } else if (attachment && !tug_link_is_open(attachment) && !has_last_frames(attachment)) {
    tug_refusal refusal = {TUG_ERROR_LOST, "the simulation has closed the link"};
    tug_hook_send(hook, TUG_REFUSAL, &refusal);
  } else if (attachment &&
             (attachment->loan == TUG_ARRAYS_EXPORTED || attachment->loan == TUG_ARRAYS_LENT)) {
    attachment->loan = TUG_ARRAYS_LENT;
    tug_hook_send(hook, TUG_LAYOUT, &attachment->layout);
  } else {
    tug_hook_send(hook, TUG_NOT_YET, NULL);
  }
}

static void take_reply(tug_attachment *attachment, const tug_notice *reply) {
  tug_link_count_replies(attachment);
  if (tug_link_is_open(attachment) && reply->sequence == attachment->applied + 1 &&
      reply->sequence <= attachment->posted)
    tug_link_commit(attachment->view.header, reply->sequence);
}

static tug_status handle(tug_hook *hook, const tug_message *message, tug_error *error) {
  tug_attachment *attachment = own_attachment(hook);
  switch (message->header.type) {
  case TUG_HELLO:
    hello(hook);
    return TUG_OK;
  case TUG_ATTACH:
    return attach(hook, &message->body.plan, error);
  case TUG_LAYOUT:
    layout(hook);
    return TUG_OK;
  case TUG_REPLY:
    if (attachment)
      take_reply(attachment, &message->body.notice);
    return TUG_OK;
  case TUG_RELEASE:
    if (attachment)
      tug_link_return_arrays(attachment);
    tug_hook_send(hook, TUG_RELEASE, NULL);
    return TUG_OK;
  case TUG_REPLACE:
    return replace(hook, &message->body.plan, error);
  case TUG_DETACH:
    detach(hook);
    return TUG_OK;
  default:
    return TUG_FAIL(error, TUG_ERROR_RUNTIME, "the hook knows no message of type %u",
                    message->header.type);
  }
}

static tug_status receive(tug_hook *hook, tug_receipt receipt, const tug_peer *peer,
                          const tug_message *message, tug_error *error) {
  if (receipt == TUG_MALFORMED)
    return TUG_FAIL(error, TUG_ERROR_RUNTIME, "the hook got a malformed message");
  if (receipt == TUG_OTHER_VERSION)
    return TUG_FAIL(error, TUG_ERROR_RUNTIME,
                    "the hook in '%s' speaks protocol version %d, not %u; use the mdtug release "
                    "that the engine was built with",
                    hook->name, TUG_PROTOCOL_VERSION, message->header.version);
  if (message->header.type == TUG_QUERY) {
    answer_query(hook, peer);
    return TUG_OK;
  }
  if (!tug_peer_equal(peer, &hook->peer)) {
    if (message->header.type != TUG_HELLO)
      return TUG_OK; /* it was sent by a sidecar that has since died */
    if (!tug_folder_peer_alive(&hook->folder))
      return TUG_FAIL(error, TUG_ERROR_RUNTIME, "a sidecar must hold the lock before its hello");
    tug_requests_forget_sidecar(hook); /* the newcomer has the lock, so its predecessor is dead */
    hook->peer = *peer;
  }
  return handle(hook, message, error);
}

void tug_requests_answer(tug_hook *hook, tug_receipt receipt, const tug_peer *peer,
                         const tug_message *message) {
  tug_error error;
  tug_status status = receive(hook, receipt, peer, message, &error);
  if (status != TUG_OK) {
    tug_refusal refusal = tug_refusal_of(status, &error);
    tug_channel_send(&hook->channel, peer, TUG_REFUSAL, &refusal);
  }
}
