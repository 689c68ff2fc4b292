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

static tug_status smd(const tug_smd_job *job, tug_queue queue, tug_error *error) {
  (void)queue, (void)error;
  double moment[3] = {0};
  for (int32_t j = 0; j < job->count; j++)
    tug_smd_weigh(job, j, moment);
  tug_pull pull = tug_smd_pull(job, moment);
  for (int32_t j = 0; j < job->count; j++)
    tug_smd_share(job, j, pull.force);
  *job->result = pull;
  return TUG_OK;
}

static tug_status centers(const tug_centers_job *job, tug_queue queue, tug_error *error) {
  (void)queue, (void)error;
  double sum[3] = {0}, force[3];
  for (int32_t j = 0; j < job->count; j++)
    tug_centers_weigh(job, j, sum);
  tug_centers_settle(job, sum, force);
  for (int32_t j = 0; j < job->count; j++)
    tug_centers_share(job, j, force);
  return TUG_OK;
}

static tug_status tethers(const tug_tethers_job *job, tug_queue queue, tug_error *error) {
  (void)queue, (void)error;
  double sums[TUG_TETHER_SUMS] = {0};
  for (int32_t j = 0; j < job->count; j++)
    tug_tethers_pull(job, j, sums);
  tug_tethers_settle(job, sums);
  return TUG_OK;
}

const tug_steering_kernels tug_steering_cpu = {find, copy, add, smd, centers, tethers};

const tug_steering_kernels *tug_steering_kernels_of(tug_space space) {
#if TUG_CUDA
  if (space == TUG_CUDA_DEVICE)
    return &tug_steering_cuda;
#endif
  return space == TUG_HOST ? &tug_steering_cpu : NULL;
}
