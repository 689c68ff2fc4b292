/* Works out a list of sums over one domain's atoms, and adds the forces that a reply asks for. The
 * hook has one in the engine's stream, and the sidecar one of its own. On the CPU and on a GPU the
 * results are the same, bit for bit. On a GPU the calls only queue work on `stream`. */
#ifndef TUG_KERNELS_SUMS_SUMMER_H
#define TUG_KERNELS_SUMS_SUMMER_H

#include "kernels/sums/math/members.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct tug_summer tug_summer;

/* Whether these could be the lengths of a list, with no more members than an engine has atoms. */
bool tug_sum_counts_are_valid(const tug_sum_counts *counts);

/* For lists of these lengths, over a roster of this capacity. Destroy it even if this fails. */
tug_status tug_summer_create(tug_space space, const tug_sum_counts *counts, int32_t capacity,
                             tug_summer **created, tug_error *error);
void tug_summer_destroy(tug_summer *summer);

/* Takes a copy of a list, and checks that copy, so the list may lie in shared memory. The members
 * must then be placed, and again whenever `slots` changes. */
tug_status tug_summer_load(tug_summer *summer, const tug_sum *sums, const tug_sum_member *members,
                           void *stream, tug_error *error);
tug_status tug_summer_place(tug_summer *summer, const int32_t *slots, void *stream,
                            tug_error *error);

/* The caller fills the job, but for its tables, reach and lattice. */
tug_status tug_summer_sum(tug_summer *summer, tug_sums_job *job, const double cell[9], void *stream,
                          tug_error *error);

/* It must follow each summing that pushes. The caller fills the job, but for its tables, its counts
 * and the carried factors. */
tug_status tug_summer_push(tug_summer *summer, tug_forces_job *job, void *stream, tug_error *error);

#ifdef __cplusplus
}
#endif
#endif
