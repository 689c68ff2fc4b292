/* A condensed exchange: for clients that act only on centres of mass, the hook sends those and
 * takes a force on each, so that what crosses the bus does not grow with the groups.
 *
 *   R_g = sum_j w_gj x_j    f_j = sum_g w_gj F_g    over the roster's entries j */
#ifndef TUG_KERNELS_EXCHANGE_MATH_CONDENSE_H
#define TUG_KERNELS_EXCHANGE_MATH_CONDENSE_H

#include "kernels/exchange/math/exchange.h"

/* What one domain adds up for one centre. The sums over free atoms give the virial. */
enum {
  TUG_CENTER_POSITION = 0,
  TUG_CENTER_FREE_POSITION = 3,
  TUG_CENTER_FREE_WEIGHT = 6,
  TUG_CENTER_ATOMS = 7, /* how many of the roster's atoms the domain holds */
  TUG_CENTER_SUMS = 8
};

enum { TUG_CONDENSE_MOST_CENTERS = 16, TUG_CONDENSE_SCRATCH_BYTES = 1 << 15 /* for each */ };

typedef struct tug_centers {
  int32_t count;
  const double *weights; /* w_gj at g * capacity + j */
} tug_centers;

typedef struct tug_condense_job {
  tug_gather_job gather; /* its mailbox arrays are not used */
  tug_centers centers;
  double *sums;  /* TUG_CENTER_SUMS for each centre */
  void *scratch; /* zeroed, in the domain's space */
} tug_condense_job;

typedef struct tug_spread_job {
  tug_scatter_job scatter; /* its bias is three numbers for each centre */
  tug_centers centers;
  tug_atoms atoms;
  double forces[3 * TUG_CONDENSE_MOST_CENTERS]; /* the bias, if the verdict is decided */
} tug_spread_job;

TUG_INLINE void tug_condense_entry(const tug_condense_job *job, int32_t center, int32_t j,
                                   double *sums) {
  const tug_lookup *lookup = &job->gather.lookup;
  int32_t slot = lookup->slots[j];
  double weight = job->centers.weights[(ptrdiff_t)center * lookup->capacity + j], x[3], n[3];
  sums[TUG_CENTER_ATOMS] += slot >= 0;
  if (slot < 0 || weight == 0)
    return;
  tug_atoms_position(&job->gather.atoms, slot, job->gather.cell, x, n);
  double free_weight = tug_atoms_fixed(&job->gather.atoms, slot) ? 0 : weight;
  sums[TUG_CENTER_FREE_WEIGHT] += free_weight;
  for (int c = 0; c < 3; c++) {
    sums[TUG_CENTER_POSITION + c] += weight * x[c];
    sums[TUG_CENTER_FREE_POSITION + c] += free_weight * x[c];
  }
}

TUG_INLINE void tug_spread_entry(const tug_spread_job *job, int32_t j, const double *forces,
                                 uint32_t verdict) {
  const tug_lookup *lookup = &job->scatter.lookup;
  int32_t slot = lookup->slots[j];
  double force[3] = {0, 0, 0};
  for (int32_t g = 0; g < job->centers.count; g++)
    for (int c = 0; c < 3; c++)
      force[c] += job->centers.weights[(ptrdiff_t)g * lookup->capacity + j] * forces[3 * g + c];
  if (slot >= 0 && !tug_atoms_fixed(&job->atoms, slot))
    tug_scatter_entry(&job->scatter, j, slot, force, verdict);
}

#endif
