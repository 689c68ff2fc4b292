/* mdtug plot: draws tables, and estimates the free energy from several pulls. */
#include "hook/analysis/figure.h"
#include "hook/base/error.h"
#include "hook/base/log.h"
#include "hook/cli/results.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

static void describe_faults(const char *path, const tug_table *table) {
  tug_table_describe_faults(path, table);
  if (table->several_variables)
    tug_note("%s: the bias has several variables, so its force is not drawn", path);
}

static tug_status load(const char *path, size_t stretches, tug_trace *trace, tug_error *error) {
  tug_table table;
  tug_status status = tug_table_read(path, &table, error);
  if (status == TUG_OK)
    status = tug_trace_create(path, &table, stretches, trace, error);
  if (status == TUG_OK)
    describe_faults(path, &table);
  else
    tug_error_prefix(error, "%s", path);
  tug_table_free(&table);
  return status;
}

static tug_status check_units(const tug_trace *traces, size_t count, tug_error *error) {
  const tug_trace *first = tug_trace_first_located(traces, count);
  for (const tug_trace *trace = first; first && trace < traces + count; trace++)
    if (trace->located && strcasecmp(trace->unit, first->unit) != 0)
      return TUG_FAIL(error, TUG_ERROR_INPUT,
                      "%s is in '%s' and %s in '%s', so they cannot share an axis; plot them apart",
                      first->name, first->unit, trace->name, trace->unit);
  return TUG_OK;
}

typedef struct drawing {
  const tug_trace *traces;
  size_t count;
  const tug_pull_estimates *estimates;
} drawing;

static void draw(FILE *file, const void *result) {
  const drawing *what = result;
  tug_figure_draw(file, what->traces, what->count, what->estimates);
}

static tug_status save(const char *path, const tug_trace *traces, size_t count,
                       const tug_pull_estimates *estimates, tug_error *error) {
  return tug_result_save(path, draw, &(drawing){traces, count, estimates}, error);
}

static void print_profile(const tug_pull_estimates *profile, size_t count, const char *unit) {
  printf("# mdtug free energy, version 1\n"
         "# target[%s] free_energy[kcal/mol] error[kcal/mol] mean_work[kcal/mol] spread[kcal/mol] "
         "cumulant[kcal/mol] effective_pulls trusted\n"
         "# %zu pulls at %g K\n",
         *unit ? unit : "1", count, profile->temperature);
  for (size_t k = 0; k < profile->count; k++) {
    const tug_estimate *at = &profile->estimates[k];
    printf("%.8g %.8g %.4g %.8g %.6g %.8g %.4g %d\n", at->target + 0, at->free_energy, at->error,
           at->mean_work, at->spread, at->cumulant, at->effective_pulls, k < profile->trusted);
  }
  tug_jarzynski_describe(profile, count, unit);
}

static tug_status plot(const tug_arguments *arguments, tug_trace *traces, size_t count,
                       tug_error *error) {
  const char *path = tug_argument(arguments, "output");
  const char *kelvin = tug_argument(arguments, "temperature");
  double temperature = 0;
  TUG_TRY(tug_argument_temperature(arguments, &temperature, error));
  TUG_TRY(tug_result_check_picture(arguments, path, error));
  for (size_t i = 0; i < count; i++)
    TUG_TRY(load(arguments->operands[i], tug_figure_stretches(count), &traces[i], error));
  TUG_TRY(check_units(traces, count, error));
  bool moves = false;
  for (size_t i = 0; i < count; i++)
    moves |= traces[i].moves;
  if (!kelvin && (count == 1 || !moves))
    return save(path, traces, count, NULL, error);
  tug_pull_estimates profile;
  tug_status status = tug_traces_take_temperature(traces, count, &temperature, error);
  if (status == TUG_OK)
    status = tug_jarzynski(traces, count, temperature ? temperature : 300, &profile, error);
  if (status == TUG_ERROR_INPUT && !kelvin) {
    tug_note("no free energy: %s", error->message);
    return save(path, traces, count, NULL, error);
  }
  if (status != TUG_OK) {
    tug_error_prefix(error, "no free energy (leave out --temperature to draw the rest%s)",
                     moves ? "" : "; mdtug pmf takes windows");
    return status;
  }
  TUG_TRY(save(path, traces, count, &profile, error));
  if (!temperature)
    tug_note("the estimate assumes %g K; --temperature gives another", profile.temperature);
  print_profile(&profile, count, traces->unit);
  return TUG_OK;
}

static tug_status run(const tug_arguments *arguments, tug_error *error) {
  size_t count = (size_t)arguments->operand_count;
  tug_trace *traces = calloc(count, sizeof *traces);
  if (!traces)
    return TUG_NO_MEMORY(error);
  tug_status status = plot(arguments, traces, count, error);
  for (size_t i = 0; i < count; i++)
    tug_trace_destroy(&traces[i]);
  free(traces);
  return status;
}

static const tug_flag flags[] = {
    {"output", 'o', "FILE", "the SVG to write", true},
    {"temperature", 'T', "KELVIN",
     "of the runs, for the free energy (default: the tables', or 300)", false},
    {0},
};

const tug_command tug_plot_command = {
    .name = "plot",
    .summary = "Draw variables against time, and the force, work and free energy of pulls.",
    .operand = "TABLE...",
    .flags = flags,
    .run = run};
