#include "hook/sidecar/session/observers.h"

#include "hook/base/log.h"
#include "hook/base/thread.h"
#include "hook/base/wait.h"

#include <inttypes.h>

static tug_status take_frame(tug_observers *self, uint32_t index, const tug_snapshot *space,
                             tug_error *error) {
  tug_link_header *header = self->link->view.header;
  tug_frame_ring *ring = &header->frames[index];
  tug_client *client = self->clients->observers[index];
  uint32_t taken = atomic_load(&ring->taken);
  tug_frame_slot slot = ring->slots[taken % TUG_FRAME_RING];
  tug_frame_view view = tug_frames_view(&self->link->plan, self->link->engine->atom_count,
                                        self->link->snapshots, index, taken);
  tug_evaluation evaluation = tug_step_history_classify(&(tug_step_history){0}, &slot.event);
  tug_span spans[TUG_MAX_SPANS];
  tug_snapshot snapshot = {
      .evaluation = &evaluation,
      .due = slot.due,
      .positions = view.positions,
      .velocities = view.velocities,
      .forces = view.forces,
      .energies = self->link->plan.frame_fields[index] & TUG_FIELD_ENERGIES ? &slot.energies : NULL,
      .memory = space->memory,
      .stream = space->stream,
      .spans = spans,
      .span_count =
          tug_frames_spans(&self->link->plan, self->link->engine->atom_count, index, spans),
      .copy_first = self->link->frame_path == TUG_FRAMES_COPY};
  tug_status status =
      tug_client_blame(client, client->type->observer.observe(client, &snapshot, error), error);
  TUG_TRY(status);
  /* Only now may the slot be freed: if this sidecar dies sooner, its successor writes the frame. */
  memcpy(ring->marks[(taken + 1) % 2], client->observing.marks, sizeof client->observing.marks);
  atomic_store(&ring->taken, taken + 1);
  tug_bell_ring(&header->for_engine);
  return TUG_OK;
}

/* Shared memory outlives the engine, but a dead engine's GPU memory must not be touched. */
static tug_status take_last_frames(tug_observers *self, const tug_snapshot *space,
                                   tug_error *error) {
  for (uint32_t s = 0; s < self->link->plan.stream_count; s++) {
    tug_frame_ring *ring = &self->link->view.header->frames[s];
    for (uint32_t next = atomic_load(&ring->taken); next != atomic_load(&ring->posted); next++) {
      if (self->link->plan.snapshot_space != TUG_HOST ||
          !tug_link_ready(ring->ready, self->link->engine->domain_count, (uint64_t)next + 1)) {
        tug_note("warning: %s: the frames from step %" PRId64 " on were lost with the engine",
                 self->clients->observers[s]->label, ring->slots[next % TUG_FRAME_RING].event.step);
        break;
      }
      TUG_TRY(take_frame(self, s, space, error));
    }
  }
  return TUG_OK;
}

static tug_status observe(tug_observers *self, const tug_snapshot *space, tug_error *error) {
  tug_link_header *header = self->link->view.header;
  for (double idle_since = tug_now();;) {
    uint32_t seen = tug_bell_read(&header->for_streams);
    bool stopping = self->stopping;
    if (tug_connection_check(self->link->connection, NULL) != TUG_OK)
      return take_last_frames(self, space, error);
    if (stopping && !self->draining)
      return TUG_OK;
    bool posted = false, took = false;
    for (uint32_t s = 0; s < self->link->plan.stream_count; s++) {
      tug_frame_ring *ring = &header->frames[s];
      uint32_t taken = atomic_load(&ring->taken);
      if (atomic_load(&ring->posted) == taken)
        continue;
      posted = true;
      if (!tug_link_ready(ring->ready, self->link->engine->domain_count, (uint64_t)taken + 1))
        continue;
      TUG_TRY(take_frame(self, s, space, error));
      took = true;
    }
    if (stopping && (!posted || (!took && tug_now() - idle_since > self->link->plan.timeout_s)))
      return TUG_OK;
    if (!posted)
      tug_bell_wait(&header->for_streams, seen, 0, TUG_WAIT_SLICE_S);
    if (took || !posted)
      idle_since = tug_now();
    else
      tug_sleep(fmin(5e-5 + (tug_now() - idle_since) / 10, TUG_WAIT_SLICE_S));
  }
}

static tug_status open_and_observe(tug_observers *self, tug_error *error) {
  tug_snapshot space = {.memory = &tug_host_memory};
  if (self->link->plan.snapshot_space == TUG_HOST)
    return observe(self, &space, error);
  const tug_gpu *gpu;
  TUG_TRY(tug_gpu_get(&gpu, error));
  TUG_TRY(gpu->open(self->link->engine->gpu_uuid, &space.stream, error));
  space.memory = &gpu->memory;
  tug_status status = observe(self, &space, error);
  gpu->close(space.stream);
  return status;
}

static void *run(void *argument) {
  tug_observers *self = argument;
  self->status = open_and_observe(self, &self->error);
  self->failed = self->status != TUG_OK;
  return NULL;
}

tug_status tug_observers_start(tug_observers *self, tug_error *error) {
  if (!self->link->plan.stream_count)
    return TUG_OK;
  self->stopping = false;
  TUG_TRY(tug_thread_start(run, self, &self->thread, error));
  self->running = true;
  return TUG_OK;
}

tug_status tug_observers_stop(tug_observers *self, bool drain, tug_error *error) {
  if (!self->running)
    return TUG_OK;
  self->running = false;
  self->draining = drain;
  self->stopping = true;
  tug_bell_ring(&self->link->view.header->for_streams);
  /* The last frames may wait for a viewer, but not for ever. */
  for (tug_stopwatch watch = {0}; pthread_tryjoin_np(self->thread, NULL) != 0; tug_sleep(1e-3))
    if (!drain || tug_connection_is_ending(self->link->connection) ||
        tug_stopwatch_read(&watch) > self->link->plan.timeout_s)
      self->run_control->leaving = true;
  if (self->status != TUG_OK && error)
    *error = self->error;
  return self->status;
}
