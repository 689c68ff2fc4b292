/* Frames on their way to viewers. The observer encodes each once, and the network thread sends it.
 * Neither holds the lock while it copies. */
#include "hook/base/log.h"
#include "hook/base/wait.h"
#include "hook/sidecar/clients/stream/imd/state.h"

#include <sys/eventfd.h>
#include <sys/socket.h>

static bool is_due(const tug_viewer *viewer, int64_t step) {
  return viewer->every && step % viewer->every == 0;
}

static void count_drop(tug_imd *server, tug_viewer *viewer) {
  viewer->dropped++;
  server->dropped++;
}

bool tug_imd_wants(tug_imd *server, int64_t step) {
  bool wanted = false;
  pthread_mutex_lock(&server->lock);
  for (int i = 0; i < TUG_IMD_MAX_VIEWERS; i++)
    wanted |= is_due(&server->viewers[i], step);
  pthread_mutex_unlock(&server->lock);
  return wanted;
}

/* A long wait takes a hold, or the engine would take the sidecar for hung. The network thread ends
 * it, by sending a frame or by dropping the viewer. */
static void await_room(tug_imd *server, const tug_viewer *viewer, int64_t step) {
  tug_run_control *run_control = server->setup.run_control;
  bool holding = false;
  while (is_due(viewer, step) && viewer->queued == TUG_IMD_QUEUE &&
         !tug_run_control_is_leaving(run_control)) {
    struct timespec until = tug_duration(tug_now() + TUG_WAIT_SLICE_S);
    if (!pthread_cond_clockwait(&server->room, &server->lock, CLOCK_MONOTONIC, &until) || holding)
      continue;
    holding = true;
    tug_run_control_hold(run_control);
    if (!server->ever_full)
      tug_note("%s holds the run for a viewer that is behind, so as to lose no frame",
               server->setup.client->label);
    server->ever_full = true;
  }
  if (holding)
    tug_run_control_release(run_control);
}

/* A full queue gives up its last frame, of which nothing has been sent, for the newer one. */
static void enqueue(tug_imd *server, tug_viewer *viewer, tug_parcel *parcel) {
  if (viewer->muted) {
    count_drop(server, viewer);
    return;
  }
  if (viewer->queued == TUG_IMD_QUEUE) {
    viewer->queue[--viewer->queued]->users--;
    count_drop(server, viewer);
  }
  viewer->queue[viewer->queued++] = parcel;
  parcel->users++;
}

void tug_imd_send(tug_imd *server, const tug_snapshot *snapshot) {
  tug_viewer *end = server->viewers + TUG_IMD_MAX_VIEWERS;
  tug_parcel *parcel = server->parcels;
  pthread_mutex_lock(&server->lock);
  for (tug_viewer *viewer = server->viewers; viewer < end && server->setup.settings->wait; viewer++)
    await_room(server, viewer, snapshot->evaluation->step);
  while (parcel->users)
    parcel++;
  pthread_mutex_unlock(&server->lock);

  parcel->bytes = tug_imd_put_frame(&server->setup.format, snapshot, parcel->data);

  pthread_mutex_lock(&server->lock);
  for (tug_viewer *viewer = server->viewers; viewer < end; viewer++)
    if (is_due(viewer, snapshot->evaluation->step))
      enqueue(server, viewer, parcel);
  pthread_mutex_unlock(&server->lock);
  eventfd_write(server->wake, 1);
}

/* Takes the first frame off the queue if `done`, and returns the one that is first then. */
static const tug_parcel *advance(tug_imd *server, tug_viewer *viewer, bool done) {
  pthread_mutex_lock(&server->lock);
  if (done) {
    viewer->queue[0]->users--;
    viewer->queued--;
    for (int i = 0; i < viewer->queued; i++)
      viewer->queue[i] = viewer->queue[i + 1];
    pthread_cond_signal(&server->room);
  }
  const tug_parcel *first = viewer->queued ? viewer->queue[0] : NULL;
  pthread_mutex_unlock(&server->lock);
  return first;
}

void tug_viewer_flush(tug_imd *server, tug_viewer *viewer) {
  const tug_parcel *parcel = advance(server, viewer, false);
  for (int turn = 0; parcel && turn < TUG_IMD_QUEUE; turn++) {
    ssize_t sent = send(viewer->socket, parcel->data + viewer->head_sent,
                        parcel->bytes - viewer->head_sent, MSG_NOSIGNAL);
    /* A broken connection is left for reading to find, after the viewer's last requests. */
    if (sent < 0)
      return;
    viewer->sent_bytes += sent;
    viewer->head_sent += (size_t)sent;
    if (viewer->head_sent < parcel->bytes)
      return;
    viewer->head_sent = 0;
    viewer->sent_frames++;
    server->sent++;
    parcel = advance(server, viewer, true);
  }
}

void tug_viewer_discard(tug_imd *server, tug_viewer *viewer) {
  pthread_mutex_lock(&server->lock);
  viewer->every = 0;
  while (viewer->queued) {
    viewer->queue[--viewer->queued]->users--;
    count_drop(server, viewer);
  }
  pthread_cond_signal(&server->room);
  pthread_mutex_unlock(&server->lock);
}
