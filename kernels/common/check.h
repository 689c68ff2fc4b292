#ifndef TUG_KERNELS_COMMON_CHECK_H
#define TUG_KERNELS_COMMON_CHECK_H

#include "hook/base/error.h"

#include <cuda_runtime_api.h>
#include <stdbool.h>

static inline tug_status tug_cuda_check(cudaError_t result, const char *what, tug_error *error) {
  if (result == cudaSuccess)
    return TUG_OK;
  bool absent = result == cudaErrorNoDevice || result == cudaErrorInsufficientDriver;
  return TUG_FAIL(error, absent ? TUG_ERROR_UNAVAILABLE : TUG_ERROR_RUNTIME, "%s: %s", what,
                  cudaGetErrorString(result));
}

/* Returns from a function that has a `tug_error *error` if a CUDA call fails. */
#define TUG_CUDA_TRY(call) TUG_TRY(tug_cuda_check(call, #call, error))

#endif
