/* Times a kernel beside a plain copy of the same number of bytes, on the back end under test. */
#ifndef TUG_BENCH_AGAINST_COPY_H
#define TUG_BENCH_AGAINST_COPY_H

#include <stddef.h>

typedef void bench_action(void *context);

/* Takes `cpu|cuda [ATOMS]`, prints the table's head, and returns the number of atoms. */
int bench_start(int argc, char **argv);

/* Queues a copy within the back end's memory; on the host, all threads share it. */
void bench_copy(void *to, const void *from, size_t bytes);

/* Prints one row: the median time of `run`, and its share of the copy's bandwidth. `bytes` counts
 * reads and writes. `reset` (may be NULL) comes before each run, and is not timed. */
void bench_report(const char *name, double bytes, bench_action *reset, bench_action *run,
                  void *context);

#endif
