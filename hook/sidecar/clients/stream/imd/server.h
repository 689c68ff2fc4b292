/* An IMD listener and its viewers, served by a thread of its own. */
#ifndef TUG_CLIENTS_STREAM_IMD_SERVER_H
#define TUG_CLIENTS_STREAM_IMD_SERVER_H

#include "hook/sidecar/clients/stream/imd/pushes.h"
#include "hook/sidecar/clients/stream/imd/wire.h"

/* The pace that the server sets. */
enum { TUG_IMD_PACE = 1 };

/* What a viewer's pause stops: the run, or only that viewer's frames. */
enum { TUG_IMD_PAUSE_AUTO, TUG_IMD_PAUSE_RUN, TUG_IMD_PAUSE_VIEWER };

typedef struct tug_imd_settings {
  bool given, wait, kill, forces;
  int pause;
  const char *host;
  int64_t port, version;
  double max_force, timeout_s;
} tug_imd_settings;

extern const tug_key tug_imd_keys[];
tug_status tug_imd_validate(const tug_imd_settings *settings, tug_error *error);

typedef struct tug_imd tug_imd;

/* All that it points to must outlive the server. */
typedef struct tug_imd_setup {
  const tug_imd_settings *settings;
  tug_imd_format format;
  tug_client *client;
  tug_run_control *run_control;
  tug_pushes *pushes; /* NULL if forces are not allowed */
  int64_t every;      /* for viewers that ask for no rate */
} tug_imd_setup;

/* Close `*opened` even if this fails. */
tug_status tug_imd_open(const tug_imd_setup *setup, tug_imd **opened, tug_error *error);
void tug_imd_close(tug_imd *server);

/* Whether any viewer is due a frame of this step. */
bool tug_imd_wants(tug_imd *server, int64_t step);

/* From one thread, with a frame in host memory. It blocks only with `wait`, while a viewer's queue
 * is full. */
void tug_imd_send(tug_imd *server, const tug_snapshot *snapshot);

/* Delivers the frames that are still queued, and says how many were sent and dropped. */
void tug_imd_finish(tug_imd *server);

/* These do not block. */
void tug_imd_set_every(tug_imd *server, int64_t every);
void tug_imd_describe(tug_imd *server, tug_report *report);

#endif
