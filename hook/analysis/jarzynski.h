/* The free energy along a pull, from the work of n repeats:  F = -kT ln <exp(-W / kT)> */
#ifndef TUG_ANALYSIS_JARZYNSKI_H
#define TUG_ANALYSIS_JARZYNSKI_H

#include "hook/analysis/trace.h"

enum { TUG_MOST_ESTIMATES = 201 };

typedef struct tug_estimate {
  double target;             /* in the tables' unit; the energies are in kcal/mol */
  double free_energy, error; /* the jackknife's standard error */
  double mean_work, spread;  /* the standard deviation */
  double cumulant;           /* <W> - spread^2 / 2kT */
  double effective_pulls;    /* (sum w)^2 / sum w^2, with w = exp(-W / kT) */
} tug_estimate;

typedef struct tug_pull_estimates {
  double temperature, kt;
  const tug_trace *shortest; /* the pull that stops or turns before the others end, or NULL */
  size_t count;
  size_t trusted; /* estimates before the first whose spread is too wide for so few pulls */
  tug_estimate estimates[TUG_MOST_ESTIMATES];
} tug_pull_estimates;

/* Fails unless there are two or more pulls, all unbroken repeats of one protocol. `temperature` is
 * in K. */
tug_status tug_jarzynski(const tug_trace *traces, size_t count, double temperature,
                         tug_pull_estimates *profile, tug_error *error);

/* The estimate at one target, from pulls that tug_jarzynski has taken. `work` has room for each. */
tug_estimate tug_jarzynski_at(const tug_trace *traces, size_t count, double kt, double target,
                              double *work);

/* Warns if the estimate ends early, or is not to be trusted all the way. */
void tug_jarzynski_describe(const tug_pull_estimates *profile, size_t count, const char *unit);

/* The same estimate at targets `spacing` apart, or at the tables' own if that is 0. The profile
 * must have its temperature and its variable. */
tug_status tug_jarzynski_profile(const tug_trace *traces, size_t count, double spacing,
                                 tug_profile *profile, tug_error *error);

#endif
