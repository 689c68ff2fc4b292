#include "hook/sidecar/session/replay.h"

#include "hook/molecule/formats/trajectory.h"
#include "hook/sidecar/master/master.h"
#include "kernels/common/images.h"

#include <inttypes.h>

enum { FIELDS = TUG_FIELD_POSITIONS | TUG_FIELD_IMAGES | TUG_FIELD_BIAS };

typedef struct replay {
  tug_trajectory *trajectory;
  tug_trajectory_info info;
  tug_client_list clients;
  tug_roster roster;
  tug_master *master;
  float *frame, *snapshot;
  int32_t *images;
  float *frame_before;
  tug_cell cell_before;
  tug_arena store;
  /* Only if a client needs a GPU, which then has these copies of the master's sources. */
  const tug_gpu *gpu;
  void *stream, *gpu_frame, *gpu_images, *gpu_slots;
} replay;

/* A file has no image counts, so they are inferred from each atom's jumps between frames. */
static tug_status count_images(replay *self, const tug_event *event, tug_error *error) {
  size_t count = (size_t)self->info.atom_count;
  tug_cell cell;
  if (!tug_cell_make(event->cell, &cell))
    return TUG_FAIL(error, TUG_ERROR_INPUT, "the cell at step %" PRId64 " is flat or not finite",
                    event->step);
  tug_cell_change change = tug_cell_compare(&self->cell_before, &cell);
  for (size_t j = 0; event->sequence > 1 && j < count; j++) {
    const float *x = &self->frame[j], *before = &self->frame_before[j];
    int32_t *images = &self->images[j], n[3] = {images[0], images[count], images[2 * count]};
    tug_images_track(&change, (double[]){before[0], before[count], before[2 * count]},
                     (double[]){x[0], x[count], x[2 * count]}, n);
    for (size_t k = 0; k < 3; k++)
      images[k * count] = n[k];
  }
  memcpy(self->frame_before, self->frame, 3 * sizeof(float) * count);
  self->cell_before = cell;
  return TUG_OK;
}

static tug_status open_gpu(replay *self, tug_error *error) {
  const tug_client *client = tug_client_list_on_device(&self->clients);
  if (!client)
    return TUG_OK;
  tug_status status = tug_gpu_get(&self->gpu, error);
  if (status == TUG_OK)
    status = self->gpu->open(NULL, &self->stream, error);
  if (status != TUG_OK) {
    tug_error_prefix(error, "%s computes only on a GPU", client->label);
    return status;
  }
  const tug_memory *memory = &self->gpu->memory;
  size_t values = 3 * (size_t)self->info.atom_count, slots = (size_t)self->roster.capacity;
  TUG_TRY(tug_arena_allocate(&self->store, memory, sizeof(float) * values, false, &self->gpu_frame,
                             error));
  TUG_TRY(tug_arena_allocate(&self->store, memory, sizeof(int32_t) * values, false,
                             &self->gpu_images, error));
  return tug_arena_allocate(&self->store, memory, sizeof(int32_t) * slots, false, &self->gpu_slots,
                            error);
}

static tug_status upload(replay *self, tug_error *error) {
  const tug_memory *memory = &self->gpu->memory;
  size_t values = 3 * (size_t)self->info.atom_count, slots = (size_t)self->roster.capacity;
  TUG_TRY(memory->copy(self->gpu_frame, self->frame, sizeof(float) * values, self->stream, error));
  TUG_TRY(
      memory->copy(self->gpu_images, self->images, sizeof(int32_t) * values, self->stream, error));
  return memory->copy(self->gpu_slots, self->roster.ids, sizeof(int32_t) * slots, self->stream,
                      error);
}

static tug_status prepare_steering(replay *self, const tug_structure *structure, tug_error *error) {
  int32_t count = structure->atom_count;
  uint32_t fields;
  TUG_TRY(tug_client_list_fields(&self->clients, FIELDS, &fields, error));
  TUG_TRY(tug_roster_create(&self->clients, count, &self->roster, error));
  self->images = calloc(3 * (size_t)count, sizeof(int32_t));
  self->frame_before = calloc(3 * (size_t)count, sizeof(float));
  if (!self->images || !self->frame_before)
    return TUG_NO_MEMORY(error);
  TUG_TRY(open_gpu(self, error));
  const tug_gpu *gpu = self->gpu;
  const tug_memory *memory = gpu ? &gpu->memory : &tug_host_memory;
  void *bias;
  TUG_TRY(tug_arena_allocate(&self->store, memory,
                             3 * sizeof(double) * (size_t)self->roster.capacity, false, &bias,
                             error));
  TUG_TRY(tug_master_create(&self->clients, &self->roster, structure, memory->space, self->stream,
                            &self->master, error));
  tug_source source = {.slots = gpu ? self->gpu_slots : self->roster.ids};
  source.atoms.arrays[TUG_POSITIONS] =
      tug_atoms_planar(gpu ? self->gpu_frame : self->frame, TUG_F32, count);
  source.atoms.arrays[TUG_IMAGES] =
      tug_atoms_planar(gpu ? self->gpu_images : self->images, TUG_I32, count);
  return tug_master_connect(self->master, &source, 1, NULL, bias, error);
}

static tug_status play(replay *self, const tug_event *event, tug_error *error) {
  if (self->master) {
    tug_reply reply;
    TUG_TRY(count_images(self, event, error));
    if (self->gpu)
      TUG_TRY(upload(self, error));
    TUG_TRY(tug_master_evaluate(self->master, event, &reply, error));
  }
  for (int s = 0; s < self->clients.observer_count; s++) {
    tug_client *client = self->clients.observers[s];
    int64_t every = client->observing.pacing.paces[0].every;
    if (!every || event->step % every != 0)
      continue;
    memcpy(self->snapshot, self->frame, 3 * sizeof(float) * (size_t)self->info.atom_count);
    tug_evaluation evaluation = tug_step_history_classify(&(tug_step_history){0}, event);
    tug_snapshot snapshot = {.evaluation = &evaluation,
                             .due = 1,
                             .positions = self->snapshot,
                             .memory = &tug_host_memory};
    TUG_TRY(
        tug_client_blame(client, client->type->observer.observe(client, &snapshot, error), error));
  }
  return TUG_OK;
}

/* A structure with no coordinates, such as a PSF, takes the first frame's, for selections. */
static tug_status lend_positions(replay *self, tug_structure *structure, tug_error *error) {
  size_t count = (size_t)structure->atom_count;
  if (structure->positions)
    return TUG_OK;
  TUG_TRY(tug_trajectory_read(self->trajectory, 0, self->frame, structure->cell, error));
  structure->positions = malloc(3 * sizeof(double) * count);
  if (!structure->positions)
    return TUG_NO_MEMORY(error);
  for (size_t i = 0; i < 3 * count; i++)
    structure->positions[i] = self->frame[i / 3 + i % 3 * count];
  return TUG_OK;
}

static tug_status prepare(replay *self, const tug_config *config, const tug_run *run,
                          const char *path, tug_error *error) {
  tug_structure *structure = run->structure;
  TUG_TRY(tug_config_protect(config, path, error));
  TUG_TRY(tug_trajectory_open(path, &self->trajectory, &self->info, error));
  if (self->info.atom_count != structure->atom_count)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "%s has %d atoms, but the structure has %d", path,
                    self->info.atom_count, structure->atom_count);
  if (!self->info.frame_count)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "%s has no whole frame", path);
  self->frame = calloc(3 * (size_t)structure->atom_count, sizeof(float));
  self->snapshot = calloc(3 * (size_t)structure->atom_count, sizeof(float));
  if (!self->frame || !self->snapshot)
    return TUG_NO_MEMORY(error);
  TUG_TRY(lend_positions(self, structure, error));
  TUG_TRY(tug_client_list_add(&self->clients, config, run, error));
  if (self->clients.steering_count)
    TUG_TRY(prepare_steering(self, structure, error));
  return tug_client_list_start(&self->clients, 0, run, error);
}

static bool is_ended(const tug_client_list *clients) {
  for (int i = 0; i < clients->steering_count; i++)
    if (clients->steering[i]->outcome.ends_replay)
      return true;
  return false;
}

static tug_status play_all(replay *self, int64_t first_step, int64_t stride,
                           const _Atomic bool *interrupted, tug_error *error) {
  if ((double)stride * (double)self->info.frame_count > 0x1p62)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "with this stride the steps would pass 2^62");
  for (int64_t i = 0; i < self->info.frame_count; i++) {
    if (*interrupted)
      return TUG_FAIL(error, TUG_ERROR_RUNTIME, "interrupted at frame %" PRId64, i);
    tug_event event = {.sequence = (uint64_t)i + 1,
                       .step = first_step + i * stride,
                       .dt = self->info.dt,
                       .flags = TUG_EVENT_NEW_STEP | (i ? 0 : TUG_EVENT_FIRST)};
    event.time = (double)event.step * event.dt;
    TUG_TRY(tug_trajectory_read(self->trajectory, i, self->frame, event.cell, error));
    TUG_TRY(play(self, &event, error));
    if (is_ended(&self->clients))
      break;
  }
  return tug_client_list_stop(&self->clients, error);
}

tug_status tug_replay(const tug_config *config, tug_structure *structure, const char *trajectory,
                      int64_t first_step, int64_t stride, const _Atomic bool *interrupted,
                      tug_error *error) {
  replay self = {0};
  tug_run run = {.structure = structure,
                 .replay_interval = stride,
                 .fields = FIELDS,
                 .simulation = config->simulation,
                 .suffix = config->replica.suffix,
                 .interrupted = interrupted};
  tug_status status = prepare(&self, config, &run, trajectory, error);
  if (status == TUG_OK)
    status = play_all(&self, first_step, stride, interrupted, error);
  tug_master_destroy(self.master);
  tug_roster_destroy(&self.roster);
  tug_client_list_destroy(&self.clients);
  tug_trajectory_close(self.trajectory);
  free(self.frame);
  free(self.snapshot);
  free(self.images);
  free(self.frame_before);
  tug_arena_free(&self.store);
  if (self.stream)
    self.gpu->close(self.stream);
  return status;
}
