#include "hook/analysis/profile.h"

#include "hook/base/error.h"

#include <math.h>
#include <stdlib.h>

static tug_status allocate_unknown(size_t count, double **values, tug_error *error) {
  *values = malloc(count * sizeof **values);
  if (!*values)
    return TUG_NO_MEMORY(error);
  for (size_t i = 0; i < count; i++)
    (*values)[i] = NAN;
  return TUG_OK;
}

tug_status tug_profile_allocate(tug_profile *profile, tug_error *error) {
  double count = 1;
  for (int a = 0; a < profile->axis_count; a++)
    count *= (double)profile->axes[a].count;
  if (count < 1 || count > TUG_MOST_POINTS)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "the profile would have %g points, and may have %d",
                    count, TUG_MOST_POINTS);
  profile->count = (size_t)count;
  TUG_TRY(allocate_unknown(profile->count, &profile->free_energy, error));
  for (int s = 0; s < profile->stage_count; s++)
    TUG_TRY(allocate_unknown(profile->count, &profile->stages[s].free_energy, error));
  return allocate_unknown(profile->count, &profile->error, error);
}

void tug_profile_destroy(tug_profile *profile) {
  free(profile->free_energy);
  free(profile->error);
  free(profile->overlaps);
  free(profile->histograms);
  for (int s = 0; s < TUG_MOST_STAGES; s++)
    free(profile->stages[s].free_energy);
}

double tug_profile_coordinate(const tug_profile *profile, size_t point, int axis) {
  for (int a = profile->axis_count - 1; a > axis; a--)
    point /= profile->axes[a].count;
  const tug_profile_axis *along = &profile->axes[axis];
  double value = along->first + (double)(point % along->count) * along->spacing;
  return fabs(value) < 1e-9 * along->spacing ? 0 : value; /* or rounding would print as 1e-16 */
}

size_t tug_profile_lowest(const tug_profile *profile) {
  size_t lowest = profile->count;
  double least = HUGE_VAL;
  for (size_t i = 0; i < profile->count; i++)
    if (profile->free_energy[i] < least) {
      least = profile->free_energy[i];
      lowest = i;
    }
  return lowest;
}

void tug_profile_align_stages(tug_profile *profile) {
  const double *final = profile->free_energy;
  for (int s = 0; s < profile->stage_count; s++) {
    double *earlier = profile->stages[s].free_energy, sum = 0, shared = 0;
    for (size_t i = 0; i < profile->count; i++)
      if (isfinite(earlier[i] - final[i])) {
        sum += earlier[i] - final[i];
        shared++;
      }
    for (size_t i = 0; i < profile->count; i++)
      earlier[i] = isfinite(earlier[i] - final[i]) ? earlier[i] - sum / shared : NAN;
  }
}

void tug_profile_set_zero(tug_profile *profile, size_t point) {
  double zero = profile->free_energy[point];
  for (size_t i = 0; i < profile->count; i++)
    profile->free_energy[i] -= zero;
  tug_profile_align_stages(profile);
}

tug_status tug_profile_take_temperature(tug_profile *profile, const char *path, double kelvin,
                                        tug_error *error) {
  if (!(kelvin > 0))
    return TUG_OK;
  if (profile->temperature > 0 && fabs(kelvin - profile->temperature) > 1e-3 * kelvin)
    return TUG_FAIL(error, TUG_ERROR_INPUT,
                    "%s states a temperature of %g K, but -T or an earlier file gives %g K; one "
                    "profile is of one temperature",
                    path, kelvin, profile->temperature);
  profile->temperature = kelvin;
  return TUG_OK;
}

void tug_profile_print(FILE *file, const tug_profile *profile) {
  fputs("# mdtug profile, version 1\n#", file);
  for (int a = 0; a < profile->axis_count; a++) {
    const tug_quantity *variable = &profile->axes[a].variable;
    fprintf(file, " %s[%s]", variable->name, *variable->unit ? variable->unit : "1");
  }
  fprintf(file, " free_energy[kcal/mol] error[kcal/mol]\n# %s at %g K\n", profile->method,
          profile->temperature);
  for (size_t i = 0; i < profile->count; i++) {
    if (!isfinite(profile->free_energy[i]))
      continue;
    for (int a = 0; a < profile->axis_count; a++)
      fprintf(file, "%.10g ", tug_profile_coordinate(profile, i, a));
    fprintf(file, "%.8g %.4g\n", profile->free_energy[i] + 0, profile->error[i]);
  }
}
