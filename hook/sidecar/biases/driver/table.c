/* The table: a title, the columns' names, comments that tell an analysis what it needs to know, and
 * a row every so many steps. docs/variables.md has the format. */
#include "hook/sidecar/biases/driver/driver.h"

static const char *name_of(const tug_driver *bias, int v) {
  return bias->settings->variables.count ? bias->settings->variables.items[v]->name : NULL;
}

static void print_header(const tug_driver *bias, FILE *to) {
  fputs("# mdtug table, version 1\n# step time[ps]", to);
  for (int v = 0; v < bias->columns; v++) {
    const char *unit = tug_bias_traits(bias->settings, v).unit;
    const char *name = bias->columns > 1 ? name_of(bias, v) : "", *dot = *name ? "." : "";
    if (bias->type->potential)
      fprintf(to, " %s%sposition[%s] %s%starget[%s] %s%sforce[kcal/mol/%s]", name, dot, unit, name,
              dot, unit, name, dot, unit);
    else
      fprintf(to, " %s[%s]", name_of(bias, v), unit);
  }
  fputs(bias->type->potential ? " energy[kcal/mol] work[kcal/mol]\n" : "\n", to);
}

static void print_variables(const tug_driver *bias, FILE *to) {
  for (int v = 0; v < bias->columns; v++) {
    tug_variable_traits traits = tug_bias_traits(bias->settings, v);
    fputs("# variable: {", to);
    if (name_of(bias, v))
      fprintf(to, "name: %s, ", name_of(bias, v));
    fprintf(to, "type: %s, unit: %s, period: %g}\n",
            bias->springs.count ? "atoms"
                                : bias->variables.outputs[v]->definition->type->schema.name,
            traits.unit, traits.period);
  }
}

static void print_parameters(const tug_driver *bias, int64_t step, FILE *to) {
  fprintf(to, "# bias: {type: %s, step: %" PRId64, bias->client->type->schema.name, step);
  for (const tug_key *key = bias->client->type->schema.keys; key->name; key++) {
    int p = tug_bias_parameter_of(key);
    int count = p < 0 ? 0 : key->kind == TUG_KEY_DIRECTION ? 3 : bias->columns;
    for (int v = 0; v < count; v++) {
      double value = bias->now.inputs[v].parameters[p];
      fprintf(to, v ? ", " : count > 1 ? ", %s: [" : ", %s: ", key->name);
      fprintf(to, isnan(value) ? "none" : "%.15g", value);
    }
    fputs(count > 1 ? "]" : "", to);
  }
  if (bias->kept->origin > step)
    fprintf(to, ", start: %" PRId64, bias->kept->origin);
  if (bias->settings->stated_temperature > 0)
    fprintf(to, ", temperature: %.15g", bias->settings->stated_temperature);
  fputs("}\n", to);
}

/* A table with other columns goes on below a header of its own, as tables joined end to end do. */
static tug_status write_comments(tug_driver *bias, int64_t step, bool introduces,
                                 tug_error *error) {
  char *text = NULL;
  size_t bytes = 0;
  FILE *to = open_memstream(&text, &bytes);
  if (!to)
    return TUG_NO_MEMORY(error);
  if (introduces)
    print_header(bias, to);
  fflush(to);
  size_t skipped = introduces && tug_resumable_starts_with(&bias->table, text, bytes) ? bytes : 0;
  if (introduces)
    print_variables(bias, to);
  if (bias->arrival.gap_from < step)
    fprintf(to, "# gap: {first: %" PRId64 ", last: %" PRId64 "}\n", bias->arrival.gap_from,
            step - 1);
  if (bias->arrival.resets_work)
    fprintf(to, "# reset: {step: %" PRId64 "}\n", step);
  if (bias->type->potential && (introduces || bias->changed))
    print_parameters(bias, step, to);
  tug_status status =
      fclose(to) == 0 ? tug_resumable_write(&bias->table, text + skipped, bytes - skipped, error)
                      : TUG_NO_MEMORY(error);
  free(text);
  return status;
}

static char *put_number(char *at, double value) {
  return at + snprintf(at, 24, " %.12g", isnan(value) ? NAN : value + 0); /* no -0, and no -nan */
}

tug_status tug_table_write(tug_driver *bias, const tug_evaluation *evaluation, tug_error *error) {
  const tug_bias_arrival *arrival = &bias->arrival;
  int64_t step = evaluation->step;
  if (!bias->table.path)
    return TUG_OK;
  bool introduces = (tug_is_restart(evaluation) && !arrival->restored) || !bias->table.length;
  if (introduces || bias->changed || arrival->resets_work || arrival->gap_from < step)
    TUG_TRY(write_comments(bias, step, introduces, error));
  if ((arrival->has_row && !introduces) || step % bias->settings->output_every != 0)
    return TUG_OK;
  char row[24 * (4 + 3 * TUG_MAX_LISTED)];
  char *at = put_number(row + snprintf(row, 24, "%" PRId64, step), evaluation->time);
  for (int v = 0; v < bias->columns; v++) {
    const tug_bias_term *term = &bias->now.terms[v];
    at = bias->type->potential
             ? put_number(put_number(put_number(at, term->position), term->target), term->force)
             : put_number(at, bias->now.inputs[v].value);
  }
  if (bias->type->potential)
    at = put_number(put_number(at, bias->now.energy), bias->kept->work);
  *at++ = '\n';
  return tug_resumable_write(&bias->table, row, (size_t)(at - row), error);
}
