/* What the files of the global master share: buffers.c sets it up, sums.c works out the clients'
 * sums, and master.c runs an evaluation. */
#ifndef TUG_MASTER_MASTER_STATE_H
#define TUG_MASTER_MASTER_STATE_H

#include "hook/sidecar/master/master.h"
#include "kernels/steering/backend.h"
#include "kernels/sums/summer.h"

struct tug_master {
  tug_client_list *clients;
  tug_roster *roster;
  const tug_structure *structure;
  const tug_memory *memory;
  const tug_steering_kernels *kernels;
  tug_queue queue;
  tug_arena arena;
  tug_master_job job;
  tug_source first_source;
  bool found; /* the homes are those of `order` */
  uint64_t order;
  double *staging; /* host room for three numbers for each atom of the longest list */
  /* Only if a client asks for sums. The host can reach the arrays. */
  tug_summer *summer;
  bool list_is_stale, placed;
  uint32_t sequence; /* of the summer's last launch */
  tug_partial *partials;
  double *factors;
  tug_handover *handover; /* on a GPU, if the forces can be queued before the clients have run */
  double *roster_positions;
  bool fetched; /* those are of the evaluation in hand */
  /* Only if the hook can work them out. */
  const tug_link_view *view;
  int32_t domain_count;
  bool summed; /* the evaluation in hand brings sums, and only the listed atoms */
};

/* buffers.c. A copy between any two kinds of memory, which is complete on return. */
tug_status tug_master_transfer(const tug_master *master, const void *to, const void *from,
                               size_t bytes, tug_error *error);

/* After the roster has changed. */
tug_status tug_master_upload_lists(tug_master *master, tug_error *error);

/* whole_groups.c. It follows the `compute` of the clients that have springs. */
tug_status tug_whole_groups_update(tug_master *master, tug_error *error);

/* sums.c. The sums are delivered between the `compute` of the clients that do not need them and of
 * those that do. The reply adds up the forces of every client, and leaves the stream idle. It adds
 * the virial and the net force of the sums to `reply`; those of the lists are in job.sums. */
tug_status tug_sums_deliver(tug_master *master, tug_error *error);
tug_status tug_sums_reply(tug_master *master, tug_reply *reply, tug_error *error);

#endif
