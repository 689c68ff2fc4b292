/* Takes frames through a series of stages on several threads, in constant memory. A thread keeps
 * its frames through all the stages, so that they stay in its cache. */
#ifndef TUG_CLI_REWRITE_PIPELINE_H
#define TUG_CLI_REWRITE_PIPELINE_H

#include "hook/molecule/formats/sequence.h"
#include "hook/molecule/formats/writer.h"

enum { TUG_PIPELINE_STAGES = 8, TUG_PIPELINE_THREADS = 9 }; /* at most */

typedef struct tug_pipeline_frame {
  int thread;
  tug_frame frame; /* its arrays are set anew before the first stage */
  /* For the stages. */
  tug_sequence_place place;
  int64_t number; /* in the output */
  int32_t first_not_finite;
  tug_draft draft;
} tug_pipeline_frame;

typedef struct tug_pipeline_stage {
  tug_status (*run)(void *context, tug_pipeline_frame *frame, tug_error *error);
  bool in_order; /* it sees one frame at a time, and every frame in turn */
} tug_pipeline_stage;

typedef struct tug_pipeline {
  tug_pipeline_stage stages[TUG_PIPELINE_STAGES];
  int stage_count, thread_count;
  void *context;
  int32_t atom_count;
  bool with_velocities, with_forces;
  int64_t frame_count;
} tug_pipeline;

/* How many threads suit this machine and frames of this size. */
int tug_pipeline_threads(int32_t atom_count);

/* A failure stops all, and so does a caught signal. The last stage, which is in order, drives a
 * progress bar. */
tug_status tug_pipeline_run(const tug_pipeline *pipeline, tug_error *error);

/* Between these two, SIGINT, SIGTERM and SIGHUP only stop the pipeline, so that the caller can
 * clean up. The second then dies of the signal, if one came. */
void tug_pipeline_catch_signals(void);
void tug_pipeline_pass_on_signal(void);

#endif
