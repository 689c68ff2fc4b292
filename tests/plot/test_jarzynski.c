/* Brownian particles in harmonic wells, dragged by the real SMD client, whose tables must give the
 * free energy of two springs in series:  F(target) = WELL * K / (WELL + K) * target^2 / 2. */
#include "hook/analysis/jarzynski.h"
#include "tests/system/harness.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { PARTICLES = 32, ROUNDS = 16, PULLS = PARTICLES * ROUNDS, STEPS = 200 };
static const double KT = 0.59616;                                          /* at 300 K */
static const double WELL = 2, K = 6, VELOCITY = 0.007, MOBILITY = 0.00625; /* per step */

static double gaussian(uint64_t *seed) {
  double radius = sqrt(-2 * log(1 - test_uniform(seed, 0, 1)));
  return radius * cos(test_uniform(seed, 0, 2 * M_PI));
}

static const char *table_of(int pull) {
  char name[32];
  snprintf(name, sizeof name, "%d.dat", pull);
  return test_path(name);
}

static sidecar start_pulls(int first) {
  char clients[4000] = "";
  for (int i = 0, used = 0; i < PARTICLES; i++)
    used += snprintf(clients + used, sizeof clients - (size_t)used,
                     "- {type: smd, select: index %d, k: %g, velocity: %g, direction: [0, 0, 1],"
                     " output_every: 10, table: %d.dat}\n",
                     i, K, VELOCITY, first + i);
  return sidecar_spawn("clients:\n%s", clients);
}

/* A spring is anchored where it first finds its atom, so step 0 has each at the bottom of its well.
 * Step 1 draws it from equilibrium under the well and the spring. */
static void drag(int first, uint64_t *seed) {
  engine = (toy){.count = PARTICLES, .wait_s = 60};
  toy_start(&engine);
  sidecar pulling = start_pulls(first);
  double bottom[PARTICLES];
  for (int i = 0; i < PARTICLES; i++)
    bottom[i] = engine.atoms[i].x[2];
  for (int64_t step = 0; step <= STEPS; step++) {
    assert_ok(toy_evaluate(&engine, step, 0));
    for (int i = 0; i < PARTICLES; i++) {
      toy_atom *atom = &engine.atoms[i];
      double force = atom->bias[2] - WELL * (atom->x[2] - bottom[i]);
      if (step == 0)
        atom->x[2] += sqrt(KT / (WELL + K)) * gaussian(seed);
      else
        atom->x[2] += MOBILITY * force + sqrt(2 * KT * MOBILITY) * gaussian(seed);
    }
  }
  toy_stop(&engine);
  assert_int_equal(sidecar_end(&pulling, 0), 0);
}

static void the_estimate_is_the_known_free_energy(void **state) {
  (void)state;
  uint64_t seed = 1;
  for (int first = 0; first < PULLS; first += PARTICLES)
    drag(first, &seed);
  static tug_trace traces[PULLS];
  for (int i = 0; i < PULLS; i++) {
    tug_table table;
    const char *path = table_of(i);
    assert_ok(tug_table_read(path, &table, &test_error));
    assert_ok(tug_trace_create(path, &table, 1, &traces[i], &test_error));
    tug_table_free(&table);
  }
  tug_pull_estimates profile;
  assert_ok(tug_jarzynski(traces, PULLS, 300, &profile, &test_error));
  assert_int_equal(profile.count, STEPS / 10 + 1);
  assert_int_equal(profile.trusted, profile.count);
  double exact = 0;
  for (size_t k = 0; k < profile.count; k++) {
    const tug_estimate *at = &profile.estimates[k];
    exact = WELL * K / (WELL + K) * at->target * at->target / 2;
    assert_close(at->target, 10 * VELOCITY * (double)k, 1e-9);
    assert_close(at->free_energy, exact, 3 * at->error + 0.005);
    assert_close(at->cumulant, exact, 0.12); /* the work is Gaussian here */
  }
  const tug_estimate *last = &profile.estimates[profile.count - 1];
  print_message("exact %.3f, estimate %.3f +- %.3f, mean work %.3f kcal/mol\n", exact,
                last->free_energy, last->error, last->mean_work);
  assert_true(last->error < 0.1);
  assert_true(last->mean_work > exact + 0.5); /* so a plain mean would fail */
  for (int i = 0; i < PULLS; i++)
    tug_trace_destroy(&traces[i]);
}

int main(int argc, char **argv) {
  harness_start(argc, argv);
  const struct CMUnitTest tests[] = {ONCE(the_estimate_is_the_known_free_energy)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
