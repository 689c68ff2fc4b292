#include "hook/core/process.h"

#include "hook/core/link_state.h"

#include <string.h>

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static tug_hook *hooks;

static void lock(void) {
  pthread_mutex_lock(&mutex);
}

static void unlock(void) {
  pthread_mutex_unlock(&mutex);
}

/* Makes the child's copy a hook that no sidecar can reach. Threads that the child lacks may have
 * held its locks, so those are made anew. The attachment is the parent's to free. */
static void cut_off(tug_hook *hook) {
  pthread_mutex_init(&hook->mutex, NULL);
  tug_log_open(&hook->log, hook->name, &hook->options);
  bool biased = tug_link_is_in_use(hook->attachment) && hook->attachment->plan.capacity;
  hook->forked_from_bias = biased || hook->wait_s > 0;
  hook->attachment = NULL;
  hook->requested = false;
  hook->peer.size = 0;
  hook->wait_s = 0;
  if (hook->phase == TUG_POSTED)
    hook->phase = TUG_POSTED_ALONE;
  for (tug_allocation *allocation = hook->allocations; allocation; allocation = allocation->next)
    tug_block_make_private(&hook->folder, &allocation->block);
}

static void cut_off_all(void) {
  for (; hooks; hooks = hooks->next_in_process)
    cut_off(hooks);
  unlock();
}

static void watch_forks(void) {
  pthread_atfork(lock, unlock, cut_off_all);
}

void tug_process_add(tug_hook *hook) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, watch_forks);
  lock();
  hook->next_in_process = hooks;
  hooks = hook;
  unlock();
}

void tug_process_remove(tug_hook *hook) {
  lock();
  tug_hook **place = &hooks;
  while (*place && *place != hook)
    place = &(*place)->next_in_process;
  if (*place)
    *place = hook->next_in_process;
  unlock();
}

bool tug_process_has_name(const char *name) {
  lock();
  const tug_hook *hook = hooks;
  while (hook && strcmp(hook->name, name) != 0)
    hook = hook->next_in_process;
  unlock();
  return hook != NULL;
}
