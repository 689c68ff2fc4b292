/* A page is a header, then for each steering client a record and the bytes of its state, and of
 * the images of its moments. Version 1, of release 0.1.0, had no history in its records, and other
 * states for the built-in biases. */
#include "hook/sidecar/master/state_page.h"

enum { VERSION = 2 };

typedef struct page_header {
  uint32_t version, record_count;
  uint64_t roster_digest;
} page_header;

typedef struct record {
  uint64_t identity, bytes;
  tug_step_history history;
} record;

static size_t bytes_of(const tug_client *client) {
  return client->state.bytes + tug_whole_bytes(tug_entry_of(client));
}

uint32_t tug_state_page_bytes(const tug_client_list *clients) {
  size_t bytes = clients->steering_count ? sizeof(page_header) : 0;
  for (int i = 0; i < clients->steering_count; i++)
    bytes += sizeof(record) + bytes_of(clients->steering[i]);
  return bytes > UINT32_MAX ? UINT32_MAX : (uint32_t)bytes;
}

void tug_state_page_forget(const tug_client_list *clients) {
  for (int i = 0; i < clients->steering_count; i++) {
    tug_client_entry *entry = tug_entry_of(clients->steering[i]);
    memset(entry->saved_tails, 0, sizeof entry->saved_tails);
    memset(entry->saved_wholes, 0, sizeof entry->saved_wholes);
  }
}

/* Leaves out the last `tail_bytes` if the page has them at this revision already. */
static char *save(char *at, const void *data, size_t bytes, size_t tail_bytes, uint32_t revision,
                  uint32_t *saved) {
  if (bytes)
    memcpy(at, data, bytes - (*saved == revision + 1 ? tail_bytes : 0));
  *saved = revision + 1;
  return at + bytes;
}

void tug_state_page_save(const tug_client_list *clients, uint64_t roster_digest,
                         char *const pages[2], uint64_t sequence) {
  page_header header = {VERSION, (uint32_t)clients->steering_count, roster_digest};
  char *at = mempcpy(pages[sequence % 2], &header, sizeof header);
  for (int i = 0; i < clients->steering_count; i++) {
    tug_client_entry *entry = tug_entry_of(clients->steering[i]);
    const tug_state *state = &entry->client.state;
    size_t whole_bytes = tug_whole_bytes(entry);
    at = mempcpy(at, &(record){state->identity, bytes_of(&entry->client), entry->history},
                 sizeof(record));
    at = save(at, state->data, state->bytes, state->tail_bytes, state->tail_revision,
              &entry->saved_tails[sequence % 2]);
    at = save(at, entry->whole, whole_bytes, whole_bytes - sizeof *entry->whole,
              entry->whole_revision, &entry->saved_wholes[sequence % 2]);
  }
}

void tug_state_page_amend(const tug_client_list *clients, const tug_client *client,
                          char *const pages[2]) {
  size_t at = sizeof(page_header) + sizeof(record);
  for (int i = 0; client->type->state.amend && i < clients->steering_count; i++) {
    for (int page = 0; clients->steering[i] == client && page < 2; page++)
      client->type->state.amend(client, pages[page] + at);
    at += sizeof(record) + bytes_of(clients->steering[i]);
  }
}

static bool take_record(tug_client *client, uint32_t version, const record *head,
                        const char *data) {
  tug_step_history *history = &tug_entry_of(client)->history;
  if (version < VERSION && client->type->state.migrate) {
    tug_state old = {(void *)data, (uint32_t)head->bytes, .identity = head->identity};
    int64_t step = INT64_MIN;
    if (!client->type->state.migrate(client, &old, &step))
      return false;
    *history = step == INT64_MIN ? (tug_step_history){0} : (tug_step_history){true, step, 0};
  } else {
    if (client->state.identity != head->identity || bytes_of(client) != head->bytes)
      return false;
    if (client->state.bytes)
      memcpy(client->state.data, data, client->state.bytes);
    if (tug_entry_of(client)->whole)
      memcpy(tug_entry_of(client)->whole, data + client->state.bytes,
             head->bytes - client->state.bytes);
    *history = head->history;
  }
  if (client->type->state.restored)
    client->type->state.restored(client);
  return true;
}

tug_status tug_state_page_restore(tug_client_list *clients, const void *page, size_t bytes,
                                  tug_restoration *restoration, tug_error *error) {
  page_header header = {0};
  bool restored[TUG_MAX_CLIENTS] = {false};
  if (bytes >= sizeof header)
    memcpy(&header, page, sizeof header);
  if (header.version > VERSION)
    return TUG_FAIL(error, TUG_ERROR_RUNTIME,
                    "the simulation holds client state of version %u, and this mdtug reads %d",
                    header.version, VERSION);
  size_t at = sizeof header, taken = 0;
  uint64_t first_identity = 0;
  size_t head_bytes = header.version < VERSION ? offsetof(record, history) : sizeof(record);
  for (uint32_t r = 0; r < header.record_count; r++) {
    record head = {.bytes = SIZE_MAX};
    if (bytes - at >= head_bytes)
      memcpy(&head, (const char *)page + at, head_bytes);
    at += head_bytes;
    if (at > bytes || head.bytes > bytes - at)
      return TUG_FAIL(error, TUG_ERROR_RUNTIME, "the client state in the simulation is damaged");
    first_identity = r ? first_identity : head.identity;
    for (int i = 0; i < clients->steering_count; i++)
      if (!restored[i] &&
          take_record(clients->steering[i], header.version, &head, (const char *)page + at)) {
        restored[i] = true;
        taken++;
        break;
      }
    at += head.bytes;
  }
  *restoration =
      (tug_restoration){header.roster_digest, first_identity,
                        taken == header.record_count && taken == (size_t)clients->steering_count,
                        header.version == 1};
  return TUG_OK;
}
