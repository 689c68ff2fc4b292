/* The clients of one run, made from a config, and their state as one page of bytes. */
#ifndef TUG_SIDECAR_CREW_H
#define TUG_SIDECAR_CREW_H

#include "hook/sidecar/config.h"

/* Start it zeroed. */
typedef struct tug_crew {
  int count, last_number;
  tug_client *clients[TUG_MAX_CLIENTS];
  int steering_count, observer_count;
  tug_client *steering[TUG_MAX_CLIENTS], *observers[TUG_MAX_STREAMS];
} tug_crew;

/* Creates the config's clients. One that fails is in the crew too, to be removed or destroyed. */
tug_status tug_crew_add(tug_crew *crew, const tug_config *config, const tug_run *run,
                        tug_error *error);
void tug_crew_remove(tug_crew *crew, tug_client *client);
void tug_crew_destroy(tug_crew *crew);

/* Starts the clients from place `first` on. */
tug_status tug_crew_start(tug_crew *crew, int first, const tug_run *run, tug_error *error);
tug_status tug_crew_stop(tug_crew *crew, tug_error *error);

/* The TUG_FIELD_ bits that the crew needs. Fails, naming the client, on one not in `offered`. */
tug_status tug_crew_fields(const tug_crew *crew, uint32_t offered, uint32_t *fields,
                           tug_error *error);

/* The first steering client that has no host code, or NULL. */
const tug_client *tug_crew_on_device(const tug_crew *crew);

/* 0 if no client steers. */
uint32_t tug_crew_state_bytes(const tug_crew *crew);
void tug_crew_save(const tug_crew *crew, uint64_t roster_digest, void *page);

/* Gives each client the record with its identity, if there is one, and the digest saved with them.
 */
tug_status tug_crew_restore(tug_crew *crew, const void *page, size_t bytes, uint64_t *roster_digest,
                            tug_error *error);

#endif
