/* Tries on the first visible GPU what a run does. Two children stand for the engine and the
 * sidecar, since CUDA IPC needs two processes, and so that a hung driver cannot hang the report. */
#include "hook/cli/doctor.h"

#include <unistd.h>

#if TUG_CUDA
#include "hook/base/error.h"
#include "ipc/block.h"
#include "kernels/exchange/backend.h"

#include <cuda_runtime_api.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>

enum { MOST_GPUS = 16, TRIAL_BYTES = 2 << 20, PAGE_BYTES = 4096, PATTERN = 0x74756721 };

typedef struct outcome {
  tug_status status;
  tug_error error;
} outcome;

/* Shared with the children. */
typedef struct trial {
  outcome survey, kernels, doorbell, ipc;
  int driver, count;
  struct cudaDeviceProp gpus[MOST_GPUS];
  int exclusive[MOST_GPUS];
  tug_gpu_range range;
  tug_handle handle;
} trial;

static tug_status survey(trial *t, const tug_gpu **gpu, tug_error *error) {
  TUG_TRY(tug_gpu_get(gpu, error));
  cudaDriverGetVersion(&t->driver);
  cudaError_t result = cudaGetDeviceCount(&t->count);
  if (result == cudaErrorNoDevice || result == cudaErrorStubLibrary)
    return TUG_FAIL(error, TUG_ERROR_UNAVAILABLE, "no GPU is visible");
  for (int d = 0; result == cudaSuccess && d < t->count && d < MOST_GPUS; d++) {
    int mode = cudaComputeModeDefault;
    cudaDeviceGetAttribute(&mode, cudaDevAttrComputeMode, d);
    t->exclusive[d] = mode != cudaComputeModeDefault;
    result = cudaGetDeviceProperties(&t->gpus[d], d);
  }
  if (result != cudaSuccess)
    return TUG_FAIL(error, TUG_ERROR_RUNTIME, "%s (the driver is for CUDA %d.%d, mdtug for %d.%d)",
                    cudaGetErrorString(result), t->driver / 1000, t->driver % 1000 / 10,
                    CUDART_VERSION / 1000, CUDART_VERSION % 1000 / 10);
  return TUG_OK;
}

static tug_status ring(const tug_gpu *gpu, void *stream, _Atomic uint32_t *word, tug_error *error) {
  TUG_TRY(gpu->memory.signal(stream, word, PATTERN, error));
  TUG_TRY(gpu->memory.finish(stream, error));
  if (*word != PATTERN)
    return TUG_FAIL(error, TUG_ERROR_RUNTIME, "the GPU's write did not reach shared memory");
  return TUG_OK;
}

static tug_status try_doorbell(const char *root, const tug_gpu *gpu, void *stream,
                               tug_error *error) {
  tug_folder folder = {.lock = -1, .process = getpid()};
  snprintf(folder.path, sizeof folder.path, "%.84s/.doctor-XXXXXX", root);
  if (!*root || !mkdtemp(folder.path))
    return TUG_FAIL(error, TUG_ERROR_RUNTIME, "the runtime folder cannot be used");
  tug_block block;
  tug_status status = tug_block_create(&folder, TUG_HOST, PAGE_BYTES, true, &block, error);
  if (status == TUG_OK)
    status = ring(gpu, stream, block.base, error);
  tug_block_destroy(&folder, &block);
  rmdir(folder.path);
  return status;
}

static tug_status export_pattern(trial *t, const tug_gpu *gpu, void *stream, tug_error *error) {
  void *memory;
  const uint32_t pattern = PATTERN;
  TUG_TRY(gpu->memory.allocate(TRIAL_BYTES, false, &memory, error));
  TUG_TRY(gpu->memory.copy(memory, &pattern, sizeof pattern, stream, error));
  TUG_TRY(gpu->memory.finish(stream, error));
  TUG_TRY(gpu->probe(memory, TRIAL_BYTES, &t->range, error));
  return gpu->export_range(memory, TRIAL_BYTES, &t->handle, error);
}

static tug_status import_pattern(const trial *t, tug_error *error) {
  const tug_gpu *gpu;
  void *stream, *base;
  size_t bytes;
  uint32_t found = 0;
  TUG_TRY(tug_gpu_get(&gpu, error));
  TUG_TRY(gpu->open(t->range.uuid, &stream, error));
  TUG_TRY(gpu->map(&t->handle, &base, &bytes, error));
  TUG_TRY(gpu->memory.copy(&found, (char *)base + t->handle.offset, sizeof found, stream, error));
  TUG_TRY(gpu->memory.finish(stream, error));
  gpu->unmap(base);
  if (found != PATTERN)
    return TUG_FAIL(error, TUG_ERROR_RUNTIME,
                    "a second process reads other bytes than were written");
  return TUG_OK;
}

/* The exporter's part. True if there is something to import. */
static bool offer(trial *t, const char *root) {
  const tug_gpu *gpu = NULL;
  void *stream = NULL;
  tug_status status = survey(t, &gpu, &t->survey.error);
  if (status == TUG_OK)
    status = gpu->open(NULL, &stream, &t->survey.error);
  t->survey.status = status;
  if (status != TUG_OK)
    return false;
  t->kernels.status = tug_exchange_cuda.load(&t->kernels.error);
  cudaGetLastError();
  t->doorbell.status = try_doorbell(root, gpu, stream, &t->doorbell.error);
  return export_pattern(t, gpu, stream, &t->ipc.error) == TUG_OK;
}

/* The importer is forked before CUDA starts, which a forked process cannot go on using. It waits on
 * a pipe, which closes if the exporter has nothing to offer or is killed. */
static void conduct(trial *t, const char *root) {
  int go[2];
  char byte = 0;
  pid_t importer = pipe(go) == 0 ? fork() : -1;
  if (importer < 0)
    return;
  if (importer == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    close(go[1]);
    if (read(go[0], &byte, 1) == 1)
      t->ipc.status = import_pattern(t, &t->ipc.error);
    _exit(0);
  }
  if (offer(t, root) && write(go[1], &byte, 1) != 1)
    tug_error_format(&t->ipc.error, "the second process could not be started");
  close(go[1]);
  tug_doctor_await(importer);
}

static void tell(tug_doctor *doctor, const char *topic, const outcome *result, tug_grade failure,
                 const char *success, const char *remedy) {
  bool fine = result->status == TUG_OK;
  tug_doctor_find(doctor, topic, fine ? TUG_FINE : failure, remedy, "%s",
                  fine ? success : result->error.message);
}

static void report(tug_doctor *doctor, const trial *t) {
  if (t->survey.status != TUG_OK) {
    bool absent = t->survey.status == TUG_ERROR_UNAVAILABLE;
    tell(doctor, "gpu", &t->survey, absent ? TUG_NOTE : TUG_PROBLEM, "",
         absent ? "CPU runs need none; else check nvidia-smi and CUDA_VISIBLE_DEVICES, and start "
                  "a container with --gpus or --nv"
                : "check nvidia-smi; update the driver, or build with a CUDA that it supports");
    return;
  }
  for (int d = 0; d < t->count && d < MOST_GPUS; d++) {
    const struct cudaDeviceProp *gpu = &t->gpus[d];
    bool closed = t->exclusive[d] && !t->range.mps;
    tug_doctor_find(doctor, "gpu", closed ? TUG_NOTE : TUG_FINE,
                    "use 'placement: mailbox', which keeps the sidecar off the GPU, or MPS",
                    "%d is %s, compute capability %d.%d, %zu MiB, driver for CUDA %d.%d%s", d,
                    gpu->name, gpu->major, gpu->minor, gpu->totalGlobalMem >> 20, t->driver / 1000,
                    t->driver % 1000 / 10, closed ? "; it admits only one process" : "");
  }
  if (t->driver < CUDART_VERSION)
    tug_doctor_find(doctor, "toolkit", TUG_NOTE,
                    "if the kernels do not load, update the driver or build with its CUDA",
                    "this build's CUDA %d.%d is newer than the driver's %d.%d, so only cards that "
                    "it has machine code for can be used",
                    CUDART_VERSION / 1000, CUDART_VERSION % 1000 / 10, t->driver / 1000,
                    t->driver % 1000 / 10);
  char rebuild[80];
  snprintf(rebuild, sizeof rebuild, "build with -DCMAKE_CUDA_ARCHITECTURES=%d%d", t->gpus[0].major,
           t->gpus[0].minor);
  tell(doctor, "gpu-kernels", &t->kernels, TUG_PROBLEM, "this build's kernels load on GPU 0",
       rebuild);
  tell(doctor, "gpu-doorbell", &t->doorbell, TUG_PROBLEM,
       "GPU 0 can write to pinned memory in the runtime folder",
       "every GPU run needs this; set MDTUG_RUNTIME_DIR to a folder on a tmpfs");
  tell(doctor, "cuda-ipc", &t->ipc, TUG_NOTE, "a second process can read memory on GPU 0",
       "use 'placement: mailbox', which needs no CUDA IPC; in a container, try --ipc=host "
       "--pid=host");
  tug_doctor_find(doctor, "mps", TUG_NOTE,
                  t->range.mps ? "'placement: mailbox' keeps the sidecar off the GPU"
                               : "small groups need none; for large ones and GPU clients, run "
                                 "'nvidia-cuda-mps-control -d' before the engine",
                  "%s",
                  t->range.mps ? "MPS is on: in-place is cheap, but a fatal GPU fault in the "
                                 "sidecar also ends the simulation"
                               : "MPS is off: in-place costs two GPU context switches a step");
}

void tug_doctor_examine_gpu(tug_doctor *doctor) {
  static const outcome silent = {TUG_ERROR_RUNTIME, {"the trial crashed, or did not end in time"}};
  trial *t = mmap(NULL, sizeof *t, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (t == MAP_FAILED) {
    tug_doctor_find(doctor, "gpu", TUG_PROBLEM, "free some memory", "out of memory");
    return;
  }
  t->survey = t->kernels = t->doorbell = t->ipc = silent;
  fflush(stdout);
  pid_t exporter = fork();
  if (exporter == 0) {
    conduct(t, doctor->runtime_folder);
    _exit(0);
  }
  tug_doctor_await(exporter);
  report(doctor, t);
  munmap(t, sizeof *t);
}
#else
void tug_doctor_examine_gpu(tug_doctor *doctor) {
  tug_doctor_find(doctor, "gpu", TUG_NOTE,
                  "CPU runs need none; else build with the nvcc of CUDA 12 or later on the PATH",
                  "this build has no CUDA back end%s",
                  access("/dev/nvidiactl", F_OK) == 0 ? ", but there is an NVIDIA GPU" : "");
}
#endif
