#include "hook/core/hook_state.h"

#include <sys/eventfd.h>

tug_status tug_hook_each_domain(tug_hook *hook, tug_domain_work *work, void *argument,
                                tug_error *error) {
  for (int32_t d = 0; d < hook->options.domain_count; d++) {
    hook->memory->enter(hook->domains[d].gpu.context);
    tug_status status = work(hook, d, argument, error);
    hook->memory->leave();
    TUG_TRY(status);
  }
  return TUG_OK;
}

void tug_hook_send(tug_hook *hook, tug_message_type type, const void *body) {
  if (!hook->peer.size)
    return;
  tug_channel_send(&hook->channel, &hook->peer, type, body);
  /* Sending can swallow the edge by which ZeroMQ would have woken the service thread. */
  if (tug_channel_poll(&hook->channel, 0))
    eventfd_write(hook->wakeup, 1);
}
