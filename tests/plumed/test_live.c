/* PLUMED's real kernel in a real sidecar, against worked values. It needs only PLUMED_KERNEL. */
#include "tests/system/pull.h"

#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define UNITS "UNITS LENGTH=A ENERGY=kcal/mol\n"
#define CLIENT "clients:\n- {type: plumed, input: plumed.dat}\n"
#define PAIR_DISTANCE UNITS "d: DISTANCE ATOMS=1,2\n"
#define SPRING "RESTRAINT ARG=d AT=0 KAPPA=3"
#define HILLS                                                                                      \
  PAIR_DISTANCE "m: METAD ARG=d SIGMA=1 HEIGHT=2 PACE=2\nPRINT ARG=d,m.bias FILE=COLVAR\n"

static sidecar start(const char *settings, toy_layout layout, int32_t count, const char *input) {
  static const char *const outputs[] = {"HILLS", "COLVAR", "all.xyz", "all.abandoned-1.xyz"};
  for (int i = 0; i < 4; i++)
    unlink(test_path(outputs[i]));
  test_file("plumed.dat", input);
  engine = (toy){.layout = layout, .count = count, .wait_s = 30};
  toy_start(&engine);
  return sidecar_spawn("%s" CLIENT, settings);
}

static void end(sidecar *started) {
  toy_stop(&engine);
  assert_int_equal(sidecar_end(started, 0), 0);
}

static int rows_of(const char *name) {
  const char *text = read_text(test_path(name));
  return count_of(text, "\n") - count_of(text, "#!");
}

/* In a cubic cell of 20 A, puts atom 0 at x = 1, and atom 1 that far below it over the boundary. */
static void place(double distance) {
  memcpy(engine.cell, (double[9]){20, 0, 0, 0, 20, 0, 0, 0, 20}, sizeof engine.cell);
  engine.atoms[0] = (toy_atom){.x = {1, 5, 5}};
  engine.atoms[1] = (toy_atom){.x = {21 - distance, 5, 5}};
}

static void evaluate_at(double distance, int64_t step, uint32_t flags) {
  place(distance);
  assert_ok(toy_evaluate(&engine, step, flags));
}

static double weigh(int32_t first, int32_t end, double center[3]) {
  double mass = 0, x[3];
  memset(center, 0, 3 * sizeof *center);
  for (int32_t id = first; id < end; id++)
    mass += engine.masses[id];
  for (int32_t id = first; id < end; id++) {
    toy_unwrapped(&engine, id, x);
    for (int c = 0; c < 3; c++)
      center[c] += engine.masses[id] / mass * x[c];
  }
  return mass;
}

/* In PLUMED's own units: k is 7 kcal/mol/A^2, and the rest length is 4 A. */
static const char centers[] = "a: COM ATOMS=1-3 NOPBC\nb: COM ATOMS=7-11 NOPBC\n"
                              "d: DISTANCE ATOMS=a,b NOPBC\nRESTRAINT ARG=d AT=0.4 KAPPA=2928.8\n";

static void check_centers(void) {
  double a[3], b[3], d[3], first = weigh(0, 3, a), second = weigh(6, 11, b);
  for (int c = 0; c < 3; c++)
    d[c] = b[c] - a[c];
  double length = sqrt(d[0] * d[0] + d[1] * d[1] + d[2] * d[2]), pull = -7 * (length - 4) / length;
  assert_close(engine.result.energy, 3.5 * (length - 4) * (length - 4), 1e-7);
  for (int i = 0; i < 9; i++)
    assert_close(engine.result.virial[i], pull * d[i / 3] * d[i % 3], 1e-7);
  for (int32_t id = 0; id < engine.count; id++) {
    double share = engine.masses[id] * (id < 3 ? -1 / first : id >= 6 && id < 11 ? 1 / second : 0);
    for (int c = 0; c < 3; c++)
      assert_close(engine.atoms[id].bias[c], share * pull * d[c], 1e-8);
  }
}

static void a_restraint_between_mass_centers(void **state) {
  for (toy_layout layout = TOY_NAMD; layout <= TOY_OPENMM; layout++) {
    sidecar biasing = start(PAIR(state), layout, 60, centers);
    for (int64_t step = INT32_MAX - 2; step < INT32_MAX + 3L; step++) {
      toy_move(&engine);
      toy_shuffle(&engine);
      assert_ok(toy_evaluate(&engine, step, 0));
      check_centers();
    }
    end(&biasing);
    assert_says(read_text(biasing.err), "8 of 60 atoms");
  }
}

static void the_virial_across_the_boundary(void **state) {
  (void)state;
  sidecar biasing = start("", TOY_NAMD, 6, PAIR_DISTANCE SPRING);
  /* Periodic on all axes, then on two, then on x alone. */
  for (int open = 0; open < 3; open++) {
    place(2);
    memset(engine.cell + 9 - 3 * (size_t)open, 0, 3 * sizeof(double) * (size_t)open);
    assert_ok(toy_evaluate(&engine, open, 0));
    assert_close(engine.atoms[0].bias[0], -6, 1e-10);
    assert_close(engine.atoms[1].bias[0], 6, 1e-10);
    assert_close(engine.result.energy, 6, 1e-10);
    for (int i = 0; i < 9; i++)
      assert_close(engine.result.virial[i], i ? 0 : -12, 1e-10);
  }
  /* (13.5, 7.2, 0) is nearest as (3.5, -8.8, 0). */
  memcpy(engine.cell, (double[9]){20, 0, 0, 10, 16, 0, 0, 0, 30}, sizeof engine.cell);
  engine.atoms[1] = (toy_atom){.x = {14.5, 12.2, 5}};
  assert_ok(toy_evaluate(&engine, 3, 0));
  assert_close(engine.atoms[1].bias[0], -3 * 3.5, 1e-10);
  assert_close(engine.atoms[1].bias[1], 3 * 8.8, 1e-10);
  end(&biasing);
}

/* U = 2 dx puts a force along x on an arm with y and z, so the virial is not symmetric. U = V /
 * 1000 has a virial and no force. */
static void the_virial_is_f_x_and_takes_in_the_cell(void **state) {
  (void)state;
  sidecar biasing = start("", TOY_NAMD, 6,
                          UNITS "d: DISTANCE ATOMS=1,2 COMPONENTS\nv: VOLUME\n"
                                "RESTRAINT ARG=d.x,v AT=0,0 SLOPE=2,0.001\n");
  place(2);
  engine.atoms[1].x[1] = 8;
  assert_ok(toy_evaluate(&engine, 0, 0));
  const double expected[9] = {4 - 8, -6, 0, 0, -8, 0, 0, 0, -8};
  for (int i = 0; i < 9; i++)
    assert_close(engine.result.virial[i], expected[i], 1e-10);
  end(&biasing);
}

static void charges_come_from_the_engine(void **state) {
  (void)state;
  sidecar biasing =
      start("", TOY_NAMD, 6, UNITS "p: DIPOLE GROUP=1,2 COMPONENTS\nBIASVALUE ARG=p.x\n");
  evaluate_at(2, 0, 0);
  double half = (engine.charges[0] - engine.charges[1]) / 2;
  assert_true(fabs(half) > 1e-3);
  assert_close(engine.atoms[0].bias[0], -half, 1e-10);
  end(&biasing);
}

static void its_own_stride_gives_impulses(void **state) {
  (void)state;
  sidecar biasing = start("", TOY_NAMD, 6, PAIR_DISTANCE SPRING " STRIDE=3\n");
  for (int64_t step = 1; step < 8; step++) {
    evaluate_at(2, step, 0);
    assert_close(engine.atoms[1].bias[0], step % 3 ? 0 : 18, 1e-10);
    assert_close(engine.result.virial[0], step % 3 ? 0 : -36, 1e-10);
  }
  end(&biasing);
}

/* PLUMED cuts a hill off at exp(-6.25), and stretches it to end at zero. */
static double hill(double off) {
  return 2 * (exp(-off * off / 2) - exp(-6.25)) / (1 - exp(-6.25));
}

static void only_a_new_step_deposits_and_prints(void **state) {
  sidecar biasing = start(PAIR(state), TOY_NAMD, 6, HILLS);
  for (int64_t step = 1; step <= 6; step++) {
    int64_t hills = (step - 1) / 2, fresh = step % 2 == 0;
    evaluate_at(4, step, TUG_STEP_TRIAL);
    assert_close(engine.result.energy, (double)hills * hill(1), 1e-9);
    /* As a barostat does: the step, a move, and the step again. */
    evaluate_at(3, step, TUG_STEP_ENERGY_ONLY);
    double before = engine.result.energy;
    assert_close(before, (double)hills * hill(0), 1e-9);
    evaluate_at(3.5, step, TUG_STEP_ENERGY_ONLY);
    assert_close(engine.result.energy - before, (double)(hills + fresh) * (hill(0.5) - hill(0)),
                 1e-9);
    evaluate_at(3, step, 0);
    assert_close(engine.result.energy, before, 0);
  }
  end(&biasing);
  assert_int_equal(rows_of("HILLS"), 3);
  assert_int_equal(rows_of("COLVAR"), 6);
}

static void a_new_sidecar_has_the_old_hills(void **state) {
  sidecar biasing = start(PAIR(state), TOY_NAMD, 6, HILLS);
  for (int64_t step = 1; step <= 9; step++) {
    if (step == 5) {
      sidecar_end(&biasing, SIGKILL);
      biasing = sidecar_spawn("%s" CLIENT, PAIR(state));
    }
    evaluate_at(3, step, 0);
    int64_t hills = (step - 1) / 2;
    assert_close(engine.result.energy, (double)hills * hill(0), 1e-9);
  }
  assert_int_equal(sidecar_end(&biasing, SIGINT), 0);
  assert_int_equal(rows_of("HILLS"), 4);
  assert_int_equal(rows_of("COLVAR"), 9);
  assert_says(read_text(biasing.err), "restarts from its files");
}

static void restart_false_starts_afresh(void **state) {
  (void)state;
  sidecar biasing = start("", TOY_NAMD, 6, HILLS);
  for (int64_t step = 1; step <= 2; step++)
    evaluate_at(3, step, 0);
  sidecar_end(&biasing, SIGKILL);
  biasing = sidecar_spawn("clients:\n- {type: plumed, input: plumed.dat, restart: false}");
  evaluate_at(3, 3, 0);
  assert_close(engine.result.energy, 0, 0);
  end(&biasing);
}

static void assert_dumped(int32_t id) {
  double x[3];
  char line[96];
  toy_unwrapped(&engine, id, x);
  snprintf(line, sizeof line, "X %8.3f %8.3f %8.3f\n", x[0], x[1], x[2]);
  assert_says(read_text(test_path("all.xyz")), line);
}

static void atoms_for_output_move_only_at_its_steps(void **state) {
  char input[512];
  snprintf(input, sizeof input,
           "%sDUMPATOMS ATOMS=1-100 STRIDE=10 FILE=all.xyz UNITS=A PRECISION=3\n", centers);
  sidecar biasing = start(PAIR(state), TOY_NAMD, 120, input);
  for (int64_t step = 7; step <= 32; step++) {
    if (step == 20 || step == 24) {
      sidecar_end(&biasing, SIGKILL);
      biasing = sidecar_spawn("%s" CLIENT, PAIR(state));
    }
    for (int repeat = 0; repeat < 2; repeat++) {
      toy_move(&engine);
      assert_ok(toy_evaluate(&engine, step, 0));
      check_centers();
      if (step % 10 == 0 && !repeat)
        assert_dumped(99);
    }
  }
  /* A jump to a step with output is biased, and writes no stale atoms. Later frames go aside. */
  assert_ok(toy_evaluate(&engine, 10, 0));
  check_centers();
  end(&biasing);
  assert_int_equal(count_of(read_text(test_path("all.xyz")), "X "), 100);
  assert_int_equal(count_of(read_text(test_path("all.abandoned-1.xyz")), "X "), 200);
  assert_says(read_text(biasing.err), "92 more every 10 steps");
  assert_says(read_text(biasing.err), "the run jumped to step 10");
}

/* Atom 1 comes into reach between two rebuilds of the list, and counts from the second. */
static void a_neighbour_list_sees_all_its_atoms(void **state) {
  (void)state;
  sidecar biasing = start("", TOY_NAMD, 120,
                          UNITS "c: COORDINATION GROUPA=1 GROUPB=2-100 R_0=0.01 D_0=0.5 NLIST "
                                "NL_CUTOFF=0.6 NL_STRIDE=10\nBIASVALUE ARG=c\n"
                                "PRINT ARG=c STRIDE=20 FILE=COLVAR\n");
  for (int64_t step = 0; step < 14; step++) {
    evaluate_at(step < 5 ? 5 : 0.25, step, 0);
    assert_close(engine.result.energy, step >= 10, 1e-9);
  }
  end(&biasing);
  assert_says(read_text(biasing.err), "100 of 120 atoms");
}

static void a_committor_stops_the_run(void **state) {
  (void)state;
  sidecar biasing =
      start("", TOY_NAMD, 6, PAIR_DISTANCE "COMMITTOR ARG=d BASIN_LL1=4 BASIN_UL1=9\n");
  for (int64_t step = 0; step < 3; step++)
    evaluate_at(2.5 + (double)step, step, 0);
  assert_int_equal(toy_evaluate(&engine, 3, 0), TUG_STOP_REQUESTED);
  end(&biasing);
  assert_says(read_text(biasing.err), "PLUMED ends the run at step 2");
}

static void fail_at_step_one(const char *on_loss, const char *input, const char *words) {
  sidecar biasing = start(on_loss, TOY_NAMD, 6, input);
  evaluate_at(2, 0, 0);
  place(6);
  assert_int_equal(toy_evaluate(&engine, 1, 0), strstr(on_loss, "stop") ? TUG_ERROR_LOST : TUG_OK);
  assert_unbiased();
  assert_int_equal(sidecar_end(&biasing, 0), 1);
  assert_says(read_text(biasing.err), words);
  assert_int_equal(rows_of("COLVAR"), 1);
  toy_stop(&engine);
}

static void an_error_gives_no_force_and_the_runs_on_loss(void **state) {
  (void)state;
  static const char grid[] = PAIR_DISTANCE SPRING
      "\nMETAD ARG=d SIGMA=1 HEIGHT=2 PACE=2 GRID_MIN=0 GRID_MAX=5\nPRINT ARG=d FILE=COLVAR\n";
  fail_at_step_one("on_loss: stop\n", grid, "at step 1: PLUMED:");
  fail_at_step_one("on_loss: continue\n", grid, "outside the grid");
  fail_at_step_one("on_loss: stop\n",
                   PAIR_DISTANCE "c: CUSTOM ARG=d FUNC=sqrt(5-x) PERIODIC=NO\nBIASVALUE ARG=c\n"
                                 "PRINT ARG=d FILE=COLVAR\n",
                   "not finite");
}

int main(int argc, char **argv) {
  if (!getenv("PLUMED_KERNEL")) {
    puts("skipped: PLUMED_KERNEL is not set");
    return 77;
  }
  harness_start(argc, argv);
  const struct CMUnitTest tests[] = {EACH_PAIR(a_restraint_between_mass_centers),
                                     ONCE(the_virial_across_the_boundary),
                                     ONCE(the_virial_is_f_x_and_takes_in_the_cell),
                                     ONCE(charges_come_from_the_engine),
                                     ONCE(its_own_stride_gives_impulses),
                                     EACH_PAIR(only_a_new_step_deposits_and_prints),
                                     EACH_PAIR(a_new_sidecar_has_the_old_hills),
                                     ONCE(restart_false_starts_afresh),
                                     EACH_PAIR(atoms_for_output_move_only_at_its_steps),
                                     ONCE(a_neighbour_list_sees_all_its_atoms),
                                     ONCE(a_committor_stops_the_run),
                                     ONCE(an_error_gives_no_force_and_the_runs_on_loss)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
