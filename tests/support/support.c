#include "tests/support/support.h"

#include <ftw.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#if TUG_CUDA
#include <cuda_runtime_api.h>
#endif

tug_space test_space = TUG_HOST;
tug_error test_error;

void test_start(int argc, char **argv) {
  if (argc > 2)
    cmocka_set_test_filter(argv[2]);
  if (argc < 2 || strcmp(argv[1], "cuda") != 0)
    return;
  test_space = TUG_CUDA_DEVICE;
#if TUG_CUDA
  if (cudaFree(NULL) == cudaSuccess)
    return;
#endif
  puts("skipped: no GPU");
  exit(77);
}

static void copy(void *to, const void *from, size_t bytes) {
#if TUG_CUDA
  if (test_space == TUG_CUDA_DEVICE) {
    assert_int_equal(cudaDeviceSynchronize(), cudaSuccess);
    assert_int_equal(cudaMemcpy(to, from, bytes, cudaMemcpyDefault), cudaSuccess);
    assert_int_equal(cudaDeviceSynchronize(), cudaSuccess);
    return;
  }
#endif
  memcpy(to, from, bytes);
}

void *test_upload(const void *host, size_t bytes) {
  void *memory = calloc(bytes ? bytes : 1, 1);
  if (!memory)
    abort();
  if (host)
    memcpy(memory, host, bytes);
#if TUG_CUDA
  if (test_space == TUG_CUDA_DEVICE) {
    void *device = NULL;
    assert_int_equal(cudaMalloc(&device, bytes ? bytes : 1), cudaSuccess);
    copy(device, memory, bytes);
    free(memory);
    return device;
  }
#endif
  return memory;
}

void test_write(void *memory, const void *host, size_t bytes) {
  copy(memory, host, bytes);
}

void test_download(void *host, const void *memory, size_t bytes) {
  copy(host, memory, bytes);
}

void test_release(void *memory) {
#if TUG_CUDA
  if (test_space == TUG_CUDA_DEVICE) {
    assert_int_equal(cudaFree(memory), cudaSuccess);
    return;
  }
#endif
  free(memory);
}

double test_uniform(uint64_t *seed, double low, double high) {
  unsigned short state[3] = {(unsigned short)*seed, (unsigned short)(*seed >> 16),
                             (unsigned short)(*seed >> 32)};
  double fraction = erand48(state);
  *seed = state[0] | (uint64_t)state[1] << 16 | (uint64_t)state[2] << 32;
  return low + (high - low) * fraction;
}

static char folder[] = "/dev/shm/tug-test-XXXXXX";
static pid_t folder_owner;
static char *paths[4096];
static size_t path_count;

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk) {
  (void)status, (void)kind, (void)walk;
  return remove(path);
}

static void remove_folder(void) {
  if (getpid() == folder_owner)
    nftw(folder, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

const char *test_path(const char *name) {
  if (!folder_owner) {
    assert_non_null(mkdtemp(folder));
    folder_owner = getpid();
    atexit(remove_folder);
  }
  if (path_count >= sizeof paths / sizeof *paths)
    abort();
  assert_true(asprintf(&paths[path_count], "%s/%s", folder, name) > 0);
  return paths[path_count++];
}

const char *test_file(const char *name, const char *text) {
  const char *path = test_path(name);
  FILE *file = fopen(path, "w");
  if (!file)
    abort();
  fputs(text, file);
  assert_int_equal(fclose(file), 0);
  return path;
}

void test_close(double actual, double expected, double tolerance, const char *what,
                const char *file, int line) {
  if (fabs(actual - expected) <= tolerance)
    return;
  print_error("%s is %.17g, not %.17g +- %g\n", what, actual, expected, tolerance);
  _fail(file, line);
}

void test_status(tug_status actual, tug_status expected, const char *words, const char *what,
                 const char *file, int line) {
  if (actual == expected && strstr(test_error.message, words))
    return;
  print_error("%s gave %d (%s), not %d (%s)\n", what, actual, actual ? test_error.message : "",
              expected, words);
  _fail(file, line);
}
