/* Periodic boundaries on the GPU. Single atoms and tiles of small compounds are read once and
 * written once. */
#include "kernels/pbc/cuda.h"

#include <cub/warp/warp_reduce.cuh>

namespace {

constexpr int WARP = 32, ATOM_THREADS = 128, TILE_THREADS = 128;
constexpr int MOST_ATOMS_FOR_A_THREAD = 32; /* a compound with more gets a warp */

/* Caps the registers, so that enough tiles are loading at any time. Turing holds only eight. */
#if __CUDA_ARCH__ >= 800
constexpr int TILE_BLOCKS = 9;
#else
constexpr int TILE_BLOCKS = 8;
#endif

/* One atom for each thread. That needs so few registers that the multiprocessors run full, which is
 * faster than unrolling. */
template <bool single, tug_action action>
__global__ void __launch_bounds__(ATOM_THREADS)
    move_atoms(const __grid_constant__ tug_pass pass, const tug_atom_list list) {
  const int32_t point = (int32_t)(blockIdx.x * ATOM_THREADS + threadIdx.x);
  if (point >= list.count)
    return;
  const int32_t slot = tug_pass_slot(&pass, tug_list_id(&list, point));
  double x[3], center[3];
  tug_placement placement;
  tug_slot_load(&pass.positions, single, slot, x);
  tug_placement_recall(&pass, action, single, point, &placement);
  tug_pass_center(&pass, center);
  tug_placement_choose(&pass, action, center, x, &placement);
  tug_placement_remember(&pass, action, single, point, &placement);
  tug_placement_translate(&pass, &placement, x);
  tug_pass_store(&pass, single, slot, x, placement.n);
}

__device__ __forceinline__ void walk_by_thread(const tug_pass &pass, tug_action action,
                                               const double center[3], int32_t point, int start,
                                               tug_tile_data &tile) {
  double p[3];
  tug_tile_join(&pass.lattice, action != TUG_STAY, start, &tile, p);
  if (action == TUG_STAY)
    return;
  tug_placement placement;
  tug_point_place(&pass, action, center, point, p, &placement);
  const int end = start + tug_tile_size(&tile, start);
  for (int atom = start; action != TUG_MEASURE && atom < end; atom++)
    tug_tile_move(&pass, &placement, &tile, atom);
}

/* Adds to each lane's images those of its ancestors in the warp, doubling the reach each round.
 * `ancestor` is a lane, or negative. */
__device__ void add_ancestors(int ancestor, int32_t images[3]) {
  if (!__any_sync(~0U, images[0] | images[1] | images[2]))
    return;
  while (__any_sync(~0U, ancestor >= 0)) {
    for (int c = 0; c < 3; c++) {
      int32_t more = __shfl_sync(~0U, images[c], ancestor % WARP);
      images[c] = tug_images_sum(images[c], ancestor >= 0 ? more : 0);
    }
    int next = __shfl_sync(~0U, ancestor, ancestor % WARP);
    ancestor = ancestor >= 0 ? next : -1;
  }
}

/* As walk_by_thread, with an edge for each lane of a warp. */
__device__ __forceinline__ void walk_by_warp(const tug_pass &pass, tug_action action,
                                             const double center[3], int32_t point, int start,
                                             tug_tile_data &tile) {
  using reduce = cub::WarpReduce<int64_t>;
  __shared__ reduce::TempStorage storage[TILE_THREADS / WARP];
  const int lane = (int)threadIdx.x % WARP, size = tug_tile_size(&tile, start);
  double root[3] = {tile.x[0][start], tile.x[1][start], tile.x[2][start]};
  int64_t moment[3] = {0, 0, 0};
  if (lane == 0)
    tug_tile_root(&tile, start, root);
  for (int first = 1; first < size; first += WARP) {
    const int edge = min(first + lane, size - 1), child = tug_tile_atom(&tile, start, edge);
    const int parent_edge = tile.edges[start + edge].to.parent_edge;
    const int parent = tug_tile_atom(&tile, start, parent_edge);
    int32_t images[3];
    tug_tile_bond(&pass.lattice, &tile, child, parent, images);
    __syncwarp();
    for (int c = 0; parent_edge < first && c < 3; c++)
      images[c] = tug_images_sum(images[c], tile.n[c][parent]);
    add_ancestors(parent_edge - first, images);
    if (first + lane < size)
      tug_tile_set_images(&pass.lattice, action != TUG_STAY, &tile, child, images, root, moment);
  }
  if (action == TUG_STAY)
    return;
  for (int64_t &part : moment)
    part = reduce(storage[threadIdx.x / WARP]).Sum(part);
  tug_placement placement = {};
  if (lane == 0) {
    tug_moment_center(moment, root);
    tug_point_place(&pass, action, center, point, root, &placement);
  }
  if (action == TUG_MEASURE)
    return;
  for (int c = 0; c < 3; c++) {
    placement.n[c] = __shfl_sync(~0U, placement.n[c], 0);
    placement.offset[c] = __shfl_sync(~0U, placement.offset[c], 0);
  }
  __syncwarp();
  for (int atom = start + lane; atom < start + size; atom += WARP)
    tug_tile_move(&pass, &placement, &tile, atom);
}

template <bool single, tug_action action>
__global__ void __launch_bounds__(TILE_THREADS, TILE_BLOCKS)
    move_tiles(const __grid_constant__ tug_pass pass, const tug_small_compounds small) {
  constexpr int each = TUG_TILE_ATOMS / TILE_THREADS;
  static_assert(each * TILE_THREADS == TUG_TILE_ATOMS);
  __shared__ tug_tile_data data;
  const tug_tile tile = small.tiles[blockIdx.x];
  const int thread = (int)threadIdx.x;

  /* Threads past the end read the last entry again, because loads under a condition would be issued
   * one after another. */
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
  uint16_t edges[each];
#pragma unroll
  for (int k = 0; k < each; k++) {
    tug_slot_load(&pass.positions, single, slots[k], x[k]);
    edges[k] = small.edges[entries[k]].aligned;
    weights[k] = action == TUG_STAY ? 0 : small.weights[entries[k]];
  }
  int start = small.starts[tile.first_compound + min(thread, tile.compound_count - 1)];
  tug_pass_center(&pass, center);
#pragma unroll
  for (int k = 0; k < each; k++) {
    int place = thread + k * TILE_THREADS;
    for (int c = 0; c < 3; c++)
      data.x[c][place] = x[k][c];
    data.edges[place].aligned = edges[k];
    if (action != TUG_STAY)
      data.weights[place] = weights[k];
  }
  __syncthreads();

  bool any_wide = false;
  for (int compound = thread; compound < tile.compound_count; compound += TILE_THREADS) {
    if (compound != thread)
      start = small.starts[tile.first_compound + compound];
    if (tug_tile_size(&data, start) > MOST_ATOMS_FOR_A_THREAD)
      any_wide = true;
    else
      walk_by_thread(pass, action, center, tile.first_compound + compound, start, data);
  }
  if (__syncthreads_or(any_wide)) {
    for (int compound = thread / WARP; compound < tile.compound_count;
         compound += TILE_THREADS / WARP) {
      start = small.starts[tile.first_compound + compound];
      if (tug_tile_size(&data, start) > MOST_ATOMS_FOR_A_THREAD)
        walk_by_warp(pass, action, center, tile.first_compound + compound, start, data);
    }
    __syncthreads();
  }

#pragma unroll
  for (int k = 0; k < each; k++)
    if (action != TUG_MEASURE && moves[k])
      tug_tile_store(&pass, single, &data, thread + k * TILE_THREADS, slots[k]);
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
      unsigned blocks = tug_blocks_for(layout.atoms.count, ATOM_THREADS);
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
                                          find_slots, move,    tug_gather_launch};
  return &backend;
}
