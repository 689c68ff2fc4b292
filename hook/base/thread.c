#include "hook/base/thread.h"

#include "hook/base/error.h"
#include "hook/base/numeric_locale.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>

typedef struct task {
  void *(*run)(void *);
  void *argument;
} task;

static void *run_task(void *allocated) {
  task mine = *(task *)allocated;
  free(allocated);
  locale_t previous = tug_numeric_locale_enter();
  void *result = mine.run(mine.argument);
  tug_numeric_locale_leave(previous);
  return result;
}

tug_status tug_thread_start(void *(*run)(void *), void *argument, pthread_t *thread,
                            tug_error *error) {
  task *theirs = malloc(sizeof *theirs);
  if (!theirs)
    return TUG_NO_MEMORY(error);
  *theirs = (task){run, argument};
  /* A thread inherits its creator's mask, so no signal can reach it before it has set its own. */
  sigset_t all, callers;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &callers);
  int failure = pthread_create(thread, NULL, run_task, theirs);
  pthread_sigmask(SIG_SETMASK, &callers, NULL);
  if (!failure)
    return TUG_OK;
  free(theirs);
  return TUG_FAIL(error, TUG_ERROR_RUNTIME, "cannot start a thread: %s", strerror(failure));
}
