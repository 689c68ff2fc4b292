/* Whether the windows overlap well enough to give one profile. */
#include "hook/analysis/umbrella.h"
#include "hook/base/log.h"
#include "hook/molecule/model/array.h"

static const double LEAST_OVERLAP = 1e-3;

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
    pair.from[a] =
        windows->items[k].summary[a].mean + tug_window_shift(windows, &windows->items[k], a);
    pair.to[a] =
        pair.from[a] + tug_nearest_image(windows->items[l].summary[a].mean - pair.from[a], period);
  }
  TUG_TRY(
      tug_reserve(&profile->overlaps, capacity, profile->overlap_count + 1, sizeof pair, error));
  profile->overlaps[profile->overlap_count++] = pair;
  return TUG_OK;
}

/* Two windows are neighbours unless a third overlaps each of them better than they do each other.
 */
static bool are_neighbours(const tug_mbar *mbar, size_t k, size_t l) {
  double overlap = tug_mbar_overlap(mbar, k, l);
  bool direct = overlap >= LEAST_OVERLAP;
  for (size_t m = 0; m < mbar->windows->count && direct; m++)
    direct = tug_mbar_overlap(mbar, k, m) <= overlap || tug_mbar_overlap(mbar, l, m) <= overlap;
  return direct;
}

static tug_status list_pairs(const tug_mbar *mbar, tug_profile *profile, tug_error *error) {
  size_t capacity = 0;
  for (size_t k = 0; k < mbar->windows->count; k++)
    for (size_t l = 0; l < k; l++)
      if (are_neighbours(mbar, k, l))
        TUG_TRY(add_pair(mbar, k, l, &capacity, profile, error));
  return TUG_OK;
}

/* The tree of greatest overlap joins two windows by the path whose weakest pair is strongest. */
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
               apart ? "" : "warning: ", tug_windows_name(windows, k).text,
               tug_windows_name(windows, l).text, apart ? "do not" : "barely", overlap);
  }
  if (parts > 1)
    return TUG_FAIL(error, TUG_ERROR_INPUT,
                    "the windows fall into %zu sets that do not overlap, so no one profile "
                    "follows; add windows between them, or give one set alone",
                    parts);
  return list_pairs(mbar, profile, error);
}
