#include "hook/sidecar/config/definitions.h"

#include "hook/base/text.h"
#include "hook/sidecar/variables/variable.h"

#include <strings.h>

tug_status tug_section_find_type(const tug_key_reader *reader, const yaml_node_t *section,
                                 const char *const *names, const char *example, int *index,
                                 tug_error *error) {
  const yaml_node_t *type =
      section->type == YAML_MAPPING_NODE ? tug_keys_find(reader->document, section, "type") : NULL;
  if (!type || type->type != YAML_SCALAR_NODE)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "line %zu: %s", tug_keys_line(section), example);
  if (tug_parse_choice(tug_keys_text(type), names, index, error) == TUG_OK)
    return TUG_OK;
  tug_error_prefix(error, "line %zu: type", tug_keys_line(type));
  return TUG_ERROR_INPUT;
}

int tug_section_write(yaml_document_t *document, const tug_schema *schema, const void *settings) {
  int section = yaml_document_add_mapping(document, NULL, YAML_BLOCK_MAPPING_STYLE);
  int name = tug_keys_scalar(document, schema->name);
  yaml_document_append_mapping_pair(document, section, tug_keys_scalar(document, "type"), name);
  tug_keys_write(document, section, schema->keys, settings);
  return section;
}

/* Names become columns of tables and keys of `status`, beside the few that are always there. */
tug_status tug_definitions_check_name(const char *name, tug_error *error) {
  static const char letters[] = "0123456789-_abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
  static const char *const taken[] = {"step", "time", "client", "type", "atoms", "null", NULL};
  if (name[strspn(name, letters)] || strchr("0123456789-", *name) ||
      strlen(name) > TUG_MAX_NAME_BYTES)
    return TUG_FAIL(error, TUG_ERROR_INPUT,
                    "'%.60s' cannot name a variable: use up to %d letters, digits, '_' and '-', "
                    "starting with a letter",
                    name, TUG_MAX_NAME_BYTES);
  if (tug_parse_choice(name, taken, &(int){0}, NULL) == TUG_OK)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "the name '%s' is reserved; choose another", name);
  return TUG_OK;
}

static tug_status check_name(const tug_definitions *variables, const char *name, tug_error *error) {
  TUG_TRY(tug_definitions_check_name(name, error));
  for (int i = 0; i < variables->count; i++)
    if (strcasecmp(variables->items[i].name, name) == 0)
      return TUG_FAIL(error, TUG_ERROR_INPUT, "'%s' is given twice", name);
  return TUG_OK;
}

static tug_status declare(const tug_key_reader *reader, const yaml_node_pair_t *pair,
                          tug_definitions *variables, tug_error *error) {
  const yaml_node_t *name = yaml_document_get_node(reader->document, pair->key);
  if (check_name(variables, tug_keys_text(name), error) != TUG_OK) {
    tug_error_prefix(error, "line %zu", tug_keys_line(name));
    return TUG_ERROR_INPUT;
  }
  const char *types[TUG_MAX_TYPES + 1] = {NULL};
  int index = 0;
  for (int i = 0; tug_variable_types[i]; i++)
    types[i] = tug_variable_types[i]->schema.name;
  TUG_TRY(tug_section_find_type(reader, yaml_document_get_node(reader->document, pair->value),
                                types, "a variable needs a type, as in 'd: {type: distance, ...}'",
                                &index, error));
  tug_definition *definition = &variables->items[variables->count++];
  definition->type = tug_variable_types[index];
  definition->settings = calloc(1, definition->type->schema.settings_size);
  if (!definition->settings)
    return TUG_NO_MEMORY(error);
  return tug_keys_keep(reader, TUG_KEY_TEXT, tug_keys_text(name), &definition->name, error);
}

/* A variable that depends on itself is nested without end, so one limit refuses both. */
static tug_status check_depth(const tug_definition *definition, int depth, tug_error *error) {
  const tug_references *terms = &((const tug_variable_inputs *)definition->settings)->terms;
  if (depth == TUG_MAX_VARIABLE_DEPTH && terms->count)
    return TUG_FAIL(error, TUG_ERROR_INPUT,
                    "it depends on itself, or on variables that are nested more than %d deep",
                    TUG_MAX_VARIABLE_DEPTH);
  for (int i = 0; i < terms->count; i++)
    TUG_TRY(check_depth(terms->items[i], depth + 1, error));
  return TUG_OK;
}

/* All are declared before any is read, so that a variable may use one that comes later. */
tug_status tug_definitions_read(const tug_key_reader *reader, const yaml_node_t *mapping,
                                tug_definitions *variables, tug_error *error) {
  const yaml_node_pair_t *pairs = mapping->data.mapping.pairs.start;
  if (mapping->type != YAML_MAPPING_NODE ||
      mapping->data.mapping.pairs.top - pairs > TUG_MAX_DEFINITIONS)
    return TUG_FAIL(error, TUG_ERROR_INPUT,
                    "line %zu: variables takes up to %d lines of 'NAME: {type: ...}'",
                    tug_keys_line(mapping), TUG_MAX_DEFINITIONS);
  for (const yaml_node_pair_t *pair = pairs; pair < mapping->data.mapping.pairs.top; pair++)
    TUG_TRY(declare(reader, pair, variables, error));
  for (int i = 0; i < variables->count; i++)
    TUG_TRY(tug_keys_read(reader, yaml_document_get_node(reader->document, pairs[i].value),
                          variables->items[i].type->schema.keys, true, variables->items[i].settings,
                          error));
  for (int i = 0; i < variables->count; i++) {
    const tug_definition *definition = &variables->items[i];
    if (check_depth(definition, 1, error) == TUG_OK &&
        tug_variable_validate(definition, error) == TUG_OK)
      continue;
    tug_error_prefix(error, "line %zu: %s",
                     tug_keys_line(yaml_document_get_node(reader->document, pairs[i].value)),
                     definition->name);
    return TUG_ERROR_INPUT;
  }
  return TUG_OK;
}

void tug_definitions_free(tug_definitions *variables) {
  for (int i = 0; i < variables->count; i++)
    free(variables->items[i].settings);
}

int tug_definitions_write(yaml_document_t *document, const tug_definitions *variables) {
  int mapping = yaml_document_add_mapping(document, NULL, YAML_BLOCK_MAPPING_STYLE);
  for (int i = 0; i < variables->count; i++) {
    const tug_definition *definition = &variables->items[i];
    int name = tug_keys_scalar(document, definition->name);
    yaml_document_append_mapping_pair(
        document, mapping, name,
        tug_section_write(document, &definition->type->schema, definition->settings));
  }
  return mapping;
}
