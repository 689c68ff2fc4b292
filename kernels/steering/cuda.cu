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

// Each row of the grid sums one centre.
__global__ void centers_kernel(const __grid_constant__ tug_master_job job, SumScratch<3> *scratch) {
  static_assert(sizeof *scratch <= TUG_CENTER_SCRATCH_BYTES);
  const int32_t *offsets = &job.centers.center_offsets[blockIdx.y];
  Sums<3> center;
  auto term = [&](int32_t i, double *sums) { tug_master_weigh(&job, offsets[0] + i, sums); };
  if (sum_over(offsets[1] - offsets[0], &scratch[blockIdx.y], term, center))
    for (int c = 0; c < 3; c++)
      job.centers.positions[3 * blockIdx.y + c] = center.value[c];
}

__global__ void await_host_kernel(volatile tug_handover *words, uint32_t sequence) {
  constexpr long long most_cycles = 2'000'000; // a millisecond at 2 GHz
  __threadfence_system();
  words->summed = sequence;
  for (long long start = clock64(); words->answered != sequence;)
    if (clock64() - start > most_cycles)
      return;
  words->heard = sequence;
}

tug_status find(const tug_master_job *job, tug_queue queue, tug_error *error) {
  return launch<tug_master_job, tug_master_find>(job, job->entry_count, queue.stream, error);
}

tug_status copy(const tug_master_job *job, tug_queue queue, tug_error *error) {
  return launch<tug_master_job, tug_master_copy>(job, job->copy_count, queue.stream, error);
}

tug_status add(const tug_master_job *job, tug_queue queue, tug_error *error) {
  // A copy on the stream would be the copy engine's, and leave the GPU idle meanwhile.
  if (job->centers.count)
    TUG_TRY((launch<tug_master_job, tug_master_take_force>(job, 3 * job->centers.count,
                                                           queue.stream, error)));
  add_kernel<<<sum_blocks_for(job->entry_count), threads, 0,
               static_cast<cudaStream_t>(queue.stream)>>>(*job,
                                                          static_cast<Scratch *>(queue.scratch));
  return tug_cuda_check(cudaGetLastError(), "adding the clients' forces", error);
}

tug_status centers(const tug_master_job *job, tug_queue queue, tug_error *error) {
  dim3 grid(sum_blocks_for(job->centers.most_members), job->centers.count);
  centers_kernel<<<grid, threads, 0, static_cast<cudaStream_t>(queue.stream)>>>(
      *job, static_cast<SumScratch<3> *>(queue.center_scratch));
  return tug_cuda_check(cudaGetLastError(), "summing centres of mass", error);
}

tug_status await_host(tug_handover *words, uint32_t sequence, tug_queue queue, tug_error *error) {
  await_host_kernel<<<1, 1, 0, static_cast<cudaStream_t>(queue.stream)>>>(words, sequence);
  return tug_cuda_check(cudaGetLastError(), "waiting for the host", error);
}

tug_status springs(const tug_springs_job *job, tug_queue queue, tug_error *error) {
  auto stream = static_cast<cudaStream_t>(queue.stream);
  auto *scratch = static_cast<Scratch *>(queue.scratch);
  springs_kernel<<<sum_blocks_for(job->count), threads, 0, stream>>>(*job, scratch);
  return tug_cuda_check(cudaGetLastError(), "launching a restraint on each atom", error);
}

} // namespace

const tug_steering_kernels tug_steering_cuda = {find, copy, add, centers, await_host, springs};
