/* Jarzynski's estimate as a profile. */
#include "hook/analysis/jarzynski.h"
#include "hook/analysis/protocol.h"
#include "hook/base/error.h"
#include "hook/base/log.h"

#include <stdlib.h>

enum { STAGES = 3, MOST_TARGETS = 1 << 16, SLOPES = 16 };

/* The points go from the pulls' start, and are listed by rising value. */
static tug_status choose_axis(const tug_pull_estimates *found, double spacing,
                              tug_profile_axis *axis, tug_error *error) {
  double from = found->estimates->target, to = found->estimates[found->count - 1].target;
  axis->spacing = spacing ? spacing : fabs(to - from) / (double)(found->count - 1);
  double intervals = floor(fabs(to - from) / axis->spacing + 1e-6);
  if (intervals < 1 || intervals >= MOST_TARGETS)
    return TUG_FAIL(error, TUG_ERROR_INPUT,
                    "a --bin of %g gives %g points from %g to %g, and there may be 2 to %d",
                    axis->spacing, intervals + 1, from, to, MOST_TARGETS);
  axis->count = (size_t)intervals + 1;
  axis->first = to > from ? from : from - intervals * axis->spacing;
  return TUG_OK;
}

/* The estimate is of the system with the spring. To first order in 1 / k, the profile along the
 * variable is higher by F'^2 / 2k (Park and Schulten, 2004). */
static void warn_of_soft_spring(const tug_trace *trace, const tug_pull_estimates *found) {
  size_t span = (found->count + SLOPES - 1) / SLOPES;
  double greatest = 0, where = 0;
  for (const tug_estimate *at = found->estimates + span; at < found->estimates + found->count;
       at++) {
    const tug_estimate *before = at - span;
    double slope = (at->free_energy - before->free_energy) / (at->target - before->target);
    double shift = slope * slope / (2 * tug_protocol_stiffness(trace, at->target));
    where = shift > greatest ? (at->target + before->target) / 2 : where;
    greatest = fmax(greatest, shift);
  }
  if (greatest > found->kt / 4)
    tug_note("warning: this is the free energy against the spring's target; near %.3g %s, the "
             "spring is soft enough for the variable's own profile to differ by about %.1g "
             "kcal/mol, which the errors leave out",
             where, trace->unit, greatest);
}

static void fill(const tug_trace *traces, size_t count, const tug_pull_estimates *found,
                 double *work, tug_profile *profile) {
  double heading = traces->heading;
  double doubted =
      found->trusted < found->count ? heading * found->estimates[found->trusted].target : HUGE_VAL;
  for (size_t p = 0; p < profile->count; p++) {
    double target = tug_profile_coordinate(profile, p, 0);
    tug_estimate here = tug_jarzynski_at(traces, count, found->kt, target, work);
    profile->free_energy[p] = here.free_energy;
    /* The jackknife cannot see the rare pulls that were missed. The cumulant allows for them. */
    profile->error[p] =
        hypot(here.error, heading * target >= doubted ? here.free_energy - here.cumulant : 0);
    for (int s = 0; s < profile->stage_count; s++) {
      size_t some = count * (size_t)(s + 1) / (STAGES + 1);
      snprintf(profile->stages[s].label, sizeof profile->stages->label, "first %zu pulls", some);
      profile->stages[s].free_energy[p] =
          tug_jarzynski_at(traces, some, found->kt, target, work).free_energy;
    }
  }
  tug_profile_set_zero(profile, heading > 0 ? 0 : profile->count - 1);
}

tug_status tug_jarzynski_profile(const tug_trace *traces, size_t count, double spacing,
                                 tug_profile *profile, tug_error *error) {
  tug_pull_estimates found;
  TUG_TRY(tug_jarzynski(traces, count, profile->temperature, &found, error));
  snprintf(profile->method, sizeof profile->method, "Jarzynski from %zu pulls", count);
  profile->axis_count = 1;
  profile->stage_count = count >= 2 * (size_t)(STAGES + 1) ? STAGES : 0;
  profile->axes->variable.period = 0; /* a pull may go round more than once */
  TUG_TRY(choose_axis(&found, spacing, profile->axes, error));
  TUG_TRY(tug_profile_allocate(profile, error));
  double *work = calloc(count, sizeof *work);
  if (!work)
    return TUG_NO_MEMORY(error);
  fill(traces, count, &found, work, profile);
  free(work);
  tug_jarzynski_describe(&found, count, traces->unit);
  warn_of_soft_spring(traces, &found);
  return TUG_OK;
}
