/* The corrected z-averaged restraint estimator (Lesage, Lelievre, Stoltz and Henin 2017). With the
 * samples binned by the variables q, and x their extended variables:
 *
 *   F(q) = G(q) - kT ln count(q), where the gradient of G is the mean of k (x - q)
 *
 * It holds whatever force acts on x, so the bias's history and its bounds do not enter. */
#include "hook/analysis/adaptive_samples.h"
#include "hook/analysis/gradient_field.h"

#include <math.h>
#include <stdlib.h>

/* The points are at the edges of the bias's bins, so that both bounds are among them. */
static void lay_axis(const tug_adaptive_samples *samples, int a, double bin, double *first,
                     double *spacing, double *count) {
  const tug_history_axis *axis = &samples->header.axes[a];
  double range = axis->upper - axis->lower;
  double intervals = fmax(round(range / (bin ? bin : axis->width)), 1);
  bool closed = axis->period && range + 1.001 * range / intervals > axis->period;
  if (closed) {
    range = axis->period;
    intervals = fmax(round(range / (bin ? bin : axis->width)), 1);
  }
  *spacing = range / intervals;
  *first = closed ? *spacing - range / 2 : axis->lower;
  *count = intervals + !closed;
}

/* The point that is nearest to a sample, or the profile's count if that is off the grid. */
static size_t point_of(const tug_profile *profile, const tug_adaptive_sample *sample) {
  size_t point = 0;
  for (int a = 0; a < profile->axis_count; a++) {
    const tug_profile_axis *axis = &profile->axes[a];
    double place = (sample->position[a] - axis->first) / axis->spacing + 0.5;
    double turn = axis->variable.period / axis->spacing;
    place -= turn ? turn * floor(place / turn) : 0;
    if (!(place >= 0 && place < (double)axis->count))
      return profile->count;
    point = point * axis->count + (size_t)place;
  }
  return point;
}

static tug_status estimate(const tug_adaptive_samples *samples, const tug_run_part *part,
                           const tug_profile *profile, double *free_energy, tug_error *error) {
  size_t axes = (size_t)profile->axis_count;
  double *counts = calloc(profile->count * (1 + axes), sizeof *counts);
  if (!counts)
    return TUG_NO_MEMORY(error);
  double *gradients = counts + profile->count;
  for (const tug_adaptive_sample *s = samples->items; s < samples->items + samples->count; s++) {
    size_t p = tug_is_in_part(s, part) ? point_of(profile, s) : profile->count;
    if (p == profile->count)
      continue;
    counts[p]++;
    for (size_t a = 0; a < axes; a++)
      gradients[p * axes + a] += (s->force[a] - gradients[p * axes + a]) / counts[p];
  }
  tug_status status = tug_gradient_field_integrate(profile, counts, gradients, free_energy, error);
  for (size_t p = 0; status == TUG_OK && p < profile->count; p++)
    free_energy[p] -= TUG_GAS_CONSTANT * samples->header.temperature * log(counts[p]);
  free(counts);
  return status;
}

const tug_adaptive_estimator tug_czar = {"ABF with CZAR", "samples", 0.1, lay_axis, NULL, estimate};
