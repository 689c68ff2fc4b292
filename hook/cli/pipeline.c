#include "hook/cli/pipeline.h"

#include "hook/base/error.h"
#include "hook/cli/progress.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

/* Small frames are handed on in batches, since waking a thread costs more than one of them. */
enum { BATCHES = TUG_PIPELINE_TASKS + 1, BATCH_BYTES = 1 << 19 };

typedef struct pipeline {
  tug_pipeline_task *const *tasks;
  void *context;
  int64_t frame_count, batch_frames;
  tug_pipeline_frame *ring; /* BATCHES * batch_frames */
  tug_progress progress;
  pthread_mutex_t lock; /* for the rest */
  pthread_cond_t changed;
  int64_t done[TUG_PIPELINE_TASKS]; /* frames */
  tug_status status;
  tug_error *error;
} pipeline;

typedef struct worker {
  pipeline *line;
  int task;
  pthread_t thread;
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

static void report(pipeline *line, int task, int64_t done, tug_status status,
                   const tug_error *error) {
  pthread_mutex_lock(&line->lock);
  line->done[task] = done;
  if (status != TUG_OK && line->status == TUG_OK)
    line->status = TUG_FAIL(line->error, status, "%s", error->message);
  pthread_cond_broadcast(&line->changed);
  pthread_mutex_unlock(&line->lock);
}

/* The first task waits for room in the ring, and the others for the task before. */
static bool await_turn(pipeline *line, int task, int64_t end) {
  const int64_t *awaited = &line->done[(task + TUG_PIPELINE_TASKS - 1) % TUG_PIPELINE_TASKS];
  int64_t lead = task == 0 ? BATCHES * line->batch_frames : 0;
  pthread_mutex_lock(&line->lock);
  while (line->status == TUG_OK && *awaited + lead < end)
    pthread_cond_wait(&line->changed, &line->lock);
  bool going = line->status == TUG_OK;
  pthread_mutex_unlock(&line->lock);
  return going;
}

static void *work(void *argument) {
  const worker *self = argument;
  pipeline *line = self->line;
  for (int64_t index = 0; index < line->frame_count;) {
    int64_t end = index + line->batch_frames;
    end = end < line->frame_count ? end : line->frame_count;
    if (!await_turn(line, self->task, end))
      break;
    tug_error error = {""};
    tug_status status = check_signal(&error);
    for (; index < end && status == TUG_OK; index++) {
      tug_pipeline_frame *frame = &line->ring[index % (BATCHES * line->batch_frames)];
      frame->index = index;
      status = line->tasks[self->task](line->context, frame, &error);
    }
    report(line, self->task, index, status, &error);
    if (self->task == TUG_PIPELINE_TASKS - 1 && status == TUG_OK)
      tug_progress_update(&line->progress, index);
  }
  return NULL;
}

static void run_workers(pipeline *line) {
  worker workers[TUG_PIPELINE_TASKS];
  int started = 0;
  for (; started < TUG_PIPELINE_TASKS; started++) {
    workers[started] = (worker){.line = line, .task = started};
    int failure = pthread_create(&workers[started].thread, NULL, work, &workers[started]);
    if (failure) {
      tug_error error;
      tug_error_format(&error, "cannot start a thread: %s", strerror(failure));
      report(line, started, 0, TUG_ERROR_RUNTIME, &error);
      break;
    }
  }
  while (started--)
    pthread_join(workers[started].thread, NULL);
}

tug_status tug_pipeline_run(tug_pipeline_task *const tasks[TUG_PIPELINE_TASKS], void *context,
                            int32_t atom_count, int64_t frame_count, tug_error *error) {
  size_t floats = 3 * (size_t)atom_count;
  pipeline line = {.tasks = tasks,
                   .context = context,
                   .frame_count = frame_count,
                   .batch_frames = 1 + (int64_t)(BATCH_BYTES / (sizeof(tug_pipeline_frame) +
                                                                floats * sizeof(float))),
                   .progress = tug_progress_start(frame_count),
                   .lock = PTHREAD_MUTEX_INITIALIZER,
                   .changed = PTHREAD_COND_INITIALIZER,
                   .error = error};
  size_t places = (size_t)(BATCHES * line.batch_frames);
  float *xyz = calloc(places, floats * sizeof *xyz);
  line.ring = calloc(places, sizeof *line.ring);
  if (xyz && line.ring) {
    for (size_t place = 0; place < places; place++)
      line.ring[place].xyz = xyz + place * floats;
    run_workers(&line);
    tug_progress_clear(&line.progress);
  } else {
    line.status = TUG_NO_MEMORY(error);
  }
  free(line.ring);
  free(xyz);
  return line.status == TUG_OK ? check_signal(error) : line.status;
}
