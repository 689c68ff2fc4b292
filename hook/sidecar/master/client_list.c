#include "hook/sidecar/master/client_list.h"

enum { STATE_VERSION = 1 };

/* A page is this header, then for each steering client a record and its bytes. */
typedef struct page_header {
  uint32_t version, record_count;
  uint64_t roster_digest;
} page_header;

typedef struct record_header {
  uint64_t identity, bytes;
} record_header;

static bool uses(const tug_client *client, int list) {
  return client->lists[list].count || client->lists[list].capacity;
}

static tug_status create(tug_client *client, const tug_run *run, tug_error *error) {
  TUG_TRY(client->type->create(client, run, error));
  if (client->wants & TUG_WANT_MASSES)
    TUG_TRY(tug_structure_need_masses(run->structure, error));
  if ((client->wants & TUG_WANT_CHARGES) && !(run->structure->has & TUG_HAS_CHARGES))
    return TUG_FAIL(error, TUG_ERROR_INPUT, "it needs charges; name a PSF as the structure");
  return TUG_OK;
}

tug_status tug_client_list_add(tug_client_list *clients, const tug_config *config,
                               const tug_run *run, tug_error *error) {
  for (const tug_client_config *given = config->clients;
       given < config->clients + config->client_count; given++) {
    if (clients->count == TUG_MAX_CLIENTS ||
        (given->type->observe && clients->observer_count == TUG_MAX_STREAMS))
      return TUG_FAIL(error, TUG_ERROR_INPUT, "there can be at most %d clients, %d of them streams",
                      TUG_MAX_CLIENTS, TUG_MAX_STREAMS);
    tug_client *client = malloc(sizeof *client);
    if (!client)
      return TUG_NO_MEMORY(error);
    *client = (tug_client){
        .type = given->type, .settings = given->settings, .number = ++clients->last_number};
    clients->all[clients->count++] = client;
    snprintf(client->label, sizeof client->label, "client %d (%s)", client->number,
             client->type->name);
    TUG_TRY(tug_client_blame(client, create(client, run, error), error));
    if (client->type->observe)
      clients->observers[clients->observer_count++] = client;
    if (uses(client, TUG_READ) || uses(client, TUG_TOTAL) || uses(client, TUG_PUSH))
      clients->steering[clients->steering_count++] = client;
  }
  return TUG_OK;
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
    uint32_t needed = (client->wants & TUG_WANT_VELOCITIES ? TUG_FIELD_VELOCITIES : 0) |
                      (client->wants & TUG_WANT_IMAGES ? offered & TUG_FIELD_IMAGES : 0) |
                      (uses(client, TUG_TOTAL) ? TUG_FIELD_TOTALS : 0) |
                      (uses(client, TUG_PUSH) ? TUG_FIELD_BIAS : 0);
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
    if (clients->steering[i]->on_device)
      return clients->steering[i];
  return NULL;
}

uint32_t tug_client_list_state_bytes(const tug_client_list *clients) {
  size_t bytes = clients->steering_count ? sizeof(page_header) : 0;
  for (int i = 0; i < clients->steering_count; i++)
    bytes += sizeof(record_header) + clients->steering[i]->state_bytes;
  return bytes > UINT32_MAX ? UINT32_MAX : (uint32_t)bytes;
}

static char *put(char *at, const void *data, size_t bytes) {
  return bytes ? (char *)memcpy(at, data, bytes) + bytes : at;
}

void tug_client_list_save(const tug_client_list *clients, uint64_t roster_digest, void *page) {
  page_header header = {STATE_VERSION, (uint32_t)clients->steering_count, roster_digest};
  char *at = put(page, &header, sizeof header);
  for (int i = 0; i < clients->steering_count; i++) {
    const tug_client *client = clients->steering[i];
    record_header record = {client->identity, client->state_bytes};
    at = put(at, &record, sizeof record);
    at = put(at, client->state, client->state_bytes - client->state_unused) + client->state_unused;
  }
}

tug_status tug_client_list_restore(tug_client_list *clients, const void *page, size_t bytes,
                                   uint64_t *roster_digest, tug_error *error) {
  page_header header = {0};
  bool restored[TUG_MAX_CLIENTS] = {false};
  if (bytes >= sizeof header)
    memcpy(&header, page, sizeof header);
  if (header.version > STATE_VERSION)
    return TUG_FAIL(error, TUG_ERROR_RUNTIME,
                    "the simulation holds client state of version %u, and this mdtug reads %d",
                    header.version, STATE_VERSION);
  *roster_digest = header.roster_digest;
  size_t at = sizeof header;
  for (uint32_t r = 0; r < header.record_count; r++) {
    record_header record = {.bytes = SIZE_MAX};
    if (bytes - at >= sizeof record)
      memcpy(&record, (const char *)page + at, sizeof record);
    at += sizeof record;
    if (at > bytes || record.bytes > bytes - at)
      return TUG_FAIL(error, TUG_ERROR_RUNTIME, "the client state in the simulation is damaged");
    for (int i = 0; i < clients->steering_count; i++) {
      tug_client *client = clients->steering[i];
      if (restored[i] || client->identity != record.identity || client->state_bytes != record.bytes)
        continue;
      put(client->state, (const char *)page + at, record.bytes);
      if (client->type->restored)
        client->type->restored(client);
      restored[i] = true;
      break;
    }
    at += record.bytes;
  }
  return TUG_OK;
}
