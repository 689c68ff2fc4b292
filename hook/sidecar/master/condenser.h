/* The sidecar's half of a condensed exchange, which kernels/exchange/math/condense.h describes. */
#ifndef TUG_MASTER_CONDENSER_H
#define TUG_MASTER_CONDENSER_H

#include "hook/sidecar/master/roster.h"
#include "kernels/exchange/math/condense.h"

_Static_assert(+TUG_MAX_CENTERS == TUG_CONDENSE_MOST_CENTERS &&
                   +TUG_LINK_CENTER_SUMS == TUG_CENTER_SUMS,
               "the link and the kernels must agree");

/* While `shown`, each client's buffers hold one atom for each of its groups. */
typedef struct tug_condenser {
  tug_client_list *clients;
  const tug_link_view *view;
  int32_t domain_count, atom_count;
  bool shown;
  double masses[TUG_MAX_CENTERS];
  double sums[TUG_MAX_CENTERS][TUG_CENTER_SUMS];
  double *atom_masses[TUG_MAX_CENTERS]; /* the clients' own buffers, meanwhile */
} tug_condenser;

/* How many centres stand for this clients's atoms; 0 if it cannot, or need not, be condensed. */
int32_t tug_condenser_count(const tug_client_list *clients, const tug_roster *roster);

/* Another digest means other weights, or clients that would have to see the atoms again. */
uint64_t tug_condenser_digest(const tug_client_list *clients);

/* Also writes the weights into the link. The clients's buffers must have their masses. */
void tug_condenser_start(tug_condenser *self, tug_client_list *clients, const tug_roster *roster,
                         const tug_link_view *view, int32_t domain_count);

void tug_condenser_show(tug_condenser *self, bool centers);

/* These stand in for the master's copy and add. */
tug_status tug_condenser_copy(tug_condenser *self, int64_t step, tug_error *error);
void tug_condenser_add(const tug_condenser *self, double sums[TUG_MASTER_SUMS]);

#endif
