#include "kernels/exchange/backend.h"

#include "kernels/common/each.h"

#include <stdatomic.h>
#include <string.h>

static tug_status load(tug_error *error) {
  (void)error;
  return TUG_OK;
}

static tug_status locate(const tug_locate_job *job, void *stream, tug_error *error) {
  (void)stream, (void)error;
  memset(job->lookup.slot_of, -1, sizeof(int32_t) * (size_t)job->lookup.atom_count);
  for (int32_t slot = 0; slot < job->slot_count; slot++)
    tug_locate_slot(job, slot);
  for (int32_t j = 0; j < job->lookup.capacity; j++)
    tug_locate_entry(job, j);
  return TUG_OK;
}

static tug_status gather(const tug_gather_job *job, void *stream, tug_error *error) {
  (void)stream, (void)error;
  for (int32_t i = 0; i < tug_lookup_count(&job->lookup); i++)
    tug_gather_entry(job, i);
  atomic_store((_Atomic uint32_t *)job->ready, job->sequence);
  return TUG_OK;
}

static tug_status scatter(const tug_scatter_job *job, void *stream, tug_error *error) {
  (void)stream, (void)error;
  for (int32_t i = 0; i < tug_lookup_count(&job->lookup); i++) {
    int32_t j = tug_lookup_entry(&job->lookup, i);
    double force[3];
    tug_planar_get(job->bias, job->lookup.capacity, j, force);
    tug_scatter_entry(job, j, job->lookup.slots[j], force, job->decided);
  }
  return TUG_OK;
}

TUG_CPU_EACH(totals, tug_totals_job, void *, tug_lookup_count(&job->lookup), tug_totals_entry)

const tug_exchange_kernels tug_exchange_cpu = {load, locate, gather, scatter, totals};

const tug_exchange_kernels *tug_exchange_kernels_of(tug_space space) {
#if TUG_CUDA
  if (space == TUG_CUDA_DEVICE)
    return &tug_exchange_cuda;
#endif
  return space == TUG_HOST ? &tug_exchange_cpu : NULL;
}
