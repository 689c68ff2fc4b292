/* SIMULATION.pushes.dat: what was pushed by hand, from IMD or from `mdtug watch`. Rows are only
 * ever added, so it also keeps those of steps that a restart has undone. */
#ifndef TUG_CLIENTS_PUSH_LOG_H
#define TUG_CLIENTS_PUSH_LOG_H

#include "hook/sidecar/clients/client.h"

#include <limits.h>

/* Start it zeroed. */
typedef struct tug_push_log {
  char path[PATH_MAX];
  const char *source;
  FILE *file; /* NULL until it is needed */
  bool failed;
} tug_push_log;

void tug_push_log_name(tug_push_log *log, const tug_run *run, const char *source);
tug_status tug_push_log_open(tug_push_log *log, tug_error *error);
void tug_push_log_close(tug_push_log *log);

/* `atoms` is as tug_ranges_print writes them. A failure is noted once, and ends no run. */
void tug_push_log_add(tug_push_log *log, int64_t step, const char *atoms, const double force[3],
                      double work);

#endif
