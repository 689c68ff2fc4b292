/* The round trip of one step, for each placement and signal, with an engine that computes nothing
 * and so hides nothing. `bench_exchange cpu|cuda` */
#include "hook/base/clock.h"
#include "tests/system/harness.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

static double time_steps(tug_step *step, int count) {
  tug_bias bias = {.size = sizeof bias};
  double start = tug_now();
  for (int i = 1; i <= count; i++, step->step++) {
    assert_ok(tug_hook_post(engine.hook, step, &test_error));
    assert_ok(tug_hook_collect(engine.hook, i == count ? &bias : NULL, &test_error));
  }
  assert_true(bias.applied);
  return 1e6 * (tug_now() - start) / count;
}

int main(int argc, char **argv) {
  harness_start(argc, argv);
  printf("us per step    in-place,zmq  in-place,doorbell  mailbox,zmq  mailbox,doorbell\n");
  const int sizes[] = {8, 256, 20000, 1000000};
  for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++) {
    int atoms = sizes[i];
    printf("%7d atoms", atoms);
    for (int pair = 0; pair < 4; pair++) {
      engine = (toy){.count = atoms < 40000 ? 40000 : atoms, .wait_s = 60};
      toy_start(&engine);
      sidecar pulling = sidecar_spawn("%sclients:\n- {type: smd, select: index 0 to %d, k: 1, "
                                      "direction: [0, 0, 1], output_every: 100}",
                                      pairs[pair], atoms - 1);
      assert_ok(toy_evaluate(&engine, 0, 0));
      tug_step step = {.size = sizeof step, .step = 1};
      memcpy(step.cell, engine.cell, sizeof step.cell);
      double best = HUGE_VAL;
      for (int round = 0; round < 5; round++)
        best = fmin(best, time_steps(&step, atoms > 100000 ? 4 : 100));
      printf("%16.1f", best);
      fflush(stdout);
      toy_stop(&engine);
      assert_int_equal(sidecar_end(&pulling, 0), 0);
    }
    printf("\n");
  }
  return 0;
}
