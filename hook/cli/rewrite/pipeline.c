#include "hook/cli/rewrite/pipeline.h"

#include "hook/base/error.h"
#include "hook/cli/progress.h"

#include <omp.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

/* Small frames are handed on in batches, since waking a thread costs more than one of them. */
enum { BATCH_BYTES = 1 << 19, MOST_IN_BATCH = 64 };

/* A thread has a frame, its bytes and a periodic-boundary plan. */
static const double THREAD_BYTES_PER_ATOM = 64, MOST_BYTES = 2e9;

typedef struct line {
  const tug_pipeline *pipeline;
  int64_t batch_frames;
  tug_progress progress;
  pthread_mutex_t lock; /* for the rest */
  pthread_cond_t changed;
  int64_t done[TUG_PIPELINE_STAGES]; /* frames, of the stages that go in order */
  tug_status status;
  tug_error *error;
} line;

typedef struct worker {
  line *shared;
  int number;
  pthread_t thread;
  float *arrays;
  tug_pipeline_frame frames[MOST_IN_BATCH];
} worker;

static atomic_int caught_signal;

static void catch_signal(int number) {
  caught_signal = number;
}

/* A signal that the parent chose to ignore, as nohup does, stays ignored. */
void tug_pipeline_catch_signals(void) {
  const int numbers[] = {SIGINT, SIGTERM, SIGHUP};
  for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++)
    if (signal(numbers[i], catch_signal) == SIG_IGN)
      signal(numbers[i], SIG_IGN);
}

void tug_pipeline_pass_on_signal(void) {
  if (caught_signal) {
    signal(caught_signal, SIG_DFL);
    raise(caught_signal);
  }
}

static tug_status check_signal(tug_error *error) {
  return caught_signal ? TUG_FAIL(error, TUG_ERROR_RUNTIME, "interrupted") : TUG_OK;
}

/* One more than there are cores, since a thread often waits for its turn or for the disk. */
int tug_pipeline_threads(int32_t atom_count) {
  double affordable = fmax(MOST_BYTES / (THREAD_BYTES_PER_ATOM * atom_count), 2);
  return (int)fmin(fmin(omp_get_max_threads() + 1, TUG_PIPELINE_THREADS), affordable);
}

static void report(line *shared, int stage, int64_t done, tug_status status,
                   const tug_error *error) {
  pthread_mutex_lock(&shared->lock);
  shared->done[stage] = done;
  if (status != TUG_OK && shared->status == TUG_OK)
    shared->status = TUG_FAIL(shared->error, status, "%s", error->message);
  pthread_cond_broadcast(&shared->changed);
  pthread_mutex_unlock(&shared->lock);
}

static bool await_turn(line *shared, int stage, int64_t first) {
  pthread_mutex_lock(&shared->lock);
  while (shared->status == TUG_OK && shared->done[stage] < first)
    pthread_cond_wait(&shared->changed, &shared->lock);
  bool going = shared->status == TUG_OK;
  pthread_mutex_unlock(&shared->lock);
  return going;
}

static size_t floats_per_frame(const tug_pipeline *pipeline) {
  return 3 * (size_t)pipeline->atom_count *
         (size_t)(1 + pipeline->with_velocities + pipeline->with_forces);
}

static void lay_out(worker *self, int64_t count) {
  const tug_pipeline *pipeline = self->shared->pipeline;
  size_t array = 3 * (size_t)pipeline->atom_count;
  for (int64_t i = 0; i < count; i++) {
    float *xyz = self->arrays + (size_t)i * floats_per_frame(pipeline);
    self->frames[i].thread = self->number;
    self->frames[i].frame = (tug_frame){
        .atom_count = pipeline->atom_count,
        .xyz = xyz,
        .velocities = pipeline->with_velocities ? xyz + array : NULL,
        .forces = pipeline->with_forces ? xyz + array * (1 + pipeline->with_velocities) : NULL};
  }
}

static bool take_batch(worker *self, int64_t first, int64_t count) {
  line *shared = self->shared;
  const tug_pipeline *pipeline = shared->pipeline;
  lay_out(self, count);
  for (int s = 0; s < pipeline->stage_count; s++) {
    const tug_pipeline_stage *stage = &pipeline->stages[s];
    if (stage->in_order && !await_turn(shared, s, first))
      return false;
    tug_error error = {""};
    tug_status status = check_signal(&error);
    for (int64_t i = 0; i < count && status == TUG_OK; i++)
      status = stage->run(pipeline->context, &self->frames[i], &error);
    if (s == pipeline->stage_count - 1 && status == TUG_OK)
      tug_progress_update(&shared->progress, first + count);
    if (stage->in_order || status != TUG_OK)
      report(shared, s, first + count, status, &error);
    if (status != TUG_OK)
      return false;
  }
  return true;
}

static void *work(void *argument) {
  worker *self = argument;
  const tug_pipeline *pipeline = self->shared->pipeline;
  int64_t batch = self->shared->batch_frames, end = pipeline->frame_count;
  for (int64_t first = self->number * batch;
       first < end && take_batch(self, first, end - first < batch ? end - first : batch);)
    first += pipeline->thread_count * batch;
  return NULL;
}

static tug_status start_worker(worker *self, tug_error *error) {
  self->arrays = calloc((size_t)self->shared->batch_frames,
                        floats_per_frame(self->shared->pipeline) * sizeof(float));
  if (!self->arrays)
    return TUG_NO_MEMORY(error);
  int failure = pthread_create(&self->thread, NULL, work, self);
  return failure
             ? TUG_FAIL(error, TUG_ERROR_RUNTIME, "cannot start a thread: %s", strerror(failure))
             : TUG_OK;
}

tug_status tug_pipeline_run(const tug_pipeline *pipeline, tug_error *error) {
  size_t fitting = 1 + BATCH_BYTES / (floats_per_frame(pipeline) * sizeof(float));
  line shared = {.pipeline = pipeline,
                 .batch_frames = fitting < MOST_IN_BATCH ? (int64_t)fitting : MOST_IN_BATCH,
                 .progress = tug_progress_start(pipeline->frame_count),
                 .lock = PTHREAD_MUTEX_INITIALIZER,
                 .changed = PTHREAD_COND_INITIALIZER,
                 .error = error};
  worker workers[TUG_PIPELINE_THREADS] = {0};
  int started = 0;
  for (; started < pipeline->thread_count; started++) {
    workers[started].shared = &shared;
    workers[started].number = started;
    tug_error failure;
    tug_status status = start_worker(&workers[started], &failure);
    if (status != TUG_OK) {
      report(&shared, 0, 0, status, &failure);
      break;
    }
  }
  for (int w = 0; w < TUG_PIPELINE_THREADS; w++) {
    if (w < started)
      pthread_join(workers[w].thread, NULL);
    for (int i = 0; i < MOST_IN_BATCH; i++)
      tug_draft_free(&workers[w].frames[i].draft);
    free(workers[w].arrays);
  }
  tug_progress_clear(&shared.progress);
  return shared.status == TUG_OK ? check_signal(error) : shared.status;
}
