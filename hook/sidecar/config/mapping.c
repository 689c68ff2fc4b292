#include "hook/sidecar/config/mapping.h"

#include "hook/base/error.h"
#include "hook/base/text.h"

#include <strings.h>

enum { MOST_KEYS = 32 };

yaml_node_t *tug_keys_find(yaml_document_t *document, const yaml_node_t *mapping,
                           const char *name) {
  for (const yaml_node_pair_t *pair = mapping->data.mapping.pairs.start;
       pair < mapping->data.mapping.pairs.top; pair++)
    if (strcasecmp(tug_keys_text(yaml_document_get_node(document, pair->key)), name) == 0)
      return yaml_document_get_node(document, pair->value);
  return NULL;
}

static bool is_device(const char *path) {
  return strncmp(path, "/dev/", strlen("/dev/")) == 0 &&
         strncmp(path, "/dev/shm/", strlen("/dev/shm/")) != 0;
}

/* The length of a path without its file's extension. */
static int stem_length(const char *path) {
  const char *slash = strrchr(path, '/'), *file = slash ? slash + 1 : path;
  const char *dot = strrchr(file, '.');
  return (int)(dot && dot > file ? (size_t)(dot - path) : strlen(path));
}

tug_status tug_keys_keep(const tug_key_reader *reader, tug_key_kind kind, const char *text,
                         const char **kept, tug_error *error) {
  const char *folder = kind == TUG_KEY_TEXT || *text == '/' ? "" : reader->folder;
  if (kind != TUG_KEY_TEXT && (*text == '~' || *text == '$'))
    return TUG_FAIL(error, TUG_ERROR_INPUT, "'%c' is not expanded here; write the whole path",
                    *text);
  const char *suffix = kind == TUG_KEY_OUTPUT && !is_device(text) ? reader->suffix : "";
  int stem = stem_length(text);
  size_t size = strlen(folder) + strlen(text) + strlen(suffix) + 2;
  tug_string *string = malloc(sizeof *string + size);
  if (!string)
    return TUG_NO_MEMORY(error);
  string->next = *reader->strings;
  string->kind = kind;
  snprintf(string->text, size, "%s%s%.*s%s%s", folder, *folder ? "/" : "", stem, text, suffix,
           text + stem);
  *reader->strings = string;
  *kept = string->text;
  return TUG_OK;
}

static tug_status read_text(const tug_key_reader *reader, const tug_key *key, const char *text,
                            void *member, tug_error *error) {
  static const char *const switches[] = {"false", "true", "no", "yes", "off", "on", NULL};
  double number = 0;
  int choice = 0;
  switch (key->kind) {
  case TUG_KEY_NUMBER:
    TUG_TRY(tug_parse_number(text, member, error));
    number = *(double *)member;
    break;
  case TUG_KEY_INTEGER:
    TUG_TRY(tug_parse_integer(text, member, error));
    number = (double)*(int64_t *)member;
    break;
  case TUG_KEY_NUMBERS:
    return tug_key_parse_numbers(key, text, member, error);
  case TUG_KEY_VECTOR:
    return tug_parse_vector(text, member, error);
  case TUG_KEY_DIRECTION:
    return tug_parse_direction(text, member, error);
  case TUG_KEY_SWITCH:
    TUG_TRY(tug_parse_choice(text, switches, &choice, error));
    *(bool *)member = choice % 2;
    return TUG_OK;
  case TUG_KEY_CHOICE:
    return tug_parse_choice(text, key->choices, member, error);
  default:
    return tug_keys_keep(reader, key->kind, text, member, error);
  }
  if (number < key->least)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "%.60s is less than %g", text, key->least);
  return TUG_OK;
}

static bool is_one_of(const char *text, const char *const *words) {
  return tug_parse_choice(text, words, &(int){0}, NULL) == TUG_OK;
}

/* Without quotes, these say something else than the text that they spell. */
static tug_status check_plain(const tug_key *key, const char *text, tug_error *error) {
  static const char *const nulls[] = {"~", "null", NULL};
  static const char *const switches[] = {"true", "false", "yes", "no", "on", "off", "none", NULL};
  bool path =
      key->kind == TUG_KEY_INPUT || key->kind == TUG_KEY_OUTPUT || key->kind == TUG_KEY_FOLDER;
  if (is_one_of(text, nulls) || (path && is_one_of(text, switches)))
    return TUG_FAIL(error, TUG_ERROR_INPUT, "'%s' is no %s; give one, or leave the key out", text,
                    path ? "file name" : "value");
  if (strncmp(text, "\u201c", 3) == 0 || strncmp(text, "\u2018", 3) == 0)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "%.60s has curly quotes; use straight ones", text);
  return TUG_OK;
}

/* A list of three numbers may stand for a vector, or for text that holds one. */
static tug_status read_value(const tug_key_reader *reader, const tug_key *key,
                             const yaml_node_t *node, void *member, tug_error *error) {
  char joined[100] = "";
  if (node->type == YAML_SEQUENCE_NODE &&
      (key->kind == TUG_KEY_VECTOR || key->kind == TUG_KEY_DIRECTION ||
       key->kind == TUG_KEY_TEXT)) {
    const yaml_node_item_t *items = node->data.sequence.items.start;
    double v[3];
    if (node->data.sequence.items.top - items != 3)
      return TUG_FAIL(error, TUG_ERROR_INPUT, "a list here must be three numbers, as in [0, 0, 1]");
    for (int c = 0; c < 3; c++)
      TUG_TRY(tug_parse_number(tug_keys_text(yaml_document_get_node(reader->document, items[c])),
                               &v[c], error));
    snprintf(joined, sizeof joined, "%.17g, %.17g, %.17g", v[0], v[1], v[2]);
    return read_text(reader, key, joined, member, error);
  }
  if (node->type != YAML_SCALAR_NODE)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "it takes one value, not a list or a mapping");
  if (!*tug_keys_text(node))
    return TUG_FAIL(error, TUG_ERROR_INPUT, "the value is missing");
  if (strlen(tug_keys_text(node)) != node->data.scalar.length)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "the value holds a NUL character");
  if (node->data.scalar.style == YAML_PLAIN_SCALAR_STYLE)
    TUG_TRY(check_plain(key, tug_keys_text(node), error));
  return read_text(reader, key, tug_keys_text(node), member, error);
}

static tug_status read_texts(const tug_key_reader *reader, const yaml_node_t *node,
                             tug_texts *texts, tug_error *error) {
  static const tug_key item = {"", TUG_KEY_TEXT, .offset = 0};
  if (node->type != YAML_SEQUENCE_NODE)
    return read_value(reader, &item, node, (void *)&texts->items[texts->count++], error);
  const yaml_node_item_t *items = node->data.sequence.items.start;
  ptrdiff_t count = node->data.sequence.items.top - items;
  if (count < 1 || count > TUG_MAX_TEXTS)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "a list here takes 1 to %d items", TUG_MAX_TEXTS);
  for (ptrdiff_t i = 0; i < count; i++)
    TUG_TRY(read_value(reader, &item, yaml_document_get_node(reader->document, items[i]),
                       (void *)&texts->items[texts->count++], error));
  return TUG_OK;
}

static tug_status read_pairs(const tug_key_reader *reader, const yaml_node_t *node,
                             tug_texts *texts, tug_error *error) {
  static const tug_key item = {"", TUG_KEY_TEXT, .offset = 0};
  if (node->type != YAML_MAPPING_NODE ||
      node->data.mapping.pairs.top - node->data.mapping.pairs.start > TUG_MAX_TEXTS / 2)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "it takes up to %d 'name: value' pairs",
                    TUG_MAX_TEXTS / 2);
  for (const yaml_node_pair_t *pair = node->data.mapping.pairs.start;
       pair < node->data.mapping.pairs.top; pair++, texts->count += 2) {
    const char **kept = &texts->items[texts->count];
    TUG_TRY(read_value(reader, &item, yaml_document_get_node(reader->document, pair->key),
                       (void *)&kept[0], error));
    for (int i = 0; i < texts->count; i += 2)
      if (strcasecmp(texts->items[i], kept[0]) == 0)
        return TUG_FAIL(error, TUG_ERROR_INPUT, "'%.60s' is given twice", kept[0]);
    tug_status status =
        read_value(reader, &item, yaml_document_get_node(reader->document, pair->value),
                   (void *)&kept[1], error);
    if (status != TUG_OK) {
      tug_error_prefix(error, "%.60s", kept[0]);
      return status;
    }
  }
  return TUG_OK;
}

static tug_status read_numbers(const tug_key_reader *reader, const tug_key *key,
                               const yaml_node_t *node, tug_numbers *numbers, tug_error *error) {
  if (node->type != YAML_SEQUENCE_NODE)
    return read_value(reader, key, node, numbers, error);
  const yaml_node_item_t *items = node->data.sequence.items.start;
  ptrdiff_t count = node->data.sequence.items.top - items;
  if (count < 1 || count > TUG_MAX_LISTED)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "a list here takes 1 to %d numbers", TUG_MAX_LISTED);
  for (ptrdiff_t i = 0; i < count; i++) {
    tug_numbers one = {0};
    TUG_TRY(
        read_value(reader, key, yaml_document_get_node(reader->document, items[i]), &one, error));
    numbers->items[numbers->count++] = one.items[0];
  }
  return TUG_OK;
}

tug_status tug_keys_refer(const tug_definitions *variables, const char *name,
                          tug_references *references, tug_error *error) {
  const tug_definition *found = NULL;
  for (; variables && !found; variables = variables->inherited)
    for (int i = 0; i < variables->count; i++)
      if (strcasecmp(variables->items[i].name, name) == 0)
        found = &variables->items[i];
  if (!found)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "'%.60s' is not defined under 'variables:'%s", name,
                    strpbrk(name, ", ") ? "; write several as a list, [a, b]" : "");
  for (int i = 0; i < references->count; i++)
    if (references->items[i] == found)
      return TUG_FAIL(error, TUG_ERROR_INPUT, "'%.60s' is given twice", name);
  if (references->count == TUG_MAX_LISTED)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "it takes at most %d variables", TUG_MAX_LISTED);
  references->items[references->count++] = found;
  return TUG_OK;
}

static tug_status read_references(const tug_key_reader *reader, const tug_key *key,
                                  const yaml_node_t *node, tug_references *references,
                                  tug_error *error) {
  bool terms = key->kind == TUG_KEY_TERMS;
  tug_texts texts = {0};
  TUG_TRY((terms ? read_pairs : read_texts)(reader, node, &texts, error));
  if (!texts.count)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "it names no variable");
  for (int i = 0; i < texts.count; i += 1 + terms) {
    TUG_TRY(tug_keys_refer(reader->variables, texts.items[i], references, error));
    if (terms)
      TUG_TRY(tug_parse_number(texts.items[i + 1], &references->coefficients[i / 2], error));
  }
  return TUG_OK;
}

static tug_status read_member(const tug_key_reader *reader, const tug_key *key,
                              const yaml_node_t *node, void *member, tug_error *error) {
  switch (key->kind) {
  case TUG_KEY_TEXTS:
    return read_texts(reader, node, member, error);
  case TUG_KEY_PAIRS:
    return read_pairs(reader, node, member, error);
  case TUG_KEY_NUMBERS:
    return read_numbers(reader, key, node, member, error);
  case TUG_KEY_VARIABLES:
  case TUG_KEY_TERMS:
    return read_references(reader, key, node, member, error);
  default:
    return read_value(reader, key, node, member, error);
  }
}

static tug_status check_names(const tug_key_reader *reader, const yaml_node_t *mapping,
                              const tug_key *keys, bool typed, tug_error *error) {
  const char *names[MOST_KEYS + 1] = {"type"};
  bool seen[MOST_KEYS] = {false};
  for (int i = 0; keys[i].name; i++)
    names[typed + i] = keys[i].name;
  for (const yaml_node_pair_t *pair = mapping->data.mapping.pairs.start;
       pair < mapping->data.mapping.pairs.top; pair++) {
    const yaml_node_t *name = yaml_document_get_node(reader->document, pair->key);
    int index = 0;
    if (tug_parse_choice(tug_keys_text(name), names, &index, error) != TUG_OK) {
      tug_error_prefix(error, "line %zu: unknown key", tug_keys_line(name));
      return TUG_ERROR_INPUT;
    }
    if (seen[index])
      return TUG_FAIL(error, TUG_ERROR_INPUT, "line %zu: '%s' is given twice", tug_keys_line(name),
                      names[index]);
    seen[index] = true;
  }
  return TUG_OK;
}

tug_status tug_keys_read(const tug_key_reader *reader, const yaml_node_t *mapping,
                         const tug_key *keys, bool typed, void *settings, tug_error *error) {
  if (mapping->type != YAML_MAPPING_NODE)
    return TUG_FAIL(error, TUG_ERROR_INPUT,
                    "line %zu: expected 'key: value' pairs, such as '%s: ...'",
                    tug_keys_line(mapping), keys->name);
  TUG_TRY(check_names(reader, mapping, keys, typed, error));
  for (const tug_key *key = keys; key->name; key++) {
    const yaml_node_t *node = tug_keys_find(reader->document, mapping, key->name);
    void *member = (char *)settings + key->offset;
    if (!node && key->required)
      return TUG_FAIL(error, TUG_ERROR_INPUT, "line %zu: '%s' is missing", tug_keys_line(mapping),
                      key->name);
    if (!node && key->fallback)
      TUG_TRY(read_text(reader, key, key->fallback, member, error));
    if (!node || key->kind == TUG_KEY_OTHER)
      continue;
    if (key->kind == TUG_KEY_SECTION && node->type != YAML_MAPPING_NODE)
      return TUG_FAIL(error, TUG_ERROR_INPUT,
                      "line %zu: %s: it takes keys, as in {%s: ...}; leave it out to turn it off",
                      tug_keys_line(node), key->name, key->keys->name);
    if (key->kind == TUG_KEY_SECTION) {
      *(bool *)member = true;
      TUG_TRY(tug_keys_read(reader, node, key->keys, false, member, error));
      continue;
    }
    tug_status status = read_member(reader, key, node, member, error);
    if (status != TUG_OK) {
      tug_error_prefix(error, "line %zu: %s", tug_keys_line(node), key->name);
      return status;
    }
  }
  return TUG_OK;
}
