/* The distribution of one variable, for a picture. */
#ifndef TUG_ANALYSIS_HISTOGRAM_H
#define TUG_ANALYSIS_HISTOGRAM_H

#include <stddef.h>

enum { TUG_MOST_BARS = 40 };

typedef struct tug_histogram {
  double low, width;
  int count;                     /* 0 if the values have no spread */
  double density[TUG_MOST_BARS]; /* its integral is 1 */
} tug_histogram;

/* Values that are NaN are left out. */
tug_histogram tug_histogram_of(const double *values, size_t count);

#endif
