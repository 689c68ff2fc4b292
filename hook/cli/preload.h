/* A process has one C++ runtime, and ZeroMQ brings in the system's. A library from conda or a
 * module may need the newer one that it was built with, which serves ZeroMQ as well. */
#ifndef TUG_CLI_PRELOAD_H
#define TUG_CLI_PRELOAD_H

#include "hook/sidecar/config/config.h"

/* If a client's library needs a newer runtime, runs the command again with that runtime loaded
 * first, and does not return. A `live` sidecar also prepares for clients that `mdtug add` may
 * bring. Any fault is left for the client to report. */
void tug_preload(const tug_config *config, bool live, char *const *command_line);

#endif
