/* The bundled engine's forces, against brute force and against its own energy's slope. */
#include "tests/engine/fixture.h"

#include <stdlib.h>

enum { MOST_ATOMS = 2500 };
static double forces[FORCE_KINDS][MOST_ATOMS][3]; /* by id */

/* Uploads the model as it is, fills `forces` and returns the potential energy. */
static double evaluate(void) {
  static double values[MOST_ATOMS];
  static int32_t ids[MOST_ATOMS];
  assert_true(the_model.atom_count <= MOST_ATOMS);
  assert_ok(engine_upload(&the_engine, &test_error));
  assert_ok(engine_forces(&the_engine, &test_error));
  double potential = 0;
  int32_t seen = 0;
  for (int i = 0; i < the_engine.domain_count; i++) {
    const domain *d = &the_engine.domains[i];
    seen += d->count;
    test_download(ids, d->id, d->count * sizeof *ids);
    test_download(values, d->potential, d->count * sizeof *values);
    for (int slot = 0; slot < d->count; slot++)
      potential += values[slot];
    for (int k = 0; k < 3 * FORCE_KINDS; k++) {
      test_download(values, d->force[k / 3][k % 3], d->count * sizeof *values);
      for (int slot = 0; slot < d->count; slot++)
        forces[k / 3][ids[slot]][k % 3] = values[slot];
    }
  }
  assert_int_equal(seen, the_model.atom_count);
  return potential;
}

/* Shakes every atom and moves the system, so that springs are stretched and cross the box. */
static void disorder(uint64_t seed) {
  for (int32_t id = 0; id < the_model.atom_count; id++)
    for (int c = 0; c < 3; c++)
      the_model.states[id].position[c] += 7.7 + test_uniform(&seed, -0.1, 0.1);
  assert_ok(engine_upload(&the_engine, &test_error));
  assert_ok(engine_migrate(&the_engine, &test_error));
}

/* By a search outwards along the bonds. */
static bool within_bonds(int32_t from, int32_t to, int bonds) {
  if (from == to || bonds == 0)
    return from == to;
  const atom_label *labels = the_model.labels;
  for (int32_t next = 0; next < the_model.atom_count; next++)
    if ((labels[next].parent == from || labels[from].parent == next) &&
        within_bonds(next, to, bonds - 1))
      return true;
  return false;
}

static double lennard_jones(const atom_kind *a, const atom_kind *b, double r) {
  double ratio = (a->sigma + b->sigma) / 2 / r;
  return 4 * sqrt(a->epsilon * b->epsilon) * (pow(ratio, 12) - pow(ratio, 6));
}

static double reaction_field(const atom_kind *a, const atom_kind *b, double r) {
  return 332.06371 * a->charge * b->charge * (1 / r + r * r / (2 * 9 * 9 * 9));
}

/* Checks one atom's pair forces, and returns its share of the pair energy. */
static double check_against_all_pairs(int32_t id) {
  double (*const terms[])(const atom_kind *, const atom_kind *, double) = {
      [LENNARD_JONES] = lennard_jones, [ELECTROSTATIC] = reaction_field};
  double expected[FORCE_KINDS][3] = {{0}}, energy = 0, delta[3], h = 1e-5;
  for (int32_t other = 0; other < the_model.atom_count; other++) {
    double r = separation(id, other, delta);
    if (r >= 9 || (r < 5 && abs(id - other) < 60 && within_bonds(id, other, 3)))
      continue;
    const atom_kind *a = the_model.labels[id].kind, *b = the_model.labels[other].kind;
    for (int kind = LENNARD_JONES; kind <= ELECTROSTATIC; kind++) {
      energy += (terms[kind](a, b, r) - terms[kind](a, b, 9)) / 2;
      double slope = (terms[kind](a, b, r + h) - terms[kind](a, b, r - h)) / (2 * h);
      for (int c = 0; c < 3; c++)
        expected[kind][c] -= slope * delta[c] / r;
    }
  }
  for (int kind = LENNARD_JONES; kind <= ELECTROSTATIC; kind++)
    for (int c = 0; c < 3; c++)
      assert_close(forces[kind][id][c], expected[kind][c], 1e-6 * (1 + fabs(expected[kind][c])));
  return energy;
}

static double spring_energy(int32_t id) {
  double energy = 0, delta[3];
  for (int i = 0; i < the_model.atoms[id].spring_count; i++) {
    const spring *s = &the_model.springs[the_model.atoms[id].first_spring + i];
    if (s->partner > id)
      energy += s->stiffness * pow(separation(id, s->partner, delta) - s->length, 2) / 2;
  }
  return energy;
}

static void pair_forces_equal_brute_force(void **state) {
  (void)state;
  const struct {
    int water, domains;
    double box;
  } cases[] = {{TIP3P, 1, 18}, {TIP3P, 3, 27.7}, {TIP4P, 2, 22.4}, {SWM4, 16, 18.6}};
  for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
    options o = small_options(cases[i].water);
    o.domain_count = cases[i].domains;
    o.recipe.box = cases[i].box;
    start_engine(&o);
    disorder(i + 1);
    double potential = evaluate(), expected = 0;
    for (int32_t id = 0; id < the_model.atom_count; id++)
      expected += check_against_all_pairs(id) + spring_energy(id);
    assert_close(potential, expected, 1e-7);
  }
}

static void forces_are_the_slope_of_the_energy(void **state) {
  (void)state;
  options o = small_options(SWM4);
  start_engine(&o);
  disorder(5);
  for (int32_t id = 0; id < the_model.solute_count + 10; id++) {
    int c = id % 3;
    double *x = &the_model.states[id].position[c], h = 1e-5;
    *x += h;
    double above = evaluate();
    *x -= 2 * h;
    double below = evaluate();
    *x += h;
    evaluate();
    double force =
        forces[BONDED][id][c] + forces[LENNARD_JONES][id][c] + forces[ELECTROSTATIC][id][c];
    assert_close(force, (below - above) / (2 * h), 1e-4);
  }
}

static void the_model_is_neutral_and_as_dense_as_water(void **state) {
  (void)state;
  for (int water = 0; water < WATER_MODEL_COUNT; water++) {
    model_recipe recipe = {.box = 18 + 11.3 * water, .water = water};
    stop_engine(NULL);
    assert_ok(model_generate(&recipe, &the_model, &test_error));
    double charge = 0, mass = 0;
    for (int32_t id = 0; id < the_model.atom_count; id++) {
      charge += the_model.atoms[id].charge;
      mass += the_model.atoms[id].mass;
      assert_in_range(the_model.atoms[id].spring_count, 0, MOST_SPRINGS);
    }
    assert_close(charge, 0, 1e-9);
    assert_close(mass * 1.66054 / pow(recipe.box, 3), 1.0, 0.04); /* g/cm^3 */
  }
}

int main(int argc, char **argv) {
  test_start(argc, argv);
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(pair_forces_equal_brute_force),
      cmocka_unit_test(forces_are_the_slope_of_the_energy),
      cmocka_unit_test(the_model_is_neutral_and_as_dense_as_water),
  };
  return cmocka_run_group_tests(tests, NULL, stop_engine);
}
