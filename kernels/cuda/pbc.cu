/* Periodic boundaries on the GPU. The kernels are bound by memory, so each thread issues all of its
 * loads before it uses one. */
#include "kernels/cuda/pbc_large.h"

#include <cub/block/block_reduce.cuh>
#include <cub/warp/warp_reduce.cuh>

#ifndef ATOM_THREADS
#define ATOM_THREADS 256
#endif
#ifndef ATOMS_EACH
#define ATOMS_EACH 4
#endif
#ifndef FOLLOW_EACH
#define FOLLOW_EACH 2
#endif
#ifndef TILE_THREADS
#define TILE_THREADS 128
#endif
#ifndef TILE_BLOCKS
#define TILE_BLOCKS 8
#endif
#ifndef PIECES_EACH
#define PIECES_EACH 4
#endif
#ifndef MOST_SUM_BLOCKS
#define MOST_SUM_BLOCKS 2048
#endif

namespace {

constexpr int WARP = 32;

template <tug_action action>
constexpr int atoms_each =
    action == TUG_FOLLOW_LATTICE || action == TUG_FOLLOW_TORUS ? FOLLOW_EACH : ATOMS_EACH;

template <bool single, tug_action action>
__global__ void __launch_bounds__(ATOM_THREADS)
    move_atoms(const __grid_constant__ tug_pass pass, const tug_atom_list list) {
  constexpr int each = atoms_each<action>;
  const int32_t first = (int32_t)(blockIdx.x * (ATOM_THREADS * each) + threadIdx.x);
  int32_t slots[each];
  double x[each][3], center[3];
  tug_placement placements[each];
#pragma unroll
  for (int k = 0; k < each; k++)
    slots[k] =
        tug_pass_slot(&pass, tug_list_id(&list, min(first + k * ATOM_THREADS, list.count - 1)));
#pragma unroll
  for (int k = 0; k < each; k++)
    if (first + k * ATOM_THREADS < list.count) {
      tug_slot_load(&pass.positions, single, slots[k], x[k]);
      tug_placement_recall(&pass, action, single, first + k * ATOM_THREADS, &placements[k]);
    }
  tug_pass_center(&pass, center);
#pragma unroll
  for (int k = 0; k < each; k++)
    if (first + k * ATOM_THREADS < list.count) {
      tug_placement_choose(&pass, action, center, x[k], &placements[k]);
      tug_placement_remember(&pass, action, single, first + k * ATOM_THREADS, &placements[k]);
      tug_placement_translate(&pass, &placements[k], x[k]);
      tug_pass_store(&pass, single, slots[k], x[k], placements[k].n);
    }
}

template <bool single, tug_action action>
__global__ void __launch_bounds__(TILE_THREADS, TILE_BLOCKS)
    move_tiles(const __grid_constant__ tug_pass pass, const tug_small_compounds small) {
  constexpr int each = TUG_TILE_ATOMS / TILE_THREADS;
  static_assert(each * TILE_THREADS == TUG_TILE_ATOMS);
  __shared__ tug_tile_data data;
  const tug_tile tile = small.tiles[blockIdx.x];
  const int thread = (int)threadIdx.x;

  /* Threads past the tile's end read its last entry again, which keeps the loads unconditional. */
  int32_t entries[each], slots[each];
  bool moves[each];
#pragma unroll
  for (int k = 0; k < each; k++) {
    int place = min(thread + k * TILE_THREADS, tile.entry_count - 1);
    entries[k] = tile.first_entry + place;
    int32_t id = tile.first_id >= 0 ? tile.first_id + place : small.ids[entries[k]];
    moves[k] = id >= 0 && place == thread + k * TILE_THREADS;
    slots[k] = tug_pass_slot(&pass, tug_plain_id(id));
  }
  double x[each][3], center[3];
  float weights[each];
  uint16_t links[each];
#pragma unroll
  for (int k = 0; k < each; k++) {
    tug_slot_load(&pass.positions, single, slots[k], x[k]);
    links[k] = small.links[entries[k]].aligned;
    weights[k] = action == TUG_STAY ? 0 : small.weights[entries[k]];
  }
  int start = small.starts[tile.first_compound + min(thread, tile.compound_count - 1)];
  tug_pass_center(&pass, center);
#pragma unroll
  for (int k = 0; k < each; k++) {
    int place = thread + k * TILE_THREADS;
    for (int c = 0; c < 3; c++)
      data.x[c][place] = x[k][c];
    data.links[place].aligned = links[k];
    if (action != TUG_STAY)
      data.weights[place] = weights[k];
  }
  __syncthreads();

  for (int compound = thread; compound < tile.compound_count; compound += TILE_THREADS) {
    if (compound != thread)
      start = small.starts[tile.first_compound + compound];
    tug_tile_place(&pass, action, center, tile.first_compound + compound, start, &data);
  }
  if (action == TUG_MEASURE)
    return;
  __syncthreads();

#pragma unroll
  for (int k = 0; k < each; k++)
    if (moves[k])
      tug_tile_store(&pass, single, &data, thread + k * TILE_THREADS, slots[k]);
}

/* One warp for each start. */
template <bool single>
__global__ void __launch_bounds__(TUG_STARTS *WARP)
    seek_reference(const __grid_constant__ tug_pass pass,
                   const __grid_constant__ tug_gathering gathering) {
  using reduce = cub::WarpReduce<int64_t>;
  __shared__ typename reduce::TempStorage storage[TUG_STARTS];
  __shared__ tug_candidate candidates[TUG_STARTS];
  __shared__ double points[TUG_SAMPLES][3], weights[TUG_SAMPLES];
  const int thread = (int)threadIdx.x, start = thread / WARP, lane = thread % WARP;
  tug_candidate candidate;
  tug_candidate_start(&pass, single, &gathering, start, &candidate);
  if (thread < gathering.sample_count) {
    tug_piece_load(&pass, single, &gathering, gathering.samples[thread].piece, points[thread]);
    weights[thread] = gathering.samples[thread].weight;
  }
  __syncthreads();
  for (int refinement = 0; refinement < TUG_REFINEMENTS; refinement++) {
    int64_t sum[4] = {0, 0, 0, 0};
    for (int k = lane; k < gathering.sample_count; k += WARP)
      tug_candidate_weigh(&pass.lattice, &candidate, points[k], weights[k], sum);
    for (int64_t &part : sum)
      part = __shfl_sync(~0U, reduce(storage[start]).Sum(part), 0);
    tug_candidate_refine(sum, &candidate);
  }
  if (lane == 0)
    candidates[start] = candidate;
  __syncthreads();
  if (thread == 0)
    tug_candidates_choose(&pass, single, &gathering, candidates);
}

template <bool single>
__global__ void __launch_bounds__(ATOM_THREADS)
    weigh_pieces(const __grid_constant__ tug_pass pass,
                 const __grid_constant__ tug_gathering gathering) {
  using reduce = cub::BlockReduce<int64_t, ATOM_THREADS>;
  __shared__ typename reduce::TempStorage storage[3];
  constexpr int span = ATOM_THREADS * PIECES_EACH;
  const double *found = gathering.state->center, reference[3] = {found[0], found[1], found[2]};
  int64_t sum[3] = {0, 0, 0};
  for (int32_t first = (int32_t)(blockIdx.x * span + threadIdx.x); first < gathering.count;
       first += (int32_t)gridDim.x * span) {
    double p[PIECES_EACH][3];
    float weights[PIECES_EACH];
#pragma unroll
    for (int k = 0; k < PIECES_EACH; k++) {
      int32_t piece = min(first + k * ATOM_THREADS, gathering.count - 1);
      tug_piece_load(&pass, single, &gathering, piece, p[k]);
      weights[k] = gathering.weights[piece];
    }
#pragma unroll
    for (int k = 0; k < PIECES_EACH; k++)
      if (first + k * ATOM_THREADS < gathering.count)
        tug_piece_weigh(&pass, &gathering, first + k * ATOM_THREADS, reference, p[k], weights[k],
                        sum);
  }
  for (int c = 0; c < 3; c++) {
    int64_t total = reduce(storage[c]).Sum(sum[c]);
    if (threadIdx.x == 0)
      atomicAdd((unsigned long long *)&gathering.state->sum[c], (unsigned long long)total);
  }
}

__global__ void finish_center(tug_center_state *state, double *copy) {
  tug_gathering_finish(state, copy);
}

__global__ void register_slots(const __grid_constant__ tug_array ids, int32_t count,
                               int32_t *slots) {
  int32_t slot = (int32_t)(blockIdx.x * ATOM_THREADS + threadIdx.x);
  if (slot < count)
    tug_slot_register(&ids, count, slot, slots);
}

template <bool single, tug_action action>
void launch_action(cudaStream_t stream, const tug_pass &pass, const tug_layout &layout) {
  if constexpr (action != TUG_MEASURE)
    if (layout.atoms.count) {
      unsigned blocks = tug_blocks_for(layout.atoms.count, ATOM_THREADS * atoms_each<action>);
      move_atoms<single, action><<<blocks, ATOM_THREADS, 0, stream>>>(pass, layout.atoms);
    }
  if (layout.small.tile_count)
    move_tiles<single, action>
        <<<layout.small.tile_count, TILE_THREADS, 0, stream>>>(pass, layout.small);
}

template <bool single>
void launch_move(cudaStream_t stream, const tug_pass &pass, const tug_layout &layout) {
  switch (pass.action) {
  case TUG_STAY:
    return launch_action<single, TUG_STAY>(stream, pass, layout);
  case TUG_WRAP:
    return launch_action<single, TUG_WRAP>(stream, pass, layout);
  case TUG_FOLLOW_LATTICE:
    return launch_action<single, TUG_FOLLOW_LATTICE>(stream, pass, layout);
  case TUG_FOLLOW_TORUS:
    return launch_action<single, TUG_FOLLOW_TORUS>(stream, pass, layout);
  case TUG_MEASURE:
    return launch_action<single, TUG_MEASURE>(stream, pass, layout);
  }
}

tug_status move(tug_queue queue, const tug_pass *pass, const tug_layout *layout, tug_error *error) {
  auto stream = (cudaStream_t)queue.stream;
  (pass->positions.type == TUG_F32 ? launch_move<true> : launch_move<false>)(stream, *pass,
                                                                             *layout);
  TUG_TRY(tug_cuda_check(cudaGetLastError(), "moving atoms between periodic images", error));
  return layout->large.count ? tug_large_launch(stream, *pass, layout->large, error) : TUG_OK;
}

template <bool single>
void launch_gather(cudaStream_t stream, const tug_pass &pass, const tug_gathering &gathering) {
  if (!tug_gathering_follows(&pass, &gathering))
    seek_reference<single><<<1, TUG_STARTS * WARP, 0, stream>>>(pass, gathering);
  unsigned blocks =
      min(tug_blocks_for(gathering.count, ATOM_THREADS * PIECES_EACH), (unsigned)MOST_SUM_BLOCKS);
  weigh_pieces<single><<<blocks, ATOM_THREADS, 0, stream>>>(pass, gathering);
}

tug_status gather(tug_queue queue, const tug_pass *pass, const tug_gathering *gathering,
                  double *copy, tug_error *error) {
  auto stream = (cudaStream_t)queue.stream;
  (pass->positions.type == TUG_F32 ? launch_gather<true> : launch_gather<false>)(stream, *pass,
                                                                                 *gathering);
  finish_center<<<1, 1, 0, stream>>>(gathering->state, copy);
  return tug_cuda_check(cudaGetLastError(), "finding the centre", error);
}

tug_status find_slots(tug_queue queue, const tug_array *ids, int32_t count, int32_t *slots,
                      tug_error *error) {
  register_slots<<<tug_blocks_for(count, ATOM_THREADS), ATOM_THREADS, 0,
                   (cudaStream_t)queue.stream>>>(*ids, count, slots);
  return tug_cuda_check(cudaGetLastError(), "finding the atoms' slots", error);
}

/* On a stream that does not wait for the caller's, which may be held for an engine's step. */
tug_status allocate(const void *host, size_t bytes, void **memory, tug_error *error) {
  TUG_TRY(tug_cuda_check(cudaMalloc(memory, bytes), "allocating GPU memory", error));
  cudaStream_t stream;
  cudaError_t result = cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
  if (result == cudaSuccess) {
    result = host ? cudaMemcpyAsync(*memory, host, bytes, cudaMemcpyHostToDevice, stream)
                  : cudaMemsetAsync(*memory, 0, bytes, stream);
    if (result == cudaSuccess)
      result = cudaStreamSynchronize(stream);
    cudaStreamDestroy(stream);
  }
  if (result != cudaSuccess) {
    cudaFree(*memory);
    *memory = nullptr;
  }
  return tug_cuda_check(result, "filling GPU memory", error);
}

void release(void *memory) {
  cudaFree(memory);
}

} // namespace

const tug_pbc_backend *tug_pbc_cuda(void) {
  static const tug_pbc_backend backend = {allocate,   release, tug_large_scan_bytes,
                                          find_slots, move,    gather};
  return &backend;
}
