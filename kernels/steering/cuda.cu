#include "kernels/steering/backend.h"

#include "kernels/common/sum.cuh"

using namespace tug_each;

namespace {

using Scratch = SumScratch<TUG_MASTER_SUMS>;
static_assert(sizeof(Scratch) <= TUG_SCRATCH_BYTES);

__global__ void add_kernel(const __grid_constant__ tug_master_job job, Scratch *scratch) {
  Sums<TUG_MASTER_SUMS> total;
  auto term = [&](int32_t entry, double *sums) { tug_master_add(&job, entry, sums); };
  if (sum_over(job.entry_count, scratch, term, total))
    for (int i = 0; i < TUG_MASTER_SUMS; i++)
      job.sums[i] = total.value[i];
}

__global__ void springs_kernel(const __grid_constant__ tug_springs_job job, Scratch *scratch) {
  static_assert(int{TUG_SPRINGS_SUMS} <= int{TUG_MASTER_SUMS});
  Sums<TUG_SPRINGS_SUMS> total;
  auto term = [&](int32_t j, double *sums) { tug_springs_pull(&job, j, sums); };
  if (sum_over(job.count, scratch, term, total))
    for (int i = 0; i < TUG_SPRINGS_SUMS; i++)
      job.sums[i] = total.value[i];
}

__device__ bool await_host(volatile tug_handover *words, uint32_t sequence) {
  constexpr long long most_cycles = 2'000'000; // a millisecond at 2 GHz
  words->summed = sequence;
  for (long long start = clock64(); words->answered != sequence;)
    if (clock64() - start > most_cycles)
      return false;
  words->heard = sequence;
  __threadfence_system();
  return true;
}

// Each row of the grid sums one centre. The block that completes the last of them stays for the
// forces: under MPS, each further kernel would have to wait for room beside the engine's.
__global__ void centers_kernel(const __grid_constant__ tug_master_job job, SumScratch<3> *scratch,
                               unsigned *tickets) {
  static_assert(sizeof *scratch <= TUG_CENTER_SCRATCH_BYTES);
  const tug_master_centers &centers = job.centers;
  const int32_t *offsets = &centers.center_offsets[blockIdx.y];
  Sums<3> center;
  auto term = [&](int32_t i, double *sums) { tug_master_weigh(&job, offsets[0] + i, sums); };
  bool answered = false;
  if (sum_over(offsets[1] - offsets[0], &scratch[blockIdx.y], term, center)) {
    for (int c = 0; c < 3; c++)
      centers.positions[3 * blockIdx.y + c] = center.value[c];
    __threadfence_system();
    if (atomicInc(tickets, gridDim.y - 1) == gridDim.y - 1) {
      __threadfence_system();
      answered = await_host(centers.handover, centers.sequence);
    }
  }
  if (__syncthreads_or(answered))
    for (auto i = static_cast<int32_t>(threadIdx.x); i < 3 * centers.count; i += threads)
      centers.forces[i] = static_cast<const volatile double *>(centers.given_forces)[i];
}

tug_status find(const tug_master_job *job, tug_queue queue, tug_error *error) {
  return launch<tug_master_job, tug_master_find>(job, job->entry_count, queue.stream, error);
}

tug_status copy(const tug_master_job *job, tug_queue queue, tug_error *error) {
  return launch<tug_master_job, tug_master_copy>(job, job->copy_count, queue.stream, error);
}

tug_status add(const tug_master_job *job, tug_queue queue, tug_error *error) {
  add_kernel<<<sum_blocks_for(job->entry_count), threads, 0,
               static_cast<cudaStream_t>(queue.stream)>>>(*job,
                                                          static_cast<Scratch *>(queue.scratch));
  return tug_cuda_check(cudaGetLastError(), "adding the clients' forces", error);
}

tug_status centers(const tug_master_job *job, tug_queue queue, tug_error *error) {
  dim3 grid(sum_blocks_for(job->centers.most_members), job->centers.count);
  centers_kernel<<<grid, threads, 0, static_cast<cudaStream_t>(queue.stream)>>>(
      *job, static_cast<SumScratch<3> *>(queue.center_scratch),
      &static_cast<Scratch *>(queue.scratch)->tickets);
  return tug_cuda_check(cudaGetLastError(), "summing centres of mass", error);
}

tug_status springs(const tug_springs_job *job, tug_queue queue, tug_error *error) {
  auto stream = static_cast<cudaStream_t>(queue.stream);
  auto *scratch = static_cast<Scratch *>(queue.scratch);
  springs_kernel<<<sum_blocks_for(job->count), threads, 0, stream>>>(*job, scratch);
  return tug_cuda_check(cudaGetLastError(), "launching a restraint on each atom", error);
}

} // namespace

const tug_steering_kernels tug_steering_cuda = {find, copy, add, centers, springs};
