/* The bundled engine's dynamics, against what physics says of them. */
#include "tests/engine/fixture.h"

#include <string.h>

static void start_liquid(const options *o) {
  start_engine(o);
  assert_ok(engine_relax(&the_engine, &test_error));
}

/* Runs some steps, and returns the total energy and the temperature of the last. */
static double advance(int steps, double *kelvin) {
  energies sum = {0};
  for (int i = 1; i <= steps; i++) {
    assert_ok(steering_forces(&the_engine, NULL, &test_error));
    assert_ok(engine_kick(&the_engine, &test_error));
    if (i == steps)
      assert_ok(engine_measure(&the_engine, &sum, kelvin, &test_error));
    assert_ok(engine_drift(&the_engine, &test_error));
  }
  assert_ok(engine_download(&the_engine, &test_error));
  return sum.kinetic + sum.potential;
}

static double unwrapped(const atom_state *state, int c) {
  return state->position[c] - the_model.recipe.box * (double)state->transform[c];
}

/* Also checks that unwrapped molecules are whole, since it takes no nearest image. */
static void check_geometry(void) {
  for (int32_t id = 0; id < the_model.atom_count; id++) {
    const atom_label *label = &the_model.labels[id];
    if (label->parent < 0)
      continue;
    double bond[3], other[3];
    for (int c = 0; c < 3; c++)
      bond[c] =
          unwrapped(&the_model.states[id], c) - unwrapped(&the_model.states[label->parent], c);
    bool rigid = label->kind->role == HYDROGEN || label->kind->role == LONE_PAIR;
    assert_close(sqrt(squared(bond)), label->kind->length, rigid ? 1e-9 : 0.25);
    if (strcmp(label->kind->name, "H2") == 0)
      assert_close(separation(id, id - 1, other), 1.513900654, 1e-8);
  }
}

/* The drift is the slope of a line through the total energy, in kT per atom and nanosecond. */
static void check_conservation(int water, int steps, double most_drift, double most_spread) {
  enum { SAMPLES = 200 };
  options o = small_options(water);
  o.nve = true;
  start_liquid(&o);
  double total[SAMPLES], mean = 0, kelvin = 0;
  for (int i = 0; i < SAMPLES; i++)
    mean += (total[i] = advance(steps / SAMPLES, &kelvin)) / SAMPLES;
  double slope = 0, norm = 0, variance = 0;
  for (int i = 0; i < SAMPLES; i++) {
    double ns = (i - (SAMPLES - 1) / 2.0) * steps / SAMPLES * the_engine.world.dt / 1000;
    slope += ns * (total[i] - mean);
    norm += ns * ns;
    variance += pow(total[i] - mean, 2) / SAMPLES;
  }
  double drift = slope / norm / (BOLTZMANN * 300) / the_model.atom_count;
  print_message("%s, %d steps: total %.1f +- %.3f kcal/mol, drift %.4f kT per atom and ns\n",
                water_models[water].name, steps, mean, sqrt(variance), drift);
  assert_close(drift, 0, most_drift);
  assert_close(sqrt(variance), 0, most_spread);
  assert_close(kelvin, 300, 60);
  check_geometry();
}

static void tip3p_conserves_energy(void **state) {
  (void)state;
  check_conservation(TIP3P, 10000, 0.1, 0.3);
}

static void tip4p_conserves_energy(void **state) {
  (void)state;
  check_conservation(TIP4P, 1000, 1, 0.3);
}

static void swm4_conserves_energy(void **state) {
  (void)state;
  check_conservation(SWM4, 1000, 1, 0.3);
}

/* With this much friction, a few ps give the mean temperature to 2 K. */
#define QUICK_FRICTION 10.0

enum { SHELLS = 100 };
#define SHELL_WIDTH 0.04

static void count_oxygen_pairs(double pairs[SHELLS]) {
  double delta[3];
  for (int32_t a = the_model.solute_count; a < the_model.atom_count; a += 3)
    for (int32_t b = a + 3; b < the_model.atom_count; b += 3) {
      int shell = (int)(separation(a, b, delta) / SHELL_WIDTH);
      if (shell < SHELLS)
        pairs[shell] += pow((shell + 0.5) * SHELL_WIDTH, -2);
    }
}

static void tip3p_is_a_liquid_at_300_kelvin(void **state) {
  (void)state;
  enum { SAMPLES = 250 };
  options o = small_options(TIP3P);
  start_liquid(&o);
  the_engine.world.friction = QUICK_FRICTION;
  double g[SHELLS] = {0}, mean = 0, kelvin = 0;
  for (int i = 0; i < SAMPLES; i++) {
    advance(12, &kelvin);
    mean += kelvin / SAMPLES;
    count_oxygen_pairs(g);
  }
  int top = 1;
  for (int shell = 1; shell < SHELLS - 1; shell++)
    top = g[shell] > g[top] ? shell : top;
  double offset = (g[top - 1] - g[top + 1]) / (2 * (g[top - 1] - 2 * g[top] + g[top + 1]));
  double peak = (top + 0.5 + offset) * SHELL_WIDTH;
  print_message("%.1f K, O-O peak at %.3f A\n", mean, peak);
  assert_close(mean, 300, 9);
  assert_close(peak, 2.80, 0.05);
  check_geometry();
}

/* SWM4-NDP's dipole is 1.85 D in the gas and about 2.46 D in the liquid. */
static void swm4_is_polarised_at_300_kelvin(void **state) {
  (void)state;
  enum { SAMPLES = 100 };
  options o = small_options(SWM4);
  start_liquid(&o);
  the_engine.world.friction = QUICK_FRICTION;
  double mean = 0, kelvin = 0, debye = 0, delta[3];
  for (int i = 0; i < SAMPLES; i++) {
    advance(20, &kelvin);
    mean += kelvin / SAMPLES;
  }
  for (int32_t oxygen = the_model.solute_count; oxygen < the_model.atom_count; oxygen += 5) {
    double dipole[3] = {0, 0, 0};
    for (int32_t site = oxygen + 1; site < oxygen + 5; site++) {
      separation(site, oxygen, delta);
      for (int c = 0; c < 3; c++)
        dipole[c] += 4.80321 * the_model.atoms[site].charge * delta[c];
    }
    debye += 5 * sqrt(squared(dipole)) / (the_model.atom_count - the_model.solute_count);
  }
  print_message("%.1f K, dipole %.3f D\n", mean, debye);
  assert_close(mean, 300, 12);
  assert_close(debye, 2.46, 0.1);
  check_geometry();
}

static void fixed_atoms_stay_and_others_move(void **state) {
  (void)state;
  enum { MOST_ATOMS = 1000 };
  static atom_state before[MOST_ATOMS];
  options o = small_options(TIP4P);
  o.recipe.fixed_residues = 4;
  o.domain_count = 2;
  start_engine(&o);
  assert_true(the_model.atom_count <= MOST_ATOMS);
  memcpy(before, the_model.states, the_model.atom_count * sizeof *before);
  assert_ok(engine_relax(&the_engine, &test_error));
  double kelvin;
  advance(150, &kelvin);
  int still = 0;
  for (int32_t id = 0; id < the_model.atom_count; id++) {
    bool moved = model_distance(&the_model, id, before[id].position) != 0;
    const atom_label *label = &the_model.labels[id];
    assert_int_equal(moved, label->resid > 4 || label->kind->name[0] == 'H');
    still += !moved;
  }
  assert_int_equal(still, 3 * 5 + 4);
  check_geometry();
}

/* The whole system flies through the box, so every group changes slot, domain and image. */
static void transforms_follow_migrating_atoms(void **state) {
  (void)state;
  const double velocity[3] = {30, -45, 60};
  options o = small_options(TIP3P);
  o.domain_count = 3;
  o.nve = true;
  start_liquid(&o);
  double expected[3] = {0, 0, 0}, kelvin;
  for (int32_t id = 0; id < the_model.atom_count; id++)
    for (int c = 0; c < 3; c++) {
      atom_state *s = &the_model.states[id];
      s->velocity[c] += velocity[c];
      expected[c] += the_model.atoms[id].mass * (unwrapped(s, c) + 0.8 * s->velocity[c]);
    }
  assert_ok(engine_upload(&the_engine, &test_error));
  for (int round = 0; round < 4; round++) {
    advance(MIGRATE_EVERY, &kelvin);
    check_geometry();
  }
  for (int c = 0; c < 3; c++) {
    double moment = 0;
    for (int32_t id = 0; id < the_model.atom_count; id++) {
      assert_close(the_model.states[id].position[c], 9, 9 + 1.2);
      moment += the_model.atoms[id].mass * unwrapped(&the_model.states[id], c);
    }
    assert_close(moment, expected[c], 1e-4);
  }
}

static void a_transform_never_overflows(void **state) {
  (void)state;
  options o = small_options(TIP3P);
  start_engine(&o);
  the_model.states[0].position[1] += 128 * o.recipe.box;
  assert_ok(engine_upload(&the_engine, &test_error));
  assert_fails(engine_migrate(&the_engine, &test_error), TUG_ERROR_RUNTIME,
               "atom 0 is more than 127 boxes");
}

static void a_blown_up_run_is_reported(void **state) {
  (void)state;
  const double speeds[] = {NAN, 1e4, 1e200};
  for (int i = 0; i < 3; i++) {
    options o = small_options(TIP3P);
    start_engine(&o);
    the_model.states[the_model.solute_count + 1].velocity[0] = speeds[i];
    assert_ok(engine_upload(&the_engine, &test_error));
    tug_status status = TUG_OK;
    tug_status (*const parts[])(engine *, tug_error *) = {engine_forces, engine_kick, engine_drift};
    for (int part = 0; part < 3 * MIGRATE_EVERY && status == TUG_OK; part++)
      status = parts[part % 3](&the_engine, &test_error);
    assert_fails(status, TUG_ERROR_RUNTIME, "blew up");
  }
}

int main(int argc, char **argv) {
  test_start(argc, argv);
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(tip3p_conserves_energy),
      cmocka_unit_test(tip4p_conserves_energy),
      cmocka_unit_test(swm4_conserves_energy),
      cmocka_unit_test(tip3p_is_a_liquid_at_300_kelvin),
      cmocka_unit_test(swm4_is_polarised_at_300_kelvin),
      cmocka_unit_test(fixed_atoms_stay_and_others_move),
      cmocka_unit_test(transforms_follow_migrating_atoms),
      cmocka_unit_test(a_transform_never_overflows),
      cmocka_unit_test(a_blown_up_run_is_reported),
  };
  return cmocka_run_group_tests(tests, NULL, stop_engine);
}
