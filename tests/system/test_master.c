/* The global master, end to end: every field, list, layout and domain count, against brute force.
 */
#include "tests/system/harness.h"
#include "tests/system/probe.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_ATOMS = 3000 };

/* What the probes should do, worked out by id with no slots, rosters or buffers. */
static struct {
  int64_t sizes[2], steps;
  bool has_totals;
  double totals[MOST_ATOMS][3], forces[MOST_ATOMS][3];
} oracle;

static void expect_forces(int64_t size, bool totals) {
  int64_t epoch = oracle.steps / 2;
  for (int32_t j = 0; j < probe_count(size, PROBE_PUSH, epoch); j++) {
    int32_t pushed = probe_id(engine.count, PROBE_PUSH, epoch, j);
    int32_t read =
        probe_id(engine.count, PROBE_READ, epoch, j % probe_count(size, PROBE_READ, epoch));
    int32_t total =
        probe_id(engine.count, PROBE_TOTAL, epoch, j % probe_count(size, PROBE_TOTAL, epoch));
    const toy_atom *atom = &engine.atoms[read];
    double x[3];
    toy_unwrapped(&engine, read, x);
    for (int c = 0; c < 3 && engine.atoms[pushed].fixed == 0; c++)
      oracle.forces[pushed][c] +=
          probe_force(x[c], atom->v[c], atom->images[c], engine.masses[read], engine.charges[read],
                      totals ? oracle.totals[total][c] : 0);
  }
}

static void evaluate(int64_t step, bool is_new, uint32_t flags) {
  toy_move(&engine);
  assert_ok(toy_evaluate(&engine, step, flags));
  memset(oracle.forces, 0, sizeof oracle.forces);
  for (int i = 0; i < 2; i++)
    expect_forces(oracle.sizes[i], is_new && oracle.has_totals);
  double virial[9] = {0}, net[3] = {0}, x[3];
  for (int32_t id = 0; id < engine.count; id++) {
    const toy_atom *atom = &engine.atoms[id];
    toy_unwrapped(&engine, id, x);
    for (int a = 0; a < 3; a++) {
      double force = oracle.forces[id][a];
      assert_close(atom->bias[a], flags & TUG_STEP_ENERGY_ONLY ? 0 : force, 1e-8);
      if (!flags)
        oracle.totals[id][a] = atom->fixed != 0 ? 0 : atom->own[a] + force;
      net[a] += force;
      for (int b = 0; b < 3; b++)
        virial[3 * a + b] += force * x[b];
    }
  }
  assert_true(engine.result.applied);
  assert_close(engine.result.energy, 2 * 0.002 * (double)step, 1e-12 * (double)step);
  for (int i = 0; i < 9; i++)
    assert_close(engine.result.virial[i], virial[i], 1e-6);
  for (int a = 0; a < 3; a++)
    assert_close(engine.result.net_force[a], net[a], 1e-7);
  oracle.has_totals = !flags || (oracle.has_totals && !is_new);
  oracle.steps += is_new;
}

static sidecar spawn_probes(const char *pair) {
  return sidecar_spawn("%sclients:\n- {type: probe, size: %d}\n- {type: probe, size: %d}\n", pair,
                       (int)oracle.sizes[0], (int)oracle.sizes[1]);
}

static sidecar start(const char *pair, toy_layout layout, int32_t domains, int32_t atoms,
                     int64_t size) {
  memset(&oracle, 0, sizeof oracle);
  oracle.sizes[0] = size;
  oracle.sizes[1] = 4;
  engine = (toy){.layout = layout, .count = atoms, .domain_count = domains, .wait_s = 60};
  toy_start(&engine);
  for (int32_t id = 1; id < atoms; id += 5)
    engine.atoms[id].fixed = 1;
  return spawn_probes(pair);
}

static void exercise(sidecar *probes) {
  const int64_t first = ((int64_t)1 << 32) - 4; /* the steps pass 2^32 */
  for (int64_t i = 0; i < 10; i++) {
    if (i % 3 == 1)
      toy_shuffle(&engine);
    if (i == 3 || i == 8)
      toy_reallocate(&engine);
    engine.cell[8] += 0.125;
    if (i == 4)
      evaluate(first + i, false, TUG_STEP_TRIAL);
    evaluate(first + i, true, i == 5 || i == 7 ? TUG_STEP_ENERGY_ONLY : 0);
    if (i == 2 || i == 5)
      evaluate(first + i, false, 0);
  }
  toy_stop(&engine);
  assert_int_equal(sidecar_end(probes, 0), 0);
}

static void namd_layout_in_three_domains(void **state) {
  sidecar probes = start(PAIR(state), TOY_NAMD, 3, MOST_ATOMS, 1100);
  exercise(&probes);
  assert_null(strstr(read_text(probes.err), "staged"));
}

static void openmm_layout_at_interior_pointers(void **state) {
  sidecar probes = start(PAIR(state), TOY_OPENMM, 1, 41, 9);
  exercise(&probes);
}

static void unexportable_memory_is_staged(void **state) {
  sidecar probes = start(PAIR(state), TOY_PRIVATE, 2, 41, 9);
  exercise(&probes);
  if (strstr(PAIR(state), "in-place"))
    assert_says(read_text(probes.err), "staged copy");
}

static void auto_says_why_it_takes_the_mailbox(void **state) {
  (void)state;
  sidecar probes = start("", TOY_PRIVATE, 1, 41, 9);
  exercise(&probes);
  assert_says(read_text(probes.err), "placement mailbox: the engine's memory cannot be exported");
}

static void changed_lists_survive_a_killed_sidecar(void **state) {
  sidecar probes = start(PAIR(state), TOY_NAMD, 2, 41, 9);
  for (int64_t step = 0; step < 8; step++) {
    if (step == 4) {
      sidecar_end(&probes, SIGKILL);
      probes = spawn_probes(PAIR(state));
    }
    evaluate(step, true, 0);
  }
  assert_hook_says("taken over");
}

/* The probe's energy is the time, so it tells which evaluation was the last that it computed. */
static void a_stride_gives_impulses(void **state) {
  engine = (toy){.count = 6, .wait_s = 60};
  toy_start(&engine);
  sidecar probes = sidecar_spawn(
      "%sclients:\n- {type: probe, push: 2, stride: 3}\n- {type: probe, push: 2}\n", PAIR(state));
  for (int64_t step = 3; step < 11; step++) {
    double x[3], times = step % 3 ? 1 : 4;
    toy_unwrapped(&engine, 2, x);
    for (int repeat = 0; repeat < 1 + (step == 8 || step == 9); repeat++) {
      assert_ok(toy_evaluate(&engine, step, 0));
      assert_close(engine.atoms[2].bias[1], 2 * times, 1e-9);
      assert_close(engine.result.virial[3], 2 * times * x[0], 1e-9);
      assert_close(engine.result.energy, 0.002 * (double)(2 * step - (repeat ? 0 : step % 3)),
                   1e-12);
    }
  }
  toy_stop(&engine);
  assert_int_equal(sidecar_end(&probes, 0), 0);
}

int main(int argc, char **argv) {
  harness_start(argc, argv);
  const struct CMUnitTest tests[] = {
      EACH_PAIR(namd_layout_in_three_domains),  EACH_PAIR(openmm_layout_at_interior_pointers),
      EACH_PAIR(unexportable_memory_is_staged), ONCE(auto_says_why_it_takes_the_mailbox),
      EACH_PAIR(a_stride_gives_impulses),       EACH_PAIR(changed_lists_survive_a_killed_sidecar)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
