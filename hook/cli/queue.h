/* Replicas on one machine: each is a job in a child process, and a given number run at a time. */
#ifndef TUG_CLI_QUEUE_H
#define TUG_CLI_QUEUE_H

#include "hook/cli/launcher.h"

typedef struct tug_queue_options {
  tug_share share;
  int jobs;                  /* how many run at a time */
  const char *log_prefix;    /* replica N's messages are added to PREFIX-N.out */
  char *const *command_line; /* our own */
  /* Runs in the child, and gives its exit status. No two at one time have the same `slot`. */
  int (*run)(const void *user, int replica, int slot);
  const void *user;
} tug_queue_options;

/* `exit_status` is that of the first replica that failed, or else 128 plus the signal that kept
 * some from starting, or else 0. The caller is as for tug_job_run. */
tug_status tug_queue_run(const tug_queue_options *options, int *exit_status, tug_error *error);

#endif
