/* Settings as tables of keys: one table reads a YAML mapping into a struct, and writes it back. */
#ifndef TUG_CONFIG_KEYS_H
#define TUG_CONFIG_KEYS_H

#include <mdtug/base.h>

#include <stdbool.h>
#include <yaml.h>

typedef enum tug_key_kind {
  TUG_KEY_TEXT,    /* const char * */
  TUG_KEY_TEXTS,   /* tug_texts: one text, or a list of them */
  TUG_KEY_PAIRS,   /* tug_texts: a mapping with any names, as name, value, name, value */
  TUG_KEY_INPUT,   /* const char *: a path, relative to the config, that is read */
  TUG_KEY_OUTPUT,  /* const char *: a path, relative to the config, that is written */
  TUG_KEY_NUMBER,  /* double, at least `least` */
  TUG_KEY_INTEGER, /* int64_t, at least `least` */
  TUG_KEY_VECTOR,  /* double[3] */
  TUG_KEY_SWITCH,  /* bool */
  TUG_KEY_CHOICE,  /* int: a place in `choices` */
  TUG_KEY_SECTION, /* a struct of `keys`, whose first member is a bool: whether it was given */
  TUG_KEY_OTHER    /* allowed here, and read by the caller */
} tug_key_kind;

enum { TUG_MAX_TEXTS = 256 };

typedef struct tug_texts {
  int count;
  const char *items[TUG_MAX_TEXTS];
} tug_texts;

/* A key that is neither given nor has a fallback leaves its member zero. */
typedef struct tug_key {
  const char *name; /* NULL ends a table */
  tug_key_kind kind;
  size_t offset;
  const char *fallback;
  bool required;
  double least;
  const char *const *choices;
  const struct tug_key *keys;
} tug_key;

/* The strings that settings point to. */
typedef struct tug_string {
  struct tug_string *next;
  tug_key_kind kind;
  char text[];
} tug_string;

typedef struct tug_key_reader {
  yaml_document_t *document;
  const char *folder; /* of the config */
  tug_string **strings;
} tug_key_reader;

/* Keys match in any letter case. An error starts with "line N". */
tug_status tug_keys_read(const tug_key_reader *reader, const yaml_node_t *mapping,
                         const tug_key *keys, void *settings, tug_error *error);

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

#endif
