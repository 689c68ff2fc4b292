/* What makes a set of windows unfit for a profile, or its errors too small. */
#include "hook/analysis/umbrella.h"
#include "hook/base/log.h"
#include "hook/molecule/model/array.h"

static const double LEAST_OVERLAP = 1e-3;
static const double FEW_INDEPENDENT = 25;
static const double DISAGREEMENT = 4.5;  /* standard errors */
static const double LEAST_MISFIT = 0.02; /* of the standard deviation, or of the variance */

typedef struct window_text {
  char text[200];
} window_text;

static window_text describe(const tug_windows *windows, size_t index) {
  const tug_window *window = &windows->items[index];
  window_text made;
  size_t length = strlen(window->path);
  const char *path = window->path + (length > 120 ? length - 120 : 0);
  if (windows->axis_count == 1)
    snprintf(made.text, sizeof made.text, "%s (target %g)", path, window->target[0] + 0);
  else
    snprintf(made.text, sizeof made.text, "%s (target %g, %g)", path, window->target[0] + 0,
             window->target[1] + 0);
  return made;
}

/* Among windows with nothing in common, the nearest are the ones to name. */
static double separation(const tug_mbar *mbar, size_t k, size_t l) {
  const tug_window *items = mbar->windows->items;
  double overlap = tug_mbar_overlap(mbar, k, l), distance = 0;
  if (overlap > 1e-9)
    return -overlap;
  for (int a = 0; a < mbar->windows->axis_count; a++)
    distance += fabs(tug_nearest_image(items[k].summary[a].mean - items[l].summary[a].mean,
                                       mbar->windows->variables[a].period));
  return distance;
}

static tug_status add_pair(const tug_mbar *mbar, size_t k, size_t l, size_t *capacity,
                           tug_profile *profile, tug_error *error) {
  const tug_windows *windows = mbar->windows;
  tug_profile_overlap pair = {.overlap = tug_mbar_overlap(mbar, k, l)};
  for (int a = 0; a < windows->axis_count; a++) {
    double period = windows->variables[a].period;
    pair.from[a] = tug_nearest_image(windows->items[k].summary[a].mean, period);
    pair.to[a] =
        pair.from[a] + tug_nearest_image(windows->items[l].summary[a].mean - pair.from[a], period);
  }
  TUG_TRY(
      tug_reserve(&profile->overlaps, capacity, profile->overlap_count + 1, sizeof pair, error));
  profile->overlaps[profile->overlap_count++] = pair;
  return TUG_OK;
}

/* The tree's pairs, and in a plane, those that overlap about as well as either's pair in it. */
static tug_status list_pairs(const tug_mbar *mbar, const tug_mbar_tree *tree, tug_profile *profile,
                             tug_error *error) {
  size_t capacity = 0;
  for (size_t i = 1; i < mbar->windows->count; i++) {
    size_t k = tree->order[i];
    double least = fmax(TUG_WEAK_OVERLAP, 0.5 * tug_mbar_overlap(mbar, k, tree->parent[k]));
    for (const size_t *l = tree->order; *l != k; l++)
      if (*l == tree->parent[k] ||
          (mbar->windows->axis_count > 1 && tug_mbar_overlap(mbar, k, *l) > least))
        TUG_TRY(add_pair(mbar, k, *l, &capacity, profile, error));
  }
  return TUG_OK;
}

/* The tree of greatest overlap joins any two windows by the path whose weakest pair is strongest.
 */
tug_status tug_umbrella_check_overlap(const tug_mbar *mbar, tug_profile *profile,
                                      tug_error *error) {
  const tug_windows *windows = mbar->windows;
  tug_mbar_tree tree;
  tug_mbar_span(mbar, separation, &tree);
  size_t parts = 1;
  for (size_t i = 1; i < windows->count; i++) {
    size_t l = tree.order[i], k = tree.parent[l];
    double overlap = tug_mbar_overlap(mbar, k, l);
    double rows = fmin(mbar->samples[k], mbar->samples[l]);
    bool apart = overlap < LEAST_OVERLAP || overlap * rows < 1;
    parts += apart;
    if (apart || overlap < TUG_WEAK_OVERLAP)
      tug_note("%s%s and %s %s overlap (%.2g), and no other windows bridge them",
               apart ? "" : "warning: ", describe(windows, k).text, describe(windows, l).text,
               apart ? "do not" : "barely", overlap);
  }
  if (parts > 1)
    return TUG_FAIL(error, TUG_ERROR_INPUT,
                    "the windows fall into %zu sets that do not overlap, so no one profile "
                    "follows; add windows between them, or give one set alone",
                    parts);
  return list_pairs(mbar, &tree, profile, error);
}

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
             few, FEW_INDEPENDENT, describe(windows, fewest).text,
             tug_window_independent(&windows->items[fewest]));
  if (drifting)
    tug_note("warning: %zu of the windows took half of their rows to settle, and may still drift; "
             "one is %s",
             drifting, describe(windows, last_drifting).text);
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
  tug_note(
      "warning: %zu of the windows disagree with their neighbours, as when temperatures or systems "
      "are mixed or a slow "
      "motion is not sampled; in %s, %s is %.4g +- %.3g, where the profile implies %.4g +- %.3g",
      count, describe(windows, worst).text, windows->variables[a].name, own->mean,
      sqrt(own->variance), own->mean + shift[worst],
      sqrt(fmax(0, square[worst] - shift[worst] * shift[worst])));
}

void tug_umbrella_check_sampling(const tug_mbar *mbar) {
  check_lengths(mbar->windows);
  for (int a = 0; a < mbar->windows->axis_count; a++)
    check_agreement(mbar, a);
}
