/* A YAML file as one document of bounded size, with its merge keys (<<) resolved. */
#ifndef TUG_CONFIG_YAML_LOAD_H
#define TUG_CONFIG_YAML_LOAD_H

#include <mdtug/base.h>

#include <yaml.h>

/* They hold for the file, and again with every alias written out. */
enum { TUG_MAX_CONFIG_BYTES = 1 << 22, TUG_MAX_CONFIG_DEPTH = 16, TUG_MAX_CONFIG_ITEMS = 1 << 14 };

/* If this succeeds, the caller deletes the document. An error leaves out the path. */
tug_status tug_yaml_load(const char *path, yaml_document_t *document, tug_error *error);
tug_status tug_yaml_parse(const char *text, yaml_document_t *document, tug_error *error);

#endif
