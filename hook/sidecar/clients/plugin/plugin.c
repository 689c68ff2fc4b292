#include "hook/sidecar/clients/plugin/plugin.h"

#include "hook/base/text.h"
#include "hook/molecule/select/select.h"
#include "hook/sidecar/variables/exported.h"

#include <dlfcn.h>
#include <inttypes.h>
#include <strings.h>

typedef tug_plugin_settings settings;

#define AT(member) .offset = offsetof(settings, member)
static const tug_key keys[] = {
    {"library", TUG_KEY_INPUT, AT(library), .required = true,
     .help = "a shared library that defines tug_plugin_entry", .example = "librestraint.so"},
    {"select", TUG_KEY_TEXTS, AT(select),
     .help = "one selection, or one for each of the plugin's groups",
     .example = "[resid 1, resid 6]"},
    TUG_EXPORTED_KEY(offsetof(settings, variables), "it gets their values, and gives derivatives"),
    {"options", TUG_KEY_PAIRS, AT(options), .help = "whatever the plugin asks for",
     .example = "{k: 10, d0: 8}"},
    {"stride", TUG_KEY_INTEGER, AT(stride), .fallback = "1", .least = 1,
     .help = "steps between evaluations, whose forces are then impulses"},
    {0}};

typedef struct outcome {
  double energy, virial[9];
} outcome;

typedef struct host {
  tug_plugin_setup setup; /* first, so that its callbacks can find the rest */
  const settings *settings;
  void *library;
  tug_plugin plugin;
  bool created, restored;
  int32_t *ids, *starts;
  bool asked[TUG_MAX_TEXTS / 2]; /* by option */
  tug_exported variables;
  const char *names[TUG_MAX_LISTED], *units[TUG_MAX_LISTED];
  double periods[TUG_MAX_LISTED];
  tug_plugin_frame frame;
} host;

tug_status tug_plugin_adopt(const tug_plugin *given, tug_plugin *plugin, tug_error *error) {
  TUG_TRY(tug_struct_adopt(plugin, sizeof *plugin, TUG_SIZE_THROUGH(tug_plugin, destroy), given,
                           "tug_plugin", error));
  if (plugin->version < 1 || plugin->version > TUG_PLUGIN_VERSION)
    return TUG_FAIL(error, TUG_ERROR_INPUT,
                    "the plugin has version %u, and this mdtug runs up to %d; build it against "
                    "this release's mdtug/plugin.h",
                    plugin->version, TUG_PLUGIN_VERSION);
  if (!plugin->name || !plugin->create || !plugin->compute)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "a tug_plugin needs a name, create and compute");
  return TUG_OK;
}

static tug_status validate(const tug_schema *schema, const void *given, tug_error *error) {
  (void)schema;
  const settings *s = given;
  if (!s->select.count && !s->variables.count)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "'select' is missing; give it, 'variables' or both");
  for (int g = 0; g < s->select.count; g++) {
    TUG_TRY(tug_selection_check(s->select.items[g], error));
  }
  return TUG_OK;
}

/* The code stays mapped, since a library's threads and exit handlers can outlive its client. */
static tug_status load(host *self, const char *path, tug_error *error) {
  self->library = dlopen(path, RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
  if (!self->library)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "%s", dlerror());
  void *symbol = dlsym(self->library, "tug_plugin_entry");
  if (!symbol)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "%s does not define tug_plugin_entry", path);
  const tug_plugin *(*entry)(void);
  memcpy((void *)&entry, (const void *)&symbol, sizeof entry);
  return tug_plugin_adopt(entry(), &self->plugin, error);
}

static tug_status append(host *self, const int32_t *ids, int32_t count, tug_error *error) {
  tug_plugin_setup *setup = &self->setup;
  if (count >= TUG_MAX_ATOMS - setup->count)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "the groups hold more than %d atoms", TUG_MAX_ATOMS);
  int32_t *all = realloc(self->ids, sizeof *ids * (size_t)(setup->count + count));
  if (!all)
    return TUG_NO_MEMORY(error);
  memcpy(all + setup->count, ids, sizeof *ids * (size_t)count);
  setup->ids = self->ids = all;
  self->starts[++setup->group_count] = setup->count += count;
  return TUG_OK;
}

static tug_status add_selection(host *self, const char *select, tug_structure *structure,
                                tug_error *error) {
  int32_t *ids, count;
  TUG_TRY(tug_select_strictly(select, structure, &ids, &count, error));
  tug_status status = append(self, ids, count, error);
  free(ids);
  return status;
}

static tug_status add_group(host *self, const tug_sidecar_group *group, tug_structure *structure,
                            tug_error *error) {
  if (group->select)
    return add_selection(self, group->select, structure, error);
  for (int32_t j = 0; j < group->count; j++)
    if (group->ids[j] < 0 || group->ids[j] >= structure->atom_count)
      return TUG_FAIL(error, TUG_ERROR_INPUT, "it names atom %d, but ids run from 0 to %d",
                      group->ids[j], structure->atom_count - 1);
  return append(self, group->ids, group->count, error);
}

static tug_status add_groups(host *self, tug_structure *structure, tug_error *error) {
  const settings *s = self->settings;
  int32_t count = s->groups ? s->group_count : s->select.count;
  self->setup.starts = self->starts = calloc((size_t)count + 1, sizeof(int32_t));
  if (!self->starts)
    return TUG_NO_MEMORY(error);
  for (int32_t g = 0; g < count; g++)
    TUG_TRY(s->groups ? add_group(self, &s->groups[g], structure, error)
                      : add_selection(self, s->select.items[g], structure, error));
  return TUG_OK;
}

static void name_variables(host *self) {
  const tug_references *variables = &self->settings->variables;
  for (int v = 0; v < variables->count; v++) {
    self->names[v] = variables->items[v]->name;
    self->units[v] = tug_exported_unit(variables->items[v]);
    self->periods[v] = tug_variable_traits_of(variables->items[v]).period;
  }
  self->setup.variable_count = variables->count;
  self->setup.variable_names = self->names;
  self->setup.variable_units = self->units;
  self->setup.variable_periods = self->periods;
}

static const char *option_text(tug_plugin_setup *setup, const char *name) {
  host *self = (host *)setup;
  const tug_texts *options = &self->settings->options;
  for (int i = 0; i < options->count; i += 2)
    if (strcasecmp(options->items[i], name) == 0) {
      self->asked[i / 2] = true;
      return options->items[i + 1];
    }
  return NULL;
}

static tug_status option_number(tug_plugin_setup *setup, const char *name, double *value,
                                tug_error *error) {
  const char *text = option_text(setup, name);
  tug_status status = text ? tug_parse_number(text, value, error)
                           : TUG_FAIL(error, TUG_ERROR_INPUT, "it is missing");
  if (status != TUG_OK)
    tug_error_prefix(error, "option '%s'", name);
  return status;
}

/* A plugin may return any number, and leave any bytes or none as its message. */
static tug_status relay(tug_status status, tug_error *said, tug_error *error) {
  if (status == TUG_OK)
    return TUG_OK;
  said->message[sizeof said->message - 1] = 0;
  bool known = status == TUG_ERROR_INPUT || status == TUG_ERROR_UNAVAILABLE;
  return TUG_FAIL(error, known ? status : TUG_ERROR_RUNTIME, "%s",
                  *said->message ? said->message : "it failed, and did not say why");
}

static tug_status take_setup(tug_client *client, const host *self, tug_error *error) {
  const tug_plugin_setup *setup = &self->setup;
  const tug_texts *options = &self->settings->options;
  for (int i = 0; i < options->count; i += 2)
    if (!self->asked[i / 2])
      return TUG_FAIL(error, TUG_ERROR_INPUT, "it has no option '%.60s'", options->items[i]);
  if (setup->reads >= 2 * TUG_PLUGIN_VARIABLES || setup->spaces >= 2 * TUG_PLUGIN_ON_CUDA)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "its reads or spaces hold bits that this mdtug lacks");
  if (self->settings->variables.count && !(setup->reads & TUG_PLUGIN_VARIABLES))
    return TUG_FAIL(error, TUG_ERROR_INPUT, "it is given 'variables', but does not read any");
  if (self->settings->variables.count && setup->spaces == TUG_PLUGIN_ON_CUDA)
    return TUG_FAIL(error, TUG_ERROR_INPUT,
                    "a bias on variables runs on the host, and this one is only for CUDA");
  if (setup->state_bytes && !setup->state)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "it set state_bytes, but no state");
  client->request.lists[TUG_READ] = client->request.lists[TUG_PUSH] =
      (tug_list){self->ids, setup->count, 0};
  if (setup->reads & TUG_PLUGIN_TOTAL_FORCES)
    client->request.lists[TUG_TOTAL] = client->request.lists[TUG_READ];
  client->request.wants = TUG_WANT_POSITIONS |
                          (setup->reads & TUG_PLUGIN_MASSES ? TUG_WANT_MASSES : 0) |
                          (setup->reads & TUG_PLUGIN_CHARGES ? TUG_WANT_CHARGES : 0) |
                          (setup->reads & TUG_PLUGIN_VELOCITIES ? TUG_WANT_VELOCITIES : 0);
  client->request.on_host = !(setup->spaces & TUG_PLUGIN_ON_CUDA);
  client->request.on_device = setup->spaces == TUG_PLUGIN_ON_CUDA;
  client->request.stride = self->settings->stride;
  client->request.arena = self->settings->store;
  client->request.result_bytes = sizeof(outcome);
  client->state.data = setup->state;
  client->state.bytes = setup->state_bytes;
  uint64_t digest = tug_digest(TUG_DIGEST_START, self->plugin.name, strlen(self->plugin.name) + 1);
  digest = tug_digest(digest, self->ids, sizeof(int32_t) * (size_t)setup->count);
  digest = tug_digest(digest, self->starts, sizeof(int32_t) * (size_t)setup->group_count);
  client->state.identity = tug_digest(digest, &setup->state_version, sizeof setup->state_version);
  return TUG_OK;
}

static tug_status create(tug_client *client, const tug_run *run, tug_error *error) {
  const settings *s = client->settings;
  host *self = client->self = malloc(sizeof *self);
  if (!self)
    return TUG_NO_MEMORY(error);
  *self =
      (host){.setup = {sizeof self->setup, s->user, .text = option_text, .number = option_number},
             .settings = s,
             .plugin = s->plugin};
  if (s->library)
    TUG_TRY(load(self, s->library, error));
  snprintf(client->label, sizeof client->label, "client %d (%.24s)", client->number,
           self->plugin.name);
  TUG_TRY(add_groups(self, run->structure, error));
  name_variables(self);
  tug_error said = {0};
  self->created = true;
  TUG_TRY(relay(self->plugin.create(&self->setup, &said), &said, error));
  TUG_TRY(take_setup(client, self, error));
  return tug_exported_create(&self->variables, &s->variables, client, run, error);
}

static void restored(tug_client *client) {
  host *self = client->self;
  self->restored = true;
  tug_exported_restored(&self->variables);
}

static tug_status start(tug_client *client, const tug_run *run, tug_error *error) {
  (void)run;
  host *self = client->self;
  tug_error said = {0};
  if (self->plugin.start)
    TUG_TRY(relay(self->plugin.start(self->setup.self, self->restored, &said), &said, error));
  tug_exported_keep(&self->variables, NULL);
  return TUG_OK;
}

static tug_status call(const host *self,
                       tug_status (*function)(void *, const tug_plugin_frame *, tug_error *),
                       tug_error *error) {
  tug_error said = {0};
  tug_status status = relay(function(self->setup.self, &self->frame, &said), &said, error);
  if (status != TUG_OK)
    tug_error_prefix(error, "at step %" PRId64, self->frame.step);
  return status;
}

static tug_status compute(tug_client *client, const tug_evaluation *evaluation,
                          const tug_backend *backend, tug_error *error) {
  host *self = client->self;
  const tug_buffers *buffers = &client->buffers;
  outcome *result = client->result;
  *result = (outcome){0};
  TUG_TRY(tug_exported_evaluate(&self->variables, evaluation, error));
  self->frame = (tug_plugin_frame){.size = sizeof self->frame,
                                   .step = evaluation->step,
                                   .time = evaluation->time,
                                   .dt = evaluation->dt,
                                   .flags = tug_is_new_step(evaluation) ? TUG_PLUGIN_NEW_STEP : 0,
                                   .count = client->request.lists[TUG_READ].count,
                                   .space = backend->memory->space,
                                   .stream = backend->stream,
                                   .positions = buffers->positions,
                                   .velocities = buffers->velocities,
                                   .masses = buffers->masses,
                                   .charges = buffers->charges,
                                   .total_forces = evaluation->has_totals ? buffers->totals : NULL,
                                   .total_forces_step = evaluation->totals_step,
                                   .forces = buffers->forces,
                                   .energy = &result->energy,
                                   .virial = result->virial,
                                   .variable_count = self->variables.count,
                                   .values = self->variables.values,
                                   .derivatives = self->variables.derivatives};
  memcpy(self->frame.cell, evaluation->cell, sizeof evaluation->cell);
  if (self->frame.space != TUG_HOST) {
    const tug_gpu *gpu;
    TUG_TRY(tug_gpu_get(&gpu, error));
    self->frame.device = gpu->ordinal();
  }
  TUG_TRY(call(self, self->plugin.compute, error));
  return tug_exported_push(&self->variables, client, evaluation, error);
}

static tug_status skip(tug_client *client, const tug_evaluation *evaluation, tug_error *error) {
  return tug_exported_skip(&((host *)client->self)->variables, evaluation, error);
}

static tug_status finish(tug_client *client, const tug_evaluation *evaluation, tug_error *error) {
  host *self = client->self;
  const outcome *result = client->result;
  if (self->plugin.finish)
    TUG_TRY(call(self, self->plugin.finish, error));
  client->outcome.energy = result->energy;
  for (int i = 0; i < 9; i++)
    client->outcome.virial[i] += result->virial[i];
  tug_exported_keep(&self->variables, evaluation);
  return TUG_OK;
}

static void describe(tug_client *client, tug_report *report) {
  const host *self = client->self;
  tug_report_text(report, "name", self->plugin.name);
  tug_report_integer(report, "atoms", client->request.lists[TUG_READ].count);
  tug_report_integer(report, "stride", client->request.stride);
  tug_report_number(report, "energy", client->outcome.energy);
}

static tug_status stop(tug_client *client, tug_error *error) {
  const host *self = client->self;
  tug_error said = {0};
  return self->plugin.stop ? relay(self->plugin.stop(self->setup.self, &said), &said, error)
                           : TUG_OK;
}

static void destroy(tug_client *client) {
  host *self = client->self;
  if (!self)
    return;
  if (self->created && self->plugin.destroy)
    self->plugin.destroy(self->setup.self);
  if (self->library)
    dlclose(self->library);
  tug_exported_destroy(&self->variables);
  free(self->ids);
  free(self->starts);
  free(self);
}

const tug_client_type tug_plugin_client = {
    {"plugin", "a C or CUDA library of your own", keys, sizeof(settings), validate},
    .create = create,
    .state.restored = restored,
    .start = start,
    .steering.compute = compute,
    .steering.finish = finish,
    .steering.skip = skip,
    .describe = describe,
    .stop = stop,
    .destroy = destroy};
