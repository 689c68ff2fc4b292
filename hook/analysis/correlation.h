/* Where a time series has settled, and how many of its values make one independent sample. */
#ifndef TUG_ANALYSIS_CORRELATION_H
#define TUG_ANALYSIS_CORRELATION_H

#include <stddef.h>

/* How many values to drop from the start: at most half. */
size_t tug_series_equilibration(const double *values, size_t count);

typedef struct tug_series_summary {
  double mean, variance, fourth_moment;
  double inefficiency; /* g, at least 1: the variance of the mean is variance * g / count */
} tug_series_summary;

tug_series_summary tug_series_summarise(const double *values, size_t count);

#endif
