#include "hook/cli/rewrite/moving.h"

#include "hook/base/error.h"
#if TUG_CUDA
#include "kernels/common/check.h"
#endif

#include <omp.h>
#include <stdlib.h>

tug_status tug_moving_prepare(tug_moving *moving, const tug_rewriting *request,
                              tug_wrapping wrapping, tug_structure *structure, bool *used,
                              int threads, tug_error *error) {
  moving->request = request;
  moving->follows = wrapping.operation == TUG_PBC_UNWRAP || wrapping.operation == TUG_PBC_RECENTER;
  moving->in_order = moving->follows || request->space != TUG_HOST;
  /* A lone plan may have threads of its own. Reading and writing take a core each, and four more
   * compute faster than those two can supply frames. */
  wrapping.threads = moving->in_order ? (int32_t)fmin(fmax(omp_get_max_threads() - 2, 1), 4) : 1;
  TUG_TRY(tug_wrapping_prepare(&wrapping, structure, NULL, NULL, error));
  int32_t *moved = malloc((size_t)structure->atom_count * sizeof *moved);
  tug_status status =
      moved ? tug_wrapping_narrow(&wrapping, structure, used, moved, error) : TUG_NO_MEMORY(error);
  if (status == TUG_OK)
    status = tug_wrapping_plans(&wrapping, structure, NULL, NULL, request->space,
                                moving->in_order ? 1 : threads, moving->plans, error);
  free(moved);
  return status;
}

static tug_status move_atoms(tug_moving *moving, int thread, tug_frame *frame, tug_error *error) {
  tug_pbc *plan = moving->plans[moving->in_order ? 0 : thread];
#if TUG_CUDA
  if (moving->request->space == TUG_CUDA_DEVICE) {
    size_t bytes = (size_t)frame->atom_count * sizeof(float[3]);
    if (!moving->device_xyz)
      TUG_CUDA_TRY(cudaMalloc(&moving->device_xyz, bytes));
    TUG_CUDA_TRY(cudaMemcpy(moving->device_xyz, frame->xyz, bytes, cudaMemcpyHostToDevice));
    TUG_TRY(
        tug_wrapping_apply(plan, moving->device_xyz, frame->atom_count, frame->cell, NULL, error));
    TUG_CUDA_TRY(cudaMemcpy(frame->xyz, moving->device_xyz, bytes, cudaMemcpyDeviceToHost));
    return TUG_OK;
  }
#endif
  return tug_wrapping_apply(plan, frame->xyz, frame->atom_count, frame->cell, NULL, error);
}

tug_status tug_moving_apply(tug_moving *moving, int thread, tug_frame *frame, int32_t needed,
                            tug_error *error) {
  const tug_rewriting *request = moving->request;
  /* With no centre of its own, the frame is wrapped around the box's middle, and so stays put. */
  if (request->in_box && !request->wrapping.to_origin)
    tug_wrapping_shift(request->wrapping.shape, -1, frame->xyz, frame->atom_count, needed,
                       frame->cell);
  TUG_TRY(move_atoms(moving, thread, frame, error));
  if (request->in_box)
    tug_wrapping_shift(request->wrapping.shape, 1, frame->xyz, frame->atom_count, needed,
                       frame->cell);
  return TUG_OK;
}

void tug_moving_destroy(tug_moving *moving) {
#if TUG_CUDA
  if (moving->device_xyz)
    cudaFree(moving->device_xyz);
#endif
  for (int i = 0; i < TUG_PIPELINE_THREADS; i++)
    tug_pbc_destroy(moving->plans[i]);
}
