/* The centre of mass of pieces that no bond holds together.
 *
 * Each piece counts in its image nearest to a reference point, and the best reference is the one
 * that gives the least spread. It is sought on a sample of the pieces, by moving to the mean of the
 * nearest images a few times, from each point of a 3 x 3 x 3 grid that starts at the heaviest
 * piece. */
#ifndef TUG_KERNELS_PBC_MATH_GATHERING_H
#define TUG_KERNELS_PBC_MATH_GATHERING_H

#include "kernels/pbc/math/compounds.h"

enum { TUG_SAMPLES = 128, TUG_STARTS = 27, TUG_REFINEMENTS = 4, TUG_FEW_PIECES = 16 };

typedef struct tug_sample {
  int32_t piece;
  float weight;
} tug_sample;

typedef struct tug_candidate {
  double reference[3], spread;
} tug_candidate;

typedef struct tug_center_state {
  double center[3]; /* the reference, until the sum is added to it */
  tug_candidate candidates[TUG_STARTS];
  /* Zero between passes. */
  int64_t sum[3];
  unsigned blocks_done;
} tug_center_state;

typedef struct tug_gathering {
  int32_t count;
  /* Where the pieces are: single atoms in the frame, or else their measured centres. */
  tug_atom_list list;
  const int32_t *slots;
  tug_array points;
  const float *weights;
  int32_t first, heaviest;
  int32_t sample_count;
  const tug_sample *samples;
  tug_array unwrapped; /* each piece in the frame before, if the pieces are followed over time */
  tug_center_state *state;
} tug_gathering;

TUG_INLINE bool tug_gathering_follows(const tug_pass *pass, const tug_gathering *gathering) {
  return gathering->unwrapped.axis[0] && !pass->first_frame;
}

TUG_INLINE int32_t tug_piece_slot(const tug_gathering *gathering, int32_t piece) {
  int32_t id = tug_list_id(&gathering->list, piece);
  return gathering->slots ? gathering->slots[id] : id;
}

TUG_INLINE void tug_piece_load(bool single, const tug_gathering *gathering, int32_t piece,
                               double p[3]) {
  tug_slot_load(&gathering->points, single, tug_piece_slot(gathering, piece), p);
}

TUG_INLINE void tug_candidate_start(const tug_pass *pass, bool single,
                                    const tug_gathering *gathering, int start,
                                    tug_candidate *candidate) {
  double thirds[3];
  for (int k = 0; k < 3; k++, start /= 3)
    thirds[k] = start % 3 / 3.0;
  tug_piece_load(single, gathering, gathering->heaviest, candidate->reference);
  tug_images_add(&pass->lattice.cell, thirds, candidate->reference);
}

/* Replaces d by its shortest image. In a skewed cell it is moved in one go, so that the result does
 * not depend on how the images were found. */
TUG_INLINE void tug_piece_gather(const tug_lattice *lattice, double d[3]) {
  double n[3];
  if (!lattice->skewed) {
    tug_lattice_nearest(lattice, d, n);
    return;
  }
  double nearest[3] = {d[0], d[1], d[2]};
  tug_lattice_nearest(lattice, nearest, n);
  tug_images_add(&lattice->cell, n, d);
}

/* Adds a sampled piece's terms of the mean and of the spread, from its gathered offset. The spread
 * is (r / R)^8, up to 1 at the radius R that fits the cell: a square would rate a large hollow
 * shell no better whole than broken, and with no cap one stray ion would outweigh a protein. */
TUG_INLINE void tug_candidate_weigh(const tug_lattice *lattice, const double d[3], double weight,
                                    int64_t sum[4]) {
  for (int c = 0; c < 3; c++)
    sum[c] += tug_fixed_term(weight, d[c]);
  double square = tug_fused_dot(d, d) / lattice->inner_radius2;
  sum[3] += tug_fixed_term(weight, square < 1 ? square * square * square * square : 1);
}

TUG_INLINE void tug_candidate_refine(const int64_t sum[4], tug_candidate *candidate) {
  for (int c = 0; c < 3; c++)
    candidate->reference[c] += tug_fixed_value(sum[c]);
  candidate->spread = tug_fixed_value(sum[3]);
}

/* A tight candidate has so small a spread that, if it is the first, no other need be tried. */
TUG_INLINE bool tug_candidate_is_tight(const tug_candidate *candidate) {
  return candidate->spread < 0.01;
}

/* Takes the best candidate, in the image that leaves the first piece where it is. Along an axis
 * that the pieces fill, as a membrane's do, all are about as good, and the winner would change from
 * frame to frame: so among many pieces a later candidate must be clearly better. */
TUG_INLINE void tug_candidates_choose(const tug_pass *pass, bool single,
                                      const tug_gathering *gathering) {
  const tug_candidate *candidates = gathering->state->candidates;
  double margin = gathering->count > TUG_FEW_PIECES ? 0.6 : 1, d[3], n[3];
  const tug_candidate *best = candidates;
  for (int start = 1; start < TUG_STARTS && !tug_candidate_is_tight(candidates); start++)
    if (candidates[start].spread < margin * best->spread)
      best = &candidates[start];
  tug_piece_load(single, gathering, gathering->first, d);
  for (int c = 0; c < 3; c++)
    d[c] -= best->reference[c];
  tug_lattice_nearest(&pass->lattice, d, n);
  for (int c = 0; c < 3; c++) {
    n[c] = -n[c];
    gathering->state->center[c] = best->reference[c];
  }
  tug_images_add(&pass->lattice.cell, n, gathering->state->center);
}

/* Adds the term of the piece at p, measured from the reference. `remembers` says that there is
 * an `unwrapped`, so that a kernel can make that a constant. */
TUG_INLINE void tug_piece_weigh(const tug_pass *pass, bool remembers,
                                const tug_gathering *gathering, int32_t piece,
                                const double reference[3], const double p[3], double weight,
                                int64_t sum[3]) {
  double d[3], n[3];
  for (int c = 0; c < 3; c++)
    d[c] = p[c] - reference[c];
  if (remembers && !pass->first_frame) {
    double before[3];
    tug_slot_load(&gathering->unwrapped, false, piece, before);
    tug_lattice_follow(&pass->lattice.cell, &pass->cell_before, p, before, n);
    tug_images_add(&pass->lattice.cell, n, d);
  } else {
    tug_piece_gather(&pass->lattice, d);
  }
  if (remembers) {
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
