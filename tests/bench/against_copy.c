#include "tests/bench/against_copy.h"

#include "hook/base/clock.h"
#include "hook/base/text.h"
#include "tests/support/support.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#if TUG_CUDA
#include <cuda_runtime_api.h>
#endif

enum { RUNS = 15 };

static int64_t atoms = 10000000;

int bench_start(int argc, char **argv) {
  if (argc < 2 || (strcmp(argv[1], "cpu") != 0 && strcmp(argv[1], "cuda") != 0) ||
      (argc > 2 && tug_parse_integer(argv[2], &atoms, NULL) != TUG_OK) || atoms < 1000 ||
      atoms > 500000000) {
    fprintf(stderr, "usage: %s cpu|cuda [ATOMS, from 1e3 to 5e8]\n", argv[0]);
    exit(2);
  }
  test_start(2, argv);
  printf("%-44s %10s %10s %10s %8s\n", "", "bytes/atom", "us", "copy GB/s", "of copy");
  return (int)atoms;
}

void bench_copy(void *to, const void *from, size_t bytes) {
#if TUG_CUDA
  if (test_space == TUG_CUDA_DEVICE) {
    assert_int_equal(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDeviceToDevice, NULL), cudaSuccess);
    return;
  }
#endif
  const size_t piece = 1 << 20;
#pragma omp parallel for
  for (size_t at = 0; at < bytes; at += piece)
    memcpy((char *)to + at, (const char *)from + at, bytes - at < piece ? bytes - at : piece);
}

static double time_once(bench_action *run, void *context) {
#if TUG_CUDA
  if (test_space == TUG_CUDA_DEVICE) {
    static cudaEvent_t start, end;
    if (!start)
      assert_true(cudaEventCreate(&start) == cudaSuccess && cudaEventCreate(&end) == cudaSuccess);
    float milliseconds = 0;
    assert_int_equal(cudaEventRecord(start, NULL), cudaSuccess);
    run(context);
    assert_int_equal(cudaEventRecord(end, NULL), cudaSuccess);
    assert_int_equal(cudaEventSynchronize(end), cudaSuccess);
    assert_int_equal(cudaEventElapsedTime(&milliseconds, start, end), cudaSuccess);
    return 1e-3 * milliseconds;
  }
#endif
  double start = tug_now();
  run(context);
  return tug_now() - start;
}

static int rising(const void *a, const void *b) {
  return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double median_time(bench_action *reset, bench_action *run, void *context) {
  double seconds[RUNS];
  for (int i = 0; i < RUNS; i++) {
    if (reset)
      reset(context);
    seconds[i] = time_once(run, context);
  }
  qsort(seconds, RUNS, sizeof *seconds, rising);
  return seconds[RUNS / 2];
}

static struct {
  char *memory;
  size_t room, half;
} block;

static void copy_block(void *context) {
  (void)context;
  bench_copy(block.memory + block.half, block.memory, block.half);
}

static void prepare_block(double bytes) {
  block.half = (size_t)bytes / 512 * 256;
  if (block.room >= 2 * block.half)
    return;
  test_release(block.memory);
  block.room = 3 * block.half;
  block.memory = test_upload(NULL, block.room);
  double noise[1024];
  uint64_t seed = 1;
  for (int i = 0; i < 1024; i++)
    noise[i] = test_uniform(&seed, -1, 1);
  test_write(block.memory, noise, sizeof noise);
  for (size_t done = sizeof noise; done < block.room; done *= 2)
    bench_copy(block.memory + done, block.memory, 2 * done < block.room ? done : block.room - done);
}

void bench_report(const char *name, double bytes, bench_action *reset, bench_action *run,
                  void *context) {
  prepare_block(bytes);
  double copy = median_time(copy_block, copy_block, NULL);
  double seconds = median_time(reset, run, context);
  printf("%-44s %10.1f %10.1f %10.0f %7.0f%%\n", name, bytes / (double)atoms, 1e6 * seconds,
         1e-9 * bytes / copy, 100 * copy / seconds);
  fflush(stdout);
}
