#include "hook/analysis/windows.h"

#include "hook/molecule/model/array.h"

/* A spring's constant is fitted to the rows, as force over stretch. Unlike a table's comments, that
 * is there in every release's tables, and needs no care when a restart replaces rows. */
typedef struct spring_fit {
  double stretch_squares, products, force_squares;
} spring_fit;

static const double TOLERANCE = 3e-3;     /* of the constant, so that rounded rows pass */
static const double LEAST_SQUARES = 1e-6; /* of stretches; below it, the fit says little */

static bool fits(const spring_fit *fit, size_t rows, double stretch, double force) {
  double misfit = force * fit->stretch_squares - stretch * fit->products;
  return fit->stretch_squares < LEAST_SQUARES ||
         fabs(misfit) <= TOLERANCE * (fabs(force) + sqrt(fit->force_squares / (double)rows)) *
                             fit->stretch_squares;
}

/* The step at which the first gap after `step` begins. */
static double next_gap(const tug_table *table, double step) {
  double next = HUGE_VAL;
  for (const tug_break *found = table->breaks; found < table->breaks + table->break_count; found++)
    if ((found->kind == TUG_GAP || found->kind == TUG_MISSING_ROWS) && found->first > step)
      next = fmin(next, found->first);
  return next;
}

/* Finds the spring of row `first`, and returns the first later row that has another. */
static size_t follow_spring(const tug_windows *windows, const tug_table *table, size_t first,
                            tug_window *window) {
  spring_fit sums[TUG_WINDOW_AXES] = {0};
  double gap = next_gap(table, table->rows[first].step);
  size_t end = first;
  for (; end < table->count && table->rows[end].step < gap; end++) {
    spring_fit with[TUG_WINDOW_AXES] = {0};
    bool same = true;
    for (int a = 0; a < windows->axis_count; a++) {
      tug_sample sample = tug_table_sample(table, end, a);
      double period = windows->variables[a].period;
      double stretch = tug_nearest_image(sample.target - sample.position, period);
      window->target[a] = end == first ? sample.target : window->target[a];
      same &= sample.target == window->target[a] && isfinite(stretch * sample.force) &&
              fits(&sums[a], end - first, stretch, sample.force);
      with[a] = (spring_fit){sums[a].stretch_squares + stretch * stretch,
                             sums[a].products + stretch * sample.force,
                             sums[a].force_squares + sample.force * sample.force};
    }
    if (!same)
      break;
    memcpy(sums, with, sizeof sums);
  }
  for (int a = 0; a < windows->axis_count; a++)
    window->k[a] = sums[a].stretch_squares > 0 ? sums[a].products / sums[a].stretch_squares : 0;
  return end > first ? end : first + 1;
}

static tug_status take_rows(const tug_windows *windows, const tug_table *table, size_t first,
                            size_t end, tug_window *window, tug_error *error) {
  size_t count = end - first;
  for (int a = 0; a < windows->axis_count; a++) {
    double *values = window->values[a] = calloc(count, sizeof *values), target = window->target[a];
    if (!values)
      return TUG_NO_MEMORY(error);
    for (size_t i = 0; i < count; i++)
      values[i] =
          target + tug_nearest_image(tug_table_sample(table, first + i, a).position - target,
                                     windows->variables[a].period);
    for (size_t i = 0; i < TUG_LEAST_WINDOW_ROWS; i++)
      window->fingerprint += (double)(i + 1) * values[i];
    size_t cut = tug_series_equilibration(values, count);
    window->dropped = cut > window->dropped ? cut : window->dropped;
  }
  window->count = count - window->dropped;
  window->first_step = table->rows[first].step;
  window->kept_step = table->rows[first + window->dropped].step;
  window->last_step = table->rows[end - 1].step;
  for (int a = 0; a < windows->axis_count; a++) {
    memmove(window->values[a], window->values[a] + window->dropped, window->count * sizeof(double));
    window->summary[a] = tug_series_summarise(window->values[a], window->count);
    window->inefficiency = fmax(window->inefficiency, window->summary[a].inefficiency);
  }
  return TUG_OK;
}

tug_status tug_windows_add(tug_windows *windows, const char *path, const tug_table *table,
                           tug_error *error) {
  for (size_t first = 0, end; first < table->count; first = end) {
    tug_window window = {.path = path};
    end = follow_spring(windows, table, first, &window);
    if (end - first < TUG_LEAST_WINDOW_ROWS)
      continue;
    TUG_TRY(
        tug_reserve(&windows->items, &windows->capacity, windows->count + 1, sizeof window, error));
    windows->items[windows->count++] = window;
    TUG_TRY(take_rows(windows, table, first, end, &windows->items[windows->count - 1], error));
  }
  return TUG_OK;
}

void tug_windows_destroy(tug_windows *windows) {
  for (size_t w = 0; w < windows->count; w++)
    for (int a = 0; a < TUG_WINDOW_AXES; a++)
      free(windows->items[w].values[a]);
  free(windows->items);
}

tug_window_text tug_windows_name(const tug_windows *windows, size_t index) {
  const tug_window *window = &windows->items[index];
  tug_window_text made;
  size_t length = strlen(window->path);
  const char *path = window->path + (length > 120 ? length - 120 : 0);
  if (windows->axis_count == 1)
    snprintf(made.text, sizeof made.text, "%s (target %g)", path, window->target[0] + 0);
  else
    snprintf(made.text, sizeof made.text, "%s (target %g, %g)", path, window->target[0] + 0,
             window->target[1] + 0);
  return made;
}
