#include "backend.h"
#include "pairs.h"

enum { BLOCK = 128 };

static __global__ void each_atom(atom_kernel which, const __grid_constant__ world w,
                                 const __grid_constant__ domain d, int32_t count) {
  int32_t i = int32_t(blockIdx.x * BLOCK + threadIdx.x);
  if (i < count)
    run_atom_kernel(which, &w, &d, i);
}

static __device__ void join_lanes(double *value) {
  for (int distance = LANES / 2; distance > 0; distance /= 2)
    *value += __shfl_xor_sync(0xffffffff, *value, distance);
}

/* LANES adjacent threads share an atom. */
static __global__ void pair_kernel(const __grid_constant__ world w,
                                   const __grid_constant__ domain d) {
  int32_t slot = int32_t(blockIdx.x * (BLOCK / LANES) + threadIdx.x / LANES);
  int32_t lane = int32_t(threadIdx.x % LANES);
  pair_sums sums = {};
  if (slot < d.count)
    gather_pairs(&w, &d, slot, lane, false, &sums);
  for (int c = 0; c < 3; c++) {
    join_lanes(sums.lennard_jones[c]);
    join_lanes(sums.electrostatic[c]);
  }
  join_lanes(sums.energy);
  if (slot < d.count && lane == 0)
    store_pairs(&d, slot, &sums);
}

static tug_status check(cudaError_t result, const char *what, tug_error *error) {
  if (result != cudaSuccess)
    FAIL(TUG_ERROR_RUNTIME, "%s: %s", what, cudaGetErrorString(result));
  return TUG_OK;
}

static tug_status cuda_open(void **stream, tug_error *error) {
  int count;
  cudaError_t found = cudaGetDeviceCount(&count);
  if (found != cudaSuccess)
    FAIL(TUG_ERROR_UNAVAILABLE, "there is no usable GPU: %s", cudaGetErrorString(found));
  /* CUDA loads a kernel at its first launch, and then waits for the stream. Load them now, before
   * the stream can be waiting for a sidecar. */
  cudaFuncAttributes unused;
  TRY(check(cudaFuncGetAttributes(&unused, each_atom), "loading the kernels", error));
  TRY(check(cudaFuncGetAttributes(&unused, pair_kernel), "loading the kernels", error));
  return check(cudaStreamCreateWithFlags((cudaStream_t *)stream, cudaStreamNonBlocking),
               "creating a stream", error);
}

static void cuda_close(void *stream) {
  cudaStreamDestroy((cudaStream_t)stream);
}

/* Plain cudaMalloc, because CUDA IPC cannot export pool or managed memory to the sidecar. */
static tug_status cuda_allocate(size_t bytes, void **memory, tug_error *error) {
  TRY(check(cudaMalloc(memory, bytes), "allocating GPU memory", error));
  TRY(check(cudaMemset(*memory, 0, bytes), "clearing GPU memory", error));
  return check(cudaDeviceSynchronize(), "clearing GPU memory", error);
}

static void cuda_release(void *memory) {
  cudaFree(memory);
}

static tug_status cuda_copy(void *stream, void *to, const void *from, size_t bytes,
                            tug_error *error) {
  TRY(check(cudaGetLastError(), "launching a kernel", error));
  TRY(check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, (cudaStream_t)stream),
            "copying between the host and the GPU", error));
  return check(cudaStreamSynchronize((cudaStream_t)stream), "waiting for the GPU", error);
}

/* The spare block keeps the launch valid for an empty domain. */
static void cuda_run(void *stream, atom_kernel which, const world *w, const domain *d,
                     int32_t count) {
  each_atom<<<count / BLOCK + 1, BLOCK, 0, (cudaStream_t)stream>>>(which, *w, *d, count);
}

static void cuda_pairs(void *stream, const world *w, const domain *d) {
  pair_kernel<<<d->count / (BLOCK / LANES) + 1, BLOCK, 0, (cudaStream_t)stream>>>(*w, *d);
}

const backend cuda_backend = {"cuda",       TUG_CUDA_DEVICE, cuda_open, cuda_close, cuda_allocate,
                              cuda_release, cuda_copy,       cuda_run,  cuda_pairs};
