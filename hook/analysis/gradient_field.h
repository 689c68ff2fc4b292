/* A function from noisy estimates of its gradient. */
#ifndef TUG_ANALYSIS_GRADIENT_FIELD_H
#define TUG_ANALYSIS_GRADIENT_FIELD_H

#include "hook/analysis/profile.h"

/* At each of the profile's points, `gradients` has a number for each axis: the mean of `counts`
 * samples in the bin around it. `values` gets the function, up to a constant, on the connected set
 * of bins that has the most samples, and NaN elsewhere. */
tug_status tug_gradient_field_integrate(const tug_profile *profile, const double *counts,
                                        const double *gradients, double *values, tug_error *error);

#endif
