/* The YAML configuration. */
#ifndef TUG_CONFIG_CONFIG_H
#define TUG_CONFIG_CONFIG_H

#include "hook/sidecar/clients/client.h"
#include "hook/sidecar/config/replicas.h"

enum { TUG_MAX_CLIENTS = 256 };

#define TUG_DEFAULT_TIMEOUT_S 60.0
#define TUG_LEAST_TIMEOUT_S 0.05

typedef struct tug_client_config {
  const tug_client_type *type;
  void *settings;
} tug_client_config;

typedef struct tug_config {
  int64_t version;
  const char *simulation, *structure, *index;
  int placement, signal, on_loss; /* a tug_placement, a tug_signal and a tug_on_loss */
  int frames;                     /* a tug_frame_path */
  double timeout_s;
  bool keeps_state;   /* a bias with no `state` gets a default file; `mdtug run` sets this */
  bool bare;          /* it has no clients, and is for the sidecar that `mdtug watch` starts */
  const char *folder; /* of its file */
  tug_replica replica;
  tug_definitions variables;
  int client_count;
  tug_client_config clients[TUG_MAX_CLIENTS];
  tug_string *strings;
} tug_config;

extern const char *const tug_placement_names[], *const tug_signal_names[],
                                                    *const tug_on_loss_names[];

/* Those of the top level. */
extern const tug_key tug_config_keys[];

/* `types` ends with NULL. Free the config even if this fails. */
tug_status tug_config_read(const char *path, const tug_client_type *const *types,
                           tug_config *config, tug_error *error);
tug_status tug_config_read_overridden(const char *path, const tug_overrides *overrides,
                                      const tug_client_type *const *types, tug_config *config,
                                      tug_error *error);
/* Reads the YAML in `text`, whose paths start at the working folder. */
tug_status tug_config_parse(const char *text, const tug_overrides *overrides,
                            const tug_client_type *const *types, tug_config *config,
                            tug_error *error);
/* For `mdtug add`: its clients may also use the variables of `running`, which must outlive it. */
tug_status tug_config_read_addition(const char *path, const tug_config *running, tug_config *config,
                                    tug_error *error);
void tug_config_free(tug_config *config);

/* Fails if one of the config's outputs is this file. */
tug_status tug_config_protect(const tug_config *config, const char *path, tug_error *error);

/* Writes the settings in effect, as a config. */
void tug_config_print(const tug_config *config, FILE *to);

#endif
