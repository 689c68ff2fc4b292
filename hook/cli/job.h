/* An engine and its sidecar, run as child processes from start to end. */
#ifndef TUG_CLI_JOB_H
#define TUG_CLI_JOB_H

#include "hook/sidecar/config/config.h"

typedef struct tug_job_options {
  const tug_config *config;  /* it names the simulation */
  tug_structure **structure; /* as for tug_attach */
  char *const *engine;       /* its command line, which ends with NULL */
  char *const *command_line; /* our own */
  int64_t most_restarts;     /* of a killed sidecar */
} tug_job_options;

/* Fails only if the engine was not started. Otherwise `exit_status` is the engine's, as a shell
 * gives it, or that of a failure on mdtug's side, which has then been reported. The caller must
 * have no threads and no other children, and is left with the stop signals blocked. */
tug_status tug_job_run(const tug_job_options *options, int *exit_status, tug_error *error);

#endif
