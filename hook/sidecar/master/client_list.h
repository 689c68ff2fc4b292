/* The clients of one run, made from a config. */
#ifndef TUG_MASTER_CLIENT_LIST_H
#define TUG_MASTER_CLIENT_LIST_H

#include "hook/sidecar/config/config.h"
#include "hook/sidecar/master/step_history.h"

/* The images that keep the atoms of a client's moments whole, as of an evaluation in this cell. */
typedef struct tug_atom_images {
  double cell[9];
  int32_t images[][3];
} tug_atom_images;

/* A client, and what the framework keeps about it that the client is not to see. */
typedef struct tug_client_entry {
  tug_client client;
  tug_step_history history;
  tug_evaluation evaluation; /* the one in hand */
  uint32_t saved_tails[2];   /* the tail_revision in each state page plus 1, or 0 */
  tug_atom_images *whole;    /* NULL if it asks for no moments; it is saved with its state */
  int32_t whole_count;
  uint32_t whole_revision, saved_wholes[2];
  int64_t engine_holds, engine_drops; /* snapshots that found the ring full, in earlier links */
} tug_client_entry;

static inline tug_client_entry *tug_entry_of(const tug_client *client) {
  return (tug_client_entry *)client;
}

static inline size_t tug_whole_bytes(const tug_client_entry *entry) {
  return entry->whole_count ? sizeof *entry->whole + sizeof(int32_t[3]) * (size_t)entry->whole_count
                            : 0;
}

/* Start it zeroed. */
typedef struct tug_client_list {
  int count, last_number;
  tug_client *all[TUG_MAX_CLIENTS];
  int steering_count, observer_count;
  tug_client *steering[TUG_MAX_CLIENTS], *observers[TUG_MAX_STREAMS];
} tug_client_list;

/* Creates the config's clients. One that fails is in the list too, to be removed or destroyed. */
tug_status tug_client_list_add(tug_client_list *clients, const tug_config *config,
                               const tug_run *run, tug_error *error);
/* The same for a guest. Guests stay last among those that steer or observe, so that a successor has
 * the same order whenever they came. */
tug_status tug_client_list_add_guest(tug_client_list *clients, const tug_client_type *type,
                                     const void *settings, const tug_run *run, tug_error *error);
void tug_client_list_remove(tug_client_list *clients, tug_client *client);
void tug_client_list_destroy(tug_client_list *clients);

/* Fails if the config's clients would be too many. */
tug_status tug_client_list_check_room(const tug_client_list *clients, const tug_config *config,
                                      tug_error *error);

/* Starts the clients from place `first` on. */
tug_status tug_client_list_start(tug_client_list *clients, int first, const tug_run *run,
                                 tug_error *error);
tug_status tug_client_list_stop(tug_client_list *clients, tug_error *error);

/* The TUG_FIELD_ bits that the clients need. Fails, naming the client, on one not in `offered`. */
tug_status tug_client_list_fields(const tug_client_list *clients, uint32_t offered,
                                  uint32_t *fields, tug_error *error);

/* The first steering client that has no host code, or NULL. */
const tug_client *tug_client_list_on_device(const tug_client_list *clients);

/* Whether atoms are copied to the client or from it, as opposed to sums alone. */
bool tug_client_has_lists(const tug_client *client);
bool tug_client_pushes(const tug_client *client);

/* Tells the observers of a new step's energy and net force. */
void tug_client_list_commit(const tug_client_list *clients, int64_t step, double time,
                            double energy, const double net_force[3]);

#endif
