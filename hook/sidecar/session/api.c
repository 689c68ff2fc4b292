/* libmdtug_sidecar: a config that a program fills in, and the two ways to run one. */
#include "hook/base/numeric_locale.h"
#include "hook/base/text.h"
#include "hook/molecule/formats/formats.h"
#include "hook/sidecar/clients/plugin/plugin.h"
#include "hook/sidecar/config/mapping.h"
#include "hook/sidecar/session/replay.h"
#include "hook/sidecar/session/session.h"
#include "ipc/folder.h"

struct tug_sidecar {
  tug_config config;
  tug_structure *structure;
  tug_arena store; /* the copies of what the caller gave, and the added plugins' buffers */
  bool used;
  _Atomic bool interrupted;
};

/* Replaces the pointer at `address` with one to a copy of its bytes. */
static tug_status keep(tug_sidecar *self, void *address, size_t bytes, tug_error *error) {
  void *given, *copy;
  memcpy((void *)&given, address, sizeof given);
  TUG_TRY(tug_arena_allocate(&self->store, &tug_host_memory, bytes, false, &copy, error));
  memcpy(copy, given, bytes);
  memcpy(address, (const void *)&copy, sizeof copy);
  return TUG_OK;
}

static tug_status keep_text(tug_sidecar *self, const char *given, const char **kept,
                            tug_error *error) {
  if (!given)
    return TUG_OK;
  *kept = given;
  return keep(self, (void *)kept, strlen(given) + 1, error);
}

static tug_status choose(const char *key, const char *text, const char *const *choices, int *value,
                         tug_error *error) {
  tug_status status = text ? tug_parse_choice(text, choices, value, error) : TUG_OK;
  if (status != TUG_OK)
    tug_error_prefix(error, "%s", key);
  return status;
}

/* The simulation's name is an override, so that a replica's gets its number as from the command. */
static tug_status read_config(tug_sidecar *self, const tug_sidecar_options *options,
                              tug_error *error) {
  tug_overrides overrides = {.simulation = options->simulation,
                             .choice = options->replica ? TUG_ONE_REPLICA : TUG_NO_REPLICA,
                             .replica = options->replica ? *options->replica : 0,
                             .hosted = true};
  tug_config *config = &self->config;
  if (options->simulation)
    TUG_TRY(tug_folder_check_name(options->simulation, error));
  if (options->config && options->config_text)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "give config or config_text, but not both");
  if (options->config)
    return tug_config_read_overridden(options->config, &overrides, tug_client_types, config, error);
  if (options->config_text)
    return tug_config_parse(options->config_text, &overrides, tug_client_types, config, error);
  if (options->replica)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "a replica was asked for, but there is no config");
  config->timeout_s = TUG_DEFAULT_TIMEOUT_S;
  return keep_text(self, options->simulation, &config->simulation, error);
}

static tug_status configure(tug_sidecar *self, const tug_sidecar_options *given, tug_error *error) {
  tug_config *config = &self->config;
  tug_sidecar_options options;
  TUG_TRY(tug_struct_adopt(&options, sizeof options,
                           TUG_SIZE_THROUGH(tug_sidecar_options, timeout_s), given,
                           "tug_sidecar_options", error));
  TUG_TRY(read_config(self, &options, error));
  if (options.timeout_s != 0)
    config->timeout_s = options.timeout_s;
  if (!(config->timeout_s >= TUG_LEAST_TIMEOUT_S && isfinite(config->timeout_s)))
    return TUG_FAIL(error, TUG_ERROR_INPUT, "timeout: %g is not a number of seconds from %g up",
                    config->timeout_s, TUG_LEAST_TIMEOUT_S);
  TUG_TRY(choose("placement", options.placement, tug_placement_names, &config->placement, error));
  TUG_TRY(choose("signal", options.signal, tug_signal_names, &config->signal, error));
  TUG_TRY(choose("on_loss", options.on_loss, tug_on_loss_names, &config->on_loss, error));
  TUG_TRY(keep_text(self, options.structure, &config->structure, error));
  if (options.structure)
    TUG_TRY(tug_config_protect(config, options.structure, error));
  return config->structure ? tug_structure_read(config->structure, &self->structure, error)
                           : TUG_OK;
}

tug_status tug_sidecar_create(const tug_sidecar_options *options, tug_sidecar **sidecar,
                              tug_error *error) {
  tug_sidecar *self = calloc(1, sizeof *self);
  if (!self)
    return TUG_NO_MEMORY(error);
  locale_t previous = tug_numeric_locale_enter();
  tug_status status = configure(self, options, error);
  tug_numeric_locale_leave(previous);
  if (status == TUG_OK)
    *sidecar = self;
  else
    tug_sidecar_destroy(self);
  return status;
}

void tug_sidecar_destroy(tug_sidecar *sidecar) {
  if (!sidecar)
    return;
  tug_structure_destroy(sidecar->structure);
  tug_config_free(&sidecar->config);
  tug_arena_free(&sidecar->store);
  free(sidecar);
}

static tug_status keep_groups(tug_sidecar *self, const tug_sidecar_client *client,
                              tug_plugin_settings *settings, tug_error *error) {
  tug_sidecar_group *groups = (tug_sidecar_group *)client->groups;
  if (!client->group_count && settings->variables.count)
    return TUG_OK;
  if (!groups || client->group_count < 1 || client->group_count > TUG_MAX_TEXTS)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "a plugin needs 1 to %d groups of atoms, or variables",
                    TUG_MAX_TEXTS);
  TUG_TRY(keep(self, (void *)&groups, sizeof *groups * (size_t)client->group_count, error));
  settings->groups = groups;
  settings->group_count = client->group_count;
  for (tug_sidecar_group *group = groups; group < groups + client->group_count; group++) {
    if (group->select ? group->count != 0 : !group->ids || group->count < 1)
      return TUG_FAIL(error, TUG_ERROR_INPUT, "group %td needs either a selection or some ids",
                      group - groups + 1);
    TUG_TRY(group->select
                ? keep_text(self, group->select, &group->select, error)
                : keep(self, (void *)&group->ids, sizeof(int32_t) * (size_t)group->count, error));
  }
  return TUG_OK;
}

static tug_status keep_options(tug_sidecar *self, const char *const *given, tug_texts *options,
                               tug_error *error) {
  for (; *given && options->count < TUG_MAX_TEXTS; given++)
    TUG_TRY(keep_text(self, *given, &options->items[options->count++], error));
  if (*given || options->count % 2)
    return TUG_FAIL(error, TUG_ERROR_INPUT,
                    "options must be at most %d pairs of a name and a value", TUG_MAX_TEXTS / 2);
  return TUG_OK;
}

tug_status tug_sidecar_add(tug_sidecar *sidecar, const tug_sidecar_client *client,
                           tug_error *error) {
  tug_config *config = &sidecar->config;
  tug_sidecar_client given;
  TUG_TRY(tug_struct_adopt(&given, sizeof given, TUG_SIZE_THROUGH(tug_sidecar_client, stride),
                           client, "tug_sidecar_client", error));
  if (sidecar->used)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "plugins are added before the sidecar runs");
  if (config->client_count == TUG_MAX_CLIENTS)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "there can be at most %d clients", TUG_MAX_CLIENTS);
  if (given.stride < 0)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "the stride is negative");
  tug_plugin_settings settings = {
      .stride = given.stride ? given.stride : 1, .user = given.user, .store = &sidecar->store};
  TUG_TRY(tug_plugin_adopt(given.plugin, &settings.plugin, error));
  TUG_TRY(keep_text(sidecar, settings.plugin.name, &settings.plugin.name, error));
  for (const char *const *name = given.variables; name && *name; name++)
    TUG_TRY(tug_keys_refer(&config->variables, *name, &settings.variables, error));
  TUG_TRY(keep_groups(sidecar, &given, &settings, error));
  if (given.options)
    TUG_TRY(keep_options(sidecar, given.options, &settings.options, error));
  tug_plugin_settings *kept = malloc(sizeof *kept);
  if (!kept)
    return TUG_NO_MEMORY(error);
  *kept = settings;
  config->clients[config->client_count++] = (tug_client_config){&tug_plugin_client, kept};
  return TUG_OK;
}

static tug_status use(tug_sidecar *self, tug_error *error) {
  if (self->used)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "this sidecar has run already; create another");
  if (!self->config.client_count)
    return TUG_FAIL(error, TUG_ERROR_INPUT,
                    "this sidecar has no client; add one, or give a config");
  self->used = true;
  return TUG_OK;
}

tug_status tug_sidecar_attach(tug_sidecar *sidecar, double wait_s, tug_error *error) {
  if (!(wait_s >= 0 && isfinite(wait_s)))
    return TUG_FAIL(error, TUG_ERROR_INPUT, "wait: %g is not a number of seconds", wait_s);
  if (!sidecar->config.simulation)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "attaching needs the name of a simulation");
  TUG_TRY(use(sidecar, error));
  locale_t previous = tug_numeric_locale_enter();
  tug_status status =
      tug_attach(&sidecar->config, &sidecar->structure, wait_s, &sidecar->interrupted, error);
  tug_numeric_locale_leave(previous);
  return status;
}

tug_status tug_sidecar_replay(tug_sidecar *sidecar, const char *trajectory, int64_t first_step,
                              int64_t stride, tug_error *error) {
  if (!sidecar->structure || !trajectory)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "a replay needs a structure and a trajectory");
  if (first_step < 0 || first_step > INT64_MAX / 2 || (stride < 1 && stride != TUG_FILE_STEPS))
    return TUG_FAIL(error, TUG_ERROR_INPUT,
                    "a replay needs a first step from 0 to 2^62, and a stride of at least 1");
  TUG_TRY(use(sidecar, error));
  locale_t previous = tug_numeric_locale_enter();
  const tug_replaying request = {tug_all_frames(&trajectory, 1),
                                 stride == TUG_FILE_STEPS,
                                 first_step,
                                 stride,
                                 first_step == 0 && stride == 1,
                                 0};
  tug_status status =
      tug_replay(&sidecar->config, sidecar->structure, &request, &sidecar->interrupted, error);
  tug_numeric_locale_leave(previous);
  return status;
}

void tug_sidecar_interrupt(tug_sidecar *sidecar) {
  sidecar->interrupted = true;
}

tug_status tug_sidecar_await_frame(const tug_plugin_frame *frame, tug_error *error) {
  const tug_memory *memory;
  TUG_TRY(tug_memory_of(frame->space, &memory, error));
  return memory->finish(frame->stream, error);
}

tug_status tug_sidecar_put_forces(const tug_plugin_frame *frame, const double *forces,
                                  tug_error *error) {
  const tug_memory *memory;
  TUG_TRY(tug_memory_of(frame->space, &memory, error));
  TUG_TRY(memory->copy(frame->forces, forces, 3 * sizeof(double) * (size_t)frame->count,
                       frame->stream, error));
  return memory->finish(frame->stream, error);
}
