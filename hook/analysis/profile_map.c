#include "hook/analysis/profile_figure.h"

#include <math.h>

enum { MOST_ACROSS = 120 }; /* boxes; a finer grid is sampled, so that the file stays small */

double tug_profile_marginal(const tug_profile *profile, const double *values,
                            const ptrdiff_t index[TUG_MOST_AXES]) {
  size_t count[TUG_MOST_AXES], first[TUG_MOST_AXES], end[TUG_MOST_AXES];
  for (int a = 0; a < TUG_MOST_AXES; a++) {
    bool fixed = a < profile->axis_count && index[a] >= 0;
    count[a] = a < profile->axis_count ? profile->axes[a].count : 1;
    first[a] = fixed ? (size_t)index[a] : 0;
    end[a] = fixed ? first[a] + 1 : count[a];
  }
  double kt = TUG_GAS_CONSTANT * profile->temperature, sum = NAN;
  for (size_t i = first[0]; i < end[0]; i++)
    for (size_t j = first[1]; j < end[1]; j++)
      for (size_t k = first[2]; k < end[2]; k++) {
        double value = values[(i * count[1] + j) * count[2] + k];
        if (isfinite(value))
          sum = isnan(sum) ? value : fmin(sum, value) - kt * log1p(exp(-fabs(sum - value) / kt));
      }
  return sum;
}

tug_label tug_profile_axis_label(const tug_profile *profile, int axis) {
  return tug_label_of(profile->axes[axis].variable.name, "", profile->axes[axis].variable.unit);
}

typedef struct sampling {
  size_t every, count;
  double edge, width; /* of the first box, and of each */
} sampling;

static sampling sample(const tug_profile_axis *axis) {
  size_t every = (axis->count + MOST_ACROSS - 1) / MOST_ACROSS;
  return (sampling){every, axis->count / every, axis->first - axis->spacing / 2,
                    (double)every * axis->spacing};
}

/* Boxes of one shade that follow each other in a column are drawn as one. */
static void draw_shade(tug_chart *chart, sampling x, sampling y, double (*shades)[MOST_ACROSS],
                       int shade) {
  for (size_t i = 0; i < x.count; i++)
    for (size_t j = 0; j < y.count; j++) {
      size_t first = j;
      while (j < y.count && shades[i][j] == shade)
        j++;
      if (j > first)
        tug_chart_box(chart, x.edge + (double)i * x.width, x.edge + (double)(i + 1) * x.width,
                      y.edge + (double)first * y.width, y.edge + (double)j * y.width);
    }
}

void tug_profile_draw_map(tug_chart chart, const tug_profile *profile, const double *values, int x,
                          int y) {
  sampling across = sample(&profile->axes[x]), up = sample(&profile->axes[y]);
  double boxes[MOST_ACROSS][MOST_ACROSS], low = HUGE_VAL, high = -HUGE_VAL;
  for (size_t i = 0; i < across.count; i++)
    for (size_t j = 0; j < up.count; j++) {
      ptrdiff_t index[TUG_MOST_AXES] = {-1, -1, -1};
      index[x] = (ptrdiff_t)(i * across.every + across.every / 2);
      index[y] = (ptrdiff_t)(j * up.every + up.every / 2);
      boxes[i][j] = tug_profile_marginal(profile, values, index);
      low = fmin(low, boxes[i][j]);
      high = fmax(high, boxes[i][j]);
    }
  low = profile->axis_count == 2 ? 0 : low;
  double rough = fmax(high - low, 1e-6) / TUG_SHADES, power = pow(10, floor(log10(rough)));
  double step = power * (rough > 5 * power ? 10 : rough > 2 * power ? 5 : rough > power ? 2 : 1);
  int count = (int)fmin(TUG_SHADES, fmax(1, ceil((high - low) / step)));
  for (size_t i = 0; i < across.count; i++)
    for (size_t j = 0; j < up.count; j++)
      if (!isnan(boxes[i][j]))
        boxes[i][j] = fmax(0, fmin(count - 1, floor((boxes[i][j] - low) / step)));
  tug_label labels[2] = {tug_profile_axis_label(profile, x), tug_profile_axis_label(profile, y)};
  chart.x.label = labels[0].text;
  chart.y.label = labels[1].text;
  tug_chart_include(&chart, across.edge, up.edge);
  tug_chart_include(&chart, across.edge + (double)across.count * across.width,
                    up.edge + (double)up.count * up.width);
  tug_chart_frame(&chart);
  for (int shade = 0; shade < count; shade++) {
    draw_shade(&chart, across, up, boxes, shade);
    tug_chart_shade(&chart, shade, count);
  }
  tug_chart_key(&chart, count, step);
  tug_chart_end(&chart);
}
