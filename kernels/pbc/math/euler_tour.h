/* The steps for a large compound: its arcs' images, their running sum (which is the back end's),
 * its moment, its placement, and moving its atoms. */
#ifndef TUG_KERNELS_PBC_MATH_EULER_TOUR_H
#define TUG_KERNELS_PBC_MATH_EULER_TOUR_H

#include "kernels/pbc/math/compounds.h"

enum { TUG_PACKED_BITS = 21 };

TUG_INLINE tug_packed_images tug_arc_images(const tug_pass *pass, bool single, tug_arc arc) {
  double bond[3], from[3], n[3];
  tug_slot_load(&pass->positions, single, tug_pass_slot(pass, tug_plain_id(arc.child)), bond);
  tug_slot_load(&pass->positions, single, tug_pass_slot(pass, arc.parent), from);
  for (int c = 0; c < 3; c++)
    bond[c] -= from[c];
  tug_packed_images images = 0;
  if (tug_lattice_nearest(&pass->lattice, bond, n))
    for (int c = 0; c < 3; c++)
      images += (uint64_t)(int64_t)n[c] << TUG_PACKED_BITS * c;
  return arc.child < 0 ? -images : images;
}

/* An entry's position as it is, and the images that join it to its root. Returns its slot. */
TUG_INLINE int32_t tug_large_load(const tug_pass *pass, bool single,
                                  const tug_large_compounds *large, int32_t entry, double x[3],
                                  double n[3]) {
  int32_t slot = tug_pass_slot(pass, tug_plain_id(large->ids[entry]));
  tug_slot_load(&pass->positions, single, slot, x);
  const int32_t half = 1 << (TUG_PACKED_BITS - 1);
  tug_packed_images images = large->images[large->arrivals[entry]];
  for (int c = 0; c < 3; c++) {
    images += half;
    n[c] = (int32_t)(images & (2 * half - 1)) - half;
    images >>= TUG_PACKED_BITS;
  }
  return slot;
}

TUG_INLINE void tug_large_root(const tug_pass *pass, bool single, const tug_large_compounds *large,
                               int32_t compound, double root[3]) {
  int32_t id = large->ids[large->starts[compound]];
  tug_slot_load(&pass->positions, single, tug_pass_slot(pass, id), root);
}

/* Adds an entry's term of the centre of mass, measured from the root. */
TUG_INLINE void tug_large_weigh(const tug_pass *pass, bool single, const tug_large_compounds *large,
                                int32_t entry, const double root[3], int64_t sum[3]) {
  double x[3], n[3];
  tug_large_load(pass, single, large, entry, x, n);
  tug_images_add(&pass->lattice.cell, n, x);
  tug_moment_add(large->weights[entry], x, root, sum);
}

TUG_INLINE void tug_large_place(const tug_pass *pass, bool single, const tug_large_compounds *large,
                                int32_t compound) {
  double p[3], center[3];
  tug_pass_center(pass, center);
  tug_large_root(pass, single, large, compound, p);
  int64_t *moment = large->sums + 3 * (size_t)compound;
  tug_placement placement;
  tug_moment_center(moment, p);
  tug_point_place(pass, pass->action, center, large->first_point + compound, p, &placement);
  large->placements[compound] = placement;
  moment[0] = moment[1] = moment[2] = 0;
}

TUG_INLINE void tug_large_move(const tug_pass *pass, bool single, const tug_large_compounds *large,
                               int32_t entry) {
  if (large->ids[entry] < 0)
    return;
  double x[3], n[3];
  int32_t slot = tug_large_load(pass, single, large, entry, x, n);
  if (pass->action != TUG_STAY) {
    const tug_placement *placement = &large->placements[large->owners[entry]];
    for (int c = 0; c < 3; c++)
      n[c] += placement->n[c];
    tug_placement_translate(pass, placement, x);
  }
  tug_pass_store(pass, single, slot, x, n);
}

#endif
