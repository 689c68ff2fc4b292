/* SETTLE and M-SHAKE against the original SHAKE, which corrects one bond at a time. */
#include "tests/kernels/rigid_system.h"

#include <math.h>
#include <omp.h>
#include <string.h>

static double dot(const double a[3], const double b[3]) {
  return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

static void between(double *const x[3], int32_t from, int32_t to, double vector[3]) {
  for (int c = 0; c < 3; c++)
    vector[c] = x[c][to] - x[c][from];
}

static void shake_bond(rigid_system *s, const rigid_bond *bond) {
  double near = s->fixed[bond->from] ? 0 : 1 / s->mass[bond->from];
  double far = s->fixed[bond->to] ? 0 : 1 / s->mass[bond->to];
  if (near + far == 0)
    return;
  double old[3], now[3];
  between(s->old, bond->from, bond->to, old);
  between(s->atoms.position, bond->from, bond->to, now);
  double push = (bond->length * bond->length - dot(now, now)) / (2 * (near + far) * dot(now, old));
  for (int c = 0; c < 3; c++) {
    s->atoms.position[c][bond->from] -= near * push * old[c];
    s->atoms.position[c][bond->to] += far * push * old[c];
    for (int b = 0; b < 3; b++)
      s->virial[3 * c + b] += push * old[c] * old[b] / (RIGID_DT * RIGID_DT);
  }
}

/* Sets the atom's velocity and force from where it has come to lie. */
static void finish_atom(rigid_system *s, int32_t slot) {
  for (int c = 0; c < 3; c++) {
    double velocity = (s->atoms.position[c][slot] - s->old[c][slot]) / RIGID_DT;
    if (!s->fixed[slot])
      s->atoms.force[c][slot] += s->mass[slot] * (velocity - s->atoms.velocity[c][slot]) / RIGID_DT;
    s->atoms.velocity[c][slot] = velocity;
  }
}

static void shake_by_iteration(rigid_system *s) {
  double *const *x = s->atoms.position;
  memset(s->virial, 0, sizeof s->virial);
  for (int32_t i = 0; i < 2 * s->bond_count; i++) {
    int32_t slot = i % 2 ? s->bonds[i / 2].from : s->bonds[i / 2].to;
    for (int c = 0; s->fixed[slot] && c < 3; c++)
      x[c][slot] = s->old[c][slot];
  }
  for (int sweep = 0; sweep < 100; sweep++)
    for (int32_t i = 0; i < s->bond_count; i++)
      shake_bond(s, &s->bonds[i]);
  for (int32_t i = 0; i < s->bond_count; i++) {
    finish_atom(s, s->bonds[i].from);
    finish_atom(s, s->bonds[i].to);
  }
  for (const rigid_site *site = s->sites; site < s->sites + s->site_count; site++) {
    double bisector[3];
    for (int c = 0; c < 3; c++)
      bisector[c] = x[c][site->hydrogen] + x[c][site->hydrogen + 1] - 2 * x[c][site->oxygen];
    for (int c = 0; c < 3; c++)
      x[c][site->slot] =
          x[c][site->oxygen] + s->om_length * bisector[c] / sqrt(dot(bisector, bisector));
    finish_atom(s, site->slot);
  }
}

static void expect_vectors(double *const actual[3], double *const expected[3], int32_t count,
                           double tolerance) {
  for (int c = 0; c < 3; c++)
    for (int32_t slot = 0; slot < count; slot++)
      assert_close(actual[c][slot], expected[c][slot], tolerance);
}

static void solve(rigid_system *s, rigid_form form) {
  tug_constraints *solver = rigid_solver(s);
  rigid_run(solver, s, form);
  assert_ok(tug_constraints_check(solver, NULL, &test_error));
  tug_constraints_destroy(solver);
}

/* Four bonds to fixed atoms leave the share of each, and so the virial, undetermined. */
static bool is_overdetermined(const rigid_system *s) {
  for (int32_t i = 3; i < s->atoms.group_count; i += 4)
    if (!memcmp(&s->fixed[s->groups[i].hydrogen[0]], (uint8_t[]){1, 1, 1, 1, 0}, 5))
      return true;
  return false;
}

static void compare(tug_water_model model, int32_t waters, int32_t groups, double fixed_share) {
  rigid_system *expected = rigid_make(model, waters, groups, fixed_share);
  int32_t count = expected->atoms.count;
  shake_by_iteration(expected);
  for (rigid_form form = RIGID_SHAKE; form <= RIGID_RATTLE; form++) {
    rigid_system *s = rigid_make(model, waters, groups, fixed_share);
    solve(s, form);
    expect_vectors(s->old, expected->old, count, 0);
    if (form == RIGID_SHAKE)
      expect_vectors(s->atoms.position, expected->atoms.position, count, 1e-11);
    expect_vectors(s->atoms.velocity, expected->atoms.velocity, count, 1e-11 / RIGID_DT);
    expect_vectors(s->atoms.force, expected->atoms.force, count, 1e-7);
    for (int i = 0; i < 9 && !is_overdetermined(s); i++)
      assert_close(s->virial[i], expected->virial[i], 1e-8 * count);
    rigid_free(s);
  }
  rigid_free(expected);
}

static void every_model_agrees_with_shake(void **state) {
  (void)state;
  for (tug_water_model model = TUG_WATER_TIP3P; model <= TUG_WATER_SWM4; model++) {
    compare(model, 333, 0, 0);
    compare(model, 257, 131, 0);
  }
  compare(TUG_WATER_NONE, 0, 203, 0);
}

static void fixed_atoms_agree_with_shake(void **state) {
  (void)state;
  for (tug_water_model model = TUG_WATER_TIP3P; model <= TUG_WATER_SWM4; model++)
    compare(model, 301, 43, 0.3);
  compare(TUG_WATER_NONE, 0, 999, 0.1);
  compare(TUG_WATER_NONE, 0, 299, 0.7);
  compare(TUG_WATER_TIP4P, 70, 0, 0.1);
  compare(TUG_WATER_TIP4P, 9, 9, 1);
}

static void lists_have_any_length(void **state) {
  (void)state;
  const int32_t lengths[][2] = {{0, 0}, {1, 0}, {0, 1}, {31, 33}, {32, 96}, {128, 128}, {129, 127}};
  for (size_t i = 0; i < sizeof lengths / sizeof *lengths; i++)
    compare(TUG_WATER_TIP3P, lengths[i][0], lengths[i][1], 0);
}

/* More entries than a GPU holds threads, so that each thread takes several. */
static void long_lists_are_solved_repeatably(void **state) {
  (void)state;
  double first[9];
  for (int run = 0; run < 3; run++) {
    rigid_system *s = rigid_make(TUG_WATER_TIP3P, 200003, 90001, 0);
    omp_set_num_threads(1 + run);
    solve(s, RIGID_SHAKE);
    for (const rigid_bond *bond = s->bonds; bond < s->bonds + s->bond_count; bond++) {
      double now[3];
      between(s->atoms.position, bond->from, bond->to, now);
      assert_close(sqrt(dot(now, now)), bond->length, 1e-12);
    }
    if (run == 0)
      memcpy(first, s->virial, sizeof first);
    assert_memory_equal(s->virial, first, sizeof first);
    rigid_free(s);
  }
}

/* The sum of weight * vector, then its nine moments about the origin. */
static void sum_moments(const rigid_system *s, double *const vector[3], const double *weight,
                        double sums[12]) {
  memset(sums, 0, 12 * sizeof *sums);
  for (int32_t slot = 0; slot < s->atoms.count; slot++)
    for (int a = 0; a < 3; a++) {
      double value = vector[a][slot] * (weight ? weight[slot] : 1);
      sums[a] += value;
      for (int b = 0; b < 3; b++)
        sums[3 + 3 * a + b] += value * s->old[b][slot];
    }
}

static void momentum_is_kept_and_the_virial_is_the_forces(void **state) {
  (void)state;
  for (rigid_form form = RIGID_SHAKE; form <= RIGID_RATTLE; form++) {
    rigid_system *s = rigid_make(TUG_WATER_SWM4, 100, 100, 0);
    s->settings.tolerance = 1e-3; /* conservation does not rest on convergence */
    double momentum[2][12], force[2][12];
    for (int after = 0; after < 2; after++) {
      if (after)
        solve(s, form);
      sum_moments(s, s->atoms.velocity, s->mass, momentum[after]);
      sum_moments(s, s->atoms.force, NULL, force[after]);
    }
    for (int a = 0; a < 3; a++) {
      assert_close(momentum[1][a], momentum[0][a], 1e-9);
      for (int b = 0; b < 3; b++) {
        int ab = 3 + 3 * a + b, ba = 3 + 3 * b + a;
        assert_close(momentum[1][ab] - momentum[1][ba], momentum[0][ab] - momentum[0][ba], 1e-7);
        assert_close(s->virial[3 * a + b], force[1][ab] - force[0][ab], 1e-7);
      }
    }
    rigid_free(s);
  }
}

static void spreading_keeps_force_torque_and_virial(void **state) {
  (void)state;
  for (tug_water_model model = TUG_WATER_TIP3P; model <= TUG_WATER_SWM4; model++) {
    rigid_system *s = rigid_make(model, 131, 5, 0);
    double before[12], after[12];
    sum_moments(s, s->atoms.force, NULL, before);
    solve(s, RIGID_SPREAD);
    sum_moments(s, s->atoms.force, NULL, after);
    for (int i = 0; i < 12; i++)
      assert_close(after[i], before[i], 1e-8);
    for (int i = 0; i < 3 * s->site_count; i++)
      assert_close(s->atoms.force[i % 3][s->sites[i / 3].slot], 0, 0);
    rigid_free(s);
  }
}

static void a_start_is_tidied_in_place_with_positions_alone(void **state) {
  (void)state;
  rigid_system *s = rigid_make(TUG_WATER_TIP4P, 50, 0, 0);
  s->atoms = (tug_rigid_atoms){
      sizeof s->atoms, s->atoms.count, 50, .waters = s->waters,
      .position = {s->atoms.position[0], s->atoms.position[1], s->atoms.position[2]}};
  s->settings.oh_length = 1;
  s->settings.hoh_degrees = 90;
  s->settings.om_length = 0.2;
  s->atoms.position[0][3] = NAN; /* a lone pair need not start anywhere */
  solve(s, RIGID_TIDY);
  for (int32_t oxygen = 0; oxygen < 200; oxygen += 4) {
    double arm[3][3];
    for (int k = 0; k < 3; k++)
      between(s->atoms.position, oxygen, oxygen + 1 + k, arm[k]);
    for (int k = 0; k < 2; k++) {
      assert_close(dot(arm[k], arm[k]), 1, 1e-12);
      assert_close(dot(arm[k], arm[2]), 0.2 * sqrt(0.5), 1e-12);
    }
    assert_close(dot(arm[0], arm[1]), 0, 1e-12);
    assert_close(dot(arm[2], arm[2]), 0.04, 1e-12);
  }
  rigid_free(s);
}

static void the_default_tolerance_is_met(void **state) {
  (void)state;
  rigid_system *s = rigid_make(TUG_WATER_NONE, 0, 999, 0);
  s->settings.tolerance = 0;
  solve(s, RIGID_SHAKE);
  for (const rigid_bond *bond = s->bonds; bond < s->bonds + s->bond_count; bond++) {
    double now[3];
    between(s->atoms.position, bond->from, bond->to, now);
    assert_close(dot(now, now) / (bond->length * bond->length), 1, 2.0001e-8);
  }
  rigid_free(s);
}

int main(int argc, char **argv) {
  test_start(argc, argv);
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(every_model_agrees_with_shake),
      cmocka_unit_test(fixed_atoms_agree_with_shake),
      cmocka_unit_test(lists_have_any_length),
      cmocka_unit_test(long_lists_are_solved_repeatably),
      cmocka_unit_test(momentum_is_kept_and_the_virial_is_the_forces),
      cmocka_unit_test(spreading_keeps_force_torque_and_virial),
      cmocka_unit_test(a_start_is_tidied_in_place_with_positions_alone),
      cmocka_unit_test(the_default_tolerance_is_met),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
