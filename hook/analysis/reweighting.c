/* The profile of a metadynamics run. Its last bias V gives the usual estimate,
 *
 *   F0 = -V gamma / (gamma - 1)
 *
 * which the hills' centres q, with their weights w, then correct:
 *
 *   F(x) = F0(x) - kT ln sum of w exp(F0(q) / kT) K(x - q)
 *
 * K is a triangle. It smooths only the correction, which is nearly flat. Unlike F0 this is a sum
 * over the run, so parts of the run can be compared for its error. */
#include "hook/analysis/adaptive_samples.h"

#include <math.h>

static const double KERNEL_REACH = 0.75; /* in sigmas */

static void lay_axis(const tug_adaptive_samples *samples, int a, double bin, double *first,
                     double *spacing, double *count) {
  static const double points_per_sigma[] = {4, 2, 1};
  const tug_history_axis *axis = &samples->header.axes[a];
  *spacing = bin ? bin : axis->width / points_per_sigma[samples->header.axis_count - 1];
  if (axis->period) {
    *count = fmax(round(axis->period / *spacing), 1);
    *spacing = axis->period / *count;
    *first = *spacing - axis->period / 2;
    return;
  }
  double least = HUGE_VAL, most = -HUGE_VAL;
  for (size_t i = 0; i < samples->count; i++) {
    least = fmin(least, samples->items[i].position[a]);
    most = fmax(most, samples->items[i].position[a]);
  }
  *first = *spacing * ceil(least / *spacing);
  *count = floor((most - *first) / *spacing) + 1;
}

static double first_estimate(const tug_adaptive_samples *samples, const double *point) {
  double slopes[TUG_ADAPTIVE_AXES], gamma = samples->header.bias_factor;
  return -gamma / (gamma - 1) * tug_hill_grid_read(&samples->hills, point, slopes);
}

/* Puts exp(F0 / kT) into the weights, and scales them so that those of the last hills are near 1.
 */
static void prepare(tug_adaptive_samples *samples) {
  double thermal = TUG_GAS_CONSTANT * samples->header.temperature, last = 0;
  for (size_t i = samples->count; i-- > 0;) {
    tug_adaptive_sample *sample = &samples->items[i];
    const double point[] = {sample->position[0], sample->position[1], sample->position[2]};
    double log_weight = sample->log_weight + first_estimate(samples, point) / thermal;
    last = i + 1 == samples->count ? log_weight : last;
    sample->log_weight = (float)(log_weight - last);
  }
}

/* Adds a sample's weight to the points that its kernel reaches, along axis `a` and the later ones.
 */
static void spread(const tug_adaptive_samples *samples, const tug_profile *profile,
                   const float *position, int a, size_t point, double weight, double *sums) {
  if (a == profile->axis_count || a == TUG_MOST_AXES) {
    sums[point] += weight;
    return;
  }
  const tug_profile_axis *axis = &profile->axes[a];
  int64_t count = (int64_t)axis->count;
  bool closed = tug_axis_is_closed(axis);
  double reach = fmin(KERNEL_REACH * samples->header.axes[a].width / axis->spacing, (double)count);
  double place = (position[a] - axis->first) / axis->spacing;
  if (fabs(place) > 2 * (double)count + 2)
    return;
  for (int64_t i = (int64_t)ceil(place - reach); (double)i < place + reach; i++)
    if (closed || (i >= 0 && i < count))
      spread(samples, profile, position, a + 1,
             point * axis->count + (size_t)((i % count + count) % count),
             weight * (1 - fabs((double)i - place) / reach), sums);
}

static tug_status estimate(const tug_adaptive_samples *samples, const tug_run_part *part,
                           const tug_profile *profile, double *free_energy, tug_error *error) {
  (void)error;
  double *sums = free_energy, thermal = TUG_GAS_CONSTANT * samples->header.temperature;
  for (size_t p = 0; p < profile->count; p++)
    sums[p] = 0;
  for (const tug_adaptive_sample *s = samples->items; s < samples->items + samples->count; s++)
    if (tug_is_in_part(s, part))
      spread(samples, profile, s->position, 0, 0, exp((double)s->log_weight), sums);
  for (size_t p = 0; p < profile->count; p++) {
    double point[TUG_ADAPTIVE_AXES] = {0};
    for (int a = 0; sums[p] > 0 && a < profile->axis_count; a++)
      point[a] = tug_profile_coordinate(profile, p, a);
    free_energy[p] = sums[p] > 0 ? first_estimate(samples, point) - thermal * log(sums[p]) : NAN;
  }
  return TUG_OK;
}

const tug_adaptive_estimator tug_reweighting = {
    "reweighted metadynamics", "hills", 0.2, lay_axis, prepare, estimate};
