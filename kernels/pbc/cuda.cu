/* Periodic boundaries on the GPU. Single atoms and tiles of small compounds are read once and
 * written once. */
#include "kernels/pbc/cuda.h"

namespace {

constexpr int WARP_BITS = 5, WARP = 1 << WARP_BITS, ATOM_THREADS = 128, TILE_THREADS = 128;
constexpr int EACH = TUG_TILE_ATOMS / TILE_THREADS;
static_assert(EACH * TILE_THREADS == TUG_TILE_ATOMS);

/* A tile of so many compounds has small ones, such as waters, and a thread for each is quickest. */
constexpr int LEAST_COMPOUNDS_BY_THREAD = 64;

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

/* The start of the compound that has this place in the tile. */
__device__ int find_start(const uint16_t *starts, int count, int place) {
  int low = 0;
  for (int half = count / 2; half; count -= half, half = count / 2)
    low += starts[low + half] <= place ? half : 0;
  return starts[low];
}

/* Gives each atom its images relative to its root, with a thread for each bond. If any is broken,
 * each atom adds the images of its ancestors, doubling its reach each round. Returns whether so. */
__device__ __forceinline__ bool join_by_block(const tug_lattice &lattice, const tug_tile &tile,
                                              const uint16_t *starts, tug_tile_data &data) {
  __shared__ int16_t ancestors[TUG_TILE_ATOMS];
  bool broken = false;
#pragma unroll
  for (int k = 0; k < EACH; k++) {
    const int place = (int)threadIdx.x + k * TILE_THREADS;
    if (place >= tile.entry_count)
      break;
    const int start = find_start(starts, tile.compound_count, place);
    const int child = tug_tile_atom(&data, start, place - start);
    const int parent = tug_tile_atom(&data, start, data.edges[place].to.parent_edge);
    int32_t images[3];
    tug_tile_bond(&lattice, &data, child, parent, images);
    for (int c = 0; c < 3; c++)
      data.n[c][child] = images[c];
    ancestors[child] = (int16_t)parent;
    broken |= (images[0] | images[1] | images[2]) != 0;
  }
  if (!__syncthreads_or(broken))
    return false;
  for (bool goes_on = true; goes_on; goes_on = __syncthreads_or(goes_on)) {
    int32_t more[EACH][3] = {};
    int16_t next[EACH] = {};
    goes_on = false;
#pragma unroll
    for (int k = 0; k < EACH; k++)
      if (const int atom = (int)threadIdx.x + k * TILE_THREADS; atom < tile.entry_count) {
        const int ancestor = ancestors[atom];
        next[k] = ancestors[ancestor];
        goes_on |= next[k] != ancestor;
        for (int c = 0; c < 3; c++)
          more[k][c] = data.n[c][ancestor];
      }
    __syncthreads();
#pragma unroll
    for (int k = 0; k < EACH; k++)
      if (const int atom = (int)threadIdx.x + k * TILE_THREADS; atom < tile.entry_count) {
        ancestors[atom] = next[k];
        for (int c = 0; (more[k][0] | more[k][1] | more[k][2]) && c < 3; c++)
          data.n[c][atom] = tug_images_sum(data.n[c][atom], more[k][c]);
      }
  }
  return true;
}

/* Places and moves the joined compounds, each with as many lanes of a warp as there are to spare.
 */
__device__ __forceinline__ void place_by_lanes(const tug_pass &pass, tug_action action,
                                               const double center[3], const tug_tile &tile,
                                               const uint16_t *starts, bool broken,
                                               tug_tile_data &data) {
  const int bits = min(31 - __clz(TILE_THREADS / tile.compound_count), WARP_BITS),
            group = 1 << bits;
  const int thread = (int)threadIdx.x, compound = thread >> bits, lane = thread & (group - 1);
  __builtin_assume(lane >= 0 && group > 0);
  if ((thread & -WARP) >> bits >= tile.compound_count)
    return;
  const bool has_one = compound < tile.compound_count;
  const int start = has_one ? starts[compound] : 0;
  const int end = has_one ? start + tug_tile_size(&data, start) : 0;
  double p[3] = {0, 0, 0};
  for (int c = 0; has_one && c < 3; c++)
    p[c] = data.x[c][start];
  int64_t moment[3] = {0, 0, 0};
#pragma unroll 2
  for (int atom = start + lane; atom < end; atom += group) {
    int32_t images[3] = {0, 0, 0};
    for (int c = 0; broken && c < 3; c++)
      images[c] = data.n[c][atom];
    tug_tile_weigh(&pass.lattice, &data, atom, images, p, moment);
  }
  for (int64_t &part : moment)
    part = tug_add_lanes(part, group);
  tug_placement placement = {};
  if (has_one && lane == 0) {
    tug_moment_center(moment, p);
    tug_point_place(&pass, action, center, tile.first_compound + compound, p, &placement);
  }
  if (action == TUG_MEASURE)
    return;
  for (int c = 0; c < 3; c++) {
    placement.n[c] = __shfl_sync(~0U, placement.n[c], 0, group);
    if (pass.translates)
      placement.offset[c] = __shfl_sync(~0U, placement.offset[c], 0, group);
  }
  __syncwarp();
  for (int atom = start + lane; atom < end; atom += group)
    tug_tile_move(&pass, &placement, &data, atom);
}

template <bool single, tug_action action>
__global__ void __launch_bounds__(TILE_THREADS, TILE_BLOCKS)
    move_tiles(const __grid_constant__ tug_pass pass, const tug_small_compounds small) {
  __shared__ tug_tile_data data;
  __shared__ uint16_t starts[TILE_THREADS];
  const tug_tile tile = small.tiles[blockIdx.x];
  const int thread = (int)threadIdx.x;

  /* Threads past the end read the last entry again, because loads under a condition would be issued
   * one after another. */
  int32_t entries[EACH], slots[EACH];
  bool moves[EACH];
#pragma unroll
  for (int k = 0; k < EACH; k++) {
    int place = min(thread + k * TILE_THREADS, tile.entry_count - 1);
    entries[k] = tile.first_entry + place;
    int32_t id = tile.first_id >= 0 ? tile.first_id + place : small.ids[entries[k]];
    moves[k] = id >= 0 && place == thread + k * TILE_THREADS;
    slots[k] = tug_pass_slot(&pass, tug_plain_id(id));
  }
  double x[EACH][3], center[3];
  float weights[EACH];
  uint16_t edges[EACH];
#pragma unroll
  for (int k = 0; k < EACH; k++) {
    tug_slot_load(&pass.positions, single, slots[k], x[k]);
    edges[k] = small.edges[entries[k]].aligned;
    weights[k] = action == TUG_STAY ? 0 : small.weights[entries[k]];
  }
  int start = small.starts[tile.first_compound + min(thread, tile.compound_count - 1)];
  tug_pass_center(&pass, center);
#pragma unroll
  for (int k = 0; k < EACH; k++) {
    int place = thread + k * TILE_THREADS;
    for (int c = 0; c < 3; c++)
      data.x[c][place] = x[k][c];
    data.edges[place].aligned = edges[k];
    if (action != TUG_STAY)
      data.weights[place] = weights[k];
  }
  starts[thread] = (uint16_t)start;
  __syncthreads();

  if (tile.compound_count >= LEAST_COMPOUNDS_BY_THREAD) {
    for (int compound = thread; compound < tile.compound_count; compound += TILE_THREADS) {
      if (compound != thread)
        start = small.starts[tile.first_compound + compound];
      walk_by_thread(pass, action, center, tile.first_compound + compound, start, data);
    }
  } else {
    const bool broken = join_by_block(pass.lattice, tile, starts, data);
    if (action != TUG_STAY)
      place_by_lanes(pass, action, center, tile, starts, broken, data);
  }
  __syncthreads();

#pragma unroll
  for (int k = 0; k < EACH; k++)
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
