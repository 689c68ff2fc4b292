#include "hook/analysis/trace.h"

#include "hook/analysis/windows.h"
#include "hook/base/error.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { EXTREMES = 8, AVERAGES = 40, LEAST_AVERAGED = 4, MOST_MOVING = 2048 };

static tug_status allocate(tug_rows *kept, size_t count, tug_error *error) {
  kept->rows = calloc(count, sizeof *kept->rows);
  return kept->rows ? TUG_OK : TUG_NO_MEMORY(error);
}

static double drawn(const tug_row *row, int quantity) {
  return (double[EXTREMES / 2]){row->position, row->force, row->energy, row->work}[quantity];
}

/* Keeps the rows of [first, end) where a quantity that is drawn is least or greatest. */
static void keep_extremes(const tug_row *first, const tug_row *end, tug_rows *kept) {
  const tug_row *best[EXTREMES];
  for (int i = 0; i < EXTREMES; i++) {
    best[i] = first;
    for (const tug_row *row = first; row < end; row++)
      if ((i % 2 ? 1 : -1) * (drawn(row, i / 2) - drawn(best[i], i / 2)) > 0)
        best[i] = row;
  }
  for (const tug_row *row = first; row < end; row++) {
    bool extreme = false;
    for (int i = 0; i < EXTREMES; i++)
      extreme |= row == best[i];
    if (extreme)
      kept->rows[kept->count++] = *row;
  }
}

static tug_status outline(const tug_table *table, size_t stretches, tug_rows *kept,
                          tug_error *error) {
  TUG_TRY(allocate(kept, EXTREMES * stretches + 2, error));
  size_t inner = table->count > 2 ? table->count - 2 : 0;
  kept->rows[kept->count++] = table->rows[0];
  for (size_t i = 0; i < stretches; i++)
    keep_extremes(table->rows + 1 + inner * i / stretches,
                  table->rows + 1 + inner * (i + 1) / stretches, kept);
  if (table->count > 1)
    kept->rows[kept->count++] = table->rows[table->count - 1];
  return TUG_OK;
}

static tug_status average(const tug_table *table, tug_rows *kept, tug_error *error) {
  if (table->count / AVERAGES < LEAST_AVERAGED)
    return TUG_OK;
  TUG_TRY(allocate(kept, AVERAGES, error));
  for (size_t i = 0; i < AVERAGES; i++) {
    size_t first = table->count * i / AVERAGES, end = table->count * (i + 1) / AVERAGES;
    for (size_t j = first; j < end; j++) {
      kept->rows[i].position += table->rows[j].position / (double)(end - first);
      kept->rows[i].force += table->rows[j].force / (double)(end - first);
    }
  }
  kept->count = AVERAGES;
  return TUG_OK;
}

static tug_status follow_target(const tug_table *table, tug_trace *trace, tug_error *error) {
  const tug_row *rows = table->rows;
  size_t first = 0, last = 0;
  for (size_t i = 1; i < table->count; i++) {
    double advance = rows[i].target - rows[i - 1].target;
    if (isnan(advance))
      break;
    if (advance == 0)
      continue;
    if (trace->heading == 0) {
      trace->heading = advance > 0 ? 1 : -1;
      first = i - 1;
    }
    if (advance * trace->heading < 0) {
      trace->turns = true;
      break;
    }
    last = i;
  }
  size_t keep_every = (last - first) / MOST_MOVING + 1;
  tug_rows *kept = &trace->moving;
  TUG_TRY(allocate(kept, (last - first) / keep_every + 2, error));
  for (size_t i = first; i < last; i += keep_every)
    kept->rows[kept->count++] = rows[i];
  kept->rows[kept->count++] = rows[last];
  return TUG_OK;
}

static void find_rest(const tug_table *table, tug_trace *trace) {
  size_t last = table->count - 1, still = table->count;
  for (int v = 0; v < table->variable_count; v++) {
    double target = tug_table_sample(table, last, v).target;
    size_t same = 1;
    while (same < still && !(fabs(tug_table_sample(table, last - same, v).target - target) > 0))
      same++;
    still = same;
    if (v < 2)
      trace->last_target[v] = target;
  }
  trace->moves = still < table->count;
  trace->rests = !trace->moves || still >= TUG_LEAST_WINDOW_ROWS;
}

static tug_status follow_variables(const tug_table *table, size_t stretches, tug_trace *trace,
                                   tug_error *error) {
  trace->courses = calloc((size_t)table->variable_count, sizeof *trace->courses);
  if (!trace->courses)
    return TUG_NO_MEMORY(error);
  for (int v = 0; v < table->variable_count; v++)
    TUG_TRY(tug_course_create(table, v, stretches, &trace->courses[trace->course_count++], error));
  return TUG_OK;
}

/* An adaptive bias's force is not a function of the position, so it makes no curve. */
static bool has_force_curve(const tug_table *table) {
  return tug_table_is_of_a_spring(table) || strcasecmp(table->bias, "wall") == 0 ||
         strcasecmp(table->bias, "force") == 0;
}

tug_status tug_trace_create(const char *name, const tug_table *table, size_t stretches,
                            tug_trace *trace, tug_error *error) {
  *trace = (tug_trace){.name = name,
                       .timed = true,
                       .located = has_force_curve(table),
                       .temperature = table->temperature,
                       .later_temperature = table->later_temperature,
                       .row_count = table->count,
                       .recorded = table->recorded,
                       .from_plumed = table->from_plumed,
                       .several_variables = table->several_variables,
                       .broken = table->break_count > 0};
  memcpy(trace->unit, table->variables->quantity.unit, sizeof trace->unit);
  if (trace->broken)
    trace->first_break = table->breaks[0];
  for (const tug_row *row = table->rows; row < table->rows + table->count; row++) {
    trace->timed &= row == table->rows || row->time > row[-1].time;
    trace->located &= !isnan(row->position) && !isnan(row->force);
  }
  find_rest(table, trace);
  TUG_TRY(outline(table, stretches, &trace->outline, error));
  if (stretches)
    TUG_TRY(follow_variables(table, stretches, trace, error));
  if (trace->located)
    TUG_TRY(average(table, &trace->averages, error));
  return follow_target(table, trace, error);
}

void tug_trace_destroy(tug_trace *trace) {
  free(trace->outline.rows);
  free(trace->averages.rows);
  free(trace->moving.rows);
  for (int v = 0; v < trace->course_count; v++)
    free(trace->courses[v].points);
  free(trace->courses);
}

bool tug_traces_are_pulls(const tug_trace *traces, size_t count) {
  bool all_rest = true, together = true;
  for (const tug_trace *trace = traces; trace < traces + count; trace++) {
    if (!trace->moves)
      return false;
    all_rest &= trace->rests;
    for (int v = 0; v < 2; v++)
      together &= fabs(trace->last_target[v] - traces->last_target[v]) <= 1e-6;
  }
  return !all_rest || together;
}

tug_status tug_traces_take_temperature(const tug_trace *traces, size_t count, double *kelvin,
                                       tug_error *error) {
  tug_profile agreed = {.temperature = *kelvin};
  for (const tug_trace *trace = traces; trace < traces + count; trace++) {
    if (trace->later_temperature)
      return TUG_FAIL(error, TUG_ERROR_INPUT, "%s: the temperature changes from %g to %g K",
                      trace->name, trace->temperature, trace->later_temperature);
    TUG_TRY(tug_profile_take_temperature(&agreed, trace->name, trace->temperature, error));
  }
  *kelvin = agreed.temperature;
  return TUG_OK;
}

const tug_trace *tug_trace_first_located(const tug_trace *traces, size_t count) {
  for (size_t i = 0; i < count; i++)
    if (traces[i].located)
      return &traces[i];
  return NULL;
}
