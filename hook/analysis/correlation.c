#include "hook/analysis/correlation.h"

#include <math.h>

enum { MOST_BATCHES = 1024, SETTLING_BATCHES = 64 };

/* Fills `means` with at most `most` means of equal batches, less `origin`. Returns the batch. */
static size_t batch_means(const double *values, size_t count, double origin, size_t most,
                          double *means) {
  size_t batch = count > most ? (count - 1) / most + 1 : 1;
  for (size_t b = 0; b < count / batch; b++) {
    double sum = 0;
    for (size_t i = b * batch; i < (b + 1) * batch; i++)
      sum += values[i] - origin;
    means[b] = sum / (double)batch;
  }
  return batch;
}

/* White's marginal standard error rule: the cut that leaves the least variance over length. */
static size_t best_cut(const double *values, size_t count, double *gain) {
  double sum = 0, squares = 0, least = HUGE_VAL, score = 0;
  size_t cut = 0;
  for (size_t i = count; i-- > 0;) {
    double value = values[i] - values[count - 1], kept = (double)(count - i);
    sum += value;
    squares += value * value;
    score = (squares - sum * sum / kept) / (kept * kept);
    if (i <= count / 2 && score <= least) {
      least = score;
      cut = i;
    }
  }
  *gain = least > 0 ? score / least : 1;
  return cut;
}

/* The values themselves show a start far from the target, however brief. Means of batches show a
 * slow drift that is smaller than the noise. Among so few, chance alone would often cut some, and
 * with them the window's widest swings, so that cut is made only if it gains much. */
size_t tug_series_equilibration(const double *values, size_t count) {
  double means[SETTLING_BATCHES], gain;
  size_t brief = 2 * best_cut(values, count, &gain);
  size_t batch = batch_means(values, count, 0, SETTLING_BATCHES, means);
  size_t slow = batch * best_cut(means, count / batch, &gain);
  size_t cut = gain > 1.25 && slow > brief ? slow : brief;
  return cut < count / 2 ? cut : count / 2;
}

static double autocovariance(const double *values, size_t count, size_t lag) {
  double sum = 0;
  for (size_t i = lag; i < count; i++)
    sum += values[i] * values[i - lag];
  return sum / (double)count;
}

/* Geyer's initial positive sequence: pairs of lags are summed until one is not positive. */
static double summed_autocovariance(const double *values, size_t count) {
  double sum = -autocovariance(values, count, 0);
  for (size_t lag = 0; lag + 1 < count; lag += 2) {
    double pair = autocovariance(values, count, lag) + autocovariance(values, count, lag + 1);
    if (pair <= 0)
      break;
    sum += 2 * pair;
  }
  return sum;
}

tug_series_summary tug_series_summarise(const double *values, size_t count) {
  tug_series_summary made = {0};
  double n = (double)count, means[MOST_BATCHES];
  for (size_t i = 0; i < count; i++)
    made.mean += values[i];
  made.mean /= n;
  for (size_t i = 0; i < count; i++) {
    double square = (values[i] - made.mean) * (values[i] - made.mean);
    made.variance += square;
    made.fourth_moment += square * square;
  }
  made.variance /= n;
  made.fourth_moment /= n;
  size_t batch = batch_means(values, count, made.mean, MOST_BATCHES, means);
  made.inefficiency =
      fmax(1, (double)batch * summed_autocovariance(means, count / batch) / made.variance);
  return made;
}
