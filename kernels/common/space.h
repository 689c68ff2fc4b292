#ifndef TUG_KERNELS_COMMON_SPACE_H
#define TUG_KERNELS_COMMON_SPACE_H

#include "hook/base/error.h"

/* Fails unless this build has kernels for the space. */
static inline tug_status tug_space_require(tug_space space, tug_error *error) {
  if (space != TUG_HOST && space != TUG_CUDA_DEVICE)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "%d is no tug_space", (int)space);
  if (space == TUG_CUDA_DEVICE && !TUG_CUDA)
    return TUG_FAIL(error, TUG_ERROR_UNAVAILABLE, "mdtug was built without CUDA");
  return TUG_OK;
}

#endif
