/* CUDA memory, CUDA IPC and stream memory operations. */
#include "ipc/memory.h"

#include "hook/base/error.h"

#include <cuda.h>
#include <cuda_runtime_api.h>
#include <dlfcn.h>
#include <pthread.h>
#include <string.h>

/* CU_DEVICE_ATTRIBUTE_MPS_ENABLED, which toolkits before 12.3 do not name. */
enum { MPS_ENABLED = 133 };

/* The driver is opened at run time, so that the hook loads on a machine that has none. */
static struct {
  CUresult (*make_current)(CUcontext);
  CUresult (*current)(CUcontext *);
  CUresult (*pointer)(void *, CUpointer_attribute, CUdeviceptr);
  CUresult (*range)(CUdeviceptr *, size_t *, CUdeviceptr);
  CUresult (*uuid)(CUuuid *, CUdevice);
  CUresult (*attribute)(int *, int, CUdevice);
  CUresult (*wait)(CUstream, CUdeviceptr, cuuint32_t, unsigned);
  CUresult (*write)(CUstream, CUdeviceptr, cuuint32_t, unsigned);
  CUresult (*capturing)(CUstream, CUstreamCaptureStatus *);
  CUresult (*describe)(CUresult, const char **);
} driver;
static bool driver_loaded;

static void load_driver(void) {
  const struct {
    const char *name;
    void *function;
  } symbols[] = {
      {"cuCtxSetCurrent", &driver.make_current},  {"cuCtxGetCurrent", &driver.current},
      {"cuPointerGetAttribute", &driver.pointer}, {"cuMemGetAddressRange_v2", &driver.range},
      {"cuDeviceGetUuid_v2", &driver.uuid},       {"cuDeviceGetAttribute", &driver.attribute},
      {"cuStreamWaitValue32_v2", &driver.wait},   {"cuStreamWriteValue32_v2", &driver.write},
      {"cuStreamIsCapturing", &driver.capturing}, {"cuGetErrorString", &driver.describe}};
  void *library = dlopen("libcuda.so.1", RTLD_NOW);
  driver_loaded = library != NULL;
  for (size_t i = 0; driver_loaded && i < sizeof symbols / sizeof *symbols; i++) {
    void *address = dlsym(library, symbols[i].name);
    memcpy(symbols[i].function, (const void *)&address, sizeof address);
    driver_loaded = address != NULL;
  }
}

static tug_status runtime(cudaError_t result, const char *doing, tug_error *error) {
  if (result == cudaSuccess)
    return TUG_OK;
  cudaGetLastError(); /* or the next launch would be blamed */
  return TUG_FAIL(error, TUG_ERROR_RUNTIME, "%s: %s", doing, cudaGetErrorString(result));
}

static tug_status driven(CUresult result, const char *doing, tug_error *error) {
  const char *text = NULL;
  if (result == CUDA_SUCCESS)
    return TUG_OK;
  driver.describe(result, &text);
  return TUG_FAIL(error, TUG_ERROR_RUNTIME, "%s: %s", doing, text ? text : "unknown CUDA error");
}

static tug_status finish(void *stream, tug_error *error) {
  return runtime(cudaStreamSynchronize(stream), "waiting for the GPU", error);
}

static tug_status allocate(size_t bytes, bool visible, void **memory, tug_error *error) {
  bytes = bytes ? bytes : 1;
  if (visible) {
    TUG_TRY(runtime(cudaHostAlloc(memory, bytes, cudaHostAllocMapped), "pinning memory", error));
    memset(*memory, 0, bytes);
    return TUG_OK;
  }
  TUG_TRY(runtime(cudaMalloc(memory, bytes), "allocating GPU memory", error));
  TUG_TRY(runtime(cudaMemset(*memory, 0, bytes), "zeroing GPU memory", error));
  return finish(NULL, error);
}

static void release(void *memory, bool visible) {
  if (memory)
    runtime(visible ? cudaFreeHost(memory) : cudaFree(memory), "", NULL);
}

static tug_status copy(void *to, const void *from, size_t bytes, void *stream, tug_error *error) {
  return runtime(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream), "copying GPU memory",
                 error);
}

static tug_status signal_word(void *stream, _Atomic uint32_t *word, uint32_t value,
                              tug_error *error) {
  return driven(driver.write(stream, (CUdeviceptr)word, value, CU_STREAM_WRITE_VALUE_DEFAULT),
                "queueing a signal", error);
}

static tug_status await(void *stream, _Atomic uint32_t *word, uint32_t value, tug_error *error) {
  return driven(driver.wait(stream, (CUdeviceptr)word, value, CU_STREAM_WAIT_VALUE_GEQ),
                "queueing a wait", error);
}

static tug_status check(void *stream, tug_error *error) {
  cudaError_t result = cudaStreamQuery(stream);
  return result == cudaErrorNotReady ? TUG_OK : runtime(result, "on the GPU", error);
}

/* Pushing a context would allocate, and it is usually current already. */
static _Thread_local CUcontext entered, displaced;

static void enter(void *context) {
  entered = context;
  driver.current(&displaced);
  if (entered != displaced)
    driver.make_current(entered);
}

static void leave(void) {
  if (entered != displaced)
    driver.make_current(displaced);
}

static bool under_mps(int device) {
  int enabled = 0;
  return driver.attribute(&enabled, MPS_ENABLED, device) == CUDA_SUCCESS && enabled;
}

static tug_status probe(const void *start, size_t bytes, tug_gpu_range *range, tug_error *error) {
  CUdeviceptr pointer = (CUdeviceptr)start, base = 0;
  CUcontext context = NULL;
  int device = 0, exportable = 0;
  if (driver.pointer(&device, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, pointer) != CUDA_SUCCESS)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "%p is not GPU memory", start);
  driver.pointer(&exportable, CU_POINTER_ATTRIBUTE_IS_LEGACY_CUDA_IPC_CAPABLE, pointer);
  /* Pool memory belongs to no context. */
  if (driver.pointer(&context, CU_POINTER_ATTRIBUTE_CONTEXT, pointer) != CUDA_SUCCESS || !context)
    driver.current(&context);
  if (!context)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "no CUDA context is current");
  size_t size = 0;
  enter(context);
  bool overruns = exportable && driver.range(&base, &size, pointer) == CUDA_SUCCESS &&
                  pointer + bytes > base + size;
  leave();
  if (overruns)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "it runs %llu bytes past the end of its allocation",
                    pointer + bytes - base - size);
  CUuuid uuid;
  TUG_TRY(driven(driver.uuid(&uuid, device), "identifying the GPU", error));
  *range = (tug_gpu_range){.context = context, .exportable = exportable, .mps = under_mps(device)};
  memcpy(range->uuid, uuid.bytes, sizeof range->uuid);
  return TUG_OK;
}

static tug_status open_gpu(const uint8_t wanted[16], void **stream, tug_error *error) {
  int count = 0, lowest = 0, highest = 0;
  TUG_TRY(runtime(cudaGetDeviceCount(&count), "looking for GPUs", error));
  for (int device = 0; device < count; device++) {
    CUuuid uuid;
    if (wanted &&
        (driver.uuid(&uuid, device) != CUDA_SUCCESS || memcmp(uuid.bytes, wanted, 16) != 0))
      continue;
    TUG_TRY(runtime(cudaSetDevice(device), "opening the engine's GPU", error));
    TUG_TRY(runtime(cudaDeviceGetStreamPriorityRange(&lowest, &highest), "opening the GPU", error));
    cudaStream_t created = NULL;
    TUG_TRY(runtime(cudaStreamCreateWithPriority(&created, cudaStreamNonBlocking, highest),
                    "creating a stream", error));
    *stream = created;
    return TUG_OK;
  }
  return TUG_FAIL(error, TUG_ERROR_UNAVAILABLE,
                  "the engine's GPU is not visible here; check CUDA_VISIBLE_DEVICES");
}

static void close_gpu(void *stream) {
  if (stream)
    runtime(cudaStreamDestroy(stream), "", NULL);
}

static void unpin(void *start) {
  runtime(cudaHostUnregister(start), "", NULL);
}

static tug_status pin(void *start, size_t bytes, tug_error *error) {
  TUG_TRY(runtime(cudaHostRegister(start, bytes, cudaHostRegisterMapped | cudaHostRegisterPortable),
                  "pinning shared memory (the runtime folder must be on a tmpfs)", error));
  void *on_device = NULL;
  tug_status status = runtime(cudaHostGetDevicePointer(&on_device, start, 0),
                              "finding pinned memory's address on the GPU", error);
  if (status == TUG_OK && on_device != start)
    status = TUG_FAIL(error, TUG_ERROR_UNAVAILABLE,
                      "this system gives pinned host memory another address on the GPU, as WSL2 "
                      "does, so mdtug cannot attach to a GPU engine here; run the engine on the "
                      "CPU, or on native Linux");
  if (status != TUG_OK)
    unpin(start);
  return status;
}

/* A handle always stands for the whole allocation, whatever pointer it was made from. */
static tug_status export_range(const void *start, size_t bytes, tug_handle *handle,
                               tug_error *error) {
  CUdeviceptr base = 0;
  size_t size = 0;
  cudaIpcMemHandle_t exported;
  TUG_TRY(driven(driver.range(&base, &size, (CUdeviceptr)start), "exporting GPU memory", error));
  *handle =
      (tug_handle){.kind = TUG_CUDA_IPC, .offset = (CUdeviceptr)start - base, .length = bytes};
  TUG_TRY(runtime(cudaIpcGetMemHandle(&exported, (char *)start - handle->offset),
                  "exporting GPU memory", error));
  memcpy(handle->cuda, &exported, sizeof handle->cuda);
  return TUG_OK;
}

static tug_status map(const tug_handle *handle, void **base, size_t *bytes, tug_error *error) {
  cudaIpcMemHandle_t imported;
  CUdeviceptr start = 0;
  memcpy(&imported, handle->cuda, sizeof imported);
  TUG_TRY(runtime(cudaIpcOpenMemHandle(base, imported, cudaIpcMemLazyEnablePeerAccess),
                  "mapping the engine's GPU memory ('placement: mailbox' needs no CUDA IPC)",
                  error));
  TUG_TRY(
      driven(driver.range(&start, bytes, (CUdeviceptr)*base), "measuring mapped memory", error));
  *bytes -= (CUdeviceptr)*base - start;
  return TUG_OK;
}

static void unmap(void *base) {
  runtime(cudaIpcCloseMemHandle(base), "", NULL);
}

static int ordinal(void) {
  int device = 0;
  runtime(cudaGetDevice(&device), "", NULL);
  return device;
}

/* The legacy stream cannot be captured, but work on it would join the capture of a blocking stream,
 * and CUDA answers with an error then. Other errors are left to the stream's next operation. */
static bool is_capturing(void *stream) {
  CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
  CUresult result = driver.capturing(stream, &status);
  return result == CUDA_ERROR_STREAM_CAPTURE_IMPLICIT ||
         (result == CUDA_SUCCESS && status != CU_STREAM_CAPTURE_STATUS_NONE);
}

static const tug_gpu table = {
    {TUG_CUDA_DEVICE, allocate, release, copy, signal_word, finish, check, enter, leave},
    probe,
    open_gpu,
    close_gpu,
    pin,
    unpin,
    await,
    export_range,
    map,
    unmap,
    ordinal,
    is_capturing};

tug_status tug_gpu_get(const tug_gpu **gpu, tug_error *error) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, load_driver);
  *gpu = &table;
  if (!driver_loaded)
    return TUG_FAIL(error, TUG_ERROR_UNAVAILABLE,
                    "no NVIDIA driver for CUDA 12 or later is installed");
  return TUG_OK;
}
