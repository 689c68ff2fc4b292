/* The built-in restraints on a live engine: energies against their definitions, and forces and
 * virials against differences of those energies. */
#include "tests/system/allocations.h"
#include "tests/system/harness.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Atoms A and C make the groups. 4,500 atoms take several blocks on a GPU. */
enum { FEW = 12, MANY = 4500, A = 0, C = 2 };
static const double tilt[3] = {0, 0.6, 0.8};
static double first[MANY][3]; /* the unwrapped positions at the first step, in cell T */

static double dot(const double a[3], const double b[3]) {
  return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

static void add_center(int name, double sign, double sum[3]) {
  double mass = 0, x[3];
  for (int32_t id = name; id < engine.count; id += 3)
    mass += engine.masses[id];
  for (int32_t id = name; id < engine.count; id += 3) {
    toy_unwrapped(&engine, id, x);
    for (int c = 0; c < 3; c++)
      sum[c] += sign * engine.masses[id] * x[c] / mass;
  }
}

/* From C to A, or to A's image i, j, k: its length, or its part along `direction`. */
static double apart(const double *direction, int i, int j, int k) {
  double d[3] = {0};
  add_center(A, 1, d);
  add_center(C, -1, d);
  for (int c = 0; c < 3; c++)
    d[c] += i * engine.cell[c] + j * engine.cell[3 + c] + k * engine.cell[6 + c];
  return direction ? dot(d, direction) : sqrt(dot(d, d));
}

static double height(void) {
  double center[3] = {0};
  add_center(A, 1, center);
  return dot(center, tilt);
}

static double spring(double k, double gap) {
  return k * gap * gap / 2;
}

static double umbrella(void) {
  return spring(7, apart(NULL, 0, 0, 0) - 3);
}

static double nearest_umbrella(void) {
  double least = HUGE_VAL;
  for (int n = 0; n < 125; n++)
    least = fmin(least, apart(NULL, n % 5 - 2, n / 5 % 5 - 2, n / 25 - 2));
  return spring(7, least - 3);
}

static double projected_umbrella(void) {
  return spring(7, apart(tilt, 0, 0, 0) + 2);
}

static double push(void) {
  return -2.5 * height();
}

static double tension(void) {
  return 1.5 * apart(NULL, 0, 0, 0);
}

static double leash(void) {
  return spring(4, apart(NULL, 0, 0, 0) - 9);
}

static double floor_wall(void) {
  return spring(4, 40 - height());
}

static double no_contact(void) {
  return 0;
}

static double slab(void) {
  double energy = 0, x[3];
  for (int32_t id = C; id < engine.count; id += 3) {
    toy_unwrapped(&engine, id, x);
    double q = dot(x, tilt);
    energy += spring(4, q < 7.5 ? 7.5 - q : q > 8 ? q - 8 : 0);
  }
  return energy;
}

/* Atoms B have been moved by a - c since the first step. */
static double tethered(bool scale, const double axes[3]) {
  double energy = 0, x[3];
  const double *h = engine.cell;
  for (int32_t id = 1; id < engine.count; id += 3) {
    const double *x0 = first[id], s[3] = {(x0[0] - x0[1] * 10 / 16) / 20, x0[1] / 16, x0[2] / 30};
    toy_unwrapped(&engine, id, x);
    for (int c = 0; c < 3; c++) {
      double reference = scale ? s[0] * h[c] + s[1] * h[3 + c] + s[2] * h[6 + c] : x0[c];
      energy += axes[c] * spring(5, x[c] - h[c] + h[6 + c] - reference);
    }
  }
  return energy;
}

static double held(void) {
  return tethered(false, (double[3]){1, 1, 1});
}

static double held_and_scaled(void) {
  return tethered(true, (double[3]){1, 0, 1});
}

#define PAIRED "select: name A, from: name C, "
static const struct {
  const char *keys;
  double (*energy)(void);
} cases[] = {
    {"distance, " PAIRED "k: 7, target: 3", umbrella},
    {"distance, " PAIRED "k: 7, target: 3, image: nearest", nearest_umbrella},
    {"distance, " PAIRED "k: 7, target: -2, direction: [0, 3, 4]", projected_umbrella},
    {"force, select: name A, force: 2.5, direction: [0, 3, 4]", push},
    {"force, " PAIRED "force: -1.5", tension},
    {"wall, " PAIRED "k: 4, upper: 9", leash},
    {"wall, select: name A, k: 4, lower: 40, direction: [0, 3, 4]", floor_wall},
    {"wall, " PAIRED "k: 4, lower: 1, upper: 90", no_contact},
    {"wall, select: name C, each: true, k: 4, lower: 7.5, upper: 8, direction: [0, 3, 4]", slab},
    {"position, select: name B, k: 5", held},
    {"position, select: name B, k: 5, axes: xz, scale: true", held_and_scaled}};
enum { CASES = sizeof cases / sizeof *cases };

/* Attaches cases `from` up to `to`, and leaves the engine after step 1, in a changed cell. */
static sidecar start(const char *pair, int32_t count, int from, int to) {
  char clients[2048] = "";
  engine = (toy){.count = count, .domain_count = 2, .wait_s = 60};
  toy_start(&engine);
  for (int32_t id = A; id < count; id += 3) {
    engine.atoms[id].x[0] += 13.5; /* rounding fractions does not find this nearest image */
    engine.atoms[id].x[1] += 7.2;
  }
  for (int32_t id = 0; id < count; id++)
    toy_unwrapped(&engine, id, first[id]);
  for (int i = from; i < to; i++)
    snprintf(clients + strlen(clients), sizeof clients - strlen(clients), "- {type: %s}\n",
             cases[i].keys);
  sidecar started = sidecar_spawn("%sclients:\n%s", pair, clients);
  assert_ok(toy_evaluate(&engine, 0, 0));
  toy_move(&engine);
  toy_shuffle(&engine);
  for (int32_t id = 1; id < count; id += 3) {
    engine.atoms[id].images[0]++;
    engine.atoms[id].images[2]--;
  }
  for (int i = 0; i < 9; i++)
    engine.cell[i] *= 1.002;
  assert_ok(toy_evaluate(&engine, 1, 0));
  assert_true(engine.result.applied);
  return started;
}

static void finish(sidecar *started) {
  toy_stop(&engine);
  assert_int_equal(sidecar_end(started, 0), 0);
}

static void strain(int a, int b, double amount) {
  for (int32_t id = 0; id < engine.count; id++)
    engine.atoms[id].x[a] += amount * engine.atoms[id].x[b];
  for (int k = 0; k < 3; k++)
    engine.cell[3 * k + a] += amount * engine.cell[3 * k + b];
}

/* Minus the slope of the sidecar's own energy: for a move of atom `id` along a or, if id < 0, for a
 * strain of atoms and cell by x_a += e x_b. */
static double downhill(int32_t id, int a, int b) {
  static toy_atom atoms[MANY];
  const double step = id < 0 ? 1e-6 : 1e-4;
  double cell[9], slope = 0;
  memcpy(atoms, engine.atoms, sizeof *atoms * (size_t)engine.count);
  memcpy(cell, engine.cell, sizeof cell);
  for (int sign = -1; sign < 2; sign += 2) {
    if (id < 0)
      strain(a, b, sign * step);
    else
      engine.atoms[id].x[a] += sign * step;
    assert_ok(toy_evaluate(&engine, 1, TUG_STEP_TRIAL));
    slope -= sign * engine.result.energy / (2 * step);
    memcpy(engine.atoms, atoms, sizeof *atoms * (size_t)engine.count);
    memcpy(engine.cell, cell, sizeof cell);
  }
  return slope;
}

static void check(int from, int to) {
  double energy = 0;
  for (int i = from; i < to; i++)
    energy += cases[i].energy();
  tug_bias result = engine.result;
  assert_close(result.energy, energy, 1e-12 * (1 + fabs(energy)));
  for (int32_t j = 0; j < FEW; j++) {
    int32_t id = j < FEW / 2 ? j : engine.count - FEW + j;
    for (int c = 0; c < 3; c++)
      assert_close(engine.atoms[id].bias[c], downhill(id, c, 0), 1e-6);
  }
  for (int i = 0; i < 9; i++)
    assert_close(result.virial[i], downhill(-1, i / 3, i % 3),
                 1e-6 * (engine.count + fabs(energy)));
}

static void each_has_its_energy_and_its_derivatives(void **state) {
  for (int i = 0; i < CASES; i++) {
    sidecar started = start(PAIR(state), FEW, i, i + 1);
    assert_true((cases[i].energy() != 0) == (cases[i].energy != no_contact));
    check(i, i + 1);
    finish(&started);
  }
}

static void large_ones_add_up_and_repeat(void **state) {
  sidecar started = start(PAIR(state), MANY, 0, CASES);
  tug_bias before = engine.result;
  check(0, CASES);
  toy_shuffle(&engine);
  assert_ok(toy_evaluate(&engine, 2, 0));
  assert_close(engine.result.energy, before.energy, 0);
  assert_memory_equal(engine.result.virial, before.virial, sizeof before.virial);
  finish(&started);
}

/* Atoms 0 and 3 at 1 and 19, in a box of 20. */
static void start_across_the_boundary(void) {
  engine = (toy){.count = 9, .wait_s = 60};
  toy_start(&engine);
  memcpy(engine.cell, (double[9]){20, 0, 0, 0, 20, 0, 0, 0, 20}, sizeof engine.cell);
  memcpy(engine.atoms[0].x, (double[3]){1, 0, 0}, sizeof(double[3]));
  memcpy(engine.atoms[3].x, (double[3]){19, 0, 0}, sizeof(double[3]));
}

static void the_virial_holds_across_the_boundary(void **state) {
  start_across_the_boundary();
  sidecar started = sidecar_spawn("%sclients:\n- {type: distance, select: index 0, from: index 3, "
                                  "k: 3, target: 0, image: nearest}",
                                  PAIR(state));
  assert_ok(toy_evaluate(&engine, 0, 0));
  assert_close(engine.atoms[0].bias[0], -6, 1e-12);
  assert_close(engine.atoms[3].bias[0], 6, 1e-12);
  assert_close(engine.result.energy, 6, 1e-12);
  assert_close(engine.result.virial[0], -12, 1e-12);
  finish(&started);
}

static void a_split_group_is_made_whole(void **state) {
  start_across_the_boundary();
  memcpy(engine.atoms[6].x, (double[3]){5, 0, 0}, sizeof(double[3]));
  double m0 = engine.masses[0], m3 = engine.masses[3], q = 5 - (m0 - m3) / (m0 + m3);
  sidecar started = sidecar_spawn(
      "%sclients:\n- {type: distance, select: index 6, from: index 0 3, k: 2, target: 0}",
      PAIR(state));
  assert_ok(toy_evaluate(&engine, 0, 0));
  assert_close(engine.atoms[3].bias[0], 2 * q * m3 / (m0 + m3), 1e-12);
  assert_close(engine.result.virial[0], -2 * q * q, 1e-10);
  finish(&started);
}

static void nothing_is_allocated_per_step(void **state) {
  if (!allocation_count())
    skip(); /* under a sanitizer */
  engine = (toy){.count = 30, .wait_s = 60};
  toy_start(&engine);
  sidecar started =
      sidecar_spawn("%sclients:\n- {type: probe, push: 1}\n- {type: %s, table: a.dat}\n"
                    "- {type: %s}\n- {type: %s}\n- {type: %s}",
                    PAIR(state), cases[1].keys, cases[3].keys, cases[8].keys, cases[10].keys);
  assert_ok(toy_run_ahead(&engine, 0, WARM_STEPS + COUNTED_STEPS));
  finish(&started);
  /* The CUDA driver allocates now and then, far less often than once a step. */
  assert_in_range(sidecar_number_after(&started, "allocations: "), 0,
                  test_space == TUG_HOST ? 0 : 15);
}

int main(int argc, char **argv) {
  harness_start(argc, argv);
  const struct CMUnitTest tests[] = {
      EACH_PAIR(each_has_its_energy_and_its_derivatives), EACH_PAIR(large_ones_add_up_and_repeat),
      EACH_PAIR(the_virial_holds_across_the_boundary), EACH_PAIR(a_split_group_is_made_whole),
      EACH_PAIR(nothing_is_allocated_per_step)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
