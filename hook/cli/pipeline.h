/* Takes frames through several stages at once, each on its own thread, in constant memory. */
#ifndef TUG_CLI_PIPELINE_H
#define TUG_CLI_PIPELINE_H

#include <mdtug/base.h>

typedef struct tug_snapshot {
  int64_t index; /* from 0 */
  double cell[9];
  float *xyz; /* planar */
} tug_snapshot;

typedef tug_status tug_stage(void *context, tug_snapshot *frame, tug_error *error);

enum { TUG_STAGES = 3 };

/* Each stage sees every frame, in order, after the stage before it. The first failure stops all,
 * and so does a caught signal. The last stage drives a progress bar. */
tug_status tug_pipeline_run(tug_stage *const stages[TUG_STAGES], void *context, int32_t atom_count,
                            int64_t frame_count, tug_error *error);

/* Between these two, SIGINT, SIGTERM and SIGHUP only stop the pipeline, so that the caller can
 * clean up. The second then dies of the signal, if one came. */
void tug_pipeline_catch_signals(void);
void tug_pipeline_pass_on_signal(void);

#endif
