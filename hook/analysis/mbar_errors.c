/* Standard errors by batch means. Each window is cut into blocks that are long against its
 * correlation time. To first order, a block's samples add to the logarithm of bin b's probability
 *
 *   y_b = (their part of that probability) + sum over k, l of A_bk (1 / H)_kl (their sum of W_l)
 *
 * where A_bk is the mean of W_k over the bin. The second term is what they do through the f_k. The
 * scatter of y among the blocks gives the variance, correlation included. */
#include "hook/analysis/mbar.h"
#include "hook/molecule/model/array.h"

enum { LEAST_BLOCKS = 5, MOST_BLOCKS = 20, BLOCK_LENGTH = 5 /* in units of the inefficiency */ };
enum { LEAST_VISITS = 3, LEAST_SAMPLES = 10 }; /* blocks and rows in a bin that is kept */

typedef struct workspace {
  const tug_mbar *mbar;
  size_t points;
  double *part;     /* of its bin's probability, for one sample of each cell */
  double *response; /* A / H, with a row for each window */
  double *effects;  /* y, with a row for each block of one window */
} workspace;

static size_t blocks_of(const tug_window *window) {
  return (size_t)fmin(MOST_BLOCKS,
                      fmax(LEAST_BLOCKS, tug_window_independent(window) / BLOCK_LENGTH));
}

/* A bin that one excursion reached has no error that can be told, and may be far off. Returns the
 * lowest point among those that are well sampled, since its noise enters every difference. */
static size_t keep_visited(const workspace *work, double *free_energy) {
  const tug_mbar *mbar = work->mbar;
  double *samples = work->effects, *visits = samples + work->points, *last = visits + work->points;
  const uint32_t *cell = mbar->cells->of_sample;
  double block = 0, total = 0, kept = 0;
  for (size_t k = 0; k < mbar->windows->count; k++) {
    size_t count = mbar->windows->items[k].count, blocks = blocks_of(&mbar->windows->items[k]);
    for (size_t j = 0; j < blocks; j++) {
      block++;
      for (size_t i = count * j / blocks; i < count * (j + 1) / blocks; i++) {
        size_t p = mbar->cells->items[*cell++].point;
        samples[p]++;
        visits[p] += last[p] != block;
        last[p] = block;
      }
    }
  }
  for (size_t p = 0; p < work->points; p++) {
    bool keep = visits[p] >= LEAST_VISITS && samples[p] >= LEAST_SAMPLES;
    free_energy[p] = keep ? free_energy[p] : NAN;
    total += keep ? samples[p] : 0;
    kept += keep;
  }
  size_t zero = work->points;
  for (size_t p = 0; p < work->points; p++)
    if (!isnan(free_energy[p]) && samples[p] >= 0.1 * total / kept &&
        (zero == work->points || free_energy[p] < free_energy[zero]))
      zero = p;
  return zero;
}

static void find_response(const workspace *work, const double *free_energy) {
  const tug_mbar *mbar = work->mbar;
  for (size_t c = 0; c < mbar->cells->count; c++) {
    size_t p = mbar->cells->items[c].point;
    if (isnan(free_energy[p]))
      continue;
    work->part[c] = exp(free_energy[p] / mbar->kt - mbar->log_denominator[c]);
    for (size_t s = mbar->first_share[c]; s < mbar->first_share[c + 1]; s++)
      work->response[mbar->shares[s].window * work->points + p] +=
          mbar->cell_samples[c] * work->part[c] * mbar->shares[s].weight;
  }
  tug_mbar_divide(mbar, work->response, work->points);
}

static void find_effect(const workspace *work, const uint32_t *cells, size_t count,
                        double *restrict effect) {
  const tug_mbar *mbar = work->mbar;
  double weights[TUG_MOST_WINDOWS] = {0};
  memset(effect, 0, work->points * sizeof *effect);
  for (const uint32_t *cell = cells; cell < cells + count; cell++) {
    effect[mbar->cells->items[*cell].point] += work->part[*cell];
    for (size_t s = mbar->first_share[*cell]; s < mbar->first_share[*cell + 1]; s++)
      weights[mbar->shares[s].window] += mbar->shares[s].weight;
  }
  for (size_t k = 0; k < mbar->windows->count; k++)
    if (weights[k] > 0)
      for (size_t p = 0; p < work->points; p++)
        effect[p] += weights[k] * work->response[k * work->points + p];
  for (size_t p = 0; p < work->points; p++)
    effect[p] /= (double)count;
}

static void add_variance(const workspace *work, const tug_window *window, const uint32_t *cells,
                         size_t zero, double *variance) {
  size_t count = window->count, blocks = blocks_of(window);
  for (size_t j = 0; j < blocks; j++) {
    size_t first = count * j / blocks;
    find_effect(work, cells + first, count * (j + 1) / blocks - first,
                work->effects + j * work->points);
  }
  /* Blocks miss the correlation across their ends: this much, if it decays exponentially. */
  double n = (double)count, b = (double)blocks, g = window->inefficiency;
  double missed = fmin(0.5, (g - 1 / g) / 2 * (b + 1) / n);
  for (size_t p = 0; p < work->points; p++) {
    double mean = 0, squares = 0;
    for (size_t j = 0; j < blocks; j++) {
      const double *effect = work->effects + j * work->points;
      double from_mean = effect[p] - effect[zero] - mean;
      mean += from_mean / (double)(j + 1);
      squares += from_mean * (effect[p] - effect[zero] - mean);
    }
    variance[p] += n * n * squares / (b * (b - 1) * (1 - missed));
  }
}

static tug_status estimate(const workspace *work, tug_profile *profile, tug_error *error) {
  const tug_windows *windows = work->mbar->windows;
  size_t zero = keep_visited(work, profile->free_energy);
  if (zero == profile->count)
    return TUG_FAIL(
        error, TUG_ERROR_INPUT,
        "no bin has %d rows from %d separate times; sample for longer, or give a wider --bin",
        LEAST_SAMPLES, LEAST_VISITS);
  find_response(work, profile->free_energy);
  memset(profile->error, 0, profile->count * sizeof *profile->error);
  const uint32_t *cells = work->mbar->cells->of_sample;
  for (size_t k = 0; k < windows->count; cells += windows->items[k++].count)
    add_variance(work, &windows->items[k], cells, zero, profile->error);
  for (size_t p = 0; p < profile->count; p++)
    profile->error[p] =
        isnan(profile->free_energy[p]) ? NAN : work->mbar->kt * sqrt(profile->error[p]);
  tug_profile_set_zero(profile, zero);
  return TUG_OK;
}

tug_status tug_mbar_errors(const tug_mbar *mbar, tug_profile *profile, tug_error *error) {
  size_t points = profile->count, cells = mbar->cells->count, windows = mbar->windows->count;
  double *memory = calloc(cells + (windows + MOST_BLOCKS) * points, sizeof *memory);
  if (!memory)
    return TUG_NO_MEMORY(error);
  workspace work = {mbar, points, memory, memory + cells, memory + cells + windows * points};
  tug_status status = estimate(&work, profile, error);
  free(memory);
  return status;
}
