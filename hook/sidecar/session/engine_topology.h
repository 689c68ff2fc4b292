/* The structure of a live simulation: what its engine hands over, and what a file adds. */
#ifndef TUG_SESSION_ENGINE_TOPOLOGY_H
#define TUG_SESSION_ENGINE_TOPOLOGY_H

#include "hook/molecule/model/structure.h"
#include "ipc/block.h"

/* `*structure` is the file's, or NULL. Its names stand; the engine's masses, charges and bonds,
 * which are what is being simulated, replace the file's. */
tug_status tug_engine_topology_merge(const tug_folder *folder, const tug_description *engine,
                                     tug_structure **structure, tug_error *error);

#endif
