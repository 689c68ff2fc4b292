/* Creating a master: its buffers and the clients', and the lists that its kernels read. */
#include "hook/sidecar/master/master_state.h"

/* After one failure the rest are skipped, so that `status` need be checked only once. */
typedef struct allocator {
  const tug_memory *memory;
  tug_arena *arena;
  tug_status status;
  tug_error *error;
} allocator;

/* Gives NULL for no bytes. `visible` memory is on the host, where kernels can reach it too. */
static void *take(allocator *from, size_t bytes, bool visible) {
  void *taken = NULL;
  if (bytes && from->status == TUG_OK)
    from->status =
        tug_arena_allocate(from->arena, from->memory, bytes, visible, &taken, from->error);
  return taken;
}

static size_t numbers_in(const tug_client *client, int list) {
  return sizeof(double) * (size_t)tug_list_room(&client->request.lists[list]);
}

static size_t bytes_if_wanted(const tug_client *client, unsigned want, size_t bytes) {
  return client->request.wants & want ? bytes : 0;
}

static tug_status make_buffers(tug_master *master, tug_client *client, tug_error *error) {
  const tug_request *request = &client->request;
  allocator from = {master->memory, request->arena ? request->arena : &master->arena, TUG_OK,
                    error};
  size_t read = numbers_in(client, TUG_READ);
  bool host = request->on_host;
  client->buffers = (tug_buffers){
      .stride = request->stride,
      .positions = take(&from, bytes_if_wanted(client, TUG_WANT_POSITIONS, 3 * read), host),
      .velocities = take(&from, bytes_if_wanted(client, TUG_WANT_VELOCITIES, 3 * read), host),
      .masses = take(&from, bytes_if_wanted(client, TUG_WANT_MASSES, read), host),
      .charges = take(&from, bytes_if_wanted(client, TUG_WANT_CHARGES, read), host),
      .images = take(&from, bytes_if_wanted(client, TUG_WANT_IMAGES, 3 * read / 2), host),
      .totals = take(&from, 3 * numbers_in(client, TUG_TOTAL), host),
      .forces = take(&from, 3 * numbers_in(client, TUG_PUSH), host)};
  client->result = take(&from, request->result_bytes, true);
  return from.status;
}

tug_status tug_master_transfer(const tug_master *master, const void *to, const void *from,
                               size_t bytes, tug_error *error) {
  if (!bytes)
    return TUG_OK;
  TUG_TRY(master->memory->copy((void *)to, from, bytes, master->queue.stream, error));
  return master->memory->finish(master->queue.stream, error);
}

/* Masses and charges do not change, so they move only when a list does. */
static tug_status upload_constant(tug_master *master, const tug_list *list, double *to,
                                  size_t member, tug_error *error) {
  if (!to)
    return TUG_OK;
  for (int32_t j = 0; j < list->count; j++)
    memcpy(&master->staging[j], (const char *)&master->structure->atoms[list->ids[j]] + member,
           sizeof(double));
  return tug_master_transfer(master, to, master->staging, sizeof(double) * (size_t)list->count,
                             error);
}

static tug_status upload_buffers(tug_master *master, int index, tug_error *error) {
  tug_client *client = master->clients->steering[index];
  const tug_list *lists = client->request.lists;
  tug_buffers *buffers = &client->buffers;
  for (int l = 0; l < TUG_LIST_COUNT; l++)
    buffers->counts[l] = lists[l].count;
  TUG_TRY(
      upload_constant(master, &lists[TUG_READ], buffers->masses, offsetof(tug_atom, mass), error));
  TUG_TRY(upload_constant(master, &lists[TUG_READ], buffers->charges, offsetof(tug_atom, charge),
                          error));
  return tug_master_transfer(master, &master->job.clients[index], buffers, sizeof *buffers, error);
}

tug_status tug_master_upload_lists(tug_master *master, tug_error *error) {
  const tug_roster *roster = master->roster;
  tug_master_job *job = &master->job;
  for (int i = 0; i < master->clients->steering_count; i++)
    TUG_TRY(upload_buffers(master, i, error));
  job->entry_count = roster->count;
  job->read_count = roster->read_count;
  master->found = false;
  master->list_is_stale = true;
  size_t offsets = sizeof(int32_t) * ((size_t)roster->count + 1);
  const struct {
    const void *to, *from;
    size_t bytes;
  } lists[] = {{job->copies, roster->copies, sizeof(tug_route) * (size_t)roster->copy_count},
               {job->pushes, roster->pushes, sizeof(tug_route) * (size_t)roster->push_count},
               {job->first_pushes, roster->first_pushes, offsets}};
  for (size_t i = 0; i < sizeof lists / sizeof *lists; i++)
    TUG_TRY(tug_master_transfer(master, lists[i].to, lists[i].from, lists[i].bytes, error));
  return TUG_OK;
}

/* A client that has both sums and lists gives its forces only after the sums are known. */
static bool can_hand_over(const tug_master *master) {
  for (int i = 0; i < master->clients->steering_count; i++) {
    const tug_client *client = master->clients->steering[i];
    if (tug_sums_come_first(&client->request.sums) && tug_client_has_lists(client))
      return false;
  }
  return master->kernels->await_host;
}

static tug_status prepare_sums(tug_master *master, allocator *from, tug_error *error) {
  const tug_sum_counts *counts = &master->roster->sums.counts;
  size_t capacity = (size_t)master->roster->capacity, vectors = sizeof(double[3]) * capacity;
  if (!counts->sums)
    return from->status;
  master->job.sum_forces = take(from, vectors, false);
  master->job.staged_positions = take(from, vectors, false);
  master->job.staged_fixed = take(from, sizeof(int32_t) * capacity, false);
  master->roster_positions = take(from, vectors, true);
  master->partials = take(from, sizeof(tug_partial) * (size_t)counts->partials, true);
  master->factors = take(from, sizeof(double) * (size_t)counts->factors, true);
  master->handover = take(from, can_hand_over(master) ? sizeof(tug_handover) : 0, true);
  TUG_TRY(from->status);
  return tug_summer_create(master->memory->space, counts, (int32_t)capacity, &master->summer,
                           error);
}

static tug_status prepare(tug_master *master, tug_space space, tug_error *error) {
  TUG_TRY(tug_memory_of(space, &master->memory, error));
  master->kernels = tug_steering_kernels_of(space);
  size_t entries = (size_t)master->roster->capacity + 1;
  size_t routes = (size_t)master->roster->route_capacity + 1;
  size_t clients = (size_t)master->clients->steering_count;
  master->staging = calloc(routes, sizeof(double[3]));
  if (!master->staging)
    return TUG_NO_MEMORY(error);
  allocator from = {master->memory, &master->arena, TUG_OK, error};
  master->job =
      (tug_master_job){.capacity = master->roster->capacity,
                       .sources = take(&from, TUG_MAX_DOMAINS * sizeof(tug_source), false),
                       .clients = take(&from, clients * sizeof(tug_buffers), false),
                       .copies = take(&from, routes * sizeof(tug_route), false),
                       .pushes = take(&from, routes * sizeof(tug_route), false),
                       .first_pushes = take(&from, entries * sizeof(int32_t), false),
                       .homes = take(&from, entries * sizeof(tug_home), false),
                       .sums = take(&from, TUG_MASTER_SUMS * sizeof(double), true),
                       .missing = take(&from, sizeof(int32_t), true)};
  master->queue.scratch = take(&from, TUG_SCRATCH_BYTES, false);
  TUG_TRY(prepare_sums(master, &from, error));
  for (size_t i = 0; i < clients; i++)
    TUG_TRY(make_buffers(master, master->clients->steering[i], error));
  return tug_master_upload_lists(master, error);
}

tug_status tug_master_create(tug_client_list *clients, tug_roster *roster,
                             const tug_structure *structure, tug_space space, void *stream,
                             tug_master **created, tug_error *error) {
  tug_master *master = malloc(sizeof *master);
  if (!master)
    return TUG_NO_MEMORY(error);
  *master = (tug_master){clients, roster, structure, .queue.stream = stream};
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
  tug_summer_destroy(master->summer);
  tug_arena_free(&master->arena);
  free(master->staging);
  free(master);
}

tug_status tug_master_connect(tug_master *master, const tug_source *sources, int32_t source_count,
                              const double *totals, double *bias, tug_error *error) {
  master->first_source = sources[0];
  master->job.source_count = source_count;
  master->job.totals = totals;
  master->job.bias = bias;
  master->found = false;
  return tug_master_transfer(master, master->job.sources, sources,
                             sizeof *sources * (size_t)source_count, error);
}

void tug_master_take_sums(tug_master *master, const tug_link_view *view, int32_t domain_count) {
  master->view = view;
  master->domain_count = domain_count;
}
