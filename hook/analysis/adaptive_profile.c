/* The errors are a jackknife's: the profile is estimated again without each of a number of blocks
 * of the run. They are then widened for any correlation that is left between successive blocks. */
#include "hook/analysis/adaptive_profile.h"

#include "hook/analysis/adaptive_samples.h"
#include "hook/base/log.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { BLOCKS = 16, LEAST_SAMPLES = 3 * BLOCKS, MOST_POINTS = 1 << 23 };
static const double STRONG_CORRELATION = 0.4, MOST_CORRELATION = 0.8;
static const double MANY_LEFT_OUT = 0.25; /* of the points that have samples */

typedef struct job {
  const tug_adaptive_estimator *estimator;
  tug_adaptive_samples samples;
  tug_profile *profile;
  double *without; /* for each block, the profile without it */
} job;

static tug_status lay_axes(job *self, const double *bin, tug_error *error) {
  tug_profile *profile = self->profile;
  double points = 1;
  profile->axis_count = (int)self->samples.header.axis_count;
  for (int a = 0; a < profile->axis_count; a++) {
    const tug_history_axis *from = &self->samples.header.axes[a];
    tug_profile_axis *axis = &profile->axes[a];
    double count;
    snprintf(axis->variable.name, sizeof axis->variable.name, "%s", from->name);
    snprintf(axis->variable.unit, sizeof axis->variable.unit, "%s",
             strcmp(from->unit, "1") ? from->unit : "");
    axis->variable.period = from->period;
    self->estimator->lay_axis(&self->samples, a, bin[a], &axis->first, &axis->spacing, &count);
    if (count < 2)
      return TUG_FAIL(error, TUG_ERROR_INPUT,
                      "the run covers fewer than 2 points along %s; give a smaller --bin than %g",
                      from->name, axis->spacing);
    points *= count;
    if (!(points <= MOST_POINTS))
      return TUG_FAIL(error, TUG_ERROR_INPUT,
                      "the profile would have more than %d points; give a larger --bin",
                      MOST_POINTS);
    axis->count = (size_t)count;
  }
  return TUG_OK;
}

/* From the run up to `end`, without one block of that unless `block` is -1. */
static tug_status estimate(const job *self, double end, int block, double *free_energy,
                           tug_error *error) {
  double first = self->estimator->transient * end, length = (end - first) / BLOCKS;
  tug_run_part part = {first, end, first + block * length, first + (block + 1) * length};
  return self->estimator->estimate(&self->samples, &part, self->profile, free_energy, error);
}

/* A point whose estimate rests on one block has no error, and is left out. */
static tug_status keep_points_with_errors(const job *self, tug_error *error) {
  const tug_profile *profile = self->profile;
  size_t reached = 0, kept = 0;
  for (size_t p = 0; p < profile->count; p++) {
    double sum = profile->free_energy[p];
    reached += isfinite(sum) != 0;
    for (size_t b = 0; b < BLOCKS; b++)
      sum += self->without[b * profile->count + p];
    profile->free_energy[p] = isfinite(sum) ? profile->free_energy[p] : NAN;
    kept += isfinite(sum) != 0;
  }
  if (kept < 2)
    return TUG_FAIL(error, TUG_ERROR_INPUT,
                    "the run is too short for a profile with errors: it has not come back to where "
                    "it has been");
  if ((double)(reached - kept) > MANY_LEFT_OUT * (double)reached)
    tug_note("warning: %zu of the %zu points that the run reached are left out, since it did not "
             "come back to them; run for longer",
             reached - kept, reached);
  return TUG_OK;
}

/* Sets the errors, and gives the mean correlation between successive blocks. */
static double set_errors(const job *self, size_t zero) {
  const tug_profile *profile = self->profile;
  double correlations = 0, points = 0;
  for (size_t p = 0; p < profile->count; p++) {
    if (isnan(profile->free_energy[p]))
      continue;
    double values[BLOCKS], mean = 0, squares = 0, products = 0;
    for (size_t b = 0; b < BLOCKS; b++) {
      values[b] = self->without[b * profile->count + p] - self->without[b * profile->count + zero];
      mean += values[b] / BLOCKS;
    }
    for (size_t b = 0; b < BLOCKS; b++) {
      squares += (values[b] - mean) * (values[b] - mean);
      products += b ? (values[b] - mean) * (values[b - 1] - mean) : 0;
    }
    profile->error[p] = sqrt(squares * (BLOCKS - 1) / BLOCKS);
    /* Independent blocks give -1 / BLOCKS, since their mean is taken from them. */
    correlations += squares > 0 ? products / squares + 1.0 / BLOCKS : 0;
    points += squares > 0;
  }
  return points ? correlations / points : 0;
}

static tug_status estimate_errors(job *self, tug_error *error) {
  tug_profile *profile = self->profile;
  self->without = malloc(sizeof(double) * BLOCKS * profile->count);
  if (!self->without)
    return TUG_NO_MEMORY(error);
  for (int b = 0; b < BLOCKS; b++)
    TUG_TRY(estimate(self, 1, b, self->without + (size_t)b * profile->count, error));
  TUG_TRY(keep_points_with_errors(self, error));
  size_t zero = tug_profile_lowest(profile);
  double correlation = fmax(fmin(set_errors(self, zero), MOST_CORRELATION), 0);
  for (size_t p = 0; p < profile->count; p++)
    profile->error[p] *= sqrt((1 + correlation) / (1 - correlation));
  if (correlation > STRONG_CORRELATION)
    tug_note("warning: the profile still drifts, so its errors may be too small; run for longer");
  tug_profile_set_zero(profile, zero);
  return TUG_OK;
}

static tug_status make_profile(job *self, const tug_profile_request *request, tug_error *error) {
  tug_profile *profile = self->profile;
  TUG_TRY(tug_adaptive_samples_read(request, profile, &self->samples, error));
  const tug_adaptive_estimator *estimator = self->estimator =
      self->samples.header.method == TUG_ABF ? &tug_czar : &tug_reweighting;
  if (self->samples.count < LEAST_SAMPLES)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "there are %zu %s, and a profile with errors needs %d",
                    self->samples.count, estimator->records, LEAST_SAMPLES);
  snprintf(profile->method, sizeof profile->method, "%s from %zu %s", estimator->name,
           self->samples.count, estimator->records);
  TUG_TRY(lay_axes(self, request->bin, error));
  profile->stage_count = 3;
  TUG_TRY(tug_profile_allocate(profile, error));
  if (estimator->prepare)
    estimator->prepare(&self->samples);
  for (int s = 0; s < profile->stage_count; s++) {
    snprintf(profile->stages[s].label, sizeof profile->stages[s].label, "first %d%%", 25 * (s + 1));
    TUG_TRY(estimate(self, 0.25 * (s + 1), -1, profile->stages[s].free_energy, error));
  }
  TUG_TRY(estimate(self, 1, -1, profile->free_energy, error));
  return estimate_errors(self, error);
}

tug_status tug_adaptive_profile(const tug_profile_request *request, tug_profile *profile,
                                tug_error *error) {
  job self = {.profile = profile};
  tug_status status = make_profile(&self, request, error);
  tug_adaptive_samples_free(&self.samples);
  free(self.without);
  return status;
}
