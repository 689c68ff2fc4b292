/* MBAR (Shirts and Chodera, 2008). In units of kT, window k has N_k samples, the bias u_k and the
 * free energy f_k. Cell c has n_c samples, each of weight 1 / D_c in the unbiased ensemble:
 *
 *   D_c = sum of N_k exp(f_k - u_kc)      W_ck = N_k exp(f_k - u_kc) / D_c
 *
 * The f_k solve  sum of n_c W_ck = N_k,  whose Jacobian is  H = diag(sum of n_c W_c) - S,  with
 * S_kl = sum of n_c W_ck W_cl. */
#ifndef TUG_ANALYSIS_MBAR_H
#define TUG_ANALYSIS_MBAR_H

#include "hook/analysis/cells.h"

typedef struct tug_mbar_share {
  size_t window;
  double weight; /* W_ck */
} tug_mbar_share;

/* The arrays of doubles lie in one allocation. */
typedef struct tug_mbar {
  const tug_windows *windows;
  const tug_cells *cells;
  double kt;
  double *free_energy, *samples;          /* f_k and N_k */
  double *cell_samples, *log_denominator; /* n_c and ln D_c */
  tug_mbar_share *shares;                 /* those of cell c that matter begin at first_share[c] */
  size_t *first_share, share_capacity;
  double *products; /* S, in its lower triangle */
  double *factor;   /* Cholesky's of H */
  double *gradient, *step, *exponents;
} tug_mbar;

tug_status tug_mbar_create(const tug_windows *windows, const tug_cells *cells, double kt,
                           tug_mbar *mbar, tug_error *error);
void tug_mbar_destroy(tug_mbar *mbar);

/* Solves for the first `fraction` of each window's samples, starting from the last solution. */
tug_status tug_mbar_solve(tug_mbar *mbar, double fraction, bool *converged, tug_error *error);

/* Multiplies a matrix that has a row for each window by the inverse of H. */
void tug_mbar_divide(const tug_mbar *mbar, double *matrix, size_t columns);

/* S_kl over the root of S_kk S_ll: 1 for equal windows, and 0 for those with nothing in common. */
double tug_mbar_overlap(const tug_mbar *mbar, size_t k, size_t l);

/* Fills `free_energy`, which starts as NaN, in kcal/mol at the `count` points of the profile. */
tug_status tug_mbar_profile(const tug_mbar *mbar, size_t count, double *free_energy,
                            tug_error *error);

/* Leaves out that profile's points with too few samples, sets its zero, and fills its errors. */
tug_status tug_mbar_errors(const tug_mbar *mbar, tug_profile *profile, tug_error *error);

/* Prim's tree of the least costs. Window order[i] joins it at parent[order[i]], for i from 1. */
typedef struct tug_mbar_tree {
  size_t order[TUG_MOST_WINDOWS], parent[TUG_MOST_WINDOWS];
} tug_mbar_tree;

void tug_mbar_span(const tug_mbar *mbar, double (*cost)(const tug_mbar *, size_t, size_t),
                   tug_mbar_tree *tree);

#endif
