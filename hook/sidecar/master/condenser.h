/* The sidecar's half of a condensed exchange, in which the hook sums the centres of mass and
 * spreads their forces. kernels/exchange/math/condense.h has the hook's half. */
#ifndef TUG_MASTER_CONDENSER_H
#define TUG_MASTER_CONDENSER_H

#include "hook/sidecar/master/roster.h"
#include "ipc/link.h"
#include "kernels/exchange/math/condense.h"

_Static_assert(+TUG_MAX_CENTERS == TUG_CONDENSE_MOST_CENTERS &&
                   +TUG_LINK_CENTER_SUMS == TUG_CENTER_SUMS,
               "the link and the kernels must agree");

typedef struct tug_condenser {
  const tug_roster *roster;
  const tug_link_view *view;
  int32_t domain_count;
  double sums[TUG_MAX_CENTERS][TUG_CENTER_SUMS]; /* of the evaluation in hand, over all domains */
} tug_condenser;

/* How many centres stand for the clients' atoms; 0 if they cannot, or need not, be condensed. */
int32_t tug_condenser_count(const tug_client_list *clients, const tug_roster *roster);

/* Another digest means other weights, or clients that would have to see the atoms again. */
uint64_t tug_condenser_digest(const tug_client_list *clients);

/* Also writes the weights into the link. */
void tug_condenser_start(tug_condenser *self, const tug_roster *roster, const tug_link_view *view,
                         int32_t domain_count);

/* These stand in for the master's kernels `centers` and `add`. Each centre has three numbers. */
tug_status tug_condenser_read(tug_condenser *self, int64_t step, double *positions,
                              tug_error *error);
void tug_condenser_reply(const tug_condenser *self, const double *forces,
                         double sums[TUG_MASTER_SUMS]);

#endif
