#include "hook/analysis/histogram.h"

#include <math.h>

tug_histogram tug_histogram_of(const double *values, size_t count) {
  double low = HUGE_VAL, high = -HUGE_VAL, known = 0;
  for (size_t i = 0; i < count; i++) {
    low = values[i] < low ? values[i] : low;
    high = values[i] > high ? values[i] : high;
    known += !isnan(values[i]);
  }
  if (!(high - low > 1e-30))
    return (tug_histogram){0};
  int bars = (int)fmin(TUG_MOST_BARS, ceil(1.5 * cbrt(known)));
  tug_histogram made = {.low = low, .width = (high - low) / bars, .count = bars};
  for (size_t i = 0; i < count; i++)
    if (!isnan(values[i])) {
      int bar = (int)((values[i] - low) / made.width);
      made.density[bar < bars ? bar : bars - 1] += 1 / (known * made.width);
    }
  return made;
}
