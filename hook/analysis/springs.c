#include "hook/analysis/springs.h"

#include "hook/analysis/jarzynski.h"
#include "hook/analysis/umbrella.h"
#include "hook/base/error.h"
#include "hook/base/log.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* Which method applies is known only once every table is read, so each gives what both need. */
typedef struct inputs {
  tug_trace *traces;
  tug_windows windows;
  tug_table_variable variables[TUG_WINDOW_AXES]; /* as far as any table so far has described them */
  const char *first_path;
} inputs;

static bool conflict(const char *known, const char *stated) {
  return *known && *stated && strcmp(known, stated) != 0;
}

static tug_status take_variable(inputs *in, int a, const char *path,
                                const tug_table_variable *stated, tug_error *error) {
  tug_table_variable *known = &in->variables[a];
  const tug_quantity *ours = &known->quantity, *theirs = &stated->quantity;
  if (path == in->first_path)
    *known = *stated;
  if (strcasecmp(ours->unit, theirs->unit) != 0)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "its unit is '%s', but that of %s is '%s'",
                    theirs->unit, in->first_path, ours->unit);
  bool named = conflict(ours->name, theirs->name);
  if (named || conflict(known->type, stated->type))
    return TUG_FAIL(error, TUG_ERROR_INPUT,
                    "its variable is '%s', but that of an earlier table is '%s'",
                    named ? theirs->name : stated->type, named ? ours->name : known->type);
  if (ours->period != theirs->period)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "its variable has the period %g, but that of %s has %g",
                    theirs->period, in->first_path, ours->period);
  if (!*ours->name && (*theirs->name || *stated->type))
    *known = *stated;
  in->windows.variables[a] = *ours;
  if (!*ours->name)
    strcpy(in->windows.variables[a].name, "position");
  return TUG_OK;
}

/* A table of mdtug 0.1 does not state its bias. A wall's looks like a spring's, except that its
 * force comes and goes while the variable is away from the target. */
static bool is_of_an_unstated_wall(const tug_table *table) {
  int changes = 0;
  bool was_slack = false;
  for (const tug_row *row = table->rows; row < table->rows + table->count && !*table->bias; row++) {
    bool slack = row->force == 0 && fabs(row->position - row->target) > 1e-6;
    changes += row > table->rows && slack != was_slack;
    was_slack = slack;
  }
  return changes > 1;
}

static tug_status take_variables(inputs *in, const char *path, const tug_table *table,
                                 tug_error *error) {
  const char *bias = table->recorded ? "record" : *table->bias ? table->bias : "wall";
  if (!tug_table_is_of_a_spring(table) || is_of_an_unstated_wall(table))
    return TUG_FAIL(error, TUG_ERROR_INPUT,
                    "this is the table of '%s'; a profile takes the tables of springs, or the "
                    "state file of an adaptive bias",
                    bias);
  if (table->variable_count > TUG_WINDOW_AXES)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "the bias has %d variables, and windows may have %d",
                    table->variable_count, TUG_WINDOW_AXES);
  if (path == in->first_path)
    in->windows.axis_count = table->variable_count;
  if (table->variable_count != in->windows.axis_count)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "the number of variables is %d, but in %s it is %d",
                    table->variable_count, in->first_path, in->windows.axis_count);
  for (int a = 0; a < table->variable_count; a++)
    TUG_TRY(take_variable(in, a, path, &table->variables[a], error));
  return TUG_OK;
}

static tug_status take_table(inputs *in, const char *path, tug_table *table, tug_trace *trace,
                             tug_error *error) {
  TUG_TRY(tug_table_read(path, table, error));
  TUG_TRY(take_variables(in, path, table, error));
  tug_table_describe_faults(path, table);
  TUG_TRY(tug_trace_create(path, table, 0, trace, error));
  return tug_windows_add(&in->windows, path, table, error);
}

static tug_status load(inputs *in, const char *path, tug_trace *trace, tug_error *error) {
  tug_table table;
  tug_status status = take_table(in, path, &table, trace, error);
  if (status != TUG_OK)
    tug_error_prefix(error, "%s", path);
  tug_table_free(&table);
  return status;
}

/* Says what was made of a table that is not one window from its first row to its last. */
static tug_status account_for(const tug_trace *trace, const tug_window *first,
                              const tug_window *end, tug_error *error) {
  size_t used = 0;
  for (const tug_window *window = first; window < end; window++)
    used += window->dropped + window->count;
  if (!used)
    return TUG_FAIL(error, TUG_ERROR_INPUT,
                    "%s is no window: %s for %d rows, and pulls give a profile only if there are "
                    "several, with no window among them",
                    trace->name,
                    trace->moves ? "it has a moving target, which never rests"
                                 : "its spring never stays the same",
                    TUG_LEAST_WINDOW_ROWS);
  if (used < trace->row_count)
    tug_note("warning: %s: %zu of its %zu rows are left out, in which the target moves or the "
             "spring does not last; the first window begins at step %.0f",
             trace->name, trace->row_count - used, trace->row_count, first->first_step);
  if (end - first > 1)
    tug_note("%s: it counts as %td windows, since the bias changes or has a gap; the second begins "
             "at step %.0f",
             trace->name, end - first, first[1].first_step);
  return TUG_OK;
}

static tug_status estimate(const tug_profile_request *request, inputs *in, tug_profile *profile,
                           tug_error *error) {
  size_t count = request->path_count;
  for (size_t i = 0; i < count; i++)
    TUG_TRY(load(in, request->paths[i], &in->traces[i], error));
  TUG_TRY(tug_traces_take_temperature(in->traces, count, &profile->temperature, error));
  if (!profile->temperature)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "the tables state no temperature; give it with -T");
  if (count > 1 && tug_traces_are_pulls(in->traces, count)) {
    profile->axes->variable = *in->windows.variables;
    return tug_jarzynski_profile(in->traces, count, *request->bin, profile, error);
  }
  for (size_t i = 0, end = 0; i < count; i++) {
    size_t first = end;
    while (end < in->windows.count && in->windows.items[end].path == request->paths[i])
      end++;
    const tug_window *items = in->windows.items;
    TUG_TRY(account_for(&in->traces[i], items ? items + first : NULL, items ? items + end : NULL,
                        error));
  }
  return tug_umbrella_profile(&in->windows, request->bin, profile, error);
}

tug_status tug_springs_profile(const tug_profile_request *request, tug_profile *profile,
                               tug_error *error) {
  inputs in = {.traces = calloc(request->path_count, sizeof *in.traces),
               .first_path = request->paths[0]};
  if (!in.traces)
    return TUG_NO_MEMORY(error);
  tug_status status = estimate(request, &in, profile, error);
  for (size_t i = 0; i < request->path_count; i++)
    tug_trace_destroy(&in.traces[i]);
  free(in.traces);
  tug_windows_destroy(&in.windows);
  return status;
}
