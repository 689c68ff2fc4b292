/* What the files of the global master share: buffers.c sets it up, sums.c works out the clients'
 * sums, and master.c runs an evaluation. */
#ifndef TUG_MASTER_MASTER_STATE_H
#define TUG_MASTER_MASTER_STATE_H

#include "hook/sidecar/master/condenser.h"
#include "hook/sidecar/master/master.h"
#include "kernels/steering/backend.h"

struct tug_master {
  tug_client_list *clients;
  tug_roster *roster;
  const tug_structure *structure;
  const tug_memory *memory;
  const tug_steering_kernels *kernels;
  tug_queue queue;
  tug_arena arena;
  tug_master_job job;
  tug_condenser condenser;
  bool condensed; /* the evaluation in hand brings centres, and no atoms */
  bool found;     /* the homes are those of `order` */
  uint64_t order;
  /* For making groups whole: routes that copy the whole roster, and where they copy it to. */
  tug_route *roster_routes;
  double *roster_positions;
  double *staging; /* host room for three numbers for each atom of the longest list */
};

/* buffers.c. A copy between any two kinds of memory, which is complete on return. */
tug_status tug_master_transfer(const tug_master *master, const void *to, const void *from,
                               size_t bytes, tug_error *error);

/* After the roster has changed. */
tug_status tug_master_upload_lists(tug_master *master, tug_error *error);

/* sums.c. Springs are queued after their client's `compute`, and delivered, with the stream idle,
 * before its `finish`. Centres are delivered before `compute`, and the reply follows it: that adds
 * up the forces of every client. */
tug_status tug_sums_queue_springs(tug_master *master, tug_client *client, tug_error *error);
tug_status tug_sums_deliver_centers(tug_master *master, tug_error *error);
tug_status tug_sums_reply(tug_master *master, tug_error *error);
void tug_sums_deliver_springs(tug_client *client);

#endif
