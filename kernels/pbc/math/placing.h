/* Where a point, which is an atom or a compound's centre of mass, goes in one pass. */
#ifndef TUG_KERNELS_PBC_MATH_PLACING_H
#define TUG_KERNELS_PBC_MATH_PLACING_H

#include "kernels/common/lattice.h"
#include "kernels/pbc/math/slots.h"

#include <string.h>

typedef enum tug_action {
  TUG_STAY,
  TUG_WRAP,
  TUG_FOLLOW_LATTICE,
  TUG_FOLLOW_TORUS,
  TUG_MEASURE /* records compounds' centres in `points`, and writes no atom */
} tug_action;

typedef struct tug_pass {
  tug_action action;
  bool first_frame;
  bool compact;    /* wrapping goes on from the box to the nearest image */
  bool to_origin;  /* the centre is subtracted */
  bool translates; /* atoms may move by more than cell vectors */
  tug_array positions, images;
  const int32_t *slots; /* of each id, or NULL */
  /* By point. `points` has the positions' type for atoms, and is F64 for compounds. */
  tug_array points, offsets;
  const double *found_center; /* in the frame's space; if NULL, `center` applies */
  double center[3];
  tug_box box;
  tug_cell cell_before;
  tug_lattice lattice;
} tug_pass;

typedef struct tug_placement {
  double remembered[3]; /* in and out: the unwrapped point, or on the torus the wrapped one */
  double offset[3];     /* the translation; on the torus in and out, as unwrapped - wrapped */
  double n[3];
} tug_placement;

TUG_INLINE int32_t tug_pass_slot(const tug_pass *pass, int32_t id) {
  return pass->slots ? pass->slots[id] : id;
}

TUG_INLINE void tug_pass_center(const tug_pass *pass, double center[3]) {
  for (int c = 0; c < 3; c++)
    center[c] = pass->found_center ? pass->found_center[c] : pass->center[c];
}

TUG_INLINE bool tug_action_follows(tug_action action) {
  return action == TUG_FOLLOW_LATTICE || action == TUG_FOLLOW_TORUS;
}

/* Here and below, `action` repeats the pass's so that a kernel can make it a constant. */
TUG_INLINE void tug_placement_recall(const tug_pass *pass, tug_action action, bool single,
                                     int32_t point, tug_placement *placement) {
  for (int c = 0; c < 3; c++)
    placement->remembered[c] = placement->offset[c] = 0;
  if (tug_action_follows(action))
    tug_slot_load(&pass->points, single, point, placement->remembered);
  if (action == TUG_FOLLOW_TORUS)
    tug_slot_load(&pass->offsets, false, point, placement->offset);
}

TUG_INLINE void tug_placement_remember(const tug_pass *pass, tug_action action, bool single,
                                       int32_t point, const tug_placement *placement) {
  if (tug_action_follows(action) || action == TUG_MEASURE)
    tug_slot_store(&pass->points, single, point, placement->remembered);
  if (action == TUG_FOLLOW_TORUS)
    tug_slot_store(&pass->offsets, false, point, placement->offset);
}

/* All of the choice that has no data-dependent branch, so that a CPU can vectorise it. */
TUG_INLINE void tug_placement_begin(const tug_pass *pass, tug_action action, bool first_frame,
                                    const double center[3], const double p[3],
                                    tug_placement *placement) {
  const tug_cell *cell = &pass->lattice.cell;
  double d[3], *n = placement->n;
  for (int c = 0; c < 3; c++) {
    d[c] = p[c] - (action == TUG_WRAP ? center[c] : placement->remembered[c]);
    n[c] = 0;
    if (action != TUG_FOLLOW_TORUS || first_frame)
      placement->offset[c] = action == TUG_FOLLOW_TORUS ? 0 : -center[c];
  }
  if (action == TUG_WRAP)
    tug_box_images(&pass->box, d, n);
  if (action == TUG_FOLLOW_LATTICE && !first_frame)
    tug_lattice_follow(cell, &pass->cell_before, p, placement->remembered, n);
  if (action == TUG_FOLLOW_TORUS && !first_frame) {
    double jump[3];
    tug_lattice_round(&pass->lattice, d, jump);
    tug_images_add(cell, jump, placement->offset);
  }
  for (int c = 0; c < 3; c++)
    placement->remembered[c] = p[c];
  if (action == TUG_FOLLOW_LATTICE)
    tug_images_add(cell, n, placement->remembered);
}

/* The rest, for a compact cell. */
TUG_INLINE void tug_placement_compact(const tug_pass *pass, const double center[3],
                                      const double p[3], double n[3]) {
  double d[3] = {p[0] - center[0], p[1] - center[1], p[2] - center[2]};
  tug_images_add(&pass->lattice.cell, n, d);
  tug_lattice_shorten(&pass->lattice, d, n);
}

TUG_INLINE void tug_placement_choose(const tug_pass *pass, tug_action action,
                                     const double center[3], const double p[3],
                                     tug_placement *placement) {
  tug_placement_begin(pass, action, pass->first_frame, center, p, placement);
  if (action == TUG_WRAP && pass->compact)
    tug_placement_compact(pass, center, p, placement->n);
}

/* All three steps, for a compound's centre of mass. */
TUG_INLINE void tug_point_place(const tug_pass *pass, tug_action action, const double center[3],
                                int32_t point, const double p[3], tug_placement *placement) {
  tug_placement_recall(pass, action, false, point, placement);
  tug_placement_choose(pass, action, center, p, placement);
  tug_placement_remember(pass, action, false, point, placement);
}

TUG_INLINE void tug_placement_translate(const tug_pass *pass, const tug_placement *placement,
                                        double x[3]) {
  for (int c = 0; c < 3; c++)
    x[c] = pass->translates ? x[c] + placement->offset[c] : x[c];
}

TUG_INLINE bool tug_pass_counts(const tug_pass *pass) {
  return pass->images.axis[0] != NULL;
}

/* Writes x + n . cell, with x already translated, and keeps the image counts in step. `counts` says
 * that there are some, so that a kernel can make that a constant. */
TUG_INLINE void tug_pass_write(const tug_pass *pass, bool single, bool counts, int32_t slot,
                               const double x[3], const double n[3]) {
  double moved[3] = {x[0], x[1], x[2]};
  if (tug_images_any(n)) {
    if (counts) {
      int64_t change[3];
      for (int c = 0; c < 3; c++)
        change[c] = (int64_t)(-pass->images.scale * n[c]);
      if (!tug_slot_count(&pass->images, slot, change))
        return;
    }
    tug_images_add(&pass->lattice.cell, n, moved);
  } else if (!pass->translates) {
    return;
  }
  tug_slot_store(&pass->positions, single, slot, moved);
}

TUG_INLINE void tug_pass_store(const tug_pass *pass, bool single, int32_t slot, const double x[3],
                               const double n[3]) {
  tug_pass_write(pass, single, tug_pass_counts(pass), slot, x, n);
}

/* Sums over many atoms are kept in units of 2^-32: integers add up alike in any order. Adding
 * 1.5 * 2^20 leaves the term in the low bits. A term that is not finite counts as 0. */
TUG_INLINE int64_t tug_fixed_term(double weight, double value) {
  const double bias = 0x1.8p20;
  const int64_t bias_bits = 0x4138000000000000;
  double term = weight * value, biased = fabs(term) < 0x1p19 ? term + bias : bias;
  int64_t bits;
  memcpy(&bits, &biased, sizeof bits);
  return bits - bias_bits;
}

TUG_INLINE double tug_fixed_value(int64_t sum) {
  return (double)sum * 0x1p-32;
}

#endif
