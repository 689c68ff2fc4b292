/* A stream's part of the config. */
#ifndef TUG_CLIENTS_STREAM_SETTINGS_H
#define TUG_CLIENTS_STREAM_SETTINGS_H

#include "hook/sidecar/clients/stream/imd/server.h"
#include "hook/sidecar/clients/stream/publisher.h"

typedef struct tug_wrap_settings {
  bool given, to_origin;
  int compound, cell;
  const char *center;
} tug_wrap_settings;

/* What viewers and subscribers get besides positions, if the run has it. */
typedef struct tug_send_settings {
  bool given, energies, velocities, forces;
} tug_send_settings;

typedef struct tug_stream_settings {
  const char *select, *fit, *reference;
  const char *dcd, *xtc, *trr, *gro, *models, *xyz, *psf, *pdb;
  int64_t every;
  tug_wrap_settings wrap;
  tug_imd_settings imd;
  tug_publish_settings publish;
  tug_send_settings send;
} tug_stream_settings;

extern const tug_key tug_stream_keys[];
tug_status tug_stream_validate(const tug_schema *schema, const void *settings, tug_error *error);

/* The first of its trajectory files, with XYZ last; NULL if it has none. */
const char *tug_stream_first_file(const tug_stream_settings *settings);

/* Whether a selection depends on positions. */
tug_status tug_stream_is_dynamic(const char *text, bool *dynamic, tug_error *error);

#endif
