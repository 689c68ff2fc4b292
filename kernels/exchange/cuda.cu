#include "kernels/exchange/backend.h"

#include "kernels/common/sum.cuh"

#include <initializer_list>

using namespace tug_each;

namespace {

__global__ void gather_kernel(const __grid_constant__ tug_gather_job job) {
  if (element() < job.lookup.capacity)
    tug_gather_entry(&job, element());
  __syncthreads();
  if (threadIdx.x != 0)
    return;
  // A fence is cumulative: it also orders the writes that the barrier has made visible here.
  __threadfence_system();
  if (!arrives_last(job.tickets))
    return;
  if (gridDim.x > 1)
    __threadfence_system();
  *static_cast<volatile uint32_t *>(job.ready) = job.sequence;
}

// With a volatile pointer here, nvcc 13.0 can load `decided` from a false address.
__device__ uint32_t verdict_of(const tug_scatter_job &job) {
  uint32_t verdict = job.decided;
  if (!verdict)
    verdict = __ldcv(job.verdict);
  return verdict;
}

// The force is fetched before the verdict is known, so that the two cross the bus together.
__global__ void scatter_kernel(const __grid_constant__ tug_scatter_job job) {
  __shared__ uint32_t verdict;
  int32_t j = element(), slot = -1;
  double force[3] = {0, 0, 0};
  if (j < job.lookup.capacity)
    slot = job.lookup.slots[j];
  if (slot >= 0)
    tug_planar_get(job.bias, job.lookup.capacity, j, force);
  if (threadIdx.x == 0)
    verdict = verdict_of(job);
  __syncthreads();
  if (j < job.lookup.capacity)
    tug_scatter_entry(&job, j, slot, force, verdict);
}

using CenterScratch = SumScratch<TUG_CENTER_SUMS>;
static_assert(sizeof(CenterScratch) <= TUG_CONDENSE_SCRATCH_BYTES);

// Each row of blocks sums one centre.
__global__ void condense_kernel(const __grid_constant__ tug_condense_job job) {
  auto center = static_cast<int32_t>(blockIdx.y);
  auto term = [&](int32_t j, double *sums) { tug_condense_entry(&job, center, j, sums); };
  Sums<TUG_CENTER_SUMS> total;
  if (!sum_over(job.gather.lookup.capacity, static_cast<CenterScratch *>(job.scratch) + center,
                term, total))
    return;
  for (int i = 0; i < TUG_CENTER_SUMS; i++)
    job.sums[center * TUG_CENTER_SUMS + i] = total.value[i];
  __threadfence_system();
  if (gridDim.y > 1) {
    if (atomicInc(job.gather.tickets, gridDim.y - 1) != gridDim.y - 1)
      return;
    __threadfence_system();
  }
  *static_cast<volatile uint32_t *>(job.gather.ready) = job.gather.sequence;
}

// Each block may have to fetch the forces over the bus, so there are few blocks.
__global__ void spread_kernel(const __grid_constant__ tug_spread_job job) {
  __shared__ double forces[3 * TUG_CONDENSE_MOST_CENTERS];
  __shared__ uint32_t verdict;
  if (static_cast<int32_t>(threadIdx.x) < 3 * job.centers.count)
    forces[threadIdx.x] =
        job.scatter.decided ? job.forces[threadIdx.x] : job.scatter.bias[threadIdx.x];
  if (threadIdx.x == threads - 1)
    verdict = verdict_of(job.scatter);
  __syncthreads();
  for (int32_t j = element(); j < job.scatter.lookup.capacity;
       j += static_cast<int32_t>(gridDim.x) * threads)
    tug_spread_entry(&job, j, forces, verdict);
}

template <class Kernel> cudaError_t load_one(Kernel *function) {
  cudaFuncAttributes attributes;
  return cudaFuncGetAttributes(&attributes, function);
}

tug_status load(tug_error *error) {
  for (cudaError_t result :
       {load_one(gather_kernel), load_one(scatter_kernel), load_one(condense_kernel),
        load_one(spread_kernel), load_one(kernel<tug_locate_job, tug_locate_slot>),
        load_one(kernel<tug_locate_job, tug_locate_entry>),
        load_one(kernel<tug_totals_job, tug_totals_entry>),
        load_one(kernel<tug_snapshot_job, tug_snapshot_slot>)})
    TUG_TRY(tug_cuda_check(result, "loading the hook's kernels", error));
  return TUG_OK;
}

tug_status locate(const tug_locate_job *job, void *stream, tug_error *error) {
  TUG_CUDA_TRY(cudaMemsetAsync(job->lookup.slot_of, -1, sizeof(int32_t) * job->lookup.atom_count,
                               static_cast<cudaStream_t>(stream)));
  TUG_TRY((launch<tug_locate_job, tug_locate_slot>(job, job->slot_count, stream, error)));
  return launch<tug_locate_job, tug_locate_entry>(job, job->lookup.capacity, stream, error);
}

tug_status gather(const tug_gather_job *job, void *stream, tug_error *error) {
  gather_kernel<<<blocks_for(job->lookup.capacity), threads, 0,
                  static_cast<cudaStream_t>(stream)>>>(*job);
  return tug_cuda_check(cudaGetLastError(), "gathering the mailbox", error);
}

tug_status scatter(const tug_scatter_job *job, void *stream, tug_error *error) {
  scatter_kernel<<<blocks_for(job->lookup.capacity), threads, 0,
                   static_cast<cudaStream_t>(stream)>>>(*job);
  return tug_cuda_check(cudaGetLastError(), "adding the bias", error);
}

tug_status condense(const tug_condense_job *job, void *stream, tug_error *error) {
  dim3 blocks(sum_blocks_for(job->gather.lookup.capacity), job->centers.count);
  condense_kernel<<<blocks, threads, 0, static_cast<cudaStream_t>(stream)>>>(*job);
  return tug_cuda_check(cudaGetLastError(), "summing the centres", error);
}

tug_status spread(const tug_spread_job *job, void *stream, tug_error *error) {
  spread_kernel<<<sum_blocks_for(job->scatter.lookup.capacity), threads, 0,
                  static_cast<cudaStream_t>(stream)>>>(*job);
  return tug_cuda_check(cudaGetLastError(), "spreading the bias", error);
}

tug_status totals(const tug_totals_job *job, void *stream, tug_error *error) {
  return launch<tug_totals_job, tug_totals_entry>(job, job->lookup.capacity, stream, error);
}

tug_status snapshot(const tug_snapshot_job *job, void *stream, tug_error *error) {
  return launch<tug_snapshot_job, tug_snapshot_slot>(job, job->slot_count, stream, error);
}

} // namespace

const tug_exchange_kernels tug_exchange_cuda = {load,   locate,   gather,   scatter,
                                                totals, snapshot, condense, spread};
