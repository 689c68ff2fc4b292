/* One list with every kind of sum: its totals and forces against plain loops, and the back end's
 * bits against the CPU's. */
#include "kernels/sums/summer.h"
#include "tests/support/support.h"

#include <stdlib.h>

enum { ATOMS = 2600, MOST_MEMBERS = 4 * ATOMS, MOST_SUMS = 8, MOST_FACTORS = 128 };

typedef struct atom {
  float wrapped[3], correction[3];
  int32_t images[3], fixed;
} atom;

typedef struct outcome {
  double totals[MOST_SUMS][TUG_MOST_TOTALS], forces[ATOMS][3], virial[9], net_force[3];
} outcome;

static const double TRICLINIC[9] = {31, 0, 0, 9, 28, 0, -11, 8, 33}, OPEN[9] = {0};
static const double SLAB[9] = {31, 0, 0, 9, 28, 0, 0, 0, 0};

static atom atoms[ATOMS]; /* by slot */
static int32_t slots[ATOMS];
static const double *cell;
static bool has_fixed;
static tug_sum sums[MOST_SUMS];
static tug_sum_member members[MOST_MEMBERS];
static tug_sum_counts counts;
static double factors[MOST_FACTORS];
static outcome found, expected;

static void start(const double *with_cell, bool with_fixed) {
  uint64_t seed = 7;
  cell = with_cell, has_fixed = with_fixed, counts = (tug_sum_counts){0};
  for (int32_t i = 0; i < ATOMS; i++) {
    int32_t other = (int32_t)test_uniform(&seed, 0, i + 1);
    slots[i] = slots[other];
    slots[other] = i;
    atoms[i].fixed = with_fixed && i % 5 == 0;
    for (int c = 0; c < 3; c++) {
      atoms[i].wrapped[c] = (float)test_uniform(&seed, 0, 30);
      atoms[i].correction[c] = (float)test_uniform(&seed, -1e-6, 1e-6);
      atoms[i].images[c] = (int32_t)floor(test_uniform(&seed, -2, 3));
    }
  }
  for (int i = 0; i < MOST_FACTORS; i++)
    factors[i] = test_uniform(&seed, -1, 1);
}

/* Its rows are the entries from 0 on, and its other members those from `first` on. */
static void add(tug_sum sum, int32_t first, int32_t count) {
  uint64_t seed = (uint64_t)count;
  sum.member_count = sum.row_count + count;
  sum.pushes = 1;
  for (int32_t j = 0; j < sum.member_count; j++) {
    tug_sum_member *member = &members[counts.members + j];
    member->entry = j < sum.row_count ? j : first + j - sum.row_count;
    member->weight = test_uniform(&seed, 0, 2.0 / count);
    for (int c = 0; c < 3; c++) {
      member->images[c] = (int32_t)floor(test_uniform(&seed, -1, 2));
      member->reference[c] = test_uniform(&seed, -9, 9);
    }
  }
  tug_sum_divide(&sum, &counts);
  sums[counts.sums - 1] = sum;
}

static void add_pairs(int32_t rows, int32_t first, int32_t count, int n, int m, double cutoff) {
  add((tug_sum){TUG_PAIRS_SUM, .row_count = rows, .switching = tug_switch_make(3.5, n, m, cutoff)},
      first, count);
}

static void *put(tug_space space, const void *host, size_t bytes) {
  if (space != TUG_HOST)
    return test_upload(host, bytes);
  void *copy = calloc(1, bytes);
  assert_non_null(copy);
  return host ? memcpy(copy, host, bytes) : copy;
}

static void take(tug_space space, void *host, void *memory, size_t bytes) {
  if (space != TUG_HOST) {
    test_download(host, memory, bytes);
    test_release(memory);
    return;
  }
  memcpy(host, memory, bytes);
  free(memory);
}

static tug_array array_at(void *first, tug_type type, int32_t stride) {
  char *at = first;
  ptrdiff_t size = tug_element_size(type);
  return (tug_array){{at, at + size, at + 2 * size}, type, stride, 1};
}

/* The second evaluation is the one that is kept. It overlaps the first, and finds what that left.
 */
static void work_out(tug_space space, outcome *out) {
  size_t partial_bytes = sizeof(tug_partial) * (size_t)counts.partials;
  atom *placed = put(space, atoms, sizeof atoms);
  int32_t *places = put(space, slots, sizeof slots);
  double *forces = put(space, NULL, sizeof out->forces);
  double *far_factors = put(space, factors, sizeof factors);
  tug_sums_job job = {.partials = put(space, NULL, partial_bytes), .pushes = true, .step = 3};
  job.atoms.arrays[TUG_POSITIONS] = array_at(placed->wrapped, TUG_F32, sizeof(atom));
  job.atoms.arrays[TUG_CORRECTIONS] = array_at(placed->correction, TUG_F32, sizeof(atom));
  job.atoms.arrays[TUG_IMAGES] = array_at(placed->images, TUG_I32, sizeof(atom));
  if (has_fixed)
    job.atoms.arrays[TUG_FIXED] = array_at(&placed->fixed, TUG_I32, sizeof(atom));
  tug_summer *summer;
  assert_ok(tug_summer_create(space, &counts, ATOMS, &summer, &test_error));
  assert_ok(tug_summer_load(summer, sums, members, NULL, &test_error));
  assert_ok(tug_summer_place(summer, places, NULL, &test_error));
  for (job.sequence = 1; job.sequence <= 2; job.sequence++) {
    tug_forces_job push = {.by_entry = true,
                           .fixed = job.atoms.arrays[TUG_FIXED],
                           .factors = counts.factors > TUG_CARRIED_FACTORS ? far_factors : factors};
    if (job.sequence == 2)
      push.forces = array_at(forces, TUG_F64, sizeof(double[3]));
    assert_ok(tug_summer_sum(summer, &job, cell, NULL, &test_error));
    assert_ok(tug_summer_push(summer, &push, NULL, &test_error));
  }
  memset(out, 0, sizeof *out);
  tug_partial *partials = malloc(partial_bytes), *next = partials;
  assert_non_null(partials);
  take(space, partials, job.partials, partial_bytes);
  take(space, out->forces, forces, sizeof out->forces);
  take(space, atoms, placed, sizeof atoms);
  take(space, slots, places, sizeof slots);
  take(space, factors, far_factors, sizeof factors);
  tug_summer_destroy(summer);
  assert_true(tug_partials_arrived(partials, counts.partials, 2, &(int64_t){0}));
  assert_false(tug_partials_arrived(partials, counts.partials, 3, &(int64_t){0}));
  for (int s = 0, f = 0; s < counts.sums; f += tug_factor_count(sums[s++].kind)) {
    tug_sum_add_partials(&sums[s], next, out->totals[s]);
    tug_sum_add_virial(&sums[s], out->totals[s], &factors[f], out->virial, out->net_force);
    next += (ptrdiff_t)sums[s].part_count * tug_total_count(sums[s].kind);
  }
  free(partials);
}

static void position_of(const tug_sum_member *member, bool whole, double x[3]) {
  const atom *a = &atoms[slots[member->entry]];
  for (int c = 0; c < 3; c++) {
    x[c] = (double)a->wrapped[c] + a->correction[c];
    for (int k = 0; k < 3; k++)
      x[c] += (a->images[k] + whole * member->images[k]) * cell[3 * k + c];
  }
}

static void expect_force(const tug_sum_member *member, int c, double force, const double arm[3]) {
  expected.forces[member->entry][c] += atoms[slots[member->entry]].fixed ? 0 : force;
  for (int b = 0; b < 3; b++)
    expected.virial[3 * c + b] += force * arm[b];
}

/* The springs of these tests are plain ones, of no length, in no cell. */
static void expect_member(int32_t kind, const tug_sum_member *member, const double *f,
                          double *totals) {
  const double w = member->weight, *r = member->reference;
  double y[3];
  position_of(member, kind == TUG_MOMENTS_SUM, y);
  for (int a = 0; a < 3; a++) {
    if (kind == TUG_SPRINGS_SUM) {
      totals[TUG_SPRINGS_ENERGY] += (y[a] - r[a]) * (y[a] - r[a]) / 2;
      expect_force(member, a, f[0] * (r[a] - y[a]), y);
      continue;
    }
    double force = f[a];
    totals[TUG_MOMENTS_FIRST + a] += w * y[a];
    for (int b = 0; kind == TUG_MOMENTS_SUM && b < 3; b++) {
      totals[TUG_MOMENTS_CORRELATION + 3 * a + b] += w * y[a] * r[b];
      totals[TUG_MOMENTS_SECOND + tug_symmetric_place(a, b)] += b >= a ? w * y[a] * y[b] : 0;
      force += f[TUG_MOMENTS_M + 3 * a + b] * r[b] + (a == b ? f[TUG_MOMENTS_A] * y[a] : 0);
    }
    expect_force(member, a, w * force, y);
  }
}

/* The cells of these tests are triangular, and no more skewed than the 27 images allow. */
static double nearest_image(const tug_sum_member *from, const tug_sum_member *to, double best[3]) {
  double x[3], d[3], least = HUGE_VAL;
  position_of(from, false, x);
  position_of(to, false, d);
  for (int c = 0; c < 3; c++)
    d[c] -= x[c];
  for (ptrdiff_t k = 2; k >= 0; k--)
    for (int c = 0, n = cell[4 * k] ? (int)lround(d[k] / cell[4 * k]) : 0; c < 3; c++)
      d[c] -= n * cell[3 * k + c];
  for (int n = 0; n < 27; n++) {
    const int images[3] = {n % 3 - 1, n / 3 % 3 - 1, n / 9 - 1};
    for (int c = 0; c < 3; c++)
      x[c] = d[c] + images[0] * cell[c] + images[1] * cell[3 + c] + images[2] * cell[6 + c];
    if (tug_dot(x, x) < least) {
      least = tug_dot(x, x);
      memcpy(best, x, sizeof x);
    }
  }
  return sqrt(least);
}

static void expect_pair(const tug_switch *s, const tug_sum_member *a, const tug_sum_member *b,
                        double factor, double *totals) {
  double d[3] = {0}, r = nearest_image(a, b, d), c = sqrt(s->cutoff_squared) / 3.5;
  if (a->entry == b->entry || !(r * r < s->cutoff_squared))
    return;
  long double x = r / 3.5L, above = powl(x, s->n), below = powl(x, s->m);
  double at_cutoff = isfinite(c) ? (1 - pow(c, s->n)) / (1 - pow(c, s->m)) : 0;
  long double slope = (s->m * below * (1 - above) / (1 - below) - s->n * above) / (1 - below) / r;
  totals[TUG_PAIRS_VALUE] += (double)((1 - above) / (1 - below) - at_cutoff) / (1 - at_cutoff);
  for (int k = 0; k < 3; k++) {
    double force = factor * (double)slope / (1 - at_cutoff) * d[k] / r;
    expect_force(b, k, force, d);
    expect_force(a, k, -force, (double[3]){0});
  }
}

static void expect(void) {
  memset(&expected, 0, sizeof expected);
  const tug_sum_member *m = members;
  const double *f = factors;
  for (int s = 0; s < counts.sums; m += sums[s].member_count, f += tug_factor_count(sums[s++].kind))
    for (int32_t i = 0; i < tug_sum_rows(&sums[s]); i++) {
      if (sums[s].kind != TUG_PAIRS_SUM)
        expect_member(sums[s].kind, &m[i], f, expected.totals[s]);
      for (int32_t j = sums[s].row_count ? sums[s].row_count : i + 1;
           sums[s].kind == TUG_PAIRS_SUM && j < sums[s].member_count; j++)
        expect_pair(&sums[s].switching, &m[i], &m[j], *f, expected.totals[s]);
    }
}

static void check(void) {
  static const int checked[TUG_SUM_KINDS][2] = {{TUG_CENTER_POSITION, TUG_CENTER_FREE_WEIGHT},
                                                {TUG_MOMENTS_FIRST, TUG_MOMENTS_TOTALS},
                                                {TUG_SPRINGS_ENERGY, TUG_SPRINGS_NET_FORCE},
                                                {TUG_PAIRS_FAULTS, TUG_PAIRS_VIRIAL}};
  work_out(test_space, &found);
  expect();
  for (int s = 0; s < counts.sums; s++)
    for (int i = checked[sums[s].kind][0]; i < checked[sums[s].kind][1]; i++)
      assert_close(found.totals[s][i], expected.totals[s][i],
                   1e-7 + 1e-12 * fabs(expected.totals[s][i]));
  for (int i = 0; i < 3 * ATOMS; i++)
    assert_close(found.forces[i / 3][i % 3], expected.forces[i / 3][i % 3], 1e-8);
  for (int i = 0; i < 9 && !has_fixed; i++)
    assert_close(found.virial[i], expected.virial[i], 1e-6);
  work_out(TUG_HOST, &expected);
  for (int i = 0; i < 3 * ATOMS; i++)
    assert_close(found.forces[i / 3][i % 3], expected.forces[i / 3][i % 3], 0);
  for (int i = 0; i < MOST_SUMS * TUG_MOST_TOTALS; i++)
    assert_close(found.totals[i % MOST_SUMS][i / MOST_SUMS],
                 expected.totals[i % MOST_SUMS][i / MOST_SUMS], 0);
}

static void every_kind_in_one_list(void **state) {
  (void)state;
  const tug_springs plain = {.frame.axes = {1, 1, 1}, .walls = {NAN, 0}};
  for (int fixed = 0; fixed < 2; fixed++) {
    start(TRICLINIC, fixed);
    add((tug_sum){.kind = TUG_CENTER_SUM}, 5, 1);
    add((tug_sum){.kind = TUG_CENTER_SUM}, 0, 257);
    add((tug_sum){.kind = TUG_MOMENTS_SUM}, 100, 1268);
    add((tug_sum){TUG_SPRINGS_SUM, .springs = plain}, 900, 700);
    add_pairs(0, 40, 159, 6, 12, HUGE_VAL);
    add_pairs(20, 10, 2500, 6, 12, 8);
    add_pairs(33, 700, 45, 3, 7, 19);
    check();
  }
}

static void more_factors_than_a_launch_carries(void **state) {
  (void)state;
  start(TRICLINIC, false);
  for (int s = 0; s < MOST_SUMS; s++)
    add((tug_sum){.kind = TUG_MOMENTS_SUM}, 10 * s, 31 + s);
  check();
}

/* Both back ends bin so many pairs, unless the cutoff leaves too few bins. */
static void many_pairs_in_any_cell(void **state) {
  (void)state;
  const double *const cells[] = {TRICLINIC, SLAB, OPEN, TRICLINIC};
  for (int i = 0; i < 4; i++) {
    start(cells[i], false);
    add_pairs(i % 2 ? 1700 : 0, 200, i % 2 ? 2400 : 2010, 6, 12, i < 3 ? 5 : 9.5);
    add((tug_sum){.kind = TUG_CENTER_SUM}, 0, 30);
    check();
  }
}

static void a_missing_or_lost_atom_is_counted(void **state) {
  (void)state;
  for (int lost = 0; lost < 2; lost++) {
    start(TRICLINIC, false);
    add((tug_sum){.kind = TUG_MOMENTS_SUM}, 0, 300);
    add_pairs(20, 100, 300, 6, 12, 8);
    add_pairs(0, 0, 2100, 6, 12, 5);
    if (lost)
      atoms[slots[150]].wrapped[1] = NAN;
    else
      slots[150] = -1;
    work_out(test_space, &found);
    assert_close(found.totals[0][TUG_ATOMS_HELD], 299 + lost, 0);
    assert_int_equal(isnan(found.totals[0][TUG_MOMENTS_FIRST + 1]) != 0, lost);
    assert_true(found.totals[1][TUG_PAIRS_FAULTS] > 0 && found.totals[2][TUG_PAIRS_FAULTS] > 0);
  }
}

static void a_damaged_list_is_refused(void **state) {
  (void)state;
  int32_t *const fields[] = {&sums[0].kind,        &sums[0].member_count, &sums[0].part_count,
                             &sums[0].row_count,   &sums[1].row_count,    &sums[1].switching.n,
                             &sums[1].switching.m, &members[7].entry};
  for (size_t i = 0; i < 2 * sizeof fields / sizeof *fields; i++) {
    start(TRICLINIC, false);
    add((tug_sum){.kind = TUG_MOMENTS_SUM}, 0, 300);
    add_pairs(20, 100, 300, 6, 12, 8);
    *fields[i / 2] = i % 2 ? -1 : ATOMS;
    tug_summer *summer;
    assert_ok(tug_summer_create(test_space, &counts, ATOMS, &summer, &test_error));
    assert_fails(tug_summer_load(summer, sums, members, NULL, &test_error), TUG_ERROR_INPUT,
                 "damaged");
    tug_summer_destroy(summer);
  }
}

int main(int argc, char **argv) {
  test_start(argc, argv);
  const struct CMUnitTest tests[] = {cmocka_unit_test(every_kind_in_one_list),
                                     cmocka_unit_test(more_factors_than_a_launch_carries),
                                     cmocka_unit_test(many_pairs_in_any_cell),
                                     cmocka_unit_test(a_missing_or_lost_atom_is_counted),
                                     cmocka_unit_test(a_damaged_list_is_refused)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
