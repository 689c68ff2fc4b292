#include "kernels/sums/list.h"

#include "kernels/sums/math/wide.h"

/* A thread meets its rows one after another, so a small sum of pairs is spread over about as many
 * parts as a GPU runs side by side. More would not help, and each one's results cross the bus. */
enum { PARTS_SIDE_BY_SIDE = 120, MOST_ROWS_IN_A_PART = 8 };

void tug_sum_divide(tug_sum *sum, tug_sum_counts *counts) {
  int64_t parts = (tug_sum_columns(sum) - 1) / TUG_PART_THREADS + 1;
  int64_t rows = (parts * tug_sum_rows(sum) - 1) / PARTS_SIDE_BY_SIDE + 1;
  if (sum->kind == TUG_PAIRS_SUM)
    parts *=
        (tug_sum_rows(sum) - 1) / (rows < MOST_ROWS_IN_A_PART ? rows : MOST_ROWS_IN_A_PART) + 1;
  sum->part_count = parts < TUG_MOST_PARTS ? (int32_t)parts : TUG_MOST_PARTS;
  counts->sums++;
  counts->members += sum->member_count;
  counts->partials += sum->part_count * tug_total_count(sum->kind);
  counts->factors += tug_factor_count(sum->kind);
}

bool tug_partials_arrived(const tug_partial *partials, int64_t count, uint32_t sequence,
                          int64_t *next) {
  for (; *next < count; ++*next)
    for (int w = 0; w < 2; w++)
      if (__atomic_load_n(&partials[*next].words[w], __ATOMIC_ACQUIRE) >> 32 != sequence)
        return false;
  return true;
}

static uint64_t bits_of(const tug_partial *partial) {
  return (uint32_t)partial->words[0] | partial->words[1] << 32;
}

void tug_sum_add_partials(const tug_sum *sum, const tug_partial *partials, double *totals) {
  ptrdiff_t width = tug_total_count(sum->kind);
  for (ptrdiff_t i = 0; i < width; i++) {
    tug_wide whole = 0;
    for (ptrdiff_t part = 0; part < sum->part_count; part++) {
      uint64_t bits = bits_of(&partials[part * width + i]);
      double number;
      memcpy(&number, &bits, sizeof number);
      if (sum->kind == TUG_PAIRS_SUM)
        whole += (int64_t)bits;
      else
        totals[i] += number;
    }
    if (sum->kind == TUG_PAIRS_SUM)
      totals[i] += (double)whole * TUG_FIXED_POINT_UNIT;
  }
}

static double virial_of(const tug_sum *sum, const double *totals, const double *factors,
                        ptrdiff_t a, ptrdiff_t b) {
  int symmetric = tug_symmetric_place((int)a, (int)b);
  switch (sum->kind) {
  case TUG_CENTER_SUM:
    return factors[a] * totals[TUG_CENTER_FREE_POSITION + b];
  case TUG_MOMENTS_SUM:
    return factors[TUG_MOMENTS_F + a] * totals[TUG_MOMENTS_FIRST + b] +
           factors[TUG_MOMENTS_A] * totals[TUG_MOMENTS_SECOND + symmetric] +
           tug_dot(&factors[TUG_MOMENTS_M + 3 * a], &totals[TUG_MOMENTS_CORRELATION + 3 * b]);
  case TUG_SPRINGS_SUM:
    return factors[0] * totals[TUG_SPRINGS_VIRIAL + 3 * a + b];
  default:
    return factors[0] * totals[TUG_PAIRS_VIRIAL + symmetric];
  }
}

void tug_sum_add_virial(const tug_sum *sum, const double *totals, const double *factors,
                        double virial[9], double net_force[3]) {
  for (int a = 0; a < 3; a++) {
    for (int b = 0; b < 3; b++)
      virial[3 * a + b] += virial_of(sum, totals, factors, a, b);
    if (sum->kind == TUG_CENTER_SUM)
      net_force[a] += factors[a] * totals[TUG_CENTER_FREE_WEIGHT];
    if (sum->kind == TUG_SPRINGS_SUM)
      net_force[a] += factors[0] * totals[TUG_SPRINGS_NET_FORCE + a];
  }
}
