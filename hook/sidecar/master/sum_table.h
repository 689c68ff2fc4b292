/* The one list of sums that serves all that the clients ask for, and the way from its totals to the
 * clients and from their slopes back to its factors. Equal centres, and equal pairs, share a sum.
 */
#ifndef TUG_MASTER_SUM_TABLE_H
#define TUG_MASTER_SUM_TABLE_H

#include "hook/sidecar/master/client_list.h"
#include "kernels/sums/list.h"

/* One group or set that one client asks for. */
typedef struct tug_sum_use {
  const tug_client *client;
  tug_sum_kind kind;
  union {
    tug_center_sums *centers;
    tug_moment_sums *moments;
    tug_spring_sums *springs;
    tug_pair_sums *pairs;
  };
  int set;              /* which of its groups or sets */
  int32_t (*images)[3]; /* for moments: the client's, for the atoms of `whole` */
  int32_t sum;
} tug_sum_use;

/* Where one sum is in the list's arrays, and its totals for the evaluation in hand. */
typedef struct tug_sum_row {
  const tug_sum_use *use; /* its first */
  tug_sum_counts firsts;
  double totals[TUG_MOST_TOTALS];
} tug_sum_row;

typedef struct tug_sum_table {
  int32_t use_count;
  tug_sum_use *uses;
  tug_sum_counts counts;
  int32_t kind_counts[TUG_SUM_KINDS];
  tug_sum_row *rows;
  tug_sum *sums;
  tug_sum_member *members;
} tug_sum_table;

/* Destroy the table even if this fails. */
tug_status tug_sum_table_create(const tug_client_list *clients, tug_sum_table *table,
                                tug_error *error);
void tug_sum_table_destroy(tug_sum_table *table);

/* Gives how many atoms the sums need, with repeats, and lists them if `ids` is not NULL. */
int64_t tug_sum_table_list_atoms(const tug_sum_table *table, int32_t *ids);

/* Fills the list from the clients as they are now, for a roster of these ids. */
void tug_sum_table_fill(tug_sum_table *table, const int32_t *ids, int32_t count);

/* Adds up each domain's partials, and hands the totals to the clients. Springs get theirs as
 * reading number `reading`. */
tug_status tug_sum_table_deliver(tug_sum_table *table, const tug_partial *partials,
                                 int32_t domain_count, int reading, int64_t step, tug_error *error);

/* Gives the factors of the clients' forces, and adds their virial and their net force. */
void tug_sum_table_collect(const tug_sum_table *table, int64_t step, double *factors,
                           double virial[9], double net_force[3]);

#endif
