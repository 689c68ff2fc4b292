#include "backend.h"
#include "pairs.h"

#include <stdlib.h>
#include <string.h>

static tug_status cpu_open(void **stream, tug_error *error) {
  (void)error;
  *stream = NULL;
  return TUG_OK;
}

static void cpu_close(void *stream) {
  (void)stream;
}

static tug_status cpu_allocate(size_t bytes, void **memory, tug_error *error) {
  *memory = calloc(1, bytes);
  if (!*memory)
    FAIL(TUG_ERROR_RUNTIME, "cannot allocate %zu bytes", bytes);
  return TUG_OK;
}

static tug_status cpu_copy(void *stream, void *to, const void *from, size_t bytes,
                           tug_error *error) {
  (void)stream, (void)error;
  memcpy(to, from, bytes);
  return TUG_OK;
}

static void cpu_run(void *stream, atom_kernel which, const world *w, const domain *d,
                    int32_t count) {
  (void)stream;
  /* For a small system, waking the threads takes longer than these kernels do. */
#pragma omp parallel for if (count > (which == KICK ? 1000 : 20000))
  for (int32_t i = 0; i < count; i++)
    run_atom_kernel(which, w, d, i);
}

/* Compiled once for each vector width; the loader picks the widest that the processor has. */
#ifdef __x86_64__
__attribute__((target_clones("avx512f", "avx2", "default")))
#endif
static void
pair_forces(const world *w, const domain *d, int32_t slot) {
  pair_sums sums = {0};
  /* Most of water's sites have no Lennard-Jones term, and get a shorter loop of their own. */
  if (w->atoms[d->id[slot]].root_epsilon == 0)
    gather_pairs(w, d, slot, 0, true, &sums);
  else
    gather_pairs(w, d, slot, 0, false, &sums);
  store_pairs(d, slot, &sums);
}

static void cpu_pairs(void *stream, const world *w, const domain *d) {
  (void)stream;
  /* Dynamic, because the sidecar takes one of the cores for part of the time. */
#pragma omp parallel for schedule(dynamic, 64)
  for (int32_t slot = 0; slot < d->count; slot++)
    pair_forces(w, d, slot);
}

const backend cpu_backend = {"cpu", TUG_HOST, cpu_open, cpu_close, cpu_allocate,
                             free,  cpu_copy, cpu_run,  cpu_pairs};
