/* The kernel with which the hook takes a frame. On CUDA it is queued on `stream`. */
#ifndef TUG_KERNELS_FRAMES_BACKEND_H
#define TUG_KERNELS_FRAMES_BACKEND_H

#include "kernels/frames/math/snapshot.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct tug_frame_kernels {
  /* Loads the kernel now: loading it later would wait for a stream that is being held. */
  tug_status (*load)(tug_error *error);
  tug_status (*snapshot)(const tug_snapshot_job *job, void *stream, tug_error *error);
} tug_frame_kernels;

extern const tug_frame_kernels tug_frames_cpu, tug_frames_cuda;

/* NULL for a back end that was not built. */
const tug_frame_kernels *tug_frame_kernels_of(tug_space space);

#ifdef __cplusplus
}
#endif
#endif
