/* The steps for a large compound.
 *
 * Its centre of mass lies from its root at the sum of its bonds, each weighted by the mass beyond
 * it. So one pass over the bonds places it, and also tells whether any of them is broken by the
 * boundary. Only then are the atoms' own images needed, which are the running sum over its Euler
 * tour. */
#ifndef TUG_KERNELS_PBC_MATH_EULER_TOUR_H
#define TUG_KERNELS_PBC_MATH_EULER_TOUR_H

#include "kernels/pbc/math/compounds.h"

enum { TUG_PACKED_BITS = 21 };

/* From the parent to the child, as they are stored. */
TUG_INLINE void tug_bond_load(const tug_pass *pass, bool single, tug_arc arc, double bond[3]) {
  double from[3];
  tug_slot_load(&pass->positions, single, tug_pass_slot(pass, tug_plain_id(arc.child)), bond);
  tug_slot_load(&pass->positions, single, tug_pass_slot(pass, arc.parent), from);
  for (int c = 0; c < 3; c++)
    bond[c] -= from[c];
}

TUG_INLINE void tug_bond_weigh(const tug_lattice *lattice, double bond[3], double weight,
                               int64_t sums[TUG_LARGE_SUMS]) {
  double n[3];
  if (tug_lattice_nearest(lattice, bond, n))
    sums[TUG_BROKEN_BONDS] += tug_images_any(n);
  for (int c = 0; c < 3; c++)
    sums[c] += tug_fixed_term(weight, bond[c]);
}

TUG_INLINE tug_packed_images tug_arc_images(const tug_lattice *lattice, tug_arc arc,
                                            double bond[3]) {
  double n[3];
  tug_packed_images images = 0;
  if (tug_lattice_nearest(lattice, bond, n))
    for (int c = 0; c < 3; c++)
      images += (uint64_t)(int64_t)n[c] << TUG_PACKED_BITS * c;
  return arc.child < 0 ? -images : images;
}

TUG_INLINE tug_large_move tug_large_place(const tug_pass *pass, bool single,
                                          const tug_large_compounds *large, int32_t compound,
                                          int32_t root, const int64_t sums[TUG_LARGE_SUMS]) {
  tug_large_move move = {{{0, 0, 0}, {0, 0, 0}, {0, 0, 0}}, sums[TUG_BROKEN_BONDS] != 0};
  if (pass->action == TUG_STAY)
    return move;
  double p[3], center[3];
  tug_pass_center(pass, center);
  tug_slot_load(&pass->positions, single, tug_pass_slot(pass, root), p);
  tug_moment_center(sums, p);
  tug_point_place(pass, pass->action, center, large->first_point + compound, p, &move.placement);
  return move;
}

TUG_INLINE bool tug_large_stays(const tug_pass *pass, const tug_large_move *move) {
  return !move->broken && !pass->translates && !tug_images_any(move->placement.n);
}

/* Writes the atom that is at x, and that `images` join to its root. */
TUG_INLINE void tug_large_store(const tug_pass *pass, bool single, bool counts,
                                const tug_placement *placement, int32_t slot, double x[3],
                                tug_packed_images images) {
  const int32_t half = 1 << (TUG_PACKED_BITS - 1);
  double n[3] = {placement->n[0], placement->n[1], placement->n[2]};
  if (images)
    for (int c = 0; c < 3; c++) {
      images += half;
      n[c] += (int32_t)(images & (2 * half - 1)) - half;
      images >>= TUG_PACKED_BITS;
    }
  tug_placement_translate(pass, placement, x);
  tug_pass_write(pass, single, counts, slot, x, n);
}

#endif
