#include "kernels/pbc/cuda.h"

#include <cub/device/device_scan.cuh>
#include <cub/warp/warp_reduce.cuh>

namespace {

constexpr int THREADS = 128, WARP = 32;

/* An Euler tour ends where it began, so each compound's arcs add up to zero, and one scan over all
 * compounds needs no reset between them. */
cudaError_t scan(void *memory, size_t &bytes, tug_packed_images *images, int32_t count,
                 cudaStream_t stream) {
  return cub::DeviceScan::InclusiveSum(memory, bytes, images, images, count, stream);
}

__device__ int32_t thread_index() {
  return (int32_t)(blockIdx.x * THREADS + threadIdx.x);
}

template <bool single>
__global__ void measure_arcs(const __grid_constant__ tug_pass pass,
                             const __grid_constant__ tug_large_compounds large) {
  int32_t arc = thread_index();
  if (arc < 2 * large.entry_count)
    large.images[arc] = tug_arc_images(&pass, single, large.arcs[arc]);
}

/* A large compound is wider than a warp, so a warp meets at most two. */
template <bool single>
__global__ void weigh(const __grid_constant__ tug_pass pass,
                      const __grid_constant__ tug_large_compounds large) {
  using reduce = cub::WarpReduce<int64_t>;
  __shared__ reduce::TempStorage storage[THREADS / WARP];
  int32_t entry = min(thread_index(), large.entry_count - 1), owner = large.owners[entry];
  int64_t term[3] = {0, 0, 0};
  if (thread_index() < large.entry_count) {
    double root[3];
    tug_large_root(&pass, single, &large, owner, root);
    tug_large_weigh(&pass, single, &large, entry, root, term);
  }
  bool head = __shfl_up_sync(~0U, owner, 1) != owner || threadIdx.x % WARP == 0;
  for (int c = 0; c < 3; c++) {
    int64_t sum = reduce(storage[threadIdx.x / WARP]).HeadSegmentedSum(term[c], head);
    if (head)
      atomicAdd((unsigned long long *)&large.sums[3 * owner + c], (unsigned long long)sum);
    __syncwarp();
  }
}

template <bool single>
__global__ void place(const __grid_constant__ tug_pass pass,
                      const __grid_constant__ tug_large_compounds large) {
  if (thread_index() < large.count)
    tug_large_place(&pass, single, &large, thread_index());
}

template <bool single>
__global__ void move(const __grid_constant__ tug_pass pass,
                     const __grid_constant__ tug_large_compounds large) {
  if (thread_index() < large.entry_count)
    tug_large_move(&pass, single, &large, thread_index());
}

template <bool single>
tug_status launch(cudaStream_t stream, const tug_pass &pass, const tug_large_compounds &large,
                  tug_error *error) {
  int32_t arc_count = 2 * large.entry_count;
  unsigned blocks = tug_blocks_for(large.entry_count, THREADS);
  size_t bytes = large.scan_bytes;
  measure_arcs<single><<<tug_blocks_for(arc_count, THREADS), THREADS, 0, stream>>>(pass, large);
  TUG_CUDA_TRY(scan(large.scan_memory, bytes, large.images, arc_count, stream));
  if (pass.action != TUG_STAY) {
    weigh<single><<<blocks, THREADS, 0, stream>>>(pass, large);
    place<single><<<tug_blocks_for(large.count, THREADS), THREADS, 0, stream>>>(pass, large);
  }
  if (pass.action != TUG_MEASURE)
    move<single><<<blocks, THREADS, 0, stream>>>(pass, large);
  return tug_cuda_check(cudaGetLastError(), "joining large compounds", error);
}

} // namespace

tug_status tug_large_scan_bytes(int32_t arc_count, size_t *bytes, tug_error *error) {
  TUG_CUDA_TRY(scan(nullptr, *bytes, nullptr, arc_count, nullptr));
  return TUG_OK;
}

tug_status tug_large_launch(cudaStream_t stream, const tug_pass &pass,
                            const tug_large_compounds &large, tug_error *error) {
  return pass.positions.type == TUG_F32 ? launch<true>(stream, pass, large, error)
                                        : launch<false>(stream, pass, large, error);
}
