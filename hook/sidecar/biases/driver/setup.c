#include "hook/molecule/select/select.h"
#include "hook/sidecar/biases/driver/driver.h"

int tug_bias_parameter_of(const tug_key *key) {
  size_t index = (key->offset - TUG_PARAMETER(0)) / sizeof(tug_numbers);
  return key->offset >= TUG_PARAMETER(0) && index < TUG_MAX_PARAMETERS ? (int)index : -1;
}

/* A direction gives each of three variables its component. */
tug_status tug_bias_spread(const tug_key *key, const tug_numbers *given, int count, double *values,
                           tug_error *error) {
  if (given->count > 1 && given->count != count)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "%s: %d numbers are given for %d variable%s", key->name,
                    given->count, count, count > 1 ? "s" : "");
  for (int v = 0; v < count; v++)
    values[v] = key->kind == TUG_KEY_DIRECTION
                    ? given->items[v] / sqrt(tug_dot(given->items, given->items))
                    : tug_configured(given, v);
  return TUG_OK;
}

tug_variable_traits tug_bias_traits(const tug_bias_settings *settings, int v) {
  tug_definition preset = {NULL, &tug_distance_variable, (void *)&settings->distance};
  return tug_variable_traits_of(settings->variables.count ? settings->variables.items[v] : &preset);
}

tug_status tug_bias_check_positions(const tug_bias_type *type, const tug_bias_settings *settings,
                                    const tug_key *key, const double *values, int count,
                                    tug_error *error) {
  for (int v = 0; type->positions >> tug_bias_parameter_of(key) & 1 && v < count; v++) {
    tug_variable_traits traits = tug_bias_traits(settings, v);
    bool low = traits.nonnegative && values[v] < 0;
    if (low || (traits.most && values[v] > traits.most))
      return TUG_FAIL(error, TUG_ERROR_INPUT, "%s: %g is %s than %g, which %s never is", key->name,
                      values[v], low ? "less" : "more", low ? 0 : traits.most,
                      settings->variables.count ? settings->variables.items[v]->name
                                                : "a distance with no 'direction'");
  }
  return TUG_OK;
}

static tug_status validate_preset(const tug_bias_settings *s, tug_error *error) {
  const char *select = s->distance.inputs.groups.items[0],
             *from = s->distance.inputs.groups.items[1];
  bool directed = tug_images_any(s->distance.direction);
  if (s->variables.count && (select || from || directed || s->distance.nearest))
    return TUG_FAIL(
        error, TUG_ERROR_INPUT,
        "with 'variables', the variable takes 'select', 'from', 'direction' and 'image'");
  if (s->variables.count)
    return TUG_OK;
  if (!select)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "'select' is missing; give it, or 'variables'");
  if (!from && !directed)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "give 'from', 'direction' or both");
  if (!from && s->distance.nearest)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "'image: nearest' needs a group to be near: 'from'");
  return from ? tug_selection_check(from, error) : TUG_OK;
}

tug_status tug_bias_validate(const tug_schema *schema, const void *given, tug_error *error) {
  const tug_bias_type *type = (const tug_bias_type *)schema;
  const tug_bias_settings *s = given;
  if (tug_key_named(schema->keys, "from"))
    TUG_TRY(validate_preset(s, error));
  if (s->distance.inputs.groups.items[0])
    TUG_TRY(tug_selection_check(s->distance.inputs.groups.items[0], error));
  if (s->start.count > 1)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "start: it takes one value, not a list");
  int count = s->variables.count ? s->variables.count : 1;
  for (const tug_key *key = schema->keys; key->name; key++) {
    int p = tug_bias_parameter_of(key);
    double values[TUG_MAX_LISTED];
    if (p < 0)
      continue;
    TUG_TRY(tug_bias_spread(key, &s->parameters[p], count, values, error));
    TUG_TRY(tug_bias_check_positions(type, s, key, values, count, error));
  }
  return type->validate ? type->validate(given, error) : TUG_OK;
}

tug_status tug_bias_add_variables(tug_driver *bias, const tug_run *run, tug_error *error) {
  const tug_references *named = &bias->settings->variables;
  for (int v = 0; v < named->count; v++)
    TUG_TRY(tug_variable_set_add(&bias->variables, named->items[v], bias->client, run, error));
  if (named->count)
    return TUG_OK;
  bias->distance = bias->settings->distance;
  bias->distance.inputs.groups.count = bias->distance.inputs.groups.items[1] ? 2 : 1;
  bias->definition = (tug_definition){NULL, &tug_distance_variable, &bias->distance};
  return tug_variable_set_add(&bias->variables, &bias->definition, bias->client, run, error);
}

tug_status tug_bias_add_springs(tug_driver *bias, const tug_run *run, tug_error *error) {
  int32_t *ids;
  TUG_TRY(tug_select_strictly(bias->settings->distance.inputs.groups.items[0], run->structure, &ids,
                              &bias->springs.count, error));
  bias->springs.ids = ids;
  bias->client->request.sums.springs = &bias->springs;
  tug_note("%s: %d atoms", bias->client->label, bias->springs.count);
  return TUG_OK;
}

void tug_bias_reset(tug_driver *bias) {
  tug_bias_state *kept = bias->kept;
  kept->begun = false;
  kept->work = 0;
  kept->origin = bias->fixed_origin;
  for (int v = 0; v < bias->count; v++)
    for (int p = 0; p < bias->type->parameter_count; p++)
      kept->tracks[v].configured[p] = kept->tracks[v].memory = NAN;
  tug_bias_follow_config(bias, INT64_MAX);
  for (tug_bias_track *track = kept->tracks; track < kept->tracks + bias->count; track++)
    memcpy(track->parameters, track->configured, sizeof track->parameters);
}

/* The springs' references go last, since they are large and change at most once. */
static tug_status make_state(tug_driver *bias, tug_error *error) {
  size_t images_at = sizeof(tug_bias_state) + sizeof(tug_bias_track) * (size_t)bias->count;
  size_t learned_at = images_at + tug_variable_set_image_bytes(&bias->variables);
  size_t cell_at = learned_at + (bias->type->learning ? bias->type->learning->kept_bytes : 0);
  size_t tail = bias->captures ? sizeof(double[3]) * (size_t)bias->springs.count : 0;
  size_t bytes = cell_at + sizeof(double[9]) + tail;
  if (bytes > TUG_MAX_STATE_BYTES)
    return TUG_FAIL(error, TUG_ERROR_INPUT,
                    "it would keep more than %d bytes of state; give the reference as a 'file'",
                    TUG_MAX_STATE_BYTES);
  char *state = calloc(1, bytes);
  if (!state)
    return TUG_NO_MEMORY(error);
  bias->kept = (tug_bias_state *)state;
  bias->images = (tug_center_images *)(state + images_at);
  bias->learned = state + learned_at;
  bias->reference_cell = (double *)(state + cell_at);
  if (bias->captures)
    bias->springs.references = bias->reference_cell + 9;
  bias->client->state.data = state;
  bias->client->state.bytes = (uint32_t)bytes;
  bias->client->state.tail_bytes = (uint32_t)tail;
  tug_bias_reset(bias);
  return TUG_OK;
}

/* Covers whatever would make the bias jump if it went on from another's state. */
static uint64_t identify(const tug_driver *bias) {
  const tug_schema *schema = &bias->client->type->schema;
  unsigned identifying = bias->type->identifying | 1 << TUG_VELOCITY | 1 << TUG_STEPS;
  uint64_t digest = tug_digest(bias->variables.identity, schema->name, strlen(schema->name));
  digest = tug_digest(digest, bias->springs.ids, sizeof(int32_t) * (size_t)bias->springs.count);
  if (bias->springs.references && !bias->captures)
    digest = tug_digest(digest, bias->springs.references,
                        sizeof(double[3]) * (size_t)bias->springs.count);
  for (const tug_key *key = schema->keys; key->name; key++) {
    int p = tug_bias_parameter_of(key);
    bool is_for_table =
        key->offset == TUG_BIAS_AT(output_every) || key->offset == TUG_BIAS_AT(stated_temperature);
    if (p < 0 ? !is_for_table : identifying >> p & 1)
      digest = tug_key_digest(digest, key, bias->settings);
  }
  return digest;
}

tug_status tug_bias_create(tug_client *client, const tug_run *run, tug_error *error) {
  tug_driver *bias = client->self = calloc(1, sizeof *bias);
  if (!bias)
    return TUG_NO_MEMORY(error);
  const tug_bias_settings *s = bias->settings = client->settings;
  bias->client = client;
  bias->type = (const tug_bias_type *)client->type;
  bias->previewed_step = INT64_MIN;
  bias->fixed_origin =
      !s->start.count || isnan(s->start.items[0]) ? INT64_MAX : (int64_t)s->start.items[0];
  TUG_TRY((bias->type->create ? bias->type->create : tug_bias_add_variables)(bias, run, error));
  TUG_TRY(tug_variable_set_request(&bias->variables, &client->request.sums, error));
  client->request.sums.gives_slopes = bias->type->potential;
  bias->count = bias->springs.count ? 1 : bias->variables.output_count;
  bias->columns = bias->columns ? bias->columns : bias->count;
  TUG_TRY(make_state(bias, error));
  client->state.identity = client->state.identity ? client->state.identity : identify(bias);
  if (s->state && !run->replay_interval)
    snprintf(bias->state_path, sizeof bias->state_path, "%s", s->state);
  else if (run->state_prefix)
    snprintf(bias->state_path, sizeof bias->state_path, "%s.%d.state", run->state_prefix,
             client->number);
  /* The step is known only to a client that is added live, whose failure at its first step would
   * end the other clients too. */
  int64_t step = run->run_control ? tug_run_control_step(run->run_control) : 0;
  tug_journal_row row;
  TUG_TRY(tug_journal_find(bias, step ? step + 1 : INT64_MAX, &row, error));
  return tug_journal_check_start(bias, &row, step, error);
}

static tug_status open_files(tug_client *client, const tug_run *run, tug_error *error) {
  tug_driver *bias = client->self;
  tug_bias_state *kept = bias->kept;
  if (bias->type->print_log && !bias->settings->log)
    tug_resumable_use_stdout(&bias->log);
  TUG_TRY(tug_resumable_open(&bias->log, bias->settings->log, run, &kept->log_mark, error));
  TUG_TRY(tug_resumable_open(&bias->table, bias->settings->table, run, &kept->table_mark, error));
  if (!*bias->state_path)
    return TUG_OK;
  int64_t last_file = kept->journal_mark.file;
  TUG_TRY(tug_resumable_open(&bias->journal, bias->state_path, run, &kept->journal_mark, error));
  kept->journal_titled &= bias->journal.length && bias->journal.inode == last_file;
  return bias->journal.regular ? tug_work_file_open(&bias->work_file, bias->state_path,
                                                    client->state.identity, bias->columns, error)
                               : TUG_OK;
}

tug_status tug_bias_start(tug_client *client, const tug_run *run, tug_error *error) {
  tug_driver *bias = client->self;
  tug_bias_follow_config(bias, 0);
  TUG_TRY(open_files(client, run, error));
  return bias->type->learning ? bias->type->learning->start(bias, run, error) : TUG_OK;
}

tug_status tug_bias_stop(tug_client *client, tug_error *error) {
  tug_driver *bias = client->self;
  if (bias->kept->pending && bias->kept->begun && tug_bias_has_change(bias, bias->kept->step + 1))
    tug_note("warning: %s: its last change never met a step, and is not in its state file; give it "
             "again if the engine restarts",
             client->label);
  if (!bias->read)
    return TUG_OK;
  if (bias->type->potential && !bias->type->learning)
    tug_note("%s: by step %" PRId64 " the work is %.10g kcal/mol", client->label, bias->kept->step,
             bias->kept->work);
  return bias->kept->journal_step == bias->kept->step ? TUG_OK : tug_journal_write(bias, error);
}

void tug_bias_destroy(tug_client *client) {
  tug_driver *bias = client->self;
  if (!bias)
    return;
  if (bias->type->learning && bias->own)
    bias->type->learning->destroy(bias);
  tug_resumable_close(&bias->log);
  tug_resumable_close(&bias->table);
  tug_resumable_close(&bias->journal);
  tug_work_file_close(&bias->work_file);
  tug_variable_set_destroy(&bias->variables);
  free((void *)bias->springs.ids);
  free(bias->own);
  free(bias->kept);
  free(bias);
}
