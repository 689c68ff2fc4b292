/* The kernels that the hook runs inside the engine. On CUDA they are queued on `stream`. */
#ifndef TUG_KERNELS_EXCHANGE_BACKEND_H
#define TUG_KERNELS_EXCHANGE_BACKEND_H

#include "kernels/exchange/math/exchange.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct tug_exchange_kernels {
  /* Loads the kernels now: loading one later would wait for a stream that is being held. */
  tug_status (*load)(tug_error *error);
  tug_status (*locate)(const tug_locate_job *job, void *stream, tug_error *error);
  tug_status (*gather)(const tug_gather_job *job, void *stream, tug_error *error);
  tug_status (*scatter)(const tug_scatter_job *job, void *stream, tug_error *error);
  tug_status (*totals)(const tug_totals_job *job, void *stream, tug_error *error);
} tug_exchange_kernels;

extern const tug_exchange_kernels tug_exchange_cpu, tug_exchange_cuda;

/* NULL for a back end that was not built. */
const tug_exchange_kernels *tug_exchange_kernels_of(tug_space space);

#ifdef __cplusplus
}
#endif
#endif
