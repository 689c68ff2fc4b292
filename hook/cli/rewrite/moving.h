/* A command's periodic-boundary operation, for the threads of a pipeline. */
#ifndef TUG_CLI_REWRITE_MOVING_H
#define TUG_CLI_REWRITE_MOVING_H

#include "hook/cli/rewrite/pipeline.h"
#include "hook/cli/rewrite/rewrite.h"

/* Start it zeroed. */
typedef struct tug_moving {
  const tug_rewriting *request;
  bool follows;  /* it needs every frame, also those that are not written */
  bool in_order; /* there is one plan, which takes the frames in turn */
  tug_pbc *plans[TUG_PIPELINE_THREADS];
  void *device_xyz;
} tug_moving;

/* `used` marks the atoms whose positions matter afterwards. Compounds that have none of them are
 * left where they are, and all atoms that the operation reads are marked too. */
tug_status tug_moving_prepare(tug_moving *moving, const tug_rewriting *request,
                              tug_wrapping wrapping, tug_structure *structure, bool *used,
                              int threads, tug_error *error);

/* Only the first `needed` atoms of the frame matter. */
tug_status tug_moving_apply(tug_moving *moving, int thread, tug_frame *frame, int32_t needed,
                            tug_error *error);
void tug_moving_destroy(tug_moving *moving);

#endif
