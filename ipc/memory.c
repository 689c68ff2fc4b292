#include "ipc/memory.h"

#include "hook/base/error.h"

#include <stdlib.h>
#include <string.h>

static tug_status allocate(size_t bytes, bool visible, void **memory, tug_error *error) {
  (void)visible;
  *memory = calloc(bytes ? bytes : 1, 1);
  return *memory ? TUG_OK : TUG_NO_MEMORY(error);
}

static void release(void *memory, bool visible) {
  (void)visible;
  free(memory);
}

static tug_status copy(void *to, const void *from, size_t bytes, void *stream, tug_error *error) {
  (void)stream, (void)error;
  memcpy(to, from, bytes);
  return TUG_OK;
}

static tug_status signal_word(void *stream, _Atomic uint32_t *word, uint32_t value,
                              tug_error *error) {
  (void)stream, (void)error;
  atomic_store(word, value);
  return TUG_OK;
}

static tug_status idle(void *stream, tug_error *error) {
  (void)stream, (void)error;
  return TUG_OK;
}

static void enter(void *context) {
  (void)context;
}

static void leave(void) {}

const tug_memory tug_host_memory = {TUG_HOST, allocate, release, copy, signal_word,
                                    idle,     idle,     enter,   leave};

#if !TUG_CUDA
tug_status tug_gpu_get(const tug_gpu **gpu, tug_error *error) {
  *gpu = NULL;
  return TUG_FAIL(error, TUG_ERROR_UNAVAILABLE,
                  "this build of mdtug has no CUDA back end; build it where nvcc is installed");
}
#endif

tug_status tug_memory_of(tug_space space, const tug_memory **memory, tug_error *error) {
  const tug_gpu *gpu = NULL;
  if (space != TUG_HOST)
    TUG_TRY(tug_gpu_get(&gpu, error));
  *memory = gpu ? &gpu->memory : &tug_host_memory;
  return TUG_OK;
}
