/* Reads a YAML mapping into a struct by its table of keys, and writes it back. */
#ifndef TUG_CONFIG_MAPPING_H
#define TUG_CONFIG_MAPPING_H

#include "hook/sidecar/config/keys.h"

#include <yaml.h>

/* The strings that settings point to. */
typedef struct tug_string {
  struct tug_string *next;
  tug_key_kind kind;
  char text[];
} tug_string;

enum { TUG_MAX_DEFINITIONS = 256 };

typedef struct tug_definitions {
  int count;
  tug_definition items[TUG_MAX_DEFINITIONS];
  const struct tug_definitions *inherited; /* searched for a name that is not here; may be NULL */
} tug_definitions;

typedef struct tug_key_reader {
  yaml_document_t *document;
  const char *folder; /* of the config */
  tug_string **strings;
  const tug_definitions *variables;
  const char *suffix; /* a replica's, which goes into the name of each output */
} tug_key_reader;

/* Keys match in any letter case. With `typed`, the mapping also has a `type`, which the caller has
 * read. An error starts with "line N". */
tug_status tug_keys_read(const tug_key_reader *reader, const yaml_node_t *mapping,
                         const tug_key *keys, bool typed, void *settings, tug_error *error);

/* Copies a text into the reader's strings. */
tug_status tug_keys_keep(const tug_key_reader *reader, tug_key_kind kind, const char *text,
                         const char **kept, tug_error *error);

/* The value of a key in a mapping, or NULL. */
yaml_node_t *tug_keys_find(yaml_document_t *document, const yaml_node_t *mapping, const char *name);

void tug_keys_write(yaml_document_t *document, int mapping, const tug_key *keys,
                    const void *settings);

/* Adds a scalar to a document, and returns its node. */
int tug_keys_scalar(yaml_document_t *document, const char *text);

/* Empty for a list or a mapping. */
static inline const char *tug_keys_text(const yaml_node_t *node) {
  return node->type == YAML_SCALAR_NODE ? (const char *)node->data.scalar.value : "";
}

static inline size_t tug_keys_line(const yaml_node_t *node) {
  return node->start_mark.line + 1;
}

/* Adds the variable of that name to a list. */
tug_status tug_keys_refer(const tug_definitions *variables, const char *name,
                          tug_references *references, tug_error *error);

#endif
