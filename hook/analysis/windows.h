/* Umbrella windows: the stretches of tables in which a spring stood still and did not change. */
#ifndef TUG_ANALYSIS_WINDOWS_H
#define TUG_ANALYSIS_WINDOWS_H

#include "hook/analysis/correlation.h"
#include "hook/analysis/table.h"

enum { TUG_WINDOW_AXES = 2, TUG_MOST_WINDOWS = 2048, TUG_LEAST_WINDOW_ROWS = 20 };

typedef struct tug_window {
  const char *path;
  double first_step, kept_step, last_step; /* kept_step is the first after the equilibration */
  double k[TUG_WINDOW_AXES], target[TUG_WINDOW_AXES];
  size_t count, dropped;           /* rows after and in the equilibration */
  double *values[TUG_WINDOW_AXES]; /* `count` of each, within half a period of the target */
  tug_series_summary summary[TUG_WINDOW_AXES];
  double inefficiency; /* the greatest of the variables' */
  double fingerprint;  /* of some early rows, so that a copy of a run has the same */
} tug_window;

typedef struct tug_windows {
  tug_window *items;
  size_t count, capacity;
  int axis_count;
  tug_quantity variables[TUG_WINDOW_AXES];
} tug_windows;

/* Appends the table's windows, which may be none. Set `axis_count` and `variables` first. */
tug_status tug_windows_add(tug_windows *windows, const char *path, const tug_table *table,
                           tug_error *error);
void tug_windows_destroy(tug_windows *windows);

typedef struct tug_window_text {
  char text[200];
} tug_window_text;

/* Its file and its target, for a message. */
tug_window_text tug_windows_name(const tug_windows *windows, size_t index);

/* `difference` within half a period; itself if the period is 0. */
static inline double tug_nearest_image(double difference, double period) {
  return period > 0 && fabs(difference) > period / 2
             ? difference - period * round(difference / period)
             : difference;
}

/* The spring's energy at a point, in kcal/mol. */
static inline double tug_window_energy(const tug_windows *windows, const tug_window *window,
                                       const double *point) {
  double energy = 0;
  for (int a = 0; a < windows->axis_count; a++) {
    double stretch = tug_nearest_image(point[a] - window->target[a], windows->variables[a].period);
    energy += 0.5 * window->k[a] * stretch * stretch;
  }
  return energy;
}

/* The whole periods that bring a window's target into the range that a picture shows. */
static inline double tug_window_shift(const tug_windows *windows, const tug_window *window, int a) {
  return tug_nearest_image(window->target[a], windows->variables[a].period) - window->target[a];
}

static inline double tug_window_independent(const tug_window *window) {
  return (double)window->count / window->inefficiency;
}

#endif
