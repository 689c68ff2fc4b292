#include "hook/sidecar/config/keys.h"

#include "hook/base/error.h"
#include "hook/base/text.h"

#include <inttypes.h>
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

static tug_status keep_text(const tug_key_reader *reader, tug_key_kind kind, const char *text,
                            const char **kept, tug_error *error) {
  const char *folder = kind == TUG_KEY_TEXT || *text == '/' ? "" : reader->folder;
  if (kind != TUG_KEY_TEXT && (*text == '~' || *text == '$'))
    return TUG_FAIL(error, TUG_ERROR_INPUT, "'%c' is not expanded here; write the whole path",
                    *text);
  size_t size = strlen(folder) + strlen(text) + 2;
  tug_string *string = malloc(sizeof *string + size);
  if (!string)
    return TUG_NO_MEMORY(error);
  string->next = *reader->strings;
  string->kind = kind;
  snprintf(string->text, size, "%s%s%s", folder, *folder ? "/" : "", text);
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
  case TUG_KEY_VECTOR:
    return tug_parse_vector(text, member, error);
  case TUG_KEY_SWITCH:
    TUG_TRY(tug_parse_choice(text, switches, &choice, error));
    *(bool *)member = choice % 2;
    return TUG_OK;
  case TUG_KEY_CHOICE:
    return tug_parse_choice(text, key->choices, member, error);
  default:
    return keep_text(reader, key->kind, text, member, error);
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
  bool path = key->kind == TUG_KEY_INPUT || key->kind == TUG_KEY_OUTPUT;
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
      (key->kind == TUG_KEY_VECTOR || key->kind == TUG_KEY_TEXT)) {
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

static tug_status check_names(const tug_key_reader *reader, const yaml_node_t *mapping,
                              const tug_key *keys, tug_error *error) {
  const char *names[MOST_KEYS + 1] = {NULL};
  bool seen[MOST_KEYS] = {false};
  for (int i = 0; keys[i].name; i++)
    names[i] = keys[i].name;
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
                         const tug_key *keys, void *settings, tug_error *error) {
  if (mapping->type != YAML_MAPPING_NODE)
    return TUG_FAIL(error, TUG_ERROR_INPUT,
                    "line %zu: expected 'key: value' pairs, such as '%s: ...'",
                    tug_keys_line(mapping), keys->name);
  TUG_TRY(check_names(reader, mapping, keys, error));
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
      TUG_TRY(tug_keys_read(reader, node, key->keys, member, error));
      continue;
    }
    tug_status status = key->kind == TUG_KEY_TEXTS   ? read_texts(reader, node, member, error)
                        : key->kind == TUG_KEY_PAIRS ? read_pairs(reader, node, member, error)
                                                     : read_value(reader, key, node, member, error);
    if (status != TUG_OK) {
      tug_error_prefix(error, "line %zu: %s", tug_keys_line(node), key->name);
      return status;
    }
  }
  return TUG_OK;
}

int tug_keys_scalar(yaml_document_t *document, const char *text) {
  return yaml_document_add_scalar(document, NULL, (const yaml_char_t *)text, -1,
                                  YAML_ANY_SCALAR_STYLE);
}

/* The short form, unless it would read back as another number. */
static int write_number(yaml_document_t *document, double number) {
  char text[32];
  snprintf(text, sizeof text, "%.15g", number);
  if (strtod(text, NULL) != number)
    snprintf(text, sizeof text, "%.17g", number);
  return tug_keys_scalar(document, text);
}

static int write_texts(yaml_document_t *document, const tug_texts *texts) {
  int node =
      texts->count ? yaml_document_add_sequence(document, NULL, YAML_FLOW_SEQUENCE_STYLE) : 0;
  for (int i = 0; i < texts->count; i++)
    yaml_document_append_sequence_item(document, node, tug_keys_scalar(document, texts->items[i]));
  return node;
}

static int write_pairs(yaml_document_t *document, const tug_texts *texts) {
  int node = texts->count ? yaml_document_add_mapping(document, NULL, YAML_BLOCK_MAPPING_STYLE) : 0;
  for (int i = 0; i < texts->count; i += 2)
    yaml_document_append_mapping_pair(document, node, tug_keys_scalar(document, texts->items[i]),
                                      tug_keys_scalar(document, texts->items[i + 1]));
  return node;
}

/* Returns 0 for a value that is not set. */
static int write_value(yaml_document_t *document, const tug_key *key, const void *member) {
  char text[32];
  int node = 0;
  switch (key->kind) {
  case TUG_KEY_NUMBER:
    return write_number(document, *(const double *)member);
  case TUG_KEY_INTEGER:
    snprintf(text, sizeof text, "%" PRId64, *(const int64_t *)member);
    return (double)*(const int64_t *)member < key->least ? 0 : tug_keys_scalar(document, text);
  case TUG_KEY_VECTOR:
    node = yaml_document_add_sequence(document, NULL, YAML_FLOW_SEQUENCE_STYLE);
    for (int c = 0; c < 3; c++)
      yaml_document_append_sequence_item(document, node,
                                         write_number(document, ((const double *)member)[c]));
    return node;
  case TUG_KEY_SWITCH:
    return tug_keys_scalar(document, *(const bool *)member ? "true" : "false");
  case TUG_KEY_CHOICE:
    return tug_keys_scalar(document, key->choices[*(const int *)member]);
  case TUG_KEY_SECTION:
    if (*(const bool *)member) {
      node = yaml_document_add_mapping(document, NULL, YAML_BLOCK_MAPPING_STYLE);
      tug_keys_write(document, node, key->keys, member);
    }
    return node;
  case TUG_KEY_TEXTS:
    return write_texts(document, member);
  case TUG_KEY_PAIRS:
    return write_pairs(document, member);
  case TUG_KEY_OTHER:
    return 0;
  default:
    return *(const char *const *)member ? tug_keys_scalar(document, *(const char *const *)member)
                                        : 0;
  }
}

void tug_keys_write(yaml_document_t *document, int mapping, const tug_key *keys,
                    const void *settings) {
  for (const tug_key *key = keys; key->name; key++) {
    int value = write_value(document, key, (const char *)settings + key->offset);
    if (value)
      yaml_document_append_mapping_pair(document, mapping, tug_keys_scalar(document, key->name),
                                        value);
  }
}
