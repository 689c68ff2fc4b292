// One thread per element, for kernels whose whole body is a function in math/.
#ifndef TUG_KERNELS_COMMON_EACH_CUH
#define TUG_KERNELS_COMMON_EACH_CUH

#include "kernels/common/check.h"

namespace tug_each {

constexpr int threads = 256;

inline int blocks_for(int32_t count) {
  return count > 0 ? (count - 1) / threads + 1 : 1;
}

__device__ inline int32_t element() {
  return static_cast<int32_t>(blockIdx.x * threads + threadIdx.x);
}

template <class Job, void Element(const Job *, int32_t)>
__global__ void kernel(const __grid_constant__ Job job, int32_t count) {
  if (element() < count)
    Element(&job, element());
}

template <class Job, void Element(const Job *, int32_t)>
tug_status launch(const Job *job, int32_t count, void *stream, tug_error *error) {
  kernel<Job, Element>
      <<<blocks_for(count), threads, 0, static_cast<cudaStream_t>(stream)>>>(*job, count);
  return tug_cuda_check(cudaGetLastError(), "launching a kernel", error);
}

// True in the one block that arrives last. `tickets` starts at zero, and is left so.
__device__ inline bool arrives_last(unsigned *tickets) {
  return gridDim.x == 1 || atomicInc(tickets, gridDim.x - 1) == gridDim.x - 1;
}

} // namespace tug_each

#endif
