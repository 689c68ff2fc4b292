/* The client that runs a plugin: a library's, or one of the process that hosts the sidecar. */
#ifndef TUG_CLIENTS_PLUGIN_PLUGIN_H
#define TUG_CLIENTS_PLUGIN_PLUGIN_H

#include "hook/sidecar/clients/client.h"

#include <mdtug/sidecar.h>

typedef struct tug_plugin_settings {
  const char *library;
  tug_texts select, options;
  tug_references variables;
  int64_t stride;
  /* In place of `library` and `select`, for a plugin of the hosting process. */
  tug_plugin plugin;
  void *user;
  const tug_sidecar_group *groups;
  int32_t group_count;
  tug_arena *store;
} tug_plugin_settings;

extern const tug_client_type tug_plugin_client;

/* Copies a plugin's table, if it is one that this release can run. */
tug_status tug_plugin_adopt(const tug_plugin *given, tug_plugin *plugin, tug_error *error);

#endif
