#include "hook/sidecar/biases/adaptive/adaptive.h"

#include "hook/molecule/model/array.h"

tug_status tug_adaptive_make_header(const tug_adaptive_settings *settings,
                                    tug_adaptive_method method, tug_history_header *header,
                                    tug_error *error) {
  const tug_references *variables = &settings->bias.variables;
  if (variables->count > TUG_ADAPTIVE_AXES)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "variables: it takes 1 to %d, and %d are given",
                    TUG_ADAPTIVE_AXES, variables->count);
  *header = tug_history_header_make(method, variables->count);
  header->temperature = settings->temperature;
  for (int v = 0; v < variables->count; v++) {
    tug_history_axis *axis = &header->axes[v];
    tug_variable_traits traits = tug_bias_traits(&settings->bias, v);
    snprintf(axis->name, sizeof axis->name, "%s", variables->items[v]->name);
    snprintf(axis->unit, sizeof axis->unit, "%s", traits.unit);
    axis->period = traits.period;
  }
  return TUG_OK;
}

tug_status tug_adaptive_widths(const tug_key *key, const tug_adaptive_settings *settings,
                               double *values, tug_error *error) {
  const tug_numbers *given = (const tug_numbers *)((const char *)settings + key->offset);
  TUG_TRY(tug_bias_spread(key, given, settings->bias.variables.count, values, error));
  for (int v = 0; v < settings->bias.variables.count; v++)
    if (values[v] < 1e-9 || values[v] > 1e9)
      return TUG_FAIL(error, TUG_ERROR_INPUT, "%s: %g is not between 1e-9 and 1e9", key->name,
                      values[v]);
  return TUG_OK;
}

/* Covers what gives the records their meaning. The other settings may change between runs. */
static uint64_t identify(const tug_driver *bias, const tug_history_header *header) {
  const double numbers[] = {header->method, header->temperature, header->bias_factor};
  uint64_t digest = tug_digest(bias->variables.identity, numbers, sizeof numbers);
  for (const tug_history_axis *a = header->axes; a < header->axes + header->axis_count; a++) {
    const double axis[] = {a->width, a->lower + 0, a->upper + 0, a->coupling};
    digest = tug_digest(digest, axis, sizeof axis);
  }
  return digest;
}

tug_status tug_adaptive_create(tug_driver *bias, const tug_adaptive *model, size_t bytes,
                               const tug_run *run, tug_error *error) {
  tug_adaptive *self = bias->own = calloc(1, bytes);
  if (!self)
    return TUG_NO_MEMORY(error);
  *self = *model;
  self->bias = bias;
  self->settings = (const tug_adaptive_settings *)bias->settings;
  TUG_TRY(tug_bias_add_variables(bias, run, error));
  bias->client->state.identity = self->header.identity = identify(bias, &self->header);
  /* So there is always room for a step's own record. */
  return tug_reserve((void *)&self->waiting, &self->waiting_capacity, 1, sizeof(tug_record), error);
}

/* A sidecar that was killed after a reply may not have written that step's record. */
tug_status tug_adaptive_start(tug_driver *bias, const tug_run *run, tug_error *error) {
  tug_adaptive *self = bias->own;
  tug_adaptive_kept *kept = self->kept = bias->learned;
  char path[sizeof self->history.path];
  snprintf(path, sizeof path, "%s%s", bias->state_path, TUG_HISTORY_SUFFIX);
  if (bias->journal.regular)
    TUG_TRY(tug_history_continue(&self->history, path, &self->header, error));
  else if (!run->replay_interval)
    tug_note("warning: %s: with no 'state' file, what it learns ends with this sidecar",
             bias->client->label);
  if (self->history.open && kept->has_newest && self->history.count == kept->felt)
    TUG_TRY(tug_history_write(&self->history, kept->felt, &kept->newest, 1, error));
  if (!self->settings->walkers || run->replay_interval)
    return TUG_OK;
  TUG_TRY(tug_walkers_join(&self->walkers, self->settings->walkers, &self->header, &kept->name,
                           bias->client->label, error));
  if (kept->has_newest)
    tug_walkers_publish(&self->walkers, &kept->newest);
  return TUG_OK;
}

tug_status tug_adaptive_add_waiting(tug_adaptive *self, const tug_record *record,
                                    tug_error *error) {
  TUG_TRY(tug_reserve((void *)&self->waiting, &self->waiting_capacity, self->waiting_count + 1,
                      sizeof *record, error));
  self->waiting[self->waiting_count++] = *record;
  return TUG_OK;
}

tug_status tug_adaptive_feel(tug_adaptive *self, const tug_record *record, tug_error *error) {
  self->felt++;
  TUG_TRY(tug_walkers_count(&self->walkers, record, error));
  return self->add(self, record, error);
}

tug_status tug_adaptive_prepare(tug_driver *bias, const tug_evaluation *evaluation,
                                tug_error *error) {
  tug_adaptive *self = bias->own;
  TUG_TRY(tug_adaptive_resume(self, evaluation, error));
  bool passed = self->waiting_count &&
                (tug_is_new_step(evaluation) || self->waiting->step < evaluation->step);
  for (size_t i = 0; passed && i < self->waiting_count; i++)
    TUG_TRY(tug_adaptive_feel(self, &self->waiting[i], error));
  self->waiting_count = passed ? 0 : self->waiting_count;
  self->kept->has_newest = self->kept->has_newest && self->waiting_count;
  self->kept->felt = self->felt;
  return TUG_OK;
}

/* As in PLUMED, the first step makes none. */
bool tug_adaptive_is_due(const tug_adaptive *self, int64_t step) {
  return step % self->settings->pace == 0 && step != self->bias->kept->first_step;
}

void tug_adaptive_record(tug_adaptive *self, const tug_record *record) {
  tug_adaptive_kept *kept = self->kept;
  kept->newest = *record;
  kept->newest.walker = self->walkers.folder ? kept->name.number : 0;
  kept->name.made += self->walkers.folder != NULL;
  kept->has_newest = true;
  self->waiting[self->waiting_count++] = kept->newest;
}

static tug_status import(const tug_record *record, void *context, bool *stop, tug_error *error) {
  tug_adaptive *self = context;
  tug_record copy = *record;
  copy.step = self->bias->kept->step;
  copy.imported = true;
  *stop = false;
  return tug_adaptive_add_waiting(self, &copy, error);
}

/* Other walkers' records go into this one's history too, so that it needs no file of theirs to
 * build its sum again. */
tug_status tug_adaptive_save(tug_driver *bias, tug_error *error) {
  tug_adaptive *self = bias->own;
  if (self->kept->has_newest)
    tug_walkers_publish(&self->walkers, &self->kept->newest);
  TUG_TRY(tug_walkers_gather(&self->walkers, bias->kept->step, self->settings->share_every, import,
                             self, error));
  return self->history.open && self->waiting_count
             ? tug_history_write(&self->history, self->felt, self->waiting,
                                 (int64_t)self->waiting_count, error)
             : TUG_OK;
}

void tug_adaptive_describe(const tug_adaptive *self, const char *records, tug_report *report) {
  int64_t waiting = self->resumed ? (int64_t)self->waiting_count : self->kept->has_newest;
  tug_report_integer(report, records, self->kept->felt + waiting);
  if (self->walkers.folder)
    tug_report_integer(report, "imported", self->walkers.imported);
}

void tug_adaptive_destroy(tug_driver *bias) {
  tug_adaptive *self = bias->own;
  self->clear(self);
  tug_history_close(&self->history);
  tug_walkers_leave(&self->walkers);
  free(self->waiting);
}
