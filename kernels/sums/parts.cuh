// What every part does on the GPU: read positions, and hand its totals to the host.
//
// These kernels run for a microsecond or two, and that is mostly the latency of their loads. So
// all that does not depend on the engine is loaded before the wait for its kernels, and loads that
// do not depend on each other are issued together.
#ifndef TUG_KERNELS_SUMS_PARTS_CUH
#define TUG_KERNELS_SUMS_PARTS_CUH

#include "kernels/common/each.cuh"
#include "kernels/sums/backend.h"

namespace tug_parts {

using tug_each::threads;
static_assert(threads == TUG_PART_THREADS);
constexpr int lanes = 32, warps = threads / lanes;
constexpr unsigned all_lanes = ~0U;

__device__ inline int thread() {
  return static_cast<int>(threadIdx.x);
}

__device__ inline int lane() {
  return thread() % lanes;
}

// A dependent launch may start before the kernel ahead of it is complete. After this, it is.
__device__ inline void await_earlier_kernels() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
}

// Reads any arrays, one after another.
struct AnyAtom {
  int32_t slot;
  __device__ AnyAtom(const tug_atoms & /*atoms*/, int32_t given) : slot(given) {}
  __device__ void position(const tug_sums_job &job, double x[3]) const {
    double n[3];
    x[0] = x[1] = x[2] = 0;
    if (slot >= 0)
      tug_atoms_position(&job.atoms, slot, &job.lattice.cell.vector[0][0], x, n);
  }
  __device__ bool fixed(const tug_atoms &atoms) const {
    return tug_atoms_fixed(&atoms, slot);
  }
};

// The same numbers from the arrays of a mixed-precision engine, with all loads in flight at once.
struct SingleAtom {
  float wrapped[3], correction[3];
  int32_t images[3];

  static bool can_read(const tug_atoms &atoms) {
    auto is = [&](int role, tug_type type) {
      return !atoms.arrays[role].axis[0] || atoms.arrays[role].type == type;
    };
    return is(TUG_POSITIONS, TUG_F32) && is(TUG_CORRECTIONS, TUG_F32) && is(TUG_IMAGES, TUG_I32) &&
           !atoms.arrays[TUG_FIXED].axis[0] && !atoms.unwrapped;
  }
  template <class T> __device__ static void load(const tug_array &array, int32_t slot, T *value) {
    ptrdiff_t offset = static_cast<ptrdiff_t>(slot) * array.stride;
    for (int c = 0; c < 3; c++) {
      const auto *at = reinterpret_cast<const T *>(static_cast<char *>(array.axis[c]) + offset);
      value[c] = slot >= 0 && array.axis[0] ? *at : T{0};
    }
  }
  __device__ SingleAtom(const tug_atoms &atoms, int32_t slot) {
    load(atoms.arrays[TUG_POSITIONS], slot, wrapped);
    load(atoms.arrays[TUG_CORRECTIONS], slot, correction);
    load(atoms.arrays[TUG_IMAGES], slot, images);
  }
  __device__ void position(const tug_sums_job &job, double x[3]) const {
    const tug_array *arrays = job.atoms.arrays;
    double n[3];
    for (int c = 0; c < 3; c++) {
      x[c] =
          arrays[TUG_POSITIONS].scale * wrapped[c] + arrays[TUG_CORRECTIONS].scale * correction[c];
      n[c] = arrays[TUG_IMAGES].scale * images[c];
    }
    tug_cell_shift(&job.lattice.cell.vector[0][0], n, x);
  }
  __device__ static bool fixed(const tug_atoms & /*atoms*/) {
    return false;
  }
};

// Adds N values over the warp, as a tree of lanes 16, 8, 4, 2 and 1 apart. At each level a lane
// keeps half of its values and gives the rest away, which takes N shuffles and not 5 N. Lane l ends
// with the total of value l N / 32.
template <int N, int Offset = lanes / 2, class T> __device__ T add_lanes(T *values) {
  if constexpr (N > 1) {
    bool upper = lane() & Offset;
#pragma unroll
    for (int i = 0; i < N / 2; i++) {
      T low = values[i], high = values[i + N / 2];
      values[i] = (upper ? high : low) + __shfl_xor_sync(all_lanes, upper ? low : high, Offset);
    }
  } else {
    values[0] += __shfl_xor_sync(all_lanes, values[0], Offset);
  }
  if constexpr (Offset > 1)
    return add_lanes<(N + 1) / 2, Offset / 2>(values);
  else
    return values[0];
}

// Adds the first `width` of N values over the block, and stores them from partial `first` on.
template <int N, class T>
__device__ void hand_over(const tug_sums_job &job, T (&values)[N], int width, int32_t first) {
  __shared__ T by_warp[warps][N];
  T total = add_lanes<N>(values);
  if (lane() % (lanes / N) == 0)
    by_warp[thread() / lanes][lane() / (lanes / N)] = total;
  __syncthreads();
  if (thread() >= width)
    return;
  total = by_warp[0][thread()];
#pragma unroll
  for (int w = 1; w < warps; w++)
    total += by_warp[w][thread()];
  uint64_t bits;
  memcpy(&bits, &total, sizeof bits);
  tug_partial partial = tug_partial_of(bits, job.sequence);
  await_earlier_kernels();
  __stwt(reinterpret_cast<ulonglong2 *>(&job.partials[first + thread()]),
         make_ulonglong2(partial.words[0], partial.words[1]));
  if (job.begun && blockIdx.x == 0 && thread() == 0)
    *static_cast<volatile uint32_t *>(job.begun) = job.sequence;
}

} // namespace tug_parts

#endif
