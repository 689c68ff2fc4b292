/* The service thread: it answers the sidecar, and notices when it dies or is late. */
#include "hook/core/hook_state.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

enum { WATCH_MS = 20, MESSAGES_PER_TURN = 16 };

void tug_service_send(tug_hook *hook, tug_message_type type, const void *body) {
  if (!hook->peer.size)
    return;
  tug_channel_send(&hook->channel, &hook->peer, type, body);
  if (tug_channel_poll(&hook->channel, 0))
    eventfd_write(hook->wakeup, 1);
}

static bool is_open(const tug_hook *hook) {
  return hook->attachment && hook->attachment->closure == TUG_OPEN;
}

static void forget_sidecar(tug_hook *hook) {
  hook->peer.size = 0;
  hook->requested = false;
  hook->refusal.status = TUG_OK;
  if (hook->attachment)
    tug_loss_sidecar_gone(hook);
}

static void hello(tug_hook *hook) {
  tug_description description = hook->description;
  if (is_open(hook)) {
    tug_loss_save_state(hook);
    description.flags |= TUG_ENGINE_WAITING;
    description.plan = hook->attachment->plan;
  }
  description.state = hook->state.handle;
  tug_service_send(hook, hook->described ? TUG_HELLO : TUG_NOT_YET, &description);
}

static bool plan_is_valid(const tug_plan *plan, const tug_description *engine) {
  bool one_gpu = !(engine->flags & TUG_ENGINE_SEVERAL_GPUS);
  return (plan->placement == TUG_MAILBOX || (plan->placement == TUG_IN_PLACE && one_gpu)) &&
         (plan->signal == TUG_ZMQ || plan->signal == TUG_DOORBELL) &&
         plan->on_loss >= TUG_LOSS_WAIT && plan->on_loss <= TUG_LOSS_STOP &&
         (plan->fields & TUG_FIELD_POSITIONS) && plan->capacity >= 0 &&
         plan->capacity <= engine->atom_count && plan->state_bytes <= TUG_MAX_STATE_BYTES &&
         plan->stream_count <= TUG_MAX_STREAMS && plan->center_count >= 0 &&
         plan->center_count <= (plan->placement == TUG_MAILBOX ? TUG_MAX_CENTERS : 0) &&
         plan->center_count <= plan->capacity &&
         (plan->snapshot_space == TUG_HOST || (plan->snapshot_space == engine->space && one_gpu)) &&
         plan->timeout_s > 0 && isfinite(plan->timeout_s);
}

static bool same_plan(const tug_plan *a, const tug_plan *b) {
  return memcmp(a, b, offsetof(tug_plan, timeout_s)) == 0 && a->timeout_s == b->timeout_s;
}

static tug_status attach(tug_hook *hook, const tug_plan *plan, tug_error *error) {
  tug_attachment *attachment = hook->attachment;
  tug_acceptance acceptance = {0};
  if (!hook->described || !plan_is_valid(plan, &hook->description) || hook->requested ||
      (attachment && !attachment->orphaned))
    return TUG_FAIL(error, TUG_ERROR_RUNTIME, "the hook cannot serve this sidecar's plan");
  if (is_open(hook)) {
    tug_loss_count_replies(attachment);
    acceptance.resumed = plan->resume && same_plan(plan, &attachment->plan);
    if (!acceptance.resumed && attachment->applied < attachment->posted)
      return TUG_FAIL(
          error, TUG_ERROR_INPUT,
          "'%s' is holding a step for a lost sidecar, and only one with the same clients "
          "and top-level settings can answer it",
          hook->name);
  }
  if (acceptance.resumed) {
    attachment->orphaned = false;
    attachment->watched = 0;
    acceptance.answered = attachment->applied;
    acceptance.posted = attachment->posted;
    tug_hook_log(hook, "a sidecar has taken over, and no step was missed");
  } else {
    if (attachment)
      tug_loss_close(hook, TUG_DETACHED);
    hook->request = *plan;
    hook->requested = true;
  }
  tug_service_send(hook, TUG_ATTACH, &acceptance);
  return TUG_OK;
}

/* The attachment of the sidecar that is talking, as opposed to a predecessor's. */
static tug_attachment *own_attachment(const tug_hook *hook) {
  return hook->attachment && !hook->attachment->orphaned ? hook->attachment : NULL;
}

static tug_status replace(tug_hook *hook, const tug_plan *plan, tug_error *error) {
  tug_attachment *attachment = own_attachment(hook);
  if (attachment)
    tug_loss_count_replies(attachment);
  if (!attachment || !is_open(hook) || attachment->applied < attachment->posted ||
      !plan_is_valid(plan, &hook->description))
    return TUG_FAIL(error, TUG_ERROR_RUNTIME, "the hook cannot change this sidecar's plan");
  tug_loss_close(hook, TUG_REPLACED);
  tug_loss_sidecar_gone(hook);
  hook->request = *plan;
  hook->requested = true;
  tug_service_send(hook, TUG_REPLACE, &(tug_acceptance){0});
  return TUG_OK;
}

static void detach(tug_hook *hook) {
  tug_attachment *attachment = hook->attachment;
  hook->requested = false;
  if (own_attachment(hook))
    tug_loss_close(hook, TUG_DETACHED);
  else if (attachment && attachment->closure == TUG_REPLACED)
    attachment->closure = TUG_DETACHED;
  tug_service_send(hook, TUG_DETACH, NULL);
}

static void answer_query(tug_hook *hook, const tug_peer *peer) {
  int64_t step = hook->step;
  tug_summary summary = {.process = hook->process,
                         .atom_count = hook->options.atom_count,
                         .space = hook->description.space,
                         .stepped = step != INT64_MIN,
                         .step = step == INT64_MIN ? 0 : step};
  tug_channel_send(&hook->channel, peer, TUG_QUERY, &summary);
}

static void layout(tug_hook *hook) {
  tug_attachment *attachment = own_attachment(hook);
  if (hook->refusal.status != TUG_OK) {
    tug_service_send(hook, TUG_REFUSAL, &hook->refusal);
  } else if (attachment && attachment->closure != TUG_OPEN) {
    tug_refusal refusal = {TUG_ERROR_LOST, "the simulation has closed the link"};
    tug_service_send(hook, TUG_REFUSAL, &refusal);
  } else if (attachment && attachment->exported) {
    attachment->lent = true;
    tug_service_send(hook, TUG_LAYOUT, &attachment->layout);
  } else {
    tug_service_send(hook, TUG_NOT_YET, NULL);
  }
}

static void take_reply(tug_attachment *attachment, const tug_notice *reply) {
  tug_loss_count_replies(attachment);
  if (attachment->closure == TUG_OPEN && reply->sequence == attachment->applied + 1 &&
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
      attachment->lent = false;
    tug_service_send(hook, TUG_RELEASE, NULL);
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
      return TUG_OK; /* the last words of a sidecar that is gone */
    if (!tug_folder_peer_alive(&hook->folder))
      return TUG_FAIL(error, TUG_ERROR_RUNTIME, "a sidecar must hold the lock before its hello");
    forget_sidecar(hook); /* the newcomer has the lock, so its predecessor is dead */
    hook->peer = *peer;
  }
  return handle(hook, message, error);
}

/* Returns how long the thread may sleep, in ms; -1 is until woken. */
static int take_turn(tug_hook *hook) {
  tug_message message;
  tug_peer peer;
  int count = 0;
  for (tug_receipt receipt; count < MESSAGES_PER_TURN &&
                            (receipt = tug_channel_receive(&hook->channel, &peer, &message));
       count++) {
    tug_error error;
    tug_status status = receive(hook, receipt, &peer, &message, &error);
    if (status != TUG_OK) {
      tug_refusal refusal = tug_refusal_of(status, &error);
      tug_channel_send(&hook->channel, &peer, TUG_REFUSAL, &refusal);
    }
  }
  if (hook->peer.size && !tug_folder_peer_alive(&hook->folder))
    forget_sidecar(hook);
  if (hook->attachment)
    tug_loss_check_deadline(hook);
  return count == MESSAGES_PER_TURN ? 0 : hook->peer.size || is_open(hook) ? WATCH_MS : -1;
}

static void *serve(void *argument) {
  tug_hook *hook = argument;
  pthread_mutex_lock(&hook->mutex);
  struct pollfd sources[] = {{.fd = hook->wakeup, .events = POLLIN},
                             {.fd = tug_channel_descriptor(&hook->channel), .events = POLLIN}};
  while (!hook->stopping) {
    int sleep_ms = take_turn(hook);
    pthread_mutex_unlock(&hook->mutex);
    eventfd_t ignored;
    if (poll(sources, 2, sleep_ms) > 0 && sources[0].revents)
      eventfd_read(hook->wakeup, &ignored);
    pthread_mutex_lock(&hook->mutex);
  }
  pthread_mutex_unlock(&hook->mutex);
  return NULL;
}

tug_status tug_service_start(tug_hook *hook, tug_error *error) {
  hook->wakeup = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
  if (hook->wakeup < 0)
    return TUG_FAIL(error, TUG_ERROR_RUNTIME, "cannot make an eventfd: %s", strerror(errno));
  TUG_TRY(tug_channel_open(&hook->folder, &hook->channel, error));
  /* Signals are the engine's business, so the thread starts with all of them blocked. */
  sigset_t all, engines;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &engines);
  int failure = pthread_create(&hook->service, NULL, serve, hook);
  pthread_sigmask(SIG_SETMASK, &engines, NULL);
  if (failure)
    return TUG_FAIL(error, TUG_ERROR_RUNTIME, "cannot start a thread: %s", strerror(failure));
  hook->serving = true;
  return TUG_OK;
}

void tug_service_stop(tug_hook *hook) {
  if (hook->serving) {
    pthread_mutex_lock(&hook->mutex);
    hook->stopping = true;
    pthread_mutex_unlock(&hook->mutex);
    eventfd_write(hook->wakeup, 1);
    pthread_join(hook->service, NULL);
  }
  tug_channel_close(&hook->channel);
  if (hook->wakeup >= 0)
    close(hook->wakeup);
}
