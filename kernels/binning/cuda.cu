/* Binning on the GPU. CUB's radix sort does the count, scan and scatter, over only the bits that
 * bin numbers use. Unlike a scatter by atomic counters it is stable, and it takes the same time
 * with every atom in one bin. */
#include "kernels/binning/backend.h"
#include "kernels/binning/math/points.h"
#include "kernels/common/alarm.cuh"

#include <cub/device/device_radix_sort.cuh>

namespace {

constexpr int threads = 256;

struct device_state {
  tug_alarm alarm;
  int32_t *atoms; /* 0, 1, 2, ...: the values to sort */
  void *scratch;
  size_t scratch_bytes;
};

device_state &state_of(tug_binner *binner) {
  return *static_cast<device_state *>(binner->device);
}

cudaStream_t stream_of(tug_binner *binner) {
  return static_cast<cudaStream_t>(binner->stream);
}

unsigned blocks_for(size_t items) {
  return (items + threads - 1) / threads;
}

__device__ size_t thread_index() {
  return size_t(blockIdx.x) * threads + threadIdx.x;
}

__global__ void number(int32_t *atoms, size_t count) {
  if (thread_index() < count)
    atoms[thread_index()] = int32_t(thread_index());
}

__global__ void locate(tug_points points, tug_grid grid, int32_t *bin) {
  int32_t atom = int32_t(thread_index());
  if (atom < points.count)
    bin[atom] = tug_points_locate(&points, &grid, atom);
}

/* The first place from `low` to `high` whose value is at least `value`. */
__device__ int32_t lower_bound(const int32_t *rising, int32_t low, int32_t high, int32_t value) {
  while (low < high) {
    int32_t middle = low + (high - low) / 2;
    if (rising[middle] < value)
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}

/* One thread for each bin searches the sorted atoms, so that neither full nor empty bins are slow.
 * A block's last thread only finds where its neighbour's bin ends. */
__global__ void delimit(tug_binner binner, int32_t lost_bin, int32_t count, int32_t local_count,
                        tug_alarm alarm) {
  __shared__ int32_t starts[threads];
  int32_t bin = int32_t(blockIdx.x * (threads - 1) + threadIdx.x);
  int32_t start = starts[threadIdx.x] = lower_bound(binner.bin, 0, count, bin);
  __syncthreads();
  if (threadIdx.x == threads - 1 || bin > lost_bin)
    return;
  int32_t end = starts[threadIdx.x + 1];
  int32_t ghosts = local_count < count ? lower_bound(binner.order, start, end, local_count) : end;
  binner.start[bin] = start;
  binner.locals[bin] = ghosts - start;
  binner.ghosts[bin] = end - ghosts;
  if (bin == lost_bin) {
    binner.start[bin + 1] = end;
    if (start < end)
      alarm.raise(tug_fault_pack(binner.sorts, binner.order[start], 0));
  }
}

__global__ void invert(const int32_t *order, size_t count, int32_t *place) {
  if (thread_index() < count)
    place[order[thread_index()]] = int32_t(thread_index());
}

/* Payloads of one shape, which share a launch and so one reading of the order. */
struct batch {
  static constexpr int most = 16;
  int count;
  unsigned word_bytes, words; /* a record is `words` words */
  const void *from[most];
  void *to[most];
};

/* One thread for each word of a record, so that wide records coalesce too. */
template <typename Word>
__global__ void gather(const __grid_constant__ batch arrays, const int32_t *source, size_t atoms) {
  size_t to = thread_index(), width = arrays.words;
  if (to >= atoms * width)
    return;
  size_t from = width == 1 ? source[to] : source[to / width] * width + to % width;
  constexpr int in_flight = 4;
  for (int first = 0; first < arrays.count; first += in_flight) {
    Word words[in_flight];
#pragma unroll
    for (int i = 0; i < in_flight; i++)
      if (first + i < arrays.count)
        words[i] = static_cast<const Word *>(arrays.from[first + i])[from];
#pragma unroll
    for (int i = 0; i < in_flight; i++)
      if (first + i < arrays.count)
        static_cast<Word *>(arrays.to[first + i])[to] = words[i];
  }
}

/* The widest word, up to 8 bytes, that the record's size and both addresses allow. */
unsigned word_bytes_of(const tug_payload &payload) {
  uintptr_t bits = uintptr_t(payload.from) | uintptr_t(payload.to) | payload.bytes | 8;
  return bits & -bits;
}

tug_status launch(tug_binner *binner, const batch &arrays, const int32_t *source,
                  tug_error *error) {
  auto kernel = arrays.word_bytes == 8   ? gather<uint64_t>
                : arrays.word_bytes == 4 ? gather<uint32_t>
                : arrays.word_bytes == 2 ? gather<uint16_t>
                                         : gather<uint8_t>;
  size_t atoms = binner->count;
  kernel<<<blocks_for(atoms * arrays.words), threads, 0, stream_of(binner)>>>(arrays, source,
                                                                              atoms);
  return tug_cuda_check(cudaGetLastError(), "moving the payloads", error);
}

tug_status move(tug_binner *binner, const tug_payload *payloads, int32_t count, bool reverse,
                tug_error *error) {
  /* Scattered reads cost far less than scattered writes, so the way back gathers too. */
  int32_t *source = reverse ? binner->unsorted_bin : binner->order;
  if (reverse)
    invert<<<blocks_for(binner->count), threads, 0, stream_of(binner)>>>(binner->order,
                                                                         binner->count, source);
  for (unsigned word_bytes = 8; word_bytes; word_bytes /= 2) {
    batch arrays = {};
    for (int32_t i = 0; i < count; i++) {
      if (word_bytes_of(payloads[i]) != word_bytes)
        continue;
      unsigned words = payloads[i].bytes / word_bytes;
      if (arrays.count && (arrays.count == batch::most || arrays.words != words)) {
        TUG_TRY(launch(binner, arrays, source, error));
        arrays.count = 0;
      }
      arrays.word_bytes = word_bytes;
      arrays.words = words;
      arrays.from[arrays.count] = payloads[i].from;
      arrays.to[arrays.count++] = payloads[i].to;
    }
    if (arrays.count)
      TUG_TRY(launch(binner, arrays, source, error));
  }
  return TUG_OK;
}

/* With no `scratch`, this only asks how many bytes it needs. */
cudaError_t sort_by_bin(tug_binner *binner, void *scratch, size_t &bytes, int count, int bits) {
  return cub::DeviceRadixSort::SortPairs(
      scratch, bytes, reinterpret_cast<const uint32_t *>(binner->unsorted_bin),
      reinterpret_cast<uint32_t *>(binner->bin), state_of(binner).atoms, binner->order, count, 0,
      bits, stream_of(binner));
}

tug_status sort(tug_binner *binner, const tug_grid *grid, const tug_points *points,
                tug_error *error) {
  device_state &state = state_of(binner);
  cudaStream_t stream = stream_of(binner);
  int32_t count = points->count, lost_bin = grid->bin_count;
  if (count) {
    locate<<<blocks_for(count), threads, 0, stream>>>(*points, *grid, binner->unsorted_bin);
    int bits = 32 - __builtin_clz(lost_bin);
    TUG_CUDA_TRY(sort_by_bin(binner, state.scratch, state.scratch_bytes, count, bits));
  }
  delimit<<<lost_bin / (threads - 1) + 1, threads, 0, stream>>>(
      *binner, lost_bin, count, count - points->ghost_count, state.alarm);
  return tug_cuda_check(cudaGetLastError(), "binning", error);
}

void release_room(tug_binner *binner) {
  device_state &state = state_of(binner);
  cudaFree(binner->memory);
  cudaFree(state.scratch);
  binner->memory = nullptr;
  state.scratch = nullptr;
}

tug_status reserve(tug_binner *binner, size_t words, tug_error *error) {
  device_state &state = state_of(binner);
  size_t atoms = binner->atom_room;
  release_room(binner);
  TUG_CUDA_TRY(cudaMalloc(&binner->memory, (words + atoms) * sizeof(int32_t)));
  state.atoms = binner->memory + words;
  TUG_CUDA_TRY(sort_by_bin(binner, nullptr, state.scratch_bytes, atoms, 32));
  TUG_CUDA_TRY(cudaMalloc(&state.scratch, state.scratch_bytes));
  number<<<blocks_for(atoms), threads, 0, stream_of(binner)>>>(state.atoms, atoms);
  return tug_cuda_check(cudaGetLastError(), "numbering the atoms", error);
}

tug_status create(tug_binner *binner, tug_error *error) {
  binner->device = calloc(1, sizeof(device_state));
  if (!binner->device)
    return TUG_NO_MEMORY(error);
  return state_of(binner).alarm.create(stream_of(binner), error);
}

void destroy(tug_binner *binner) {
  if (!binner->device)
    return;
  release_room(binner);
  state_of(binner).alarm.destroy();
  free(binner->device);
}

tug_status fetch_fault(tug_binner *binner, tug_error *error) {
  return state_of(binner).alarm.take(stream_of(binner), &binner->fault, error);
}

} // namespace

const tug_binner_backend tug_binner_cuda = {create, destroy, reserve, sort, move, fetch_fault};
