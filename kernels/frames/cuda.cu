#include "kernels/frames/backend.h"

#include "kernels/common/each.cuh"

#include <algorithm>

using namespace tug_each;

namespace {

// Each block ends with a fence and a ticket, so there are no more than a large GPU runs at once.
constexpr int most_blocks = 1024;

// The last block sets the ready word, which saves the stream a second operation for each frame.
__global__ void snapshot_kernel(const __grid_constant__ tug_snapshot_job job) {
  for (int64_t slot = element(); slot < job.slot_count; slot += int64_t{gridDim.x} * threads)
    tug_snapshot_slot(&job, static_cast<int32_t>(slot));
  __syncthreads();
  if (threadIdx.x != 0)
    return;
  // A fence is cumulative: it also orders the writes that the barrier has made visible here.
  if (job.on_host)
    __threadfence_system();
  else
    __threadfence();
  if (!arrives_last(job.tickets))
    return;
  __threadfence_system();
  *static_cast<volatile uint32_t *>(job.ready) = job.sequence;
}

tug_status load(tug_error *error) {
  cudaFuncAttributes attributes;
  return tug_cuda_check(cudaFuncGetAttributes(&attributes, snapshot_kernel),
                        "loading the hook's kernels", error);
}

tug_status snapshot(const tug_snapshot_job *job, void *stream, tug_error *error) {
  snapshot_kernel<<<std::min(blocks_for(job->slot_count), most_blocks), threads, 0,
                    static_cast<cudaStream_t>(stream)>>>(*job);
  return tug_cuda_check(cudaGetLastError(), "taking a frame", error);
}

} // namespace

const tug_frame_kernels tug_frames_cuda = {load, snapshot};
