/* What the files of the periodic-boundary CUDA back end share. */
#ifndef TUG_KERNELS_PBC_CUDA_H
#define TUG_KERNELS_PBC_CUDA_H

#include "kernels/common/check.h"
#include "kernels/pbc/backend.h"

tug_status tug_large_scan_bytes(int32_t tile_count, size_t *bytes, tug_error *error);
tug_status tug_large_launch(cudaStream_t stream, const tug_pass &pass,
                            const tug_large_compounds &large, tug_error *error);
tug_status tug_gather_launch(tug_queue queue, const tug_pass *pass, const tug_gathering *gathering,
                             double *copy, tug_error *error);

inline unsigned tug_blocks_for(int32_t count, int each) {
  return (unsigned)((count + each - 1) / each);
}

/* Gives every lane the total of its group. `group` is a power of two, and the whole warp calls. */
__device__ inline int64_t tug_add_lanes(int64_t value, int group) {
  for (int apart = group / 2; apart; apart /= 2)
    value += __shfl_xor_sync(~0U, value, apart);
  return value;
}

#endif
