/* One attachment to a live simulation, from the handshake to the last frame. */
#ifndef TUG_SESSION_SESSION_H
#define TUG_SESSION_SESSION_H

#include "hook/sidecar/config/config.h"
#include "hook/sidecar/session/supervision.h"

/* Runs until the simulation ends or `interrupted` is set, and then detaches. It waits up to
 * `wait_s` for the simulation to appear. `*structure` is a file's or NULL; it takes on what the
 * engine hands over, and the caller frees it. */
tug_status tug_attach(const tug_config *config, tug_structure **structure, double wait_s,
                      const _Atomic bool *interrupted, tug_error *error);

/* The same under `mdtug run`. It starts with the clients that its predecessor ended with. */
tug_status tug_attach_supervised(const tug_config *config, tug_structure **structure, double wait_s,
                                 const _Atomic bool *interrupted, tug_supervision *supervision,
                                 tug_error *error);

#endif
