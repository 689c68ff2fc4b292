/* The clients of one run, made from a config, and their state as one page of bytes. */
#ifndef TUG_MASTER_CLIENT_LIST_H
#define TUG_MASTER_CLIENT_LIST_H

#include "hook/sidecar/config/config.h"

/* Start it zeroed. */
typedef struct tug_client_list {
  int count, last_number;
  tug_client *all[TUG_MAX_CLIENTS];
  int steering_count, observer_count;
  tug_client *steering[TUG_MAX_CLIENTS], *observers[TUG_MAX_STREAMS];
} tug_client_list;

/* Creates the config's clients. One that fails is in the clients too, to be removed or destroyed.
 */
tug_status tug_client_list_add(tug_client_list *clients, const tug_config *config,
                               const tug_run *run, tug_error *error);
void tug_client_list_remove(tug_client_list *clients, tug_client *client);
void tug_client_list_destroy(tug_client_list *clients);

/* Starts the clients from place `first` on. */
tug_status tug_client_list_start(tug_client_list *clients, int first, const tug_run *run,
                                 tug_error *error);
tug_status tug_client_list_stop(tug_client_list *clients, tug_error *error);

/* The TUG_FIELD_ bits that the clients needs. Fails, naming the client, on one not in `offered`. */
tug_status tug_client_list_fields(const tug_client_list *clients, uint32_t offered,
                                  uint32_t *fields, tug_error *error);

/* The first steering client that has no host code, or NULL. */
const tug_client *tug_client_list_on_device(const tug_client_list *clients);

/* 0 if no client steers. */
uint32_t tug_client_list_state_bytes(const tug_client_list *clients);
void tug_client_list_save(const tug_client_list *clients, uint64_t roster_digest, void *page);

/* Gives each client the record with its identity, if there is one, and the digest saved with them.
 */
tug_status tug_client_list_restore(tug_client_list *clients, const void *page, size_t bytes,
                                   uint64_t *roster_digest, tug_error *error);

#endif
