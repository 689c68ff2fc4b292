#include "hook/analysis/mbar.h"

#include "hook/molecule/model/array.h"

enum { MOST_ITERATIONS = 200, MOST_HALVINGS = 30 };
static const double NEGLIGIBLE = -23; /* the logarithm of a share that is left out */
static const double SETTLED = 1e-7;   /* the relative misfit of each N_k */
static const double LONGEST_STEP = 8; /* in kT, between windows that overlap */
static const double RIDGE = 1e-10;    /* keeps H definite if some windows meet no others */

void tug_mbar_span(const tug_mbar *mbar, double (*cost)(const tug_mbar *, size_t, size_t),
                   tug_mbar_tree *tree) {
  size_t count = mbar->windows->count, *order = tree->order;
  double least[TUG_MOST_WINDOWS];
  for (size_t k = 0; k < count; k++) {
    order[k] = k;
    tree->parent[k] = 0;
    least[k] = HUGE_VAL;
  }
  for (size_t joined = 1; joined < count; joined++) {
    size_t best = joined;
    for (size_t i = joined; i < count; i++) {
      double here = cost(mbar, order[joined - 1], order[i]);
      if (here < least[order[i]]) {
        least[order[i]] = here;
        tree->parent[order[i]] = order[joined - 1];
      }
      best = least[order[i]] < least[order[best]] ? i : best;
    }
    size_t next = order[best];
    order[best] = order[joined];
    order[joined] = next;
  }
}

/* u_l - u_k at the mean position of window `at`. */
static double rise(const tug_mbar *mbar, size_t k, size_t l, size_t at) {
  const tug_window *items = mbar->windows->items;
  double mean[TUG_WINDOW_AXES] = {items[at].summary[0].mean, items[at].summary[1].mean};
  return (tug_window_energy(mbar->windows, &items[l], mean) -
          tug_window_energy(mbar->windows, &items[k], mean)) /
         mbar->kt;
}

static double hysteresis(const tug_mbar *mbar, size_t k, size_t l) {
  return fabs(rise(mbar, k, l, k) - rise(mbar, k, l, l));
}

/* Newton's method needs a start within a few kT, on a profile that may span hundreds. So the mean
 * force is integrated from each window to its nearest. */
static void guess(tug_mbar *mbar) {
  tug_mbar_tree tree;
  tug_mbar_span(mbar, hysteresis, &tree);
  for (size_t i = 1; i < mbar->windows->count; i++) {
    size_t l = tree.order[i], k = tree.parent[l];
    mbar->free_energy[l] = mbar->free_energy[k] + (rise(mbar, k, l, k) + rise(mbar, k, l, l)) / 2;
  }
}

tug_status tug_mbar_create(const tug_windows *windows, const tug_cells *cells, double kt,
                           tug_mbar *mbar, tug_error *error) {
  size_t count = windows->count;
  *mbar = (tug_mbar){.windows = windows,
                     .cells = cells,
                     .kt = kt,
                     .free_energy =
                         calloc(5 * count + 2 * count * count + 2 * cells->count, sizeof(double)),
                     .first_share = calloc(cells->count + 1, sizeof(size_t))};
  if (!mbar->free_energy || !mbar->first_share)
    return TUG_NO_MEMORY(error);
  mbar->samples = mbar->free_energy + count;
  mbar->gradient = mbar->samples + count;
  mbar->step = mbar->gradient + count;
  mbar->exponents = mbar->step + count;
  mbar->products = mbar->exponents + count;
  mbar->factor = mbar->products + count * count;
  mbar->cell_samples = mbar->factor + count * count;
  mbar->log_denominator = mbar->cell_samples + cells->count;
  guess(mbar);
  return TUG_OK;
}

void tug_mbar_destroy(tug_mbar *mbar) {
  free(mbar->free_energy);
  free(mbar->first_share);
  free(mbar->shares);
}

static void count_samples(tug_mbar *mbar, double fraction) {
  const uint32_t *cell = mbar->cells->of_sample;
  memset(mbar->cell_samples, 0, mbar->cells->count * sizeof(double));
  for (size_t k = 0; k < mbar->windows->count; k++) {
    size_t count = mbar->windows->items[k].count, used = (size_t)ceil(fraction * (double)count);
    for (size_t i = 0; i < used; i++)
      mbar->cell_samples[cell[i]]++;
    mbar->samples[k] = (double)used;
    cell += count;
  }
}

/* `offsets` are f_k + ln N_k. */
static void weigh_cell(tug_mbar *mbar, size_t c, const double *offsets) {
  const tug_windows *windows = mbar->windows;
  double *exponents = mbar->exponents, greatest = -HUGE_VAL, sum = 0, beta = 1 / mbar->kt;
  for (size_t k = 0; k < windows->count; k++) {
    exponents[k] = offsets[k] - beta * tug_window_energy(windows, &windows->items[k],
                                                         mbar->cells->items[c].mean);
    greatest = exponents[k] > greatest ? exponents[k] : greatest;
  }
  tug_mbar_share *first = mbar->shares + mbar->first_share[c], *end = first;
  for (size_t k = 0; k < windows->count; k++)
    if (exponents[k] - greatest > NEGLIGIBLE) {
      *end = (tug_mbar_share){k, exp(exponents[k] - greatest)};
      sum += end++->weight;
    }
  for (tug_mbar_share *share = first; share < end; share++) {
    share->weight /= sum;
    mbar->gradient[share->window] += mbar->cell_samples[c] * share->weight;
  }
  mbar->first_share[c + 1] = (size_t)(end - mbar->shares);
  mbar->log_denominator[c] = greatest + log(sum);
}

/* Finds the shares and the gradient. `misfit` is the length of the relative gradient, which a short
 * enough step of Newton's always lowers. */
static tug_status weigh(tug_mbar *mbar, double *misfit, tug_error *error) {
  size_t count = mbar->windows->count;
  double offsets[TUG_MOST_WINDOWS], squares = 0;
  for (size_t k = 0; k < count; k++) {
    offsets[k] = mbar->free_energy[k] + log(mbar->samples[k]);
    mbar->gradient[k] = -mbar->samples[k];
  }
  for (size_t c = 0; c < mbar->cells->count; c++) {
    TUG_TRY(tug_reserve(&mbar->shares, &mbar->share_capacity, mbar->first_share[c] + count,
                        sizeof *mbar->shares, error));
    weigh_cell(mbar, c, offsets);
  }
  for (size_t k = 0; k < count; k++)
    squares += pow(mbar->gradient[k] / mbar->samples[k], 2);
  *misfit = sqrt(squares);
  return TUG_OK;
}

static void sum_products(tug_mbar *mbar) {
  size_t count = mbar->windows->count;
  memset(mbar->products, 0, count * count * sizeof(double));
  for (size_t c = 0; c < mbar->cells->count; c++) {
    const tug_mbar_share *first = mbar->shares + mbar->first_share[c];
    for (const tug_mbar_share *k = first; k < mbar->shares + mbar->first_share[c + 1]; k++)
      for (const tug_mbar_share *l = first; l <= k; l++)
        mbar->products[k->window * count + l->window] +=
            mbar->cell_samples[c] * k->weight * l->weight;
  }
}

/* A constant may be added to every f_k, so H is singular. Adding N_0 to its corner holds f_0. */
static void factorise(tug_mbar *mbar) {
  size_t count = mbar->windows->count;
  sum_products(mbar);
  for (size_t k = 0; k < count; k++) {
    double *row = mbar->factor + k * count, samples = mbar->samples[k];
    for (size_t l = 0; l <= k; l++) {
      const double *other = mbar->factor + l * count;
      double sum = -mbar->products[k * count + l];
      for (size_t m = 0; m < l; m++)
        sum -= row[m] * other[m];
      row[l] = l < k ? sum / other[l]
                     : sqrt(fmax(RIDGE * samples, sum + mbar->gradient[k] + (k ? 1 : 2) * samples));
    }
  }
}

static void eliminate(double *restrict row, const double *restrict known, double factor,
                      size_t columns) {
  for (size_t j = 0; j < columns && factor != 0; j++)
    row[j] -= factor * known[j];
}

void tug_mbar_divide(const tug_mbar *mbar, double *matrix, size_t columns) {
  size_t count = mbar->windows->count;
  const double *factor = mbar->factor;
  for (size_t k = 0; k < count; k++) {
    for (size_t l = 0; l < k; l++)
      eliminate(matrix + k * columns, matrix + l * columns, factor[k * count + l], columns);
    for (size_t j = 0; j < columns; j++)
      matrix[k * columns + j] /= factor[k * count + k];
  }
  for (size_t k = count; k-- > 0;) {
    for (size_t l = k + 1; l < count; l++)
      eliminate(matrix + k * columns, matrix + l * columns, factor[l * count + k], columns);
    for (size_t j = 0; j < columns; j++)
      matrix[k * columns + j] /= factor[k * count + k];
  }
}

double tug_mbar_overlap(const tug_mbar *mbar, size_t k, size_t l) {
  size_t count = mbar->windows->count;
  const double *products = mbar->products;
  double shared = products[k > l ? k * count + l : l * count + k];
  return shared > 0 ? shared / sqrt(products[k * count + k] * products[l * count + l]) : 0;
}

/* The part of Newton's step that can be tried. Errors add up along a chain of windows, so it is the
 * change between neighbours that is limited. */
static double first_try(const tug_mbar *mbar) {
  size_t count = mbar->windows->count;
  double longest = LONGEST_STEP;
  for (size_t k = 0; k < count; k++)
    for (size_t l = 0; l < k; l++)
      if (tug_mbar_overlap(mbar, k, l) > 1e-6)
        longest = fmax(longest, fabs(mbar->step[k] - mbar->step[l]));
  return LONGEST_STEP / longest;
}

/* Leaves `misfit` no lower if no part of the step helps. */
static tug_status take_step(tug_mbar *mbar, double *misfit, tug_error *error) {
  size_t count = mbar->windows->count;
  memcpy(mbar->step, mbar->gradient, count * sizeof(double));
  tug_mbar_divide(mbar, mbar->step, 1);
  double before = *misfit, taken = 0, part = first_try(mbar);
  for (int i = 0; i < MOST_HALVINGS && !(*misfit < before); i++) {
    for (size_t k = 0; k < count; k++)
      mbar->free_energy[k] -= (part - taken) * mbar->step[k];
    TUG_TRY(weigh(mbar, misfit, error));
    taken = part;
    part /= 2;
  }
  return TUG_OK;
}

tug_status tug_mbar_solve(tug_mbar *mbar, double fraction, bool *converged, tug_error *error) {
  double misfit, before = HUGE_VAL;
  count_samples(mbar, fraction);
  TUG_TRY(weigh(mbar, &misfit, error));
  factorise(mbar);
  for (int i = 0; i < MOST_ITERATIONS && misfit > SETTLED && misfit < before; i++) {
    before = misfit;
    TUG_TRY(take_step(mbar, &misfit, error));
    factorise(mbar);
  }
  *converged = misfit <= SETTLED;
  return TUG_OK;
}

tug_status tug_mbar_profile(const tug_mbar *mbar, size_t count, double *free_energy,
                            tug_error *error) {
  const tug_cells *cells = mbar->cells;
  double *sums = calloc(count, sizeof *sums), *least = free_energy;
  if (!sums)
    return TUG_NO_MEMORY(error);
  /* Each sum is in units of its greatest term, so that it cannot overflow. */
  for (size_t c = 0; c < cells->count; c++)
    if (mbar->cell_samples[c] > 0)
      least[cells->items[c].point] = fmin(least[cells->items[c].point], mbar->log_denominator[c]);
  for (size_t c = 0; c < cells->count; c++)
    if (mbar->cell_samples[c] > 0)
      sums[cells->items[c].point] +=
          mbar->cell_samples[c] * exp(least[cells->items[c].point] - mbar->log_denominator[c]);
  for (size_t p = 0; p < count; p++)
    free_energy[p] = mbar->kt * (least[p] - log(sums[p]));
  free(sums);
  return TUG_OK;
}
