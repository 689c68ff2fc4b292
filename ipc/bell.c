#include "ipc/bell.h"

#include "hook/base/clock.h"

#include <linux/futex.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

void tug_bell_ring(tug_bell *bell) {
  atomic_fetch_add(&bell->rings, 1);
  if (atomic_load(&bell->sleeping))
    syscall(SYS_futex, &bell->rings, FUTEX_WAKE, 1, NULL, NULL, 0);
}

void tug_bell_wait(tug_bell *bell, uint32_t seen, double spin_s, double sleep_s) {
  for (double until = tug_now() + spin_s; tug_now() < until; sched_yield())
    if (tug_bell_read(bell) != seen)
      return;
  struct timespec limit = tug_duration(sleep_s);
  atomic_store(&bell->sleeping, 1);
  syscall(SYS_futex, &bell->rings, FUTEX_WAIT, seen, &limit, NULL, 0);
  atomic_store(&bell->sleeping, 0);
}
