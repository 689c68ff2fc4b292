#include "hook/sidecar/clients/watch/guests.h"
#include "hook/sidecar/clients/watch/shared_frames.h"

static tug_status create(tug_client *client, const tug_run *run, tug_error *error) {
  (void)run;
  client->self = calloc(1, sizeof(tug_shared_frames));
  return client->self ? TUG_OK : TUG_NO_MEMORY(error);
}

static tug_status start(tug_client *client, const tug_run *run, tug_error *error) {
  return tug_shared_frames_create(client->self, client->settings, run->structure, error);
}

/* The watching process wraps and selects, so the sidecar launches no kernel for it. */
static tug_status observe(tug_client *client, const tug_snapshot *snapshot, tug_error *error) {
  const tug_shared_frames *frames = client->self;
  const tug_memory *memory = snapshot->memory;
  const tug_evaluation *evaluation = snapshot->evaluation;
  if (memory->copy(tug_shared_frames_next(frames), snapshot->positions,
                   tug_shared_frames_frame_bytes(frames), snapshot->stream, error) == TUG_OK &&
      memory->finish(snapshot->stream, error) == TUG_OK)
    tug_shared_frames_post(frames, evaluation->step, evaluation->time, evaluation->cell);
  return TUG_OK;
}

static void destroy(tug_client *client) {
  if (client->self)
    tug_shared_frames_close(client->self);
  free(client->self);
}

const tug_client_type tug_watch_client = {.schema.name = "watch",
                                          .create = create,
                                          .start = start,
                                          .observer.observe = observe,
                                          .destroy = destroy};
