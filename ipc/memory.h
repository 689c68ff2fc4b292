/* Memory and stream order, behind one table per space. */
#ifndef TUG_IPC_MEMORY_H
#define TUG_IPC_MEMORY_H

#include "ipc/protocol.h"

#include <stdatomic.h>
#include <stdbool.h>

typedef struct tug_memory {
  tug_space space;
  /* Zeroed. `visible` memory is on the host, where the space's kernels can reach it too. */
  tug_status (*allocate)(size_t bytes, bool visible, void **memory, tug_error *error);
  void (*release)(void *memory, bool visible);
  /* In stream order, between any two kinds of memory. Plain host memory is free again on return. */
  tug_status (*copy)(void *to, const void *from, size_t bytes, void *stream, tug_error *error);
  /* Stores `value` once all earlier work on the stream is visible. */
  tug_status (*signal)(void *stream, _Atomic uint32_t *word, uint32_t value, tug_error *error);
  /* Blocks until the stream is idle. */
  tug_status (*finish)(void *stream, tug_error *error);
  /* Reports a fault on the stream, without blocking. */
  tug_status (*check)(void *stream, tug_error *error);
  /* Makes a CUDA context current until `leave`. They do not nest. */
  void (*enter)(void *context);
  void (*leave)(void);
} tug_memory;

/* Where a range of device memory lives. */
typedef struct tug_gpu_range {
  void *context;
  uint8_t uuid[16];
  bool exportable, mps;
} tug_gpu_range;

typedef struct tug_gpu {
  tug_memory memory;
  tug_status (*probe)(const void *start, size_t bytes, tug_gpu_range *range, tug_error *error);
  /* Makes the GPU current in this thread, and gives a stream of its own. NULL is the first GPU. */
  tug_status (*open)(const uint8_t uuid[16], void **stream, tug_error *error);
  void (*close)(void *stream);
  /* Lets kernels use shared host memory at its host address. */
  tug_status (*pin)(void *start, size_t bytes, tug_error *error);
  void (*unpin)(void *start);
  /* Holds the stream until the pinned word has reached `value`, counting round the wrap. It has no
   * time-out of its own: the host must be ready to write the word. */
  tug_status (*await)(void *stream, _Atomic uint32_t *word, uint32_t value, tug_error *error);
  tug_status (*export_range)(const void *start, size_t bytes, tug_handle *handle, tug_error *error);
  tug_status (*map)(const tug_handle *handle, void **base, size_t *bytes, tug_error *error);
  void (*unmap)(void *base);
  int (*ordinal)(void);               /* of the GPU that is current in this thread */
  bool (*is_capturing)(void *stream); /* into a CUDA graph; asking does not spoil the capture */
} tug_gpu;

extern const tug_memory tug_host_memory;

/* Fails if this build has no CUDA, or this machine no driver. */
tug_status tug_gpu_get(const tug_gpu **gpu, tug_error *error);

tug_status tug_memory_of(tug_space space, const tug_memory **memory, tug_error *error);

#endif
