/* SMD on a live engine: forces, logs, work, restarts and cost. */
#include "tests/system/allocations.h"
#include "tests/system/pull.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static void start(int32_t count, int32_t domains, int64_t first_step) {
  engine = (toy){.count = count, .domain_count = domains, .wait_s = 60};
  toy_start(&engine);
  pull_begin(first_step);
}

static void finish(sidecar *started) {
  toy_stop(&engine);
  assert_int_equal(sidecar_end(started, 0), 0);
}

/* 1,500 atoms in the group take several blocks on a GPU. */
static void forces_are_the_gradient_and_work_adds_up(void **state) {
  start(4500, 2, 1000);
  sidecar pulling = sidecar_spawn("%s" PULL ", output_every: 5}", PAIR(state));
  pull_run(1000, 1005);
  toy_shuffle(&engine);
  toy_move(&engine);
  assert_ok(toy_evaluate(&engine, 1005, 0)); /* again, as after a barostat's move */
  pull_check(1005);
  pull_run(1006, 1010);
  finish(&pulling);
  assert_close(sidecar_number_after(&pulling, "the work is "), pull_work(), 1e-9);
  assert_int_equal(count_of(read_text(pulling.out), "SMD  "), 3);
  assert_int_equal(count_of(read_text(pulling.out), "SMDTITLE"), 1);
}

static void it_joins_leaves_and_rejoins_a_run(void **state) {
  engine = (toy){.count = 30, .layout = TOY_OPENMM};
  toy_start(&engine);
  assert_ok(toy_evaluate(&engine, 6, 0));
  assert_unbiased();
  sidecar pulling = sidecar_spawn("%s" PULL "}", PAIR(state));
  sidecar_await_joining(&pulling);
  pull_begin(7);
  pull_run(7, 13);
  assert_int_equal(sidecar_end(&pulling, SIGINT), 0);
  /* With no step in between, 7 steps and 7 more are one pull of 14. */
  pulling = sidecar_spawn("%s" PULL "}", PAIR(state));
  sidecar_await_joining(&pulling);
  pull_run(14, 20);
  assert_int_equal(sidecar_end(&pulling, SIGTERM), 0);
  assert_close(sidecar_number_after(&pulling, "the work is "), pull_work(), 1e-9);
  assert_ok(toy_evaluate(&engine, 21, 0));
  assert_unbiased();
  assert_hook_says("detached; there is no bias from step 21 on");
}

static void the_host_may_run_far_ahead(void **state) {
  start(30, 2, 0);
  sidecar pulling = sidecar_spawn("%s" PULL ", output: /dev/null}", PAIR(state));
  assert_ok(toy_run_ahead(&engine, 0, 300));
  double sum[3] = {0}, force[3];
  for (int64_t step = 0; step < 300; step++) {
    pull_first_force(step, force);
    for (int c = 0; c < 3; c++)
      sum[c] += force[c];
  }
  for (int c = 0; c < 3; c++)
    assert_close(engine.atoms[0].bias[c], sum[c], 1e-8);
  finish(&pulling);
}

/* A GPU then queues no wait, and the sums' reply goes in the kernel's arguments. */
static void a_reply_may_come_before_the_collect(void **state) {
  for (int32_t count = 30; count <= 3000; count *= 100) {
    start(count, 2, 0);
    engine.slow = true;
    sidecar pulling = sidecar_spawn("%s" PULL ", output: /dev/null}", PAIR(state));
    pull_run(0, 3);
    assert_false(tug_hook_has_reply(engine.hook));
    finish(&pulling);
  }
}

static void a_state_file_carries_a_pull_over_an_engine_restart(void **state) {
  (void)state;
  start(30, 1, 90);
  sidecar pulling = sidecar_spawn(PULL ", state: pull.state}");
  pull_run(90, 100);
  toy_atom checkpoint[30];
  memcpy(checkpoint, engine.atoms, sizeof checkpoint);
  assert_ok(toy_run_ahead(&engine, 101, 30)); /* steps that the crash loses */
  finish(&pulling);

  engine = (toy){.count = 30, .wait_s = 60};
  toy_start(&engine);
  memcpy(engine.atoms, checkpoint, sizeof checkpoint);
  pulling = sidecar_spawn(PULL ", state: pull.state}");
  assert_ok(toy_evaluate(&engine, 100, 0));
  pull_check(100);
  pull_run(101, 105);
  assert_int_equal(sidecar_end(&pulling, SIGINT), 0);
  assert_close(sidecar_number_after(&pulling, "the work is "), pull_work(), 1e-9);

  pulling = sidecar_spawn(PULL ", steps: 9, state: pull.state}");
  assert_int_equal(sidecar_end(&pulling, 0), 2);
  assert_says(read_text(pulling.err), "belongs to a pull with other");
}

/* Two one-atom molecules' worth: atoms 0 and 3 at 29 and 1, in a box of 30. */
static void a_split_group_is_made_whole(void **state) {
  start(6, 2, 0);
  memcpy(engine.cell, (double[9]){30, 0, 0, 0, 30, 0, 0, 0, 30}, sizeof engine.cell);
  engine.atoms[0].x[0] = 29;
  engine.atoms[3].x[0] = 1;
  double m0 = engine.masses[0], m3 = engine.masses[3], center = (29 * m0 + 31 * m3) / (m0 + m3);
  sidecar pulling = sidecar_spawn(
      "%sclients:\n- {type: smd, select: name A, k: 8, velocity: 1, direction: [1, 0, 0]}",
      PAIR(state));
  assert_ok(toy_evaluate(&engine, 0, 0));
  assert_ok(toy_evaluate(&engine, 1, 0));
  assert_close(engine.atoms[0].bias[0], 8 * m0 / (m0 + m3), 1e-12);
  assert_close(engine.atoms[3].bias[0], 8 * m3 / (m0 + m3), 1e-12);
  assert_close(engine.result.virial[0], 8 * center, 1e-10);
  finish(&pulling);
  assert_says(read_text(pulling.err), "made whole");
}

static void nothing_is_allocated_per_step(void **state) {
  if (!allocation_count())
    skip(); /* under a sanitizer */
  start(30, 2, 0);
  sidecar pulling =
      sidecar_spawn("%s" PULL "}\n- {type: probe, push: 1}\n"
                    "- {type: stream, every: 10, wrap: {compound: fragment}, dcd: quiet.dcd}",
                    PAIR(state));
  assert_ok(toy_run_ahead(&engine, 0, WARM_STEPS));
  tug_step step = {.size = sizeof step};
  memcpy(step.cell, engine.cell, sizeof step.cell);
  long before = allocation_count();
  for (step.step = WARM_STEPS; step.step < WARM_STEPS + COUNTED_STEPS; step.step++) {
    assert_ok(tug_hook_post(engine.hook, &step, &test_error));
    assert_ok(tug_hook_collect(engine.hook, NULL, &test_error));
  }
  /* The CUDA driver allocates now and then, far less often than once a step or a frame. */
  const long allowed = test_space == TUG_HOST ? 0 : 15;
  assert_in_range(allocation_count() - before, 0, allowed);
  finish(&pulling);
  assert_in_range(sidecar_number_after(&pulling, "allocations: "), 0, allowed);
}

static long shared_kilobytes(pid_t process) {
  char path[64];
  snprintf(path, sizeof path, "/proc/%d/status", process);
  const char *found = strstr(read_text(path), "RssShmem:");
  return found ? strtol(found + strlen("RssShmem:"), NULL, 10) : -1;
}

/* The engine faults if the hook touches any page but the group's, and a page that the sidecar
 * touched would count as its memory. */
static void only_the_groups_bytes_are_touched(void **state) {
  enum { ATOMS = 1000000, BYTES = sizeof(double) * 3 * ATOMS };
  if (test_space != TUG_HOST)
    skip();
  double *masses = malloc(ATOMS * sizeof(double));
  for (int id = 0; masses && id < ATOMS; id++)
    masses[id] = 1;
  tug_topology topology = {.size = sizeof topology, .masses = masses};
  tug_hook_options options = {.size = sizeof options,
                              .name = "toy",
                              .atom_count = ATOMS,
                              .topology = &topology,
                              .wait_s = 60};
  assert_ok(tug_hook_create(&options, &engine.hook, &test_error));
  free(masses);
  tug_domain domain = {.size = sizeof domain, .count = ATOMS};
  tug_array *arrays[] = {&domain.positions, &domain.forces[0]};
  double *data = NULL;
  for (int i = 0; i < 2; i++) {
    assert_ok(tug_hook_alloc(engine.hook, BYTES, (void **)&data, &test_error));
    *arrays[i] = (tug_array){{data, data + 1, data + 2}, TUG_F64, 3 * sizeof(double), 1};
    assert_int_equal(
        mprotect((char *)data + getpagesize(), BYTES - (size_t)getpagesize(), PROT_NONE), 0);
  }
  assert_ok(tug_hook_set_domain(engine.hook, 0, &domain, &test_error));
  sidecar pulling = sidecar_spawn(
      "%sclients:\n- {type: smd, select: index 0 to 7, k: 8, velocity: 1, direction: [1, 0, 0]}",
      PAIR(state));
  for (tug_step step = {.size = sizeof step}; step.step < 4; step.step++) {
    assert_ok(tug_hook_post(engine.hook, &step, &test_error));
    assert_ok(tug_hook_collect(engine.hook, NULL, &test_error));
  }
  assert_close(data[21], 0 + 1 + 2 + 3, 1e-12); /* atom 7 */
  assert_true(shared_kilobytes(pulling.process) < 1000);
  finish(&pulling);
}

int main(int argc, char **argv) {
  harness_start(argc, argv);
  const struct CMUnitTest tests[] = {EACH_PAIR(forces_are_the_gradient_and_work_adds_up),
                                     EACH_PAIR(it_joins_leaves_and_rejoins_a_run),
                                     EACH_PAIR(the_host_may_run_far_ahead),
                                     EACH_PAIR(a_reply_may_come_before_the_collect),
                                     ONCE(a_state_file_carries_a_pull_over_an_engine_restart),
                                     EACH_PAIR(a_split_group_is_made_whole),
                                     EACH_PAIR(nothing_is_allocated_per_step),
                                     EACH_PAIR(only_the_groups_bytes_are_touched)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
