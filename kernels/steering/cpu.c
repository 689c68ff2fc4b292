#include "kernels/steering/backend.h"

#include "kernels/common/each.h"

#include <string.h>

TUG_CPU_EACH(find, tug_master_job, tug_queue, job->entry_count, tug_master_find)
TUG_CPU_EACH(copy, tug_master_job, tug_queue, job->copy_count, tug_master_copy)

static tug_status add(const tug_master_job *job, tug_queue queue, tug_error *error) {
  (void)queue, (void)error;
  double sums[TUG_MASTER_SUMS] = {0};
  for (int32_t entry = 0; entry < job->entry_count; entry++)
    tug_master_add(job, entry, sums);
  memcpy(job->sums, sums, sizeof sums);
  return TUG_OK;
}

static tug_status centers(const tug_master_job *job, tug_queue queue, tug_error *error) {
  (void)queue, (void)error;
  const int32_t *offsets = job->centers.center_offsets;
  for (ptrdiff_t g = 0; g < job->centers.count; g++) {
    double center[3] = {0};
    for (int32_t i = offsets[g]; i < offsets[g + 1]; i++)
      tug_master_weigh(job, i, center);
    memcpy(&job->centers.positions[3 * g], center, sizeof center);
  }
  return TUG_OK;
}

static tug_status springs(const tug_springs_job *job, tug_queue queue, tug_error *error) {
  (void)queue, (void)error;
  double sums[TUG_SPRINGS_SUMS] = {0};
  for (int32_t j = 0; j < job->count; j++)
    tug_springs_pull(job, j, sums);
  memcpy(job->sums, sums, sizeof sums);
  return TUG_OK;
}

const tug_steering_kernels tug_steering_cpu = {find, copy, add, centers, springs};

const tug_steering_kernels *tug_steering_kernels_of(tug_space space) {
#if TUG_CUDA
  if (space == TUG_CUDA_DEVICE)
    return &tug_steering_cuda;
#endif
  return space == TUG_HOST ? &tug_steering_cpu : NULL;
}
