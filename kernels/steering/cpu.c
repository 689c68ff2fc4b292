#include "kernels/steering/backend.h"

#include "kernels/common/each.h"

#include <string.h>

TUG_CPU_EACH(find, tug_master_job, tug_queue, job->entry_count, tug_master_find)
TUG_CPU_EACH(copy, tug_master_job, tug_queue, job->copy_count, tug_master_copy)
TUG_CPU_EACH(stage, tug_master_job, tug_queue, job->entry_count, tug_master_stage)

static tug_status add(const tug_master_job *job, tug_queue queue, tug_error *error) {
  (void)queue, (void)error;
  double sums[TUG_MASTER_SUMS] = {0};
  for (int32_t i = 0; i < job->entry_count; i++)
    tug_master_add(job, i, sums);
  memcpy(job->sums, sums, sizeof sums);
  return TUG_OK;
}

const tug_steering_kernels tug_steering_cpu = {find, copy, add, stage, NULL};

const tug_steering_kernels *tug_steering_kernels_of(tug_space space) {
#if TUG_CUDA
  if (space == TUG_CUDA_DEVICE)
    return &tug_steering_cuda;
#endif
  return space == TUG_HOST ? &tug_steering_cpu : NULL;
}
