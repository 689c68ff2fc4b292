#include "kernels/steering/backend.h"

#include "kernels/common/sum.cuh"

using namespace tug_each;

namespace {

using Scratch = SumScratch<TUG_MASTER_SUMS>;
static_assert(sizeof(Scratch) <= TUG_SCRATCH_BYTES);

__global__ void add_kernel(const __grid_constant__ tug_master_job job, Scratch *scratch) {
  Sums<TUG_MASTER_SUMS> total;
  auto term = [&](int32_t entry, double *sums) { tug_master_add(&job, entry, sums); };
  if (sum_over(job.entry_count, scratch, term, total))
    for (int i = 0; i < TUG_MASTER_SUMS; i++)
      job.sums[i] = total.value[i];
}

__global__ void tethers_kernel(const __grid_constant__ tug_tethers_job job, Scratch *scratch) {
  static_assert(int{TUG_TETHER_SUMS} <= int{TUG_MASTER_SUMS});
  Sums<TUG_TETHER_SUMS> total;
  auto term = [&](int32_t j, double *sums) { tug_tethers_pull(&job, j, sums); };
  if (sum_over(job.count, scratch, term, total))
    tug_tethers_settle(&job, total.value);
}

// A bias on mass centres weighs the atoms, settles on one force, and shares it out.
template <class Job> using Weigh = void(const Job *, int32_t, double *);
template <class Job> using Settle = void(const Job *, const double *, double *);
template <class Job> using Share = void(const Job *, int32_t, const double *);

__host__ __device__ void smd_settle(const tug_smd_job *job, const double *moment, double *force) {
  tug_pull pull = tug_smd_pull(job, moment);
  *job->result = pull;
  for (int c = 0; c < 3; c++)
    force[c] = pull.force[c];
}

// A lone block also shares out the force, which saves a launch.
template <class Job, Weigh<Job> weigh, Settle<Job> settle, Share<Job> share>
__global__ void pull_kernel(const __grid_constant__ Job job, Scratch *scratch) {
  Sums<3> moment;
  auto term = [&](int32_t j, double *sums) { weigh(&job, j, sums); };
  if (sum_over(job.count, scratch, term, moment))
    settle(&job, moment.value, scratch->force);
  if (gridDim.x > 1)
    return;
  __syncthreads();
  for (int32_t j = element(); j < job.count; j += threads)
    share(&job, j, scratch->force);
}

template <class Job, Share<Job> share>
__global__ void share_kernel(const __grid_constant__ Job job, const Scratch *scratch) {
  if (element() < job.count)
    share(&job, element(), scratch->force);
}

tug_status find(const tug_master_job *job, tug_queue queue, tug_error *error) {
  return launch<tug_master_job, tug_master_find>(job, job->entry_count, queue.stream, error);
}

tug_status copy(const tug_master_job *job, tug_queue queue, tug_error *error) {
  return launch<tug_master_job, tug_master_copy>(job, job->copy_count, queue.stream, error);
}

tug_status add(const tug_master_job *job, tug_queue queue, tug_error *error) {
  add_kernel<<<sum_blocks_for(job->entry_count), threads, 0,
               static_cast<cudaStream_t>(queue.stream)>>>(*job,
                                                          static_cast<Scratch *>(queue.scratch));
  return tug_cuda_check(cudaGetLastError(), "adding the clients' forces", error);
}

template <class Job, Weigh<Job> weigh, Settle<Job> settle, Share<Job> share>
tug_status pull(const Job *job, tug_queue queue, tug_error *error) {
  auto stream = static_cast<cudaStream_t>(queue.stream);
  auto *scratch = static_cast<Scratch *>(queue.scratch);
  int blocks = job->count <= 4 * threads ? 1 : sum_blocks_for(job->count);
  pull_kernel<Job, weigh, settle, share><<<blocks, threads, 0, stream>>>(*job, scratch);
  if (blocks > 1)
    share_kernel<Job, share><<<blocks_for(job->count), threads, 0, stream>>>(*job, scratch);
  return tug_cuda_check(cudaGetLastError(), "launching a bias on mass centres", error);
}

tug_status tethers(const tug_tethers_job *job, tug_queue queue, tug_error *error) {
  auto stream = static_cast<cudaStream_t>(queue.stream);
  auto *scratch = static_cast<Scratch *>(queue.scratch);
  tethers_kernel<<<sum_blocks_for(job->count), threads, 0, stream>>>(*job, scratch);
  return tug_cuda_check(cudaGetLastError(), "launching a restraint on each atom", error);
}

} // namespace

const tug_steering_kernels tug_steering_cuda = {
    find,
    copy,
    add,
    pull<tug_smd_job, tug_smd_weigh, smd_settle, tug_smd_share>,
    pull<tug_centers_job, tug_centers_weigh, tug_centers_settle, tug_centers_share>,
    tethers};
