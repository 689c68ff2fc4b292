#include "hook/sidecar/config/config.h"

#include "hook/base/text.h"
#include "hook/sidecar/config/definitions.h"
#include "hook/sidecar/config/yaml_load.h"
#include "ipc/folder.h"

#include <errno.h>
#include <inttypes.h>
#include <libgen.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

enum { CONFIG_VERSION = 1 };

const char *const tug_placement_names[] = {"auto", "in-place", "mailbox", NULL};
static const char *const frame_paths[] = {"auto", "in-place", "mailbox", "copy", NULL};
const char *const tug_signal_names[] = {"auto", "zmq", "doorbell", NULL};
const char *const tug_on_loss_names[] = {"auto", "wait", "continue", "stop", NULL};

#define AT(member) .offset = offsetof(tug_config, member)
const tug_key tug_config_keys[] = {
    {"version", TUG_KEY_INTEGER, AT(version), .fallback = "1", .least = 1,
     .help = "of this format"},
    {"simulation", TUG_KEY_TEXT, AT(simulation), .example = "dhfr",
     .help = "the name that the engine registered; attach needs it"},
    {"structure", TUG_KEY_INPUT, AT(structure), .example = "dhfr.psf",
     .help = "names, masses and bonds, if the engine hands over none"},
    {"index", TUG_KEY_INPUT, AT(index), .example = "index.ndx",
     .help = "GROMACS's groups, for 'group NAME' in selections"},
    {"placement", TUG_KEY_CHOICE, AT(placement), .choices = tug_placement_names,
     .help = "where the sidecar reads the atoms"},
    {"frames", TUG_KEY_CHOICE, AT(frames), .choices = frame_paths,
     .help = "how a GPU's frames reach the streams; auto follows a placement that is set"},
    {"signal", TUG_KEY_CHOICE, AT(signal), .choices = tug_signal_names,
     .help = "how it learns of each step"},
    {"on_loss", TUG_KEY_CHOICE, AT(on_loss), .choices = tug_on_loss_names,
     .help = "what the run does if it loses the sidecar; auto is wait if forces are applied, and "
             "else continue"},
    {"timeout", TUG_KEY_NUMBER, AT(timeout_s), .least = TUG_LEAST_TIMEOUT_S, .unit = "s",
     .example = "60", .help = "how long the run waits for a late or lost sidecar; 60 by default"},
    {"replicas", TUG_KEY_OTHER, .keys = tug_replicas_keys,
     .help = "optional: many simulations, each with its own name and outputs"},
    {"variables", TUG_KEY_OTHER, .help = "by name, for clients to bias or record"},
    {"clients", TUG_KEY_OTHER, .help = "at least one; their forces add up"},
    {0}};

static tug_status read_client(const tug_key_reader *reader, const yaml_node_t *node,
                              const tug_client_type *const *types, tug_client_config *client,
                              tug_error *error) {
  const char *names[TUG_MAX_TYPES + 1] = {NULL};
  for (int i = 0; types[i]; i++)
    names[i] = types[i]->schema.name;
  int index = 0;
  TUG_TRY(tug_section_find_type(reader, node, names, "a client needs a type, as in '- type: smd'",
                                &index, error));
  client->type = types[index];
  client->settings = calloc(1, client->type->schema.settings_size);
  if (!client->settings)
    return TUG_NO_MEMORY(error);
  TUG_TRY(tug_keys_read(reader, node, client->type->schema.keys, true, client->settings, error));
  tug_status status =
      client->type->schema.validate
          ? client->type->schema.validate(&client->type->schema, client->settings, error)
          : TUG_OK;
  if (status != TUG_OK)
    tug_error_prefix(error, "line %zu: %s", tug_keys_line(node), client->type->schema.name);
  return status;
}

static tug_status name_simulation(const tug_key_reader *reader, tug_config *config,
                                  tug_error *error) {
  char name[NAME_MAX];
  snprintf(name, sizeof name, "%.200s%s", config->simulation, config->replica.suffix);
  TUG_TRY(tug_folder_check_name(name, error));
  return tug_keys_keep(reader, TUG_KEY_TEXT, name, &config->simulation, error);
}

static tug_status shift_ports(tug_config *config, tug_error *error) {
  tug_port_ranges taken = {0};
  for (int i = 0; i < config->client_count; i++)
    TUG_TRY(tug_replica_shift_ports(&config->replica, config->clients[i].type->schema.keys,
                                    config->clients[i].settings, &taken, error));
  return TUG_OK;
}

static tug_status read_document(const tug_key_reader *reader, bool hosted,
                                const tug_client_type *const *types, tug_config *config,
                                tug_error *error) {
  const yaml_node_t *root = yaml_document_get_root_node(reader->document);
  if (!root)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "it is empty; a config needs 'clients:'");
  /* The version comes first, since a later one explains any unknown key. */
  const yaml_node_t *version =
      root->type == YAML_MAPPING_NODE ? tug_keys_find(reader->document, root, "version") : NULL;
  if (version && version->type == YAML_SCALAR_NODE)
    tug_parse_integer((const char *)version->data.scalar.value, &config->version, NULL);
  if (config->version > CONFIG_VERSION)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "it has version %" PRId64 ", and this mdtug reads %d",
                    config->version, CONFIG_VERSION);
  TUG_TRY(tug_keys_read(reader, root, tug_config_keys, false, config, error));
  if (config->simulation)
    TUG_TRY(name_simulation(reader, config, error));
  TUG_TRY(tug_keys_keep(reader, TUG_KEY_TEXT, reader->folder, &config->folder, error));
  const yaml_node_t *variables = tug_keys_find(reader->document, root, "variables");
  if (variables)
    TUG_TRY(tug_definitions_read(reader, variables, &config->variables, error));
  const yaml_node_t *list = tug_keys_find(reader->document, root, "clients");
  if (!list)
    return hosted ? TUG_OK
                  : TUG_FAIL(error, TUG_ERROR_INPUT, "line %zu: 'clients' is missing",
                             tug_keys_line(root));
  const yaml_node_item_t *items = list->data.sequence.items.start;
  ptrdiff_t count = list->type == YAML_SEQUENCE_NODE ? list->data.sequence.items.top - items : 0;
  if (count < 1 || count > TUG_MAX_CLIENTS)
    return TUG_FAIL(error, TUG_ERROR_INPUT,
                    "line %zu: clients must be a list of 1 to %d items, each starting '- type:'",
                    tug_keys_line(list), TUG_MAX_CLIENTS);
  for (ptrdiff_t i = 0; i < count; i++)
    TUG_TRY(read_client(reader, yaml_document_get_node(reader->document, items[i]), types,
                        &config->clients[config->client_count++], error));
  return shift_ports(config, error);
}

/* For a file that is not there yet: one name in one folder, however that is spelt. */
static bool same_place(const char *a, const char *b) {
  char copies[4][PATH_MAX];
  struct stat first, second;
  for (int i = 0; i < 4; i++)
    snprintf(copies[i], PATH_MAX, "%s", i % 2 ? b : a);
  return strcmp(basename(copies[0]), basename(copies[1])) == 0 &&
         stat(dirname(copies[2]), &first) == 0 && stat(dirname(copies[3]), &second) == 0 &&
         first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}

/* Devices such as /dev/null and /dev/stdout may be shared. */
static bool same_file(const char *a, const char *b) {
  struct stat first, second;
  if (stat(a, &first) != 0 || stat(b, &second) != 0)
    return same_place(a, b);
  return S_ISREG(first.st_mode) && first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}

tug_status tug_config_protect(const tug_config *config, const char *path, tug_error *error) {
  for (const tug_string *output = config->strings; output; output = output->next)
    if (output->kind == TUG_KEY_OUTPUT && output->text != path && same_file(output->text, path))
      return TUG_FAIL(error, TUG_ERROR_INPUT,
                      "%s is also an input or another output; give the output its own name",
                      output->text);
  return TUG_OK;
}

static tug_status check_paths(const tug_config *config, tug_error *error) {
  for (const tug_string *string = config->strings; string; string = string->next) {
    char folder[PATH_MAX];
    snprintf(folder, sizeof folder, "%s", string->text);
    if (string->kind == TUG_KEY_OUTPUT && access(dirname(folder), F_OK) != 0)
      return TUG_FAIL(error, TUG_ERROR_INPUT, "there is no folder for %s", string->text);
    if (string->kind != TUG_KEY_TEXT)
      TUG_TRY(tug_config_protect(config, string->text, error));
  }
  return TUG_OK;
}

/* Deletes the document. */
static tug_status take_document(yaml_document_t *document, const char *folder,
                                const tug_overrides *overrides, const tug_client_type *const *types,
                                tug_config *config, tug_error *error) {
  tug_key_reader reader = {document, folder, &config->strings, &config->variables,
                           config->replica.suffix};
  tug_status status = tug_overrides_apply(overrides, tug_config_keys, types, document, error);
  if (status == TUG_OK)
    status =
        tug_replica_choose(&reader, overrides, tug_config_keys, types, &config->replica, error);
  if (status == TUG_OK)
    status = read_document(&reader, overrides && overrides->hosted, types, config, error);
  yaml_document_delete(document);
  return status == TUG_OK ? check_paths(config, error) : status;
}

static tug_status read_file(const char *path, const tug_overrides *overrides,
                            const tug_client_type *const *types, tug_config *config,
                            tug_error *error) {
  char copy[PATH_MAX], folder[PATH_MAX];
  snprintf(copy, sizeof copy, "%s", path);
  if (!realpath(dirname(copy), folder))
    return TUG_FAIL(error, TUG_ERROR_INPUT, "%s", strerror(errno));
  yaml_document_t document;
  TUG_TRY(tug_yaml_load(path, &document, error));
  TUG_TRY(take_document(&document, folder, overrides, types, config, error));
  return tug_config_protect(config, path, error);
}

tug_status tug_config_parse(const char *text, const tug_overrides *overrides,
                            const tug_client_type *const *types, tug_config *config,
                            tug_error *error) {
  *config = (tug_config){.timeout_s = TUG_DEFAULT_TIMEOUT_S};
  char folder[PATH_MAX];
  if (!getcwd(folder, sizeof folder))
    return TUG_FAIL(error, TUG_ERROR_INPUT, "the working folder: %s", strerror(errno));
  yaml_document_t document;
  TUG_TRY(tug_yaml_parse(text, &document, error));
  return take_document(&document, folder, overrides, types, config, error);
}

tug_status tug_config_read(const char *path, const tug_client_type *const *types,
                           tug_config *config, tug_error *error) {
  return tug_config_read_overridden(path, NULL, types, config, error);
}

tug_status tug_config_read_overridden(const char *path, const tug_overrides *overrides,
                                      const tug_client_type *const *types, tug_config *config,
                                      tug_error *error) {
  *config = (tug_config){.timeout_s = TUG_DEFAULT_TIMEOUT_S};
  tug_status status = read_file(path, overrides, types, config, error);
  if (status != TUG_OK)
    tug_overrides_blame(overrides, path, error);
  return status;
}

tug_status tug_config_read_addition(const char *path, const tug_config *running, tug_config *config,
                                    tug_error *error) {
  *config = (tug_config){.timeout_s = TUG_DEFAULT_TIMEOUT_S,
                         .replica = running->replica,
                         .variables.inherited = &running->variables};
  config->replica.window.count = 0;
  tug_status status = read_file(path, NULL, tug_client_types, config, error);
  if (status != TUG_OK)
    tug_error_prefix(error, "%s", path);
  return status;
}

void tug_config_free(tug_config *config) {
  tug_definitions_free(&config->variables);
  for (int i = 0; i < config->client_count; i++)
    free(config->clients[i].settings);
  while (config->strings) {
    tug_string *string = config->strings;
    config->strings = string->next;
    free(string);
  }
}

void tug_config_print(const tug_config *config, FILE *to) {
  yaml_document_t document;
  yaml_document_initialize(&document, NULL, NULL, NULL, 1, 1);
  int root = yaml_document_add_mapping(&document, NULL, YAML_BLOCK_MAPPING_STYLE);
  tug_keys_write(&document, root, tug_config_keys, config);
  if (config->variables.count) {
    int name = tug_keys_scalar(&document, "variables");
    yaml_document_append_mapping_pair(&document, root, name,
                                      tug_definitions_write(&document, &config->variables));
  }
  int list = yaml_document_add_sequence(&document, NULL, YAML_BLOCK_SEQUENCE_STYLE);
  yaml_document_append_mapping_pair(&document, root, tug_keys_scalar(&document, "clients"), list);
  for (int i = 0; i < config->client_count; i++) {
    const tug_client_config *client = &config->clients[i];
    yaml_document_append_sequence_item(
        &document, list, tug_section_write(&document, &client->type->schema, client->settings));
  }
  yaml_emitter_t emitter;
  yaml_emitter_initialize(&emitter);
  yaml_emitter_set_output_file(&emitter, to);
  yaml_emitter_set_unicode(&emitter, 1);
  yaml_emitter_set_width(&emitter, -1);
  yaml_emitter_dump(&emitter, &document); /* which frees the document */
  yaml_emitter_flush(&emitter);
  yaml_emitter_delete(&emitter);
}
