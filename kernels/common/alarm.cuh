/* Reports a kernel's faults with no synchronisation while there are none: a thread that fails also
 * sets a flag in mapped host memory, which the host polls for the price of one load. */
#ifndef TUG_KERNELS_COMMON_ALARM_CUH
#define TUG_KERNELS_COMMON_ALARM_CUH

#include "kernels/common/check.h"
#include "kernels/common/fault.h"

struct tug_alarm {
  unsigned long long *fault; /* on the device */
  volatile int *raised;      /* on the host, mapped */

  tug_status create(cudaStream_t stream, tug_error *error) {
    TUG_CUDA_TRY(cudaMalloc(&fault, sizeof *fault));
    TUG_CUDA_TRY(cudaHostAlloc((void **)&raised, sizeof *raised, cudaHostAllocMapped));
    return reset(stream, error);
  }

  void destroy() {
    cudaFree(fault);
    cudaFreeHost((void *)raised);
  }

  /* Does nothing for TUG_NO_FAULT. */
  __device__ void raise(uint64_t what) const {
    if (what != TUG_NO_FAULT && what < atomicMin(fault, what))
      *raised = 1;
  }

  /* Leaves `*what` alone if there is no fault. */
  tug_status take(cudaStream_t stream, uint64_t *what, tug_error *error) {
    if (!*raised)
      return TUG_OK;
    TUG_CUDA_TRY(cudaMemcpyAsync(what, fault, sizeof *what, cudaMemcpyDeviceToHost, stream));
    TUG_CUDA_TRY(cudaStreamSynchronize(stream));
    return reset(stream, error);
  }

  tug_status reset(cudaStream_t stream, tug_error *error) {
    *raised = 0;
    TUG_CUDA_TRY(cudaMemsetAsync(fault, 0xff, sizeof *fault, stream));
    return TUG_OK;
  }
};

#endif
