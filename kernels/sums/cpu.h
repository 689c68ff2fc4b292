#ifndef TUG_KERNELS_SUMS_CPU_H
#define TUG_KERNELS_SUMS_CPU_H

#include "kernels/common/vector_clones.h"
#include "kernels/sums/backend.h"

/* The release store also orders the partial after all that the host has read of the atoms. */
static inline void tug_partial_store(tug_partial *to, uint64_t bits, uint32_t sequence) {
  tug_partial partial = tug_partial_of(bits, sequence);
  for (int w = 0; w < 2; w++)
    __atomic_store_n(&to->words[w], partial.words[w], __ATOMIC_RELEASE);
}

/* cpu_pairs.c. All parts of one sum, whose atoms are listed. With no `starts`, it tries all pairs.
 */
void tug_pairs_sum_on_cpu(const tug_sums_job *job, const tug_binned_job *binned);

#endif
