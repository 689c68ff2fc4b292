#include "hook/core/service.h"

#include "hook/base/thread.h"
#include "hook/core/link_state.h"
#include "hook/core/requests.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

enum { WATCH_MS = 20, MESSAGES_PER_TURN = 16 };

/* Returns how long the thread may sleep, in ms; -1 is until woken. */
static int take_turn(tug_hook *hook) {
  tug_message message;
  tug_peer peer;
  int count = 0;
  for (; count < MESSAGES_PER_TURN; count++) {
    tug_receipt receipt = tug_channel_receive(&hook->channel, &peer, &message);
    if (receipt == TUG_NOTHING)
      break;
    tug_requests_answer(hook, receipt, &peer, &message);
  }
  if (hook->peer.size && !tug_folder_peer_alive(&hook->folder))
    tug_requests_forget_sidecar(hook);
  if (hook->attachment)
    tug_link_check_deadline(hook);
  if (count == MESSAGES_PER_TURN)
    return 0;
  return hook->peer.size || tug_link_is_open(hook->attachment) ? WATCH_MS : -1;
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
  TUG_TRY(tug_thread_start(serve, hook, &hook->service, error));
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
