/* The global master: copies atoms to every steering client in one launch, works out the sums that
 * they ask for, runs them, and adds up their forces in another launch. It works in one space, on
 * whatever sources it is given: the engine's own arrays, a mailbox, or a trajectory's frame. */
#ifndef TUG_MASTER_MASTER_H
#define TUG_MASTER_MASTER_H

#include "hook/sidecar/master/roster.h"
#include "ipc/link.h"

typedef struct tug_master tug_master;

/* The clients, roster and structure must outlive it. */
tug_status tug_master_create(tug_client_list *clients, tug_roster *roster,
                             const tug_structure *structure, tug_space space, void *stream,
                             tug_master **created, tug_error *error);
void tug_master_destroy(tug_master *master);

/* `sources` is a host array, which is copied. All it points to, `totals` and `bias` are in the
 * master's space. `totals` may be NULL if no client reads them. */
tug_status tug_master_connect(tug_master *master, const tug_source *sources, int32_t source_count,
                              const double *totals, double *bias, tug_error *error);

/* For a link whose plan has sums. */
void tug_master_take_sums(tug_master *master, const tug_link_view *view, int32_t domain_count);

/* Fills the bias and the reply, and blocks until both are complete and known to be finite. If
 * reply->relist is set, the roster has changed for the next event. It allocates nothing. */
tug_status tug_master_evaluate(tug_master *master, const tug_event *event, tug_reply *reply,
                               tug_error *error);

#endif
