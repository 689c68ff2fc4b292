/* The config's `replicas:`, by which one file stands for many simulations. A config is always read
 * as one of them, so no client needs to know of the others. */
#ifndef TUG_CONFIG_REPLICAS_H
#define TUG_CONFIG_REPLICAS_H

#include "hook/sidecar/config/overrides.h"

enum { TUG_MAX_REPLICAS = 10000, TUG_MAX_VARIED_KEYS = 32 };

typedef struct tug_replica {
  int total; /* of the config's replicas; 0 if it has none */
  int number;
  int64_t seed;
  char suffix[16];  /* for its name and its outputs: "-3", or empty with no replicas */
  tug_texts window; /* as key, value, key, value; a list's items are parted by commas */
} tug_replica;

extern const tug_key tug_replicas_keys[];

/* Puts the chosen replica's values into the reader's document. `keys` are those of the top level.
 */
tug_status tug_replica_choose(const tug_key_reader *reader, const tug_overrides *overrides,
                              const tug_key *keys, const tug_client_type *const *types,
                              tug_replica *replica, tug_error *error);

/* The first port of each range that the replicas listen on. Start it zeroed. */
typedef struct tug_port_ranges {
  int count;
  int64_t first[TUG_MAX_TEXTS];
} tug_port_ranges;

/* Adds the replica's number to each `port` of a client but 0. Fails if two replicas would meet. */
tug_status tug_replica_shift_ports(const tug_replica *replica, const tug_key *keys, void *settings,
                                   tug_port_ranges *taken, tug_error *error);

#endif
