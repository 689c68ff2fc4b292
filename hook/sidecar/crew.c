#include "hook/sidecar/crew.h"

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

tug_status tug_crew_create(const tug_config *config, const tug_run *run, tug_crew *crew,
                           tug_error *error) {
  *crew = (tug_crew){.clients = calloc((size_t)config->client_count, sizeof(tug_client))};
  if (!crew->clients)
    return TUG_NO_MEMORY(error);
  for (int i = 0; i < config->client_count; i++) {
    tug_client *client = &crew->clients[crew->count++];
    client->type = config->clients[i].type;
    client->settings = config->clients[i].settings;
    snprintf(client->label, sizeof client->label, "client %d (%s)", i + 1, client->type->name);
    TUG_TRY(tug_client_blame(client, client->type->create(client, run, error), error));
    if (client->wants & TUG_WANT_MASSES)
      TUG_TRY(tug_client_blame(client, tug_structure_need_masses(run->structure, error), error));
    if ((client->wants & TUG_WANT_CHARGES) && !(run->structure->has & TUG_HAS_CHARGES))
      return TUG_FAIL(error, TUG_ERROR_INPUT, "%s needs charges; name a PSF as the structure",
                      client->label);
    if (client->type->observe && crew->observer_count == TUG_MAX_STREAMS)
      return TUG_FAIL(error, TUG_ERROR_INPUT, "there can be at most %d streams", TUG_MAX_STREAMS);
    if (client->type->observe)
      crew->observers[crew->observer_count++] = client;
    if (uses(client, TUG_READ) || uses(client, TUG_TOTAL) || uses(client, TUG_PUSH))
      crew->steering[crew->steering_count++] = client;
  }
  return TUG_OK;
}

void tug_crew_destroy(tug_crew *crew) {
  for (int i = 0; i < crew->count; i++)
    if (crew->clients[i].type->destroy)
      crew->clients[i].type->destroy(&crew->clients[i]);
  free(crew->clients);
  *crew = (tug_crew){0};
}

tug_status tug_crew_start(tug_crew *crew, const tug_run *run, tug_error *error) {
  for (tug_client *client = crew->clients; client < crew->clients + crew->count; client++)
    if (client->type->start)
      TUG_TRY(tug_client_blame(client, client->type->start(client, run, error), error));
  return TUG_OK;
}

tug_status tug_crew_stop(tug_crew *crew, tug_error *error) {
  for (tug_client *client = crew->clients; client < crew->clients + crew->count; client++)
    if (client->type->stop)
      TUG_TRY(tug_client_blame(client, client->type->stop(client, error), error));
  return TUG_OK;
}

/* With no image counts, every atom is in image 0. */
tug_status tug_crew_fields(const tug_crew *crew, uint32_t offered, uint32_t *fields,
                           tug_error *error) {
  *fields = TUG_FIELD_POSITIONS | (offered & TUG_FIELD_FIXED);
  for (int i = 0; i < crew->steering_count; i++) {
    const tug_client *client = crew->steering[i];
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

uint32_t tug_crew_state_bytes(const tug_crew *crew) {
  size_t bytes = crew->steering_count ? sizeof(page_header) : 0;
  for (int i = 0; i < crew->steering_count; i++)
    bytes += sizeof(record_header) + crew->steering[i]->state_bytes;
  return bytes > UINT32_MAX ? UINT32_MAX : (uint32_t)bytes;
}

static char *put(char *at, const void *data, size_t bytes) {
  return bytes ? (char *)memcpy(at, data, bytes) + bytes : at;
}

void tug_crew_save(const tug_crew *crew, uint64_t roster_digest, void *page) {
  page_header header = {STATE_VERSION, (uint32_t)crew->steering_count, roster_digest};
  char *at = put(page, &header, sizeof header);
  for (int i = 0; i < crew->steering_count; i++) {
    const tug_client *client = crew->steering[i];
    record_header record = {client->identity, client->state_bytes};
    at = put(put(at, &record, sizeof record), client->state, client->state_bytes);
  }
}

tug_status tug_crew_restore(tug_crew *crew, const void *page, size_t bytes, uint64_t *roster_digest,
                            tug_error *error) {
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
    for (int i = 0; i < crew->steering_count; i++) {
      tug_client *client = crew->steering[i];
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
