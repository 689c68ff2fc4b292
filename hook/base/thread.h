#ifndef TUG_BASE_THREAD_H
#define TUG_BASE_THREAD_H

#include <mdtug/base.h>

#include <pthread.h>

/* Starts a thread that is fit to run inside someone else's program: it blocks every signal, which
 * leaves them to that program's own threads, and it has the numbers of the C locale. */
tug_status tug_thread_start(void *(*run)(void *), void *argument, pthread_t *thread,
                            tug_error *error);

#endif
