/* Takes frames through several tasks at once, each on its own thread, in constant memory. */
#ifndef TUG_CLI_PIPELINE_H
#define TUG_CLI_PIPELINE_H

#include <mdtug/base.h>

typedef struct tug_pipeline_frame {
  int64_t index; /* from 0 */
  double cell[9];
  float *xyz; /* planar */
} tug_pipeline_frame;

typedef tug_status tug_pipeline_task(void *context, tug_pipeline_frame *frame, tug_error *error);

enum { TUG_PIPELINE_TASKS = 3 };

/* Each task sees every frame, in order, after the task before it. The first failure stops all,
 * and so does a caught signal. The last task drives a progress bar. */
tug_status tug_pipeline_run(tug_pipeline_task *const tasks[TUG_PIPELINE_TASKS], void *context,
                            int32_t atom_count, int64_t frame_count, tug_error *error);

/* Between these two, SIGINT, SIGTERM and SIGHUP only stop the pipeline, so that the caller can
 * clean up. The second then dies of the signal, if one came. */
void tug_pipeline_catch_signals(void);
void tug_pipeline_pass_on_signal(void);

#endif
