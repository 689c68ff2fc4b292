// Sums over a grid in one launch, in double and in a repeatable order.
#ifndef TUG_KERNELS_COMMON_SUM_CUH
#define TUG_KERNELS_COMMON_SUM_CUH

#include "kernels/common/each.cuh"

#include <algorithm>
#include <cub/block/block_reduce.cuh>

namespace tug_each {

template <int N> struct Sums {
  double value[N];
  __device__ Sums operator+(const Sums &other) const {
    Sums sum;
    for (int i = 0; i < N; i++)
      sum.value[i] = value[i] + other.value[i];
    return sum;
  }
};

// A sum takes at most `threads` blocks, so that one block can add up their parts.
template <int N> struct SumScratch {
  unsigned tickets;
  double parts[threads][N];
};

inline int sum_blocks_for(int32_t count) {
  return std::min(blocks_for(count), threads);
}

// Sums `term` over the grid. Returns true in the one thread that ends up holding the total.
template <int N, class Scratch, class Term>
__device__ bool sum_over(int32_t count, Scratch *scratch, Term term, Sums<N> &total) {
  using Reduce = cub::BlockReduce<Sums<N>, threads>;
  __shared__ typename Reduce::TempStorage storage;
  __shared__ bool last;
  total = {};
  for (int64_t i = element(); i < count; i += static_cast<int64_t>(gridDim.x) * threads)
    term(static_cast<int32_t>(i), total.value);
  total = Reduce(storage).Sum(total);
  if (gridDim.x == 1)
    return threadIdx.x == 0;
  if (threadIdx.x == 0) {
    for (int i = 0; i < N; i++)
      scratch->parts[blockIdx.x][i] = total.value[i];
    __threadfence();
    last = arrives_last(&scratch->tickets);
    __threadfence();
  }
  __syncthreads();
  if (!last)
    return false;
  const volatile double *part = scratch->parts[threadIdx.x];
  for (int i = 0; i < N; i++)
    total.value[i] = threadIdx.x < gridDim.x ? part[i] : 0;
  total = Reduce(storage).Sum(total);
  return threadIdx.x == 0;
}

} // namespace tug_each

#endif
