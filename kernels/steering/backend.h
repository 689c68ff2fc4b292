/* The kernels that the sidecar runs for each force evaluation. On CUDA they are queued on the
 * queue's stream. Sums are in double, in an order that depends on the counts alone. */
#ifndef TUG_KERNELS_STEERING_BACKEND_H
#define TUG_KERNELS_STEERING_BACKEND_H

#include "kernels/steering/math/master.h"

#ifdef __cplusplus
extern "C" {
#endif

enum { TUG_SCRATCH_BYTES = 1 << 15 };

typedef struct tug_queue {
  void *stream;
  void *scratch; /* zeroed once: TUG_SCRATCH_BYTES in the kernels' space */
} tug_queue;

typedef struct tug_steering_kernels {
  tug_status (*find)(const tug_master_job *job, tug_queue queue, tug_error *error);
  tug_status (*copy)(const tug_master_job *job, tug_queue queue, tug_error *error);
  tug_status (*add)(const tug_master_job *job, tug_queue queue, tug_error *error);
  tug_status (*stage)(const tug_master_job *job, tug_queue queue, tug_error *error);
  /* Only on a GPU: holds the stream, for up to a millisecond, until the host has answered. Without
   * MPS, a GPU whose queue runs empty may go to the engine's process, whose waiting stream then
   * keeps it for a time slice of over 2 ms. So the forces are queued behind this at once. */
  tug_status (*await_host)(tug_handover *handover, uint32_t sequence, tug_queue queue,
                           tug_error *error);
} tug_steering_kernels;

extern const tug_steering_kernels tug_steering_cpu, tug_steering_cuda;

/* NULL for a back end that was not built. */
const tug_steering_kernels *tug_steering_kernels_of(tug_space space);

#ifdef __cplusplus
}
#endif
#endif
