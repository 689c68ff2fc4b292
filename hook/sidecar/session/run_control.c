#include "hook/sidecar/clients/run_control.h"

#include "ipc/link.h"

_Static_assert(+TUG_OBSERVER_PACES == TUG_PACES, "the link holds each pace");

/* These two need the mutex. */
static void publish(tug_run_control *run_control) {
  if (!run_control->header)
    return;
  atomic_store(&run_control->header->paused, run_control->holds > 0);
  if (run_control->killed)
    atomic_store(&run_control->header->killed, 1);
  run_control->killed = false;
  tug_bell_ring(&run_control->header->for_engine);
}

static void publish_paces(const tug_pacing *pacing) {
  for (int p = 0; pacing->ring && p < TUG_PACES; p++) {
    const tug_pace *pace = &pacing->paces[p];
    atomic_store(&pacing->ring->paces[p], pace->lossless ? pace->every : -pace->every);
  }
}

static void change(tug_run_control *run_control, int holds, bool kill) {
  pthread_mutex_lock(&run_control->mutex);
  run_control->holds += holds;
  run_control->killed |= kill;
  publish(run_control);
  pthread_mutex_unlock(&run_control->mutex);
}

void tug_run_control_hold(tug_run_control *run_control) {
  change(run_control, 1, false);
}

void tug_run_control_release(tug_run_control *run_control) {
  change(run_control, -1, false);
}

void tug_run_control_beat(tug_run_control *run_control) {
  pthread_mutex_lock(&run_control->mutex);
  if (run_control->header)
    atomic_fetch_add(&run_control->header->heartbeat, 1);
  pthread_mutex_unlock(&run_control->mutex);
}

void tug_run_control_kill(tug_run_control *run_control) {
  change(run_control, 0, true);
}

int64_t tug_run_control_step(tug_run_control *run_control) {
  pthread_mutex_lock(&run_control->mutex);
  int64_t step = run_control->header ? atomic_load(&run_control->header->step) : 0;
  pthread_mutex_unlock(&run_control->mutex);
  return step;
}

bool tug_run_control_is_leaving(tug_run_control *run_control) {
  return run_control->leaving || (run_control->interrupted && *run_control->interrupted);
}

tug_run_wishes tug_run_control_wishes(tug_run_control *run_control) {
  pthread_mutex_lock(&run_control->mutex);
  tug_run_wishes wishes = {run_control->holds > 0, run_control->killed};
  pthread_mutex_unlock(&run_control->mutex);
  return wishes;
}

unsigned tug_run_control_due(tug_run_control *run_control, const tug_pacing *pacing, int64_t step) {
  unsigned due = 0;
  pthread_mutex_lock(&run_control->mutex);
  for (int p = 0; p < TUG_PACES; p++)
    due |= pacing->paces[p].every && step % pacing->paces[p].every == 0 ? 1U << p : 0;
  pthread_mutex_unlock(&run_control->mutex);
  return due;
}

void tug_run_control_pace(tug_run_control *run_control, tug_pacing *pacing, int index,
                          tug_pace pace) {
  pthread_mutex_lock(&run_control->mutex);
  pacing->paces[index] = pace;
  publish_paces(pacing);
  pthread_mutex_unlock(&run_control->mutex);
}

void tug_run_control_connect(tug_run_control *run_control, tug_link_header *header) {
  pthread_mutex_lock(&run_control->mutex);
  run_control->header = header;
  publish(run_control);
  pthread_mutex_unlock(&run_control->mutex);
}

void tug_run_control_connect_pacing(tug_run_control *run_control, tug_pacing *pacing,
                                    tug_frame_ring *ring) {
  pthread_mutex_lock(&run_control->mutex);
  pacing->ring = ring;
  publish_paces(pacing);
  pthread_mutex_unlock(&run_control->mutex);
}
