/* A list of sums over atoms, from a fixed menu, and the form in which their results arrive. The
 * sidecar writes such a list into the link, so these structs are part of the protocol.
 *
 * Each sum is worked out in a few parts, which a GPU gives a block each. A part hands over its
 * partial totals as they are, and the reader adds them up in order: a second pass on the GPU would
 * cost the engine more than all the rest. */
#ifndef TUG_KERNELS_SUMS_LIST_H
#define TUG_KERNELS_SUMS_LIST_H

#include "kernels/sums/math/pairs.h"
#include "kernels/sums/math/springs.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef enum tug_sum_kind {
  TUG_CENTER_SUM,
  TUG_MOMENTS_SUM,
  TUG_SPRINGS_SUM,
  TUG_PAIRS_SUM,
  TUG_SUM_KINDS
} tug_sum_kind;

enum {
  TUG_MOST_SUMS = 1 << 14,
  TUG_MOST_PARTS = 512, /* of one sum */
  TUG_PART_THREADS = 256,
  TUG_ATOMS_HELD = 0, /* the first total of all but pairs: how many of its members were found */
  TUG_MOST_TOTALS = TUG_MOMENTS_TOTALS
};

typedef struct tug_sum {
  int32_t kind, member_count; /* its members follow those of the sum before */
  int32_t part_count;
  int32_t pushes; /* 0 if its factors will always be zero */
  /* Pairs join each of this many first members with each of the rest; with 0, all members. */
  int32_t row_count, reserved;
  tug_switch switching;
  tug_springs springs;
} tug_sum;

/* One atom of one sum. */
typedef struct tug_sum_member {
  int32_t entry;     /* in the roster */
  int32_t images[3]; /* for moments, the cell vectors that make the atoms whole */
  double weight;
  double reference[3];
} tug_sum_member;

/* Each word has half of a number, below the low half of the evaluation's sequence number. Eight
 * aligned bytes cross the bus whole, so no fence need order them before a flag. */
typedef struct tug_partial {
  uint64_t words[2];
} tug_partial;

/* The lengths of a list's arrays. Partials and factors are in the order of the sums. */
typedef struct tug_sum_counts {
  int32_t sums, members, partials, factors;
} tug_sum_counts;

TUG_INLINE int tug_total_count(int32_t kind) {
  if (kind == TUG_MOMENTS_SUM)
    return TUG_MOMENTS_TOTALS;
  if (kind == TUG_SPRINGS_SUM)
    return TUG_SPRINGS_TOTALS;
  if (kind == TUG_PAIRS_SUM)
    return TUG_PAIRS_TOTALS;
  return TUG_CENTER_TOTALS;
}

/* A reply has this many numbers for a sum, from which its members' forces follow: the force on a
 * centre; F, a and M for moments; k for springs; and -dU/dS for pairs. */
TUG_INLINE int tug_factor_count(int32_t kind) {
  return kind == TUG_MOMENTS_SUM ? TUG_MOMENTS_FACTORS : kind == TUG_CENTER_SUM ? 3 : 1;
}

TUG_INLINE tug_partial tug_partial_of(uint64_t bits, uint32_t sequence) {
  uint64_t tag = (uint64_t)sequence << 32;
  tug_partial partial = {{tag | (uint32_t)bits, tag | bits >> 32}};
  return partial;
}

TUG_INLINE int32_t tug_sum_rows(const tug_sum *sum) {
  return sum->row_count ? sum->row_count : sum->member_count;
}

TUG_INLINE int32_t tug_sum_columns(const tug_sum *sum) {
  return sum->member_count - sum->row_count;
}

/* Sets the sum's part_count, and adds its lengths to `counts`. */
void tug_sum_divide(tug_sum *sum, tug_sum_counts *counts);

/* Whether the partials from `*next` up to `count` are all of this evaluation. It advances `*next`.
 */
bool tug_partials_arrived(const tug_partial *partials, int64_t count, uint32_t sequence,
                          int64_t *next);

/* Adds one domain's partials of a sum to its totals. */
void tug_sum_add_partials(const tug_sum *sum, const tug_partial *partials, double *totals);

/* Adds what the sum's forces do to the virial, which is the sum of f_a x_b at 3 a + b, and to the
 * net force. Moments and pairs stand for variables that a translation leaves alone. */
void tug_sum_add_virial(const tug_sum *sum, const double *totals, const double *factors,
                        double virial[9], double net_force[3]);

#ifdef __cplusplus
}
#endif
#endif
