/* The restraint of spring.h, as one block of threads on the sidecar's stream. */
#include "spring.h"

#include <cuda_runtime.h>

static constexpr int THREADS = 256;

static __global__ void restrain(spring self, tug_plugin_frame frame) {
  __shared__ moments sums[THREADS];
  int thread = (int)threadIdx.x;
  sums[thread] = moments{};
  for (int32_t j = thread; j < frame.count; j += THREADS)
    spring_weigh(&frame, j, sums[thread].of[j >= self.split]);
  __syncthreads();
  for (int half = THREADS / 2; half > 0; half /= 2) {
    for (int i = 0; i < 8 && thread < half; i++)
      sums[thread].of[i / 4][i % 4] += sums[thread + half].of[i / 4][i % 4];
    __syncthreads();
  }
  double force[3], energy = spring_pull(&self, &sums[0], force);
  for (int32_t j = thread; j < frame.count; j += THREADS)
    spring_spread(&self, &frame, &sums[0], force, j);
  if (thread == 0)
    *frame.energy = energy;
}

static tug_status create(tug_plugin_setup *setup, tug_error *error) {
  setup->spaces = TUG_PLUGIN_ON_CUDA;
  return spring_create(setup, error);
}

static tug_status compute(void *self, const tug_plugin_frame *frame, tug_error *error) {
  restrain<<<1, THREADS, 0, (cudaStream_t)frame->stream>>>(*(const spring *)self, *frame);
  cudaError_t launched = cudaGetLastError();
  if (launched == cudaSuccess)
    return TUG_OK;
  snprintf(error->message, sizeof error->message, "%s", cudaGetErrorString(launched));
  return TUG_ERROR_RUNTIME;
}

const tug_plugin *tug_plugin_entry(void) {
  static tug_plugin plugin;
  plugin.size = sizeof plugin;
  plugin.version = TUG_PLUGIN_VERSION;
  plugin.name = "restraint";
  plugin.create = create;
  plugin.compute = compute;
  plugin.destroy = free;
  return &plugin;
}
