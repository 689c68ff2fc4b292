/* `probe_sidecar attach CONF`: the sidecar, with the probe among its client types. */
#include "hook/base/log.h"
#include "hook/sidecar/session/session.h"
#include "tests/system/allocations.h"
#include "tests/system/probe.h"

#include <signal.h>
#include <unistd.h>

typedef struct settings {
  int64_t size, nan_at, stray_at, push, stride;
  bool forgets;
} settings;

static const tug_key keys[] = {
    {"size", TUG_KEY_INTEGER, .offset = offsetof(settings, size), .fallback = "3"},
    {"nan_at", TUG_KEY_INTEGER, offsetof(settings, nan_at), .fallback = "-1", .least = -1},
    {"stray_at", TUG_KEY_INTEGER, offsetof(settings, stray_at), .fallback = "-1", .least = -1},
    /* Instead of all that, push this one atom with the force (1, 2, 3), and count allocations. */
    {"push", TUG_KEY_INTEGER, offsetof(settings, push), .fallback = "-1", .least = -1},
    {"stride", TUG_KEY_INTEGER, .offset = offsetof(settings, stride)},
    /* It takes no state from the sidecar before it. */
    {"forgets", TUG_KEY_SWITCH, .offset = offsetof(settings, forgets)},
    {0}};

typedef struct probe {
  int64_t steps, last_step; /* its state */
  int32_t atom_count;
  long allocations;
  int32_t ids[];
} probe;

static void make_lists(tug_client *client) {
  const settings *s = client->settings;
  probe *self = client->self;
  for (int list = 0; list < TUG_LIST_COUNT; list++) {
    int32_t *ids = &self->ids[list * s->size], count = probe_count(s->size, list, self->steps / 2);
    for (int32_t j = 0; j < count; j++)
      ids[j] = probe_id(self->atom_count, list, self->steps / 2, j);
    client->request.lists[list] = (tug_list){ids, count, (int32_t)s->size};
  }
}

static tug_status create(tug_client *client, const tug_run *run, tug_error *error) {
  const settings *s = client->settings;
  probe *self = client->self =
      calloc(1, sizeof *self + sizeof(int32_t) * TUG_LIST_COUNT * (size_t)s->size);
  if (!self)
    return TUG_NO_MEMORY(error);
  self->atom_count = run->structure->atom_count;
  client->request.on_host = true;
  client->request.stride = s->stride;
  client->state.identity = s->forgets ? (uint64_t)getpid() : 0;
  client->state.data = self;
  client->state.bytes = 2 * sizeof(int64_t);
  self->ids[0] = (int32_t)s->push;
  client->request.lists[TUG_PUSH] = (tug_list){self->ids, 1, 0};
  if (s->push >= 0)
    return TUG_OK;
  client->request.wants = TUG_WANT_POSITIONS | TUG_WANT_VELOCITIES | TUG_WANT_MASSES |
                          TUG_WANT_CHARGES | TUG_WANT_IMAGES;
  make_lists(client);
  return TUG_OK;
}

static void restored(tug_client *client) {
  if (((const settings *)client->settings)->push < 0)
    make_lists(client);
}

static tug_status compute(tug_client *client, const tug_evaluation *evaluation,
                          const tug_backend *backend, tug_error *error) {
  (void)backend;
  const settings *s = client->settings;
  const tug_buffers *b = &client->buffers;
  bool totals = evaluation->has_totals;
  if (totals && evaluation->totals_step != ((probe *)client->self)->last_step)
    return TUG_FAIL(error, TUG_ERROR_RUNTIME, "the total forces carry the wrong step");
  for (int32_t j = 0; j < b->counts[TUG_PUSH]; j++)
    for (int32_t c = 0; c < 3; c++) {
      double *force = &b->forces[j + c * b->counts[TUG_PUSH]];
      *force = c + 1;
      if (s->push >= 0)
        continue;
      int32_t atom = j % b->counts[TUG_READ], at = atom + c * b->counts[TUG_READ];
      *force = probe_force(
          b->positions[at], b->velocities[at], b->images[at], b->masses[atom], b->charges[atom],
          totals ? b->totals[j % b->counts[TUG_TOTAL] + c * b->counts[TUG_TOTAL]] : 0);
    }
  if (evaluation->step == s->nan_at)
    b->forces[b->counts[TUG_PUSH] - 1] = NAN;
  client->outcome.energy = evaluation->time;
  return TUG_OK;
}

static tug_status finish(tug_client *client, const tug_evaluation *evaluation, tug_error *error) {
  (void)error;
  const settings *s = client->settings;
  probe *self = client->self;
  if (!tug_is_new_step(evaluation))
    return TUG_OK;
  if (evaluation->kind == TUG_FIRST)
    tug_note("missed steps: %u.", (unsigned)(evaluation->step - evaluation->start_step));
  self->last_step = evaluation->step;
  client->outcome.lists_changed = ++self->steps % 2 == 0 && s->push < 0;
  if (client->outcome.lists_changed)
    make_lists(client);
  if (evaluation->step == s->stray_at) {
    self->ids[0] = self->atom_count;
    client->outcome.lists_changed = true;
  }
  if (self->steps == WARM_STEPS)
    self->allocations = allocation_count();
  if (self->steps == WARM_STEPS + COUNTED_STEPS)
    tug_note("allocations: %ld.", allocation_count() - self->allocations);
  return TUG_OK;
}

static void destroy(tug_client *client) {
  free(client->self);
}

static _Atomic bool interrupted;

static void interrupt(int number) {
  (void)number;
  interrupted = true;
}

int main(int argc, char **argv) {
  static const tug_client_type type = {{"probe", "", keys, sizeof(settings), NULL},
                                       .create = create,
                                       .state.restored = restored,
                                       .steering.compute = compute,
                                       .steering.finish = finish,
                                       .destroy = destroy};
  signal(SIGINT, interrupt);
  const tug_client_type *types[32] = {&type};
  for (int i = 0; tug_client_types[i]; i++)
    types[i + 1] = tug_client_types[i];
  tug_config config;
  tug_structure *structure = NULL;
  tug_error error;
  tug_status status = tug_config_read(argv[argc - 1], types, &config, &error);
  if (status == TUG_OK)
    status = tug_attach(&config, &structure, 60, &interrupted, &error);
  if (status != TUG_OK)
    tug_note("error: %s", error.message);
  tug_structure_destroy(structure);
  tug_config_free(&config);
  return status != TUG_OK;
}
