#include "hook/sidecar/config/mapping.h"

#include <inttypes.h>
#include <math.h>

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

static int write_numbers(yaml_document_t *document, const tug_key *key,
                         const tug_numbers *numbers) {
  int list =
      numbers->count > 1 ? yaml_document_add_sequence(document, NULL, YAML_FLOW_SEQUENCE_STYLE) : 0;
  for (int i = 0; i < numbers->count; i++) {
    double number = numbers->items[i];
    int item =
        isnan(number) ? tug_keys_scalar(document, key->word) : write_number(document, number);
    if (!list)
      return item;
    yaml_document_append_sequence_item(document, list, item);
  }
  return list;
}

static int write_references(yaml_document_t *document, const tug_key *key,
                            const tug_references *references) {
  bool terms = key->kind == TUG_KEY_TERMS;
  if (!references->count)
    return 0;
  int node = terms ? yaml_document_add_mapping(document, NULL, YAML_FLOW_MAPPING_STYLE)
                   : yaml_document_add_sequence(document, NULL, YAML_FLOW_SEQUENCE_STYLE);
  for (int i = 0; i < references->count; i++) {
    int name = tug_keys_scalar(document, references->items[i]->name);
    if (terms)
      yaml_document_append_mapping_pair(document, node, name,
                                        write_number(document, references->coefficients[i]));
    else
      yaml_document_append_sequence_item(document, node, name);
  }
  return node;
}

static bool is_zero(const double vector[3]) {
  return vector[0] == 0 && vector[1] == 0 && vector[2] == 0;
}

/* Returns 0 for a value that is not set. */
static int write_value(yaml_document_t *document, const tug_key *key, const void *member) {
  char text[32];
  int node = 0;
  switch (key->kind) {
  case TUG_KEY_NUMBER:
    return *(const double *)member < key->least ? 0
                                                : write_number(document, *(const double *)member);
  case TUG_KEY_INTEGER:
    snprintf(text, sizeof text, "%" PRId64, *(const int64_t *)member);
    return (double)*(const int64_t *)member < key->least ? 0 : tug_keys_scalar(document, text);
  case TUG_KEY_DIRECTION:
  case TUG_KEY_VECTOR:
    if (key->kind == TUG_KEY_DIRECTION && is_zero(member))
      return 0;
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
  case TUG_KEY_NUMBERS:
    return write_numbers(document, key, member);
  case TUG_KEY_VARIABLES:
  case TUG_KEY_TERMS:
    return write_references(document, key, member);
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
