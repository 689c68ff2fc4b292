#include "kernels/steering/backend.h"

#include "kernels/common/sum.cuh"

using namespace tug_each;

namespace {

using Scratch = SumScratch<TUG_MASTER_SUMS>;
static_assert(sizeof(Scratch) <= TUG_SCRATCH_BYTES);

__global__ void add_kernel(const __grid_constant__ tug_master_job job, Scratch *scratch) {
  Sums<TUG_MASTER_SUMS> total;
  auto term = [&](int32_t i, double *sums) { tug_master_add(&job, i, sums); };
  if (sum_over(job.entry_count, scratch, term, total))
    for (int i = 0; i < TUG_MASTER_SUMS; i++)
      job.sums[i] = total.value[i];
}

__global__ void await_kernel(tug_handover *handover, uint32_t sequence) {
  constexpr long long most_cycles = 2'000'000; // a millisecond at 2 GHz
  volatile tug_handover *words = handover;
  for (long long start = clock64(); words->answered != sequence;)
    if (clock64() - start > most_cycles)
      return;
  words->heard = sequence;
  __threadfence_system();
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

tug_status stage(const tug_master_job *job, tug_queue queue, tug_error *error) {
  return launch<tug_master_job, tug_master_stage>(job, job->entry_count, queue.stream, error);
}

tug_status await_host(tug_handover *handover, uint32_t sequence, tug_queue queue,
                      tug_error *error) {
  await_kernel<<<1, 1, 0, static_cast<cudaStream_t>(queue.stream)>>>(handover, sequence);
  return tug_cuda_check(cudaGetLastError(), "queueing a wait for the host", error);
}

} // namespace

const tug_steering_kernels tug_steering_cuda = {find, copy, add, stage, await_host};
