/* Two things that CUDA allows a program to do wrong without a message: to free memory that another
 * process has mapped, and to capture into a graph work that has to be queued anew for each step. */
#include "tests/system/pull.h"

#include <signal.h>
#include <string.h>
#include <sys/wait.h>

#if TUG_CUDA
#include <cuda_runtime_api.h>
#endif

static void a_stopped_sidecars_mappings_are_spared_or_named(void **state) {
  (void)state;
  engine = (toy){.count = 30, .wait_s = 60};
  toy_start(&engine);
  sidecar pulling = sidecar_spawn("placement: in-place\non_loss: continue\ntimeout: 1\n" PULL "}");
  pull_begin(0);
  pull_run(0, 2);
  kill(pulling.process, SIGSTOP);
  assert_int_equal(waitpid(pulling.process, NULL, WUNTRACED), pulling.process);
  for (int64_t step = 3; step < 5; step++) {
    toy_reallocate(&engine);
    assert_ok(toy_evaluate(&engine, step, 0));
    assert_unbiased();
  }
  toy_stop(&engine);
  /* Host memory stays valid for whoever has it mapped, so there is nothing to say of it. */
  int warnings = test_space == TUG_HOST ? 0 : 1;
  assert_int_equal(count_of(toy_log(), "still has GPU arrays mapped"), warnings);
  assert_int_equal(count_of(toy_log(), "leaves its own allocated"), warnings);
  assert_int_equal(sidecar_end(&pulling, SIGCONT), 1);
  assert_says(read_text(pulling.err), "missed the simulation's deadline");
}

/* Ending a capture fails if anything that was done during it has spoilt it. */
static void set_capturing(bool capturing) {
#if TUG_CUDA
  cudaStream_t stream = engine.domains[1].arrays.stream;
  cudaGraph_t graph = NULL;
  if (capturing) {
    assert_int_equal(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal), cudaSuccess);
    return;
  }
  size_t nodes = 1;
  assert_int_equal(cudaStreamEndCapture(stream, &graph), cudaSuccess);
  assert_int_equal(cudaGraphGetNodes(graph, NULL, &nodes), cudaSuccess);
  assert_int_equal(nodes, 0);
  cudaGraphDestroy(graph);
#else
  (void)capturing;
#endif
}

static void start_on_gpu(double wait_s) {
  if (test_space == TUG_HOST)
    skip();
  engine = (toy){.count = 30, .domain_count = 2, .wait_s = wait_s};
  toy_start(&engine);
}

static tug_status post(int64_t number) {
  tug_step step = {.size = sizeof step, .step = number};
  memcpy(step.cell, engine.cell, sizeof step.cell);
  return tug_hook_post(engine.hook, &step, &test_error);
}

static void a_steered_step_cannot_be_captured(void **state) {
  (void)state;
  for (int posted = 0; posted < 2; posted++) {
    start_on_gpu(60);
    sidecar pulling = sidecar_spawn(PULL "}");
    assert_ok(toy_evaluate(&engine, 0, 0));
    if (posted)
      assert_ok(post(1));
    set_capturing(true);
    assert_fails(posted ? tug_hook_collect(engine.hook, NULL, &test_error) : post(1),
                 TUG_ERROR_UNAVAILABLE, "the stream of domain 1 into a CUDA graph");
    set_capturing(false);
    assert_int_equal(sidecar_end(&pulling, 0), 1);
    toy_stop(&engine);
  }
}

static void an_engine_that_captures_runs_alone_and_turns_sidecars_away(void **state) {
  (void)state;
  start_on_gpu(0);
  sidecar early = sidecar_spawn(PULL "}");
  sidecar_await_joining(&early);
  set_capturing(true);
  assert_ok(post(0));
  assert_ok(tug_hook_collect(engine.hook, NULL, &test_error));
  set_capturing(false);
  assert_int_equal(sidecar_end(&early, 0), 1);
  assert_says(read_text(early.err), "CUDA graph");
  sidecar late = sidecar_spawn(PULL "}");
  assert_int_equal(sidecar_end(&late, 0), 1);
  assert_says(read_text(late.err), "CUDA graph");
  assert_ok(toy_evaluate(&engine, 1, 0));
  assert_unbiased();
}

int main(int argc, char **argv) {
  harness_start(argc, argv);
  const struct CMUnitTest tests[] = {
      ONCE(a_stopped_sidecars_mappings_are_spared_or_named),
      ONCE(a_steered_step_cannot_be_captured),
      ONCE(an_engine_that_captures_runs_alone_and_turns_sidecars_away)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
