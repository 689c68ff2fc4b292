/* The conversation with a remote program: the greeting, then a request and a reply at a time. */
#ifndef TUG_CLIENTS_REMOTE_TALK_H
#define TUG_CLIENTS_REMOTE_TALK_H

#include "hook/sidecar/clients/client.h"
#include "hook/sidecar/clients/remote/port.h"
#include "hook/sidecar/variables/exported.h"

typedef struct tug_remote_talk {
  tug_remote_port port;
  double wait_s, deadline_s;
  int32_t group_sizes[TUG_MAX_TEXTS], group_count;
  void *scratch; /* TUG_REMOTE_BYTES_PER_ATOM for each atom */
  tug_exported variables;
  uint64_t evaluations;
} tug_remote_talk;

enum { TUG_REMOTE_BYTES_PER_ATOM = 3 * (3 * sizeof(double) + sizeof(int32_t)) };

/* Returns once a program has taken the greeting and is ready. */
tug_status tug_remote_greet(tug_remote_talk *talk, const tug_client *client, const tug_run *run,
                            tug_error *error);

/* Sets the client's forces, energy and virial, and the variables' derivatives. */
tug_status tug_remote_evaluate(tug_remote_talk *talk, tug_client *client,
                               const tug_evaluation *evaluation, tug_error *error);

#endif
