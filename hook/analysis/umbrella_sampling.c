/* Signs that windows are not in equilibrium at one temperature, so that the errors are too small.
 */
#include "hook/analysis/umbrella.h"
#include "hook/base/log.h"

#include <string.h>

static const double FEW_INDEPENDENT = 25;
static const double DISAGREEMENT = 4.5;  /* standard errors */
static const double LEAST_MISFIT = 0.02; /* of the standard deviation, or of the variance */

static void check_lengths(const tug_windows *windows) {
  size_t few = 0, fewest = 0, drifting = 0, last_drifting = 0;
  for (size_t k = 0; k < windows->count; k++) {
    const tug_window *window = &windows->items[k];
    few += tug_window_independent(window) < FEW_INDEPENDENT;
    fewest = tug_window_independent(window) < tug_window_independent(&windows->items[fewest])
                 ? k
                 : fewest;
    if (10 * window->dropped >= 9 * window->count) {
      drifting++;
      last_drifting = k;
    }
  }
  if (few)
    tug_note("warning: %zu of the windows have fewer than %g independent samples, so the errors "
             "are likely too small; %s has %.0f",
             few, FEW_INDEPENDENT, tug_windows_name(windows, fewest).text,
             tug_window_independent(&windows->items[fewest]));
  if (drifting)
    tug_note("warning: %zu of the windows took half of their rows to settle, and may still drift; "
             "one is %s",
             drifting, tug_windows_name(windows, last_drifting).text);
}

/* Compares each window's own mean and variance with those that all windows together imply. */
static void check_agreement(const tug_mbar *mbar, int a) {
  const tug_windows *windows = mbar->windows;
  double shift[TUG_MOST_WINDOWS] = {0}, square[TUG_MOST_WINDOWS] = {0};
  for (size_t c = 0; c < mbar->cells->count; c++)
    for (size_t s = mbar->first_share[c]; s < mbar->first_share[c + 1]; s++) {
      size_t k = mbar->shares[s].window;
      const tug_window *window = &windows->items[k];
      double weight = mbar->cell_samples[c] * mbar->shares[s].weight / mbar->samples[k];
      double away = window->target[a] - window->summary[a].mean +
                    tug_nearest_image(mbar->cells->items[c].mean[a] - window->target[a],
                                      windows->variables[a].period);
      shift[k] += weight * away;
      square[k] += weight * away * away;
    }
  size_t count = 0, worst = 0;
  double greatest = 0;
  for (size_t k = 0; k < windows->count; k++) {
    tug_series_summary own = windows->items[k].summary[a];
    double noise = DISAGREEMENT / sqrt(tug_window_independent(&windows->items[k]));
    double kurtosis = own.fourth_moment / (own.variance * own.variance);
    double misfit = fmax(fabs(shift[k]) / sqrt(own.variance) / fmax(LEAST_MISFIT, noise),
                         fabs(log(square[k] / own.variance)) /
                             fmax(LEAST_MISFIT, noise * sqrt(fmax(2, kurtosis - 1))));
    count += misfit > 1;
    worst = misfit > greatest ? k : worst;
    greatest = fmax(greatest, misfit);
  }
  if (!count)
    return;
  const tug_series_summary *own = &windows->items[worst].summary[a];
  tug_note("warning: %zu of the windows disagree with their neighbours, as when temperatures or "
           "systems are mixed or a slow motion is not sampled; in %s, %s is %.4g +- %.3g, where "
           "the profile implies %.4g +- %.3g",
           count, tug_windows_name(windows, worst).text, windows->variables[a].name, own->mean,
           sqrt(own->variance), own->mean + shift[worst],
           sqrt(fmax(0, square[worst] - shift[worst] * shift[worst])));
}

static double reduced_energy(const tug_mbar *mbar, size_t k, size_t c) {
  return tug_window_energy(mbar->windows, &mbar->windows->items[k], mbar->cells->items[c].mean) /
         mbar->kt;
}

/* MBAR maximises the likelihood that each sample came from its own window. With a factor on every
 * u_k as one more unknown, a step of Newton's from 1 gives the temperature that fits best. `score`
 * is the slope of the log likelihood in that factor, and `information` is its curvature. */
static void check_temperature(const tug_mbar *mbar) {
  const tug_windows *windows = mbar->windows;
  double coupling[TUG_MOST_WINDOWS] = {0}, solved[TUG_MOST_WINDOWS];
  double score = 0, information = 0, rows = 0, inefficiency = 0;
  for (size_t c = 0; c < mbar->cells->count; c++) {
    const tug_mbar_share *first = mbar->shares + mbar->first_share[c],
                         *end = mbar->shares + mbar->first_share[c + 1];
    double mean = 0;
    for (const tug_mbar_share *share = first; share < end; share++)
      mean += share->weight * reduced_energy(mbar, share->window, c);
    for (const tug_mbar_share *share = first; share < end; share++) {
      double excess = reduced_energy(mbar, share->window, c) - mean;
      coupling[share->window] += mbar->cell_samples[c] * share->weight * excess;
      information += mbar->cell_samples[c] * share->weight * excess * excess;
    }
    score += mbar->cell_samples[c] * mean;
  }
  memcpy(solved, coupling, sizeof solved);
  tug_mbar_divide(mbar, solved, 1);
  const uint32_t *cell = mbar->cells->of_sample;
  for (size_t k = 0; k < windows->count; k++) {
    for (size_t i = 0; i < windows->items[k].count; i++)
      score -= reduced_energy(mbar, k, *cell++);
    information -= coupling[k] * solved[k];
    rows += mbar->samples[k];
    inefficiency += mbar->samples[k] * windows->items[k].inefficiency;
  }
  if (information < 1) /* the springs are all alike */
    return;
  double change = score / information, noise = sqrt(inefficiency / rows / information);
  double kelvin = mbar->kt / TUG_GAS_CONSTANT;
  if (fabs(change) > fmax(LEAST_MISFIT, DISAGREEMENT * noise))
    tug_note("warning: the windows overlap as they would at about %.0f K, and not at %g K: the "
             "temperature is wrong, temperatures are mixed, or a slow motion is not sampled",
             kelvin * exp(-change), kelvin);
}

void tug_umbrella_check_sampling(const tug_mbar *mbar) {
  check_lengths(mbar->windows);
  check_temperature(mbar);
  for (int a = 0; a < mbar->windows->axis_count; a++)
    check_agreement(mbar, a);
}
