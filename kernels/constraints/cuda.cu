/* Constraints on the GPU: one launch, with no more blocks than the card holds at once. Each warp
 * takes tiles of 32 groups, then of 32 waters, in a fixed pattern, so the virial is repeatable. */
#include "kernels/common/alarm.cuh"
#include "kernels/constraints/backend.h"
#include "kernels/constraints/math/rigid_group.h"
#include "kernels/constraints/math/rigid_water.h"

#include <cub/block/block_reduce.cuh>

#include <algorithm>

namespace {

constexpr int threads = 128, lanes = 32, terms = TUG_RIGID_VIRIAL_TERMS;
constexpr unsigned all_lanes = ~0u;

struct device_state {
  tug_alarm alarm;
  double *block_sums; /* [terms][blocks] */
  unsigned *finished; /* blocks; zero between launches */
  int resident[2];    /* blocks that fit at once, without and with groups */
};

__device__ void prefetch(const void *address) {
  asm volatile("prefetch.global.L2 [%0];" ::"l"(address));
}

/* A lane solves a water, but writing it from there would touch each memory sector three times. So
 * the updates pass through a buffer in shared memory, and neighbouring lanes write neighbouring
 * atoms. `parts` is 3, or 4 with a lone pair. */
template <int parts> struct water_buffer {
  static constexpr int pitch = parts | 1; /* odd, against bank conflicts */
  double values[3][pitch * lanes];

  __device__ double &at(int c, int lane, int part) {
    return values[c][pitch * lane + part];
  }
};

/* False if SETTLE does not apply or fails. */
template <int parts>
__device__ bool solve_into_buffer(const tug_rigid_job &job, int32_t oxygen,
                                  water_buffer<parts> &buffer, double *virial) {
  for (int c = 0; job.atoms.force[0] && c < 3; c++)
    prefetch(job.atoms.force[c] + oxygen + 1);
  /* A Drude particle's velocity is not written, so the cache must read the rest of its sector
   * before it can store the others. */
  bool holes = parts < job.water.slots && !job.rattle && job.atoms.velocity[0];
  for (int c = 0; holes && c < 3; c++)
    prefetch(job.atoms.velocity[c] + oxygen + 1);
  /* The water is solved even if it has a fixed atom, since testing the flags first would make every
   * water wait for one more load. */
  bool pinned = tug_water_is_pinned(&job, oxygen);
  double old[2][3];
  tug_water_update update;
  bool solved = tug_water_settle(&job, oxygen, old, update) && !pinned;
  for (int part = 0; part < parts; part++)
    for (int c = 0; c < 3; c++)
      buffer.at(c, threadIdx.x % lanes, part) = update[part][c];
  if (solved)
    tug_water_add_virial(&job, old, update, virial);
  return solved;
}

/* Called by the whole warp. A lane that has put no water into the buffer passes -1. */
template <int parts>
__device__ void write_buffer(const tug_rigid_job &job, int32_t oxygen,
                             water_buffer<parts> &buffer) {
  __syncwarp();
#pragma unroll
  for (int round = 0; round < parts; round++) {
    unsigned atom = round * lanes + threadIdx.x % lanes, lane = atom / parts, part = atom % parts;
    int32_t owner = __shfl_sync(all_lanes, oxygen, int(lane));
    double value[3] = {buffer.at(0, lane, part), buffer.at(1, lane, part),
                       buffer.at(2, lane, part)};
    if (owner >= 0)
      tug_water_write(&job, owner, int(part), value);
  }
  __syncwarp();
}

/* Rare paths stay out of line, so that their registers do not crowd the common ones. */
__device__ __noinline__ uint64_t solve_rare_water(const tug_rigid_job &job, int32_t entry,
                                                  double *virial) {
  return tug_water_solve_otherwise(&job, entry, virial);
}

__device__ __noinline__ uint64_t solve_rare_group(const tug_rigid_job &job, int32_t entry,
                                                  double *virial) {
  return tug_group_solve(&job, entry, 4, virial);
}

template <int parts>
__device__ void solve_waters(const tug_rigid_job &job, int32_t entry, double *virial,
                             tug_alarm alarm) {
  __shared__ water_buffer<parts> buffers[threads / lanes];
  water_buffer<parts> &buffer = buffers[threadIdx.x / lanes];
  int32_t count = job.atoms.water_count, grid_threads = int32_t(gridDim.x * threads);
  int32_t lane = int32_t(threadIdx.x % lanes);
  auto fetch = [&](int32_t at) { return at < count ? job.atoms.waters[at] : -1; };
  int32_t next = fetch(entry);
  for (; entry - lane < count; entry += grid_threads) {
    int32_t oxygen = next;
    next = fetch(entry + grid_threads);
    bool buffered = tug_water_is_listed_rightly(&job, oxygen) &&
                    solve_into_buffer<parts>(job, oxygen, buffer, virial);
    write_buffer<parts>(job, buffered ? oxygen : -1, buffer);
    if (__builtin_expect(!buffered && entry < count, false))
      alarm.raise(solve_rare_water(job, entry, virial));
  }
}

struct virial_sums {
  double term[terms];

  __device__ virial_sums operator+(virial_sums other) const {
    for (int i = 0; i < terms; i++)
      other.term[i] += term[i];
    return other;
  }
};

/* The last block to finish adds up all blocks' sums, in an order that does not depend on timing. */
__device__ void sum_virial(const tug_rigid_job &job, const double *own, const device_state &state) {
  using reduce = cub::BlockReduce<virial_sums, threads>;
  __shared__ reduce::TempStorage scratch;
  virial_sums sums;
  for (int i = 0; i < terms; i++)
    sums.term[i] = own[i];
  sums = reduce(scratch).Sum(sums);
  bool last = false;
  if (threadIdx.x == 0) {
    for (int i = 0; i < terms; i++)
      state.block_sums[i * gridDim.x + blockIdx.x] = sums.term[i];
    __threadfence();
    last = atomicInc(state.finished, gridDim.x - 1) == gridDim.x - 1;
    __threadfence();
  }
  if (!__syncthreads_or(last))
    return;
  sums = {};
  for (unsigned block = threadIdx.x; block < gridDim.x; block += threads)
    for (int i = 0; i < terms; i++)
      sums.term[i] += __ldcg(&state.block_sums[i * gridDim.x + block]);
  sums = reduce(scratch).Sum(sums);
  if (threadIdx.x == 0)
    tug_rigid_virial_store(&job, sums.term);
}

/* A job of water alone gets a kernel without the groups' code, which needs fewer registers, so that
 * more blocks run at once. */
template <int parts, bool with_groups>
__global__ void __launch_bounds__(threads, with_groups ? 4 : 5)
    constrain(const __grid_constant__ tug_rigid_job job, device_state state) {
  __shared__ double thread_sums[threads][terms + 1]; /* padded against bank conflicts */
  double *virial = job.atoms.virial ? thread_sums[threadIdx.x] : nullptr;
  for (int i = 0; virial && i < terms; i++)
    virial[i] = 0;

  int32_t grid_threads = int32_t(gridDim.x * threads),
          entry = int32_t(blockIdx.x * threads + threadIdx.x);
  if (with_groups) {
    int32_t count = job.atoms.group_count, padded = (count + lanes - 1) / lanes * lanes;
    for (; entry < padded; entry += grid_threads) {
      if (entry >= count)
        continue;
      if (job.atoms.groups[entry].hydrogen_count < 4)
        state.alarm.raise(tug_group_solve(&job, entry, 3, virial));
      else
        state.alarm.raise(solve_rare_group(job, entry, virial));
    }
    entry -= padded;
  }
  solve_waters<parts>(job, entry, virial, state.alarm);
  if (virial)
    sum_virial(job, virial, state);
}

__global__ void spread_forces(const __grid_constant__ tug_rigid_job job, tug_alarm alarm) {
  int32_t entry = int32_t(blockIdx.x * threads + threadIdx.x);
  if (entry < job.atoms.water_count)
    alarm.raise(tug_water_spread(&job, entry));
}

device_state &state_of(tug_constraints *solver) {
  return *static_cast<device_state *>(solver->device);
}

cudaStream_t stream_of(tug_constraints *solver) {
  return static_cast<cudaStream_t>(solver->stream);
}

auto kernel_for(const tug_constraints *solver, bool with_groups) {
  if (solver->common.water.site)
    return with_groups ? constrain<4, true> : constrain<4, false>;
  return with_groups ? constrain<3, true> : constrain<3, false>;
}

tug_status solve(tug_constraints *solver, const tug_rigid_job *job, tug_error *error) {
  const device_state &state = state_of(solver);
  bool with_groups = job->atoms.group_count;
  int wanted = (job->atoms.group_count + lanes + job->atoms.water_count) / threads + 1;
  int blocks = std::min(wanted, state.resident[with_groups]);
  kernel_for(solver, with_groups)<<<blocks, threads, 0, stream_of(solver)>>>(*job, state);
  return tug_cuda_check(cudaGetLastError(), "constraining", error);
}

tug_status spread(tug_constraints *solver, const tug_rigid_job *job, tug_error *error) {
  int blocks = (job->atoms.water_count + threads - 1) / threads;
  spread_forces<<<blocks, threads, 0, stream_of(solver)>>>(*job, state_of(solver).alarm);
  return tug_cuda_check(cudaGetLastError(), "spreading the lone pairs' forces", error);
}

tug_status create(tug_constraints *solver, tug_error *error) {
  solver->device = calloc(1, sizeof(device_state));
  if (!solver->device)
    return TUG_NO_MEMORY(error);
  device_state &state = state_of(solver);
  int device, processors, each;
  TUG_CUDA_TRY(cudaGetDevice(&device));
  TUG_CUDA_TRY(cudaDeviceGetAttribute(&processors, cudaDevAttrMultiProcessorCount, device));
  for (bool with_groups : {false, true}) {
    TUG_CUDA_TRY(cudaOccupancyMaxActiveBlocksPerMultiprocessor(
        &each, kernel_for(solver, with_groups), threads, 0));
    state.resident[with_groups] = processors * each;
  }
  size_t blocks = std::max(state.resident[0], state.resident[1]);
  TUG_CUDA_TRY(cudaMalloc(&state.block_sums, blocks * sizeof(virial_sums)));
  TUG_CUDA_TRY(cudaMalloc(&state.finished, sizeof *state.finished));
  TUG_CUDA_TRY(cudaMemsetAsync(state.finished, 0, sizeof *state.finished, stream_of(solver)));
  return state.alarm.create(stream_of(solver), error);
}

void destroy(tug_constraints *solver) {
  if (!solver->device)
    return;
  cudaFree(state_of(solver).block_sums);
  cudaFree(state_of(solver).finished);
  state_of(solver).alarm.destroy();
  free(solver->device);
}

tug_status fetch_fault(tug_constraints *solver, tug_error *error) {
  return state_of(solver).alarm.take(stream_of(solver), &solver->fault, error);
}

} // namespace

const tug_constraints_backend tug_constraints_cuda = {solve, spread, create, destroy, fetch_fault};
