#include "hook/sidecar/master/master.h"

#include "hook/sidecar/master/condenser.h"

#include <inttypes.h>

typedef struct holding {
  void *memory;
  bool visible;
} holding;

enum { HOLDINGS_PER_CLIENT = 9, OWN_HOLDINGS = 10 };

struct tug_master {
  tug_client_list *clients;
  tug_roster *roster;
  const tug_structure *structure;
  tug_backend backend;
  tug_master_job job;
  tug_condenser condenser;
  bool found; /* the homes are those of `order` */
  uint64_t order;
  double *staging; /* host room for one list's masses or charges */
  /* Allocation is sticky: after one failure the rest are skipped, and `status` is checked once. */
  tug_status status;
  tug_arena *store; /* of the client whose buffers are being allocated */
  int holding_count;
  holding holdings[];
};

static void *hold(tug_master *master, bool wanted, size_t bytes, bool visible, tug_error *error) {
  if (!wanted || master->status != TUG_OK)
    return NULL;
  if (master->store) {
    void *stored = NULL;
    master->status =
        tug_arena_allocate(master->store, master->backend.memory, bytes, visible, &stored, error);
    return stored;
  }
  holding *held = &master->holdings[master->holding_count++];
  held->visible = visible;
  master->status = master->backend.memory->allocate(bytes, visible, &held->memory, error);
  return held->memory;
}

static void hold_buffers(tug_master *master, tug_client *client, tug_error *error) {
  size_t read = sizeof(double) * (size_t)tug_list_room(&client->lists[TUG_READ]);
  size_t total = sizeof(double) * (size_t)tug_list_room(&client->lists[TUG_TOTAL]);
  size_t push = sizeof(double) * (size_t)tug_list_room(&client->lists[TUG_PUSH]);
  bool host = client->on_host;
  tug_buffers *to = &client->buffers;
  master->store = client->store;
  to->stride = client->stride;
  to->positions = hold(master, client->wants & TUG_WANT_POSITIONS, 3 * read, host, error);
  to->velocities = hold(master, client->wants & TUG_WANT_VELOCITIES, 3 * read, host, error);
  to->masses = hold(master, client->wants & TUG_WANT_MASSES, read, host, error);
  to->charges = hold(master, client->wants & TUG_WANT_CHARGES, read, host, error);
  to->images = hold(master, client->wants & TUG_WANT_IMAGES, 3 * read / 2, host, error);
  to->totals = hold(master, total, 3 * total, host, error);
  to->forces = hold(master, push, 3 * push, host, error);
  client->result = hold(master, client->result_bytes, client->result_bytes, true, error);
  master->store = NULL;
  client->constants = hold(master, client->constant_bytes, client->constant_bytes, host, error);
}

static tug_status upload(tug_master *master, const void *to, const void *from, size_t count,
                         size_t size, tug_error *error) {
  const tug_backend *backend = &master->backend;
  TUG_TRY(backend->memory->copy((void *)to, from, count * size, backend->queue.stream, error));
  return backend->memory->finish(backend->queue.stream, error);
}

/* Masses and charges do not change, so they move only when a list does. */
static tug_status upload_constant(tug_master *master, const tug_list *list, double *to,
                                  size_t member, tug_error *error) {
  if (!to)
    return TUG_OK;
  for (int32_t j = 0; j < list->count; j++)
    memcpy(&master->staging[j], (const char *)&master->structure->atoms[list->ids[j]] + member,
           sizeof(double));
  return upload(master, to, master->staging, (size_t)list->count, sizeof(double), error);
}

static tug_status upload_lists(tug_master *master, tug_error *error) {
  const tug_roster *roster = master->roster;
  tug_master_job *job = &master->job;
  for (int i = 0; i < master->clients->steering_count; i++) {
    tug_client *client = master->clients->steering[i];
    const tug_list *read = &client->lists[TUG_READ];
    for (int l = 0; l < TUG_LIST_COUNT; l++)
      client->buffers.counts[l] = client->lists[l].count;
    TUG_TRY(upload_constant(master, read, client->buffers.masses, offsetof(tug_atom, mass), error));
    TUG_TRY(
        upload_constant(master, read, client->buffers.charges, offsetof(tug_atom, charge), error));
    TUG_TRY(upload(master, &job->clients[i], &client->buffers, 1, sizeof(tug_buffers), error));
  }
  job->entry_count = roster->count;
  job->read_count = roster->read_count;
  master->found = false;
  TUG_TRY(upload(master, job->copies, roster->copies, (size_t)roster->copy_count, sizeof(tug_route),
                 error));
  TUG_TRY(upload(master, job->pushes, roster->pushes, (size_t)roster->push_count, sizeof(tug_route),
                 error));
  return upload(master, job->first_pushes, roster->first_pushes, (size_t)roster->count + 1,
                sizeof(int32_t), error);
}

static const tug_backend *backend_of(const tug_master *master, const tug_client *client) {
  static const tug_backend host = {&tug_host_memory, &tug_steering_cpu, {NULL, NULL}};
  return client->on_host ? &host : &master->backend;
}

static tug_status prepare(tug_master *master, tug_space space, tug_error *error) {
  TUG_TRY(tug_memory_of(space, &master->backend.memory, error));
  master->backend.kernels = tug_steering_kernels_of(space);
  size_t entries = (size_t)master->roster->capacity + 1;
  size_t routes = (size_t)master->roster->route_capacity + 1;
  size_t clients = (size_t)master->clients->steering_count;
  master->staging = calloc(routes, sizeof(double));
  if (!master->staging)
    return TUG_NO_MEMORY(error);
  tug_master_job *job = &master->job;
  job->capacity = master->roster->capacity;
  job->sources = hold(master, true, TUG_MAX_DOMAINS * sizeof(tug_source), false, error);
  job->clients = hold(master, true, clients * sizeof(tug_buffers), false, error);
  job->copies = hold(master, true, routes * sizeof(tug_route), false, error);
  job->pushes = hold(master, true, routes * sizeof(tug_route), false, error);
  job->first_pushes = hold(master, true, entries * sizeof(int32_t), false, error);
  job->homes = hold(master, true, entries * sizeof(tug_home), false, error);
  job->sums = hold(master, true, TUG_MASTER_SUMS * sizeof(double), true, error);
  job->missing = hold(master, true, sizeof(int32_t), true, error);
  master->backend.queue.scratch = hold(master, true, TUG_SCRATCH_BYTES, false, error);
  for (size_t i = 0; i < clients; i++)
    hold_buffers(master, master->clients->steering[i], error);
  TUG_TRY(master->status);
  for (size_t i = 0; i < clients; i++) {
    tug_client *client = master->clients->steering[i];
    if (client->type->equip)
      TUG_TRY(client->type->equip(client, backend_of(master, client), error));
  }
  return upload_lists(master, error);
}

tug_status tug_master_create(tug_client_list *clients, tug_roster *roster,
                             const tug_structure *structure, tug_space space, void *stream,
                             tug_master **created, tug_error *error) {
  size_t holdings = OWN_HOLDINGS + HOLDINGS_PER_CLIENT * (size_t)clients->steering_count;
  tug_master *master = calloc(1, sizeof *master + holdings * sizeof(holding));
  if (!master)
    return TUG_NO_MEMORY(error);
  master->clients = clients;
  master->roster = roster;
  master->structure = structure;
  master->backend.queue.stream = stream;
  tug_status status = prepare(master, space, error);
  if (status == TUG_OK)
    *created = master;
  else
    tug_master_destroy(master);
  return status;
}

void tug_master_destroy(tug_master *master) {
  if (!master)
    return;
  for (int i = 0; i < master->holding_count; i++)
    master->backend.memory->release(master->holdings[i].memory, master->holdings[i].visible);
  free(master->staging);
  free(master);
}

tug_status tug_master_connect(tug_master *master, const tug_source *sources, int32_t source_count,
                              const double *totals, double *bias, tug_error *error) {
  master->job.source_count = source_count;
  master->job.totals = totals;
  master->job.bias = bias;
  master->found = false;
  return upload(master, master->job.sources, sources, (size_t)source_count, sizeof *sources, error);
}

void tug_master_condense(tug_master *master, const tug_link_view *view, int32_t domain_count) {
  tug_condenser_start(&master->condenser, master->clients, master->roster, view, domain_count);
}

static tug_status find_homes(tug_master *master, const tug_event *event, tug_error *error) {
  const tug_backend *backend = &master->backend;
  *master->job.missing = -1;
  TUG_TRY(backend->kernels->find(&master->job, backend->queue, error));
  TUG_TRY(backend->memory->finish(backend->queue.stream, error));
  if (*master->job.missing >= 0)
    return TUG_FAIL(error, TUG_ERROR_RUNTIME,
                    "at step %" PRId64 ", atom %d is not in exactly one of the engine's domains",
                    event->step, master->roster->ids[*master->job.missing]);
  master->found = true;
  master->order = event->order;
  return TUG_OK;
}

static bool rests(const tug_client *client, const tug_event *event) {
  return (event->flags & TUG_EVENT_NEW_STEP) && tug_impulse(client->stride, event->step) == 0;
}

static tug_status compute(tug_master *master, const tug_event *event, tug_error *error) {
  const tug_backend *backend = &master->backend;
  tug_master_job *job = &master->job;
  job->step = event->step;
  memcpy(job->cell, event->cell, sizeof job->cell);
  job->copy_count = event->flags & TUG_EVENT_TOTALS ? master->roster->copy_count : job->read_count;
  tug_condenser *condenser = &master->condenser;
  TUG_TRY(condenser->shown ? tug_condenser_copy(condenser, event->step, error)
                           : backend->kernels->copy(job, backend->queue, error));
  for (int i = 0; i < master->clients->steering_count; i++) {
    tug_client *client = master->clients->steering[i];
    if (rests(client, event))
      continue;
    client->energy = 0;
    memset(client->virial, 0, sizeof client->virial);
    if (client->on_host)
      TUG_TRY(backend->memory->finish(backend->queue.stream, error));
    TUG_TRY(tug_client_blame(
        client, client->type->compute(client, event, backend_of(master, client), error), error));
  }
  if (condenser->shown)
    tug_condenser_add(condenser, job->sums);
  else
    TUG_TRY(backend->kernels->add(job, backend->queue, error));
  return backend->memory->finish(backend->queue.stream, error);
}

static tug_status finish(tug_client *client, const tug_event *event, tug_reply *reply,
                         tug_error *error) {
  if (client->type->finish && !rests(client, event))
    TUG_TRY(client->type->finish(client, event, error));
  double poison = client->energy;
  reply->energy += client->energy;
  for (int i = 0; i < 9; i++) {
    reply->virial[i] += tug_impulse(client->stride, event->step) * client->virial[i];
    poison += client->virial[i];
  }
  if (!isfinite(poison))
    return TUG_FAIL(error, TUG_ERROR_RUNTIME,
                    "at step %" PRId64 " its energy or virial is not finite", event->step);
  if (client->lists_changed && !(event->flags & TUG_EVENT_NEW_STEP))
    return TUG_FAIL(error, TUG_ERROR_RUNTIME, "it changed its lists while a step was re-evaluated");
  reply->relist |= client->lists_changed;
  client->lists_changed = false;
  return TUG_OK;
}

/* Names the first atom that a client gave no finite force, if there is one. */
static tug_status check_forces(tug_master *master, const tug_client *client, tug_error *error) {
  const tug_list *pushed = &client->lists[TUG_PUSH];
  for (size_t c = 0, count = (size_t)client->buffers.counts[TUG_PUSH]; count && c < 3; c++) {
    TUG_TRY(upload(master, master->staging, client->buffers.forces + c * count, count,
                   sizeof(double), error));
    for (size_t j = 0; j < count; j++)
      if (!isfinite(master->staging[j]))
        return TUG_FAIL(error, TUG_ERROR_RUNTIME,
                        "at step %" PRId64
                        " its force on atom %d is not finite; no bias was applied",
                        master->job.step, pushed->ids[j]);
  }
  return TUG_OK;
}

static tug_status explain_poison(tug_master *master, tug_error *error) {
  for (int i = 0; i < master->clients->steering_count; i++) {
    const tug_client *client = master->clients->steering[i];
    TUG_TRY(tug_client_blame(client, check_forces(master, client, error), error));
  }
  return TUG_FAIL(error, TUG_ERROR_RUNTIME,
                  "at step %" PRId64
                  " a position or a sum of forces is not finite; no bias was applied",
                  master->job.step);
}

tug_status tug_master_evaluate(tug_master *master, const tug_event *event, tug_reply *reply,
                               tug_error *error) {
  tug_condenser_show(&master->condenser, event->flags & TUG_EVENT_CONDENSED);
  if (!master->condenser.shown && (!master->found || master->order != event->order))
    TUG_TRY(find_homes(master, event, error));
  TUG_TRY(compute(master, event, error));
  const double *sums = master->job.sums;
  for (int i = 0; i < TUG_MASTER_SUMS; i++)
    if (!isfinite(sums[i]))
      return explain_poison(master, error);
  *reply = (tug_reply){.sequence = event->sequence};
  memcpy(reply->virial, &sums[TUG_SUM_VIRIAL], sizeof reply->virial);
  memcpy(reply->net_force, &sums[TUG_SUM_FORCE], sizeof reply->net_force);
  for (int i = 0; i < master->clients->steering_count; i++) {
    tug_client *client = master->clients->steering[i];
    TUG_TRY(tug_client_blame(client, finish(client, event, reply, error), error));
  }
  if (!reply->relist)
    return TUG_OK;
  TUG_TRY(tug_roster_update(master->roster, master->clients, error));
  return upload_lists(master, error);
}
