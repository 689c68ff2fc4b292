#include "kernels/sums/pairs.cuh"

#include <algorithm>
#include <initializer_list>

using namespace tug_parts;

namespace {

// N is the number of totals, rounded up to a power of two.
template <class Atom, int Kind, int N>
__device__ void sum_members(const tug_sums_job &job, const tug_sum_part &part) {
  const tug_sum_tables &tables = job.tables;
  double sums[N] = {};
  for (int32_t m = part.begin + thread(); m < part.end; m += part.stride) {
    const int32_t slot = tables.slots[m];
    const tug_sum_member member = tables.members[m];
    const tug_springs *springs = &tables.sums[part.sum].springs;
    await_earlier_kernels();
    if (slot < 0)
      continue;
    Atom atom(job.atoms, slot);
    double x[3], vector[3];
    atom.position(job, x);
    tug_sum_add_member(&job, Kind, springs, &member, x, atom.fixed(job.atoms), vector, sums);
    for (int c = 0; Kind != TUG_CENTER_SUM && part.pushes && c < 3; c++)
      tables.vectors[m].real[c] = vector[c];
  }
  hand_over(job, sums, tug_total_count(Kind), part.first_partial);
}

// Pairs need shared memory that the other sums are quicker without.
template <class Atom, bool HasPairs>
__global__ void __launch_bounds__(threads, 2)
    sums_kernel(const __grid_constant__ tug_sums_job job) {
  const tug_sum_part part = job.tables.parts[blockIdx.x];
  if (part.kind == TUG_CENTER_SUM)
    sum_members<Atom, TUG_CENTER_SUM, TUG_CENTER_TOTALS>(job, part);
  else if (part.kind == TUG_MOMENTS_SUM)
    sum_members<Atom, TUG_MOMENTS_SUM, lanes>(job, part);
  else if (part.kind == TUG_SPRINGS_SUM)
    sum_members<Atom, TUG_SPRINGS_SUM, TUG_SPRINGS_TOTALS>(job, part);
  else if constexpr (HasPairs)
    sum_pairs<Atom>(job, part);
}

void (*const sums_kernels[2][2])(tug_sums_job) = {
    {sums_kernel<AnyAtom, false>, sums_kernel<AnyAtom, true>},
    {sums_kernel<SingleAtom, false>, sums_kernel<SingleAtom, true>}};

__global__ void list_kernel(const __grid_constant__ tug_sums_job job,
                            const __grid_constant__ tug_binned_job binned) {
  if (tug_each::element() < binned.member_count)
    binned.atoms[tug_each::element()] =
        tug_pair_atom_of(&job, binned.first_member + tug_each::element());
}

__global__ void __launch_bounds__(threads, 2)
    binned_kernel(const __grid_constant__ tug_sums_job job,
                  const __grid_constant__ tug_binned_job binned) {
  sum_binned_pairs(job, binned);
}

// Each block may have to fetch the factors over the bus, so there are few blocks. If the factors
// are more than the threads, each atom fetches its own.
__global__ void forces_kernel(const __grid_constant__ tug_forces_job job) {
  __shared__ double fetched[threads];
  if (thread() < job.factor_count)
    fetched[thread()] = job.factors ? __ldcv(&job.factors[thread()]) : job.carried[thread()];
  int32_t i = tug_each::element();
  tug_share share = job.tables.shares[i < job.atom_count ? i : 0];
  bool refused = job.verdict && thread() == threads - 1 && __ldcv(job.verdict) != job.apply;
  int32_t slot = job.tables.slots[share.member];
  refused = __syncthreads_or(refused);
  await_earlier_kernels();
  while (!refused && i < job.atom_count) {
    tug_push_atom(&job, share, slot, job.factor_count <= threads ? fetched : job.factors);
    i += static_cast<int32_t>(gridDim.x) * threads;
    if (i < job.atom_count) {
      share = job.tables.shares[i];
      slot = job.tables.slots[share.member];
    }
  }
}

// With `overlap`, the kernel is set up while the one before it ends, which hides most of its cost.
template <class... Jobs>
tug_status launch(void (*kernel)(Jobs...), int blocks, bool overlap, void *stream, tug_error *error,
                  const Jobs &...jobs) {
  cudaLaunchAttribute attribute = {};
  attribute.id = cudaLaunchAttributeProgrammaticStreamSerialization;
  attribute.val.programmaticStreamSerializationAllowed = 1;
  cudaLaunchConfig_t config = {};
  config.gridDim = dim3(blocks);
  config.blockDim = dim3(threads);
  config.stream = static_cast<cudaStream_t>(stream);
  config.attrs = &attribute;
  config.numAttrs = overlap;
  return tug_cuda_check(cudaLaunchKernelEx(&config, kernel, jobs...), "launching the sums", error);
}

// Code that the driver compiles from an older architecture's PTX has no wait, even on a new card.
tug_status create(tug_summer *summer, tug_error *error) {
  cudaFuncAttributes attributes = {};
  auto load = [&](auto *kernel) { return cudaFuncGetAttributes(&attributes, kernel); };
  for (cudaError_t result :
       {load(tug_each::kernel<tug_place_job, tug_place_member>), load(sums_kernels[0][0]),
        load(sums_kernels[0][1]), load(sums_kernels[1][0]), load(sums_kernels[1][1]),
        load(list_kernel), load(binned_kernel), load(forces_kernel)})
    TUG_TRY(tug_cuda_check(result, "loading the kernels of the sums", error));
  summer->can_overlap = attributes.ptxVersion >= 90;
  return TUG_OK;
}

tug_status allocate(size_t bytes, void **memory, tug_error *error) {
  return tug_cuda_check(cudaMalloc(memory, bytes), "allocating GPU memory for the sums", error);
}

void release(void *memory) {
  if (memory)
    cudaFree(memory);
}

tug_status upload(tug_summer *summer, void *stream, tug_error *error) {
  auto queue = static_cast<cudaStream_t>(stream);
  TUG_CUDA_TRY(cudaMemcpyAsync(summer->block, summer->host_block, summer->table_bytes,
                               cudaMemcpyHostToDevice, queue));
  TUG_CUDA_TRY(cudaMemsetAsync(summer->tables.vectors, 0,
                               sizeof(tug_member_vector) * summer->counts.members, queue));
  return TUG_OK;
}

tug_status sum(tug_summer *summer, const tug_sums_job *job, int32_t count, void *stream,
               tug_error *error) {
  return launch(sums_kernels[SingleAtom::can_read(job->atoms)][summer->pair_atoms != nullptr],
                count, summer->can_overlap && summer->settled, stream, error, *job);
}

tug_status list_atoms(const tug_sums_job *job, const tug_binned_job *binned, void *stream,
                      tug_error *error) {
  return launch(list_kernel, tug_each::blocks_for(binned->member_count), false, stream, error, *job,
                *binned);
}

tug_status sum_binned(const tug_sums_job *job, const tug_binned_job *binned, void *stream,
                      tug_error *error) {
  return launch(binned_kernel, binned->part_count, false, stream, error, *job, *binned);
}

// The verdict and the factors are read before the wait, so a launch overlaps only if they are
// known.
tug_status push(tug_summer *summer, const tug_forces_job *job, void *stream, tug_error *error) {
  return launch(forces_kernel, std::min(tug_each::blocks_for(job->atom_count), +TUG_MOST_PARTS),
                summer->can_overlap && !job->verdict, stream, error, *job);
}

} // namespace

const tug_summer_backend tug_summer_cuda = {
    4e6, create,     allocate,   release, upload, tug_each::launch<tug_place_job, tug_place_member>,
    sum, list_atoms, sum_binned, push};
