/* Sums that the engine works out for a mailbox. */
#include "tests/system/pull.h"

#include <math.h>
#include <signal.h>
#include <string.h>

static const char MAILBOX[] = "placement: mailbox\n";

static void start(int32_t count) {
  engine = (toy){.count = count, .domain_count = 3, .wait_s = 60};
  toy_start(&engine);
}

static double weigh(int32_t first, int32_t last, int axis, double *mass) {
  double moment = 0, x[3];
  *mass = 0;
  for (int32_t id = first; id <= last; id++) {
    toy_unwrapped(&engine, id, x);
    *mass += engine.masses[id];
    moment += engine.masses[id] * x[axis];
  }
  return moment / *mass;
}

/* Two springs, along x and y, on groups that overlap. 70,000 atoms are more than one pass of the
 * GPU's grid. */
static void overlapping_groups_with_fixed_atoms_get_their_shares(void **state) {
  (void)state;
  const int32_t first[2] = {0, 400}, last[2] = {899, 69999};
  start(72000);
  for (int32_t id = 0; id < engine.count; id += 7)
    engine.atoms[id].fixed = 1;
  sidecar pulling = sidecar_spawn(
      "%sclients:\n- {type: smd, select: index 0 to 899, k: 5, velocity: 1, direction: [1, 0, 0]}\n"
      "- {type: smd, select: index 400 to 69999, k: 5, velocity: 1, direction: [0, 1, 0]}",
      MAILBOX);
  double references[2], masses[2], forces[2];
  for (int g = 0; g < 2; g++)
    references[g] = weigh(first[g], last[g], g, &masses[g]);
  for (int64_t step = 0; step < 3; step++, toy_move(&engine), toy_shuffle(&engine)) {
    assert_ok(toy_evaluate(&engine, step, 0));
    for (int g = 0; g < 2; g++)
      forces[g] = 5 * (references[g] + (double)step - weigh(first[g], last[g], g, &masses[g]));
    assert_close(engine.result.energy, (forces[0] * forces[0] + forces[1] * forces[1]) / 10, 1e-9);
    double virial[9] = {0}, net[3] = {0}, x[3];
    for (int32_t id = 0; id < engine.count; id++) {
      toy_unwrapped(&engine, id, x);
      for (int g = 0; g < 2; g++) {
        bool pushed = id >= first[g] && id <= last[g] && id % 7;
        double force = pushed ? forces[g] * engine.masses[id] / masses[g] : 0;
        assert_close(engine.atoms[id].bias[g], force, 1e-10);
        net[g] += force;
        for (int c = 0; c < 3; c++)
          virial[3 * g + c] += force * x[c];
      }
    }
    for (int i = 0; i < 9; i++) {
      assert_close(engine.result.virial[i], virial[i], 1e-8);
      assert_close(engine.result.net_force[i % 3], net[i % 3], 1e-9);
    }
  }
  assert_says(read_text(pulling.err), "sums 2 mass centres");
}

static void a_pull_survives_its_sidecar_and_a_step_back(void **state) {
  (void)state;
  static toy_atom checkpoint[1800];
  start(1800);
  sidecar pulling = sidecar_spawn("%s" PULL ", state: large.state}", MAILBOX);
  pull_begin(98);
  pull_run(98, 100);
  memcpy(checkpoint, engine.atoms, sizeof checkpoint);
  sidecar_end(&pulling, SIGKILL);
  pulling = sidecar_spawn("%s" PULL ", state: large.state}", MAILBOX);
  pull_run(101, 104);
  memcpy(engine.atoms, checkpoint, sizeof checkpoint);
  assert_ok(toy_evaluate(&engine, 100, 0));
  pull_check(100);
  pull_run(101, 102);
  assert_says(read_text(pulling.err), "sums 1 mass centre");
  assert_says(read_text(pulling.err), "continues from step 100");

  /* Another pull would have to see the atoms, which the held step does not show. */
  sidecar_end(&pulling, SIGKILL);
  assert_ok(tug_hook_post(engine.hook, &(tug_step){sizeof(tug_step), .step = 103}, &test_error));
  pulling = sidecar_spawn(PULL ", steps: 5}");
  assert_int_equal(sidecar_end(&pulling, 0), 2);
  pulling = sidecar_spawn(PULL "}");
  tug_bias bias = {.size = sizeof bias};
  assert_ok(tug_hook_collect(engine.hook, &bias, &test_error));
  assert_true(bias.applied);
}

static void an_atom_in_no_domain_stops_the_bias(void **state) {
  (void)state;
  start(1800);
  sidecar pulling = sidecar_spawn("%son_loss: stop\n" PULL "}", MAILBOX);
  pull_begin(0);
  pull_run(0, 1);
  toy_lose_atom(&engine, 9);
  assert_fails(toy_evaluate(&engine, 2, 0), TUG_ERROR_LOST, "from step 2 on");
  assert_int_equal(sidecar_end(&pulling, 0), 1);
  assert_says(read_text(pulling.err), "hold 599 of the 600 listed atoms");
}

static const char EVERY_SUM[] =
    "variables:\n  rg: {type: gyration, select: index 0 to 899}\n"
    "  wet: {type: coordination, select: index 0 to 19, with: name A, r0: 1, cutoff: 2}\n"
    "  d: {type: distance, groups: [index 0 to 299, index 600 to 899]}\n"
    "clients:\n- {type: harmonic, variables: [rg, wet, d], k: [9, 1e-4, 2], target: 1, velocity: "
    "0.01}\n- {type: position, select: name B, k: 2, scale: true}\n"
    "- {type: wall, select: name C, each: true, direction: [0, 0, 1], k: 3, upper: 6}";

/* The engine re-sorts its atoms, and its barostat tries a cell and then takes it. */
static void record_run(const char *pair, int64_t killed_at, double (*record)[3]) {
  engine = (toy){.layout = TOY_OPENMM, .count = 1200, .wait_s = 60};
  toy_start(&engine);
  sidecar pulling = sidecar_spawn("%s%s", pair, EVERY_SUM);
  for (int64_t step = 0; step < 8; step++, toy_move(&engine), toy_shuffle(&engine)) {
    if (step == killed_at) {
      sidecar_end(&pulling, SIGKILL);
      pulling = sidecar_spawn("%s%s", pair, EVERY_SUM);
    }
    for (int i = 0; i < 9; i++)
      engine.cell[i] *= 1.001;
    engine.slow = step % 2;
    assert_ok(toy_evaluate(&engine, step, TUG_STEP_TRIAL | TUG_STEP_ENERGY_ONLY));
    assert_ok(toy_evaluate(&engine, step, 0));
    memcpy(*record++, (double[]){engine.result.energy, engine.result.virial[1], 0}, sizeof *record);
    for (int32_t id = 0; id < engine.count; id++)
      memcpy(*record++, engine.atoms[id].bias, sizeof *record);
  }
  assert_int_equal(count_of(read_text(pulling.err), "the engine sums"), !!strstr(pair, "mailbox"));
  toy_stop(&engine);
  assert_int_equal(sidecar_end(&pulling, 0), 0);
}

static void every_placement_gives_the_same_bits_through_a_kill(void **state) {
  enum { ROWS = 8 * 1201 };
  static double unbroken[ROWS][3], killed[ROWS][3];
  if (!unbroken[0][0])
    record_run(pairs[3], -1, unbroken);
  record_run(PAIR(state), 4, killed);
  assert_true(fabs(unbroken[ROWS - 2][0]) > 1e-3);
  for (int i = 0; i < 3 * ROWS; i++)
    assert_close(killed[i / 3][i % 3], unbroken[i / 3][i % 3], 0);
}

/* The engine has its own copy of the walls, which a change must replace. */
static void a_change_reaches_the_engine_s_springs(void **state) {
  (void)state;
  engine = (toy){.count = 600, .wait_s = 60};
  toy_start(&engine);
  sidecar holding = sidecar_spawn(
      "%sclients: [{type: wall, select: all, each: true, direction: [0, 0, 1], k: 3, upper: 9}]",
      MAILBOX);
  engine.atoms[5].x[2] = 8.5;
  assert_ok(toy_run_ahead(&engine, 0, 3));
  assert_close(engine.result.energy, 0, 0);
  sidecar_order("set toy wall upper=8 k=4", 0);
  assert_ok(toy_run_ahead(&engine, 3, 2));
  assert_ok(toy_evaluate(&engine, 5, 0));
  assert_ok(toy_run_ahead(&engine, 6, 100));
  assert_close(engine.atoms[5].bias[2], 100 * -4 * 0.5, 1e-9);
  toy_stop(&engine);
  assert_int_equal(sidecar_end(&holding, 0), 0);
  assert_says(read_text(holding.err), "sums 1 set of springs");
  assert_close(sidecar_number_after(&holding, "the work is "), 4 * 0.25 / 2, 1e-9);
}

int main(int argc, char **argv) {
  harness_start(argc, argv);
  const struct CMUnitTest tests[] = {ONCE(overlapping_groups_with_fixed_atoms_get_their_shares),
                                     ONCE(a_pull_survives_its_sidecar_and_a_step_back),
                                     ONCE(an_atom_in_no_domain_stops_the_bias),
                                     EACH_PAIR(every_placement_gives_the_same_bits_through_a_kill),
                                     ONCE(a_change_reaches_the_engine_s_springs)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
