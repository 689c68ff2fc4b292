#include "hook/analysis/jarzynski.h"

#include "hook/analysis/breaks.h"
#include "hook/analysis/protocol.h"
#include "hook/base/error.h"
#include "hook/base/log.h"

#include <math.h>
#include <stdlib.h>

static const double LEAST_IN_TAIL = 2;

static int rising(const void *a, const void *b) {
  double x = *(const double *)a, y = *(const double *)b;
  return (x > y) - (x < y);
}

/* The sum of exp(-W / kT) over sorted work, in units of its largest term, so it cannot overflow. */
static double boltzmann_sum(const double *work, size_t count, double kt) {
  double sum = 0;
  for (size_t i = 0; i < count; i++)
    sum += exp((work[0] - work[i]) / kt);
  return sum;
}

/* Returns the sum of squared deviations. */
static double scatter(const double *values, size_t count, double *mean) {
  double sum = 0, squares = 0;
  for (size_t i = 0; i < count; i++)
    sum += values[i];
  *mean = sum / (double)count;
  for (size_t i = 0; i < count; i++)
    squares += (values[i] - *mean) * (values[i] - *mean);
  return squares;
}

/* Overwrites `work`. */
static void estimate(double *work, size_t count, double kt, tug_estimate *result) {
  qsort(work, count, sizeof *work, rising);
  double n = (double)count, least = work[0], sum = boltzmann_sum(work, count, kt), mean;
  result->free_energy = least - kt * log(sum / n);
  result->effective_pulls = sum * sum / boltzmann_sum(work, count, kt / 2);
  double variance = scatter(work, count, &result->mean_work) / (n - 1);
  result->spread = sqrt(variance);
  result->cumulant = result->mean_work - variance / (2 * kt);
  /* The jackknife's estimates leave out one pull each. The lowest work may make up the whole sum,
   * so subtracting its term would cancel to nothing: that estimate is summed anew. */
  work[0] = work[1] - kt * log(boltzmann_sum(work + 1, count - 1, kt) / (n - 1));
  for (size_t i = 1; i < count; i++)
    work[i] = least - kt * log((sum - exp((least - work[i]) / kt)) / (n - 1));
  result->error = sqrt(scatter(work, count, &mean) * (n - 1) / n);
}

/* For Gaussian work, the pulls that decide the average lie spread / kT standard deviations below
 * the mean. Some of the sample must be expected to reach that far. */
static bool samples_the_tail(double spread, double kt, size_t count) {
  return (double)count * 0.5 * erfc(spread / kt / sqrt(2)) >= LEAST_IN_TAIL;
}

static const tug_row *end_of(const tug_trace *trace) {
  return &trace->moving.rows[trace->moving.count - 1];
}

static tug_status check_repeats(const tug_trace *traces, size_t count, tug_error *error) {
  const tug_trace *longest = traces;
  for (size_t i = 0; i < count; i++) {
    if (traces[i].broken)
      return TUG_FAIL(error, TUG_ERROR_INPUT, "%s is not one unbroken pull (%s)", traces[i].name,
                      tug_break_describe(&traces[i].first_break).text);
    if (traces[i].several_variables)
      return TUG_FAIL(error, TUG_ERROR_INPUT,
                      "%s is of a bias on several variables, and the estimate is along one",
                      traces[i].name);
    if (traces[i].heading == 0)
      return TUG_FAIL(error, TUG_ERROR_INPUT, "%s has no moving target", traces[i].name);
    if (traces->heading * (end_of(&traces[i])->target - end_of(longest)->target) > 0)
      longest = &traces[i];
  }
  for (size_t i = 0; i < count; i++) {
    TUG_TRY(tug_protocol_compare(longest, &traces[i], error));
    const tug_row *end = end_of(&traces[i]);
    for (size_t j = 0; j < i; j++)
      if (end->work == end_of(&traces[j])->work && end->position == end_of(&traces[j])->position)
        return TUG_FAIL(error, TUG_ERROR_INPUT,
                        "%s and %s are the same trajectory; each pull needs its own start and seed",
                        traces[j].name, traces[i].name);
  }
  return TUG_OK;
}

/* The targets are those of the sparsest table, where its work needs no interpolation, over the
 * range that all pulls cover. */
static tug_status choose_targets(const tug_trace *traces, size_t count, tug_pull_estimates *profile,
                                 tug_error *error) {
  const tug_trace *sparsest = traces, *shortest = traces;
  double heading = traces->heading, from = -HUGE_VAL, furthest = -HUGE_VAL, widest = 0;
  for (const tug_trace *trace = traces; trace < traces + count; trace++) {
    double start = heading * trace->moving.rows->target, end = heading * end_of(trace)->target;
    double spacing = (end - start) / (double)(trace->moving.count - 1);
    sparsest = spacing > widest ? trace : sparsest;
    widest = fmax(widest, spacing);
    shortest = end < heading * end_of(shortest)->target ? trace : shortest;
    from = fmax(from, start);
    furthest = fmax(furthest, end);
  }
  double to = heading * end_of(shortest)->target, last = from;
  if (!(to > from))
    return TUG_FAIL(error, TUG_ERROR_INPUT, "%s ends before the other tables begin",
                    shortest->name);
  profile->shortest = shortest->turns || furthest - to > 1e-6 * (to - from) ? shortest : NULL;
  double gap = 0.999999 * (to - from) / (TUG_MOST_ESTIMATES - 1);
  profile->estimates[profile->count++].target = heading * from;
  for (size_t i = 0; i < sparsest->moving.count; i++) {
    double target = heading * sparsest->moving.rows[i].target;
    if (target - last >= gap && to - target >= gap && profile->count < TUG_MOST_ESTIMATES - 1) {
      profile->estimates[profile->count++].target = heading * target;
      last = target;
    }
  }
  profile->estimates[profile->count++].target = heading * to;
  return TUG_OK;
}

tug_estimate tug_jarzynski_at(const tug_trace *traces, size_t count, double kt, double target,
                              double *work) {
  tug_estimate result = {.target = target};
  for (size_t i = 0; i < count; i++)
    work[i] = tug_protocol_work(&traces[i], target);
  estimate(work, count, kt, &result);
  return result;
}

void tug_jarzynski_describe(const tug_pull_estimates *profile, size_t count, const char *unit) {
  const tug_estimate *last = &profile->estimates[profile->count - 1];
  if (profile->shortest)
    tug_note("the estimate ends at %g %s, where %s %s", last->target, unit, profile->shortest->name,
             profile->shortest->turns ? "turns back" : "does");
  if (profile->trusted < profile->count)
    tug_note("warning: from %g %s on, %zu pulls are too few for the spread of the work (%.1f kT at "
             "the end), so the estimate is likely too high; pull more slowly, or more often",
             profile->estimates[profile->trusted].target + 0, unit, count,
             last->spread / profile->kt);
}

tug_status tug_jarzynski(const tug_trace *traces, size_t count, double temperature,
                         tug_pull_estimates *profile, tug_error *error) {
  *profile = (tug_pull_estimates){.temperature = temperature, .kt = TUG_GAS_CONSTANT * temperature};
  if (count < 2)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "it takes the tables of several pulls");
  TUG_TRY(check_repeats(traces, count, error));
  TUG_TRY(choose_targets(traces, count, profile, error));
  double *work = calloc(count, sizeof *work);
  if (!work)
    return TUG_NO_MEMORY(error);
  for (size_t k = 0; k < profile->count; k++) {
    tug_estimate *here = &profile->estimates[k];
    *here = tug_jarzynski_at(traces, count, profile->kt, here->target, work);
    if (profile->trusted == k && samples_the_tail(here->spread, profile->kt, count))
      profile->trusted++;
  }
  free(work);
  return TUG_OK;
}
