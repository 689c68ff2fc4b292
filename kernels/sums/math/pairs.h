/* A switched sum over pairs, each in its nearest image. With x = r / r0 and a cutoff c:
 *
 *   s(r) = (1 - x^n) / (1 - x^m)        S = sum over r < c of (s(r) - s(c)) / (1 - s(c))
 *
 * Each pair's terms are rounded to a fixed point. Integers add up to the same in any order, so the
 * result does not depend on how the atoms are binned, nor on which thread meets which pair. */
#ifndef TUG_KERNELS_SUMS_MATH_PAIRS_H
#define TUG_KERNELS_SUMS_MATH_PAIRS_H

#include "kernels/sums/math/moments.h"

#include <string.h>

enum { TUG_MOST_SWITCH_POWER = 64 };

#ifdef __CUDACC__
enum { TUG_PAIR_BATCH = 1 };
#else
enum { TUG_PAIR_BATCH = 128 }; /* the pairs that the CPU's vector instructions work through */
#endif

typedef struct tug_switch {
  int32_t n, m;
  double per_r0_squared, cutoff_squared; /* the second may be infinite */
  double at_cutoff, stretch;             /* s(c), and 1 / (1 - s(c)) */
} tug_switch;

enum {
  TUG_PAIRS_FAULTS = 0, /* nonzero if an atom is missing, or its position is not finite */
  TUG_PAIRS_VALUE = 1,
  TUG_PAIRS_VIRIAL = 2, /* of the gradient times the pair's vector, at tug_symmetric_place */
  TUG_PAIRS_TOTALS = 8
};

typedef struct tug_pair_atom {
  double x[3];
  int32_t slot, member;
} tug_pair_atom;

#define TUG_FIXED_POINT_UNIT 0x1p-38

/* Beside this bias, the last bit of a double is the unit. The value must be within 2^13. */
TUG_INLINE uint64_t tug_to_fixed_point(double value) {
  double biased = value + 0x1.8p14;
  uint64_t bits;
  memcpy(&bits, &biased, sizeof bits);
  return bits - 0x40d8000000000000;
}

/* Gives the switch and (ds/dr) / r, for up to a batch of squared distances.
 *
 * s is P_n / P_m, with P_k = 1 + t + ... + t^(k - 1) and t = x. That has no 0 / 0 at r0. If both
 * powers are even, t = x^2 serves with half of them, and saves a root. */
TUG_ALWAYS_INLINE void tug_switch_each(const tug_switch *s, int count, const double *r2,
                                       double *value, double *slope) {
  double t[TUG_PAIR_BATCH], p[TUG_PAIR_BATCH], dp[TUG_PAIR_BATCH];
  bool even = (s->n | s->m) % 2 == 0;
  for (int i = 0; i < count; i++) {
    double x2 = r2[i] * s->per_r0_squared;
    t[i] = x2 < 1e8 ? x2 : 1e8; /* so that the largest power is finite */
    p[i] = value[i] = 1;
    dp[i] = slope[i] = 0;
  }
  for (int i = 0; !even && i < count; i++)
    t[i] = sqrt(t[i]);
  for (int k = 2; k <= s->m >> even; k++)
    for (int i = 0; i < count; i++) {
      dp[i] = fma(dp[i], t[i], p[i]);
      p[i] = fma(p[i], t[i], 1.0);
      value[i] = k == s->n >> even ? p[i] : value[i];
      slope[i] = k == s->n >> even ? dp[i] : slope[i];
    }
  for (int i = 0; i < count; i++) {
    double per_p = 1 / p[i], ratio = value[i] * per_p;
    value[i] = (ratio - s->at_cutoff) * s->stretch;
    slope[i] = (slope[i] - ratio * dp[i]) * per_p * (2 * s->per_r0_squared * s->stretch);
  }
  for (int i = 0; !even && i < count; i++)
    slope[i] = t[i] > 0 ? slope[i] / (2 * t[i]) : 0;
}

/* `cutoff` may be infinite. */
TUG_INLINE tug_switch tug_switch_make(double r0, int n, int m, double cutoff) {
  tug_switch s = {n, m, 1 / (r0 * r0), cutoff * cutoff, 0, 1};
  double value = 0, slope;
  if (isfinite(cutoff))
    tug_switch_each(&s, 1, &s.cutoff_squared, &value, &slope);
  s.at_cutoff = value;
  s.stretch = 1 / (1 - value);
  return s;
}

/* Moves d into the parallelepiped around the origin, and gives its squared length. */
TUG_ALWAYS_INLINE double tug_pair_round(const tug_lattice *lattice, double d[3]) {
  double n[3];
  for (int k = 0; k < 3; k++)
    n[k] = -tug_round(tug_fused_dot(lattice->cell.reciprocal[k], d));
  tug_images_add(&lattice->cell, n, d);
  return tug_fused_dot(d, d);
}

/* For a cutoff that reaches beyond that parallelepiped, where another image may be nearer. */
TUG_INLINE double tug_pair_shorten(const tug_lattice *lattice, double d[3]) {
  double n[3] = {0, 0, 0};
  tug_lattice_shorten(lattice, d, n);
  return tug_fused_dot(d, d);
}

/* Within one group each pair counts once. Between two, an atom that is in both skips itself. */
TUG_INLINE bool tug_pair_counts(bool within, const tug_pair_atom *a, const tug_pair_atom *b) {
  return within ? a->member < b->member : a->slot != b->slot;
}

TUG_INLINE bool tug_pair_atom_is_faulty(const tug_pair_atom *atom) {
  return atom->slot < 0 || !(fabs(atom->x[0] + atom->x[1] + atom->x[2]) < 1e100);
}

/* Adds one pair to the sums, and gives the gradient at its second atom. */
TUG_ALWAYS_INLINE void tug_pair_add(double value, double slope, const double d[3],
                                    uint64_t gradient[3], uint64_t *sums) {
  sums[TUG_PAIRS_VALUE] += tug_to_fixed_point(value);
  for (int a = 0; a < 3; a++) {
    gradient[a] = tug_to_fixed_point(slope * d[a]);
    for (int b = a; b < 3; b++)
      sums[TUG_PAIRS_VIRIAL + tug_symmetric_place(a, b)] += tug_to_fixed_point(slope * d[a] * d[b]);
  }
}

#endif
