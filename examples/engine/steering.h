/* The engine's side of mdtug. Every call to the hook is in steering.c. */
#ifndef ENGINE_STEERING_H
#define ENGINE_STEERING_H

#include "engine.h"

/* Once. */
tug_status steering_start(engine *e, const char *name, double wait_s, tug_error *error);
tug_status steering_allocate(engine *e, size_t bytes, void **memory, tug_error *error);
tug_status steering_describe(engine *e, int32_t index, tug_error *error);
void steering_stop(engine *e);

/* Whenever a domain's atoms have changed slots. */
tug_status steering_reorder(engine *e, int32_t index, tug_error *error);

/* Each step, in place of engine_forces. Ask for the energy only when it is needed: on a GPU, that
 * blocks until the sidecar has answered. */
tug_status steering_forces(engine *e, double *bias_energy, tug_error *error);

#endif
