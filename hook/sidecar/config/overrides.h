/* The command line's changes to a config, made to its YAML document before any key is read. */
#ifndef TUG_CONFIG_OVERRIDES_H
#define TUG_CONFIG_OVERRIDES_H

#include "hook/sidecar/clients/client.h"
#include "hook/sidecar/config/mapping.h"

typedef enum tug_replica_choice {
  TUG_NO_REPLICA,  /* a config with replicas is refused */
  TUG_ONE_REPLICA, /* one without is */
  TUG_ANY_REPLICA  /* neither is */
} tug_replica_choice;

typedef struct tug_overrides {
  const char *simulation;  /* of --simulation, or NULL */
  const char *const *sets; /* each KEY=VALUE of --set, in order */
  int set_count;
  tug_replica_choice choice;
  int64_t replica;
  bool hosted; /* a program adds its own clients, so the config needs none */
} tug_overrides;

/* `keys` are those of the config's top level. `overrides` may be NULL. */
tug_status tug_overrides_apply(const tug_overrides *overrides, const tug_key *keys,
                               const tug_client_type *const *types, yaml_document_t *document,
                               tug_error *error);

/* A key of a replica's window, spelt as for --set, and its value: two nodes of the document. */
typedef struct tug_variation {
  int key, value;
} tug_variation;

/* Follows tug_overrides_apply. */
tug_status tug_overrides_vary(const tug_variation *changes, int count, const tug_key *keys,
                              const tug_client_type *const *types, yaml_document_t *document,
                              tug_error *error);

/* Says where an error from reading the config at `path` lies: in the file, or in which --set. */
void tug_overrides_blame(const tug_overrides *overrides, const char *path, tug_error *error);

#endif
