#include "kernels/frames/backend.h"

#include <stdatomic.h>

static tug_status load(tug_error *error) {
  (void)error;
  return TUG_OK;
}

static tug_status snapshot(const tug_snapshot_job *job, void *stream, tug_error *error) {
  (void)stream, (void)error;
  for (int32_t slot = 0; slot < job->slot_count; slot++)
    tug_snapshot_slot(job, slot);
  atomic_store((_Atomic uint32_t *)job->ready, job->sequence);
  return TUG_OK;
}

const tug_frame_kernels tug_frames_cpu = {load, snapshot};

const tug_frame_kernels *tug_frame_kernels_of(tug_space space) {
#if TUG_CUDA
  if (space == TUG_CUDA_DEVICE)
    return &tug_frames_cuda;
#endif
  return space == TUG_HOST ? &tug_frames_cpu : NULL;
}
