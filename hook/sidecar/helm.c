#include "hook/sidecar/helm.h"

/* These two need the mutex. */
static void publish(tug_helm *helm) {
  if (!helm->header)
    return;
  atomic_store(&helm->header->paused, helm->holds > 0);
  if (helm->killed)
    atomic_store(&helm->header->killed, 1);
  helm->killed = false;
  tug_bell_ring(&helm->header->for_engine);
}

static void publish_paces(const tug_pacing *pacing) {
  for (int p = 0; pacing->ring && p < TUG_PACES; p++) {
    const tug_pace *pace = &pacing->paces[p];
    atomic_store(&pacing->ring->paces[p], pace->lossless ? pace->every : -pace->every);
  }
}

static void change(tug_helm *helm, int holds, bool kill) {
  pthread_mutex_lock(&helm->mutex);
  helm->holds += holds;
  helm->killed |= kill;
  publish(helm);
  pthread_mutex_unlock(&helm->mutex);
}

void tug_helm_hold(tug_helm *helm) {
  change(helm, 1, false);
}

void tug_helm_release(tug_helm *helm) {
  change(helm, -1, false);
}

void tug_helm_beat(tug_helm *helm) {
  pthread_mutex_lock(&helm->mutex);
  if (helm->header)
    atomic_fetch_add(&helm->header->heartbeat, 1);
  pthread_mutex_unlock(&helm->mutex);
}

void tug_helm_kill(tug_helm *helm) {
  change(helm, 0, true);
}

int64_t tug_helm_step(tug_helm *helm) {
  pthread_mutex_lock(&helm->mutex);
  int64_t step = helm->header ? atomic_load(&helm->header->step) : 0;
  pthread_mutex_unlock(&helm->mutex);
  return step;
}

bool tug_helm_is_leaving(tug_helm *helm) {
  return helm->leaving;
}

void tug_helm_pace(tug_helm *helm, tug_pacing *pacing, int index, tug_pace pace) {
  pthread_mutex_lock(&helm->mutex);
  pacing->paces[index] = pace;
  publish_paces(pacing);
  pthread_mutex_unlock(&helm->mutex);
}

void tug_helm_connect(tug_helm *helm, tug_link_header *header) {
  pthread_mutex_lock(&helm->mutex);
  helm->header = header;
  publish(helm);
  pthread_mutex_unlock(&helm->mutex);
}

void tug_helm_connect_pacing(tug_helm *helm, tug_pacing *pacing, tug_frame_ring *ring) {
  pthread_mutex_lock(&helm->mutex);
  pacing->ring = ring;
  publish_paces(pacing);
  pthread_mutex_unlock(&helm->mutex);
}
