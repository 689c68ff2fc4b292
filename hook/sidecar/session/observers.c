/* The thread that takes snapshots from their rings, outside the lockstep. */
#include "hook/base/clock.h"
#include "hook/base/thread.h"
#include "hook/sidecar/session/session.h"

static const double SLICE_S = 0.05;

static tug_status take_frame(tug_session *session, uint32_t index, const tug_snapshot *space,
                             tug_error *error) {
  tug_link_header *header = session->view.header;
  tug_frame_ring *ring = &header->frames[index];
  tug_client *client = session->clients.observers[index];
  uint32_t taken = atomic_load(&ring->taken);
  tug_frame_slot slot = ring->slots[taken % TUG_FRAME_RING];
  tug_frame_view view =
      tug_link_frame(&session->plan, session->engine.atom_count, session->snapshots, index, taken);
  tug_snapshot frame = {
      .event = &slot.event,
      .due = slot.due,
      .positions = view.positions,
      .velocities = view.velocities,
      .forces = view.forces,
      .energies = session->plan.frame_fields[index] & TUG_FIELD_ENERGIES ? &slot.energies : NULL,
      .memory = space->memory,
      .stream = space->stream};
  tug_status status = tug_client_blame(client, client->type->observe(client, &frame, error), error);
  TUG_TRY(status);
  memcpy(ring->marks[(taken + 1) % 2], client->marks, sizeof client->marks);
  atomic_store(&ring->taken, taken + 1);
  tug_bell_ring(&header->for_engine);
  return TUG_OK;
}

static tug_status observe(tug_session *session, const tug_snapshot *space, tug_error *error) {
  tug_link_header *header = session->view.header;
  for (double idle_since = tug_now();;) {
    uint32_t seen = tug_bell_read(&header->for_streams);
    bool stopping = session->stopping;
    /* A dead engine's GPU memory must not be touched. */
    if ((stopping && !session->draining) ||
        tug_connection_check(&session->connection, NULL) != TUG_OK)
      return TUG_OK;
    bool posted = false, took = false;
    for (uint32_t s = 0; s < session->plan.stream_count; s++) {
      tug_frame_ring *ring = &header->frames[s];
      uint32_t taken = atomic_load(&ring->taken);
      if (atomic_load(&ring->posted) == taken)
        continue;
      posted = true;
      if (!tug_link_ready(ring->ready, session->engine.domain_count, (uint64_t)taken + 1))
        continue;
      TUG_TRY(take_frame(session, s, space, error));
      took = true;
    }
    if (stopping && (!posted || (!took && tug_now() - idle_since > session->plan.timeout_s)))
      return TUG_OK;
    if (!posted)
      tug_bell_wait(&header->for_streams, seen, 0, SLICE_S);
    if (took || !posted)
      idle_since = tug_now();
    else
      tug_sleep(fmin(5e-5 + (tug_now() - idle_since) / 10, SLICE_S));
  }
}

static tug_status open_and_observe(tug_session *session, tug_error *error) {
  tug_snapshot frame = {.memory = &tug_host_memory};
  if (session->plan.snapshot_space == TUG_HOST)
    return observe(session, &frame, error);
  const tug_gpu *gpu;
  TUG_TRY(tug_gpu_get(&gpu, error));
  TUG_TRY(gpu->open(session->engine.gpu_uuid, &frame.stream, error));
  frame.memory = &gpu->memory;
  tug_status status = observe(session, &frame, error);
  gpu->close(frame.stream);
  return status;
}

static void *run(void *argument) {
  tug_session *session = argument;
  session->observers_status = open_and_observe(session, &session->observers_error);
  session->observers_failed = session->observers_status != TUG_OK;
  return NULL;
}

tug_status tug_observers_start(tug_session *session, tug_error *error) {
  if (!session->plan.stream_count)
    return TUG_OK;
  session->stopping = false;
  TUG_TRY(tug_thread_start(run, session, &session->observers, error));
  session->observing = true;
  return TUG_OK;
}

tug_status tug_observers_stop(tug_session *session, bool drain, tug_error *error) {
  if (!session->observing)
    return TUG_OK;
  session->observing = false;
  session->draining = drain;
  session->stopping = true;
  tug_bell_ring(&session->view.header->for_streams);
  /* The last frames may wait for a viewer, but not for ever. */
  for (double since = tug_now(); pthread_tryjoin_np(session->observers, NULL) != 0; tug_sleep(1e-3))
    if (!drain || tug_connection_is_ending(&session->connection) ||
        tug_now() - since > session->plan.timeout_s)
      session->run_control.leaving = true;
  if (session->observers_status != TUG_OK && error)
    *error = session->observers_error;
  return session->observers_status;
}
