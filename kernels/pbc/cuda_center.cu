/* The centre of mass of the centre selection on the GPU: one kernel for the reference, one for the
 * sum. */
#include "kernels/pbc/cuda.h"
#include "kernels/pbc/nearest.cuh"

#include <algorithm>
#include <cub/block/block_reduce.cuh>

namespace {

constexpr int SUM_THREADS = 128, PIECES_EACH = 4;
/* As many as an H100 runs at once, since each ends in atomics on the same few words. */
constexpr unsigned MOST_SUM_BLOCKS = 1056;

template <int count> struct sums {
  int64_t part[count];

  __device__ sums operator+(sums other) const {
    for (int i = 0; i < count; i++)
      other.part[i] += part[i];
    return other;
  }
};

/* For one thread of each block. True for the last to get here, which then sees the others' work. */
__device__ bool finishes_last(tug_center_state *state) {
  __threadfence();
  bool last = atomicInc(&state->blocks_done, gridDim.x - 1) == gridDim.x - 1;
  __threadfence();
  return last;
}

enum class image_search { in_doubles, in_floats, from_frame_before };

/* Gives pieces' offsets from a reference, as tug_piece_gather does. A whole block makes it. */
template <image_search search> struct gatherer {
  const tug_lattice &lattice;
  const tug_quick_lattice &quick;

  __device__ static tug_quick_lattice::step *steps() {
    __shared__ tug_quick_lattice::step copy[tug_quick_lattice::INDEX_MASK + 1];
    return copy;
  }

  __device__ gatherer(const tug_lattice &of, const tug_quick_lattice &in_floats)
      : lattice(of), quick(in_floats) {
    if constexpr (search == image_search::in_floats) {
      if (threadIdx.x <= tug_quick_lattice::INDEX_MASK)
        steps()[threadIdx.x] = quick.steps[threadIdx.x];
      __syncthreads();
    }
  }

  __device__ void offset(const double reference[3], const double p[3], double d[3]) const {
    for (int c = 0; c < 3; c++)
      d[c] = p[c] - reference[c];
    double n[3];
    if (search == image_search::in_floats && quick.find(steps(), d, n))
      tug_images_add(&lattice.cell, n, d);
    else
      tug_piece_gather(&lattice, d);
  }
};

/* A block for each start, and a thread for each sample. */
template <bool single, image_search search>
__global__ void __launch_bounds__(TUG_SAMPLES)
    seek_reference(const __grid_constant__ tug_pass pass,
                   const __grid_constant__ tug_gathering gathering,
                   const __grid_constant__ tug_quick_lattice quick) {
  using reduce = cub::BlockReduce<sums<4>, TUG_SAMPLES>;
  __shared__ reduce::TempStorage storage;
  __shared__ sums<4> total;
  const int thread = (int)threadIdx.x;
  const tug_sample sample = gathering.samples[min(thread, gathering.sample_count - 1)];
  tug_candidate candidate;
  double p[3];
  tug_candidate_start(&pass, single, &gathering, (int)blockIdx.x, &candidate);
  tug_piece_load(single, &gathering, sample.piece, p);
  const gatherer<search> gather(pass.lattice, quick);
#pragma unroll 1
  for (int refinement = 0; refinement < TUG_REFINEMENTS; refinement++) {
    sums<4> sum = {};
    double d[3];
    gather.offset(candidate.reference, p, d);
    if (thread < gathering.sample_count)
      tug_candidate_weigh(&pass.lattice, d, sample.weight, sum.part);
    sum = reduce(storage).Sum(sum);
    if (thread == 0)
      total = sum;
    __syncthreads();
    tug_candidate_refine(total.part, &candidate);
    __syncthreads();
  }
  if (thread != 0)
    return;
  gathering.state->candidates[blockIdx.x] = candidate;
  if (finishes_last(gathering.state))
    tug_candidates_choose(&pass, single, &gathering);
}

template <bool single, image_search search>
__global__ void __launch_bounds__(SUM_THREADS, 8)
    weigh_pieces(const __grid_constant__ tug_pass pass,
                 const __grid_constant__ tug_gathering gathering,
                 const __grid_constant__ tug_quick_lattice quick, double *copy) {
  const gatherer<search> gather(pass.lattice, quick);
  using reduce = cub::BlockReduce<sums<3>, SUM_THREADS>;
  __shared__ reduce::TempStorage storage;
  constexpr int span = SUM_THREADS * PIECES_EACH;
  const double *found = gathering.state->center, reference[3] = {found[0], found[1], found[2]};
  sums<3> sum = {};
  for (int32_t first = (int32_t)(blockIdx.x * span + threadIdx.x); first < gathering.count;
       first += (int32_t)gridDim.x * span) {
    int32_t slots[PIECES_EACH];
    float weights[PIECES_EACH];
    double p[PIECES_EACH][3];
#pragma unroll
    for (int k = 0; k < PIECES_EACH; k++) {
      int32_t piece = min(first + k * SUM_THREADS, gathering.count - 1);
      slots[k] = gathering.list.first_id + piece;
      weights[k] = gathering.weights[piece];
    }
    if (gathering.list.ids || gathering.slots) {
#pragma unroll
      for (int k = 0; k < PIECES_EACH; k++)
        slots[k] = tug_piece_slot(&gathering, min(first + k * SUM_THREADS, gathering.count - 1));
    }
#pragma unroll
    for (int k = 0; k < PIECES_EACH; k++)
      tug_slot_load(&gathering.points, single, slots[k], p[k]);
#pragma unroll
    for (int k = 0; k < PIECES_EACH; k++) {
      const int32_t piece = first + k * SUM_THREADS;
      if (piece >= gathering.count)
        break;
      if constexpr (search == image_search::from_frame_before) {
        tug_piece_weigh(&pass, true, &gathering, piece, reference, p[k], weights[k], sum.part);
      } else {
        double d[3];
        gather.offset(reference, p[k], d);
        for (int c = 0; c < 3; c++)
          sum.part[c] += tug_fixed_term(weights[k], d[c]);
      }
    }
  }
  sum = reduce(storage).Sum(sum);
  if (threadIdx.x != 0)
    return;
  for (int c = 0; c < 3; c++)
    atomicAdd((unsigned long long *)&gathering.state->sum[c], (unsigned long long)sum.part[c]);
  if (finishes_last(gathering.state))
    tug_gathering_finish(gathering.state, copy);
}

template <bool single>
void launch(cudaStream_t stream, const tug_pass &pass, const tug_gathering &gathering,
            double *copy) {
  const tug_quick_lattice quick(pass.lattice);
  const bool in_floats = pass.lattice.skewed && quick.serves();
  auto seek = in_floats ? seek_reference<single, image_search::in_floats>
                        : seek_reference<single, image_search::in_doubles>;
  if (!tug_gathering_follows(&pass, &gathering))
    seek<<<TUG_STARTS, TUG_SAMPLES, 0, stream>>>(pass, gathering, quick);
  unsigned blocks =
      std::min(tug_blocks_for(gathering.count, SUM_THREADS * PIECES_EACH), MOST_SUM_BLOCKS);
  auto weigh = gathering.unwrapped.axis[0] ? weigh_pieces<single, image_search::from_frame_before>
               : in_floats                 ? weigh_pieces<single, image_search::in_floats>
                                           : weigh_pieces<single, image_search::in_doubles>;
  weigh<<<blocks, SUM_THREADS, 0, stream>>>(pass, gathering, quick, copy);
}

} // namespace

tug_status tug_gather_launch(tug_queue queue, const tug_pass *pass, const tug_gathering *gathering,
                             double *copy, tug_error *error) {
  auto launcher = gathering->points.type == TUG_F32 ? launch<true> : launch<false>;
  launcher((cudaStream_t)queue.stream, *pass, *gathering, copy);
  return tug_cuda_check(cudaGetLastError(), "finding the centre", error);
}
