/* What the periodic-boundary plan needs from the CPU or from CUDA. */
#ifndef TUG_PBC_BACKEND_H
#define TUG_PBC_BACKEND_H

#include "kernels/pbc/math/euler_tour.h"
#include "kernels/pbc/math/gathering.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Where work is queued: each back end reads its own member. */
typedef struct tug_queue {
  void *stream;
  int threads;
} tug_queue;

typedef struct tug_pbc_backend {
  /* A copy of `host`, or zeros if it is NULL. Blocks. */
  tug_status (*allocate)(const void *host, size_t bytes, void **memory, tug_error *error);
  void (*release)(void *memory);
  tug_status (*scan_bytes)(int32_t tile_count, size_t *bytes, tug_error *error);
  /* Inverts `ids`. One that is out of range is passed over, so `slots` always stays in range. */
  tug_status (*find_slots)(tug_queue queue, const tug_array *ids, int32_t count, int32_t *slots,
                           tug_error *error);
  tug_status (*move)(tug_queue queue, const tug_pass *pass, const tug_layout *layout,
                     tug_error *error);
  /* Leaves the centre in the gathering's state, and in `copy` unless that is NULL. */
  tug_status (*gather)(tug_queue queue, const tug_pass *pass, const tug_gathering *gathering,
                       double *copy, tug_error *error);
} tug_pbc_backend;

const tug_pbc_backend *tug_pbc_cpu(void);
const tug_pbc_backend *tug_pbc_cuda(void);

#ifdef __cplusplus
}
#endif
#endif
