/* A running simulation: the model's atoms, dealt out to domains in a back end's memory. */
#ifndef ENGINE_ENGINE_H
#define ENGINE_ENGINE_H

#include "backend.h"
#include "options.h"

#include <mdtug/hook.h>

enum { MIGRATE_EVERY = 100 };

typedef struct engine {
  model *model; /* its step and states are as old as the last engine_download */
  const backend *backend;
  void *stream;
  tug_hook *hook;
  tug_binner *binner;
  tug_constraints *constraints;

  world world;
  void *world_block;
  energies *host_energy;

  int32_t domain_count;
  domain domains[MOST_DOMAINS];
  void *domain_blocks[MOST_DOMAINS];
  tug_binner *host_binner;
  domain mirror; /* one domain's worth of host memory, laid out like the others */
  void *mirror_block;
  size_t moving_bytes; /* the start of a domain's block: what migrates */
} engine;

/* setup.c. The model must outlive the engine. Destroy the engine whatever the result. */
tug_status engine_create(const options *o, model *m, engine *e, tug_error *error);
void engine_destroy(engine *e);

/* dynamics.c. A step is forces, kick, drift. */
tug_status engine_forces(engine *e, tug_error *error);
tug_status engine_kick(engine *e, tug_error *error);
tug_status engine_drift(engine *e, tug_error *error);
/* After the kick. Blocks. */
tug_status engine_measure(engine *e, energies *sum, double *kelvin, tug_error *error);
/* The same before the kick, with the kinetic energy of half a step earlier. */
tug_status engine_measure_early(engine *e, energies *sum, double *kelvin, tug_error *error);
/* Fails if work that has finished found the run blown up. Does not block. */
tug_status engine_check(engine *e, tug_error *error);
/* Takes a new model from its lattice to a liquid at step 0, without the sidecar. */
tug_status engine_relax(engine *e, tug_error *error);

/* domains.c. These block. */
tug_status engine_upload(engine *e, tug_error *error);
tug_status engine_download(engine *e, tug_error *error);
/* Wraps each group into the box, and deals the groups out again. */
tug_status engine_migrate(engine *e, tug_error *error);

#endif
