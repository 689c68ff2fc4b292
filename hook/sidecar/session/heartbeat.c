#include "hook/sidecar/session/heartbeat.h"

#include "hook/base/thread.h"
#include "hook/base/wait.h"

static void *beat(void *argument) {
  tug_heartbeat *heartbeat = argument;
  tug_stopwatch watch = {0};
  while (tug_bell_read(&heartbeat->stop) == 0 && tug_stopwatch_read(&watch) < TUG_LONGEST_SETUP_S) {
    atomic_fetch_add(&heartbeat->header->heartbeat, 1);
    tug_bell_wait(&heartbeat->stop, 0, 0, TUG_WAIT_SLICE_S);
  }
  return NULL;
}

tug_status tug_heartbeat_start(tug_heartbeat *heartbeat, const tug_folder *folder,
                               const tug_handle *link, tug_error *error) {
  *heartbeat = (tug_heartbeat){0};
  void *header;
  tug_status status = tug_mappings_open(&heartbeat->mappings, folder, link, sizeof(tug_link_header),
                                        &header, error);
  heartbeat->header = header;
  if (status == TUG_OK)
    status = tug_thread_start(beat, heartbeat, &heartbeat->thread, error);
  if (status != TUG_OK)
    tug_mappings_close(&heartbeat->mappings);
  return status;
}

void tug_heartbeat_stop(tug_heartbeat *heartbeat) {
  tug_bell_ring(&heartbeat->stop);
  pthread_join(heartbeat->thread, NULL);
  tug_mappings_close(&heartbeat->mappings);
}
