/* The YAML that an import builds. A section is a variable, a client or the root. */
#ifndef TUG_IMPORT_OUTPUT_H
#define TUG_IMPORT_OUTPUT_H

#include "hook/import/entry.h"

#include <yaml.h>

typedef struct tug_output {
  yaml_document_t document;
  int variables, clients, variable_count, client_count;
} tug_output;

typedef struct tug_section {
  tug_output *output;
  int node;
  tug_entry *origin; /* which is refused if a value cannot be written */
} tug_section;

tug_status tug_output_create(tug_output *output, tug_error *error);
void tug_output_destroy(tug_output *output);

/* Gives the text, which the caller frees. No section can be used afterwards. */
tug_status tug_output_finish(tug_output *output, char **text, tug_error *error);

tug_section tug_output_root(tug_output *output, tug_entry *origin);
tug_section tug_output_variable(tug_output *output, tug_entry *origin, const char *name,
                                const char *type);
tug_section tug_output_client(tug_output *output, tug_entry *origin, const char *type);

/* A list of one is written as its item. */
void tug_section_texts(tug_section section, const char *key, const char *const *texts, int count);
void tug_section_text(tug_section section, const char *key, const char *text);
void tug_section_numbers(tug_section section, const char *key, const double *values, int count);
void tug_section_number(tug_section section, const char *key, double value);

/* A mapping within a section, on one line. */
tug_section tug_section_mapping(tug_section section, const char *key);

#endif
