/* The distinct groups whose centres of mass the clients ask for, and their places in the roster. */
#ifndef TUG_MASTER_CENTER_TABLE_H
#define TUG_MASTER_CENTER_TABLE_H

#include "hook/sidecar/master/client_list.h"

/* One group of one client's sums. */
typedef struct tug_center_use {
  const tug_client *client;
  tug_center_sums *sums;
  int group;
  int32_t center;
} tug_center_use;

/* The arrays of members are those of tug_master_centers, on the host. */
typedef struct tug_center_table {
  int32_t use_count, count, member_count, most_members;
  tug_center_use *uses;
  const tug_group **groups;
  tug_member *by_center, *by_entry;
  int32_t *center_offsets, *entry_offsets;
} tug_center_table;

/* `capacity` is the roster's. Destroy the table even if this fails. */
tug_status tug_center_table_create(const tug_client_list *clients, int32_t capacity,
                                   tug_center_table *table, tug_error *error);
void tug_center_table_destroy(tug_center_table *table);

/* Lists the members for a roster of these ids, which ascend and include every group's. */
void tug_center_table_route(tug_center_table *table, const int32_t *ids, int32_t count);

/* Hands the centres to the clients, and adds up their forces: three numbers for each centre. */
void tug_center_table_deliver(const tug_center_table *table, const double *positions);
void tug_center_table_collect(const tug_center_table *table, double *forces);

#endif
