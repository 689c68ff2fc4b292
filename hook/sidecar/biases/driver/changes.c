#include "hook/base/text.h"
#include "hook/sidecar/biases/driver/driver.h"

double tug_bias_elapsed(const tug_driver *bias, int v, int64_t step) {
  double elapsed = fmax((double)step - (double)bias->kept->origin, 0);
  return fmin(elapsed, bias->kept->tracks[v].parameters[TUG_STEPS]);
}

/* The values and memories are those of the last step. */
void tug_bias_fill_inputs(const tug_driver *bias, int64_t step, tug_bias_input *inputs) {
  for (int v = 0; v < bias->count; v++) {
    const tug_bias_track *track = &bias->kept->tracks[v];
    double period = bias->springs.count ? 0 : bias->variables.outputs[v]->traits.period;
    inputs[v] = (tug_bias_input){track->value, period, .memory = track->memory,
                                 .atom_count = bias->springs.count, .own = bias->own};
    double *parameters = memcpy(inputs[v].parameters, track->parameters, sizeof track->parameters);
    double elapsed = tug_bias_elapsed(bias, v, step);
    for (int p = TUG_OWN; p < bias->type->parameter_count; p++)
      parameters[p] += bias->type->scheduled >> p & 1 ? parameters[TUG_VELOCITY] * elapsed : 0;
    parameters[TUG_STEPS] -= elapsed;
  }
}

bool tug_bias_is_moving(const tug_driver *bias) {
  for (int v = 0; v < bias->count; v++)
    if (bias->kept->tracks[v].parameters[TUG_VELOCITY] != 0)
      return true;
  return false;
}

static bool is_same(double a, double b) {
  return a == b || (isnan(a) && isnan(b));
}

static void request(tug_driver *bias, int p, const double *values) {
  for (int v = 0; v < bias->count; v++)
    bias->kept->tracks[v].pending[p] = values[v];
  bias->kept->pending |= 1 << p;
}

void tug_bias_follow_config(tug_driver *bias, int64_t spared) {
  for (const tug_key *key = bias->client->type->schema.keys; key->name; key++) {
    int p = tug_bias_parameter_of(key);
    double values[TUG_MAX_LISTED] = {0};
    if (p >= 0)
      tug_bias_spread(key, &bias->settings->parameters[p], bias->count, values, NULL);
    for (int v = 0; p >= 0 && v < bias->count; v++) {
      if (!(spared >> p & 1) && !is_same(bias->kept->tracks[v].configured[p], values[v]))
        request(bias, p, values);
      bias->kept->tracks[v].configured[p] = values[v];
    }
  }
}

/* A schedule that has stopped sets off again if it is given a velocity, even its old one. */
static bool sets_off_again(const tug_driver *bias, const tug_bias_input *input) {
  return (bias->kept->pending >> TUG_VELOCITY & 1) && input->parameters[TUG_STEPS] == 0;
}

bool tug_bias_has_change(tug_driver *bias, int64_t step) {
  tug_bias_input *now = bias->before_change.inputs;
  int64_t differing = 0;
  tug_bias_fill_inputs(bias, step, now);
  for (int v = 0; v < bias->count; v++) {
    differing |= sets_off_again(bias, &now[v]) ? 1 << TUG_VELOCITY | 1 << TUG_STEPS : 0;
    for (int p = 0; p < bias->type->parameter_count; p++)
      differing |= !is_same(bias->kept->tracks[v].pending[p], now[v].parameters[p]) << p;
  }
  return bias->kept->pending &= differing;
}

static void log_change(const tug_driver *bias, const tug_key *key, int p, int64_t step) {
  for (int v = 0; v < bias->count; v++) {
    double value = bias->kept->tracks[v].parameters[p];
    char text[32] = "none";
    if (!isnan(value))
      snprintf(text, sizeof text, "%g", value);
    tug_note("%s: from step %" PRId64 ", %s is %s",
             bias->count > 1 ? bias->variables.outputs[v]->label : bias->client->label, step,
             key->name, text);
  }
}

void tug_bias_apply_change(tug_driver *bias, const tug_bias_input *before, int64_t from,
                           int64_t step) {
  tug_bias_state *kept = bias->kept;
  kept->origin = from > kept->origin ? from : kept->origin;
  for (int v = 0; v < bias->count; v++) {
    double *parameters = kept->tracks[v].parameters;
    memcpy(parameters, before[v].parameters, sizeof before[v].parameters);
    parameters[TUG_STEPS] = sets_off_again(bias, &before[v]) ? NAN : parameters[TUG_STEPS];
    for (int p = 0; p < bias->type->parameter_count; p++)
      parameters[p] = kept->pending >> p & 1 ? kept->tracks[v].pending[p] : parameters[p];
  }
  if (bias->type->change)
    bias->type->change(bias, before, step);
  for (const tug_key *key = bias->client->type->schema.keys; key->name; key++) {
    int p = tug_bias_parameter_of(key);
    if (p >= 0 && kept->pending >> p & 1 && !bias->type->change)
      log_change(bias, key, p, step);
  }
  if (bias->type->check_change)
    bias->type->check_change(bias);
  kept->pending = 0;
}

static tug_status find_parameter(const tug_driver *bias, const char *name, tug_key *found,
                                 tug_error *error) {
  const tug_key *keys = bias->client->type->schema.keys;
  const char *names[TUG_MAX_PARAMETERS + 1] = {NULL};
  int count = 0;
  for (const tug_key *key = keys; key->name; key++)
    if (tug_bias_parameter_of(key) >= 0)
      names[count++] = key->name;
  if (!count)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "it has nothing to set");
  TUG_TRY(tug_parse_choice(name, names, &count, error));
  *found = *tug_key_named(keys, names[count]);
  return TUG_OK;
}

tug_status tug_bias_set(tug_client *client, const char *name, const char *text, bool apply,
                        tug_error *error) {
  tug_driver *bias = client->self;
  tug_key key;
  TUG_TRY(find_parameter(bias, name, &key, error));
  int p = tug_bias_parameter_of(&key);
  /* There is no first step to take `auto` from any more, and 0 steps stops a schedule at once. */
  bool nonnegative = key.least >= 0 && key.kind != TUG_KEY_DIRECTION;
  key.word = bias->type->automatic >> p & 1 ? NULL : key.word;
  key.least = -HUGE_VAL;
  tug_numbers given = {0};
  double values[TUG_MAX_LISTED] = {0};
  if ((key.kind == TUG_KEY_DIRECTION
           ? tug_parse_direction(text, given.items, error)
           : tug_key_parse_numbers(&key, text, &given, error)) != TUG_OK) {
    tug_error_prefix(error, "%s", key.name);
    return TUG_ERROR_INPUT;
  }
  TUG_TRY(tug_bias_spread(&key, &given, given.count ? bias->columns : bias->count, values, error));
  TUG_TRY(tug_bias_spread(&key, &given, bias->count, values, error));
  TUG_TRY(tug_bias_check_positions(bias->type, bias->settings, &key, values, bias->count, error));
  for (int v = 0; v < bias->count; v++)
    if (nonnegative && values[v] < 0)
      return TUG_FAIL(error, TUG_ERROR_INPUT, "%s is less than 0: %g", key.name, values[v]);
  if (apply)
    request(bias, p, values);
  return TUG_OK;
}

/* The values go first, so that a copy is right at whatever point the sidecar is killed. */
void tug_bias_amend(const tug_client *client, void *saved) {
  const tug_driver *bias = client->self;
  const char *state = client->state.data;
  int64_t pending;
  for (int v = 0; v < bias->count; v++)
    for (int p = 0; p < bias->type->parameter_count; p++) {
      const double *value = &bias->kept->tracks[v].pending[p];
      if (bias->kept->pending >> p & 1)
        memcpy((char *)saved + ((const char *)value - state), value, sizeof *value);
    }
  atomic_signal_fence(memory_order_release);
  char *mask = (char *)saved + offsetof(tug_bias_state, pending);
  memcpy(&pending, mask, sizeof pending);
  pending |= bias->kept->pending;
  memcpy(mask, &pending, sizeof pending);
}

/* One number for one variable, and a list for several. What has no meaning is left out. */
static void report_each(tug_report *report, const char *name, const double *first, size_t stride,
                        int count) {
  double values[TUG_MAX_LISTED];
  for (int v = 0; v < count; v++)
    memcpy(&values[v], (const char *)first + stride * (size_t)v, sizeof(double));
  if (count > 1)
    tug_report_numbers(report, name, values, count);
  else if (count == 1 && !isnan(values[0]))
    tug_report_number(report, name, values[0]);
}

void tug_bias_describe(tug_client *client, tug_report *report) {
  const tug_driver *bias = client->self;
  tug_report_integer(report, "atoms",
                     bias->springs.count + tug_variable_set_atom_count(&bias->variables));
  if (report->scene)
    tug_bias_describe_scene(bias, report);
  tug_bias_input now[TUG_MAX_LISTED];
  tug_bias_fill_inputs(bias, bias->kept->begun ? bias->kept->step : INT64_MIN, now);
  for (const tug_key *key = client->type->schema.keys; key->name; key++) {
    int p = tug_bias_parameter_of(key);
    if (p >= 0 && !(bias->read && (!strcmp(key->name, "target") || !strcmp(key->name, "force"))))
      report_each(report, key->name, &now->parameters[p], sizeof *now,
                  key->kind == TUG_KEY_DIRECTION ? 3 : bias->columns);
  }
  for (int v = 0; bias->read && !bias->type->potential && v < bias->count; v++)
    tug_report_number(report, bias->variables.outputs[v]->definition->name, now[v].value);
  if (!bias->type->potential)
    return;
  int shown = bias->read ? bias->columns : 0;
  report_each(report, "position", &bias->shown->position, sizeof *bias->shown, shown);
  report_each(report, "target", &bias->shown->target, sizeof *bias->shown, shown);
  report_each(report, "force", &bias->shown->force, sizeof *bias->shown, shown);
  report_each(report, "energy", &bias->shown_energy, 0, bias->read);
  if (bias->type->learning)
    bias->type->learning->describe(bias, report);
  else
    tug_report_number(report, "work", bias->kept->work);
}
