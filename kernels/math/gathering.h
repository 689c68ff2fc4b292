/* The mass centre of pieces that no bond holds together.
 *
 * Each piece counts in its image nearest to a reference point, and the best reference is the one
 * that gives the least spread. It is sought on a sample of the pieces, by moving to the mean of the
 * nearest images a few times, from the heaviest piece and from half a cell away along each axis. */
#ifndef TUG_MATH_GATHERING_H
#define TUG_MATH_GATHERING_H

#include "kernels/math/compounds.h"

enum { TUG_SAMPLES = 128, TUG_STARTS = 8, TUG_REFINEMENTS = 4, TUG_FEW_PIECES = 16 };

typedef struct tug_sample {
  int32_t piece;
  float weight;
} tug_sample;

typedef struct tug_center_state {
  double center[3]; /* the reference, until the sum is added to it */
  int64_t sum[3];   /* zero between passes */
} tug_center_state;

typedef struct tug_gathering {
  int32_t count;
  tug_atom_list atoms; /* the pieces, if they are single atoms */
  tug_array centers;   /* otherwise, their measured centres */
  const float *weights;
  int32_t first, heaviest;
  int32_t sample_count;
  const tug_sample *samples;
  tug_array unwrapped; /* each piece in the frame before, if the pieces are followed over time */
  tug_center_state *state;
} tug_gathering;

typedef struct tug_candidate {
  double reference[3], spread;
} tug_candidate;

TUG_INLINE bool tug_gathering_follows(const tug_pass *pass, const tug_gathering *gathering) {
  return gathering->unwrapped.axis[0] && !pass->first_frame;
}

TUG_INLINE void tug_piece_load(const tug_pass *pass, bool single, const tug_gathering *gathering,
                               int32_t piece, double p[3]) {
  if (gathering->atoms.count)
    tug_slot_load(&pass->positions, single,
                  tug_pass_slot(pass, tug_list_id(&gathering->atoms, piece)), p);
  else
    tug_slot_load(&gathering->centers, false, piece, p);
}

TUG_INLINE void tug_candidate_start(const tug_pass *pass, bool single,
                                    const tug_gathering *gathering, int start,
                                    tug_candidate *candidate) {
  double halves[3];
  for (int k = 0; k < 3; k++)
    halves[k] = start >> k & 1 ? 0.5 : 0;
  tug_piece_load(pass, single, gathering, gathering->heaviest, candidate->reference);
  tug_images_add(&pass->lattice.cell, halves, candidate->reference);
}

#define TUG_SPREAD_UNIT 4096.0 /* keeps squared distances within a fixed-point term */

/* Adds a sampled piece's shares of the mean and of the mean square. */
TUG_INLINE void tug_candidate_weigh(const tug_lattice *lattice, const tug_candidate *candidate,
                                    const double p[3], double weight, int64_t sum[4]) {
  double d[3], n[3];
  for (int c = 0; c < 3; c++)
    d[c] = p[c] - candidate->reference[c];
  tug_lattice_nearest(lattice, d, n);
  for (int c = 0; c < 3; c++)
    sum[c] += tug_fixed_term(weight, d[c]);
  sum[3] += tug_fixed_term(weight / TUG_SPREAD_UNIT, tug_fused_dot(d, d));
}

TUG_INLINE void tug_candidate_refine(const int64_t sum[4], tug_candidate *candidate) {
  double mean[3];
  for (int c = 0; c < 3; c++) {
    mean[c] = tug_fixed_value(sum[c]);
    candidate->reference[c] += mean[c];
  }
  candidate->spread = TUG_SPREAD_UNIT * tug_fixed_value(sum[3]) - tug_fused_dot(mean, mean);
}

/* Takes the best candidate, in the image that leaves the first piece where it is. Along an axis
 * that the pieces fill, as a membrane's do, all are about as good, and the winner would change from
 * frame to frame: so among many pieces a later candidate must be clearly better. */
TUG_INLINE void tug_candidates_choose(const tug_pass *pass, bool single,
                                      const tug_gathering *gathering,
                                      const tug_candidate candidates[TUG_STARTS]) {
  double margin = gathering->count > TUG_FEW_PIECES ? 0.8 : 1, d[3], n[3];
  const tug_candidate *best = candidates;
  for (int start = 1; start < TUG_STARTS; start++)
    if (candidates[start].spread < margin * best->spread)
      best = &candidates[start];
  tug_piece_load(pass, single, gathering, gathering->first, d);
  for (int c = 0; c < 3; c++)
    d[c] -= best->reference[c];
  tug_lattice_nearest(&pass->lattice, d, n);
  for (int c = 0; c < 3; c++) {
    n[c] = -n[c];
    gathering->state->center[c] = best->reference[c];
  }
  tug_images_add(&pass->lattice.cell, n, gathering->state->center);
}

/* Adds the share of the piece at p, measured from the reference. */
TUG_INLINE void tug_piece_weigh(const tug_pass *pass, const tug_gathering *gathering, int32_t piece,
                                const double reference[3], const double p[3], double weight,
                                int64_t sum[3]) {
  double d[3], n[3];
  for (int c = 0; c < 3; c++)
    d[c] = p[c] - reference[c];
  if (tug_gathering_follows(pass, gathering)) {
    double before[3];
    tug_slot_load(&gathering->unwrapped, false, piece, before);
    tug_lattice_follow(&pass->lattice.cell, &pass->cell_before, p, before, n);
    tug_images_add(&pass->lattice.cell, n, d);
  } else {
    tug_lattice_nearest(&pass->lattice, d, n);
  }
  if (gathering->unwrapped.axis[0]) {
    double unwrapped[3] = {reference[0] + d[0], reference[1] + d[1], reference[2] + d[2]};
    tug_slot_store(&gathering->unwrapped, false, piece, unwrapped);
  }
  for (int c = 0; c < 3; c++)
    sum[c] += tug_fixed_term(weight, d[c]);
}

TUG_INLINE void tug_gathering_finish(tug_center_state *state, double *copy) {
  for (int c = 0; c < 3; c++) {
    state->center[c] += tug_fixed_value(state->sum[c]);
    state->sum[c] = 0;
    if (copy)
      copy[c] = state->center[c];
  }
}

#endif
