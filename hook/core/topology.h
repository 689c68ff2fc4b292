/* Copies the engine's topology into a block that sidecars map. */
#ifndef TUG_CORE_TOPOLOGY_H
#define TUG_CORE_TOPOLOGY_H

#include "hook/core/hook_state.h"

tug_status tug_topology_publish(tug_hook *hook, tug_error *error);

#endif
