/* The sorted union of the atoms that the clients list or sum, and the routes between it and their
 * buffers. */
#ifndef TUG_MASTER_ROSTER_H
#define TUG_MASTER_ROSTER_H

#include "hook/sidecar/master/sum_table.h"

/* The arrays are those of tug_master_job, on the host. */
typedef struct tug_roster {
  int32_t atom_count;
  int32_t count, capacity; /* the capacity allows for every list that can change */
  int32_t *ids;            /* padded with -1 */
  uint64_t digest;
  int32_t read_count, copy_count, push_count;
  int32_t route_capacity;
  tug_route *copies, *pushes;
  int32_t *first_pushes;
  int32_t listed_count, *listed; /* the entries that are in some client's lists */
  tug_sum_table sums;
  int32_t *scratch;
} tug_roster;

static inline int32_t tug_list_room(const tug_list *list) {
  return list->capacity ? list->capacity : list->count;
}

/* Destroy the roster even if this fails. */
tug_status tug_roster_create(const tug_client_list *clients, int32_t atom_count, tug_roster *roster,
                             tug_error *error);
void tug_roster_destroy(tug_roster *roster);

/* After lists have changed. */
tug_status tug_roster_update(tug_roster *roster, const tug_client_list *clients, tug_error *error);

#endif
