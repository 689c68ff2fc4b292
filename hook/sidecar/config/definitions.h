/* The config's `variables:`, and the sections that are read by their `type`. */
#ifndef TUG_CONFIG_DEFINITIONS_H
#define TUG_CONFIG_DEFINITIONS_H

#include "hook/sidecar/config/mapping.h"

enum {
  TUG_MAX_TYPES = 32,
  TUG_MAX_NAME_BYTES = 40,
  TUG_MAX_VARIABLE_DEPTH = 4 /* levels: a sum of distances has 2 */
};

/* Gives the place of the section's `type` among `names`, which end with NULL. `example` shows a
 * user who left it out how to write one. */
tug_status tug_section_find_type(const tug_key_reader *reader, const yaml_node_t *section,
                                 const char *const *names, const char *example, int *index,
                                 tug_error *error);

/* Adds a section with its `type` and settings to a document, and returns its node. */
int tug_section_write(yaml_document_t *document, const tug_schema *schema, const void *settings);

/* Fails unless a variable may have this name. */
tug_status tug_definitions_check_name(const char *name, tug_error *error);

/* `variables` is the reader's own. Free them even if this fails. */
tug_status tug_definitions_read(const tug_key_reader *reader, const yaml_node_t *mapping,
                                tug_definitions *variables, tug_error *error);
void tug_definitions_free(tug_definitions *variables);
int tug_definitions_write(yaml_document_t *document, const tug_definitions *variables);

#endif
