#include "hook/analysis/umbrella.h"

#include "hook/base/error.h"

#include <stdlib.h>

static tug_status check_windows(const tug_windows *windows, tug_error *error) {
  if (windows->count > TUG_MOST_WINDOWS)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "there are %zu windows, and there may be %d",
                    windows->count, TUG_MOST_WINDOWS);
  for (const tug_window *window = windows->items; window < windows->items + windows->count;
       window++) {
    for (int a = 0; a < windows->axis_count; a++) {
      if (!(sqrt(window->summary[a].variance) > 1e-10 * fabs(window->summary[a].mean) + 1e-30))
        return TUG_FAIL(error, TUG_ERROR_INPUT, "%s: %s never changes, so it was not sampled",
                        window->path, windows->variables[a].name);
      if (window->k[a] < 0)
        return TUG_FAIL(error, TUG_ERROR_INPUT,
                        "%s: the force on %s points away from the target, so it is not a spring's",
                        window->path, windows->variables[a].name);
    }
    for (const tug_window *other = windows->items; other < window; other++)
      if (other->fingerprint == window->fingerprint)
        return TUG_FAIL(
            error, TUG_ERROR_INPUT,
            "%s and %s are the same trajectory; give each run once, and each its own seed",
            other->path, window->path);
  }
  return TUG_OK;
}

static void list_windows(const tug_windows *windows) {
  fputs("#", stdout);
  for (int a = 0; a < windows->axis_count; a++)
    printf(" %9s %10s", "target", "k");
  printf(" %11s %11s %9s %9s %11s  file\n", "first_step", "last_step", "dropped", "rows",
         "independent");
  for (const tug_window *window = windows->items; window < windows->items + windows->count;
       window++) {
    fputs(" ", stdout);
    for (int a = 0; a < windows->axis_count; a++)
      printf(" %9.6g %10.6g", window->target[a] + 0, window->k[a]);
    printf(" %11.0f %11.0f %9zu %9zu %11.0f  ", window->kept_step, window->last_step,
           window->dropped, window->count, tug_window_independent(window));
    for (const char *letter = window->path; *letter; letter++)
      putchar((unsigned char)*letter < ' ' ? '?' : *letter);
    putchar('\n');
  }
}

static tug_status add_histograms(const tug_windows *windows, tug_profile *profile,
                                 tug_error *error) {
  profile->histograms = calloc(windows->count, sizeof *profile->histograms);
  if (!profile->histograms)
    return TUG_NO_MEMORY(error);
  for (const tug_window *window = windows->items; window < windows->items + windows->count;
       window++) {
    tug_histogram made = tug_histogram_of(window->values[0], window->count);
    made.low += tug_window_shift(windows, window, 0);
    profile->histograms[profile->histogram_count++] = made;
  }
  return TUG_OK;
}

/* A stage whose windows do not yet meet may have no solution, and is then left empty. */
static tug_status add_stages(tug_mbar *mbar, tug_profile *profile, tug_error *error) {
  for (int s = profile->stage_count; s-- > 0;) {
    bool converged;
    tug_profile_stage *stage = &profile->stages[s];
    double fraction = (s + 1.0) / (profile->stage_count + 1);
    snprintf(stage->label, sizeof stage->label, "first %g%%", 100 * fraction);
    TUG_TRY(tug_mbar_solve(mbar, fraction, &converged, error));
    if (converged)
      TUG_TRY(tug_mbar_profile(mbar, profile->count, stage->free_energy, error));
  }
  tug_profile_align_stages(profile);
  return TUG_OK;
}

static tug_status estimate(const tug_windows *windows, const tug_cells *cells, tug_mbar *mbar,
                           tug_profile *profile, tug_error *error) {
  bool converged;
  TUG_TRY(tug_profile_allocate(profile, error));
  TUG_TRY(tug_mbar_create(windows, cells, TUG_GAS_CONSTANT * profile->temperature, mbar, error));
  TUG_TRY(tug_mbar_solve(mbar, 1, &converged, error));
  TUG_TRY(tug_umbrella_check_overlap(mbar, profile, error));
  if (!converged)
    return TUG_FAIL(error, TUG_ERROR_INPUT,
                    "MBAR finds no solution: the windows' samples do not fit their springs at %g K",
                    profile->temperature);
  tug_umbrella_check_sampling(mbar);
  TUG_TRY(tug_mbar_profile(mbar, profile->count, profile->free_energy, error));
  TUG_TRY(tug_mbar_errors(mbar, profile, error));
  if (windows->axis_count == 1)
    TUG_TRY(add_histograms(windows, profile, error));
  return add_stages(mbar, profile, error);
}

tug_status tug_umbrella_profile(const tug_windows *windows, const double *bin, tug_profile *profile,
                                tug_error *error) {
  TUG_TRY(check_windows(windows, error));
  list_windows(windows);
  fflush(stdout);
  snprintf(profile->method, sizeof profile->method, "MBAR from %zu window%s", windows->count,
           windows->count == 1 ? "" : "s");
  profile->stage_count = 3;
  tug_cells cells = {0};
  tug_mbar mbar = {0};
  tug_status status = tug_cells_create(windows, bin, profile, &cells, error);
  if (status == TUG_OK)
    status = estimate(windows, &cells, &mbar, profile, error);
  tug_mbar_destroy(&mbar);
  tug_cells_destroy(&cells);
  return status;
}
