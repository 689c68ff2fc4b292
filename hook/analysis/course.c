#include "hook/analysis/course.h"

#include "hook/analysis/windows.h"
#include "hook/base/error.h"

#include <stdlib.h>

static void keep(const tug_table *table, const double *values, size_t row, tug_course *course) {
  if (!isnan(values[row]))
    course->points[course->count++] =
        (tug_course_point){table->rows[row].step, table->rows[row].time, values[row]};
}

static void keep_extremes(const tug_table *table, const double *values, size_t first, size_t end,
                          tug_course *course) {
  size_t low = first, high = first;
  for (size_t i = first; i < end; i++) {
    low = values[i] < values[low] || isnan(values[low]) ? i : low;
    high = values[i] > values[high] || isnan(values[high]) ? i : high;
  }
  keep(table, values, low < high ? low : high, course);
  if (low != high)
    keep(table, values, low < high ? high : low, course);
}

tug_status tug_course_create(const tug_table *table, int variable, size_t stretches,
                             tug_course *course, tug_error *error) {
  size_t count = table->count;
  *course = (tug_course){.variable = table->variables[variable].quantity,
                         .points = malloc(2 * stretches * sizeof *course->points),
                         .thinned = count > 2 * stretches};
  double *values = course->points ? calloc(count * sizeof *values, 1) : NULL;
  if (!values)
    return TUG_NO_MEMORY(error);
  for (size_t i = 0; i < count; i++) {
    tug_sample sample = tug_table_sample(table, i, variable);
    values[i] = isnan(sample.target)
                    ? sample.position
                    : sample.target + tug_nearest_image(sample.position - sample.target,
                                                        course->variable.period);
  }
  size_t parts = course->thinned ? stretches : count;
  for (size_t i = 0; i < parts; i++)
    keep_extremes(table, values, count * i / parts, count * (i + 1) / parts, course);
  course->histogram = tug_histogram_of(values, count);
  free(values);
  return TUG_OK;
}
