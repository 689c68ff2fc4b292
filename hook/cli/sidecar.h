/* What the commands that take a config have in common. */
#ifndef TUG_CLI_SIDECAR_H
#define TUG_CLI_SIDECAR_H

#include "hook/cli/command.h"
#include "hook/sidecar/config/config.h"

#define TUG_OVERRIDE_FLAGS                                                                         \
  {"simulation", 0, "NAME", "the simulation's name, in place of the config's", false},             \
      {"replica", 0, "N", "just this one of the config's replicas, from 0", false}, {              \
    "set", 0, "KEY=VALUE...", "change the config, as in smd.k=7; may be repeated", false           \
  }

/* `*structure` is the one that the config or --structure names, or NULL. */
typedef tug_status tug_config_work(const tug_arguments *arguments, tug_config *config,
                                   tug_structure **structure, tug_error *error);

enum {
  TUG_LIVE = 1,        /* the command may attach to a simulation */
  TUG_ALL_REPLICAS = 2 /* it needs no --replica, and is then given replica 0 */
};

/* Reads the config that is the first operand, with the flags' changes, and calls `work`. */
tug_status tug_with_config(const tug_arguments *arguments, unsigned traits, tug_config_work *work,
                           tug_error *error);

/* Reads the config again as one of its replicas, and calls `work`. An error names the replica. */
typedef tug_status tug_replica_work(void *user, tug_config *config, tug_error *error);
tug_status tug_with_replica(const tug_arguments *arguments, int replica, tug_replica_work *work,
                            void *user, tug_error *error);

/* Gives the flag that SIGINT, SIGTERM and SIGHUP set from now on. */
const _Atomic bool *tug_catch_interrupts(void);

/* As much of each client as can be checked with no atoms. */
tug_status tug_check_clients(const tug_config *config, tug_error *error);

#endif
