/* Memory and loops: all that differs between the CPU and a GPU. */
#ifndef ENGINE_BACKEND_H
#define ENGINE_BACKEND_H

#include "atom_kernels.h"

#ifdef __cplusplus
extern "C" {
#endif

/* On a GPU, `run` and `pairs` only queue work on the stream; `copy` reports their failures. */
typedef struct backend {
  const char *name;
  tug_space space;
  tug_status (*open)(void **stream, tug_error *error);
  void (*close)(void *stream);
  tug_status (*allocate)(size_t bytes, void **memory, tug_error *error); /* zeroed */
  void (*release)(void *memory);
  /* To or from the host, after all queued work. Blocks. */
  tug_status (*copy)(void *stream, void *to, const void *from, size_t bytes, tug_error *error);
  void (*run)(void *stream, atom_kernel which, const world *w, const domain *d, int32_t count);
  void (*pairs)(void *stream, const world *w, const domain *d);
} backend;

extern const backend cpu_backend, cuda_backend;

#ifdef __cplusplus
}
#endif
#endif
