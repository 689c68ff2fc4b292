/* The hook's lines in the engine's log. Writing one can block for any time, as on a full pipe. The
 * service thread is the watchdog and must never block, so it only queues its lines, and a thread
 * that starts with the first of them writes them. */
#ifndef TUG_CORE_LOG_H
#define TUG_CORE_LOG_H

#include <mdtug/hook.h>

#include <pthread.h>
#include <stdbool.h>

enum { TUG_LOG_QUEUE_LINES = 8 };

typedef struct tug_log_line {
  char text[700];
} tug_log_line;

typedef struct tug_hook_log {
  const char *name;
  void (*write)(void *user, const char *line); /* or NULL for stderr */
  void *user;
  pthread_mutex_t writing; /* held across a write, which keeps the lines in order */
  pthread_mutex_t mutex;   /* for the rest; never held across a write */
  pthread_cond_t changed;
  tug_log_line queue[TUG_LOG_QUEUE_LINES];
  unsigned queued, taken;
  pthread_t writer;
  bool has_writer, closing;
} tug_hook_log;

/* `name` must outlive the log. */
void tug_log_open(tug_hook_log *log, const char *name, const tug_hook_options *options);
void tug_log_close(tug_hook_log *log);

/* Writes what is queued, and then this line. Do not hold the hook's mutex. */
void tug_log_write(tug_hook_log *log, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Does not block. If the queue is full because the log is stuck, the oldest line is dropped. */
void tug_log_queue(tug_hook_log *log, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

#endif
