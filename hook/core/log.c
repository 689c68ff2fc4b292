#include "hook/core/log.h"

#include "hook/base/numeric_locale.h"
#include "hook/base/thread.h"

#include <stdarg.h>
#include <stdio.h>

__attribute__((format(printf, 2, 0))) static tug_log_line
format_line(const tug_hook_log *log, const char *format, va_list arguments) {
  tug_log_line line;
  int used = snprintf(line.text, sizeof line.text, "mdtug hook '%s': ", log->name);
  locale_t previous = tug_numeric_locale_enter();
  vsnprintf(line.text + used, sizeof line.text - (size_t)used, format, arguments);
  tug_numeric_locale_leave(previous);
  return line;
}

static void write_line(const tug_hook_log *log, const tug_log_line *line) {
  if (log->write)
    log->write(log->user, line->text);
  else
    fprintf(stderr, "%s\n", line->text);
}

static bool take_line(tug_hook_log *log, tug_log_line *line) {
  pthread_mutex_lock(&log->mutex);
  bool found = log->taken != log->queued;
  if (found)
    *line = log->queue[log->taken++ % TUG_LOG_QUEUE_LINES];
  pthread_mutex_unlock(&log->mutex);
  return found;
}

/* `last` may be NULL. */
static void write_queue_then(tug_hook_log *log, const tug_log_line *last) {
  pthread_mutex_lock(&log->writing);
  for (tug_log_line line; take_line(log, &line);)
    write_line(log, &line);
  if (last)
    write_line(log, last);
  pthread_mutex_unlock(&log->writing);
}

static void *run_writer(void *argument) {
  tug_hook_log *log = argument;
  for (bool closing = false; !closing;) {
    write_queue_then(log, NULL);
    pthread_mutex_lock(&log->mutex);
    while (log->taken == log->queued && !log->closing)
      pthread_cond_wait(&log->changed, &log->mutex);
    closing = log->closing;
    pthread_mutex_unlock(&log->mutex);
  }
  return NULL;
}

void tug_log_open(tug_hook_log *log, const char *name, const tug_hook_options *options) {
  *log = (tug_hook_log){.name = name, .write = options->log, .user = options->log_user};
  pthread_mutex_init(&log->writing, NULL);
  pthread_mutex_init(&log->mutex, NULL);
  pthread_cond_init(&log->changed, NULL);
}

void tug_log_close(tug_hook_log *log) {
  pthread_mutex_lock(&log->mutex);
  log->closing = true;
  pthread_cond_signal(&log->changed);
  pthread_mutex_unlock(&log->mutex);
  if (log->has_writer)
    pthread_join(log->writer, NULL);
  write_queue_then(log, NULL);
  pthread_cond_destroy(&log->changed);
  pthread_mutex_destroy(&log->mutex);
  pthread_mutex_destroy(&log->writing);
}

void tug_log_write(tug_hook_log *log, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  tug_log_line line = format_line(log, format, arguments);
  va_end(arguments);
  write_queue_then(log, &line);
}

void tug_log_queue(tug_hook_log *log, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  tug_log_line line = format_line(log, format, arguments);
  va_end(arguments);
  pthread_mutex_lock(&log->mutex);
  if (log->queued - log->taken == TUG_LOG_QUEUE_LINES)
    log->taken++;
  log->queue[log->queued++ % TUG_LOG_QUEUE_LINES] = line;
  /* If no thread can be started, the line waits for the next that the engine's thread writes. */
  if (!log->has_writer)
    log->has_writer = tug_thread_start(run_writer, log, &log->writer, NULL) == TUG_OK;
  pthread_cond_signal(&log->changed);
  pthread_mutex_unlock(&log->mutex);
}
