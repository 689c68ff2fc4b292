/* A counter in shared memory that one thread can sleep on. Read it, test the condition that it
 * announces, then wait for it to differ from what was read. */
#ifndef TUG_IPC_BELL_H
#define TUG_IPC_BELL_H

#include <stdatomic.h>
#include <stdint.h>

typedef struct tug_bell {
  _Alignas(128) _Atomic uint32_t rings;
  _Atomic uint32_t sleeping;
} tug_bell;

/* Costs a system call only if the listener is asleep. */
void tug_bell_ring(tug_bell *bell);

static inline uint32_t tug_bell_read(tug_bell *bell) {
  return atomic_load(&bell->rings);
}

/* Spins for up to `spin_s`, then sleeps for up to `sleep_s`. */
void tug_bell_wait(tug_bell *bell, uint32_t seen, double spin_s, double sleep_s);

#endif
