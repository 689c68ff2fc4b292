#include "hook/sidecar/session/replay.h"

#include "hook/base/clock.h"
#include "hook/base/log.h"
#include "hook/sidecar/master/master.h"
#include "kernels/common/images.h"

#include <inttypes.h>

enum { FIELDS = TUG_FIELD_POSITIONS | TUG_FIELD_IMAGES | TUG_FIELD_BIAS };
static const double POLL_S = 0.002; /* between looks at what viewers want */

typedef struct replay {
  const tug_replaying *request;
  tug_sequence *input;
  tug_trajectory_info info;
  tug_run_control playback;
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
static tug_status count_images(replay *self, const tug_frame *frame, bool first, tug_error *error) {
  size_t count = (size_t)self->info.atom_count;
  tug_cell cell;
  if (!tug_cell_make(frame->cell, &cell))
    return TUG_FAIL(error, TUG_ERROR_INPUT, "the cell at step %" PRId64 " is flat or not finite",
                    frame->step);
  tug_cell_change change = tug_cell_compare(&self->cell_before, &cell);
  for (size_t j = 0; !first && j < count; j++) {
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
    if (self->gpu)
      TUG_TRY(upload(self, error));
    TUG_TRY(tug_master_evaluate(self->master, event, &reply, error));
    tug_client_list_commit(&self->clients, event->step, event->time, reply.energy, reply.net_force);
  }
  for (int s = 0; s < self->clients.observer_count; s++) {
    tug_client *client = self->clients.observers[s];
    unsigned due = tug_run_control_due(&self->playback, &client->observing.pacing, event->step);
    if (!due)
      continue;
    memcpy(self->snapshot, self->frame, 3 * sizeof(float) * (size_t)self->info.atom_count);
    tug_evaluation evaluation = tug_step_history_classify(&(tug_step_history){0}, event);
    const tug_span all = {0, self->info.atom_count};
    tug_snapshot snapshot = {.evaluation = &evaluation,
                             .due = due,
                             .positions = self->snapshot,
                             .memory = &tug_host_memory,
                             .spans = &all,
                             .span_count = 1};
    TUG_TRY(
        tug_client_blame(client, client->type->observer.observe(client, &snapshot, error), error));
  }
  return TUG_OK;
}

/* Selections go by the structure's own coordinates. One with none, such as a PSF, takes the first
 * frame's. */
static tug_status meet_structure(replay *self, tug_structure *structure, tug_error *error) {
  double *own = structure->positions, cell[9];
  memcpy(cell, structure->cell, sizeof cell);
  structure->positions = NULL;
  tug_status status = tug_sequence_meet(self->input, structure, "the structure", error);
  if (own) {
    free(structure->positions);
    structure->positions = own;
    memcpy(structure->cell, cell, sizeof cell);
  }
  return status;
}

static tug_status choose_steps(const replay *self, const tug_sequence_info *info, tug_run *run,
                               tug_error *error) {
  const tug_replaying *request = self->request;
  const tug_trajectory_info *file = &info->chosen;
  const char *path = request->frames.paths[0];
  run->replay_interval = request->file_steps ? info->common_stride : request->stride;
  if (request->file_steps && !(file->has_steps || file->has_times))
    return TUG_FAIL(error, TUG_ERROR_INPUT, "%s has no steps or times: give --stride and --dt",
                    path);
  if (request->file_steps && (!info->ascends || file->first_step < 0))
    return TUG_FAIL(error, TUG_ERROR_INPUT,
                    "the frames' own steps do not ascend from 0 or more: give --stride instead");
  if (!request->file_steps && (double)request->stride * (double)file->frame_count > 0x1p62)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "with this stride the steps would pass 2^62");
  if (request->by_default && (file->has_steps || file->has_times) && info->ascends &&
      (file->first_step != 0 || (file->frame_count > 1 && file->stride != 1)))
    tug_note("warning: the frames are taken as steps 0, 1, 2 and so on, but in %s they start at "
             "step %" PRId64 " and are %" PRId64 " apart. --file-steps takes the file's own steps "
             "and times, and --first-step and --stride give others",
             path, file->first_step, file->stride);
  return TUG_OK;
}

static tug_status prepare(replay *self, const tug_config *config, tug_run *run, tug_error *error) {
  tug_structure *structure = run->structure;
  const tug_frame_choice *frames = &self->request->frames;
  for (int i = 0; i < frames->path_count; i++)
    TUG_TRY(tug_config_protect(config, frames->paths[i], error));
  tug_sequence_info info;
  TUG_TRY(tug_sequence_open(frames, &self->input, &info, error));
  self->info = info.chosen;
  TUG_TRY(meet_structure(self, structure, error));
  TUG_TRY(choose_steps(self, &info, run, error));
  self->frame = calloc(3 * (size_t)structure->atom_count, sizeof(float));
  self->snapshot = calloc(3 * (size_t)structure->atom_count, sizeof(float));
  if (!self->frame || !self->snapshot)
    return TUG_NO_MEMORY(error);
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

/* Waits until `due_at`, and for as long as viewers hold the replay. True if one has ended it. */
static bool await_turn(replay *self, double due_at) {
  for (;; tug_sleep(POLL_S)) {
    tug_run_wishes wishes = tug_run_control_wishes(&self->playback);
    if (wishes.killed || tug_run_control_is_leaving(&self->playback) ||
        (!wishes.held && tug_now() >= due_at))
      return wishes.killed;
  }
}

/* Images are counted through the frames that are passed over too, so that no jump is missed. */
static tug_status read_chosen(replay *self, bool first, tug_frame *frame, tug_error *error) {
  tug_sequence_place place;
  do {
    *frame = (tug_frame){.xyz = self->frame};
    TUG_TRY(tug_sequence_next(self->input, self->master, &place, error));
    TUG_TRY(tug_sequence_load(self->input, &place, frame, error));
    if (self->master)
      TUG_TRY(count_images(self, frame, first, error));
  } while (!place.chosen);
  return TUG_OK;
}

static tug_status play_all(replay *self, tug_error *error) {
  const tug_replaying *request = self->request;
  double period = request->frames_per_second ? 1 / request->frames_per_second : 0, due_at = 0;
  for (int64_t i = 0; i < self->info.frame_count && !is_ended(&self->clients); i++) {
    if (await_turn(self, due_at))
      break;
    if (tug_run_control_is_leaving(&self->playback))
      return TUG_FAIL(error, TUG_ERROR_RUNTIME, "interrupted at frame %" PRId64, i);
    due_at = fmax(due_at, tug_now() - POLL_S) + period;
    tug_frame frame;
    TUG_TRY(read_chosen(self, i == 0, &frame, error));
    tug_event event = {.sequence = (uint64_t)i + 1,
                       .step = request->file_steps ? frame.step
                                                   : request->first_step + i * request->stride,
                       .dt = self->info.dt,
                       .flags = TUG_EVENT_NEW_STEP | (i ? 0 : TUG_EVENT_FIRST)};
    event.time = request->file_steps ? frame.time : (double)event.step * event.dt;
    memcpy(event.cell, frame.cell, sizeof event.cell);
    TUG_TRY(play(self, &event, error));
  }
  return tug_client_list_stop(&self->clients, error);
}

tug_status tug_replay(const tug_config *config, tug_structure *structure,
                      const tug_replaying *request, const _Atomic bool *interrupted,
                      tug_error *error) {
  replay self = {.request = request,
                 .playback = {.mutex = PTHREAD_MUTEX_INITIALIZER, .interrupted = interrupted}};
  tug_run run = {.structure = structure,
                 .fields = FIELDS,
                 .playback = &self.playback,
                 .simulation = config->simulation,
                 .suffix = config->replica.suffix,
                 .interrupted = interrupted};
  tug_status status = prepare(&self, config, &run, error);
  if (status == TUG_OK)
    status = play_all(&self, error);
  tug_master_destroy(self.master);
  tug_roster_destroy(&self.roster);
  tug_client_list_destroy(&self.clients);
  tug_sequence_close(self.input);
  free(self.frame);
  free(self.snapshot);
  free(self.images);
  free(self.frame_before);
  tug_arena_free(&self.store);
  if (self.stream)
    self.gpu->close(self.stream);
  return status;
}
