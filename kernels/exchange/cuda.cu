#include "kernels/exchange/backend.h"

#include "kernels/common/each.cuh"

#include <initializer_list>

using namespace tug_each;

namespace {

__global__ void gather_kernel(const __grid_constant__ tug_gather_job job) {
  if (element() < tug_lookup_count(&job.lookup))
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
  int32_t j = -1, slot = -1;
  double force[3] = {0, 0, 0};
  if (element() < tug_lookup_count(&job.lookup)) {
    j = tug_lookup_entry(&job.lookup, element());
    slot = job.lookup.slots[j];
  }
  if (slot >= 0)
    tug_planar_get(job.bias, job.lookup.capacity, j, force);
  if (threadIdx.x == 0)
    verdict = verdict_of(job);
  __syncthreads();
  if (j >= 0)
    tug_scatter_entry(&job, j, slot, force, verdict);
}

template <class Kernel> cudaError_t load_one(Kernel *function) {
  cudaFuncAttributes attributes;
  return cudaFuncGetAttributes(&attributes, function);
}

tug_status load(tug_error *error) {
  for (cudaError_t result : {load_one(gather_kernel), load_one(scatter_kernel),
                             load_one(kernel<tug_locate_job, tug_locate_slot>),
                             load_one(kernel<tug_locate_job, tug_locate_entry>),
                             load_one(kernel<tug_totals_job, tug_totals_entry>)})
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
  gather_kernel<<<blocks_for(tug_lookup_count(&job->lookup)), threads, 0,
                  static_cast<cudaStream_t>(stream)>>>(*job);
  return tug_cuda_check(cudaGetLastError(), "gathering the mailbox", error);
}

tug_status scatter(const tug_scatter_job *job, void *stream, tug_error *error) {
  scatter_kernel<<<blocks_for(tug_lookup_count(&job->lookup)), threads, 0,
                   static_cast<cudaStream_t>(stream)>>>(*job);
  return tug_cuda_check(cudaGetLastError(), "adding the bias", error);
}

tug_status totals(const tug_totals_job *job, void *stream, tug_error *error) {
  return launch<tug_totals_job, tug_totals_entry>(job, tug_lookup_count(&job->lookup), stream,
                                                  error);
}

} // namespace

const tug_exchange_kernels tug_exchange_cuda = {load, locate, gather, scatter, totals};
