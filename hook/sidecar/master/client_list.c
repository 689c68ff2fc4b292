#include "hook/sidecar/master/client_list.h"

#include "hook/molecule/formats/gromacs/index.h"

static bool uses(const tug_client *client, int list) {
  return client->request.lists[list].count || client->request.lists[list].capacity;
}

bool tug_client_has_lists(const tug_client *client) {
  return uses(client, TUG_READ) || uses(client, TUG_TOTAL) || uses(client, TUG_PUSH);
}

bool tug_client_pushes(const tug_client *client) {
  const tug_sums *sums = &client->request.sums;
  return uses(client, TUG_PUSH) || sums->gives_slopes || sums->springs;
}

static tug_status create(tug_client *client, const tug_run *run, tug_error *error) {
  TUG_TRY(client->type->create(client, run, error));
  tug_client_entry *entry = tug_entry_of(client);
  const tug_sums *sums = &client->request.sums;
  for (int s = 0; s < sums->moment_set_count; s++) {
    int32_t count = sums->moments[s]->whole.items[0].count;
    if (count > TUG_MAX_ATOMS - entry->whole_count)
      return TUG_FAIL(error, TUG_ERROR_INPUT, "the groups hold more than %d atoms", TUG_MAX_ATOMS);
    entry->whole_count += count;
  }
  if (entry->whole_count) {
    entry->whole = calloc(1, tug_whole_bytes(entry));
    if (!entry->whole)
      return TUG_NO_MEMORY(error);
  }
  if (client->request.wants & TUG_WANT_MASSES)
    TUG_TRY(tug_structure_need_masses(run->structure, error));
  if ((client->request.wants & TUG_WANT_CHARGES) && !(run->structure->has & TUG_HAS_CHARGES))
    return TUG_FAIL(error, TUG_ERROR_INPUT, "it needs charges; name a PSF as the structure");
  return TUG_OK;
}

static tug_status check_room(int count, int observers, tug_error *error) {
  if (count > TUG_MAX_CLIENTS || observers > TUG_MAX_STREAMS)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "there can be at most %d clients, %d of them streams",
                    TUG_MAX_CLIENTS, TUG_MAX_STREAMS);
  return TUG_OK;
}

tug_status tug_client_list_check_room(const tug_client_list *clients, const tug_config *config,
                                      tug_error *error) {
  int observers = clients->observer_count;
  for (int i = 0; i < config->client_count; i++)
    observers += config->clients[i].type->observer.observe != NULL;
  return check_room(clients->count + config->client_count, observers, error);
}

static void enter(tug_client **clients, int *count, tug_client *client) {
  int place = (*count)++;
  for (; place > 0 && tug_is_guest(clients[place - 1]); place--)
    clients[place] = clients[place - 1];
  clients[place] = client;
}

static tug_status add(tug_client_list *clients, const tug_client_type *type, const void *settings,
                      int number, const tug_run *run, tug_error *error) {
  tug_client_entry *entry = calloc(1, sizeof *entry);
  if (!entry)
    return TUG_NO_MEMORY(error);
  tug_client *client = &entry->client;
  *client = (tug_client){.type = type, .settings = settings, .number = number};
  clients->all[clients->count++] = client;
  if (number)
    snprintf(client->label, sizeof client->label, "client %d (%s)", number, type->schema.name);
  else
    snprintf(client->label, sizeof client->label, "the %s", type->schema.name);
  TUG_TRY(tug_client_blame(client, create(client, run, error), error));
  if (type->observer.observe)
    enter(clients->observers, &clients->observer_count, client);
  if (tug_client_has_lists(client) || tug_sums_come_first(&client->request.sums) ||
      client->request.sums.springs)
    enter(clients->steering, &clients->steering_count, client);
  return TUG_OK;
}

tug_status tug_client_list_add(tug_client_list *clients, const tug_config *config,
                               const tug_run *run, tug_error *error) {
  TUG_TRY(tug_client_list_check_room(clients, config, error));
  if (config->index)
    TUG_TRY(tug_structure_read_index(run->structure, config->index, error));
  for (const tug_client_config *given = config->clients;
       given < config->clients + config->client_count; given++)
    TUG_TRY(add(clients, given->type, given->settings, ++clients->last_number, run, error));
  return TUG_OK;
}

tug_status tug_client_list_add_guest(tug_client_list *clients, const tug_client_type *type,
                                     const void *settings, const tug_run *run, tug_error *error) {
  TUG_TRY(
      check_room(clients->count + 1, clients->observer_count + !!type->observer.observe, error));
  return add(clients, type, settings, 0, run, error);
}

static void strike(tug_client **clients, int *count, const tug_client *client) {
  int kept = 0;
  for (int i = 0; i < *count; i++)
    if (clients[i] != client)
      clients[kept++] = clients[i];
  *count = kept;
}

void tug_client_list_remove(tug_client_list *clients, tug_client *client) {
  strike(clients->all, &clients->count, client);
  strike(clients->steering, &clients->steering_count, client);
  strike(clients->observers, &clients->observer_count, client);
  if (client->type->destroy)
    client->type->destroy(client);
  free(tug_entry_of(client)->whole);
  free(client);
}

void tug_client_list_destroy(tug_client_list *clients) {
  for (int i = clients->count - 1; i >= 0; i--)
    tug_client_list_remove(clients, clients->all[i]);
}

tug_status tug_client_list_start(tug_client_list *clients, int first, const tug_run *run,
                                 tug_error *error) {
  for (int i = first; i < clients->count; i++) {
    tug_client *client = clients->all[i];
    if (client->type->start)
      TUG_TRY(tug_client_blame(client, client->type->start(client, run, error), error));
  }
  return TUG_OK;
}

void tug_client_list_commit(const tug_client_list *clients, int64_t step, double time,
                            double energy, const double net_force[3]) {
  for (int s = 0; s < clients->observer_count; s++) {
    tug_client *client = clients->observers[s];
    if (client->type->observer.step_committed)
      client->type->observer.step_committed(client, step, time, energy, net_force);
  }
}

tug_status tug_client_list_stop(tug_client_list *clients, tug_error *error) {
  for (int i = 0; i < clients->count; i++) {
    tug_client *client = clients->all[i];
    if (client->type->stop)
      TUG_TRY(tug_client_blame(client, client->type->stop(client, error), error));
  }
  return TUG_OK;
}

/* With no image counts, every atom is in image 0. */
tug_status tug_client_list_fields(const tug_client_list *clients, uint32_t offered,
                                  uint32_t *fields, tug_error *error) {
  *fields = TUG_FIELD_POSITIONS | (offered & TUG_FIELD_FIXED);
  for (int i = 0; i < clients->steering_count; i++) {
    const tug_client *client = clients->steering[i];
    uint32_t needed = (client->request.wants & TUG_WANT_VELOCITIES ? TUG_FIELD_VELOCITIES : 0) |
                      (client->request.wants & TUG_WANT_IMAGES ? offered & TUG_FIELD_IMAGES : 0) |
                      (uses(client, TUG_TOTAL) ? TUG_FIELD_TOTALS : 0) |
                      (tug_client_pushes(client) ? TUG_FIELD_BIAS : 0);
    uint32_t lacking = needed & ~offered;
    if (lacking)
      return TUG_FAIL(error, TUG_ERROR_INPUT, "%s needs %s, which this run does not give",
                      client->label,
                      lacking & TUG_FIELD_VELOCITIES ? "velocities"
                      : lacking & TUG_FIELD_TOTALS   ? "total forces"
                                                     : "a force array to add to");
    *fields |= needed;
  }
  return TUG_OK;
}

const tug_client *tug_client_list_on_device(const tug_client_list *clients) {
  for (int i = 0; i < clients->steering_count; i++)
    if (clients->steering[i]->request.on_device)
      return clients->steering[i];
  return NULL;
}
