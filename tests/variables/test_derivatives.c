/* Every variable under every bias, on a live engine in a triclinic cell: energies against their
 * definitions, and forces and virials against differences of those energies. A new variable is one
 * more row of `variables`, and a new bias one more of `biases`. */
#include "hook/sidecar/variables/variable.h"
#include "tests/system/harness.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Each group is a sixth of the atoms. In a mailbox, the engine itself sums the larger groups. */
enum { A, B, C, D, TRANS, FAR, GROUPS, FEW = 6 * GROUPS, MANY = 150 * GROUPS };
/* The centres at step 1. TRANS is at exactly 180 degrees from A, about the axis from B to C. */
static const double sites[GROUPS][3] = {{2, 7, 4},    {5, 4, 5},   {8, 5, 8},
                                        {9, 2, 10.5}, {14, 3, 12}, {15.5, 14.2, 4}};

static void center_of(int group, double center[3]) {
  double mass = 0, moment[3] = {0}, x[3];
  for (int32_t id = group * engine.count / GROUPS; id < (group + 1) * engine.count / GROUPS; id++) {
    toy_unwrapped(&engine, id, x);
    mass += engine.masses[id];
    for (int c = 0; c < 3; c++)
      moment[c] += engine.masses[id] * x[c];
  }
  for (int c = 0; c < 3; c++)
    center[c] = moment[c] / mass;
}

static double dot(const double a[3], const double b[3]) {
  return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

/* Gives the vector's length. */
static double from_to(int from, int to, double d[3]) {
  double start[3];
  center_of(from, start);
  center_of(to, d);
  for (int c = 0; c < 3; c++)
    d[c] -= start[c];
  return sqrt(dot(d, d));
}

static double separation(void) {
  return from_to(C, A, (double[3]){0});
}

static double nearest_separation(void) {
  double least = HUGE_VAL, d[3];
  for (int n = 0; n < 125; n++) {
    const int images[3] = {n % 5 - 2, n / 5 % 5 - 2, n / 25 - 2};
    from_to(A, FAR, d);
    for (int k = 0; k < 3; k++)
      for (int c = 0; c < 3; c++)
        d[c] += images[k] * engine.cell[3 * k + c];
    least = fmin(least, sqrt(dot(d, d)));
  }
  return least;
}

static double projection(void) {
  double d[3];
  from_to(D, B, d);
  return 0.6 * d[1] + 0.8 * d[2];
}

static double height(void) {
  double center[3];
  center_of(D, center);
  return 0.6 * center[0] - 0.8 * center[2];
}

/* By the law of cosines. */
static double bend(void) {
  double d[3], u = from_to(B, A, d), v = from_to(B, C, d), w = from_to(A, C, d);
  return acos((u * u + v * v - w * w) / (2 * u * v)) * 180 / M_PI;
}

/* Seen from B towards C, the clockwise turn from A to the last group. */
static double turn_to(int last) {
  double axis[3], front[3], back[3], sine = 0, length = from_to(B, C, axis);
  from_to(B, A, front);
  from_to(C, last, back);
  for (int c = 0; c < 3; c++)
    sine += axis[c] / length *
            (front[(c + 1) % 3] * back[(c + 2) % 3] - front[(c + 2) % 3] * back[(c + 1) % 3]);
  double cosine = dot(front, back) - dot(front, axis) * dot(back, axis) / (length * length);
  return atan2(sine, cosine) * 180 / M_PI;
}

static double twist(void) {
  return turn_to(D);
}

static double seam(void) {
  return turn_to(TRANS);
}

static double mixture(void) {
  return 2 * separation() - 0.5 * bend();
}

static double nested(void) {
  return 3 * separation() - mixture() + projection();
}

static double twist_gap(void) {
  return remainder(2 * twist() - seam(), 360);
}

static int32_t first_of(int group) {
  return group * engine.count / GROUPS;
}

static double gyration(void) {
  double center[3], x[3], sum = 0, mass = 0;
  center_of(B, center);
  for (int32_t id = first_of(B); id < first_of(B + 1); id++) {
    toy_unwrapped(&engine, id, x);
    mass += engine.masses[id];
    sum += engine.masses[id] * (dot(x, x) - dot(center, center));
  }
  return sqrt(sum / mass);
}

/* From the distances between all pairs. */
static double spread(void) {
  double x[3], y[3], sum = 0;
  for (int32_t i = 0; i < first_of(C); i++)
    for (int32_t j = 0; j < i; j++) {
      toy_unwrapped(&engine, i, x);
      toy_unwrapped(&engine, j, y);
      sum += pow(x[0] - y[0], 2) + pow(x[1] - y[1], 2) + pow(x[2] - y[2], 2);
    }
  return sqrt(sum) / first_of(C);
}

static double references[MANY][3];

/* The first positions, turned about a diagonal and shaken. */
static void write_references(void) {
  FILE *file = fopen(test_path("reference.pdb"), "w");
  if (!file)
    abort();
  for (int32_t id = 0; id < engine.count; id++) {
    double *r = references[id];
    for (int c = 0; c < 3; c++)
      r[c] =
          round(1e3 * engine.atoms[id].x[(c + 1) % 3] + test_uniform(&engine.seed, 0, 900)) / 1e3;
    fprintf(file, "ATOM  %5d  %c   MOL A   1    %8.3f%8.3f%8.3f\n", id + 1, 'A' + id % 3, r[0],
            r[1], r[2]);
  }
  fclose(file);
}

/* An atom's position and reference, each from the middle of the fitted group's. */
static void centred(int32_t id, int fitted, double x[3], double r[3]) {
  double other[3], count = first_of(1);
  toy_unwrapped(&engine, id, x);
  memcpy(r, references[id], sizeof other);
  for (int32_t j = first_of(fitted); j < first_of(fitted + 1); j++) {
    toy_unwrapped(&engine, j, other);
    for (int c = 0; c < 3; c++) {
      x[c] -= other[c] / count;
      r[c] -= references[j][c] / count;
    }
  }
}

/* The best rotation is the correlation's polar factor, which Newton's iteration finds. */
static double deviation_of(int measured, int fitted) {
  double turn[3][3] = {{0}}, cofactors[3][3], x[3], r[3], sum = 0;
  for (int32_t id = first_of(fitted); id < first_of(fitted + 1); id++) {
    centred(id, fitted, x, r);
    for (int i = 0; i < 9; i++)
      turn[i / 3][i % 3] += x[i / 3] * r[i % 3];
  }
  for (int pass = 0; pass < 40; pass++) {
    for (int a = 0; a < 3; a++)
      tug_cross(turn[(a + 1) % 3], turn[(a + 2) % 3], cofactors[a]);
    double determinant = dot(turn[0], cofactors[0]);
    for (int i = 0; i < 9; i++)
      turn[i / 3][i % 3] = (turn[i / 3][i % 3] + cofactors[i / 3][i % 3] / determinant) / 2;
  }
  for (int32_t id = first_of(measured); id < first_of(measured + 1); id++) {
    centred(id, fitted, x, r);
    for (int a = 0; a < 3; a++)
      sum += pow(x[a] - dot(turn[a], r), 2);
  }
  return sqrt(sum / first_of(1));
}

static double deviation(void) {
  return deviation_of(C, C);
}

static double pose(void) {
  return deviation_of(A, B);
}

static double switched(double r, double r0, int n, int m) {
  return (1 - pow(r / r0, n)) / (1 - pow(r / r0, m));
}

/* These groups are nearer to each other than to any image. */
static double pairs_of(int rows, int columns, double r0, int n, int m, double cutoff) {
  double x[3], y[3], sum = 0, last = cutoff ? switched(cutoff, r0, n, m) : 0;
  for (int32_t i = first_of(rows); i < first_of(rows + 1); i++)
    for (int32_t j = rows == columns ? i + 1 : first_of(columns); j < first_of(columns + 1); j++) {
      toy_unwrapped(&engine, i, x);
      toy_unwrapped(&engine, j, y);
      double r = hypot(hypot(x[0] - y[0], x[1] - y[1]), x[2] - y[2]);
      sum += cutoff && r > cutoff ? 0 : (switched(r, r0, n, m) - last) / (1 - last);
    }
  return sum;
}

static double contacts(void) {
  return pairs_of(D, D, 1.5, 3, 7, 0);
}

static double shell(void) {
  return pairs_of(B, C, 3.5, 6, 12, 8);
}

/* In a definition, @ and a digit stand for that group. `scale` is a modest change of the value,
 * and 0 stands for a quarter of the first value. */
static const struct variable {
  const char *name, *definition;
  double (*value)(void), scale, period;
} variables[] = {
    {"separation", "distance, groups: [@0, @2]", separation, 1, 0},
    {"nearest", "distance, groups: [@5, @0], image: nearest", nearest_separation, 1, 0},
    {"projection", "distance, groups: [@1, @3], direction: [0, 3, 4]", projection, 1, 0},
    {"height", "distance, groups: @3, direction: [3, 0, -4]", height, 1, 0},
    {"bend", "angle, groups: [@0, @1, @2]", bend, 10, 0},
    {"twist", "dihedral, groups: [@0, @1, @2, @3]", twist, 10, 360},
    {"seam", "dihedral, groups: [@0, @1, @2, @4]", seam, 10, 360},
    {"mixture", "sum, terms: {separation: 2, bend: -0.5}", mixture, 5, 0},
    {"nested", "sum, terms: {separation: 3, mixture: -1, projection: 1}", nested, 5, 0},
    {"twist_gap", "sum, terms: {twist: 2, seam: -1}", twist_gap, 20, 360},
    {"gyration", "gyration, select: @1", gyration, 0, 0},
    {"spread", "gyration, select: @0 or @1, weights: equal", spread, 0, 0},
    {"deviation", "rmsd, select: @2, file: reference.pdb", deviation, 0, 0},
    {"pose", "rmsd, select: @0, fit: @1, file: reference.pdb", pose, 0, 0},
    {"contacts", "coordination, select: @3, r0: 1.5, n: 3, m: 7", contacts, 0, 0},
    {"shell", "coordination, select: @1, with: @2, r0: 3.5, cutoff: 8", shell, 0, 0}};
enum { VARIABLES = sizeof variables / sizeof *variables, OF_CENTERS = 10 };

/* In these, q and the places are counted from the first value, in units of the variable's scale. */
static double spring(double q, const double *p) {
  return p[0] * pow(q - p[1], 2) / 2;
}

static double walls(double q, const double *p) {
  return p[0] * pow(q < p[1] ? p[1] - q : q > p[2] ? q - p[2] : 0, 2) / 2;
}

static double slope(double q, const double *p) {
  return -p[0] * q;
}

static const struct bias {
  const char *type, *keys[3];
  int powers[3]; /* of the variable's unit, in each key's; 1 is a place */
  double parameters[3], (*energy)(double q, const double *parameters);
} biases[] = {{"harmonic", {"k", "target"}, {-2, 1}, {7, 1.5}, spring},
              {"harmonic", {"k", "target"}, {-2, 1}, {2, -2.5}, spring},
              {"wall", {"k", "lower", "upper"}, {-2, 1, 1}, {3, 1.5, 3}, walls},
              {"wall", {"k", "lower", "upper"}, {-2, 1, 1}, {5, -3, -2}, walls},
              {"wall", {"k", "lower", "upper"}, {-2, 1, 1}, {9, -2, 2}, walls},
              {"force", {"force"}, {-1}, {1.3}, slope}};
enum { BIASES = sizeof biases / sizeof *biases };

static char config[3900];
static double first[VARIABLES]; /* the values at step 0 */

#define APPEND(...) snprintf(config + strlen(config), sizeof config - strlen(config), __VA_ARGS__)

static void define_variables(void) {
  int32_t size = engine.count / GROUPS;
  APPEND("variables:\n");
  for (const struct variable *v = variables; v < variables + VARIABLES; v++) {
    APPEND("  %s: {type: ", v->name);
    for (const char *at = v->definition; *at; at += *at == '@' ? 2 : 1)
      if (*at == '@')
        APPEND("index %d to %d", (at[1] - '0') * size, (at[1] - '0' + 1) * size - 1);
      else
        APPEND("%c", *at);
    APPEND("}\n");
  }
}

static double wrapped(const struct variable *v, double value) {
  return v->period ? remainder(value, v->period) : value;
}

static double scale_of(const struct variable *v) {
  return v->scale ? v->scale : first[v - variables] / 4;
}

static void add_client(const struct bias *bias, const int *chosen, int count) {
  APPEND("- {type: %s, variables: [", bias->type);
  for (int i = 0; i < count; i++)
    APPEND("%s%s", variables[chosen[i]].name, i + 1 < count ? ", " : "]");
  for (int p = 0; p < 3 && bias->keys[p]; p++) {
    APPEND(", %s: [", bias->keys[p]);
    for (int i = 0; i < count; i++) {
      const struct variable *v = &variables[chosen[i]];
      double value = bias->parameters[p] * pow(scale_of(v), bias->powers[p]);
      APPEND("%.17g%s", bias->powers[p] == 1 ? wrapped(v, first[chosen[i]] + value) : value,
             i + 1 < count ? ", " : "]");
    }
  }
  APPEND("}\n");
}

static double energy_of(const struct bias *bias, int index) {
  const struct variable *v = &variables[index];
  double q = wrapped(v, v->value() - first[index]);
  /* A constant force's energy is zero where the variable is. */
  return bias->energy((q + (bias->energy == slope ? first[index] : 0)) / scale_of(v),
                      bias->parameters);
}

static void place_groups(double offset) {
  double center[3];
  for (int g = 0; g < GROUPS; g++) {
    center_of(g, center);
    for (int32_t id = g * engine.count / GROUPS; id < (g + 1) * engine.count / GROUPS; id++)
      for (int c = 0; c < 3; c++)
        engine.atoms[id].x[c] += sites[g][c] + offset * ((g + c) % 3 - 1) - center[c];
  }
}

/* Minus the slope of the sidecar's own energy: for a move of atom `id` along a or, if id < 0, for a
 * strain of atoms and cell by x_a += e x_b. */
static double downhill(int32_t id, int a, int b) {
  static toy_atom atoms[MANY];
  const double step = id < 0 ? 1e-5 : 1e-4;
  double cell[9], found = 0;
  memcpy(atoms, engine.atoms, sizeof *atoms * (size_t)engine.count);
  memcpy(cell, engine.cell, sizeof cell);
  for (int sign = -1; sign < 2; sign += 2) {
    for (int32_t i = 0; i < engine.count; i++)
      engine.atoms[i].x[a] += sign * step * (id < 0 ? engine.atoms[i].x[b] : i == id);
    for (int k = 0; id < 0 && k < 3; k++)
      engine.cell[3 * k + a] += sign * step * engine.cell[3 * k + b];
    assert_ok(toy_evaluate(&engine, 1, TUG_STEP_TRIAL));
    found -= sign * engine.result.energy / (2 * step);
    memcpy(engine.atoms, atoms, sizeof *atoms * (size_t)engine.count);
    memcpy(engine.cell, cell, sizeof cell);
  }
  return found;
}

/* The forces on each group's first and last atom, and the virial. */
static void check_derivatives(void) {
  const tug_bias result = engine.result;
  const int32_t size = engine.count / GROUPS;
  double largest = 0;
  for (int i = 0; i < 2 * GROUPS * 3; i++) {
    int32_t id = i / 6 * size + i / 3 % 2 * (size - 1);
    double force = engine.atoms[id].bias[i % 3];
    largest = fmax(largest, fabs(force));
    assert_close(force, downhill(id, i % 3, 0), 1e-6 * fmax(fabs(force), 1));
  }
  assert_true(largest > 1e-3);
  for (int i = 0; i < 9; i++)
    assert_close(result.virial[i], downhill(-1, i / 3, i % 3), 1e-5);
}

/* All the biases act at once, each on that list of variables. Before step 1, the atoms move over
 * the boundary and to other slots, and the cell changes. */
static void check_biases_on(const char *pair, int32_t atoms, int32_t domains, const int *chosen,
                            int count) {
  engine = (toy){.count = atoms, .domain_count = domains, .wait_s = 60};
  toy_start(&engine);
  place_groups(0.1);
  write_references();
  for (int v = 0; v < VARIABLES; v++)
    first[v] = variables[v].value();
  *config = 0;
  define_variables();
  APPEND("clients:\n");
  for (int b = 0; b < BIASES; b++)
    add_client(&biases[b], chosen, count);
  assert_true(strlen(config) + 1 < sizeof config);
  sidecar started = sidecar_spawn("%son_loss: stop\n%s", pair, config);
  assert_ok(toy_evaluate(&engine, 0, 0));
  toy_move(&engine);
  toy_shuffle(&engine);
  for (int i = 0; i < 9; i++)
    engine.cell[i] *= 1.002;
  place_groups(0);
  assert_close(fabs(seam()), 180, 1e-9);
  assert_ok(toy_evaluate(&engine, 1, 0));
  double energy = 0;
  for (int i = 0; i < BIASES * count; i++)
    energy += energy_of(&biases[i / count], chosen[i % count]);
  assert_close(engine.result.energy, energy, 1e-9);
  check_derivatives();
  bool summed = domains == 1 || (atoms == MANY && chosen[count - 1] < OF_CENTERS);
  assert_int_equal(count_of(read_text(started.err), "the engine sums"),
                   summed && strstr(pair, "mailbox"));
  toy_stop(&engine);
  assert_int_equal(sidecar_end(&started, 0), 0);
}

static void each_variable_on_small_groups(void **state) {
  for (int v = 0; v < VARIABLES; v++)
    check_biases_on(PAIR(state), FEW, 2, &v, 1);
}

/* Each variable is in one list, with another of a different type. Of several domains, the engine
 * sums only centres. */
static void lists_of_variables_on_large_groups(void **state) {
  for (int v = 0; 2 * v < VARIABLES; v++)
    check_biases_on(PAIR(state), MANY, 1 + (v < 2 || v == 5), (int[]){v, v + VARIABLES / 2}, 2);
}

static void every_type_of_variable_has_a_row(void **state) {
  (void)state;
  for (const tug_variable_type *const *type = tug_variable_types; *type; type++) {
    const char *name = (*type)->schema.name;
    int rows = 0;
    for (const struct variable *v = variables; v < variables + VARIABLES; v++)
      rows += strcspn(v->definition, ",") == strlen(name) &&
              strncmp(v->definition, name, strlen(name)) == 0;
    if (!rows)
      fail_msg("the table of variables has no %s", name);
  }
}

/* Where a direction is not defined the force is zero, and near there it is finite. */
static void degenerate_geometry_gives_finite_forces(void **state) {
  static const double along[][4] = {{0, 1, 2, 3}, {1, 0, 2, 1}, {0, 0, 1, 2},
                                    {0, 1, 1, 2}, {0, 1, 0, 0}, {0, 0, 0, 0}};
  static const double aside[] = {0, 1e-300, 1e-160, 1e-14, 1e-8, 1e-4};
  engine = (toy){.count = 12, .wait_s = 60};
  toy_start(&engine);
  sidecar started = sidecar_spawn(
      "%son_loss: stop\nvariables:\n  d: {type: distance, groups: [index 0, index 3]}\n"
      "  a: {type: angle, groups: [index 0, index 3, index 6]}\n"
      "  t: {type: dihedral, groups: [index 0, index 3, index 6, index 9]}\n"
      "clients:\n- {type: harmonic, variables: [d, a, t], k: 1, target: [1, 90, 60]}",
      PAIR(state));
  for (int step = 0; step < 36; step++) {
    for (int i = 0; i < 4; i++) {
      double *x = engine.atoms[(ptrdiff_t)3 * i].x;
      x[0] = along[step / 6][i];
      x[1] = i == 0 ? aside[step % 6] : 0;
      x[2] = i == 3 ? aside[step % 6] : 0;
    }
    assert_ok(toy_evaluate(&engine, step, 0));
    assert_true(engine.result.applied && isfinite(engine.result.energy));
    for (int i = 0; i < 36; i++)
      assert_close(engine.atoms[i / 3].bias[i % 3], 0, step % 6 ? 1e13 : 0);
    for (int i = 0; i < 9; i++)
      assert_true(isfinite(engine.result.virial[i]));
  }
  toy_stop(&engine);
  assert_int_equal(sidecar_end(&started, 0), 0);
}

int main(int argc, char **argv) {
  harness_start(argc, argv);
  const struct CMUnitTest tests[] = {ONCE(every_type_of_variable_has_a_row),
                                     EACH_PAIR(each_variable_on_small_groups),
                                     EACH_PAIR(lists_of_variables_on_large_groups),
                                     EACH_PAIR(degenerate_geometry_gives_finite_forces)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
