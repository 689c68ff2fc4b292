/* The work is that of changing the well: the trapezoid sum of force times the target's travel, and
 * the energy that each change of terms adds. For that, a step with a change is evaluated twice. */
#include "hook/sidecar/biases/restraint.h"

#include "hook/base/log.h"
#include "hook/base/text.h"
#include "hook/molecule/select/select.h"
#include "hook/sidecar/biases/smd_course.h"

#include <inttypes.h>

/* The readings in client->result. */
enum { NOW, BEFORE_CHANGE, READINGS };
enum { STATE_PAGES = 2 };

const char *const tug_restraint_images[] = {"unwrapped", "nearest", NULL};

static tug_status read_direction(const tug_restraint_settings *s, double direction[3],
                                 tug_error *error) {
  if (!s->direction)
    return TUG_OK;
  if (tug_parse_vector(s->direction, direction, error) == TUG_OK)
    return tug_smd_aim(direction, error);
  tug_error_prefix(error, "direction");
  return TUG_ERROR_INPUT;
}

tug_status tug_restraint_validate(const tug_restraint_settings *settings, tug_error *error) {
  const char *const texts[] = {settings->select, settings->from};
  for (int i = 0; i < 2 && texts[i]; i++) {
    tug_selection *selection = NULL;
    TUG_TRY(tug_selection_parse(texts[i], &selection, error));
    tug_selection_destroy(selection);
  }
  return read_direction(settings, (double[3]){0}, error);
}

tug_status tug_restraint_keep(tug_client *client, size_t count, tug_error *error) {
  tug_restraint *self = client->self;
  size_t bytes = sizeof *self->kept + count * sizeof(double);
  tug_restraint_state *kept = calloc(1, bytes);
  if (!kept)
    return TUG_NO_MEMORY(error);
  if (self->kept)
    *kept = *self->kept;
  free(self->kept);
  client->state = self->kept = kept;
  client->state_bytes = bytes > UINT32_MAX ? UINT32_MAX : (uint32_t)bytes;
  return TUG_OK;
}

/* Another spring, wall or force continues a restraint; anything else makes it a new one. */
static uint64_t identify(const tug_client *client, const tug_terms *terms) {
  const tug_restraint_settings *s = client->settings;
  const tug_restraint *self = client->self;
  const double course[] = {terms->values[TUG_TERM_TARGET], terms->values[TUG_TERM_VELOCITY],
                           terms->values[TUG_TERM_STEPS], (double)terms->origin, s->nearest};
  uint64_t digest = tug_digest(TUG_DIGEST_START, client->type->name, strlen(client->type->name));
  digest = tug_digest(digest, self->ids, sizeof(int32_t) * (size_t)self->count);
  digest = tug_digest(digest, self->direction, sizeof self->direction);
  return tug_digest(digest, course, sizeof course);
}

tug_status tug_restraint_create(tug_client *client, const tug_run *run,
                                const tug_restraint_kind *kind, const tug_terms *terms,
                                tug_error *error) {
  const tug_restraint_settings *s = client->settings;
  tug_restraint *self = client->self = calloc(1, sizeof *self);
  if (!self)
    return TUG_NO_MEMORY(error);
  self->kind = kind;
  TUG_TRY(read_direction(s, self->direction, error));
  TUG_TRY(tug_select_strictly(s->select, run->structure, &self->ids, &self->count, error));
  TUG_TRY(tug_restraint_keep(client, 0, error));
  self->kept->terms = *terms;
  self->kept->row = (tug_table_row){NAN, NAN, NAN, NAN, 0};
  memcpy(self->configured, terms->values, sizeof terms->values);
  memcpy(self->kept->configured, terms->values, sizeof terms->values);
  client->lists[TUG_READ] = client->lists[TUG_PUSH] = (tug_list){self->ids, self->count, 0};
  client->wants = TUG_WANT_POSITIONS;
  client->result_bytes = READINGS * sizeof(tug_reading);
  client->identity = identify(client, terms);
  return TUG_OK;
}

tug_status tug_restraint_start(tug_client *client, const tug_run *run, tug_error *error) {
  const tug_restraint_settings *s = client->settings;
  tug_restraint *self = client->self;
  tug_restraint_state *kept = self->kept;
  for (int term = 0; term < TUG_TERM_COUNT; term++) {
    self->change.values[term] = self->configured[term];
    if (self->configured[term] != kept->configured[term] && !isnan(self->configured[term]))
      self->change.given |= 1U << term;
  }
  /* The mark says nothing of a table by another name. */
  uint64_t name = tug_digest(TUG_DIGEST_START, s->table, s->table ? strlen(s->table) : 0);
  kept->table_mark = name == kept->table_name ? kept->table_mark : 0;
  kept->table_name = name;
  return tug_table_open(&self->table, s->table, run, &kept->table_mark, error);
}

tug_status tug_restraint_fetch(const tug_client *client, const tug_backend *backend, double *to,
                               tug_error *error) {
  size_t bytes = 3 * sizeof(double) * (size_t)client->lists[TUG_READ].count;
  TUG_TRY(
      backend->memory->copy(to, client->buffers.positions, bytes, backend->queue.stream, error));
  return backend->memory->finish(backend->queue.stream, error);
}

static tug_status launch(tug_client *client, const tug_event *event, const tug_terms *terms,
                         int reading, const tug_backend *backend, tug_error *error) {
  const tug_restraint *self = client->self;
  tug_terms now = tug_terms_at(terms, event->step);
  tug_well well = {.k = now.values[TUG_TERM_K],
                   .lower = now.values[TUG_TERM_TARGET] + now.values[TUG_TERM_LOWER],
                   .upper = now.values[TUG_TERM_TARGET] + now.values[TUG_TERM_UPPER],
                   .force = now.values[TUG_TERM_FORCE]};
  memcpy(well.direction, self->direction, sizeof well.direction);
  return self->kind->launch(client, event, &well, (tug_reading *)client->result + reading, backend,
                            error);
}

static void take_change(tug_client *client, int64_t step) {
  tug_restraint *self = client->self;
  const double *values = self->kept->terms.values;
  self->before = self->kept->terms;
  tug_terms_apply(&self->change, step, &self->kept->terms);
  for (int term = 0; term < TUG_TERM_COUNT; term++)
    if (self->change.given >> term & 1)
      tug_note("%s: from step %" PRId64 ", %s is %g", client->label, step, tug_term_names[term],
               values[term]);
  if (values[TUG_TERM_LOWER] > values[TUG_TERM_UPPER])
    tug_note("warning: %s: 'lower' is above 'upper', so both walls push", client->label);
  memcpy(self->kept->configured, self->configured, sizeof self->configured);
  self->change.given = 0;
}

tug_status tug_restraint_compute(tug_client *client, const tug_event *event,
                                 const tug_backend *backend, tug_error *error) {
  tug_restraint *self = client->self;
  tug_restraint_state *kept = self->kept;
  if (!kept->anchored) {
    if (kept->terms.origin == INT64_MIN)
      kept->terms.origin = event->step;
    if (self->kind->anchor)
      TUG_TRY(self->kind->anchor(client, event, backend, error));
    kept->anchored = true;
  }
  self->changed = self->change.given && (event->flags & TUG_EVENT_NEW_STEP);
  if (self->changed) {
    take_change(client, event->step);
    TUG_TRY(launch(client, event, &self->before, BEFORE_CHANGE, backend, error));
  }
  return launch(client, event, &kept->terms, NOW, backend, error);
}

static tug_table_row tabulate(const tug_client *client, const tug_terms *terms, int64_t step,
                              int reading) {
  const tug_restraint *self = client->self;
  const tug_reading *read = (const tug_reading *)client->result + reading;
  /* Adding 0 turns -0 into 0. */
  tug_table_row row = {read->position, tug_terms_at(terms, step).values[TUG_TERM_TARGET],
                       read->force + 0, read->energy + 0, self->kept->row.work};
  if (self->kind->tabulate)
    self->kind->tabulate(client, &row);
  return row;
}

static double work_between(const tug_restraint_kind *kind, const tug_table_row *last,
                           const tug_table_row *next) {
  double force = 0.5 * (last->force + next->force);
  if (kind->mechanical)
    return force * (next->position - last->position);
  return kind->terms >> TUG_TERM_TARGET & 1 ? force * (next->target - last->target) : 0;
}

tug_status tug_restraint_finish(tug_client *client, const tug_event *event, tug_error *error) {
  const tug_restraint_settings *s = client->settings;
  tug_restraint *self = client->self;
  tug_restraint_state *kept = self->kept;
  const tug_reading *now = client->result;
  client->energy = now->energy;
  memcpy(client->virial, now->virial, sizeof client->virial);
  if (self->full_commits < STATE_PAGES)
    self->full_commits++;
  else
    client->state_unused = client->state_bytes - (uint32_t)sizeof *kept;
  if (!(event->flags & TUG_EVENT_NEW_STEP))
    return TUG_OK;
  bool back = kept->stepped && event->step < kept->step;
  bool gap = (event->flags & TUG_EVENT_FIRST) && event->step - 1 > kept->step;
  bool repeated = kept->stepped && event->step == kept->step;
  if (back)
    tug_note("%s: the step went back from %" PRId64 " to %" PRId64 "; the work does not",
             client->label, kept->step, event->step);
  tug_table_row row = tabulate(client, &kept->terms, event->step, NOW);
  tug_table_row before =
      self->changed ? tabulate(client, &self->before, event->step, BEFORE_CHANGE) : row;
  if (kept->stepped && !back && !gap)
    row.work += work_between(self->kind, &kept->row, &before) +
                (self->kind->mechanical ? 0 : row.energy - before.energy);
  kept->row = row;
  kept->step = event->step;
  kept->stepped = true;
  if (repeated || event->step % s->output_every != 0)
    return TUG_OK;
  return tug_table_write(&self->table, event, &row, error);
}

void tug_restraint_describe(tug_client *client, tug_report *report) {
  const tug_restraint *self = client->self;
  const tug_restraint_state *kept = self->kept;
  tug_terms now = kept->stepped ? tug_terms_at(&kept->terms, kept->step) : kept->terms;
  unsigned shown = self->kind->terms & ~(1U << TUG_TERM_TARGET | 1U << TUG_TERM_FORCE);
  tug_report_integer(report, "atoms", self->count);
  for (int term = 0; term < TUG_TERM_COUNT; term++)
    if ((shown >> term & 1) && isfinite(now.values[term]))
      tug_report_number(report, tug_term_names[term], now.values[term]);
  tug_table_describe(&kept->row, report); /* which has the target and the force */
}

tug_status tug_restraint_set(tug_client *client, const char *key, const char *value, bool apply,
                             tug_error *error) {
  const tug_restraint_settings *s = client->settings;
  tug_restraint *self = client->self;
  const char *names[TUG_TERM_COUNT + 1] = {NULL};
  tug_term terms[TUG_TERM_COUNT] = {0};
  int index = 0;
  for (int term = 0; term < TUG_TERM_COUNT; term++)
    if (self->kind->terms >> term & 1) {
      terms[index] = (tug_term)term;
      names[index++] = tug_term_names[term];
    }
  TUG_TRY(tug_parse_choice(key, names, &index, error));
  double number;
  TUG_TRY(tug_term_parse(terms[index], value, !s->direction, &number, error));
  if (apply) {
    self->change.values[terms[index]] = number;
    self->change.given |= 1U << terms[index];
  }
  return TUG_OK;
}

tug_status tug_restraint_stop(tug_client *client, tug_error *error) {
  (void)error;
  const tug_restraint_state *kept = ((const tug_restraint *)client->self)->kept;
  if (kept->stepped)
    tug_note("%s: by step %" PRId64 " the work is %.10g kcal/mol", client->label, kept->step,
             kept->row.work);
  return TUG_OK;
}

void tug_restraint_destroy(tug_client *client) {
  tug_restraint *self = client->self;
  if (!self)
    return;
  tug_resumable_close(&self->table);
  tug_group_destroy(&self->groups[0]);
  tug_group_destroy(&self->groups[1]);
  free(self->ids);
  free(self->host_vectors);
  free(self->kept);
  free(self);
}
