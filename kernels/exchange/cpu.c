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
  for (int32_t j = 0; j < job->lookup.capacity; j++)
    tug_gather_entry(job, j);
  atomic_store((_Atomic uint32_t *)job->ready, job->sequence);
  return TUG_OK;
}

static tug_status scatter(const tug_scatter_job *job, void *stream, tug_error *error) {
  (void)stream, (void)error;
  for (int32_t j = 0; j < job->lookup.capacity; j++) {
    double force[3];
    tug_planar_get(job->bias, job->lookup.capacity, j, force);
    tug_scatter_entry(job, j, job->lookup.slots[j], force, job->decided);
  }
  return TUG_OK;
}

static tug_status condense(const tug_condense_job *job, void *stream, tug_error *error) {
  (void)stream, (void)error;
  for (int32_t g = 0; g < job->centers.count; g++) {
    double sums[TUG_CENTER_SUMS] = {0};
    for (int32_t j = 0; j < job->gather.lookup.capacity; j++)
      tug_condense_entry(job, g, j, sums);
    memcpy(&job->sums[(ptrdiff_t)g * TUG_CENTER_SUMS], sums, sizeof sums);
  }
  atomic_store((_Atomic uint32_t *)job->gather.ready, job->gather.sequence);
  return TUG_OK;
}

static tug_status spread(const tug_spread_job *job, void *stream, tug_error *error) {
  (void)stream, (void)error;
  for (int32_t j = 0; j < job->scatter.lookup.capacity; j++)
    tug_spread_entry(job, j, job->forces, job->scatter.decided);
  return TUG_OK;
}

TUG_CPU_EACH(totals, tug_totals_job, void *, job->lookup.capacity, tug_totals_entry)
TUG_CPU_EACH(snapshot, tug_snapshot_job, void *, job->slot_count, tug_snapshot_slot)

const tug_exchange_kernels tug_exchange_cpu = {load,   locate,   gather,   scatter,
                                               totals, snapshot, condense, spread};

const tug_exchange_kernels *tug_exchange_kernels_of(tug_space space) {
#if TUG_CUDA
  if (space == TUG_CUDA_DEVICE)
    return &tug_exchange_cuda;
#endif
  return space == TUG_HOST ? &tug_exchange_cpu : NULL;
}
