/* Large compounds on the GPU, with a warp for each tile. One that is whole already is read twice
 * and written once. If it has a single tile, one kernel does it all, and the second reading is from
 * the cache. */
#include "kernels/pbc/cuda.h"

#include <cub/device/device_scan.cuh>
#include <cub/warp/warp_scan.cuh>

namespace {

constexpr int THREADS = 128, WARP = 32, WARPS = THREADS / WARP;
/* A lane has so many loads in flight. Past a tile's end it reads the last entry again, because
 * loads under a condition would be issued one after another. */
constexpr int EACH = 4, ROUND = EACH * WARP;

/* An Euler tour ends where it began, so each compound's arcs add up to zero, and one scan over all
 * compounds needs no reset between them. */
cudaError_t scan(void *memory, size_t &bytes, tug_packed_images *images, int32_t count,
                 cudaStream_t stream) {
  return cub::DeviceScan::ExclusiveSum(memory, bytes, images, images, count, stream);
}

__device__ int lane() {
  return (int)threadIdx.x % WARP;
}

__device__ int32_t tile_index() {
  return (int32_t)(blockIdx.x * WARPS + threadIdx.x / WARP);
}

__device__ int32_t id_at(const tug_large_compounds &large, const tug_tile &tile, int place) {
  return tile.first_id >= 0 ? tile.first_id + place : large.ids[tile.first_entry + place];
}

/* Gives every lane the tile's sums. */
__device__ __forceinline__ void weigh_tile(const tug_pass &pass, bool single,
                                           const tug_large_compounds &large, const tug_tile &tile,
                                           int64_t (&sums)[TUG_LARGE_SUMS]) {
#pragma unroll 1
  for (int first = lane(); first < tile.entry_count; first += ROUND) {
    tug_arc arcs[EACH];
    float weights[EACH];
    double bonds[EACH][3];
#pragma unroll
    for (int k = 0; k < EACH; k++) {
      const int place = min(first + k * WARP, tile.entry_count - 1);
      arcs[k] = {large.parents[tile.first_entry + place], id_at(large, tile, place)};
      weights[k] = large.weights[tile.first_entry + place];
    }
#pragma unroll
    for (int k = 0; k < EACH; k++)
      tug_bond_load(&pass, single, arcs[k], bonds[k]);
#pragma unroll
    for (int k = 0; k < EACH; k++)
      if (first + k * WARP < tile.entry_count)
        tug_bond_weigh(&pass.lattice, bonds[k], weights[k], sums);
  }
#pragma unroll
  for (int64_t &sum : sums)
    sum = tug_add_lanes(sum, WARP);
}

/* Writes the running sum over a tile's share of the arcs, two for each entry, and gives the total.
 */
__device__ __forceinline__ tug_packed_images walk_tile(const tug_pass &pass, bool single,
                                                       const tug_large_compounds &large,
                                                       const tug_tile &tile) {
  using warp_scan = cub::WarpScan<tug_packed_images>;
  __shared__ warp_scan::TempStorage storage[WARPS];
  const int32_t begin = 2 * tile.first_entry, end = begin + 2 * tile.entry_count;
  tug_packed_images before = 0;
#pragma unroll 1
  for (int32_t first = begin + lane(); first - lane() < end; first += ROUND) {
    tug_arc arcs[EACH];
    double bonds[EACH][3];
#pragma unroll
    for (int k = 0; k < EACH; k++)
      arcs[k] = large.arcs[min(first + k * WARP, end - 1)];
#pragma unroll
    for (int k = 0; k < EACH; k++)
      tug_bond_load(&pass, single, arcs[k], bonds[k]);
#pragma unroll
    for (int k = 0; k < EACH; k++) {
      const int32_t arc = first + k * WARP;
      tug_packed_images images = arc < end ? tug_arc_images(&pass.lattice, arcs[k], bonds[k]) : 0;
      tug_packed_images total = 0;
      if (__any_sync(~0U, images != 0))
        warp_scan(storage[threadIdx.x / WARP]).InclusiveSum(images, images, total);
      if (arc < end)
        large.images[arc] = before + images;
      before += total;
    }
  }
  return before;
}

/* `tile_images` points at this tile's, or is null for a compound's only tile. */
__device__ __forceinline__ void move_tile(const tug_pass &pass, bool single, bool counts,
                                          const tug_large_compounds &large, const tug_tile &tile,
                                          const tug_large_move &move,
                                          const tug_packed_images *tile_images) {
  if (tug_large_stays(&pass, &move))
    return;
#pragma unroll 1
  for (int first = lane(); first < tile.entry_count; first += ROUND) {
    int32_t ids[EACH], slots[EACH];
    double x[EACH][3];
    tug_packed_images images[EACH] = {};
#pragma unroll
    for (int k = 0; k < EACH; k++) {
      ids[k] = id_at(large, tile, min(first + k * WARP, tile.entry_count - 1));
      slots[k] = tug_pass_slot(&pass, tug_plain_id(ids[k]));
    }
#pragma unroll
    for (int k = 0; k < EACH; k++)
      tug_slot_load(&pass.positions, single, slots[k], x[k]);
    if (move.broken) {
#pragma unroll
      for (int k = 0; k < EACH; k++) {
        const int32_t arc =
            large.arrivals[tile.first_entry + min(first + k * WARP, tile.entry_count - 1)];
        /* All but the last of a compound's tiles are full, and the shift rounds down. */
        const int32_t tiles_ahead = (arc / 2 - tile.first_entry) >> large.tile_bits;
        images[k] = large.images[arc] + (tile_images ? tile_images[tiles_ahead] : 0);
      }
    }
#pragma unroll
    for (int k = 0; k < EACH; k++)
      if (first + k * WARP < tile.entry_count && ids[k] >= 0)
        tug_large_store(&pass, single, counts, &move.placement, slots[k], x[k], images[k]);
  }
}

/* Keeping image counts takes twice the registers, so it has kernels of its own. */
constexpr int blocks_for_moving(bool counts) {
  return counts ? 3 : 6;
}

template <bool single, bool counts>
__global__ void __launch_bounds__(THREADS, blocks_for_moving(counts))
    move_alone(const __grid_constant__ tug_pass pass,
               const __grid_constant__ tug_large_compounds large) {
  __shared__ tug_large_move moves[WARPS];
  if (tile_index() >= large.lone_tile_count)
    return;
  const tug_tile tile = large.tiles[large.tile_count + tile_index()];
  int64_t sums[TUG_LARGE_SUMS] = {};
  weigh_tile(pass, single, large, tile, sums);
  tug_large_move &move = moves[threadIdx.x / WARP];
  if (lane() == 0)
    move = tug_large_place(&pass, single, &large, tile.first_compound, id_at(large, tile, 0), sums);
  if (pass.action == TUG_MEASURE)
    return;
  if (sums[TUG_BROKEN_BONDS])
    walk_tile(pass, single, large, tile);
  __syncwarp();
  move_tile(pass, single, counts, large, tile, move, nullptr);
}

template <bool single>
__global__ void __launch_bounds__(THREADS)
    weigh(const __grid_constant__ tug_pass pass,
          const __grid_constant__ tug_large_compounds large) {
  if (tile_index() >= large.tile_count)
    return;
  const tug_tile tile = large.tiles[tile_index()];
  int64_t sums[TUG_LARGE_SUMS] = {}, mine = 0;
  weigh_tile(pass, single, large, tile, sums);
  /* One instruction adds all four, since a compound's tiles contend for them. */
#pragma unroll
  for (int i = 0; i < TUG_LARGE_SUMS; i++)
    mine = lane() == i ? sums[i] : mine;
  if (mine)
    atomicAdd((unsigned long long *)&large.sums[tile.first_compound][lane()],
              (unsigned long long)mine);
}

template <bool single>
__global__ void place(const __grid_constant__ tug_pass pass,
                      const __grid_constant__ tug_large_compounds large) {
  const int32_t compound = (int32_t)(blockIdx.x * THREADS + threadIdx.x);
  if (compound >= large.count)
    return;
  const int32_t start = large.starts[compound];
  if (large.starts[compound + 1] - start <= TUG_LONE_TILE_ATOMS)
    return;
  large.moves[compound] =
      tug_large_place(&pass, single, &large, compound, large.ids[start], large.sums[compound]);
  for (int64_t &sum : large.sums[compound])
    sum = 0;
}

template <bool single>
__global__ void __launch_bounds__(THREADS)
    walk(const __grid_constant__ tug_pass pass, const __grid_constant__ tug_large_compounds large) {
  if (tile_index() >= large.tile_count)
    return;
  const tug_tile tile = large.tiles[tile_index()];
  const tug_packed_images total =
      large.moves[tile.first_compound].broken ? walk_tile(pass, single, large, tile) : 0;
  if (lane() == 0)
    large.tile_images[tile_index()] = total;
}

template <bool single, bool counts>
__global__ void __launch_bounds__(THREADS, blocks_for_moving(counts))
    move(const __grid_constant__ tug_pass pass, const __grid_constant__ tug_large_compounds large) {
  /* Backwards, to start with the atoms that the last pass has left in the cache. */
  const int32_t index = large.tile_count - 1 - tile_index();
  if (index < 0)
    return;
  const tug_tile tile = large.tiles[index];
  const tug_large_move move = large.moves[tile.first_compound];
  move_tile(pass, single, counts, large, tile, move, &large.tile_images[index]);
}

template <bool single, bool counts>
tug_status launch(cudaStream_t stream, const tug_pass &pass, const tug_large_compounds &large,
                  tug_error *error) {
  const unsigned blocks = tug_blocks_for(large.tile_count, WARPS);
  size_t bytes = large.scan_bytes;
  if (large.lone_tile_count)
    move_alone<single, counts>
        <<<tug_blocks_for(large.lone_tile_count, WARPS), THREADS, 0, stream>>>(pass, large);
  if (blocks) {
    weigh<single><<<blocks, THREADS, 0, stream>>>(pass, large);
    place<single><<<tug_blocks_for(large.count, THREADS), THREADS, 0, stream>>>(pass, large);
  }
  if (blocks && pass.action != TUG_MEASURE) {
    walk<single><<<blocks, THREADS, 0, stream>>>(pass, large);
    TUG_CUDA_TRY(scan(large.scan_memory, bytes, large.tile_images, large.tile_count, stream));
    move<single, counts><<<blocks, THREADS, 0, stream>>>(pass, large);
  }
  return tug_cuda_check(cudaGetLastError(), "joining large compounds", error);
}

} // namespace

tug_status tug_large_scan_bytes(int32_t tile_count, size_t *bytes, tug_error *error) {
  TUG_CUDA_TRY(scan(nullptr, *bytes, nullptr, tile_count, nullptr));
  return TUG_OK;
}

tug_status tug_large_launch(cudaStream_t stream, const tug_pass &pass,
                            const tug_large_compounds &large, tug_error *error) {
  constexpr decltype(&tug_large_launch) launchers[2][2] = {
      {launch<false, false>, launch<false, true>}, {launch<true, false>, launch<true, true>}};
  return launchers[pass.positions.type == TUG_F32][tug_pass_counts(&pass)](stream, pass, large,
                                                                           error);
}
