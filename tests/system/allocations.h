/* Linking allocations.c counts the process's heap allocations, in all threads and libraries. */
#ifndef TUG_TEST_ALLOCATIONS_H
#define TUG_TEST_ALLOCATIONS_H

/* ZeroMQ's queues allocate until they have a spare chunk, after 256 messages. */
enum { WARM_STEPS = 600, COUNTED_STEPS = 600 };

long allocation_count(void);

#endif
