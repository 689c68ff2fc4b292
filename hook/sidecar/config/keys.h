/* Settings as tables of keys. One table reads a section of the config into a struct, prints it
 * back, and gives that section of conf/reference.yaml. */
#ifndef TUG_CONFIG_KEYS_H
#define TUG_CONFIG_KEYS_H

#include <mdtug/base.h>

#include <stdbool.h>

typedef enum tug_key_kind {
  TUG_KEY_TEXT,      /* const char * */
  TUG_KEY_TEXTS,     /* tug_texts: one text, or a list of them */
  TUG_KEY_PAIRS,     /* tug_texts: a mapping with any names, as name, value, name, value */
  TUG_KEY_INPUT,     /* const char *: a path, relative to the config, that is read */
  TUG_KEY_OUTPUT,    /* const char *: a path, relative to the config, that is written; one for each
                        replica */
  TUG_KEY_FOLDER,    /* const char *: a folder, relative to the config, that all replicas share */
  TUG_KEY_NUMBER,    /* double, at least `least` */
  TUG_KEY_NUMBERS,   /* tug_numbers: one number or a list, each at least `least`, or `word` */
  TUG_KEY_INTEGER,   /* int64_t, at least `least` */
  TUG_KEY_VECTOR,    /* double[3] */
  TUG_KEY_DIRECTION, /* double[3], of any length but 0; all zeros if it is not given */
  TUG_KEY_SWITCH,    /* bool */
  TUG_KEY_CHOICE,    /* int: a place in `choices` */
  TUG_KEY_VARIABLES, /* tug_references: one variable's name, or a list of them */
  TUG_KEY_TERMS,     /* tug_references: a mapping from variables' names to coefficients */
  TUG_KEY_SECTION,   /* a struct of `keys`, whose first member is a bool: whether it was given */
  TUG_KEY_OTHER      /* allowed here, and read by the caller */
} tug_key_kind;

enum { TUG_MAX_TEXTS = 256, TUG_MAX_LISTED = 64 };

typedef struct tug_texts {
  int count;
  const char *items[TUG_MAX_TEXTS];
} tug_texts;

typedef struct tug_numbers {
  double items[TUG_MAX_LISTED]; /* NaN where the key's `word` was given */
  int count;
} tug_numbers;

/* One entry of the config's `variables`. */
typedef struct tug_definition {
  const char *name;
  const struct tug_variable_type *type;
  void *settings;
} tug_definition;

typedef struct tug_references {
  int count;
  const tug_definition *items[TUG_MAX_LISTED];
  double coefficients[TUG_MAX_LISTED];
} tug_references;

/* A key that is neither given nor has a fallback leaves its member zero. */
typedef struct tug_key {
  const char *name; /* NULL ends a table */
  tug_key_kind kind;
  size_t offset;
  const char *fallback;
  bool required;
  double least;
  const char *word; /* such as "auto": it may stand in place of a number */
  bool whole;       /* TUG_KEY_NUMBERS takes only whole numbers */
  const char *const *choices;
  const struct tug_key *keys;
  const char *help;
  const char *unit;    /* NULL if it has none; "U" stands for the unit of the variable */
  const char *example; /* as YAML, for a key that has no default to show */
} tug_key;

/* What the config knows of a type of client or of variable. */
typedef struct tug_schema {
  const char *name, *help;
  const tug_key *keys; /* besides `type` */
  size_t settings_size;
  /* What can be checked with no structure. It may be NULL. */
  tug_status (*validate)(const struct tug_schema *schema, const void *settings, tug_error *error);
} tug_schema;

/* Reads the value of a TUG_KEY_NUMBERS as it is typed on one line: "1" or "[1, none]". */
tug_status tug_key_parse_numbers(const tug_key *key, const char *text, tug_numbers *numbers,
                                 tug_error *error);

/* NULL if the table has none of that name, in any letter case. */
const tug_key *tug_key_named(const tug_key *keys, const char *name);

/* Adds a key's numbers, switch or choice to a digest; texts and paths add nothing. Nor does a value
 * of zero, `auto` or `none`, so a key that a later release adds leaves stored digests valid. */
uint64_t tug_key_digest(uint64_t digest, const tug_key *key, const void *settings);

#endif
